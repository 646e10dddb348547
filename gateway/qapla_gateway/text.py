"""Outside text and figures, made fit for a person to read."""

import re
from datetime import UTC, datetime

from qapla_gateway.clock import DAY_S, HOUR_S, MINUTE_S
from qapla_gateway.wire.sections import Trend, Unit

MAX_NAME_CHARACTERS = 200
BETWEEN_FIGURES = "; "
_UNITS = ((365.25 * DAY_S, "years"), (DAY_S, "days"), (HOUR_S, "h"), (MINUTE_S, "min"))
# Controls, line separators, lone surrogates, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def storable(text: str) -> str:
    """JSON and command lines can carry half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """One line that cannot steer a terminal or forge a log entry."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def duration(seconds: float) -> str:
    """In the largest unit of which there are about two or more."""
    unit_s, unit = next((each for each in _UNITS if seconds >= 1.95 * each[0]), (1, "s"))
    return f"{seconds / unit_s:.0f} {unit}" if seconds >= 10 else f"{seconds:.2g} s"


def local_time(unix_s: float) -> str:
    return f"{datetime.fromtimestamp(unix_s, UTC).astimezone():%Y-%m-%d %H:%M %Z}"


def alert_text(detail: str, worst: str, advice: str = "") -> str:
    """Each of the worst figures is left out while it is the present one."""
    past = BETWEEN_FIGURES.join(each for each in worst.split(BETWEEN_FIGURES) if each.lower() not in detail.lower())
    return " ".join(filter(None, (advice, detail, past and f"At its worst: {past}.")))


def trend_text(trend: str | None) -> str:
    if days := trend and Trend(trend).doubled_in_days:
        return "doubled in a day" if days == 1 else f"doubled in {days} days"
    return trend or ""


def velocity_text(velocity_mm_s: float | None, zone: str | None) -> str:
    speed = f"{velocity_mm_s:.{int(velocity_mm_s < 10)}f} mm/s" if velocity_mm_s else ""
    return ", ".join(filter(None, (speed, zone and f"zone {zone}")))


def moisture_words(value: float | None, unit: str | None) -> str:
    return "" if value is None else f"{'tension' if unit == Unit.KPA else 'moisture'} {moisture_text(value, unit)}"


def moisture_text(value: float, unit: str | None) -> str:
    """A node reports tension as a negative potential, and growers speak of it as positive."""
    if unit == Unit.KPA:
        return f"{abs(value):.0f} kPa"
    if unit in (Unit.VWC, Unit.PERCENT):
        return f"{value * (100 if unit == Unit.VWC else 1):.1f}%"
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
