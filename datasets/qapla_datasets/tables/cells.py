"""Splits lines into cells, and tells what kind of thing a cell holds."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from qapla_datasets.tables.dates import CLOCK, LONGEST_VALUE, shape_of, spelling_of
from qapla_datasets.tables.numbers import is_missing, match_number

SPACES = " "  # As a separator: any run of spaces and tabs.
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": SPACES}

Row = list[str]


class Kind(Enum):
    MISSING = auto()
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    TEXT = auto()


VALUES = (Kind.NUMBER, Kind.DATE, Kind.CLOCK)


@lru_cache(maxsize=1024)
def kind_of(cell: str) -> Kind:
    if is_missing(cell):
        return Kind.MISSING
    if len(cell) > LONGEST_VALUE:
        return Kind.TEXT
    if match_number(cell):
        return Kind.NUMBER
    if ":" in cell[:3] and re.fullmatch(CLOCK, shape_of(cell), re.IGNORECASE):
        return Kind.CLOCK
    return Kind.DATE if spelling_of(shape_of(cell)) else Kind.TEXT


def usual_kind(cells: Iterable[str]) -> Kind:
    counts = Counter(kind for kind in map(kind_of, cells) if kind != Kind.MISSING)
    return counts.most_common(1)[0][0] if counts else Kind.MISSING


def is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("#") and not is_missing(row[0])


def trimmed(row: Iterable[str]) -> tuple[str, ...]:
    """Without the empty cells at its end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def split_rows(lines: Iterable[str], separator: str) -> Any:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def split_line(line: str, separator: str) -> Row:
    try:
        return [cell.strip() for cell in next(split_rows([line], separator))]
    except csv.Error:
        return [line.strip()]


def ends_inside_quotes(text: str) -> bool:
    """A cell with a line break in it goes on in the next line. The quote in 6" deep opens nothing."""
    return text.count('"') % 2 == 1 and bool(re.search(r'(^|[,;\t])"([^"]|"")*\Z', text))
