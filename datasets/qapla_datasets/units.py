"""Every unit that the readers know, and which of them a column's headings state. The values have yet to bear it out."""

import math
import re
import unicodedata
from collections.abc import Iterable

from qapla_datasets.columns import Column, folded, heading_parts, phrase, words
from qapla_datasets.errors import DataError

# A unit is spelled as `phrase` gives it, so that m/s², m/s^2 and m·s⁻² are all "m s 2".
STANDARD_GRAVITY = 9.80665
SECONDS = {
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
}
LONG_TIMES_S = {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "μm": 1e-6, "in": 0.0254, "ft": 0.3048}
G_PER_LENGTH = {"gal": 0.01 / STANDARD_GRAVITY} | {
    length + per: metres / STANDARD_GRAVITY
    for length, metres in METRES.items()
    for per in (" s 2", " sec 2", " s s", " s s 2", " sec s 2", "s 2", "ps 2")
}
G = {"g": 1.0, "mg": 1e-3, "milli g": 1e-3, "millig": 1e-3, "μg": 1e-6, "ug": 1e-6, "micro g": 1e-6}
VELOCITIES = ("velocity", "displacement", "mm s", "cm s", "mm sec", "cm sec", "ips", "mils", "μm")
SIGNALS = ("v", "mv", "volt", "volts", "voltage", "count", "counts", "lsb")
KPA = {
    **dict.fromkeys(("kpa", "k pa", "cb", "cbar", "centibar", "centibars"), 1.0),
    **dict.fromkeys(("hpa", "h pa", "mbar", "millibar"), 0.1),
    "mpa": 1000.0,
    "m pa": 1000.0,
    "bar": 100.0,
    "bars": 100.0,
    "psi": 6.895,
}
# These mean a pressure only in a heading that speaks of tension, and not after a number, as a depth would stand.
KPA_PER_HEAD = {"pa": 0.001, "inhg": 3.386, "mmhg": 0.1333, "mm": 0.009807, "cm": 0.09807, "m": 9.807, "pf": 0.09807}
DRYNESS = ("ohm", "ohms", "kohm", "kohms", "ω", "kω", "resistance", "depletion", "dryness")
UNCALIBRATED = (*DRYNESS, "raw", "count", "counts", "adc", "mv", "volts", "hz", "pf")
NOT_BY_VOLUME = ("fc", "paw", "gwc", "g g", "kg kg", "w w")
WATER_CONTENT = ("water content", "vwc", "swc", "vsm", "theta", "θ")
SCALES = {"c": "Celsius", "f": "Fahrenheit", "k": "kelvins"}
NO_ACCELERATION = {*KPA, "pa", "n", "kn", "nm", "n m", "ma", "db", "rpm", "hz", "dps", "deg s", "rad s", "mm", "um"}

UNIT_SHAPE = re.compile(r"[(\[].*[)\]]|\S{0,4}[/%°^]\S{0,4}|deg.{0,6}|units?|utc|ts|rn|avg|smp|tot|fahrenheit")
RANGE_OR_SENSITIVITY = re.compile(r"(±|\+/?-) ?[\d.]+ ?g\b|/ ?(m?g\b|\(?m ?/ ?s\^?2)")  # Such as ±2 g, or mV/g.
TENSION_NAME = r"tensi[oó]|matric|suction|water ?potential|watermark|irrometer|saugspannung|zuigspanning|ψ|^psi\b"
TENSION = re.compile(rf"(?P<name>{TENSION_NAME}|\bsw[pt]\b)|\b(kpa|cbar|cb)\b")
HEAD = re.compile(rf"(?<!\d )\b({'|'.join(KPA_PER_HEAD)})\b|\b([cm]?m) ?(?:h 2 o|wc|ws)\b")
DEPTH_OF_WATER = re.compile(r"(?<!\d )[(\[] ?(mm|in|inch|inches)( ?(/|per) ?(m|ft|foot))? ?[)\]]")
FRACTION = re.compile(r"(c?m)\W?3 ?(/ ?\1\W?3|[_ .·*]?\1\W{0,2}3)|\bv/v\b|\bwfv\b")
MARKED_SCALE = re.compile(r"(?:°|deg(?:rees?)?)[ _.]?([cfk])(?![a-z])|(c)elsius|(f)ahrenheit|(k)elvin")


def named(units: Iterable[str], text: str) -> list[str]:
    """Those of `units` that stand in the text, in its order."""
    return re.findall(rf"\b(?:{'|'.join(sorted(units, key=len, reverse=True))})\b", phrase(folded(text)))


def is_unit(cell: str) -> bool:
    """As in a row of units, where a logger also writes the likes of Avg."""
    return (cell := folded(cell)) in {*SECONDS, *G, *KPA, "v", "mv", "c", "f", "cm", "mm"} or bool(
        UNIT_SHAPE.fullmatch(cell)
    )


def headed_seconds(column: Column) -> float | None:
    units = named(SECONDS, column.name_and_unit) or named(LONG_TIMES_S, column.name_and_unit)
    return (SECONDS | LONG_TIMES_S)[units[0]] if units else None


