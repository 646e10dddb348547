"""Which unit a probe's column is in: its heading says, and its values must bear that out."""

import re
import unicodedata
from itertools import product

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column, folded, heading_parts, phrase, words
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes

SOIL_UNITS = ("vwc", "percent", "kpa", "raw")
TENSION_NAME = re.compile(
    r"tensi[oó]|matric|suction|water ?potential|watermark|irrometer|saugspannung|zuigspanning|ψ|^psi\b|\b(swp|swt)\b"
)
TENSION = re.compile(rf"{TENSION_NAME.pattern}|\b(kpa|cbar|cb)\b")
KPA_PER_UNIT = {
    **dict.fromkeys(("kpa", "cb", "cbar", "centibar", "centibars"), 1.0),
    **dict.fromkeys(("hpa", "mbar", "millibar"), 0.1),
    "mpa": 1000.0,
    "bar": 100.0,
    "bars": 100.0,
    "psi": 6.895,
}
PRESSURE = re.compile(rf"\b({'|'.join(KPA_PER_UNIT)})\b")
NAME_LIKE_A_UNIT = re.compile(r"^(psi|bars?)(?=[\W_]+\w|\d)", re.IGNORECASE)  # As in `psi soil` or `bar 2`.
# These mean a pressure only in a heading that speaks of tension, and not after a number, as a depth would stand.
KPA_PER_HEAD = {"pa": 0.001, "inhg": 3.386, "mmhg": 0.1333, "mm": 0.009807, "cm": 0.09807, "m": 9.807, "pf": 0.09807}
HEAD = re.compile(rf"(?<!\d )\b({'|'.join(KPA_PER_HEAD)})\b|\b([cm]?m) ?(?:h 2 o|wc|ws)\b")
DRYNESS = frozenset({"ohm", "ohms", "kohm", "kohms", "ω", "kω", "resistance", "depletion", "dryness"})
UNCALIBRATED = DRYNESS | {"raw", "count", "counts", "adc", "mv", "volts", "hz", "pf"}
NOT_BY_VOLUME = re.compile(r"gravimetric|saturation|available|relative|field capacity|\b(fc|paw|gwc|g g|kg kg|w w)\b")
DEPTH_OF_WATER = re.compile(r"(?<!\d )[(\[] ?(mm|in|inch|inches)( ?(/|per) ?(m|ft|foot))? ?[)\]]")
FRACTION = re.compile(r"(c?m)\W?3 ?(/ ?\1\W?3|[_ .·*]?\1\W{0,2}3)|\bv/v\b|\bwfv\b")
WATER_CONTENT = re.compile(r"water content|\b(vwc|swc|vsm|theta|θ)\b")
WETTEST_FRACTION = 1.5  # A probe in standing water may overshoot 1.
OVEN_DRY_PF = 7


def with_unit(
    column: Column, probes: NDArray[np.float64], told: str | None, notes: Notes
) -> tuple[NDArray[np.float64], str | None]:
    """Takes a row for each probe, with this column's first. Tension comes back in kPa, with the file's sign."""
    values = probes[0]
    if told not in (None, *SOIL_UNITS):
        raise DataError(f"{told!r} is not a unit. Pass --unit with one of {', '.join(SOIL_UNITS)}")
    headed = _headed_unit(column)
    kpa_per_unit = (KPA_PER_UNIT | KPA_PER_HEAD).get(headed or "")
    named = "kpa" if kpa_per_unit or headed == "tension" else headed
    unit = told or named
    if "raw" not in (told, named) and named and (named == "kpa") != (unit == "kpa"):
        notes.say(f"The heading of {column} speaks of {named}, but it was read as {told}, as --unit says.")
    if unit == "kpa" and kpa_per_unit and kpa_per_unit != 1:
        notes.say(f"The tension was converted from {headed} to kPa.")
        linear = 10 ** np.minimum(probes, OVEN_DRY_PF) if headed == "pf" else probes  # pF is the logarithm of cm.
        return (linear * kpa_per_unit).round(6), unit
    if not told and unit == "kpa" and 0 < values.min() <= values.max() < 1 and not _names_tension(column.name):
        raise DataError(f"{column} reads about {np.median(values):g}, which is little for kPa. Pass --unit kpa or vwc")
    if headed == "tension" and not told:
        notes.say("The tension states no unit and was taken to be in kPa, which is the same as centibars (--unit).")
    if unit in ("vwc", "percent") and (fitting := _water_content_unit(values)) != unit:
        if told:
            raise DataError(f"{column} reads about {np.median(values):g}, which is not {told}. Try --unit {fitting}")
        notes.say(f"{column} reads about {np.median(values):g}, so its unit was taken to be {fitting} (--unit).")
        return probes, fitting
    return probes, unit


