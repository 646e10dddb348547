"""A watering that somebody has noted, from then until the probe has felt it."""

from enum import Enum, auto

from qapla_gateway.clock import DAY_S, HOUR_S

SOAK_S = 6 * HOUR_S  # From the end of a run until a reading shows all of its water.
DOUBTED_FOR_S = 3 * DAY_S  # Then the plot is planned again, lest one mistaken note leave it dry for good.
FELT_RISE = 0.03  # Of the reading, whatever its unit.


class Noted(Enum):
    SOAKING = auto()
    UNFELT = auto()


def progress(noted_until: float | None, unfelt_below: float | None, measured_at: float) -> Noted | None:
    """It goes by the time of the reading, since only a reading can show what the water did."""
    if noted_until is None or measured_at >= noted_until + DOUBTED_FOR_S:
        return None
    if measured_at < noted_until + SOAK_S:
        return Noted.SOAKING
    return None if unfelt_below is None else Noted.UNFELT
