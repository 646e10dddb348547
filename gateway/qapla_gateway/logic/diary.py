"""Finds a pump's runs or a plot's waterings in its reports, and the spans of which they say nothing."""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.logic.routine import Span
from qapla_gateway.store.transaction import Row
from qapla_gateway.wire.report import Kind, State

FEW = 8
ROUNDING_SHARE, ROUNDING_S = 0.08, 600  # Between two ages on the wire.
LONG_GAP_S = 5 * HOUR_S  # The slowest links report more often than this.
NOTICED_WITHIN_S = 5 * HOUR_S  # A node waits to see that the soil stays wet.
BREAKDOWNS_APART_S = 14 * DAY_S
ONE_WATERING_S = 6 * HOUR_S
SUDDEN_SHARE_OF_DAY, LEAST_RISE_SHARE = 0.65, 0.04
CANNOT_TELL = (State.WAITING, State.SENSOR_FAULT, State.FROZEN)


@dataclass
class Diary:
    """What the reports up to `read_until` have shown."""

    kind: str
    read_until: float
    device: str | None = None
    runs: list[Span] = field(default_factory=list)
    unheard: list[Span] = field(default_factory=list)
    was_regular_at: float | None = None
    broke_at: float = 0.0
    running: bool = False
    stretch_s: float = 0.0
    dated_at: float = 0.0  # Of the last report that said when water came.
    readings: list[tuple[float, float]] = field(default_factory=list)  # Times and moistures of the last day.
    paces_s: list[float] = field(default_factory=list)  # From one report to the next, heard or lost.

    def read(self, report: Row) -> None:
        before, now = self.read_until, report["time"]
        same_device, sent = report["node"] == self.device, report["lost_before"] + 1
        if now - before > sent * max(self.paces_s, default=0) + HOUR_S / 2:
            self._not_heard(before, now)  # The node was off.
        self.paces_s = [*self.paces_s[-FEW:], min((now - before) / sent, LONG_GAP_S)] if self.device else []
        if report["state"] in CANNOT_TELL:
            self._not_heard(before, now)
        elif self.kind == Kind.SOIL:
            self._read_plot(report, before, now)
        elif report["stretch_s"] is not None:
            self._read_pump(bool(report["running"]), report["stretch_s"], before, now, same_device)
        self.read_until, self.device = now, report["node"]

    def _read_pump(self, running: bool, stretch_s: float, before: float, now: float, same_device: bool) -> None:
        changed_at = max(now - stretch_s, before)
        uncounted = self.stretch_s + now - before - stretch_s > ROUNDING_SHARE * stretch_s + ROUNDING_S
        changed = running != self.running or (same_device and uncounted and stretch_s < now - before)
        if not changed and (uncounted or not same_device):  # The node was off, and its count stood still.
            self._not_heard(before, now)
        elif changed and changed_at - before > LONG_GAP_S:
            self._not_heard(before, changed_at)
        elif changed and self.running and not running and self.runs:
            self.runs[-1] = (self.runs[-1][0], changed_at)
        if changed and running:
            self.runs.append((changed_at, now))
        elif changed and not self.running:  # A whole run fell between two reports.
            usual_s = median([end - start for start, end in self.runs] or [0])
            self.runs.append((max(changed_at - usual_s, before), changed_at))
        elif running and self.runs:
            self.runs[-1] = (self.runs[-1][0], now)
        self.running, self.stretch_s = running, stretch_s

    def _read_plot(self, report: Row, before: float, now: float) -> None:
        watered_at, last = report["watered_at"], self.runs[-1][0] if self.runs else 0
        if report["lost_before"]:
            self._not_heard(before - NOTICED_WITHIN_S / 2, now)
        if watered_at is not None:
            if watered_at > max(self.dated_at - NOTICED_WITHIN_S, last + ONE_WATERING_S):
                self.runs.append((watered_at, watered_at))
            elif last > self.dated_at - NOTICED_WITHIN_S and abs(watered_at - last) < NOTICED_WITHIN_S:
                self.runs[-1] = (watered_at, watered_at)
            if watered_at > last - ONE_WATERING_S:  # It notices this plot's waterings, and none has come since.
                self.unheard = [(since, min(until, watered_at)) for since, until in self.unheard if since < watered_at]
            self.dated_at = now
        about = self._sudden_rise_at(now, report["moisture"]) if report["moisture"] is not None else None
        if report["watered"] and watered_at is None:
            about = about or (max(before, now - LONG_GAP_S) + now - NOTICED_WITHIN_S) / 2
        if about and not (self.runs and about < self.runs[-1][0] + ONE_WATERING_S):
            self.runs.append((about, about))

    def _sudden_rise_at(self, now: float, moisture: float) -> float | None:
        """A node may take a light daily watering for its probe's daily wave, which climbs more slowly."""
        self.readings = [each for each in self.readings if each[0] > now - DAY_S] + [(now, moisture)]
        rises = [
            (time, moisture - level) for time, level in self.readings if time > now - LONG_GAP_S and level < moisture
        ]
        if not rises:
            return None
        levels = sorted({level for _, level in self.readings})
        step = min((higher - lower for lower, higher in pairwise(levels)), default=0)
        least = max(SUDDEN_SHARE_OF_DAY * (levels[-1] - levels[0]), LEAST_RISE_SHARE * abs(moisture), 2.5 * step)
        before = [time for time, rise in rises if rise > least]
        return (before[-1] + now) / 2 if before and self.readings[0][0] < now - DAY_S / 2 else None

    def excuse_breakdown(self, since: float, until: float) -> None:
        """A stop that was told is no part of the routine, unless it keeps coming."""
        if since > self.broke_at + BREAKDOWNS_APART_S:
            self.unheard = sorted([*self.unheard, (since, until)], key=lambda span: span[1])
        self.broke_at = until

    def _not_heard(self, since: float, until: float) -> None:
        if self.unheard and self.unheard[-1][1] >= since:
            since = self.unheard.pop()[0]
        self.unheard.append((since, until))
