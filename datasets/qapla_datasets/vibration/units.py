"""The scale of a recording: gravity bears out the unit that its heading states, or stands in for it."""

import math
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.units import STANDARD_GRAVITY

GRAVITY = {"g": 1.0, "m/s²": STANDARD_GRAVITY, "mm/s²": 1000 * STANDARD_GRAVITY}  # 1,000 could be mg or counts.
LARGEST_MEAN_G, LARGEST_OFFSET_G, LARGEST_RMS_G, LARGEST_WHOLE_RMS_G = 2.0, 200.0, 50.0, 10.0


class Scale(Enum):
    KNOWN = auto()
    ASSUMED = auto()  # Nothing states a unit, and the samples are taken to be in g.
    UNKNOWN = auto()  # They are volts, counts or sound.


def settle_scale(
    stated: float | None, samples: NDArray[np.floating], at_rest: float | None, notes: Notes
) -> tuple[float, Scale]:
    """The g in one of the file's units, from what it states and from its first burst."""
    finite = samples[np.isfinite(samples)].astype(np.float64)
    middle = np.median(finite) if len(finite) else 0.0
    mean = abs(middle) if len(finite) and np.median(np.abs(finite - middle)) < abs(middle) else 0.0
    # A lone axis at 1 m/s² is only a little tilted, so it proves nothing against a heading.
    sizes = [at_rest or 0.0, mean if stated is None or mean > LARGEST_MEAN_G else 0.0]
    shown = next((unit for size in sizes for unit, g in GRAVITY.items() if math.isclose(size, g, rel_tol=0.06)), None)
    if shown and stated is None:
        notes.say(f"The recording states no unit, but its mean is gravity in {shown} (--g-per-unit).")
        return 1 / GRAVITY[shown], Scale.KNOWN
    may_be_g = np.any(finite % 1) and finite.std() < LARGEST_RMS_G and (at_rest or 0) < 2 * LARGEST_MEAN_G
    if stated is None and mean < LARGEST_MEAN_G and (may_be_g or not np.any(finite)):
        notes.say("The recording states no unit and was taken to be in g (--g-per-unit).")
        return 1.0, Scale.ASSUMED
    if stated is None or math.isnan(stated):
        notes.say("The recording is not in g, so it gives no velocity or zone until you give its scale (--g-per-unit).")
        return 1.0, Scale.UNKNOWN
    if shown and any(math.isclose(stated * g, 1) for unit, g in GRAVITY.items() if unit != shown):
        raise DataError(
            f"its heading gives one unit, but its mean is gravity in {shown}. "
            f"Pass --g-per-unit {1 / GRAVITY[shown]:.5g} for {shown}, or {stated:.5g} to follow the heading"
        )
    # A heading such as `Z (16g)` may give the sensor's range, above its counts.
    in_counts = len(finite) and not np.any(finite % 1) and finite.std() * stated > LARGEST_WHOLE_RMS_G and stated == 1
    if in_counts or mean * stated > LARGEST_OFFSET_G:
        raise DataError(
            "its samples are too large for the unit in its heading, as counts or mg would be. "
            f"Pass --g-per-unit with what 1 is in g, or {stated:.5g} to follow the heading"
        )
    return stated, Scale.KNOWN
