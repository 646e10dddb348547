"""The times and the rate of a table's samples."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from qapla_datasets.columns import Column, listing, pick, words
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.tables.cells import Kind
from qapla_datasets.tables.dates import settle_order
from qapla_datasets.tables.numbers import parse_number
from qapla_datasets.tables.readers import Reader, Values
from qapla_datasets.tables.table import Table
from qapla_datasets.tables.timestamps import TIME_WORDS, UNIX_RANGE_S, find_timestamps, is_unix_time, times_of_day
from qapla_datasets.units import LONG_TIMES_S, SECONDS, headed_seconds

SHORTEST_BREAK_S = 2.0  # Longer than the tick of a clock that counts whole seconds.
RATE_TOLERANCE = 0.1
FEWEST_TICKS, GAP_TICKS, BLOCKS_FOR_A_RATE = 100, 10, 8
# What a number with no unit may give. Below it, a step of 0.05 is 20 Hz or 20 kHz. No accelerometer lies above it.
SLOWEST_BARE_HZ, FASTEST_BARE_HZ = 99, 2**18
SLOWEST_STATED_HZ = 20  # A slower rate in a title is that of the snapshots.
STATED = re.compile(
    r"(?i)(?:(?P<rate>(?<!over)sampl\w*[ _]?(?:rate|freq\w*)|\bfs\b|\bodr\b)"
    r'|^[\s"#]*(?:delta[ _]?[xt]|dt|(?:sampl\w*|time)[ _]?(?:interval|period|step|increment)))'
    r'[\s"]*[(\[_]?(?P<before>k?hz|[mμu]?s(?:ec)?)?[)\]]?[\s":=;,]+(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)'
    r'[\s";,]*(?P<after>k?hz|k?s/s|[mμu]?s(?:ec)?\b)?(?(rate)(?:[\s";,]*$|(?<=hz)\.))'
)
BETWEEN_RATES = re.compile(r"(?<=\d{4}),(?=\d{3})")  # 48000,2000 is a rate for each of two channels.
RUN_LABEL = re.compile(r"^(Latest|(Run|Data Set) \d+):|Run #\d+$")  # As Vernier and PASCO add to every name.
OTHER_SENSOR = re.compile(r"(?i)\W*(gyr|magnet|mag\b|baro|temp|gps)(?!.*acc)")

Blocks = Iterator[list[Values]]  # The samples of many rows, and then their times by each clock.


def stated_rates_hz(table: Table) -> list[float]:
    """The different ones that a rate or a step among the details above the data gives."""
    rates_hz: list[float] = []
    details = (line[:200] for line in table.details if not OTHER_SENSOR.match(line))
    for stated in filter(None, map(STATED.search, details)):
        unit = (stated["after"] or stated["before"] or "").casefold()
        for digits in BETWEEN_RATES.split(stated["number"]) if table.separator == "," else [stated["number"]]:
            number = float(digits.replace(",", "."))
            if unit in SECONDS or not stated["rate"]:
                rate_hz = float(f"{1 / (number * SECONDS.get(unit, 1)):.6g}") if number else 0
            else:
                rate_hz = 1000 * number if unit[:1] == "k" else parse_number(digits, table.decimal_mark or ".")
            if rate_hz > (SLOWEST_STATED_HZ if unit else SLOWEST_BARE_HZ) and not _fits(rate_hz, rates_hz):
                rates_hz.append(rate_hz)
    return rates_hz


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


def times_each_sample(times_s: Values) -> bool:
    """Where every row would start a snapshot, these are not the samples' times."""
    return max(fitting_rates_hz(times_s), default=math.inf) >= 1 / SHORTEST_BREAK_S


def at_agreed_rate(
    blocks: Blocks, clocks: list[Reader], stated_hz: list[float], told_hz: float | None, notes: Notes
) -> tuple[float | None, Blocks]:
    """The file's own rate, and its blocks again. A stated rate stands only if the times bear it out."""
    opening = list(islice(blocks, BLOCKS_FOR_A_RATE if clocks else 0))
    blocks = chain(opening, blocks)
    for place, clock in reversed(list(enumerate(clocks, 1))):
        if fitting_hz := fitting_rates_hz(np.concatenate([block[place] for block in opening])):
            choices_hz = [each for each in stated_hz if _fits(each, fitting_hz)] or stated_hz + fitting_hz
            cause = (
                f"it states {stated_hz[0]:g} Hz, but its times do not fit that" if stated_hz else "its times have gaps"
            )
            rate_hz = one_rate_hz(choices_hz, told_hz, cause)
            if told_hz or not rate_hz:
                return rate_hz, blocks
            if not stated_hz:
                notes.say(f"The rate is from the times in {clock.columns[0]} (--time-column, --rate).")
            return rate_hz, _at_one_rate(blocks, place, rate_hz)
    return one_rate_hz(stated_hz, told_hz), blocks


