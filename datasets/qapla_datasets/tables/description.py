"""The first step of reading a table. Each part comes from the options, else a named layout, else its first lines."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile, zip_longest

import numpy as np

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import (
    SEPARATORS,
    SPACES,
    VALUES,
    Kind,
    Row,
    is_comment,
    kind_of,
    split_line,
    usual_kind,
)
from qapla_datasets.tables.header import FAMILIAR_NAME, aligned, name_columns, only_counts
from qapla_datasets.tables.layouts import stated_lines
from qapla_datasets.tables.numbers import MISSING_CODES, decimal_mark_of, match_number

MAX_COLUMNS = 2**16
TYPICAL_ROWS, MOST_DETAIL_ROWS, MOST_BARE_DETAILS, FAR_SPANS = 30, 40, 4, 20
PLAIN_NUMBER = re.compile(r"[-+]?[0-9]{1,20}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")
UNIT_OF_ALL = re.compile(
    r"(?i)\W*(?:(?:(?:y|y.?axis|vertical|data|amplitude|engineering|physical|measurement)[ _]?)?units?"
    r"|(?:acceleration|tension|values|readings|data)(?: is| are)? in)"
    r'[\s:=,;"]+(?:CH\d:)?([^\s,;"]+(?: [^\s,;"]+){0,2})[\s,;"]*'
)


class Description:
    def __init__(self, file_name: str, head: Sequence[str], options: TableOptions, notes: Notes) -> None:
        line_numbers = list(accumulate((row.count("\n") for row in head), initial=1))
        layout, header_line, first_line = stated_lines(file_name, "".join(head), options)
        if (last_stated := max(header_line or 0, first_line or 0)) > line_numbers[len(head) - 1]:
            raise DamagedError(f"it holds no rows of numbers from line {last_stated} on")
        below = bisect_left(line_numbers, first_line or (header_line or 0) + 1)
        self.separator, kinds = _usual_row(head, below, options)
        self.width = len(kinds)  # Of a usual row of data. The header may name more.
        rows = [split_line(line, self.separator) for line in head]
        labels = _rare_labels(rows)
        start = below if first_line else _first_data_row(rows, kinds, labels, below)
        if start is None:
            raise _no_numbers(head, self.separator)
        self.first_line, self.preamble, self.rows_above = line_numbers[start], head[:start], rows[:start]
        self.details = [*self.preamble, layout.details]
        # The first cells of the details above the data, which a logger may write again.
        self.labels = labels & {row[0] for row in self.rows_above if row}
        self.first_rows = [row for row in rows[start:] if self.labels.isdisjoint(row[:1])]

        above = [aligned(row, kinds, self.separator, head[start : start + 2]) for row in self.rows_above]
        if above and self.separator == "," and not options.decimal_mark:
            _refuse_split_numbers(above[-1], self.first_rows[len(self.first_rows) // 2 :][:TYPICAL_ROWS])
        names_at = bisect_left(line_numbers, header_line) if header_line else None
        for at in (at for at, row in enumerate(above) if _is_bare(row) and at != names_at):
            notes.count("Rows of numbers above the data that do not fit its columns, left out")
            above[at] = []
        self.columns, names_at = name_columns(
            [] if header_line == 0 else above, names_at, kinds, self.separator, self.first_rows, layout.names
        )
        self.kinds = [
            kind if kind not in (None, Kind.MISSING) and column.examples else usual_kind(column.examples[:TYPICAL_ROWS])
            for column, kind in zip_longest(self.columns, kinds)
        ]
        numbers = (cell for column in self.columns_of(Kind.NUMBER) for cell in column.examples[:20])
        self.decimal_mark = options.decimal_mark or decimal_mark_of(numbers)

        separator = next((name for name, sign in SEPARATORS.items() if sign == self.separator), self.separator)
        notes.say(
            f"The {layout.name} table was read as --separator {separator} "
            f"--header-line {0 if names_at is None else line_numbers[names_at]} "
            f"--first-line {self.first_line} --decimal {'comma' if self.decimal_mark == ',' else 'point'}."
        )

    def columns_of(self, *kinds: Kind) -> list[Column]:
        return [column for column in self.columns if self.kinds[column.index] in kinds]

    def under_details(self, column: Column) -> Column:
        """A detail such as `Units: kPa` counts as the topmost of the column's headings."""
        stated = [match[1] for match in map(UNIT_OF_ALL.fullmatch, self.details) if match]
        return replace(column, above=(*stated, *column.above))


