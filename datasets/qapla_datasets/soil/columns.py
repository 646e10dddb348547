"""Which columns of an export hold the moisture, its deeper probes and the soil's temperature, by their names."""

import re

from qapla_datasets.columns import Column, folded, listing, phrase, pick
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.units import DEPTH, METRES, TENSION, headed_soil_unit

# These are searched for in a name's `phrase`.
CONTENT = (
    r"moist|water (content|soil)|soil (water|hum)|\b(vwc|swc|vsm|sms?|theta|θ)\b"
    r"|bodenfeucht|hum\w* (del? |du )?(suelo|sol)"
)
PRESSURE = rf"{TENSION}|\b(kpa|cbar|cb)\b"
TEMPERATURE = r"\b(temp|temperat\w+|t|ts|sto?)\b|(soil ?|boden|\bs)te?mp|tsoil|thermistor.* (deg)?[cf]$"
SAYS_SOIL = r"soil|boden|bodem|ground|substrat|\b(suelo|suolo|terreno|solo?|ts|sto?|ste?mp)\b"
WEATHER = r"hum|luftfeucht|\b(rh|wind\w*|dew\w*|baro\w*)\b"
AIR_TEMPERATURE = r"\b(air|ambient) ?t|\bt\w* ?air\b"
ELSEWHERE = r"\bwater te?mp|\b(tank|enclosure|case|chip|mcu|room|inside)\b"
NOT_A_READING = r"\b(flag|qc|quality|status|std|sd|units?|id|set ?point|threshold|target|alarm|alert)\b"
NOT_THE_SOIL = (
    r"\b(aire?|aria|luft|ambient|outside|outdoor|indoor|sur|surface|leaf|canopy|dew|rain|precipitation|atmospheric"
    r"|barometric|vapou?r|vpd|panel|logger|battery|batt|cpu|board|internal|reference)\b"
)
HEIGHT = re.compile(r"(?<![\d.,])(1[.,]5|[2-9]|10) ?m(?=avg|min|max|mean|$|[^a-z3^])|\bdht")
MOST_DEEPER, DEEPEST_CM = 2, 255


def moisture_column(numeric: list[Column], every: list[Column], options: SoilOptions) -> Column:
    if options.column:
        return pick(every, options.column, "--column")
    named = _called(CONTENT, numeric) or _called(PRESSURE, numeric)
    named = [column for column in named if column.name.casefold() == "moisture"] or named
    if len(named) > 1:
        raise DataError(f"several columns hold moisture. Choose one with --column:{listing(named)}")
    if not named and (len(numeric) != 1 or re.search(f"{TEMPERATURE}|{NOT_THE_SOIL}", phrase(numeric[0].name))):
        raise DataError(f"say which column holds the moisture with --column:{listing(numeric or every)}")
    return (named or numeric)[0]


def temperature_column(
    numeric: list[Column], every: list[Column], moisture: Column, options: SoilOptions, notes: Notes
) -> Column | None:
    """A thermometer that says it is in the soil, or on the same probe, or that is all the file has beside the probe."""
    if wanted := options.temperature_column:
        return None if wanted.casefold() == "none" else pick(every, wanted, "--temperature-column")
    others = [column for column in numeric if column is not moisture]
    thermometers = [c for c in _called(TEMPERATURE, others) if not HEIGHT.search(folded(c.name))]
    weather = _called(WEATHER, others, unless=CONTENT)
    # A probe that measures conductivity has a thermometer of its own, and a station needs only one for the air.
    in_doubt = weather or (_called(SAYS_SOIL, [moisture]) and not _called(r"conduct|\bec\b", others))
    in_doubt = in_doubt and not _called(AIR_TEMPERATURE, others, unless=NOT_A_READING)
    port = [c for c in thermometers if moisture.group and c.group == moisture.group]
    named = _called(SAYS_SOIL, thermometers) or [
        column
        for column in _called(TEMPERATURE, thermometers, unless=ELSEWHERE)
        if not in_doubt or _depth_cm(column) or (column in port and all(c.group != column.group for c in weather))
    ]
    if len(named) > 1 or len(_called(CONTENT, numeric)) > 1:
        named = [c for c in named if _position(c) == _position(moisture)] or [c for c in named if c in port]
    named = [column for column in named if not re.search("min|max", column.name, re.IGNORECASE)] or named
    if len(named) == 1:
        return named[0]
    doubt = f"Nothing says that {thermometers[0]} is in this probe's soil. " if len(thermometers) == 1 else ""
    notes.say(f"{doubt}No soil temperature was used, so frozen soil will read as dry (--temperature-column).")
    return None


