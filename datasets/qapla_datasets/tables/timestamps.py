"""Finds the columns that say when a row was taken, and reads them."""

import re
from collections.abc import Sequence
from datetime import UTC, tzinfo

import numpy as np

from qapla_datasets.columns import Column, listing, pick
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import Kind
from qapla_datasets.tables.date_parts import (
    DAY_NAMES,
    SPREADSHEET_DAY,
    Speller,
    has_twelve_hours,
    holds_am_or_pm,
    speller,
)
from qapla_datasets.tables.dates import DATE_ORDERS, is_date, parse_dates, states_zone, zone_in
from qapla_datasets.tables.numbers import parse_number
from qapla_datasets.tables.readers import Faults, Reader, Values, each, seconds_reader
from qapla_datasets.tables.table import Table

TIME_WORDS = frozenset(
    {"time", "times", "timestamp", "timestamps", "datetime", "date", "ts", "epoch", "unix", "unixtime", "utc"}
    | {"zeit", "uhrzeit", "datum", "fecha", "hora", "heure", "ora", "tijd"}
)
HOUR_WORDS = frozenset({"hour", "hr", "hh", "hhmm", "hrmn"})
MINUTE_NAMES = {"minute", "min", "mn"}
PART_NAMES = (
    {"year", "yr", "yyyy"},
    {"month", "mon", "mo"},
    DAY_NAMES,
    HOUR_WORDS | {"time"},
    MINUTE_NAMES,
    {"second", "sec"},
)
HAS_TIME_OF_DAY = re.compile(r"[1-9]\d?:\d|:0?[1-9]|^\d{10}|^\d{5}[.,]\d*[1-9]")
FRACTION_OF_A_SECOND = re.compile(r":\d\d?:\d\d?[.,:]\d")
UNIX_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103. The range is narrow enough to tell seconds from their thousandths.


def unix_seconds(numbers: Values | float) -> Values:
    """From seconds, milliseconds, microseconds or nanoseconds. NaN for a number that is none of them."""
    scaled = [np.divide(numbers, 1000.0**n) for n in range(4)]
    return np.select([(each > UNIX_RANGE_S[0]) & (each < UNIX_RANGE_S[1]) for each in scaled], scaled, np.nan)


def example_of(timestamps: Reader) -> str:
    return " ".join(column.typical for column in timestamps.columns)


def find_timestamps(table: Table, options: TableOptions, notes: Notes) -> Reader | None:
    """Its values are a row of `ByOrder` for each row."""
    if options.time_column:
        names = [options.time_column]
        if not any(column.name == options.time_column for column in table.columns):
            names = options.time_column.split(",")
        columns = [pick(table.columns, name.strip(), "--time-column") for name in names]
    else:
        columns = _date_columns(table) or _part_columns(table) or _unix_column(table)
    if not columns or not all(column.examples for column in columns):
        return None
    zone = zone_in(columns[0].name) or zone_in(columns[-1].name) or options.time_zone
    if len(columns) == 1 and is_unix_time(columns[0].typical) and not _spells_dates(columns[0]):
        unix = seconds_reader(table.numbers(columns[0]), unix_seconds, "a Unix time")
        return unix._replace(read=lambda cells, faults: np.c_[(unix.read(cells, faults),) * len(DATE_ORDERS)])
    if not (spell := speller(columns)):
        return None
    if zone is None and not states_zone(" ".join(column.typical for column in columns)):
        notes.say("The times state no zone and were taken as UTC (--time-zone).")
    return _date_reader(table, columns, None if len(columns) == 1 and is_date(columns[0].typical) else spell, zone)


def times_of_day(table: Table) -> Reader | None:
    """For a table with a clock and no date."""
    clocks = table.columns_of(Kind.CLOCK)[:1]
    return _date_reader(table, clocks, lambda cells: f"1970-01-01 {cells[0]}", UTC) if clocks else None