def one_rate_hz(choices_hz: list[float], told_hz: float | None, cause: str = "it states several rates") -> float | None:
    if len(choices_hz) > 1 and not told_hz:
        options = " or ".join(f"--rate {each:g}" for each in choices_hz)
        raise DataError(f"{cause}, so the rate can be read in more than one way. Pass {options}")
    return min(choices_hz, key=lambda each: abs(each - (told_hz or 0)), default=None)


def _at_one_rate(blocks: Blocks, place: int, rate_hz: float) -> Blocks:
    """Passes the blocks on, while the times at `place` in each still fit the rate."""
    for block in blocks:
        fits_its_span = _fits((block[place][-1] - block[place][0]) * rate_hz, [len(block[place])])
        if not fits_its_span and (found_hz := fitting_rates_hz(block[place])) and not _fits(rate_hz, found_hz):
            raise DataError(f"its rate changes from {rate_hz:g} to about {found_hz[0]:g} Hz. Split it, or pass --rate")
        yield block


def _fits(value: float, others: Iterable[float]) -> bool:
    return any(math.isclose(value, other, rel_tol=RATE_TOLERANCE) for other in others)


def find_clocks(table: Table) -> list[Reader]:
    """Readers of seconds: the dates or times of day, and then the time elapsed, of which a table may have both."""
    elapsed, dates = _elapsed_column(table), None
    with suppress(*[DataError] if elapsed else []):
        dates = None if elapsed and table.options.time_column else find_timestamps(table)
    clocks = [seconds] if elapsed and (seconds := _in_seconds(table, elapsed)) else []
    if (timestamps := dates or (None if clocks else times_of_day(table))) and elapsed not in timestamps.columns:
        head = table.head(timestamps)
        order = settle_order(head, timestamps.example, table.options.date_order) if len(head) else 0
        clocks.insert(0, timestamps.then(lambda times_s: times_s[:, order]))
    return clocks


def _in_seconds(table: Table, elapsed: Column) -> Reader | None:
    unit_s = headed_seconds(elapsed)
    seconds = table.numbers(elapsed).then(lambda times: times * (unit_s or 1))
    seconds = seconds.then(lambda times_s: np.where(np.abs(times_s) < UNIX_RANGE_S[1], times_s, np.nan)).of_times()
    if not unit_s:
        # A spreadsheet's fractions of a day, taken for seconds, give 86,400 times the rate.
        rate_hz = max(fitting_rates_hz(table.head(seconds)), default=0)
        if not (SLOWEST_BARE_HZ < rate_hz <= FASTEST_BARE_HZ and rate_hz % 86_400):
            return None
        table.notes.say(f"The times in {elapsed} state no unit and were taken to be in seconds (--rate).")
    return seconds


def names_elapsed_time(column: Column) -> bool:
    allowed = (TIME_WORDS - {"date"}) | {"t", "elapsed", "relative", "sample", "in", *SECONDS, *LONG_TIMES_S}
    if column.index == 0 and "second" in words(
        column.name_and_unit
    ):  # An oscilloscope's. Later, it is part of a clock.
        return True
    name = set(words(RUN_LABEL.sub("", column.name)))
    return bool(name - {"sample", "s", "in", *LONG_TIMES_S}) and name <= allowed


def _elapsed_column(table: Table) -> Column | None:
    if wanted := table.options.time_column:
        named = [] if "," in wanted else [pick(table.columns, wanted, "--time-column")]
    else:  # Beside a date, a column called just `time` is the time of day.
        dated = bool(table.columns_of(Kind.DATE))
        named = [c for c in table.columns if names_elapsed_time(c) and (headed_seconds(c) or not dated)]
    twins = [column for column in named if RUN_LABEL.sub("", column.name) == RUN_LABEL.sub("", named[0].name)]
    if len({column.examples[:9] for column in twins if column.examples}) > 1:
        raise DataError(f"its channels have times of their own. Choose yours with --time-column:{listing(twins)}")
    for column in (column for column in named if table.kinds[column.index] == Kind.NUMBER and column.examples):
        # After ten minutes, a board's microseconds look like Unix seconds, and only their heading tells them apart.
        is_unix = is_unix_time(column.typical)
        if not is_unix or parse_number(column.typical, ".") * (headed_seconds(column) or 1) <= UNIX_RANGE_S[0]:
            return column
    return None
