"""Open-Meteo's forecast of rain: what to ask for, and what comes back."""

from typing import Annotated
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from qapla_gateway.errors import GatewayError
from qapla_gateway.irrigation.rain import RainHour

FREE_URL, COMMERCIAL_URL = "https://api.open-meteo.com/v1/forecast", "https://customer-api.open-meteo.com/v1/forecast"
FORECAST_DAYS = 5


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
