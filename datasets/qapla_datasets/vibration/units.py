"""The unit of a recording: its heading says, and gravity bears that out or stands in for it."""

import math
import re
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column, folded, phrase
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes

STANDARD_GRAVITY = 9.80665
GRAVITY = {"g": 1.0, "m/s²": STANDARD_GRAVITY, "mm/s²": 1000 * STANDARD_GRAVITY}  # 1,000 could be mg or counts.
LARGEST_MEAN_G = 2.0
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "μm": 1e-6, "in": 0.0254, "ft": 0.3048}
LENGTH = "|".join(METRES)
ACCELERATION = re.compile(rf"\b({LENGTH})( s(ec)?( s)? 2| s s|p?s 2)\b")
NOT_ACCELERATION = re.compile(r"\b(velocity|displacement|[mc]m s(ec)?|ips|mils|μm)\b|\b(m|in) ?/ ?s")
RANGE_OR_SENSITIVITY = re.compile(r"(±|\+/?-) ?[\d.]+ ?g\b|/ ?(m?g\b|\(?m ?/ ?s\^?2)")  # Such as ±2 g, or mV/g.
ACCELERATION_HEADING = re.compile(rf"([xyz] )?(acc\w*|vib\w*|amplitude)? ?(in )?({ACCELERATION.pattern}|[mμu]?g|m?v)")
VELOCITY_HEADING = re.compile(rf"([xyz] )?(velocity|displacement|vib\w*)? ?(in )?(({LENGTH})( s)?)?")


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
    if stated is None and mean < LARGEST_MEAN_G and (np.any(finite % 1) or not np.any(finite)):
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
    return stated, Scale.KNOWN


def headed_g_per_unit(column: Column) -> float | None:
    for text in (column.name_and_unit, *_units_above(column)):
        heading = RANGE_OR_SENSITIVITY.sub(" ", text)
        spelled = phrase(heading)
        if length := ACCELERATION.search(spelled):
            return METRES[length[1]] / STANDARD_GRAVITY
        if NOT_ACCELERATION.search(f"{spelled} {heading}"):
            raise DataError(
                f"{column} holds velocity or displacement, and a node takes acceleration. Choose with --column"
            )
        if gravity := re.findall(r"\b[mμu]?g\b", spelled):  # The unit follows any name, such as pump G.
            return {"g": 1.0, "mg": 0.001}.get(gravity[-1], 1e-6)
        if re.search(r"\b(m?v|volts?|voltage|counts?|lsb)\b", spelled):
            return math.nan
    return None


def _units_above(column: Column) -> list[str]:
    """Nearest first. A heading that says more than a quantity and its unit is a name, such as `High velocity fan`."""
    kinds = [ACCELERATION_HEADING] if "acc" in column.name.casefold() else [ACCELERATION_HEADING, VELOCITY_HEADING]
    return [
        heading
        for heading in map(folded, reversed(column.above))
        if any(kind.fullmatch(phrase(RANGE_OR_SENSITIVITY.sub(" ", heading))) for kind in kinds)
    ]
