"""Numbers as they are written in cells: either decimal mark, grouped digits, a unit, or a sign that there is none."""

import math
import re
import unicodedata
from collections.abc import Iterable

from qapla_datasets.errors import DamagedError, DataError

MISSING_WORDS = frozenset(
    {"", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "*", "***", "\\n", "m", "na", "n/a", "n.a.", "<na>"}
    | {"nan", "-nan", "nd", "n.d.", "null", "nil", "none", "missing", "no data", "nodata", "err", "error", "ovf"}
    | {"inf", "+inf", "-inf", "infinity", "-infinity", "unknown", "unavailable", "undefined"}
)
# 6999 and 7999 are Campbell's, and -995 to -998 the Oklahoma Mesonet's.
MISSING_CODES = frozenset(
    {-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -8888, -6999, -7999}
    | {-888.88, -9.999, -995, -996, -997, -998, 999, 999.9, 6999, 7999, 9999, 9999.9, 99999}
    | {-32768, -32767, 32767, 65535, -3276.8, -327.68, 6553.5, 655.35}  # The ends of 16 bits, plain and scaled.
)

NUMBER = re.compile(
    r"(?P<digits>[-+]?(?:\d{1,3}([.,' ])\d{3}(?:\2\d{3})*(?:(?!\2)[.,]\d+)?|\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?)"
    r" ?(?P<unit>%|°? ?[cf]|m?g|m?v|mm|[hkm]pa|cb|cbar|m?s|m/s\^?2|m\^?3/m\^?3)?",
    re.IGNORECASE,
)
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/?[ADV]|###+")
GROUPED_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING_WORDS or bool(SPREADSHEET_ERROR.fullmatch(cell))


def match_number(cell: str) -> re.Match[str] | None:
    return NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-"))


def evident_mark(digits: str) -> str | None:
    """The decimal mark that this number proves to be in use. Neither 12 nor 1,234 proves any."""
    marks = [character for character in digits if character in ".,"]
    if not marks or GROUPED_OR_DECIMAL.fullmatch(digits):
        return None
    if marks.count(marks[-1]) > 1:
        return "," if marks[-1] == "." else "."
    return marks[-1]


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    numbers = filter(None, map(match_number, cells))
    return next(filter(None, (evident_mark(number["digits"]) for number in numbers)), None)


def parse_number(cell: str, decimal_mark: str | None) -> float:
    """NaN if the cell says that there is no value. `decimal_mark` only settles the likes of 1,234."""
    try:
        return float(cell if decimal_mark != "," else cell.replace(".", "?").replace(",", "."))
    except ValueError:
        cell = cell.strip()
    if is_missing(cell):
        return math.nan
    if not (number := match_number(cell)):
        raise DamagedError(f"{cell[:40]!r} is not a number (if it stands for no value, name it with --missing)")
    mark = evident_mark(number["digits"]) or decimal_mark
    if mark is None and "," in cell:
        raise DataError(f"the comma in {cell!r} may mark decimals or thousands. Pass --decimal comma or point")
    plain = re.sub("[.' ]" if mark == "," else "[,' ]", "", number["digits"]).replace(",", ".")
    try:
        return float(plain)
    except ValueError:
        raise DamagedError(f"{cell[:40]!r} is not a number") from None
