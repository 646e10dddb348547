"""Open-Meteo's forecast of rain: what to ask for, what comes back, and which of it is worth counting on."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Annotated, NamedTuple
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from qapla_gateway.clock import HOUR_S
from qapla_gateway.errors import GatewayError

FREE_URL, COMMERCIAL_URL = "https://api.open-meteo.com/v1/forecast", "https://customer-api.open-meteo.com/v1/forecast"
CREDIT = "Weather data by Open-Meteo.com"
FORECAST_DAYS = 5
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


class _Hourly(BaseModel):
    time: list[Annotated[int, Field(gt=0, lt=2**33)]] = Field(min_length=1, max_length=24 * 16)
    precipitation: list[Annotated[float, Field(ge=0, le=500)] | None]
    precipitation_probability: list[Annotated[float, Field(ge=0, le=100)] | None] | None = None


class _Reply(BaseModel):
    hourly: _Hourly


class _Refusal(BaseModel):
    reason: str


def request_url(latitude: float, longitude: float, api_key: str | None, base_url: str | None) -> str:
    """Two decimals are about a kilometre: finer than the forecast, and no farm's exact address."""
    query = {
        "latitude": f"{latitude:.2f}",
        "longitude": f"{longitude:.2f}",
        "hourly": "precipitation,precipitation_probability",
        "precipitation_unit": "mm",
        "timeformat": "unixtime",
        "forecast_days": FORECAST_DAYS,
    } | ({"apikey": api_key} if api_key else {})
    return f"{base_url or (COMMERCIAL_URL if api_key else FREE_URL)}?{urlencode(query, safe=',')}"


def hours_in(reply: bytes) -> list[RainHour]:
    try:
        hourly = _Reply.model_validate_json(reply).hourly
        percents = hourly.precipitation_probability or [None] * len(hourly.time)
        hours = zip(hourly.time, hourly.precipitation, percents, strict=True)
        return [RainHour(time, rain_mm or 0.0, percent) for time, rain_mm, percent in hours]
    except (ValidationError, ValueError):
        raise GatewayError("the reply is not a forecast of rain") from None


def reason_in(refusal: bytes) -> str | None:
    try:
        return _Refusal.model_validate_json(refusal).reason
    except ValidationError:
        return None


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
