"""Turns columns of cells into columns of values."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.tables.numbers import parse_number

Values = NDArray[Any]


class Reader(NamedTuple):
    columns: Sequence[Column]
    read: Callable[..., Values] = np.asarray  # From each column's cells, a value for every row, or a DamagedError.
    takes_floats: bool = False  # Its cells may come as numbers already.

    @property
    def example(self) -> str:
        return " ".join(column.typical for column in self.columns)

    def then(self, convert: Callable[[Values], Values]) -> "Reader":
        return self._replace(read=lambda *cells: convert(self.read(*cells)))

    def of_times(self) -> "Reader":
        """A row may lack a reading, but not its time."""

        def read(*cells: Values) -> Values:
            if np.isnan(times_s := self.read(*cells)).any():
                raise DamagedError(f"{str(cells[0][np.isnan(times_s)][0])[:40]!r} is not a time")
            return times_s

        return self._replace(read=read)


def distinct(cells: Values) -> tuple[list[str], Values]:
    """The different cells, and which of them each row holds. It is quick where neighbours are alike."""
    starts = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]][: len(cells)])
    numbers: dict[str, int] = {}
    runs = [numbers.setdefault(cell, len(numbers)) for cell in cells[starts].tolist()]
    return list(numbers), np.repeat(np.array(runs, np.intp), np.diff(starts, append=len(cells)))


def number_reader(column: Column, decimal_mark: str | None, missing: Sequence[str], lenient: bool) -> Reader:
    """Gives NaN for a missing value, and for a damaged one too if it is lenient."""
    missing_numbers = []
    for code in missing:
        with suppress(DataError):
            missing_numbers.append(parse_number(code, decimal_mark))

    def convert(cell: str) -> float:
        try:
            return parse_number(cell, decimal_mark)
        except DamagedError:
            if lenient or cell.strip() in missing:
                return math.nan
            raise

    def read(cells: Values) -> Values:
        numbers = np.array(list(map(convert, cells)) if cells.dtype == object else cells, np.float64)
        return np.where(np.isin(numbers, missing_numbers), math.nan, numbers) if missing_numbers else numbers

    return Reader([column], read, takes_floats=decimal_mark != ",")
