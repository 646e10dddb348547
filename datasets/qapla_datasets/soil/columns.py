"""Which columns of an export hold the moisture, its deeper probes and the soil's temperature, by their names."""

import re
from collections.abc import Sequence

from qapla_datasets.columns import Column, folded, listing, phrase, pick
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.units import METRES, TENSION, headed_soil_unit

MOISTURE = re.compile(
    r"moist|water (content|soil)|soil (water|hum)|\b(vwc|swc|vsm|sms?|theta|θ)\b|bodenfeucht"
    r"|hum\w* (del? |du )?(suelo|sol)"
)
TEMPERATURE = re.compile(r"\b(temp|temperat\w+|t|ts|sto?)\b|(soil ?|boden|\bs)te?mp|tsoil|thermistor.* (deg)?[cf]$")
SAYS_SOIL = re.compile(r"soil|boden|bodem|ground|substrat|\b(suelo|suolo|terreno|solo?|ts|sto?|ste?mp)\b")
WEATHER = re.compile(r"hum|luftfeucht|\b(rh|wind\w*|dew\w*|baro\w*)\b")
AIR_TEMPERATURE = re.compile(r"\b(air|ambient) ?t|\bt\w* ?air\b")
ELSEWHERE = re.compile(r"\bwater te?mp|\b(tank|enclosure|case|chip|mcu|room|inside)\b")
CONDUCTIVITY = re.compile(r"conduct|\bec\b")  # A probe that measures it has a thermometer of its own.
HEIGHT = re.compile(r"(?<![\d.,])(1[.,]5|[2-9]|10) ?m(?=avg|min|max|mean|$|[^a-z3^])|\bdht")
DEPTH = re.compile(r'(\d+(?:[.,]\d+)?)[ _]?(cm|mm|m(?![3^/])|inch(?:es)?|in|")(?![a-z])')
MOST_DEEPER, DEEPEST_CM = 2, 255
NOT_A_READING = {"flag", "qc", "quality", "status", "std", "sd", "unit", "units", "id"}
NOT_THE_SOIL = frozenset(
    {"air", "aire", "aria", "luft", "ambient", "outside", "outdoor", "indoor", "sur", "surface", "leaf", "canopy"}
    | {"dew", "rain", "precipitation", "atmospheric", "barometric", "vapor", "vapour", "vpd"}
    | {"panel", "logger", "battery", "batt", "cpu", "board", "internal", "reference"}
)


def moisture_column(numeric: Sequence[Column], every: Sequence[Column], options: SoilOptions) -> Column:
    if options.column:
        return pick(every, options.column, "--column")
    named = _of_soil(MOISTURE, numeric) or _of_soil(TENSION, numeric)
    named = [column for column in named if column.name.casefold() == "moisture"] or named
    if len(named) > 1:
        raise DataError(f"several columns hold moisture. Choose one with --column:{listing(named)}")
    if named:
        return named[0]
    if len(numeric) == 1 and not _called(TEMPERATURE, numeric) and not numeric[0].words & NOT_THE_SOIL:
        return numeric[0]
    raise DataError(f"say which column holds the moisture with --column:{listing(numeric or every)}")


