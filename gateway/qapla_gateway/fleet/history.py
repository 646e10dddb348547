"""A node's reports over a period, reduced to what a chart can show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.fleet.model import Alert, Command, Node, Particulars, Reading
from qapla_gateway.wire.report import State

BUCKETS = 400  # More than the dots across a wide chart.
LONGEST_JOINED_GAP_S = 2 * DAY_S
# By a probe's unit: what people call it, and the factor to the figures that they write.
_AS_WRITTEN = {"vwc": ("Water content, %", 100), "percent": ("Water content, %", 1), "kpa": ("Tension, kPa", -1)}


class Point(NamedTuple):
    time: float
    value: float | None  # None lifts the pen.


class Spread(NamedTuple):
    time: float
    low: float
    middle: float
    high: float


class Period(NamedTuple):
    start: float
    end: float
    active: bool


class Span(NamedTuple):
    name: str
    seconds: float


SPANS = (*(Span(f"{days} days", days * DAY_S) for days in (7, 30, 180)), Span("24 hours", DAY_S))


class Curves(NamedTuple):
    first_time: float | None
    score: Sequence[Point]
    moisture: Sequence[Point]
    model_error: Sequence[Point]
    rssi_dbm: Sequence[Point]
    battery_v: Sequence[Point]
    runs: Sequence[Period]
    commissioning: Sequence[tuple[float, float]]
    waterings: Sequence[float]
    velocity_mm_s: Sequence[Point] = ()
    rms_g: Sequence[Point] = ()
    naive_error: Sequence[Point] = ()


@dataclass(frozen=True)
class History:
    """The span ends at the node's last report, so that a node long unheard still shows how it ended."""

    node: Node
    span: Span
    particulars: Particulars
    alerts: Sequence[Alert]
    commands: Sequence[Command]
    curves: Curves


def curves_of(readings: Sequence[Reading]) -> Curves:
    by_state = (list(run) for state, run in groupby(readings, key=attrgetter("state")) if state == State.LEARNING)
    commissioning = [(run[0].time, run[-1].time) for run in by_state]
    scores = outline((reading.time, reading.score) for reading in readings)
    return Curves(
        first_time=readings[0].time if readings else None,
        # Scores from before and after a node learned again are not one line.
        score=sorted([*scores, *(Point(start, None) for start, _ in commissioning)], key=attrgetter("time")),
        moisture=outline((reading.time, reading.moisture) for reading in readings),
        model_error=outline((reading.time, reading.model_error) for reading in readings),
        naive_error=outline((reading.time, reading.naive_error) for reading in readings),
        rssi_dbm=outline((reading.time, reading.rssi_dbm) for reading in readings),
        battery_v=outline((reading.time, reading.battery_v) for reading in readings),
        runs=run_periods(readings),
        commissioning=commissioning,
        waterings=[reading.time for reading in readings if reading.watered],
        velocity_mm_s=outline((reading.time, reading.velocity_mm_s) for reading in readings),
        rms_g=outline((reading.time, reading.rms_g) for reading in readings),
    )


def outline(values: Iterable[tuple[float, float | None]]) -> list[Point]:
    """Keeps each bucket's lowest and highest value, so that no spike is lost, and breaks the line at long gaps."""
    known = [(time, value) for time, value in values if value is not None]
    if not known:
        return []
    start = known[0][0]
    bucket_s = (known[-1][0] - start) / BUCKETS or 1.0
    points: list[Point] = []
    for _, group in groupby(known, key=lambda point: (point[0] - start) // bucket_s):
        bucket = list(group)
        if points and bucket[0][0] - points[-1].time > LONGEST_JOINED_GAP_S:
            points.append(Point(bucket[0][0], None))
        by_value = sorted(bucket, key=lambda point: point[1])
        points += [Point(*point) for point in sorted({by_value[0], by_value[-1], bucket[-1]})]
    return points


def run_periods(readings: Iterable[Reading]) -> list[Period]:
    """A report says how long the machine has run or stood, which also reveals a run that fell between two reports."""
    known = [reading for reading in readings if reading.running is not None]
    periods: list[Period] = []

    def add(start: float, end: float, running: bool) -> None:
        if periods and periods[-1].active == running and periods[-1].end >= start:
            start = periods.pop().start
        periods.append(Period(start, end, running))

    for before, reading in pairwise([*known[:1], *known]):
        # The wire rounds a stretch by up to 4%, which must not pass for a change.
        stretch_s = reading.stretch_s or 0.0
        began = reading.time - stretch_s
        if before.running != reading.running:
            began = max(began, before.time)
            add(before.time, began, bool(before.running))
        elif reading.stretch_s is not None and reading.time - before.time > 1.1 * stretch_s + 60:
            add(began, began, not reading.running)
        else:
            began = before.time
        add(began, reading.time, bool(reading.running))
    return periods


def forecast_of(history: History) -> list[Spread]:
    """From the last reading on. A forecast assumes no water, so one from before a watering is left out."""
    node, known = history.node, history.particulars
    made_at = known.forecast_at
    if made_at is None or node.moisture is None or any(time > made_at for time in history.curves.waterings):
        return []
    horizons = (
        (24 * HOUR_S, known.forecast_24h_p10, known.forecast_24h_p50, known.forecast_24h_p90),
        (72 * HOUR_S, known.forecast_72h_p10, known.forecast_72h_p50, known.forecast_72h_p90),
    )
    ahead = [
        Spread(made_at + horizon_s, low, middle, high)
        for horizon_s, low, middle, high in horizons
        if low is not None and middle is not None and high is not None
        if horizon_s <= history.span.seconds and made_at + horizon_s > node.last_seen
    ]
    return [Spread(node.last_seen, node.moisture, node.moisture, node.moisture), *ahead] if ahead else []


class Moisture(NamedTuple):
    title: str
    points: Sequence[Point]
    forecast: Sequence[Spread]
    refill_point: float | None
    falls_when_dry: bool


def moisture_of(history: History) -> Moisture:
    """A plot's curves as people write them: in percent, or as a positive tension."""
    node = history.node
    title, factor = _AS_WRITTEN.get(node.unit or "", ("Moisture", 1))
    points = [Point(time, value and factor * value) for time, value in history.curves.moisture]
    forecast = [Spread(time, *sorted(factor * value for value in values)) for time, *values in forecast_of(history)]
    return Moisture(title, points, forecast, node.refill_point and factor * node.refill_point, factor > 0)


def error_unit(node: Node) -> tuple[str, float]:
    """In which a model's error is written, and the factor to it."""
    if node.is_machine:
        return "dB", 1
    title, factor = _AS_WRITTEN.get(node.unit or "", ("", 1))
    return title.partition(", ")[2], abs(factor)


def charts_of(history: History) -> list[str]:
    """The fields of `Curves` that tell the node's story, if it has sent them. The assessment's comes first."""
    usual = ("moisture",) if history.node.is_plot else ("velocity_mm_s", "score")
    names = dict.fromkeys((history.node.assessment.chart, *usual))
    return [name for name in names if any(point.value is not None for point in getattr(history.curves, name))]


def zones_of(history: History) -> dict[str, float]:
    """The velocity in mm/s at which each zone begins, if a report has had room to say."""
    known = history.particulars
    limits = zip("BCD", (known.zone_b_mm_s, known.zone_c_mm_s, known.zone_d_mm_s), strict=True)
    return {zone: limit for zone, limit in limits if limit}
