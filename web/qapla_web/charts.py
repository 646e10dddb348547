"""Which charts tell a node's story, laid out in percent of their width and height so that they fit any screen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.fleet.history import History, Point, Spread, charts_of, moisture_of, zones_of
from qapla_gateway.fleet.times import local

MOST_TICKS = 4


class Level(NamedTuple):
    value: float
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    points: Sequence[Point]
    levels: Sequence[Level] = ()
    marks: Sequence[float] = ()  # Times.
    marks_label: str = ""
    forecast: Sequence[Spread] = ()
    from_zero: bool = True
    _bounds: tuple[float, float, float, float] = field(init=False)

    def __post_init__(self) -> None:
        times = [each.time for each in self.points] + [each.time for each in self.forecast]
        values = [point.value for point in self.points if point.value is not None]
        values += [level.value for level in self.levels] + [v for each in self.forecast for v in (each.low, each.high)]
        low, high = min([*values, 0] if self.from_zero else values), max(values)
        margin = 0.08 * (high - low) or 0.08 * abs(high) or 1.0
        bounds = min(times), max(*times, min(times) + HOUR_S), low if self.from_zero else low - margin, high + margin
        object.__setattr__(self, "_bounds", bounds)

    def x(self, time: float) -> float:
        start, end, _, _ = self._bounds
        return round(100 * (time - start) / (end - start), 2)

    def y(self, value: float) -> float:
        _, _, low, high = self._bounds
        return round(100 * (high - value) / (high - low), 2)

    def line(self) -> str:
        """An SVG path. A lone point is a line of no length, which round ends make a dot."""
        steps, is_lifted = [], True
        for time, value in self.points:
            if value is not None:
                steps.append(f"{'M' if is_lifted else 'L'}{self.x(time)} {self.y(value)}{'h0' * is_lifted}")
            is_lifted = value is None
        return "".join(steps)

    def interval(self) -> str:
        corners = [(each.time, each.high) for each in self.forecast]
        corners += [(each.time, each.low) for each in reversed(self.forecast)]
        return " ".join(f"{self.x(time)},{self.y(value)}" for time, value in corners)

    def value_ticks(self) -> list[Level]:
        _, _, low, high = self._bounds
        power = 10 ** math.floor(math.log10((high - low) / MOST_TICKS))
        step = next(n * power for n in (1, 2, 5, 10) if (high - low) / (n * power) <= MOST_TICKS + 1)
        return [Level(n * step, f"{n * step:g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]

    def time_ticks(self) -> Iterator[Level]:
        start, end, _, _ = self._bounds
        in_days = end - start > 2 * DAY_S
        unit_s = DAY_S if in_days else HOUR_S
        step = timedelta(seconds=unit_s * math.ceil((end - start) / unit_s / MOST_TICKS))
        tick = local(start).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
        while (time := tick.timestamp()) <= end:
            if 2 <= self.x(time) <= 96:
                yield Level(time, f"{tick.day} {tick:%b}" if in_days else f"{tick:%H:%M}")
            tick += step


def charts_for(history: History) -> list[Chart]:
    return [_chart(name, history) for name in charts_of(history)]


def _chart(name: str, history: History) -> Chart:
    curves = history.curves
    if name == "moisture":
        title, points, forecast, refill_point, _ = moisture_of(history)
        refill = [] if refill_point is None else [Level(refill_point, "refill point")]
        return Chart(title, points, refill, curves.waterings, "watered", forecast, False)
    if name == "battery_v":
        return Chart("Battery, V", curves.battery_v, from_zero=False)
    title, levels = {
        "velocity_mm_s": ("Vibration velocity, mm/s", [Level(at, f"zone {z}") for z, at in zones_of(history).items()]),
        "score": ("How unusual it is", [Level(1, "alarm level")]),
        "rms_g": ("Vibration, g", []),
    }[name]
    alarms = [alert.raised_at for alert in history.alerts if alert.kind == "alarm"]
    return Chart(title, getattr(curves, name), levels, alarms, "alarm")
