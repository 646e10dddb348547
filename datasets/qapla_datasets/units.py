"""Every unit that the readers know, and which of them a column's headings state. The values have yet to bear it out."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

from qapla_datasets.columns import Column, folded, heading_parts, phrase
from qapla_datasets.errors import DataError


def _table(*entries: tuple[float, str]) -> dict[str, float]:
    return {spelling: size for size, spellings in entries for spelling in spellings.split("|")}


# A unit is spelled as `_spelled` gives it, so that m/s², m/s^2 and m·s⁻² are all "m s 2".
STANDARD_GRAVITY = 9.80665
SECONDS = _table((1e-9, "ns|nanos|nanoseconds"), (1e-6, "us|μs|usec|micros|microseconds"))
SECONDS |= _table((1e-3, "ms|msec|millis|milliseconds"), (1, "s|sec|secs|seconds"))
LONG_TIMES_S = _table((60, "min|minutes"), (3600, "h|hours"))
METRES = _table((1, "m"), (0.01, "cm"), (0.001, "mm"), (1e-6, "um|μm"), (0.0254, "in"), (0.3048, "ft"))
G = _table((1, "g"), (1e-3, "mg|milli g|millig"), (1e-6, "μg|ug|micro g"), (0.01 / STANDARD_GRAVITY, "gal")) | {
    length + per: metres / STANDARD_GRAVITY
    for length, metres in METRES.items()
    for per in (" s 2", " sec 2", " s s", " s s 2", " sec s 2", "s 2", "ps 2", "ss", " per s 2", " per sec 2")
}
VELOCITIES = {"velocity", "vel", "displacement", "ips", "mmps", "mils", "μm"}
VELOCITIES |= {length + per for length in METRES for per in (" s", " sec", " per s", " per sec")}
SIGNALS = {"v", "mv", "volt", "volts", "voltage", "count", "counts", "lsb"}
KPA = _table((1, "kpa|k pa|cb|cbar|centibar|centibars"), (0.1, "hpa|h pa|mbar|millibar"), (1000, "mpa|m pa"))
KPA |= _table((100, "bar|bars"), (6.895, "psi"))
# These mean a pressure only in a heading that speaks of tension.
KPA_PER_HEAD = _table((0.001, "pa"), (3.386, "inhg|in hg"), (0.1333, "mmhg|mm hg"), (0.09807, "pf"), (1, "log kpa")) | {
    length + water: 9.807 * METRES[length] for length in ("m", "cm", "mm") for water in ("", "h 2 o", "wc", "ws")
}
OVEN_DRY_LOGS = {"pf": 7, "log kpa": 6}  # These are logarithms, of cm and of kPa.
NO_ACCELERATION = {*KPA, "pa", "n", "kn", "nm", "n m", "ma", "db", "rpm", "hz", "dps", "deg s", "rad s", "mm", "um"}
DRYNESS = {"ohm", "ohms", "kohm", "kohms", "ω", "kω", "resistance", "depletion", "dryness"}
UNCALIBRATED = {*DRYNESS, "raw", "count", "counts", "adc", "mv", "volt", "volts", "voltage", "hz", "pf"}
NOT_BY_VOLUME = {"fc", "field capacity", "paw", "available", "relative", "saturation"}
NOT_BY_VOLUME |= {"gwc", "gravimetric", "g g", "kg kg", "w w", "kg m 2"}
PERCENT, FRACTION = {"percent", "pct", "percent v v"}, {"m 3 m 3", "cm 3 cm 3", "v v", "wfv"}
WATER_CONTENT = {"water content", "vwc", "swc", "vsm", "theta", "θ"}
SCALES = {"c": "Celsius", "f": "Fahrenheit", "k": "kelvins"}
DEGREES = {f"{word}{letter}": letter for word in ("deg", "deg ", "degree ", "degrees ") for letter in SCALES}
DEGREES |= {"celsius": "c", "fahrenheit": "f", "kelvin": "k", "kelvins": "k"}

UNIT_SHAPE = re.compile(r"[(\[].*[)\]]|\S{0,4}[/%°^]\S{0,4}|deg.{0,6}|units?|utc|ts|rn|avg|smp|tot|[cf]|[cm]m|m?v")
NO_UNIT = re.compile(  # A range such as ±2 g, a sensitivity such as mV/g, and the words of `Motor in S`.
    r"(±|\+/?-) ?[\d.]+ ?g\b|/ ?(m?g\b|\(?m ?/ ?s\^?2)|(?<!vel)[ _](in|m)[ _]s(ec)?(?![a-z]|[\W_]{0,2}[12s])"
    r"|\b(a_?[xyz]?|[xyz]|acc\w*|vib\w*) ?/"  # In `a / g`, it is the quantity that is divided by its unit.
)
MULTIPLE = re.compile(
    r"(?<![\d.,±])(0[.,]0*1|1/\d+|10\^?-\d) ?(m?g\b|m/s)|(\bg|/s\^?2) ?[x*\N{MULTIPLICATION SIGN}] ?10"
)
TENSION = r"tensi[oó]|matric|suction|water ?potential|watermark|irrometer|saugspannung|zuigspanning"
TENSION += r"|ψ|^psi\b|\bsw[pt]\b"
DEPTH = re.compile(r'(\d+(?:[.,]\d+)?)[ _]?(cm|mm|m(?![3^/])|inch(?:es)?|in|")(?![a-z])')
DEPTH_OF_WATER = re.compile(r"(?<!\d )[(\[] ?(mm|in|inch|inches)( ?(/|per) ?(m|ft|foot))? ?[)\]]")


def is_unit(cell: str) -> bool:
    """As in a row of units, where a logger also writes the likes of Avg."""
    return folded(cell) in {*SECONDS, *G, *KPA, *DEGREES} or bool(UNIT_SHAPE.fullmatch(folded(cell)))


def names_tension(heading: str) -> bool:
    return bool(re.search(TENSION, phrase(heading))) or folded(heading) == "pf"


def stated(units: Iterable[str], *places: str) -> str | None:
    """The unit in the first place that has one. Of several there, the last stands, since pump G is a name."""
    pattern = re.compile(rf"\b(?:{'|'.join(sorted(units, key=len, reverse=True))})\b")
    return next((found[-1] for place in places if (found := pattern.findall(_spelled(place)))), None)


def _spelled(text: str) -> str:
    return phrase(folded(text.replace("º", "°")).replace("°", " deg ").replace("%", " percent "))


def _places(column: Column, units: Iterable[str], quantity: str) -> list[str]:
    """Where its unit may stand, the surest first: its row of units, its brackets, its name, and the headings above.

    One of those that says more than the quantity and a unit is a label, such as `High velocity fan` or `Drip 15 psi`.
    """
    speaks = re.compile(rf"(?:{quantity})? ?(?:in )?(?:{'|'.join(units)})?")
    above = [heading for heading in reversed(column.above) if speaks.fullmatch(_spelled(heading))]
    return [column.unit, *heading_parts(column.name)[::-1], *above]


def headed_seconds(column: Column) -> float | None:
    unit = stated(SECONDS, column.name_and_unit) or stated(LONG_TIMES_S, column.name_and_unit)
    return (SECONDS | LONG_TIMES_S)[unit] if unit else None


def headed_g(column: Column) -> float | None:
    """None if it states no unit, and NaN if that is no unit of acceleration."""
    is_acceleration = "acc" in column.name.casefold()
    column = replace(column, name=NO_UNIT.sub(" ", folded(column.name)))
    if MULTIPLE.search(column.name_and_unit):  # As in (0.01 g) or (g x 1000), which may be meant either way round.
        return math.nan
    units = {*G, *SIGNALS} if is_acceleration else {*G, *SIGNALS, *VELOCITIES, "mm"}
    places = _places(column, units, r"([xyz] )?(acc\w*|vib\w*|amplitude|velocity|displacement)")
    # No label beside it, such as (Pump G) or (V) for vertical, outweighs a length per second or a g that stands alone.
    per_second = stated([unit for unit in (*G, *VELOCITIES) if re.search(r"s 2| s\b", unit)], column.name_and_unit)
    alone = [place for place in places if _spelled(place) in G and place not in column.above]
    for place in (per_second or "", *alone, *places):
        if re.search("/s\ufffd|\ufffdg\\b", column.name_and_unit + place):
            raise DataError(f"the unit of {column} is not in UTF-8. Save the file so, or pass --g-per-unit")
        if (unit := stated({*G, *VELOCITIES}, NO_UNIT.sub(" ", place))) and unit in G:
            return G[unit]
        if unit and not (is_acceleration and place in column.above):
            raise DataError(f"{column} holds velocity or displacement, and a node takes acceleration (--column)")
        is_other = "°/s" in place or (_spelled(place) in NO_ACCELERATION and place != column.name)
        if stated(SIGNALS, place) or (is_other and not is_acceleration):
            return math.nan
    return None


def headed_scale(column: Column) -> str | None:
    """Of temperature, as a key of DEGREES, or of SCALES if it is a bare letter."""
    own = f"{column.name}, {', '.join(column.unit.split())}"
    for heading in (own, *reversed(column.above)):
        # A bare letter may name a plot. It counts on its own, after the word for temperature, or in a name without one.
        parts = [phrase(part).replace("f mds", "") for part in heading_parts(heading)]  # FLUXNET's mark for filled.
        pieces = re.split(r"te?mp|therm|\b(?:t|ts|tsoil|sto?)\b", parts[0], maxsplit=1)
        trailing = pieces[-1].split() if heading == own or len(pieces) > 1 else []
        marked = stated(DEGREES, re.sub("(?i)(?=deg|fahr|cels|kelv)", " ", heading))
        if scale := marked or next((word for word in parts[::-1] + trailing if word in SCALES), None):
            return scale
    return None


def headed_soil_unit(column: Column) -> str | None:
    """vwc, percent, raw, tension or a pressure."""
    places, own = _soil_places(column), f"{folded(column.name)} ({folded(column.unit)})"
    is_content = stated({*WATER_CONTENT, *PERCENT, *FRACTION}, own)
    if names_tension(column.name) or (any(map(names_tension, column.above)) and not is_content):
        if stated({"log kpa", "log 10 kpa"}, own):
            return "log kpa"
        heads = stated(KPA_PER_HEAD, *(DEPTH.sub("", folded(place)) for place in places))
        return stated(KPA, *places) or heads or ("raw" if stated(UNCALIBRATED, *places) else "tension")
    may_name_a_plot = stated(WATER_CONTENT, own) and not stated(KPA, column.unit, *heading_parts(column.name)[1:])
    unit = stated({*PERCENT, *FRACTION, *UNCALIBRATED, *(() if may_name_a_plot else KPA)}, *places)  # As VWC_CB does.
    if unit in KPA:
        return unit
    said = own if is_content else " ".join([*(folded(place) for place in places if place in column.above), own])
    if unit in UNCALIBRATED or stated(UNCALIBRATED | NOT_BY_VOLUME, said) or DEPTH_OF_WATER.search(said):
        return "raw"
    return "percent" if unit in PERCENT else "vwc" if unit or stated(WATER_CONTENT, *places) else None


def rises_when_drier(column: Column) -> bool:
    """A deficit counts only as a depth of water, since trials also name a treatment so."""
    is_deficit = "deficit" in column.words and DEPTH_OF_WATER.search(f"{column.name} ({column.unit})".casefold())
    return bool(is_deficit or stated(DRYNESS, *_soil_places(column)))


def _soil_places(column: Column) -> list[str]:
    quantity = f".*(moist|{TENSION}|{'|'.join(WATER_CONTENT)}).*|raw"
    name = re.sub(r"(?i)^(psi|bars?)(?=[ _]+\w|\d)", "", column.name)  # No unit starts `psi soil` or `bar 2`.
    places = _places(replace(column, name=name), {*PERCENT, *FRACTION, *UNCALIBRATED, *KPA}, quantity)
    return ["volts" if _spelled(place) in ("v", "v avg", "v smp") else place for place in places]  # Not as in v/v.
