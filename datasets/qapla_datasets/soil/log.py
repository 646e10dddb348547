"""Reads one probe's readings from a logger's export, oldest first."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qapla_datasets.columns import Column, listing
from qapla_datasets.errors import DataError, naming
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.soil.columns import deeper_columns, moisture_column, temperature_column
from qapla_datasets.soil.probes import may_label, refuse_mixed, shared_labels
from qapla_datasets.soil.units import in_celsius, on_one_scale, with_unit
from qapla_datasets.tables.cells import Kind
from qapla_datasets.tables.dates import settle_order
from qapla_datasets.tables.numbers import MISSING_CODES
from qapla_datasets.tables.readers import Reader, Values
from qapla_datasets.tables.table import Table, open_table
from qapla_datasets.tables.timestamps import find_timestamps, note_unread_times, refuse_times
from qapla_datasets.units import names_tension, rises_when_drier

__all__ = ["read_soil_log"]

LARGEST_READING = 1e12
CLOSE_BY_SHARE = 0.1
SHORTEST_DAY_S, DECADE_S = 23 * 3600, 10 * 365 * 86_400


@dataclass(frozen=True)
class SoilLog:
    """Rows with no moisture are left out. A missing temperature is NaN."""

    times_s: Values  # Unix seconds, or from 0 if the file has no times.
    moisture: Values
    temperature_c: Values
    has_clock: bool
    source: str  # Which columns these came from.
    unit: str | None = None  # vwc, percent, kpa (with the file's sign) or raw; None if nothing states it.
    rises_when_drier: bool = False  # As a resistance does.
    deeper: list[Values] = field(default_factory=list)  # The probes under it, from the top down.
    depths_cm: list[float] = field(default_factory=list)  # Of it and of those, if they are known.

    def __iter__(self) -> Iterator[tuple[float, float, float]]:
        return zip(map(float, self.times_s), map(float, self.moisture), map(float, self.temperature_c), strict=True)


def read_soil_log(
    path: Path, options: SoilOptions, notes: Notes, on_progress: Callable[[float], None] = lambda share: None
) -> SoilLog:
    """Streams the text but keeps the numbers, since the newest row may come first."""
    with naming(path), open_table(path, options, notes) as table:
        timestamps = None if options.interval_s else find_timestamps(table)
        if not timestamps and not options.interval_s:
            raise DataError(
                "no column holds dates that qapla knows, such as 2024-05-31 14:30. Name it with --time-column, "
                f"or give the seconds between rows with --interval:{listing(table.columns)}"
            )
        timing = list(timestamps.columns) if timestamps else []
        numeric = [c for c in table.columns_of(Kind.NUMBER, Kind.MISSING) if c not in timing and (c.name or c.examples)]
        moisture = moisture_column(numeric, table.columns, options)
        refuse_times(moisture, timing, numeric)
        temperature = temperature_column(numeric, table.columns, moisture, options, notes)
        deeper, depths_cm = deeper_columns(numeric, table.columns, moisture, options, notes)
        others = [column for column in table.columns if column not in (*timing, moisture, temperature, *deeper)]
        labels = [column for column in others if may_label(column, table.kinds[column.index] == Kind.TEXT)]

        readers = [*(Reader([label], shared_labels) for label in labels), timestamps or table.numbers(moisture)]
        readers += [table.numbers(column) for column in (moisture, temperature or moisture)]
        blocks = []  # As on a node, a deeper probe that fails costs only its own reading.
        for block in table.read([*readers, *(table.numbers(column, lenient=True) for column in deeper)]):
            blocks.append(block)
            on_progress(table.lines.share_read)
        values = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
        times, *numbers = values[len(labels) :]
        levels, degrees, *deeper_levels = map(_without_codes, numbers)
        if timestamps:
            times_s = times[:, settle_order(times, timestamps.example, options.date_order)]
        else:
            times_s = np.arange(len(levels), dtype=np.float64) * (options.interval_s or 0.0)
        kept = _in_time_order(times_s, levels, list(zip(labels, values, strict=False)), notes)
        if not len(kept):
            raise DataError(f"{moisture} holds no readings. Choose another with --column:{listing(numeric)}")
        if timestamps:
            _refuse_impossible_dates(times_s[np.sort(kept)], table.kinds[timing[0].index] == Kind.NUMBER)
        # One unit among the details cannot be that of both a water content and a tension.
        if names_tension(moisture.name) or not any(names_tension(column.name) for column in others):
            moisture = table.under_details(moisture)
        moisture = _described_beside(moisture, labels, table)
        all_levels = np.array([each[kept] for each in (levels, *deeper_levels)])
        all_levels, unit = with_unit(moisture, all_levels, options.unit, notes)
        if unit not in ("kpa", "raw"):
            all_levels = on_one_scale([moisture, *deeper], all_levels, notes)
        if timestamps and np.all(np.diff(times_s[kept]) >= SHORTEST_DAY_S):  # The dates alone were read.
            note_unread_times(table, timing)
        temperature_c = np.full(len(kept), math.nan)
        if temperature:
            thermometer, told = table.under_details(temperature), options.temperature_unit
            temperature_c = in_celsius(thermometer, times_s[kept], degrees[kept], levels[kept], told, notes)

    thermometers = [temperature] if temperature else []
    roles = {"moisture": [moisture], "deeper probes": deeper, "temperature": thermometers, "times": timing}
    source = ", ".join(f"{role} from {' and '.join(map(str, each))}" for role, each in roles.items() if each)
    if inverted := unit == "raw" and rises_when_drier(moisture):
        notes.say(f"By its heading, {moisture} was taken to rise as the soil dries.")
    levels, *deeper_levels = all_levels
    return SoilLog(
        times_s[kept], levels, temperature_c, bool(timestamps), source, unit, inverted, deeper_levels, depths_cm
    )


def _refuse_impossible_dates(times_s: Values, from_numbers: bool) -> None:
    """In the file's order. A clock that is reset leaps back, and 2405281430 as Unix seconds lies far in the future."""
    steps_s = np.diff(times_s)
    is_reset = len(steps_s) and np.any(steps_s * np.sign(np.median(steps_s)) < -DECADE_S)
    if is_reset or (from_numbers and times_s.max() > time.time() + DECADE_S):
        first, last = np.datetime_as_string(np.sort(times_s)[[0, -1]].astype("M8[s]"), "D")
        raise DataError(
            f"its times would run from {first} to {last}, as when they are no dates or a clock was reset. "
            "Write them as 2024-05-31 14:30, remove the wrong rows, or give the seconds between rows with --interval"
        )