def temperature_column(
    numeric: Sequence[Column], every: Sequence[Column], moisture: Column, options: SoilOptions, notes: Notes
) -> Column | None:
    """A thermometer that says it is in the soil, or on the same probe, or that is all the file has beside the probe."""
    if options.temperature_column:
        wanted = options.temperature_column
        return None if wanted.casefold() == "none" else pick(every, wanted, "--temperature-column")
    others = [column for column in numeric if column is not moisture]
    thermometers = [c for c in _of_soil(TEMPERATURE, others) if not HEIGHT.search(folded(c.name))]
    thermometers = [c for c in thermometers if _called(SAYS_SOIL, [c]) or not _called(ELSEWHERE, [c])]
    weather = [column for column in _called(WEATHER, others) if not MOISTURE.search(phrase(column.name))]
    in_doubt = weather or (_called(SAYS_SOIL, [moisture]) and not _called(CONDUCTIVITY, others))
    needs_saying = in_doubt and not _called(AIR_TEMPERATURE, others)
    named = _called(SAYS_SOIL, thermometers) or [
        column for column in thermometers if not needs_saying or _on_one_probe(column, moisture, weather)
    ]
    if len(named) > 1 or len(_called(MOISTURE, numeric)) > 1:
        named = [column for column in named if _position(column.name) == _position(moisture.name)] or [
            column for column in named if moisture.group and column.group == moisture.group
        ]
    named = [column for column in named if not re.search("min|max", column.name, re.IGNORECASE)] or named
    if len(named) == 1:
        return named[0]
    doubt = f"Nothing says that {thermometers[0]} is in this probe's soil. " if len(thermometers) == 1 else ""
    notes.say(f"{doubt}No soil temperature was used, so frozen soil will read as dry (--temperature-column).")
    return None


def deeper_columns(
    numeric: Sequence[Column], every: Sequence[Column], top: Column, options: SoilOptions, notes: Notes
) -> tuple[list[Column], list[float]]:
    """The probes under the top one, and the depths of them all. Any that are left out are named."""
    if (options.deeper_columns or "").casefold() == "none":
        return [], []
    others = [c for c in numeric if c is not top and c.examples and _of_soil(MOISTURE, [c]) + _of_soil(TENSION, [c])]
    kin = sorted((c for c in others if _stem(c) == _stem(top) and _depth_cm(c) > _depth_cm(top)), key=_depth_cm)
    told_cm = _told_depths_cm(options.depths_cm) if options.depths_cm else []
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
    if depths_cm and (len(depths_cm) != 1 + len(deeper) or not _go_down(depths_cm)):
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


def holds_moisture_and_tension(numeric: Sequence[Column]) -> bool:
    tensions = _called(TENSION, numeric)
    return bool(tensions) and any(column not in tensions for column in _called(MOISTURE, numeric))


def _called(pattern: re.Pattern[str], columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if pattern.search(phrase(c.name)) and not c.words & NOT_A_READING]


def _of_soil(pattern: re.Pattern[str], columns: Sequence[Column]) -> list[Column]:
    return [column for column in _called(pattern, columns) if not column.words & NOT_THE_SOIL]


def _on_one_probe(column: Column, moisture: Column, weather: Sequence[Column]) -> bool:
    shares_a_port = bool(moisture.group) and column.group == moisture.group
    return bool(_depth_cm(column)) or (shares_a_port and all(each.group != column.group for each in weather))


def _position(name: str) -> set[str]:
    """The depth or port numbers in a column's name, less the 3s of m3/m3."""
    return set(re.findall(r"\d+", re.sub(r"m\W?3", "", name.replace("³", "3"))))


def _depth_cm(column: Column) -> float:
    """0 unless its name gives a depth with its unit, since a bare number may be a port's."""
    depth = DEPTH.search(folded(column.name))
    depth_cm = round(float(depth[1].replace(",", ".")) * 100 * METRES.get(depth[2], METRES["in"])) if depth else 0
    return depth_cm if depth_cm <= DEEPEST_CM else 0


def _stem(column: Column) -> str:
    """What the probes of one profile share: all but a depth and a serial number."""
    return phrase(re.sub(r"\d{5,}", "", DEPTH.sub("", folded(f"{column.group} {column.name_and_unit}"))))


def _told_depths_cm(text: str) -> list[float]:
    try:
        return [float(depth) for depth in text.split("/")]
    except ValueError:
        raise DataError(f"--depths-cm takes depths such as 15/45/75, not {text!r}") from None


def _go_down(depths_cm: list[float]) -> bool:
    in_range = len(depths_cm) <= 1 + MOST_DEEPER and all(1 <= depth <= DEEPEST_CM for depth in depths_cm)
    return in_range and depths_cm == sorted(set(depths_cm))
