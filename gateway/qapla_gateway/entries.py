"""Values that a person types, in a dialog or on a command line."""

import re
from datetime import datetime

from qapla_gateway.clock import DAY_S, HOUR_S, MINUTE_S
from qapla_gateway.errors import GatewayError

LONGEST_S = 3650 * DAY_S
_UNITS_S = {
    **dict.fromkeys(("s", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "minute", "minutes"), MINUTE_S),
    **dict.fromkeys(("h", "hour", "hours"), HOUR_S),
    **dict.fromkeys(("d", "day", "days"), DAY_S),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY_S),
}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) *([a-z]+)")
_LONE_DIGIT = re.compile(r"(?<![\d.])\d(?!\d)")  # As in 2026-5-1 8:00.


def parse_duration_s(text: str) -> float:
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or match[2] not in _UNITS_S:
        raise GatewayError(f"{text!r} is not a duration such as 30min, 6h, 3d or 2w")
    seconds = float(match[1]) * _UNITS_S[match[2]]
    if seconds > LONGEST_S:
        raise GatewayError(f"{text!r} is longer than ten years")
    return seconds


def parse_limit_s(text: str) -> float | None:
    return None if text.strip().lower() == "none" else parse_duration_s(text)


def parse_until(text: str, now: float) -> float:
    """A duration from now, or an ISO date in local time."""
    until = now + parse_duration_s(text) if _DURATION.fullmatch(text.strip().lower()) else _parse_date(text)
    if until - now > LONGEST_S:
        raise GatewayError(f"{text!r} is more than ten years away")
    return until


def parse_since(text: str, now: float) -> float:
    """A duration before now, or an ISO date in local time."""
    return now - parse_duration_s(text) if _DURATION.fullmatch(text.strip().lower()) else _parse_date(text)


def _parse_date(text: str) -> float:
    padded = _LONE_DIGIT.sub(r"0\g<0>", text.strip())
    try:
        return datetime.fromisoformat(padded).timestamp()
    except (ValueError, OverflowError):
        raise GatewayError(f"{text!r} is neither a duration such as 3d nor a date such as 2027-03-01") from None