def deeper_columns(
    numeric: list[Column], every: list[Column], top: Column, options: SoilOptions, notes: Notes
) -> tuple[list[Column], list[float]]:
    """The probes under the top one, and the depths of them all. Any that are left out are named."""
    if (options.deeper_columns or "").casefold() == "none":
        return [], []
    if not re.fullmatch(r"( *\d+(\.\d*)? *(/|$))*", options.depths_cm or ""):
        raise DataError(f"--depths-cm takes depths such as 15/45/75, not {options.depths_cm!r}")
    told_cm = [float(depth) for depth in (options.depths_cm or "").split("/") if depth]
    others = [c for c in _called(f"{CONTENT}|{PRESSURE}", numeric) if c is not top and c.examples]
    kin = sorted((c for c in others if _stem(c) == _stem(top) and _depth_cm(c) > _depth_cm(top)), key=_depth_cm)
    if options.deeper_columns:
        deeper = [pick(every, name.strip(), "--deeper-columns") for name in options.deeper_columns.split(",")]
    elif told_cm:
        deeper = [column for column in kin if any(abs(_depth_cm(column) - cm) < 1 for cm in told_cm[1:])]
    else:
        is_one_profile = _depth_cm(top) and len(set(map(_depth_cm, kin))) == len(kin)
        deeper = kin[:MOST_DEEPER] if is_one_profile else []
    if odd := [c for c in deeper if c is top or headed_soil_unit(c) not in (None, headed_soil_unit(top))]:
        raise DataError(f"{odd[0]} is not another probe in the unit of {top}. Choose with --deeper-columns")
    depths_cm = told_cm or [_depth_cm(column) for column in (top, *deeper) if deeper]
    in_order = depths_cm == sorted({depth for depth in depths_cm if 1 <= depth <= DEEPEST_CM})
    if depths_cm and not (in_order and len(depths_cm) - 1 == len(deeper) <= MOST_DEEPER):
        raise DataError(
            "give each probe's depth, shallowest first, as in --depths-cm 15/45/75, "
            f"and one or two probes under the top one with --deeper-columns A,B:{listing(others)}"
        )
    if unused := [str(column) for column in others if column not in deeper]:
        example = "/".join(["TOP", *(f"{_depth_cm(column):g}" for column in kin[:MOST_DEEPER])])
        advice = f"--depths-cm {example}" if kin and not deeper else "--deeper-columns and --depths-cm"
        listed = ", ".join(unused[:6]) + ", and more" * (len(unused) > 6)
        notes.say(f"Other probes were not used: {listed}. For an amount that counts deeper ones, pass {advice}.")
    return deeper, depths_cm


def _called(pattern: str, columns: list[Column], unless: str = NOT_THE_SOIL) -> list[Column]:
    named = [column for column in columns if re.search(pattern, phrase(column.name))]
    return [column for column in named if not re.search(f"{unless}|{NOT_A_READING}", phrase(column.name))]


def _position(column: Column) -> set[str]:
    """The depth or port numbers in its name, less the 3s of m3/m3."""
    return set(re.findall(r"\d+", re.sub(r"m\W?3", "", column.name.replace("³", "3"))))


def _depth_cm(column: Column) -> float:
    """0 unless its name gives a depth with its unit, since a bare number may be a port's."""
    depth = DEPTH.search(folded(column.name))
    depth_cm = round(float(depth[1].replace(",", ".")) * 100 * METRES.get(depth[2], METRES["in"])) if depth else 0
    return depth_cm if depth_cm <= DEEPEST_CM else 0


def _stem(column: Column) -> str:
    """What the probes of one profile share: all but a depth and a serial number."""
    return phrase(re.sub(r"\d{5,}", "", DEPTH.sub("", folded(f"{column.group} {column.name_and_unit}"))))
