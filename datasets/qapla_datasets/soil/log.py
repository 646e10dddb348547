"""Reads one probe's readings from a logger's export, oldest first."""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column, listing
from qapla_datasets.errors import DataError, naming
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.soil.columns import holds_moisture_and_tension, moisture_column, temperature_column
from qapla_datasets.soil.probes import ProbeCheck
from qapla_datasets.soil.temperature import in_celsius
from qapla_datasets.soil.units import rises_when_drier, with_unit
from qapla_datasets.tables.cells import Kind, Row
from qapla_datasets.tables.dates import DATE_ORDERS, ByOrder, settle_order
from qapla_datasets.tables.numbers import MISSING_CODES
from qapla_datasets.tables.table import Table, open_table
from qapla_datasets.tables.timestamps import Timestamps, find_timestamps, note_unread_times

__all__ = ["read_soil_log"]

LARGEST_READING = 1e12
CLOSE_BY_SHARE = 0.1
SHORTEST_DAY_S = 23 * 3600


@dataclass(frozen=True)
class SoilLog:
    """Rows with no moisture are left out. A missing temperature is NaN."""

    times_s: NDArray[np.float64]  # Unix seconds, or from 0 if the file has no times.
    moisture: NDArray[np.float64]
    temperature_c: NDArray[np.float64]
    has_clock: bool
    source: str  # Which columns these came from.
    unit: str | None = None  # vwc, percent, kpa (with the file's sign) or raw; None if nothing states it.
    rises_when_drier: bool = False  # As a resistance does.

    def __iter__(self) -> Iterator[tuple[float, float, float]]:
        return zip(map(float, self.times_s), map(float, self.moisture), map(float, self.temperature_c), strict=True)


def read_soil_log(
    path: Path, options: SoilOptions, notes: Notes, on_progress: Callable[[float], None] = lambda share: None
) -> SoilLog:
    """Streams the text but keeps the numbers, since the newest row may come first."""
    with naming(path), open_table(path, options, notes) as table:
        timestamps = None if options.interval_s else find_timestamps(table, options, notes)
        if not timestamps and not options.interval_s:
            raise DataError(
                "no column holds dates that qapla knows, such as 2024-05-31 14:30. Name it with --time-column, "
                f"or give the seconds between rows with --interval:{listing(table.columns)}"
            )
        timing = timestamps.columns if timestamps else []
        numeric = [c for c in table.columns_of(Kind.NUMBER, Kind.MISSING) if c not in timing and (c.name or c.examples)]
        moisture = moisture_column(numeric, table.columns, options)
        if moisture in timing:
            raise DataError(f"{moisture} holds the time. Choose another with --column:{listing(numeric)}")
        temperature = temperature_column(numeric, table.columns, moisture, options, notes)
        probes = ProbeCheck([column for column in table.columns if column not in (*timing, moisture, temperature)])

        values = _read_values(table, timestamps, moisture, temperature, probes, on_progress)
        if timestamps:
            times_s = values[:, 2 + settle_order(values[:, 2:], timestamps.example, options.date_order)]
        else:
            times_s = np.arange(len(values), dtype=np.float64) * (options.interval_s or 0.0)
        readings = np.c_[_without_codes(values[:, 0]), _without_codes(values[:, 1])]
        probes.refuse_mixed(times_s, readings[:, 0])
        kept = _in_time_order(times_s, readings[:, 0], notes)
        if not len(kept):
            raise DataError(f"{moisture} holds no readings. Choose another with --column:{listing(numeric)}")
        if not holds_moisture_and_tension(numeric):  # One unit among the details cannot be that of both.
            moisture = table.under_details(moisture)
        moisture = _with_unit_beside(moisture, table)
        levels, unit = with_unit(moisture, readings[kept, 0], options.unit, notes)
        if timestamps and np.all(np.diff(times_s[kept]) >= SHORTEST_DAY_S):  # The dates alone were read.
            note_unread_times(table, timing, notes)

    temperature_c = readings[kept, 1]
    if temperature:
        temperature_c = in_celsius(table.under_details(temperature), temperature_c, notes)
    source = f"moisture from {moisture}" + (f", temperature from {temperature}" if temperature else "")
    if inverted := unit == "raw" and rises_when_drier(moisture):
        notes.say(f"By its heading, {moisture} was taken to rise as the soil dries.")
    return SoilLog(times_s[kept], levels, temperature_c, bool(timestamps), source, unit, inverted)


def _with_unit_beside(column: Column, table: Table) -> Column:
    """An export with a row for each measurement gives the unit in the next column."""
    following = table.columns[column.index + 1 : column.index + 2]
    if column.unit or not following or not following[0].words & {"unit", "units", "uom"}:
        return column
    units = set(table.head(lambda row: row[column.index + 1])) - {""}
    return replace(column, unit=units.pop()) if len(units) == 1 else column


def _read_values(
    table: Table,
    timestamps: Timestamps | None,
    moisture: Column,
    temperature: Column | None,
    probes: ProbeCheck,
    on_progress: Callable[[float], None],
) -> NDArray[np.float64]:
    """For each row: moisture, temperature, and its time in each of DATE_ORDERS."""
    read_moisture = table.number_reader(moisture)
    read_temperature = table.number_reader(temperature) if temperature else lambda row: math.nan
    no_time: ByOrder = (math.nan,) * len(DATE_ORDERS)

    def parse(row: Row) -> tuple[Row, tuple[float, ...]]:
        time_s = timestamps.read(row) if timestamps else no_time
        return row, (read_moisture(row), read_temperature(row), *time_s)

    values = array("d")
    for count, (row, numbers) in enumerate(table.rows(parse)):
        values.extend(numbers)
        probes.add(row)
        if count % 1000 == 0:
            on_progress(table.share_read)
    return np.frombuffer(values, np.float64).reshape(-1, 2 + len(DATE_ORDERS))


def _without_codes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Raw counts may pass through 999 or 6999. Such a value is a code unless the reading before it lay close by."""
    plain = np.where(np.isin(values, list(MISSING_CODES)) | (np.abs(values) > LARGEST_READING), np.nan, values)
    latest_plain = plain[np.maximum.accumulate(np.where(np.isnan(plain), 0, np.arange(len(plain))))]
    return np.where(np.isclose(values, latest_plain, rtol=CLOSE_BY_SHARE), values, np.nan)


def _in_time_order(times_s: NDArray[np.float64], moisture: NDArray[np.float64], notes: Notes) -> NDArray[np.intp]:
    """The rows that hold a reading. Of several for one moment, the first stands."""
    present = np.flatnonzero(np.isfinite(moisture))
    kept = present[np.unique(times_s[present], return_index=True)[1]]
    notes.count("Rows with no moisture, left out", times=len(moisture) - len(present))
    notes.count("Rows that repeat a time, left out", times=len(present) - len(kept))
    if np.any(np.diff(kept) < 0):
        notes.say("The rows were put in order of time.")
    return kept
