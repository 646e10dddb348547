"""When a report was sent. The network server's clock and the gateway's may each be wrong.

A node's own counters say which of its reports is the newest. A report's date is believed if it can be true: it is from
a clock that is set and running, it is not before the node's previous report, and it is not after its arrival, unless
the node's count of reports bears it out. Any other report is marked as doubtful and dated by its arrival, or just after
the previous report if the gateway's clock is behind that or a backlog is being read. A previous report that stands
alone, more than two weeks ahead of the gateway's clock, is ignored. No stored date is ever changed.
"""

from typing import NamedTuple

from qapla_gateway.assessment.known import ASSUMED_INTERVAL_S, LATENESS
from qapla_gateway.logic import silence
from qapla_gateway.logic.links import Link
from qapla_gateway.logic.ordering import CLOCK_WOBBLE_S, LONGEST_CLOCK_LAG_S, START_OF_2001
from qapla_gateway.store.transaction import Row, Transaction

INSTANT_S = 0.001
# No node is older. Only a replay, which sets the gateway's clock back too, has true dates before this.
START_OF_2020 = 1_577_836_800


class Date(NamedTuple):
    time: float
    doubtful: bool

    def heard_at(self, now: float) -> float:
        """What freshness is judged from: a guessed date must make a node look neither stale nor forever fresh."""
        return now if self.doubtful and now >= START_OF_2001 else self.time


def date_alone(source_time: float, now: float) -> Date:
    """With no earlier report to go by."""
    if not _is_set(source_time, now):
        return Date(now, True)
    if now < START_OF_2001:
        return Date(source_time, False)
    return Date(min(source_time, now), source_time > now + CLOCK_WOBBLE_S)


def date_newest(tx: Transaction, link: Link, node: Row, source_time: float, sent: int) -> Date:
    """`sent` counts this report and those lost before it."""
    previous, date = node["report_time"], date_alone(source_time, tx.now)
    elapsed_s = source_time - (node["source_time"] or previous)
    if not date.doubtful and date.time > previous and elapsed_s > CLOCK_WOBBLE_S:
        return date
    if tx.now >= START_OF_2001 and previous > tx.now + LONGEST_CLOCK_LAG_S and not _history_resumes_soon(tx, node):
        return date
    just_after, unheard_s = previous + INSTANT_S, silence.unheard_s(link, node)
    stands_still = abs(elapsed_s) <= CLOCK_WOBBLE_S < unheard_s / 2
    previous_believed = abs(source_time - elapsed_s - previous) < CLOCK_WOBBLE_S
    promised_s = sent * (node["next_within_s"] or ASSUMED_INTERVAL_S) * (1 + LATENESS)
    borne_out = previous_believed and _is_set(source_time, tx.now) and elapsed_s <= promised_s
    if source_time > previous - CLOCK_WOBBLE_S and not stands_still and (borne_out or not date.doubtful):
        return Date(max(source_time if date.doubtful else date.time, just_after), False)
    in_a_backlog = previous_believed and unheard_s < 1 and tx.now >= START_OF_2001
    return Date(just_after if in_a_backlog else max(tx.now, just_after), True)


def date_late(node: Row, source_time: float, now: float) -> Date:
    """For a report that a newer one has overtaken."""
    just_before = node["report_time"] - INSTANT_S
    if _is_set(source_time, now) and source_time < just_before + CLOCK_WOBBLE_S:
        return Date(min(source_time, just_before), False)
    return Date(just_before, True)


def _is_set(source_time: float, now: float) -> bool:
    return source_time >= (START_OF_2020 if now >= START_OF_2020 + LONGEST_CLOCK_LAG_S else START_OF_2001)


def _history_resumes_soon(tx: Transaction, node: Row) -> bool:
    """Then the gateway's clock has gone back into the node's history, and it is the clock that is wrong."""
    query = "SELECT id FROM reports WHERE node_id = ? AND time BETWEEN ? AND ?"
    return tx.row(query, node["id"], tx.now + CLOCK_WOBBLE_S, tx.now + LONGEST_CLOCK_LAG_S) is not None
