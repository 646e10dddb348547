"""Where a report belongs in its node's history.

Neither the sequence number nor the date is enough alone. The number wraps, and starts again on an erased node.
The date comes from a server that may have no clock battery.
"""

import math
from enum import Enum, auto

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.messages import Uplink
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.command import MIN_INTERVAL_S
from qapla_gateway.wire.report import SEQUENCE_MODULUS, Report, State

# Sequence numbers this close together belong to one run, whatever their dates say.
NEARBY_STEPS = 64
# Shorter than the quickest wrap of the sequence number, which takes five days.
REPEAT_WINDOW_S = 6 * HOUR_S
LONGEST_TRANSIT_S = HOUR_S
# A board without a clock battery boots hours early, or in 1970, but not weeks early at a plausible date.
LONGEST_CLOCK_LAG_S = 14 * DAY_S
# Clocks that have not been set start in 1970, 1980 or 2000.
START_OF_2001 = 978_307_200
# ChirpStack dates a report by whichever radio gateway heard it, and their clocks differ.
CLOCK_WOBBLE_S = 60
# Changes of state and repeated alarms add reports, but not this many times the regular ones for long.
BUSIEST_RATE = 4


class Place(Enum):
    NEXT = auto()
    RESTART = auto()  # The newest, and the first of a new run of sequence numbers.
    LATE = auto()
    DUPLICATE = auto()


def steps(earlier: int, later: int) -> int:
    return (later - earlier) % SEQUENCE_MODULUS


def could_follow(earlier: int, later: int, elapsed_s: float) -> bool:
    return 0 < steps(earlier, later) <= min(max(NEARBY_STEPS, elapsed_s / MIN_INTERVAL_S), SEQUENCE_MODULUS / 2)


def place_of(tx: Transaction, node: Row, uplink: Uplink, report: Report, source_time: float) -> Place:
    newest, newest_time, sequence = node["sequence"], node["source_time"], report.sequence
    if newest_time is None:
        return Place.RESTART
    elapsed_s = source_time - newest_time
    if source_time < START_OF_2001 <= newest_time:  # The server has lost its date, so the arrival stands in.
        elapsed_s = max(tx.now - node["report_time"], 1)
    if elapsed_s >= 0 and could_follow(newest, sequence, elapsed_s):
        return _next_or_new_life(tx, node, uplink, report, elapsed_s)
    if _is_stored(tx, node, uplink.frame, source_time):
        return Place.DUPLICATE
    ahead = steps(newest, sequence)
    counted_on = _counter_agrees(tx, node, uplink, ahead)
    if uplink.known_newest:
        follows = counted_on or could_follow(newest, sequence, 0)
        return _next_or_new_life(tx, node, uplink, report, elapsed_s) if follows else Place.RESTART
    if elapsed_s == 0:  # Dates that tie say nothing, so the numbers decide.
        return Place.NEXT if 0 < ahead <= SEQUENCE_MODULUS / 2 else Place.LATE
    if elapsed_s > 0:
        if elapsed_s < LONGEST_TRANSIT_S and _fills_a_recent_gap(tx, node, sequence):
            return Place.LATE
        return Place.NEXT if counted_on else Place.RESTART
    just_sent = elapsed_s < -CLOCK_WOBBLE_S and abs(tx.now - source_time) < CLOCK_WOBBLE_S
    follows = counted_on or could_follow(newest, sequence, math.inf if just_sent else 0)
    if follows and not _fits_the_past(tx, node, sequence, source_time):
        return _next_or_new_life(tx, node, uplink, report, elapsed_s)  # The clock went back.
    newest_was_misdated = source_time <= tx.now + DAY_S < newest_time - LONGEST_CLOCK_LAG_S
    begins_a_life = just_sent and _looks_new(node, report) and sequence < NEARBY_STEPS
    return Place.RESTART if newest_was_misdated or begins_a_life else Place.LATE


def _next_or_new_life(tx: Transaction, node: Row, uplink: Uplink, report: Report, elapsed_s: float) -> Place:
    """After a gap, an erased node's numbers may happen to lie ahead of its old ones."""
    ahead = steps(node["sequence"], report.sequence)
    if ahead == 1:
        return Place.NEXT
    if _looks_new(node, report):
        return Place.RESTART
    if report.sequence > node["sequence"] or _counter_agrees(tx, node, uplink, ahead):
        return Place.NEXT
    # The number has passed zero: by wrapping, or by starting again.
    most_sent = NEARBY_STEPS + BUSIEST_RATE * max(elapsed_s, 0) / (node["next_within_s"] or MIN_INTERVAL_S)
    counter_restarted = uplink.frame_counter < min(_newest_counter(tx, node), report.sequence + NEARBY_STEPS)
    return Place.RESTART if ahead > most_sent or (counter_restarted and not report.command_id) else Place.NEXT


def _looks_new(node: Row, report: Report) -> bool:
    """It remembers no command, or no alarm and nothing learned, where it did before."""
    if report.command_id:
        return False
    blank = report.state is State.LEARNING and not report.episode
    return bool(node["command_id"] or (blank and (node["episode"] or node["state"] != State.LEARNING)))


def _counter_agrees(tx: Transaction, node: Row, uplink: Uplink, ahead: int) -> bool:
    """The link's frame counter has risen as far as the sequence number, or a little more, for frames with no report."""
    return ahead > 0 and 0 <= uplink.frame_counter - _newest_counter(tx, node) - ahead <= ahead // 8


def _newest_counter(tx: Transaction, node: Row) -> int:
    query = "SELECT frame_counter FROM reports WHERE node_id = ? AND time <= ? ORDER BY time DESC LIMIT 1"
    return int(tx.value(query, node["id"], node["report_time"]) or 0)


def _is_stored(tx: Transaction, node: Row, frame: bytes, source_time: float) -> bool:
    """Looks at the report's own date, then around it, then wherever a misdated copy would have gone."""
    query = """SELECT id FROM reports WHERE node_id = ?1 AND time BETWEEN ?2 - ?3 AND ?2 + ?3
        AND raw = ?4 AND abs(source_time - ?5) <= ?6"""
    corrected = source_time + node["report_time"] - node["source_time"]
    spans = ((source_time, 0), *((time, REPEAT_WINDOW_S) for time in (source_time, corrected, node["report_time"])))
    return any(tx.row(query, node["id"], *span, frame, source_time, REPEAT_WINDOW_S) for span in spans)


def _fills_a_recent_gap(tx: Transaction, node: Row, sequence: int) -> bool:
    """A number that this run has used already comes from a node that has started again."""
    behind = steps(sequence, node["sequence"])
    query = "SELECT sequence FROM reports WHERE node_id = ? AND time <= ? ORDER BY time DESC LIMIT ?"
    recent = tx.rows(query, node["id"], node["report_time"], min(behind, NEARBY_STEPS) + 1)
    return behind <= NEARBY_STEPS and all(used != sequence for (used,) in recent)


def _fits_the_past(tx: Transaction, node: Row, sequence: int, source_time: float) -> bool:
    """Whether a report of about that date has a nearby sequence number, and closer than the newest report has."""
    before = "SELECT sequence FROM reports WHERE node_id = ? AND time <= ? ORDER BY time DESC LIMIT 1"
    after = "SELECT sequence FROM reports WHERE node_id = ? AND time > ? ORDER BY time LIMIT 1"
    neighbours = [row["sequence"] for query in (before, after) for row in tx.rows(query, node["id"], source_time)]
    ahead = min(steps(node["sequence"], sequence), NEARBY_STEPS)
    return any(min(steps(other, sequence), steps(sequence, other)) < ahead for other in neighbours)
