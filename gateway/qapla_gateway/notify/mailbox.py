"""What one recipient is still owed: one letter for each subject, worded at the moment it is sent.

mailbox = Mailbox("notify.phone", Recipient(), db, clock)
mailbox.collect()
while parcel := mailbox.next_parcel():
    mailbox.record(parcel, send(parcel.notice))
"""

import json
import math
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from qapla_gateway.assessment.kinds import ORDER
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.clock import DAY_S, HOUR_S, Clock
from qapla_gateway.config import Recipient
from qapla_gateway.fleet.times import local
from qapla_gateway.logic.alerts import ALL_CLEAR
from qapla_gateway.notify.morning import morning_notice
from qapla_gateway.notify.notice import Notice, as_it_stands, digest, summary
from qapla_gateway.store.transaction import Row, Transaction


class Fate(Enum):
    TAKEN = auto()  # By at least one of the service's targets.
    UNREACHABLE = auto()  # It reached nobody: the service is down, or refused it.
    UNANSWERED = auto()  # It may have arrived.


class Receipt(NamedTuple):
    fate: Fate
    problem: str | None = None


# More than a few at once, as after an outage or a night, become one message.
MOST_SINGLY, MOST_IN_A_DIGEST = 5, 30
# The first and the longest wait after a failure, in ticks: 5 s to 5 min, and 2 min to 6 h. Each is thrice the last.
WAITS = {Fate.UNREACHABLE: (1, 60), Fate.UNANSWERED: (24, 4320)}
LONGEST_URGENT_WAIT = 120  # 10 min.
GIVE_UP_AFTER_S = 14 * DAY_S
NO_MORNING = Notice("warning", "Today on the farm", "The gateway cannot read its database.", Urgency.NORMAL)
NEW_ROWS = """SELECT outbox.*, alerts.kind, alerts.link, headline, node_id, block FROM outbox
    LEFT JOIN alerts ON alerts.id = alert_id LEFT JOIN nodes ON nodes.id = node_id
    WHERE outbox.id > ? ORDER BY outbox.id"""
SAVING, MORNING = (None, None, "not_saving"), "morning"  # Subjects.


@dataclass(eq=False)
class Letter:
    notice: Notice
    since_s: float
    rows: list[Row] = field(default_factory=list)  # Of the outbox: all that it stands for.
    alert_id: int | None = None
    problem: str | None = None  # Why its last try failed.
    turn: int = 0  # Those that have failed take turns, so that one that is never taken holds back no other.


class Parcel(NamedTuple):
    notice: Notice
    letters: list[Letter]


