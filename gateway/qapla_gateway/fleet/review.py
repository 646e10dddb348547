"""A period looked back on: what happened, what people did, and how much each machine ran and each plot was watered."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from qapla_gateway.clock import DAY_S, HOUR_S, MINUTE_S
from qapla_gateway.fleet.model import Alert, Command
from qapla_gateway.fleet.times import local
from qapla_gateway.irrigation.wording import run_time
from qapla_gateway.logic.deeds import Did

ONE_WATERING_S = 4 * HOUR_S  # Reports this close together tell of the same water.
_ROUNDING_H = 0.1  # Of the counter of run hours.

# A counter comes in only some reports, so the last one before the period is where it starts from.
_COUNTERS = """SELECT time, node, run_hours, starts FROM reports WHERE node_id = ?1 AND run_hours IS NOT NULL
    AND time >= coalesce((SELECT time FROM reports WHERE node_id = ?1 AND time BETWEEN ?2 - ?3 AND ?2
    AND run_hours IS NOT NULL ORDER BY time DESC LIMIT 1), ?2) ORDER BY time"""
# The report that told of a watering may be lost. The next ones date it, but only roughly once it is a day old.
_WATERINGS = """SELECT iif(time - watered_at < ?3, watered_at, NULL), watered, time, (SELECT time FROM reports
    AS earlier WHERE node_id = ?1 AND time < reports.time ORDER BY time DESC LIMIT 1) FROM reports
    WHERE node_id = ?1 AND time >= ?2 AND (watered OR time - watered_at < ?3)"""


class Work(NamedTuple):
    run_hours: float | None = None
    starts: int | None = None
    waterings: Sequence[float] = ()


class Deed(NamedTuple):
    """A row of `deeds`."""

    node_id: int
    time: float
    kind: str
    until: float | None
    note: str

    @property
    def words(self) -> str:
        if self.kind == Did.DESCRIBED:
            return f"Described: {self.note}."
        said = "Rested, as its season is over" if self.kind == Did.RESTED else self.kind.capitalize()
        if self.until and self.kind == Did.WATERED:
            said += f" for {run_time((self.until - self.time) / MINUTE_S)}"
        elif self.until:
            said += f" until {local(self.until):%a %d %b %Y, %H:%M}"
        return f"{said}. “{self.note}”" if self.note else f"{said}."


@dataclass(frozen=True)
class Review:
    since: float
    until: float
    alerts: Sequence[Alert]  # Those that stood at any time in the period, oldest first.
    commands: Sequence[tuple[int, Command]]  # With the node's id.
    work: Mapping[int, Work]
    deeds: Sequence[Deed]


def reference_time(db: sqlite3.Connection, now: float) -> float:
    """Now, or when a node was last heard if that is over a day off, as in a demo's file or a backup."""
    newest = db.execute("SELECT max(last_seen) FROM nodes WHERE received").fetchone()[0]
    return float(newest) if newest and abs(now - newest) > DAY_S else now


def work_done(db: sqlite3.Connection, since: float) -> dict[int, Work]:
    work = {}
    for node_id, kind in db.execute("SELECT id, kind FROM nodes WHERE last_seen >= ?", [since]).fetchall():
        if kind == "soil":
            work[node_id] = Work(waterings=_waterings(db, node_id, since))
        else:
            work[node_id] = _running(db.execute(_COUNTERS, [node_id, since, DAY_S]).fetchall(), since)
    return work


def _waterings(db: sqlite3.Connection, node_id: int, since: float) -> list[float]:
    """A report's flag says only that water came since the report before, so a date in that gap is the same water."""
    rows = db.execute(_WATERINGS, [node_id, since, DAY_S]).fetchall()
    dated = [at for at, *_ in rows if at is not None]
    flagged = [
        time for _, watered, time, before in rows if watered and not any((before or time) <= at <= time for at in dated)
    ]
    return [b for a, b in pairwise([0, *sorted(dated + flagged)]) if b - a > ONE_WATERING_S and b >= since]


def _running(counters: Sequence[tuple[float, str, float, int]], since: float) -> Work:
    """A counter steps back when a power cut returns its node to a checkpoint, and another device's is unrelated."""
    run_hours = starts = 0.0
    for (began, device_before, hours_before, starts_before), (ended, device, hours, count) in pairwise(counters):
        if device == device_before and ended > began:
            in_period = min((ended - since) / (ended - began), 1)
            run_hours += in_period * min(max(hours - hours_before, 0), (ended - began) / HOUR_S + _ROUNDING_H)
            starts += in_period * max(count - starts_before, 0)
    return Work(run_hours, round(starts)) if counters[1:] else Work()
