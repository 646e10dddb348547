"""Which chart tells a node's story."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.text import Text

from qapla_gateway.clock import HOUR_S
from qapla_gateway.fleet.history import History, Point, charts_of, error_unit, moisture_of, zones_of
from qapla_gateway.fleet.model import ANSWERS
from qapla_gateway.fleet.times import moment
from qapla_gateway.fleet.tone import Tone
from qapla_tui.charts.timechart import Limit, Marker, TimeChart
from qapla_tui.text import joined, line

_ALARM, _ANSWER = ("▲", Tone.BAD), ("◆", Tone.KEY)
_WATERED, _CROSSING = ("▼", Tone.INFO), ("▲", Tone.WARN)
_ZONE_TONES = {"B": (Tone.MUTED, Tone.INFO), "C": (Tone.WARN, Tone.WARN), "D": (Tone.BAD, Tone.BAD)}


class Figure(NamedTuple):
    chart: TimeChart
    title: Text
    legend: Text | None = None


def condition_figure(history: History, now: float) -> Figure:
    return condition_figures(history, now)[0]


def condition_figures(history: History, now: float) -> list[Figure]:
    """The most telling first."""
    node = history.node
    usual = "score" if node.is_machine else "moisture" if node.is_plot else "rssi_dbm"
    return [_FIGURES[name](history, now) for name in charts_of(history) or [usual]]


def error_figure(history: History, now: float) -> Figure:
    unit, factor = error_unit(history.node)
    model, naive = (
        [Point(time, error and factor * error) for time, error in curve]
        for curve in (history.curves.model_error, history.curves.naive_error)
    )
    subject = "Error of its expected spectrum" if history.node.is_machine else "Error a day ahead"
    figure = _figure(", ".join(filter(None, (subject, unit))), model, history, now)
    chart = replace(
        figure.chart,
        tone=Tone.KEY,
        from_zero=True,
        beside=naive,
        markers=_alarms_and_answers(history),
        when_empty="No error yet: the node is new, or its firmware is old.",
    )
    guess = "mean spectrum" if history.node.is_machine else "no change"
    return Figure(chart, figure.title, legend(("model", ("⠒⠒", Tone.KEY)), (f"naive: {guess}", ("⠒⠒", Tone.MUTED))))


def signal_figure(history: History, now: float) -> Figure:
    return _figure("Signal, dBm", history.curves.rssi_dbm, history, now)


def battery_figure(history: History, now: float) -> Figure:
    return _figure("Battery, V", history.curves.battery_v, history, now)


def _figure(subject: str, points: Sequence[Point], history: History, now: float) -> Figure:
    """Ends now, or at the last report if that would be squeezed out; starts no earlier than the first."""
    span, last_seen = history.span, history.node.last_seen
    first = last_seen if history.curves.first_time is None else history.curves.first_time
    recent = now - last_seen <= max(last_seen - first, 4 * HOUR_S) / 4
    end = max(now, last_seen) if recent else last_seen
    period = f"last {span.name}" if recent else f"{span.name} up to {moment(last_seen, now)}"
    title = line((subject, Tone.STRONG), (f" · {period}", Tone.MUTED))
    return Figure(TimeChart(min(first, end - HOUR_S), end, points), title)


def _machine_figure(history: History, now: float) -> Figure:
    figure = _figure(f"Score of {history.node.name}", history.curves.score, history, now)
    chart = replace(
        figure.chart,
        from_zero=True,
        limits=[Limit(1.0, "alarm level")],
        markers=_alarms_and_answers(history),
        periods=history.curves.runs,
        periods_label="runs",
        shaded=history.curves.commissioning,
        shaded_label="learning",
        when_empty="There is no score yet: it needs a machine that is running, and has been learned.",
    )
    return Figure(chart, figure.title, legend(("alarm", _ALARM), ("answer", _ANSWER), ("running", ("━", Tone.GOOD))))


def _level_figure(history: History, now: float) -> Figure:
    score = _machine_figure(history, now)
    figure = _figure(f"Vibration of {history.node.name}, g", history.curves.rms_g, history, now)
    chart = replace(score.chart, points=figure.chart.points, limits=(), shaded=(), compressible=False)
    return Figure(chart, figure.title, score.legend)


def _velocity_figure(history: History, now: float) -> Figure:
    score = _machine_figure(history, now)
    figure = _figure(f"Velocity of {history.node.name}, mm/s", history.curves.velocity_mm_s, history, now)
    limits = [Limit(mm_s, f"zone {zone}", tones=_ZONE_TONES[zone]) for zone, mm_s in zones_of(history).items()]
    chart = replace(score.chart, points=figure.chart.points, limits=limits, shaded=(), compressible=False)
    return Figure(chart, figure.title, score.legend)


def _alarms_and_answers(history: History) -> list[Marker]:
    return [
        *(Marker(c.queued_at, *_ANSWER) for c in history.commands if c.action in ANSWERS and c.status != "cancelled"),
        *(Marker(alert.raised_at, *_ALARM) for alert in history.alerts if alert.kind == "alarm"),
    ]


def _plot_figure(history: History, now: float) -> Figure:
    node, water_at = history.node, history.node.assessment.water_at
    title, points, forecast, refill_point, falls_when_dry = moisture_of(history)
    quantity, comma, unit = title.partition(",")
    figure = _figure(f"{quantity} of {node.name}{comma}{unit}", points, history, now)
    end = max([figure.chart.end, *(spread.time for spread in forecast)])
    markers = [Marker(time, *_WATERED) for time in history.curves.waterings]
    if water_at is not None and node.last_seen < water_at <= node.last_seen + history.span.seconds:
        markers.append(Marker(water_at, *_CROSSING))
        end = max(end, water_at)
    limits = [] if refill_point is None else [Limit(refill_point, "refill point", is_floor=falls_when_dry)]
    chart = replace(figure.chart, end=end, limits=limits, forecast=forecast, markers=markers)
    key = legend(("watered", _WATERED), ("needs water", _CROSSING), ("forecast, 80% interval", (" ⠄⠄ ", Tone.SHADE)))
    return Figure(chart, figure.title, key)


def legend(*entries: tuple[str, tuple[str, Tone]]) -> Text:
    return joined("  ", *(line(symbol, (f" {meaning}", Tone.MUTED)) for meaning, symbol in entries))


_FIGURES = {
    "score": _machine_figure,
    "velocity_mm_s": _velocity_figure,
    "rms_g": _level_figure,
    "moisture": _plot_figure,
    "battery_v": battery_figure,
    "rssi_dbm": signal_figure,
}