class Mailbox:
    """`clock` gives the time of day. Waits are multiples of `tick_s`, measured by `timer` or else by the clock."""

    def __init__(
        self,
        name: str,
        wishes: Recipient,
        db: sqlite3.Connection,
        clock: Clock,
        *,
        web_url: str | None = None,
        max_characters: float = math.inf,
        tick_s: float = 5.0,
        timer: Callable[[], float] | None = None,
    ) -> None:
        self.name = name
        self.problem: str | None = None
        self._wishes, self._db, self._clock = wishes, db, clock
        self._web_url, self._max_characters = web_url, max_characters
        self._tick_s, self._timer = tick_s, timer or clock.monotonic
        # A new recipient starts with the alerts that come from now on.
        query = "SELECT coalesce((SELECT position FROM cursors WHERE name = ?), max(id), 0) FROM outbox"
        self._read_until: int = db.execute(query, [name]).fetchone()[0]
        saved = db.execute("SELECT done_ahead, morning_on FROM recipients WHERE name = ?", [name]).fetchone()
        self._done_before_start = set(json.loads(saved["done_ahead"])) if saved else set()
        self._morning_on: str | None = saved["morning_on"] if saved else None
        self._letters: dict[object, Letter] = {}  # By subject.
        self._holding = False
        self._wait, self._retry_at_s, self._retry_together = 0, 0.0, MOST_IN_A_DIGEST

    @property
    def position(self) -> int:
        """No row of the outbox up to this one is still owed."""
        return min((each.rows[0]["id"] - 1 for each in self._letters.values() if each.rows), default=self._read_until)

    def state(self) -> dict[str, object]:
        """What `save` writes. A state that was never saved costs a repeated message, not a lost one."""
        owed = {row["id"] for letter in self._letters.values() for row in letter.rows}
        position = self.position
        done = [row_id for row_id in range(position + 1, self._read_until + 1) if row_id not in owed]
        progress = {"position": position, "done_ahead": json.dumps(done), "morning_on": self._morning_on}
        return progress | {"name": self.name, "holding": self._holding, "problem": self.problem}

    def save(self, tx: Transaction) -> None:
        state = self.state()
        tx.db.execute("INSERT OR REPLACE INTO cursors VALUES (:name, :position)", state)
        columns = ":name, :done_ahead, :holding, :problem, :morning_on"
        tx.db.execute(f"INSERT OR REPLACE INTO recipients VALUES ({columns})", state)

    def add_not_saving(self, notice: Notice) -> None:
        """The one alert that the database cannot tell."""
        self._letters[SAVING] = Letter(notice, self._timer())

    def collect(self) -> None:
        """Takes in what is new in the outbox, and the morning message while today's is owed."""
        if self._morning_late_s() is None:
            self._letters.pop(MORNING, None)
        else:
            self._letters.setdefault(MORNING, Letter(NO_MORNING, self._timer()))
        news: dict[object, list[Row]] = {}
        for row in self._db.execute(NEW_ROWS, [self._read_until]).fetchall():
            self._read_until = row["id"]
            if row["id"] not in self._done_before_start and self._is_wanted(row):
                subject = (row["node_id"], row["link"], row["kind"]) if row["kind"] else row["id"]
                news.setdefault(subject, []).append(row)
        for about, rows in news.items():
            older = self._letters.get(about)
            if older and not older.rows and older.notice.time > rows[-1]["queued_at"]:
                continue  # Saving has failed again since.
            rows = [*older.rows, *rows] if older else rows
            newest = max(rows, key=lambda row: (row["alert_id"], row["id"]))
            notice = summary(newest, rows, self._link(newest["node_id"]))
            self._letters[about] = Letter(notice, self._timer(), rows, newest["alert_id"])

    def next_parcel(self) -> Parcel | None:
        """New letters go first. Give its fate to `record` before asking again."""
        due = sorted(self._due(), key=lambda letter: (bool(letter.problem), letter.turn, _priority(letter)))
        if not due:
            return None
        lead = due[0]
        fellows = [each for each in due if each.rows and bool(each.problem) == bool(lead.problem)]
        together = self._retry_together if lead.problem else MOST_IN_A_DIGEST
        letters = sorted(fellows[:together], key=_priority) if lead.rows and len(fellows) > MOST_SINGLY else [lead]
        notices = [self._worded_now(letter) for letter in letters]
        room = self._max_characters - 2 * len(notices[0].title) - len(self._web_url or "")
        count = max(1, sum(size <= room for size in accumulate(len(notice.line) + 1 for notice in notices)))
        return Parcel(digest(notices[:count], self._link(None)), letters[:count])

    def record(self, parcel: Parcel, receipt: Receipt) -> None:
        if receipt.fate is Fate.TAKEN:
            if self._letters.get(MORNING) in parcel.letters and self._morning_late_s() is not None:
                self._morning_on = local(self._clock.time()).date().isoformat()
            self._forget(lambda letter: letter in parcel.letters)
            self._wait, self._retry_at_s = 0, 0.0
            self._retry_together = min(4 * self._retry_together, MOST_IN_A_DIGEST)
        else:
            turn = 1 + max(letter.turn for letter in self._letters.values())
            for letter in parcel.letters:
                letter.problem, letter.turn = receipt.problem or "a message was not taken", turn
            if len(parcel.letters) > 1:  # It may be too long, or one of them may be at fault: soon try fewer.
                self._retry_together, self._wait = len(parcel.letters) // 2, self._wait // 3
            first, longest = WAITS[receipt.fate]
            if any(map(self._is_pressing, self._letters.values())):
                longest = min(longest, LONGEST_URGENT_WAIT)
            self._wait = min(max(3 * self._wait, first), longest)
            self._retry_at_s = self._timer() + self._wait * self._tick_s
            self._forget(lambda letter: letter in parcel.letters and letter.since_s < self._timer() - GIVE_UP_AFTER_S)
        self.problem = receipt.problem or next((each.problem for each in self._letters.values() if each.problem), None)

    def _forget(self, is_done: Callable[[Letter], bool]) -> None:
        self._letters = {subject: letter for subject, letter in self._letters.items() if not is_done(letter)}

    def _due(self) -> list[Letter]:
        letters, may_retry = list(self._letters.values()), self._timer() >= self._retry_at_s
        if self._wishes.is_quiet_at(local(self._clock.time()).time()):
            on_time = self._letters.get(MORNING) if (self._morning_late_s() or 0) < HOUR_S else None
            letters = [each for each in letters if each.notice.urgency is Urgency.URGENT or each is on_time]
        self._holding = len(letters) < len(self._letters)
        return [each for each in letters if may_retry or not each.problem]

    def _morning_late_s(self) -> float | None:
        """None unless today's morning message is owed."""
        now, at = local(self._clock.time()), self._wishes.morning
        if at is None or now.time() < at or self._morning_on == now.date().isoformat():
            return None
        return (now - now.replace(hour=at.hour, minute=at.minute, second=0)).total_seconds()

    def _is_wanted(self, row: Row) -> bool:
        """Trouble with the gateway or a link concerns every block."""
        wishes = self._wishes
        kinds = {row["kind"], *("stopped_too_long", "not_watered") * (row["kind"] == "season_over")}
        return (
            Urgency(row["reach"]).rank >= wishes.least_urgency.rank
            and (wishes.kinds is None or not kinds.isdisjoint((*wishes.kinds, "not_saving", None)))
            and (row["node_id"] is None or wishes.covers(row["block"]))
        )

    def _is_pressing(self, letter: Letter) -> bool:
        """An urgent alert is worth a repeat until somebody has acknowledged it."""
        query = "SELECT id FROM alerts WHERE id = ? AND coalesce(acknowledged_at, cleared_at) IS NOT NULL"
        urgent = letter.notice.urgency is Urgency.URGENT
        with suppress(sqlite3.Error):
            return urgent and not self._db.execute(query, [letter.alert_id]).fetchone()
        return urgent

    def _worded_now(self, letter: Letter) -> Notice:
        with suppress(sqlite3.Error):  # A database that fails must not keep back what was already read.
            if letter is self._letters.get(MORNING):
                return morning_notice(self._db, self._wishes, self._clock.time())._replace(link=self._link(None))
            return as_it_stands(self._db, letter.notice, letter.alert_id)
        return letter.notice

    def _link(self, node_id: int | None) -> str | None:
        return self._web_url and self._web_url.rstrip("/") + ("/" if node_id is None else f"/node/{node_id}")


def _priority(letter: Letter) -> tuple[int, bool, int]:
    kind_order = ORDER.get(letter.rows[0]["kind"], 0) if letter.rows else 0
    return -letter.notice.urgency.rank, letter.notice.severity == ALL_CLEAR, kind_order
