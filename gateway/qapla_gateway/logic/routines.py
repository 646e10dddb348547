"""Keeps each node's routine up to date, from the runs and waterings that its stored reports reveal."""

import json
from statistics import median

from qapla_gateway.clock import DAY_S
from qapla_gateway.logic.diary import FEW, LONG_GAP_S, NOTICED_WITHIN_S, Diary
from qapla_gateway.logic.routine import GRACE_S, ON_TIME_S, WEEK_S, Routine, expect
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.report import Report

KEPT_S, KEPT_RUNS = 60 * DAY_S, 250
MOIST_AFTER_WATER_S = 2 * DAY_S  # Soil that is no drier than usual so long after its turn has had water.
REPORTS = """SELECT time, node, state, lost_before, running, stretch_s, moisture, watered, watered_at FROM reports
    WHERE node_id = ? AND time > ? AND time <= ? AND kind = ? ORDER BY time"""
GOT_WETTER = f"""SELECT avg(iif(time > ?2 + {ON_TIME_S}, moisture, NULL)) > avg(iif(time < ?2, moisture, NULL))
    FROM reports WHERE node_id = ?1 AND time BETWEEN ?2 - {LONG_GAP_S} AND ?2 + {2 * LONG_GAP_S}"""
LOW_BEFORE = f"SELECT min(moisture) FROM reports WHERE node_id = ?1 AND time BETWEEN ?2 - {2 * LONG_GAP_S} AND ?2"


def follow(tx: Transaction, node: Row, report: Report, time: float) -> None:
    """`node` is as it was before this report, which is stored. Most reports bring no news, and cost no query."""
    before = node["report_time"]
    if machine := report.vibration:
        news = machine.running != node["running"] or (machine.stretch_s or 0) < time - before
    else:
        ago_s = report.plot and report.plot.watered_ago_s
        news = bool(report.soil and report.soil.watered) or (ago_s is not None and ago_s < time - before + LONG_GAP_S)
        news |= before <= (node["routine_due_at"] or 0) + NOTICED_WITHIN_S < time
    # Nothing is called late before all that was heard has been read.
    due_at, stop_by = node["routine_due_at"], node["routine_stop_by"]
    overdue = (due_at and time > min(due_at + GRACE_S, node["routine_late_at"] or time)) or (stop_by and time > stop_by)
    # A pump that runs all day brings no news, and nor does one that had stopped before an upgrade.
    if news or overdue or time < before or (due_at is None and time // DAY_S != before // DAY_S):
        _review(tx, node, report, time)


def _review(tx: Transaction, node: Row, report: Report, time: float) -> None:
    stored = tx.value("SELECT diary FROM routines WHERE node_id = ?", node["id"])
    diary = Diary(**json.loads(stored)) if stored else None
    resting_since = tx.value("SELECT resting_since FROM nodes WHERE id = ?", node["id"])
    if diary is None or diary.kind != report.kind or diary.read_until > time:
        diary = Diary(report.kind, time - KEPT_S)
    known = (len(diary.runs), diary.running) if diary.device else None
    for row in tx.rows(REPORTS, node["id"], diary.read_until, time, report.kind):
        diary.read(row)
    deadline = node["routine_late_at"] or node["routine_stop_by"]
    stays_broken = deadline and deadline < node["report_time"] and known == (len(diary.runs), diary.running)
    if node["routine_late_at"] and node["routine_late_at"] < node["report_time"] and not stays_broken:
        diary.excuse_breakdown(node["routine_due_at"] - ON_TIME_S, time - ON_TIME_S)
    if resting_since is not None:
        never_stopped = diary.running and time > resting_since + WEEK_S
        diary.runs = [run for run in diary.runs if run[0] > resting_since] or [(resting_since, time)] * never_stopped
        diary.was_regular_at = None
    oldest = diary.runs[-1][1] - KEPT_S if diary.runs else time
    diary.runs = [run for run in diary.runs[-KEPT_RUNS:] if run[1] >= oldest]
    diary.unheard = [span for span in diary.unheard[-KEPT_RUNS:] if span[1] > oldest]
    if not stays_broken:
        routine = expect(diary.runs, diary.unheard, diary.running, diary.was_regular_at)
        if report.soil and routine.late_at and routine.late_at < time:
            routine = _allow_for_unnoticed_water(tx, node["id"], diary, routine, report.soil.moisture)
        if routine.is_regular:
            diary.was_regular_at = diary.runs[-1][1]
        tx.update_node(
            node["id"],
            routine=routine.words,
            routine_due_at=routine.due_at,
            routine_late_at=routine.late_at,
            routine_stop_by=routine.stop_by,
            resting_since=None if diary.runs else resting_since,
        )
    tx.run("INSERT OR REPLACE INTO routines VALUES (?, ?)", node["id"], json.dumps(vars(diary)))


def _allow_for_unnoticed_water(
    tx: Transaction, node_id: int, diary: Diary, routine: Routine, moisture: float | None
) -> Routine:
    """A watering on wet soil may be too small a rise to count, and so may the rain that makes a timer skip."""
    due_at = (routine.late_at or 0) - GRACE_S
    lows = [low for start, _ in diary.runs[-FEW:] if (low := tx.value(LOW_BEFORE, node_id, start)) is not None]
    is_moist = bool(lows) and moisture is not None and moisture >= median(lows)
    has_stayed_moist = is_moist and diary.read_until > due_at + MOIST_AFTER_WATER_S
    if routine.is_regular and (has_stayed_moist or tx.value(GOT_WETTER, node_id, due_at)):
        diary.runs.append((due_at, due_at))
        routine = expect(diary.runs, diary.unheard, diary.running, diary.was_regular_at)
    if is_moist and routine.late_at and routine.late_at <= diary.read_until:
        routine.late_at = diary.read_until + 1
    return routine