def _usual_row(head: Sequence[str], below: int, options: TableOptions) -> tuple[str, list[Kind]]:
    """Titles and headers come first, so the end of the head shows the separator and what each column holds."""
    with_digits = [line for line in head[below:] if re.search(r"\d", line) and not line.startswith("#")]
    lines = with_digits[len(with_digits) // 2 :][-TYPICAL_ROWS:]
    if any(len(line.split(sign, MAX_COLUMNS)) > MAX_COLUMNS for line in head for sign in (",", ";", "|", None)):
        raise DataError(f"a row has more than the limit of {MAX_COLUMNS:,} columns. Save one sample on each line")
    separator = options.separator or _separator(lines, head, options.decimal_mark)
    typical = [split_line(line, separator) for line in lines]
    if not any(kind_of(cell) in VALUES for row in typical for cell in row):
        raise _no_numbers(head, separator)
    width = Counter(map(len, typical)).most_common(1)[0][0]
    return separator, [usual_kind(cells) for cells in zip_longest(*typical, fillvalue="")][:width]


def _separator(lines: list[str], head: Sequence[str], decimal_mark: str | None) -> str:
    def digits_in_values(separator: str) -> list[int]:
        rows = (row if len(row := split_line(line, separator)) > 1 else [] for line in lines)
        return [sum(map(str.isdigit, "".join(cell for cell in row if kind_of(cell) in VALUES))) for row in rows]

    for separator in "\t;|":
        if 2 * sum(map(bool, digits_in_values(separator))) >= max(1, len(lines)):
            return separator
    if any("," in line for line in lines) and all(match_number(line.strip()) for line in lines):
        return ";" if (decimal_mark or _mark_of_lone_numbers(lines, head)) == "," else ","
    by_commas = sum(digits_in_values(","))
    has_loose_commas = all(any("," in cell and kind_of(cell) == Kind.TEXT for cell in line.split()) for line in lines)
    return "," if (by_commas and has_loose_commas) or by_commas >= sum(digits_in_values(SPACES)) else SPACES


def _mark_of_lone_numbers(lines: list[str], head: Sequence[str]) -> str:
    """Is 12,345 one number or two?"""
    if any("." in line or line.count(",") > 1 for line in lines):
        return "."
    if any(re.match(r"-0,|.*,0\d", line) for line in head):
        return ","
    if headers := "".join(takewhile(lambda line: not re.match(r"\s*[-+]?\d", line), head)).strip().splitlines():
        return "." if "," in headers[-1] else ","
    raise DataError(f"{lines[0].strip()!r} may be one number or two. Pass --decimal comma (one) or point (two)")


def _refuse_split_numbers(names: Row, typical: list[Row]) -> None:
    """Under `time,moisture`, a row that ends in 0,35 is one cell too wide."""
    is_header = len(names) > 1 and set(map(kind_of, names)) == {Kind.TEXT} and any(map(FAMILIAR_NAME.search, names))
    if is_header and all(len(r) > len(names) and r[-1].isdecimal() and "." not in "".join(r[1:]) for r in typical):
        raise DataError(
            "its rows have more cells than its header, as if commas also marked decimals. "
            "Save it with semicolons between cells, or pass --decimal point if they do not"
        )


def _rare_labels(rows: list[Row]) -> frozenset[str]:
    """Words in the first column. None counts if most rows have one, since they are then data."""
    labels = [row[0] for row in rows if row and kind_of(row[0]) == Kind.TEXT]
    is_data = any(kind_of(row[0]) == Kind.TEXT for row in rows[-2:-1] if row) and 2 * len(labels) > len(rows)
    return frozenset(() if is_data else labels)


def _first_data_row(rows: list[Row], kinds: list[Kind], labels: frozenset[str], below: int) -> int | None:
    """The first row like the usual one that has no header still to come, as `Samples, 1024` or a lone date has."""

    def is_header(at: int) -> bool:
        has_words = sum(kind_of(cell) == Kind.TEXT for cell in rows[at]) > len(kinds) / 2
        return has_words and not _is_data(rows[at], kinds, False, False)

    filled = [at for at, row in enumerate(rows) if at >= below - 1 and any(row) and not is_comment(row)]
    if len(rows[0]) == len(kinds) and only_counts(rows[0]) and not below:
        filled = filled[1:]
    for position, at in enumerate(filled):
        under_header = position > 0 and is_header(filled[position - 1])
        if at >= below and _is_data(rows[at], kinds, under_header or position == 0, under_header):
            is_detail = rows[at][0][:1].isalpha() and rows[at][0] in labels
            reach = MOST_DETAIL_ROWS if is_detail else 0 if under_header else 2
            if not any(map(is_header, filled[position + 1 :][:reach])):
                return at if under_header or Kind.DATE in kinds else at + _bare_details(rows[at:])
    return None


def _is_data(row: Row, kinds: list[Kind], is_due: bool, under_header: bool) -> bool:
    """Where data is due, a damaged row counts too, so that it is reported and not lost as a title."""
    valued = [(cell, kind) for cell, kind in zip_longest(row, kinds, fillvalue="") if kind in VALUES]
    right = [kind for cell, kind in valued if kind_of(cell) == kind]
    wrong = [cell for cell, kind in valued if kind_of(cell) not in (kind, Kind.MISSING)]
    if len(row) > 1 and Kind.DATE in right:
        return True
    if under_header and 2 * len(right) > len(valued) and kind_of(valued[0][0]) in VALUES:
        return True  # Early rows may lack a column that the logger fills later on.
    if not valued or any(kind in VALUES for kind in kinds[len(row) :]):
        return False
    if right:
        return not wrong or (is_due and len(wrong) == 1 and bool(re.match(r"\W*\d|.* \d", wrong[0])))
    has_no_word = len(row) == 1 and kind_of(row[0]) == Kind.TEXT and bool(re.fullmatch(r"\W*\d[\d\W]*", row[0]))
    return is_due and (has_no_word or all(kind_of(cell) == Kind.MISSING for cell in row))


def _is_bare(row: Row) -> bool:
    return bool(row) and all(kind_of(cell) in VALUES for cell in row) and not only_counts(row)


def _bare_details(rows: list[Row]) -> int:
    """How many rows head the data with a bare rate or count: a whole number far outside those below it."""
    count = 0
    for index in range(MOST_BARE_DETAILS if len(rows) > TYPICAL_ROWS else 0):
        cells = ("".join(row[index : index + 1]).replace(",", ".") for row in rows)
        numbers = np.array([cell if PLAIN_NUMBER.fullmatch(cell) else "nan" for cell in cells], float)
        first, rest = np.split(numbers, [MOST_BARE_DETAILS])
        if len(rest := rest[np.isfinite(rest)]) and (span := np.ptp(rest)):
            is_far = (first > 0) & (np.abs(first - np.median(rest)) > FAR_SPANS * span) & (first == first.round())
            count = max([count, *(np.flatnonzero(is_far & ~np.isin(first, list(MISSING_CODES))) + 1).tolist()])
    return count


def _no_numbers(head: Sequence[str], separator: str) -> DamagedError:
    words = [cell for line in head for cell in split_line(line, separator) if kind_of(cell) == Kind.TEXT]
    misspelled = [f": {cell[:40]!r} is not one, as -0.25 or 1e-3 is" for cell in words if re.search(r"\d", cell)]
    return DamagedError(f"it holds no rows of numbers near its start{''.join(misspelled[-1:])} (--first-line)")
