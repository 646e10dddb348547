"""A number and its unit, as people write them in any country."""

import re

# Each word of a unit, as people spell it.
_SPELLINGS = {
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "in": 'inch(es)?|"|”',
    "ft": "f(oo|ee)t|'",
    "ha": "hectares?",
    "ac": "acres?",
    "m2": "sqm",
    "ft2": "sqft|sf",
    "l": "lit(er|re)s?|ltrs?",
    "gal": "gallons?|gals",
    "l/h": "lph",
    "l/min": "lpm",
    "l/s": "lps",
    "/": "per|an?",
    "h": "hours?|hrs?",
    "min": "minutes?|mins",
    "s": "seconds?|sec",
    "%": "per ?cent",
}
_POWERS = {"sq": "2", "square": "2", "cu": "3", "cubic": "3"}
_NUMBER_AND_UNIT = re.compile(r"((?:[\d.,]|[' ](?=\d))*(?:e[-+]\d\d?)?)(.*)", re.DOTALL)
_DECIMAL = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]\d+)?")
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
# In these units one meaning is plain: Americans group with a comma, and nobody means thousandths of a litre.
_COMMA_GROUPS_IN = ("m2", "ft2", "ac", "l/h", "l/min", "gal/h", "gal/min", "gph", "gpm")
_POINT_IS_DECIMAL_IN = ("ac",)


def number_and_unit(text: str) -> tuple[str, str]:
    """`text` is in lower case. "1,500 sq. feet" gives "1,500" and "ft2"."""
    _, number, rest, _ = _NUMBER_AND_UNIT.split(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"), maxsplit=1)
    words = [_short(word) for word in re.findall(r"per cent|[a-z]+|[^\s.^]", rest)]
    if len(words) > 1 and words[0] in _POWERS:
        words[:2] = words[1], _POWERS[words[0]]
    return number, "".join(words)


def meanings_of(number: str, unit: str) -> list[float]:
    """1.500 has two. The first takes a point for the decimal mark and a comma for thousands."""
    decimal = [float(number.replace(",", "."))] if _DECIMAL.fullmatch(number) else []
    if not (match := _GROUPED.fullmatch(number)):
        return decimal
    whole, mark, fraction = match.groups("0")
    grouped = [float(f"{whole.replace(mark, '')}.{fraction}")]
    if mark == ",":
        return grouped if unit in _COMMA_GROUPS_IN else grouped + decimal
    return decimal if decimal and unit in _POINT_IS_DECIMAL_IN else decimal + grouped


def written(value: float) -> str:
    """With one meaning only."""
    text = f"{value:.7g}"
    return f"{text}0" if _GROUPED.fullmatch(text) else text


def _short(word: str) -> str:
    return next((short for short, spellings in _SPELLINGS.items() if re.fullmatch(spellings, word)), word)
