"""Which of the forecast rain is worth counting on."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from qapla_gateway.clock import HOUR_S

CREDIT = "Weather data by Open-Meteo.com"
FORECAST_KEEPS_S = 12 * HOUR_S
LIKELY_PERCENT = 60
LONGEST_STORM_S = 24 * HOUR_S
LEAST_USEFUL_MM = 3  # Less stays on the leaves and the surface.


class RainHour(NamedTuple):
    ends_at: float
    rain_mm: float
    probability_percent: float | None  # Some weather models give none.

    @property
    def is_unlikely(self) -> bool:
        return self.probability_percent is not None and self.probability_percent < LIKELY_PERCENT

    @property
    def weighed_mm(self) -> float:
        return self.rain_mm * (self.probability_percent or 0) / 100 if self.is_unlikely else self.rain_mm


class RainyDay(NamedTuple):
    """A storm of up to 24 hours, which may cross midnight."""

    starts_at: float
    rain_mm: float
    chance_is_known: bool = True


def likely_rain(hours: Iterable[RainHour], now: float) -> list[RainyDay]:
    """In order of time. Rain that has already fallen is left out, since the probes have felt it."""
    wet = sorted((hour for hour in hours if hour.ends_at > now and hour.rain_mm > 0), key=lambda hour: hour.ends_at)
    storms = []
    for known in (True, False):
        for spell in _spells([hour for hour in wet if (hour.probability_percent is not None) == known]):
            likely = [hour for hour in spell if not hour.is_unlikely]
            totals_mm = accumulate(hour.rain_mm for hour in likely)
            # It starts with the hour that makes it useful, so an early trace cannot make a late storm seem in time.
            if first := next((hour for hour, mm in zip(likely, totals_mm, strict=True) if mm >= LEAST_USEFUL_MM), None):
                storms.append(RainyDay(max(first.ends_at - HOUR_S, now), sum(hour.weighed_mm for hour in spell), known))
    return sorted(storms)


def _spells(wet: list[RainHour]) -> Iterator[list[RainHour]]:
    """The wettest 24 hours, whatever their dates, and then the same of the hours before and after them."""
    if not wet:
        return
    times, before_mm = [hour.ends_at for hour in wet], [0, *accumulate(hour.weighed_mm for hour in wet)]
    spans = ((first, bisect_left(times, time + LONGEST_STORM_S)) for first, time in enumerate(times))
    first, end = max(spans, key=lambda span: before_mm[span[1]] - before_mm[span[0]])
    yield from _spells(wet[:first])
    yield wet[first:end]
    yield from _spells(wet[end:])