def share_a_unit(column: Column, other: Column) -> bool:
    return _headed_unit(other) in (None, _headed_unit(column))


def rises_when_drier(column: Column) -> bool:
    """A deficit counts only as a depth of water, since trials also name a treatment so."""
    is_deficit = "deficit" in column.words and DEPTH_OF_WATER.search(f"{column.name} ({column.unit})".casefold())
    return bool(is_deficit or DRYNESS & set(words(" ".join([*_units_above(column), column.name_and_unit]))))


def _headed_unit(column: Column) -> str | None:
    """One of SOIL_UNITS, or of pressure. The headings above the column's own speak only if that names no unit."""
    for name in (column.name, *(f"{column.name}, {heading}" for heading in _units_above(column))):
        if unit := _stated_unit(name, column.unit):
            return unit
        if WATER_CONTENT.search(spelled := phrase(f"{name} {column.unit}")):
            return "vwc"
    return "tension" if TENSION.search(spelled) or any(map(_names_tension, column.above)) else None


def _names_tension(heading: str) -> bool:
    return bool(TENSION_NAME.search(phrase(heading)))


def _units_above(column: Column) -> list[str]:
    """Nearest first. A heading that is no unit and names no quantity is a label, such as `Drip 15 psi` or `50% ETc`."""
    units = []
    for heading in reversed(column.above):
        bare = folded(heading).strip("()[] ")
        is_water_content = bare == "%" or FRACTION.fullmatch(bare) or WATER_CONTENT.search(bare) or "moist" in bare
        is_other = bare in KPA_PER_UNIT or _names_tension(heading) or UNCALIBRATED.issuperset(words(bare) or [""])
        if is_other or (is_water_content and not _names_tension(column.name)):
            units.append(heading)
    return units


def _stated_unit(name: str, unit: str) -> str | None:
    name = unicodedata.normalize("NFKC", name)
    heading = folded(f"{name} ({unit})")
    spelled = phrase(heading)
    is_tension = spelled == "pf" or _names_tension(name)
    is_raw = UNCALIBRATED & set(words(heading)) or NOT_BY_VOLUME.search(spelled) or DEPTH_OF_WATER.search(heading)
    # A row of units comes before a bracket, and that before the name.
    parts = [unit, *heading_parts(NAME_LIKE_A_UNIT.sub("", name))[::-1]]
    spelled_parts = [re.sub(r"\b([hkm]) pa\b", r"\1pa", phrase(part.casefold())) for part in parts]
    if is_tension:
        for kind, part_words in product((PRESSURE, HEAD), spelled_parts):
            if stated := kind.search(part_words):
                return stated[stated.lastindex or 0]
        parts = [re.sub(r"\d ?%", "", part) for part in parts]  # A treatment, such as 50% ETc.
    for part, part_words in zip(parts, spelled_parts, strict=True):
        names_a_plot = part is parts[-1] and WATER_CONTENT.search(part_words)  # As CB does in VWC_CB_10cm.
        if not names_a_plot and (pressure := PRESSURE.search(part_words)):
            return pressure[1]
        if not is_raw and re.search(r"%|\b(percent|pct)\b", f"{part} {part_words}"):
            return "percent"
    return "raw" if is_raw else "vwc" if FRACTION.search(heading) else None


def _water_content_unit(values: NDArray[np.float64]) -> str:
    """By the wettest tenth, so that neither a glitch nor a start in the air decides."""
    wet = np.quantile(values, 0.9, method="lower")
    return "vwc" if wet <= WETTEST_FRACTION else "percent" if wet <= 100 * WETTEST_FRACTION else "raw"