def headed_g(column: Column) -> float | None:
    """None if it states no unit, and NaN if that is no unit of acceleration."""
    is_acceleration = "acc" in column.name.casefold()
    for place, text in enumerate((column.name_and_unit, *map(folded, reversed(column.above)))):
        heading = RANGE_OR_SENSITIVITY.sub(" ", text)
        if place and not _is_only_motion(heading, is_acceleration):
            continue
        if re.search("/s\ufffd|\ufffdg\\b", heading):
            raise DataError(f"the unit of {column} is not in UTF-8. Save the file so, or pass --g-per-unit")
        if lengths := named(G_PER_LENGTH, heading):
            return G_PER_LENGTH[lengths[0]]
        if named(VELOCITIES, heading) or re.search(r"\b(m|in) ?/ ?s", heading):
            raise DataError(
                f"{column} holds velocity or displacement, and a node takes acceleration. Choose with --column"
            )
        if multiples := named(G, heading):  # The unit follows any name, such as pump G.
            return G[multiples[-1]]
        if named(SIGNALS, heading):
            return math.nan
    is_other = NO_ACCELERATION.intersection(column.marked_units) or "°/s" in column.name_and_unit
    return math.nan if is_other and not is_acceleration else None


def _is_only_motion(heading: str, of_acceleration: bool) -> bool:
    """A heading that says more than a quantity and its unit is a name, such as `High velocity fan`."""
    units = [*G_PER_LENGTH, *G, "m?v", *([] if of_acceleration else [f"({'|'.join(METRES)})( s)?", ""])]
    quantity = r"acc\w*|vib\w*|amplitude" + ("" if of_acceleration else "|velocity|displacement")
    return bool(re.fullmatch(f"([xyz] )?({quantity})? ?(in )?({'|'.join(units)})", phrase(heading)))


def headed_scale(column: Column) -> str | None:
    """Of temperature, as a key of SCALES."""
    own = f"{column.name}, {', '.join(column.unit.split())}"
    for heading in (own, *reversed(column.above)):
        if marked := MARKED_SCALE.search(folded(heading.replace("º", "°"))):
            return marked[marked.lastindex or 0]
        # A bare letter may name a plot. It counts on its own, after the word for temperature, or in a name without one.
        parts = [phrase(part).replace("f mds", "") for part in heading_parts(heading)]  # FLUXNET's mark for filled.
        pieces = re.split(r"te?mp|therm|\b(?:t|ts|tsoil|sto?)\b", parts[0], maxsplit=1)
        trailing = pieces[-1].split() if heading == own or len(pieces) > 1 else []
        if letter := next((word for word in [*parts[::-1], *trailing] if word in SCALES), None):
            return letter
    return None


def headed_soil_unit(column: Column) -> str | None:
    """vwc, percent, raw, tension or a pressure. The headings above speak only if the column's own names no unit."""
    for name in (column.name, *(f"{column.name}, {heading}" for heading in _soil_units_above(column))):
        if unit := _stated_soil_unit(unicodedata.normalize("NFKC", name), column.unit):
            return unit
        if named(WATER_CONTENT, spelled := phrase(f"{name} {column.unit}")):
            return "vwc"
    return "tension" if TENSION.search(spelled) or any(map(names_tension, column.above)) else None


def rises_when_drier(column: Column) -> bool:
    """A deficit counts only as a depth of water, since trials also name a treatment so."""
    is_deficit = "deficit" in column.words and DEPTH_OF_WATER.search(f"{column.name} ({column.unit})".casefold())
    return bool(is_deficit or named(DRYNESS, phrase(" ".join([*_soil_units_above(column), column.name_and_unit]))))


def names_tension(heading: str) -> bool:
    return any(match["name"] for match in TENSION.finditer(phrase(heading)))


def _soil_units_above(column: Column) -> list[str]:
    """Nearest first. A heading that is no unit and names no quantity is a label, such as `Drip 15 psi` or `50% ETc`."""
    units = []
    for heading in reversed(column.above):
        bare = folded(heading).strip("()[] ")
        is_water_content = bare == "%" or FRACTION.fullmatch(bare) or named(WATER_CONTENT, bare) or "moist" in bare
        is_other = bare in KPA or names_tension(heading) or set(words(bare) or [""]).issubset(UNCALIBRATED)
        if is_other or (is_water_content and not names_tension(column.name)):
            units.append(heading)
    return units


def _stated_soil_unit(name: str, unit: str) -> str | None:
    heading = folded(f"{name} ({unit})")
    is_raw = named((*UNCALIBRATED, *NOT_BY_VOLUME), heading) or DEPTH_OF_WATER.search(heading)
    is_raw = is_raw or re.search("gravimetric|saturation|available|relative|field capacity", phrase(heading))
    # A row of units comes before a bracket, and that before the name, whose start is no unit in `psi soil` or `bar 2`.
    parts = [unit, *heading_parts(re.sub(r"(?i)^(psi|bars?)(?=[\W_]+\w|\d)", "", name))[::-1]]
    if phrase(heading) == "pf" or names_tension(name):
        heads = (head[head.lastindex or 0] for part in parts if (head := HEAD.search(phrase(folded(part)))))
        if stated := [*(pressure for part in parts for pressure in named(KPA, part)), *heads]:
            return stated[0].replace(" ", "")
        parts = [re.sub(r"\d ?%", "", part) for part in parts]  # A treatment, such as 50% ETc.
    for part in parts:
        names_a_plot = part is parts[-1] and named(WATER_CONTENT, part)  # As CB does in VWC_CB_10cm.
        if not names_a_plot and (pressures := named(KPA, part)):
            return pressures[0].replace(" ", "")
        if not is_raw and ("%" in part or named(("percent", "pct"), part)):
            return "percent"
    return "raw" if is_raw else "vwc" if FRACTION.search(heading) else None
