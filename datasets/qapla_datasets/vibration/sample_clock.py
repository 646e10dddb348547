"""The times and the rate of a table's samples."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from qapla_datasets.columns import Column, pick
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.cells import Kind
from qapla_datasets.tables.dates import settle_order
from qapla_datasets.tables.numbers import parse_number
from qapla_datasets.tables.readers import Reader, Values, seconds_reader
from qapla_datasets.tables.table import Table
from qapla_datasets.tables.timestamps import (
    TIME_WORDS,
    UNIX_RANGE_S,
    example_of,
    find_timestamps,
    is_unix_time,
    times_of_day,
)
from qapla_datasets.units import LONG_TIMES_S, SECONDS, headed_seconds

SHORTEST_BREAK_S = 2.0  # Longer than the tick of a clock that counts whole seconds.
RATE_TOLERANCE = 0.1
FEWEST_TICKS, GAP_TICKS = 100, 10
# With no unit, a longer step could as well be in milliseconds: 0.05 is 20 Hz or 20 kHz.
LONGEST_BARE_STEP_S = 0.0101
FASTEST_ACCELEROMETER_HZ, DAY_S = 262_144, 86_400
STATED_RATE = re.compile(
    r"(?:sampl\w*[ _]?(?:rate|freq\w*)|\bfs\b|\bodr\b)[\s\"]*[(\[_]?(?P<before>k?hz)?[)\]]?[\s\":=;,]+"
    r"(?P<number>\d+(?:[.,]\d+)?)[\s\";,]*(?P<after>k?hz|k?s/s)?(?:[\s\";,]*$|(?<=hz)\.)",
    re.IGNORECASE,
)
STATED_STEP = re.compile(
    r"^[\s\"#]*(?:delta[ _]?[xt]|dt|(?:sampl\w*|time)[ _]?(?:interval|period|step|increment))[\s\"]*"
    r"[(\[]?(?P<before>[mμu]?s)?[)\]]?[\s\":=;,]+(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?(?P<after>[mμu]?s\b)?",
    re.IGNORECASE,
)


def stated_rate_hz(table: Table) -> float | None:
    for stated in filter(None, (STATED_RATE.search(line[:200]) for line in table.preamble)):
        unit = (stated["after"] or stated["before"] or "").casefold()
        if unit.startswith("k"):
            return 1000 * float(stated["number"].replace(",", "."))
        if (rate_hz := parse_number(stated["number"], table.decimal_mark or ".")) >= 100 or (unit and rate_hz > 20):
            return rate_hz
    for stated in filter(None, (STATED_STEP.search(line[:200]) for line in table.preamble)):
        unit = (stated["after"] or stated["before"] or "").casefold()
        step_s = float(stated["number"].replace(",", ".")) * SECONDS.get(unit, 1.0)
        if 0 < step_s < (0.05 if unit else LONGEST_BARE_STEP_S):
            return float(f"{1 / step_s:.6g}")
    return None


def fitting_rates_hz(times_s: Values) -> list[float]:
    """The rates that fit these rows and their span. There are two if a gap may lie between packets, or be a loss."""
    steps_s = np.diff(times_s)
    ticks = np.count_nonzero(steps_s > 0)
    if ticks <= FEWEST_TICKS or FEWEST_TICKS * np.count_nonzero(steps_s < 0) > ticks:
        return []
    tick_s = np.median(steps_s[steps_s > 0])
    gaps = (steps_s < 0) | (steps_s > GAP_TICKS * tick_s)
    between_gaps = _fitted_rate_hz(times_s, gaps)
    overall = _fitted_rate_hz(times_s, gaps & ((steps_s < 0) | (steps_s > SHORTEST_BREAK_S)))
    in_packets = FEWEST_TICKS * np.count_nonzero(gaps) > ticks
    unevenness = np.std(steps_s[~gaps]) / tick_s  # Rounding to the clock's tick gives up to 0.5.
    if math.isclose(between_gaps, overall, rel_tol=0.02) or (not in_packets and unevenness < 0.6):
        return [overall if in_packets else between_gaps]
    return [overall] if in_packets and unevenness > 0.1 else [between_gaps, overall]


def _fitted_rate_hz(times_s: Values, gaps: Values) -> float:
    """By least squares, with one slope for all the runs between gaps."""
    run = np.r_[0, np.cumsum(gaps)]
    rows = np.arange(len(run), dtype=np.float64)
    rows -= (np.bincount(run, rows) / np.bincount(run))[run]
    return float(f"{np.sum(rows * rows) / np.sum(rows * (times_s - times_s[0])):.4g}")


def agreed_rate_hz(
    stated_hz: float | None, fitting_hz: list[float], times: Column, options: VibrationOptions, notes: Notes
) -> float | None:
    """A stated rate stands only if the times bear it out."""
    if stated_hz and any(math.isclose(stated_hz, each, rel_tol=RATE_TOLERANCE) for each in fitting_hz):
        return stated_hz
    if options.rate_hz:
        return min(fitting_hz, key=lambda each: abs(each - (options.rate_hz or 0)))
    if stated_hz or len(fitting_hz) > 1:
        cause = f"it states {stated_hz:g} Hz, but its times do not fit that" if stated_hz else "its times have gaps"
        choices = " or ".join(f"--rate {each:g}" for each in filter(None, (stated_hz, *fitting_hz)))
        raise DataError(f"{cause}, so the rate can be read in more than one way. Pass {choices}")
    notes.say(f"The rate is from the times in {times} (--time-column, --rate).")
    return fitting_hz[0]


def at_one_rate(blocks: Iterable[list[Values]], place: int, rate_hz: float) -> Iterator[list[Values]]:
    """Passes the blocks on, while the times at `place` in each still fit the rate."""
    for block in blocks:
        times_s = block[place]
        if not math.isclose((times_s[-1] - times_s[0]) * rate_hz, len(times_s), rel_tol=RATE_TOLERANCE):
            fitting_hz = fitting_rates_hz(times_s)
            if fitting_hz and not any(math.isclose(rate_hz, each, rel_tol=RATE_TOLERANCE) for each in fitting_hz):
                raise DataError(
                    f"its rate changes from {rate_hz:g} to about {fitting_hz[0]:g} Hz. Split it, or pass --rate HZ"
                )
        yield block


def find_clocks(table: Table, options: VibrationOptions, notes: Notes) -> list[Reader]:
    """Readers of seconds: the dates or times of day, and then the time elapsed, of which a table may have both."""
    elapsed, dates = _elapsed_column(table, options), None
    with suppress(*[DataError] if elapsed else []):
        dates = None if elapsed and options.time_column else find_timestamps(table, options, notes)
    clocks = []
    if (timestamps := dates or (None if elapsed else times_of_day(table))) and elapsed not in timestamps.columns:
        head = table.head(timestamps)
        order = settle_order(head, example_of(timestamps), options.date_order) if len(head) else 0
        clocks.append(timestamps._replace(read=lambda cells, faults: timestamps.read(cells, faults)[:, order]))
    if elapsed and (reader := _elapsed_reader(table, elapsed, notes)):
        clocks.append(reader)
    return clocks


def _elapsed_column(table: Table, options: VibrationOptions) -> Column | None:
    if options.time_column:
        named = [] if "," in options.time_column else [pick(table.columns, options.time_column, "--time-column")]
    else:  # Beside a date, a column called just `time` is the time of day.
        dated = bool(table.columns_of(Kind.DATE))
        named = [c for c in table.columns if names_elapsed_time(c) and (headed_seconds(c) or not dated)]
    numeric = [column for column in named if table.kinds[column.index] == Kind.NUMBER and column.examples]
    return next((column for column in numeric if not _counts_from_1970(column)), None)


def _counts_from_1970(column: Column) -> bool:
    """After ten minutes, a board's microseconds look like Unix seconds, and only their heading tells them apart."""
    unit_s = headed_seconds(column) or 1.0
    return is_unix_time(column.typical) and parse_number(column.typical, ".") * unit_s > UNIX_RANGE_S[0]


def names_elapsed_time(column: Column) -> bool:
    allowed = (TIME_WORDS - {"date"}) | {"t", "elapsed", "relative", "sample", "in", *SECONDS, *LONG_TIMES_S}
    return bool(column.words - {"sample", "s", "in", *LONG_TIMES_S}) and column.words <= allowed


def _elapsed_reader(table: Table, column: Column, notes: Notes) -> Reader | None:
    unit_s = headed_seconds(column)

    def in_seconds(numbers: Values) -> Values:
        return np.where(np.abs(times_s := numbers * (unit_s or 1.0)) < UNIX_RANGE_S[1], times_s, np.nan)

    reader = seconds_reader(table.numbers(column), in_seconds, "a time")
    if not unit_s:
        # A spreadsheet's fractions of a day, taken for seconds, give 86,400 times the rate.
        rate_hz = max(fitting_rates_hz(table.head(reader)), default=0)
        if not (1 / LONGEST_BARE_STEP_S < rate_hz <= FASTEST_ACCELEROMETER_HZ and rate_hz % DAY_S):
            return None
        notes.say(f"The times in {column} state no unit and were taken to be in seconds (--rate).")
    return reader
