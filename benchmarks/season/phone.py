"""One recipient: the gateway's own mailbox, and a service that may be down."""

from dataclasses import dataclass

from benchmarks.season.farmhouse import Farmhouse
from qapla_gateway.assessment.kinds import DAMAGE
from qapla_gateway.config import Recipient
from qapla_gateway.logic.alerts import ALL_CLEAR
from qapla_gateway.notify.mailbox import Fate, Letter, Mailbox, Receipt
from qapla_gateway.wire.sections import Finding


@dataclass(frozen=True)
class News:
    """What a message said of one alert that was raised or told again."""

    time: float
    alert_id: int
    kind: str
    subject: str
    text: str

    @property
    def names(self) -> set[Finding]:
        return {Finding(str(finding)) for finding, (words, *_) in DAMAGE.items() if words in self.text.lower()}

    @property
    def is_repeated(self) -> bool:
        return "back again" in self.text or "(reminder)" in self.text


class Phone:
    def __init__(self, name: str, house: Farmhouse) -> None:
        self.news: list[News] = []
        self.messages = 0  # With the all-clears. Several alerts may share one.
        self.told: list[tuple[float, int]] = []  # When, and which alert. One that is over is told by its all-clear.
        self.is_reachable = True
        self._house = house
        self._mailbox = Mailbox(f"notify.{name}", Recipient(), house.db, house.clock)

    def receive(self) -> list[News]:
        """Nothing comes while the gateway is dead."""
        known = len(self.news)
        if self._house.gateway_runs:
            self._mailbox.collect()
            while parcel := self._mailbox.next_parcel():
                if self.is_reachable:
                    self.messages += 1
                    self.news += [self._read(each) for each in parcel.letters if each.notice.severity != ALL_CLEAR]
                    now = self._house.clock.true_s
                    self.told += [(now, row["alert_id"]) for each in parcel.letters for row in each.rows]
                self._mailbox.record(
                    parcel, Receipt(Fate.TAKEN) if self.is_reachable else Receipt(Fate.UNREACHABLE, "down")
                )
        return self.news[known:]

    def _read(self, letter: Letter) -> News:
        assert letter.alert_id
        [(kind,)] = self._house.db.execute("SELECT kind FROM alerts WHERE id = ?", [letter.alert_id]).fetchall()
        subject = letter.notice.title.partition(":")[0]
        return News(self._house.clock.true_s, letter.alert_id, kind, subject, letter.notice.line)
