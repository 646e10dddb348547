"""Turns columns of cells into columns of values."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.tables.numbers import parse_number

Values = NDArray[Any]
Faults = dict[int, DataError]  # By row.


class Reader(NamedTuple):
    columns: Sequence[Column]
    read: Callable[[Sequence[Values], Faults], Values]  # From each column's cells, a value for every row.
    takes_floats: bool = False  # Its cells may come as numbers already.


def each(convert: Callable[[Any], Any], cells: Iterable[Any], faults: Faults, instead: Any) -> list[Any]:
    values: list[Any] = []
    for cell in cells:
        try:
            values.append(convert(cell))
        except DataError as error:
            faults.setdefault(len(values), error)
            values.append(instead)
    return values


def distinct(cells: Values) -> tuple[list[str], Values]:
    """The different cells, and which of them each row holds. It is quick where neighbours are alike."""
    starts = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]][: len(cells)])
    numbers: dict[str, int] = {}
    runs = [numbers.setdefault(cell, len(numbers)) for cell in cells[starts].tolist()]
    return list(numbers), np.repeat(np.array(runs, np.intp), np.diff(starts, append=len(cells)))


def text_reader(column: Column) -> Reader:
    return Reader([column], lambda cells, faults: cells[0])


def number_reader(column: Column, decimal_mark: str | None, missing: Sequence[str]) -> Reader:
    """Gives NaN for a missing value."""
    missing_numbers = []
    for code in missing:
        with suppress(DataError):
            missing_numbers.append(parse_number(code, decimal_mark))

    def convert(cell: str) -> float:
        return math.nan if missing and cell.strip() in missing else parse_number(cell, decimal_mark)

    def read(columns: Sequence[Values], faults: Faults) -> Values:
        cells = columns[0]
        numbers = np.array(each(convert, cells, faults, math.nan) if cells.dtype == object else cells, np.float64)
        return np.where(np.isin(numbers, missing_numbers), math.nan, numbers) if missing_numbers else numbers

    return Reader([column], read, takes_floats=decimal_mark != ",")


def seconds_reader(numbers: Reader, in_seconds: Callable[[Values], Values], noun: str) -> Reader:
    """`in_seconds` gives NaN for a number that is no time."""

    def read(cells: Sequence[Values], faults: Faults) -> Values:
        times_s = in_seconds(numbers.read(cells, faults))
        for at in np.flatnonzero(np.isnan(times_s)).tolist():
            faults.setdefault(at, DamagedError(f"{str(cells[0][at])[:40]!r} is not {noun}"))
        return times_s

    return numbers._replace(read=read)
