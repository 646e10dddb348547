"""The first step of reading a table. Each part comes from the options, else a named layout, else its first lines."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, zip_longest

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import SEPARATORS, VALUES, Kind, kind_of, split_line, usual_kind
from qapla_datasets.tables.first_row import TYPICAL_ROWS, first_data_row, rare_labels
from qapla_datasets.tables.header import aligned, header_rows, labelled_units, name_columns, row_of_names
from qapla_datasets.tables.layouts import LAYOUTS, Layout
from qapla_datasets.tables.numbers import decimal_mark_of
from qapla_datasets.tables.separator import find_separator, refuse_split_numbers

MAX_COLUMNS = 2**16


class Description:
    def __init__(self, head: Sequence[str], options: TableOptions) -> None:
        line_numbers = list(accumulate((row.count("\n") for row in head), initial=1))
        self.layout, header_line, first_line = _stated_lines("".join(head), options)
        if (last_stated := max(header_line or 0, first_line or 0)) > line_numbers[len(head) - 1]:
            raise DamagedError(f"it holds no rows of numbers from line {last_stated} on")
        below = bisect_left(line_numbers, first_line or (header_line or 0) + 1)
        self.separator, kinds = _usual_row(head, below, options)
        self.width = len(kinds)  # Of a usual row of data. The header may name more.
        rows = [split_line(line, self.separator) for line in head]
        labels = rare_labels(rows)
        start = below if first_line else first_data_row(rows, kinds, labels, below)
        if start is None:
            raise _no_numbers(head, self.separator)
        self.first_line, self.preamble = line_numbers[start], head[:start]
        self.rows_above, self.first_rows = rows[:start], rows[start:]
        # The first cells of the details above the data, which a logger may write again.
        self.labels = labels & {row[0] for row in self.rows_above if row}

        above = [aligned(row, kinds, self.separator, head[start : start + 2]) for row in self.rows_above]
        data = [row for row in self.first_rows if self.labels.isdisjoint(row[:1])]
        names_at = bisect_left(line_numbers, header_line) if header_line else None
        header = header_rows(above, kinds, self.separator, names_at)
        names_at = row_of_names(header, self.width) if header_line is None else names_at
        self.header_line = 0 if names_at is None else line_numbers[names_at]
        if self.layout.names:
            self.columns = name_columns({0: list(self.layout.names)}, 0, [], data, self.width)
        else:
            self.columns = name_columns(header, names_at, labelled_units(above), data, self.width)
        if above and self.separator == "," and not options.decimal_mark:
            refuse_split_numbers(above[-1], data[len(data) // 2 :][:TYPICAL_ROWS])
        self.kinds = [
            usual_kind(column.examples[:TYPICAL_ROWS]) if kind == Kind.MISSING or not column.examples else kind
            for column, kind in zip(self.columns, kinds + [Kind.MISSING] * len(self.columns), strict=False)
        ]
        numbers = (cell for column in self.columns_of(Kind.NUMBER) for cell in column.examples[:20])
        self.decimal_mark = options.decimal_mark or decimal_mark_of(numbers)

    def columns_of(self, *kinds: Kind) -> list[Column]:
        return [column for column in self.columns if self.kinds[column.index] in kinds]

    def __str__(self) -> str:
        separator = next((name for name, sign in SEPARATORS.items() if sign == self.separator), self.separator)
        return (
            f"The {self.layout.name} table was read as --separator {separator} --header-line {self.header_line} "
            f"--first-line {self.first_line} --decimal {'comma' if self.decimal_mark == ',' else 'point'}."
        )


def _stated_lines(text: str, options: TableOptions) -> tuple[Layout, int | None, int | None]:
    """The line of names and the first line of data, as far as the options or a layout give them."""
    if options.first_line and (options.header_line or 0) >= options.first_line:
        raise DataError("--header-line must come before --first-line")
    for layout in LAYOUTS if options.header_line is None else ():
        if opening := re.match(layout.opening, text):
            header_line = 0 if layout.names else text.count("\n", 0, opening.start("names")) + 1
            return layout, header_line, max(options.first_line or opening[0].count("\n") + 1, header_line + 1)
    return Layout("text", ""), options.header_line, options.first_line


def _usual_row(head: Sequence[str], below: int, options: TableOptions) -> tuple[str, list[Kind]]:
    """Titles and headers come first, so the end of the head shows the separator and what each column holds."""
    with_digits = [line for line in head[below:] if re.search(r"\d", line) and not line.startswith("#")]
    lines = with_digits[len(with_digits) // 2 :][-TYPICAL_ROWS:]
    if any(len(line.split(sign, MAX_COLUMNS)) > MAX_COLUMNS for line in head for sign in (",", ";", "|", None)):
        raise DataError(f"a row has more than the limit of {MAX_COLUMNS:,} columns. Save one sample on each line")
    separator = options.separator or find_separator(lines, head, options.decimal_mark)
    typical = [split_line(line, separator) for line in lines]
    if not any(kind_of(cell) in VALUES for row in typical for cell in row):
        raise _no_numbers(head, separator)
    width = Counter(map(len, typical)).most_common(1)[0][0]
    return separator, [usual_kind(cells) for cells in zip_longest(*typical, fillvalue="")][:width]


def _no_numbers(head: Sequence[str], separator: str) -> DamagedError:
    words = [cell for line in head for cell in split_line(line, separator) if kind_of(cell) == Kind.TEXT]
    misspelled = [f": {cell[:40]!r} is not one, as -0.25 or 1e-3 is" for cell in words if re.search(r"\d", cell)]
    return DamagedError(f"it holds no rows of numbers near its start{''.join(misspelled[-1:])} (--first-line)")
