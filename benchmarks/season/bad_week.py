"""A week in which the owner's phone is dead and the gateway's clock is wrong, while the late faults begin."""

from benchmarks.season.farmhouse import Farmhouse
from benchmarks.season.phone import Phone
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S

BEGINS_AT_SHARE_OF_SEASON = 0.64
CLOCK_ERRORS_S = (-3 * DAY_S, 30 * DAY_S)  # In its first half, and in its second.
# The broker keeps reports through a kill of the gateway, so they can be this much older than their arrival.
MISDATED_BEYOND_S = 12 * HOUR_S


class BadWeek:
    def __init__(self, house: Farmhouse, start: float, days: int) -> None:
        self.owner = Phone("owner", house)
        self._house = house
        self._begin = start + BEGINS_AT_SHARE_OF_SEASON * days * DAY_S
        self._length_s = min(7, days / 5) * DAY_S  # A short season has a short week.
        self._arrivals: list[tuple[int, int, float]] = []  # A range of rows of `reports`, and when they came.

    def pass_hour(self, now: float) -> None:
        share = (now - self._begin) / self._length_s
        self.owner.is_reachable = not 0 <= share < 1
        self.owner.receive()
        self._house.clock.wall_error_s.value = CLOCK_ERRORS_S[int(2 * share)] if 0 <= share < 1 else 0
        [(newest,)] = self._house.db.execute("SELECT coalesce(max(id), 0) FROM reports").fetchall()
        self._arrivals.append((self._arrivals[-1][1] if self._arrivals else 0, newest, now))

    def alerts_owed(self, working: Phone) -> set[int]:
        return {news.alert_id for news in working.news if 0 <= news.time - self._begin < self._length_s}

    def alerts_made_up(self, working: Phone) -> set[int]:
        """Those that the owner heard of within two hours of the week's end."""
        heard = {alert for time, alert in self.owner.told if 0 <= time - self._begin < self._length_s + 2 * HOUR_S}
        return self.alerts_owed(working) & heard

    def misdated_reports(self, *, avoidably: bool = False) -> int:
        """Avoidably, if a network server's clock could have exposed the date, and it is not marked as doubtful."""
        query = "SELECT count(*) FROM reports WHERE id > ? AND id <= ? AND abs(time - ?) > ?"
        query += " AND NOT doubtful AND node_id IN (SELECT id FROM nodes WHERE link = 'mqtt')" * avoidably
        return sum(
            self._house.db.execute(query, [*each, MISDATED_BEYOND_S]).fetchall()[0][0] for each in self._arrivals
        )
