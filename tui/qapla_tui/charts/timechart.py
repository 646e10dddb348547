"""A value over time, with limits, a forecast's interval, marked events and a strip of periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

from rich.text import Text

from qapla_gateway.fleet.history import Period, Point, Spread
from qapla_gateway.fleet.tone import Tone
from qapla_tui.charts.axes import ValueAxis, axis_around, time_ticks
from qapla_tui.charts.canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, dots_between
from qapla_tui.text import fitted, line, lines

_GUTTER = 7
_SMALLEST_PLOT = 8, 2


class Marker(NamedTuple):
    time: float
    symbol: str
    tone: Tone


@dataclass(frozen=True)
class Limit:
    value: float
    label: str
    is_floor: bool = False
    tones: tuple[Tone, Tone] = Tone.WARN, Tone.BAD  # Of its line, and of a curve that has passed it.

    def is_passed_by(self, value: float) -> bool:
        return value < self.value if self.is_floor else value > self.value


@dataclass(frozen=True)
class TimeChart:
    start: float
    end: float
    points: Sequence[Point]
    tone: Tone = Tone.INFO
    from_zero: bool = False
    compressible: bool = True
    limits: Sequence[Limit] = ()  # The gravest last.
    beside: Sequence[Point] = ()  # A muted curve to compare with.
    forecast: Sequence[Spread] = ()
    markers: Sequence[Marker] = ()
    periods: Sequence[Period] = ()
    periods_label: str = ""
    shaded: Sequence[tuple[float, float]] = ()
    shaded_label: str = ""
    when_empty: str = "Nothing was reported in this period."


def draw(chart: TimeChart, width: int, height: int) -> Text:
    """At most `height` lines of `width` cells."""
    columns, rows = width - _GUTTER - 1, height - 2 - bool(chart.periods)
    values = [point.value for point in chart.points if point.value is not None]
    if not values:
        message = fitted((chart.when_empty.center(width), Tone.MUTED), width)
        return lines(*[""] * ((height - 1) // 2), message)
    if columns < _SMALLEST_PLOT[0] or rows < _SMALLEST_PLOT[1]:
        return Text()
    values += [value for spread in chart.forecast for value in (spread.low, spread.high)]
    values += [point.value for point in chart.beside if point.value is not None]
    values += [limit.value for limit in chart.limits]
    return _Plot(
        chart, axis_around(values, from_zero=chart.from_zero, compressible=chart.compressible), columns, rows
    ).text()


class _Plot:
    def __init__(self, chart: TimeChart, axis: ValueAxis, columns: int, rows: int) -> None:
        self._chart, self._axis = chart, axis
        self._canvas = Canvas(columns, rows)

    def text(self) -> Text:
        chart = self._chart
        markers = [marker for marker in chart.markers if chart.start <= marker.time <= chart.end]
        self._draw_shaded()
        self._draw_guides(markers)
        self._draw_forecast()
        self._draw_curve(chart.beside, Tone.MUTED)
        self._draw_curve(chart.points, chart.tone)
        for limit in chart.limits:
            self._label_limit(limit)
        labels = self._value_labels()
        plot = [
            line(_gutter(labels.get(row, "")), ("┤" if row in labels else "│", Tone.FAINT), self._canvas.row(row))
            for row in range(self._canvas.rows)
        ]
        return lines(*plot, *self._time_axis(markers), *self._periods())

    def _x(self, time: float) -> int:
        share = (time - self._chart.start) / ((self._chart.end - self._chart.start) or 1.0)
        return round(max(0.0, min(1.0, share)) * (self._canvas.columns * DOTS_ACROSS - 1))

    def _y(self, value: float) -> int:
        return round((1 - self._axis.share(value)) * (self._canvas.rows * DOTS_DOWN - 1))

    def _column(self, time: float) -> int:
        return self._x(time) // DOTS_ACROSS

    def _row(self, value: float) -> int:
        return self._y(value) // DOTS_DOWN

    def _draw_shaded(self) -> None:
        label = self._chart.shaded_label
        for start, end in self._chart.shaded:
            first, last = self._column(start), self._column(end)
            for cell in product(range(first, last + 1), range(self._canvas.rows)):
                self._canvas.shade(*cell)
            if last - first > len(label):
                self._canvas.write((first + last + 1 - len(label)) // 2, self._canvas.rows // 4, label, Tone.INFO)

    def _draw_guides(self, markers: list[Marker]) -> None:
        canvas = self._canvas
        # More than a few vertical lines would hide the curve.
        if len(markers) <= canvas.columns // 12:
            for marker in markers:
                for row in range(canvas.rows):
                    canvas.write(self._column(marker.time), row, "┊", Tone.FAINT)
        for limit in self._chart.limits:
            canvas.write(0, self._row(limit.value), "╌" * canvas.columns, limit.tones[0])

    def _label_limit(self, limit: Limit) -> None:
        """At the leftmost place where it hides none of the curve."""
        label, row = f" {limit.label} ", self._row(limit.value)
        for column in range(1, self._canvas.columns - len(label)):
            if not self._canvas.has_dots(column, row, len(label)):
                self._canvas.write(column, row, label, limit.tones[0])
                return

    def _draw_forecast(self) -> None:
        for before, after in pairwise(self._chart.forecast):
            first, last = self._x(before.time), self._x(after.time)
            for x in range(first, last + 1):
                share = (x - first) / max(1, last - first)
                _, low, middle, high = (a + (b - a) * share for a, b in zip(before, after, strict=True))
                for row in range(self._row(high), self._row(low) + 1):
                    self._canvas.shade(x // DOTS_ACROSS, row)
                if x % DOTS_ACROSS == 0:
                    self._canvas.dot(x, self._y(middle), Tone.STRONG)

    def _draw_curve(self, points: Sequence[Point], usual: Tone) -> None:
        chart, previous = self._chart, None
        for time, value in points:
            if value is None:
                previous = None
                continue
            here = self._x(time), self._y(value)
            tone = next((limit.tones[1] for limit in reversed(chart.limits) if limit.is_passed_by(value)), usual)
            for x, y in dots_between(previous or here, here):
                self._canvas.dot(x, y, tone)
            previous = here

    def _value_labels(self) -> dict[int, str]:
        labels = {self._row(value): value for value in self._axis.ticks(max(4, self._canvas.rows // 3))}
        for limit in self._chart.limits:
            labels[self._row(limit.value)] = limit.value
        return {row: f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}" for row, value in labels.items()}

    def _time_axis(self, markers: list[Marker]) -> list[Text]:
        columns = self._canvas.columns
        axis = Canvas(columns, 2)
        axis.write(0, 0, "─" * columns, Tone.FAINT)
        for time, label in time_ticks(self._chart.start, self._chart.end, columns):
            column = self._column(time)
            axis.write(column, 0, "┬", Tone.FAINT)
            axis.write(max(0, min(columns - len(label), column - len(label) // 2)), 1, label, Tone.MUTED)
        for marker in markers:
            axis.write(self._column(marker.time), 0, marker.symbol, marker.tone)
        return [line(_gutter(""), ("╰", Tone.FAINT), axis.row(0)), line(_gutter(""), " ", axis.row(1))]

    def _periods(self) -> list[Text]:
        if not self._chart.periods:
            return []
        strip = Canvas(self._canvas.columns, 1)
        # Active periods are drawn last, so that a short run shows in a cell that it shares with a long rest.
        for period in sorted(self._chart.periods, key=lambda period: period.active):
            first, last = self._column(period.start), self._column(period.end)
            symbol, tone = ("━", Tone.GOOD) if period.active else ("·", Tone.MUTED)
            strip.write(first, 0, symbol * (last - first + 1), tone)
        return [line(_gutter(self._chart.periods_label), " ", strip.row(0))]


def _gutter(label: str) -> Text:
    return line(fitted((label, Tone.MUTED), _GUTTER - 1, "right"), " ")
