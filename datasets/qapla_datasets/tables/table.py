"""The second step of reading a table: its values, in bulk, once from start to end."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from qapla_datasets.columns import Column, listing, pick, words
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import SPACES, VALUES, Kind, Row, is_comment, kind_of, split_rows
from qapla_datasets.tables.description import Description
from qapla_datasets.tables.header import only_counts
from qapla_datasets.tables.lines import Lines, open_lines
from qapla_datasets.tables.numbers import decimal_mark_of
from qapla_datasets.tables.readers import Faults, Reader, Values, number_reader

MAX_FOOTER_ROWS = 20
SCALE_WORDS = frozenset({"unit", "units", "delta", "dt", "rate", "interval", "sensitivity", "scale"})
UNIT_OF_ALL = re.compile(
    r"\W*(?:(?:(?:y|vertical|data)[ _])?units?|(?:acceleration|tension|values|readings|data)(?: is| are)? in)"
    r'[\s:=,;"]+([^\s,;"]+)[\s,;"]*',
    re.IGNORECASE,
)


class Table(Description):
    def __init__(self, lines: Lines, options: TableOptions, notes: Notes) -> None:
        super().__init__(lines.head, options)
        self.lines, self._options, self._notes = lines, options, notes
        self._preamble_rows = set(map(_trimmed, self.rows_above))
        self._conditions = [self._condition(text) for text in options.where]
        self._bad_rows: list[tuple[int, DataError]] = []
        openings = "|".join(map(re.escape, ["#", *self.labels]))
        self._row_of_no_data = re.compile(rf'\n[ "]*+(?:{openings}|[{re.escape(self.separator)} "]+\n)')
        notes.say(str(self))
        bare = [row for row in self._preamble_rows if set(map(kind_of, row)) == {Kind.NUMBER} and not only_counts(row)]
        notes.count("Rows of numbers above the data that do not fit its columns, left out", times=len(bare))

    def under_details(self, column: Column) -> Column:
        """A detail such as `Units: kPa` counts as the topmost of the column's headings."""
        stated = [match[1] for match in map(UNIT_OF_ALL.fullmatch, self.preamble) if match]
        return replace(column, above=(*stated, *column.above))

    def numbers(self, column: Column) -> Reader:
        mark = self._options.decimal_mark or decimal_mark_of(column.examples) or self.decimal_mark
        return number_reader(column, mark, self._options.missing)

    def head(self, reader: Reader) -> Values:
        """The values of the first rows that can be read, without using them up."""
        last = max(column.index for column in (*reader.columns, *(column for column, _ in self._conditions)))
        return self._from_rows([row for row in self.first_rows if len(row) > last], [reader], {})[0][0]

    def read(self, readers: Sequence[Reader]) -> Iterator[list[Values]]:
        """Each reader's values, for many rows at a time. A bad row is an error unless no good one follows it."""
        found, line_number = False, self.first_line
        for text in self.lines.after(len(self.preamble)):
            lines = text.split("\n")
            values = None if self._bad_rows else self._in_bulk(text, lines, readers)
            values = values or self._row_by_row(text, line_number, readers)
            line_number += len(lines) - 1
            if len(values[0]):
                found = True
                yield values
        if not found and self._bad_rows:
            raise self._refusal()
        if not found and self._conditions:
            raise DataError(f"no row matches --where. The first rows hold:{listing([c for c, _ in self._conditions])}")
        if not found:
            raise DamagedError("it holds no rows of numbers")
        for line_number, _ in self._bad_rows:
            self._notes.count("Unreadable rows below the data, left out", f"line {line_number} of {self.lines.name}")

    def _in_bulk(self, text: str, lines: list[str], readers: Sequence[Reader]) -> list[Values] | None:
        """None unless every line is a sound row of data. Numbers that NumPy cannot read are taken as text."""
        wanted = {column.index for reader in readers for column in reader.columns}
        as_text = {column.index for reader in readers if not reader.takes_floats for column in reader.columns}
        as_text |= {column.index for column, _ in self._conditions}
        width, delimiter = self.width, None if self.separator == SPACES else self.separator
        if max(wanted | as_text) >= width or not text.strip() or ('"' in text and delimiter and ' "' in text):
            return None
        for number_type in ("f8", "O"):
            types = ["O" if index in as_text else number_type if index in wanted else "U1" for index in range(width)]
            if types[0] != "f8" and self._row_of_no_data.search(f"\n{text}\n"):
                return None
            with suppress(ValueError):
                fields = [(str(index), kind) for index, kind in enumerate(types)]
                rows = np.loadtxt(lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
                if '"' in text and len(rows) != len(lines) - lines.count(""):  # A quote has swallowed lines.
                    return None
                faults: Faults = {}
                values, _ = self._from_cells({index: rows[str(index)] for index in wanted | as_text}, readers, faults)
                return None if faults else values
        return None

    def _row_by_row(self, text: str, first_line: int, readers: Sequence[Reader]) -> list[Values]:
        rows: dict[int, Row] = {}
        unread: dict[int, tuple[Row, DataError]] = {}
        split, line_number = split_rows(io.StringIO(text), self.separator), first_line - 1
        unfinished_line = first_line + text.count("\n")  # It has no end, as when a logger lost power.
        try:
            for row in split:
                line_number = first_line - 1 + split.line_num
                if not any(row) or (row[0][:1] == "#" and is_comment(row)):
                    continue
                if row[0] in self.labels:
                    self._check_repeated_details(_trimmed(row), line_number)
                elif len(row) == len(self.columns):
                    rows[line_number] = row
                elif self._has_shifted(row, line_number, line_number == unfinished_line):
                    error = DamagedError(f"it has {len(row)} cells where other rows have {len(self.columns)}")
                    unread[line_number] = row, error
                else:
                    rows[line_number] = row + [""] * (len(self.columns) - len(row))
        except csv.Error as error:
            raise DamagedError(f"line {line_number + 1} cannot be split into cells: {error}") from error
        line_numbers, faults = list(rows), Faults()
        values, good = self._from_rows(list(rows.values()), readers, faults)
        unread |= {line_numbers[at]: (rows[line_numbers[at]], fault) for at, fault in faults.items()}
        for line_number, (row, fault) in sorted(unread.items()):
            self._note_bad_row(_trimmed(row), line_number, fault)
        if self._bad_rows and len(good) and line_numbers[good[-1]] > self._bad_rows[0][0]:
            raise self._refusal()
        return values

    def _from_rows(self, rows: list[Row], readers: Sequence[Reader], faults: Faults) -> tuple[list[Values], Values]:
        columns = [*(column for reader in readers for column in reader.columns), *(c for c, _ in self._conditions)]
        cells = {column.index: np.array([row[column.index] for row in rows], object) for column in columns}
        return self._from_cells(cells, readers, faults)

    def _from_cells(
        self, cells: Mapping[int, Values], readers: Sequence[Reader], faults: Faults
    ) -> tuple[list[Values], Values]:
        """The values of the rows that are wanted and sound, and which rows those are."""
        wanted = np.arange(len(next(iter(cells.values()))))
        for column, value in self._conditions:
            wanted = wanted[[cell.strip() in (value, f"{value}.0") for cell in cells[column.index][wanted]]]
        cells = {index: each[wanted] for index, each in cells.items()} if self._conditions else cells
        found: Faults = {}
        values = [reader.read([cells[column.index] for column in reader.columns], found) for reader in readers]
        if not found:
            return values, wanted
        faults |= {int(wanted[at]): fault for at, fault in found.items()}
        return [np.delete(each, list(found), axis=0) for each in values], np.delete(wanted, list(found))

    def _note_bad_row(self, cells: tuple[str, ...], line_number: int, fault: DataError) -> None:
        if not isinstance(fault, DamagedError):
            raise DataError(f"line {line_number}: {fault}")
        if not cells or cells in self._preamble_rows:
            return
        self._refuse_reordered_header(cells, line_number)
        place = f"line {line_number} of {self.lines.name}"
        if len(self.columns) > 1 and not any(kind_of(cell) in VALUES for cell in cells):
            self._notes.count("Rows of words among the data, left out", place)
        elif self._options.skip_bad:
            self._notes.count("Unreadable rows, left out", place)
        else:
            self._bad_rows.append((line_number, fault))
            if len(self._bad_rows) > MAX_FOOTER_ROWS:
                raise self._refusal()

    def _refusal(self) -> DataError:
        return DataError("line {}: {}. Mend the line, or pass --skip-bad".format(*self._bad_rows[0]))

    def _check_repeated_details(self, cells: tuple[str, ...], line_number: int) -> None:
        """A logger that starts again writes its details again. Its date may differ, but not how to read the numbers."""
        if cells not in self._preamble_rows:
            self._refuse_reordered_header(cells, line_number)
            if SCALE_WORDS & set(words(cells[0])):
                raise DataError(f"line {line_number} changes {cells[0][:40]!r}. Split the file there")
            self._notes.count("Rows of details among the data, left out", f"line {line_number}")

    def _refuse_reordered_header(self, cells: Sequence[str], line_number: int) -> None:
        names = [column.name for column in self.columns]
        if {cell for cell, name in zip(cells, names, strict=False) if cell and cell != name} & set(names):
            raise DataError(f"line {line_number} starts a table with other columns. Split the file there")

    def _has_shifted(self, row: Row, line_number: int, is_unfinished: bool) -> bool:
        """Whether a row of another width has its cells in the wrong columns, and not just more or fewer at its end."""
        width = len(self.columns)
        if len(row) < width and (self.separator == SPACES or is_unfinished):
            return any(kind in VALUES for kind in self.kinds[len(row) :])
        if len(row) < width:
            return not any(kind_of(cell.strip()) in VALUES for cell in row)
        kinds = [kind_of(cell.strip()) for cell in row]
        if line_number == self.first_line and kinds[:width] == self.kinds and self._starts_like_the_rest():
            self._notes.say(f"The first row has {len(row) - width} more cells than the rest, which were left out.")
            return False
        return Kind.TEXT not in kinds[width - 1 :] and any(kind in VALUES for kind in kinds[width:])

    def _starts_like_the_rest(self) -> bool:
        for first, *below in filter(len, (self.head(self.numbers(c)) for c in self.columns_of(Kind.NUMBER))):
            below = list(filter(math.isfinite, below))
            if below and not 2 * min(below) - max(below) <= first <= 2 * max(below) - min(below):
                return False
        return True

    def _condition(self, text: str) -> tuple[Column, str]:
        name, equals, value = text.partition("=")
        if not equals:
            raise DataError(f"--where takes COLUMN=VALUE, such as line=2, not {text!r}")
        return pick(self.columns, name.strip(), "--where"), value.strip()


def _trimmed(row: Iterable[str]) -> tuple[str, ...]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


@contextmanager
def open_table(path: Path, options: TableOptions, notes: Notes) -> Iterator[Table]:
    with open_lines(path, options, notes) as lines:
        yield Table(lines, options, notes)