def _date_reader(table: Table, columns: Sequence[Column], spell: Speller | None, zone: tzinfo | None) -> Reader:
    def reader(whole_ms: bool) -> Reader:
        def read(cells: Sequence[Values], faults: Faults) -> Values:
            rows = zip(*(map(str.strip, column) for column in cells), strict=True)
            return parse_dates(each(spell, rows, faults, "") if spell else cells[0].tolist(), zone, faults, whole_ms)

        return Reader(columns, read)

    def steps_back(whole_ms: bool) -> int:
        return int(np.sum(np.diff(table.head(reader(whole_ms)), axis=0) < 0))

    # Some loggers write 26 ms as .26, which shows when .75 is followed by .106.
    return reader(
        bool(FRACTION_OF_A_SECOND.search(" ".join(columns[-1].examples[:99]))) and steps_back(True) < steps_back(False)
    )


def note_unread_times(table: Table, read: Sequence[Column], notes: Notes) -> None:
    for column in table.columns:
        spelled_as_time = any(re.search(r"\d:\d\d", cell) for cell in column.examples[:3])
        if column not in read and column.examples and (column.words & TIME_WORDS or spelled_as_time):
            notes.say(f"The times in {column}, such as {column.typical[:40]!r}, were not used (--time-column).")


def _date_columns(table: Table) -> list[Column]:
    """A date, written out or as 20240531 or 45443, and the time of day if that has a column of its own."""
    dates = table.columns_of(Kind.DATE) or [
        column
        for column in table.columns_of(Kind.NUMBER)
        if (_spells_dates(column) and (not column.name or column.words & TIME_WORDS))
        or (column.words & TIME_WORDS and all(map(SPREADSHEET_DAY.fullmatch, (column.examples[0], column.typical))))
    ]
    if not dates:
        return []
    changing = [column for column in dates if len(set(column.examples)) > 1] or dates
    day = next((column for column in changing if "utc" in column.words), changing[0])
    if any(HAS_TIME_OF_DAY.search(cell) for cell in day.examples):
        return [day]
    clocks = table.columns_of(Kind.CLOCK) + [c for c in table.columns_of(Kind.NUMBER) if _is_bare_clock(c, day)]
    beside = sorted(clocks, key=lambda column: abs(column.index - day.index - 0.5))[:1]
    minutes = [column for column in table.columns if column.name.casefold() in MINUTE_NAMES]
    clock = [*beside, *(minutes[:1] if beside and beside[0].words & HOUR_WORDS else [])]
    following = table.columns[clock[-1].index + 1 :][:1] if clock and has_twelve_hours(clock[0]) else []
    return [day, *clock, *filter(holds_am_or_pm, following)]


def _spells_dates(column: Column) -> bool:
    """2024053114 is also a Unix time, but few of a run of those are dates."""
    return is_date(column.typical) and 2 * sum(map(is_date, column.examples)) > len(column.examples)


def _is_bare_clock(column: Column, day: Column) -> bool:
    """As 1430, 14, or a spreadsheet's 0.604."""
    cells = column.examples
    if column is day or not all(re.fullmatch(r"\d{1,6}|0[.,]\d+", cell) for cell in cells):
        return False
    if column.name:
        return bool(column.words) and column.words <= TIME_WORDS | HOUR_WORDS | {"local", "lst"}
    return column.index == day.index + 1 and {len(cell) for cell in cells} == {4} and min(cells) < "1000"


def _part_columns(table: Table) -> list[Column]:
    parts = [
        next((column for column in table.columns if column.name.casefold() in names), None) for names in PART_NAMES
    ]
    return [column for column in parts if column] if parts[0] and parts[2] else []


def _unix_column(table: Table) -> list[Column]:
    unix = [column for column in table.columns_of(Kind.NUMBER) if is_unix_time(column.typical)]
    if named := [column for column in unix if column.words & TIME_WORDS]:
        return named[:1]
    changing = [column for column in unix if len(set(column.examples)) > 1]
    if len(changing) > 1:
        raise DataError(f"several columns look like Unix times. Pass --time-column:{listing(changing)}")
    return changing


def is_unix_time(cell: str) -> bool:
    try:
        return not np.isnan(unix_seconds(parse_number(cell, ".")))
    except DamagedError:
        return False
