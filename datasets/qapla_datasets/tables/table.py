"""The second step of reading a table: its values, in bulk, once from start to end."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from qapla_datasets.columns import Column, listing, pick, words
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import SPACES, VALUES, Kind, Row, is_comment, kind_of, split_rows, trimmed
from qapla_datasets.tables.description import Description
from qapla_datasets.tables.lines import Lines, open_lines
from qapla_datasets.tables.numbers import decimal_mark_of
from qapla_datasets.tables.readers import Reader, Values, number_reader

MAX_FOOTER_ROWS = 20
SCALE_WORDS = frozenset({"unit", "units", "delta", "dt", "rate", "interval", "sensitivity", "scale"})

Rows = list[tuple[int, Row]]  # With their line numbers.


class Table(Description):
    def __init__(self, lines: Lines, options: TableOptions, notes: Notes) -> None:
        super().__init__(lines.name, lines.head, options, notes)
        self.lines, self.options, self.notes = lines, options, notes
        self._preamble_rows = set(map(trimmed, self.rows_above))
        self._conditions = [self._condition(text) for text in options.where]
        self._bad_rows: list[tuple[int, str]] = []
        openings = "|".join(map(re.escape, ["#", *self.labels]))
        self._row_of_no_data = re.compile(rf'\n[ "]*+(?:{openings}|[{re.escape(self.separator)} "]+\n)')

    def numbers(self, column: Column, lenient: bool = False) -> Reader:
        mark = self.options.decimal_mark or decimal_mark_of(column.examples) or self.decimal_mark
        return number_reader(column, mark, self.options.missing, lenient)

    def head(self, reader: Reader) -> Values:
        """The values of the first rows that can be read, without using them up."""
        return self._head([reader])[0]

    def first_numbers(self, columns: Sequence[Column]) -> Values:
        """Those of the first rows that have a number in each of these columns."""
        rows = np.column_stack(self._head([self.numbers(column, lenient=True) for column in columns]))
        return rows.compress(np.isfinite(rows).all(axis=1), axis=0)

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
            self.notes.count("Unreadable rows below the data, left out", f"line {line_number} of {self.lines.name}")

    def _head(self, readers: Sequence[Reader]) -> list[Values]:
        last = max(self._indices(readers))
        return self._sound_rows([(at, row) for at, row in enumerate(self.first_rows) if len(row) > last], readers, {})

    def _in_bulk(self, text: str, lines: list[str], readers: Sequence[Reader]) -> list[Values] | None:
        """None unless every line is a sound row of data. Numbers that NumPy cannot read are taken as text."""
        wanted, as_text = self._indices(readers), self._indices([each for each in readers if not each.takes_floats])
        width, delimiter = self.width, None if self.separator == SPACES else self.separator
        if max(wanted) >= width or not text.strip() or ('"' in text and delimiter and ' "' in text):
            return None
        for number_type in ("f8", "O"):
            types = ["O" if index in as_text else number_type if index in wanted else "U1" for index in range(width)]
            if types[0] != "f8" and self._row_of_no_data.search(f"\n{text}\n"):
                return None
            with suppress(ValueError, DamagedError):
                fields = [(str(index), kind) for index, kind in enumerate(types)]
                rows = np.loadtxt(lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
                if '"' in text and len(rows) != len(lines) - lines.count(""):  # A quote has swallowed lines.
                    return None
                return self._values({index: rows[str(index)] for index in wanted}, readers)
        return None

    def _row_by_row(self, text: str, first_line: int, readers: Sequence[Reader]) -> list[Values]:
        rows: Rows = []
        faults: dict[int, str] = {}
        split, line_number, width = split_rows(io.StringIO(text), self.separator), first_line - 1, len(self.columns)
        unfinished_line = first_line + text.count("\n")  # It has no end, as when a logger lost power.
        try:
            for row in split:
                line_number = first_line - 1 + split.line_num
                if any(row) and not is_comment(row):
                    rows.append((line_number, row + [""] * (width - len(row))))
                    if line_number == self.first_line and len(row) > width and self._starts_like_the_rest(row):
                        self.notes.say(f"The first row has {len(row) - width} more cells, which were left out.")
                    elif row[0] in self.labels or self._has_shifted(row, line_number == unfinished_line):
                        faults[line_number] = f"it has {len(row)} cells where other rows have {width}"
        except csv.Error as error:
            raise DamagedError(f"line {line_number + 1} cannot be split into cells: {error}") from error
        values = self._sound_rows([each for each in rows if each[0] not in faults], readers, faults)
        for line_number, row in rows:
            if line_number in faults:
                self._leave_out(trimmed(row), line_number, faults[line_number])
            elif self._bad_rows and all(_matches(row[column.index], value) for column, value in self._conditions):
                raise self._refusal()
        return values

    def _sound_rows(self, rows: Rows, readers: Sequence[Reader], faults: dict[int, str]) -> list[Values]:
        """The values of those that can be read. What is wrong with each other is added to `faults`, by its line."""
        try:
            return self._values(self._cells(rows, readers), readers)
        except DamagedError:
            faults.update(fault for reader in reversed(readers) for fault in self._faults(rows, reader))
        return self._sound_rows([each for each in rows if each[0] not in faults], readers, faults)

    def _faults(self, rows: Rows, reader: Reader) -> Iterator[tuple[int, str]]:
        """Halves the rows until each part can be read or is one damaged row."""
        try:
            self._values(self._cells(rows, [reader]), [reader])
        except DamagedError as error:
            if len(rows) == 1:
                yield rows[0][0], str(error)
            else:
                yield from self._faults(rows[: len(rows) // 2], reader)
                yield from self._faults(rows[len(rows) // 2 :], reader)

    def _cells(self, rows: Rows, readers: Sequence[Reader]) -> dict[int, Values]:
        return {index: np.array([row[index] for _, row in rows], object) for index in self._indices(readers)}

    def _values(self, cells: Mapping[int, Values], readers: Sequence[Reader]) -> list[Values]:
        for column, value in self._conditions:
            wanted = np.array([_matches(cell, value) for cell in cells[column.index]], bool)
            cells = {index: each[wanted] for index, each in cells.items()}
        return [reader.read(*(cells[column.index] for column in reader.columns)) for reader in readers]

    def _indices(self, readers: Sequence[Reader]) -> set[int]:
        return {c.index for reader in readers for c in reader.columns} | {c.index for c, _ in self._conditions}

    def _leave_out(self, cells: tuple[str, ...], line_number: int, fault: str) -> None:
        """A logger that starts again writes its details again. Its date may differ, but not how to read the numbers."""
        if not cells or cells in self._preamble_rows:
            return
        names, place = [column.name for column in self.columns], f"line {line_number} of {self.lines.name}"
        if {cell for cell, name in zip(cells, names, strict=False) if cell and cell != name} & set(names):
            raise DataError(f"line {line_number} starts a table with other columns. Split the file there")
        if cells[0] in self.labels and SCALE_WORDS & set(words(cells[0])):
            raise DataError(f"line {line_number} changes {cells[0][:40]!r}. Split the file there")
        if cells[0] in self.labels or (len(names) > 1 and not any(kind_of(cell) in VALUES for cell in cells)):
            self.notes.count("Rows of words among the data, left out", place)
        elif self.options.skip_bad:
            self.notes.count("Unreadable rows, left out", place)
        else:
            self._bad_rows.append((line_number, fault))
            if len(self._bad_rows) > MAX_FOOTER_ROWS:
                raise self._refusal()

    def _refusal(self) -> DataError:
        return DataError("line {}: {}. Mend the line, or pass --skip-bad".format(*self._bad_rows[0]))

    def _has_shifted(self, row: Row, is_unfinished: bool) -> bool:
        """Whether a row has its cells in the wrong columns, and not just more or fewer at its end."""
        if len(row) == (width := len(self.columns)):
            return False
        kinds = [kind_of(cell.strip()) for cell in row]
        if len(row) < width and (self.separator == SPACES or is_unfinished):
            return any(kind in VALUES for kind in self.kinds[len(row) :])
        if len(row) < width:
            return not any(kind in VALUES for kind in kinds)
        return Kind.TEXT not in kinds[width - 1 :] and any(kind in VALUES for kind in kinds[width:])

    def _starts_like_the_rest(self, row: Row) -> bool:
        """Whether the first row has its extra numbers, such as a calibration, at its end."""
        if not self._has_shifted(row, False) or not (columns := self.columns_of(Kind.NUMBER)):
            return False
        if (
            len(rows := self.first_numbers(columns)) < 2
            or [kind_of(c.strip()) for c in row[: len(self.kinds)]] != self.kinds
        ):
            return False
        lows, highs = rows[1:].min(axis=0), rows[1:].max(axis=0)
        return bool(np.all((2 * lows - highs <= rows[0]) & (rows[0] <= 2 * highs - lows)))

    def _condition(self, text: str) -> tuple[Column, str]:
        name, equals, value = text.partition("=")
        if not equals:
            raise DataError(f"--where takes COLUMN=VALUE, such as line=2, not {text!r}")
        return pick(self.columns, name.strip(), "--where"), value.strip()


def _matches(cell: str, value: str) -> bool:
    return cell.strip() in (value, f"{value}.0")


@contextmanager
def open_table(path: Path, options: TableOptions, notes: Notes) -> Iterator[Table]:
    with open_lines(path, options, notes) as lines:
        yield Table(lines, options, notes)
