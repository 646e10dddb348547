"""Guesses where a table's data starts, when neither the options nor a layout say."""

import math
import re

import numpy as np

from qapla_datasets.tables.cells import VALUES, Kind, Row, is_comment, kind_of
from qapla_datasets.tables.header import only_counts
from qapla_datasets.tables.numbers import MISSING_CODES, decimal_mark_of, parse_number
from qapla_datasets.tables.readers import each

TYPICAL_ROWS, MOST_DETAIL_ROWS = 30, 40
MOST_STRAY_ROWS, MOST_STRAY_COLUMNS, STRAY_SPANS = 4, 8, 20


def rare_labels(rows: list[Row]) -> frozenset[str]:
    """Words in the first column. None counts if most rows have one, since they are then data."""
    labels = [row[0] for row in rows if row and kind_of(row[0]) == Kind.TEXT]
    is_data = any(kind_of(row[0]) == Kind.TEXT for row in rows[-2:-1] if row) and 2 * len(labels) > len(rows)
    return frozenset(() if is_data else labels)


def first_data_row(rows: list[Row], kinds: list[Kind], labels: frozenset[str], below: int) -> int | None:
    """The first row like the usual one, from the row `below` on."""
    filled = [index for index, row in enumerate(rows) if index >= below - 1 and any(row) and not is_comment(row)]
    if len(rows[0]) == len(kinds) and only_counts(rows[0]) and not below:
        filled = filled[1:]

    def is_header(row: Row) -> bool:
        return not _is_data(row, kinds, False) and sum(kind_of(cell) == Kind.TEXT for cell in row) > len(kinds) / 2

    def is_detail(position: int) -> bool:
        """Such as `Samples, 1024, 1024`: a label that no row of data has, while the header is still to come."""
        label = rows[filled[position]][0]
        if not label[:1].isalpha() or label not in labels:
            return False
        return any(is_header(rows[later]) for later in filled[position + 1 : position + MOST_DETAIL_ROWS])

    for position, index in enumerate(filled):
        if index < below or is_detail(position):
            continue
        after_header = position > 0 and is_header(rows[filled[position - 1]])
        if after_header and _is_mostly_data(rows[index], kinds):
            return index
        if _is_data(rows[index], kinds, expected=after_header or position == 0):
            # A lone date or number among the export's details has the header still to come.
            following = [rows[later] for later in filled[position + 1 : position + 3]]
            if after_header or not any(map(is_header, following)):
                return index if index and is_header(rows[index - 1]) else index + _leading_strays(rows[index:], kinds)
    return None


def _leading_strays(rows: list[Row], kinds: list[Kind]) -> int:
    """How many of the first rows are a header of bare numbers, such as a rate and a count, far outside the data."""
    if Kind.DATE in kinds or len(rows) < TYPICAL_ROWS:
        return 0
    mark = decimal_mark_of(cell for row in rows[-TYPICAL_ROWS:] for cell in row[:MOST_STRAY_COLUMNS]) or "."
    strays = 0
    for index in (index for index, kind in enumerate(kinds[:MOST_STRAY_COLUMNS]) if kind == Kind.NUMBER):
        cells = ["".join(row[index : index + 1]) for row in rows]
        numbers = np.array(each(lambda cell: parse_number(cell, mark), cells, {}, math.nan))
        rest = numbers[MOST_STRAY_ROWS:][np.isfinite(numbers[MOST_STRAY_ROWS:])]
        first = numbers[:MOST_STRAY_ROWS]
        if len(rest) and (span := np.ptp(rest)):
            far = (np.abs(first - np.median(rest)) > STRAY_SPANS * span) & (first > 0) & (first == first.round())
            far &= ~np.isin(first, list(MISSING_CODES))
            strays = max(strays, int(np.flatnonzero(far).max(initial=-1)) + 1)
    return strays


def _is_mostly_data(row: Row, kinds: list[Kind]) -> bool:
    """Early rows may lack a column that the logger fills later on."""
    agree = [
        kind_of(cell) == kind for cell, kind in zip(row + [""] * len(kinds), kinds, strict=False) if kind in VALUES
    ]
    return any(agree[:1]) and 2 * sum(agree) > len(agree)


def _is_data(row: Row, kinds: list[Kind], expected: bool) -> bool:
    """Where data is expected, a row with one damaged value counts, so that it is reported and not lost as a title."""
    found = [kind_of(cell) for cell in row]
    if len(row) > 1 and (Kind.DATE, Kind.DATE) in zip(found, kinds, strict=False):
        return True
    valued = [index for index, kind in enumerate(kinds) if kind in VALUES]
    if not valued or len(row) <= valued[-1]:
        return False
    wrong = [row[index] for index in valued if found[index] not in (kinds[index], Kind.MISSING)]
    if not any(found[index] == kinds[index] for index in valued):
        has_no_letter = len(row) == 1 and found == [Kind.TEXT] and bool(re.fullmatch(r"\W*\d[\d\W]*", row[0]))
        return expected and (has_no_letter or (not wrong and Kind.TEXT not in found))
    return not wrong or (expected and len(wrong) == 1 and bool(re.match(r"\W*\d|.* \d", wrong[0])))
