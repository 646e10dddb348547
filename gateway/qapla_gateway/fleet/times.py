"""Times and durations in words, in the local time zone."""

from collections.abc import Callable
from datetime import UTC, datetime

from qapla_gateway.clock import MINUTE_S
from qapla_gateway.text import duration

Clock = Callable[[], float]


def local(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC).astimezone()


def ago(time: float | None, now: float) -> str:
    """A time ahead of the clock, which can be set back, is "just now"."""
    if time is None:
        return "never"
    return "just now" if now - time < MINUTE_S else f"{duration(now - time)} ago"


def moment(time: float, now: float) -> str:
    """As short as can be without leaving a doubt about the day."""
    then, today = local(time), local(now)
    days = (then.date() - today.date()).days
    if abs(days) <= 1:
        return f"{('yesterday', 'today', 'tomorrow')[days + 1]} {then:%H:%M}"
    if then.year == today.year:
        return f"{then:%a} {then.day} {then:%b %H:%M}"
    return f"{then.day} {then:%b %Y %H:%M}"


def iso_utc(time: float | None) -> str | None:
    return None if time is None else f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"