def _described_beside(column: Column, labels: list[Column], table: Table) -> Column:
    """An export with a row for each measurement has the quantity in a label, and the unit in the next column."""
    if column.words and column.words <= {"value", "state"}:
        held = [set(table.head(Reader([label]))) for label in labels]
        column = replace(column, above=(*column.above, *(texts.pop() for texts in held if len(texts) == 1)))
    following = table.columns[column.index + 1 : column.index + 2]
    if column.unit or not following or not following[0].words & {"unit", "units", "uom"}:
        return column
    units = set(table.head(Reader(following))) - {""}
    return replace(column, unit=units.pop()) if len(units) == 1 else column


def _in_time_order(times_s: Values, moisture: Values, labels: list[tuple[Column, Values]], notes: Notes) -> Values:
    """The rows that hold a reading. Of several for one moment, the first stands."""
    present = np.flatnonzero(np.isfinite(moisture))
    refuse_mixed(times_s[present], moisture[present], [(column, cells[present]) for column, cells in labels])
    kept = present[np.unique(times_s[present], return_index=True)[1]]
    notes.count("Rows with no moisture, left out", times=len(moisture) - len(present))
    notes.count("Rows that repeat a time, left out", times=len(present) - len(kept))
    if np.any(np.diff(kept) < 0):
        notes.say("The rows were put in order of time.")
    return np.asarray(kept)


def _without_codes(values: Values) -> Values:
    """Raw counts may pass through 999 or 6999. Such a value is a code unless the reading before it lay close by."""
    plain = np.where(np.isin(values, list(MISSING_CODES)) | (np.abs(values) > LARGEST_READING), np.nan, values)
    latest_plain = plain[np.maximum.accumulate(np.where(np.isnan(plain), 0, np.arange(len(plain))))]
    return np.where(np.isclose(values, latest_plain, rtol=CLOSE_BY_SHARE), values, np.nan)
