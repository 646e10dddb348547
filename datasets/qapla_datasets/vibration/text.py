"""Vibration in a text table: a sample on each row, or a whole snapshot on each."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from qapla_datasets.columns import Column, listing, phrase, several_sources
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.cells import Kind, kind_of
from qapla_datasets.tables.numbers import MISSING_CODES
from qapla_datasets.tables.readers import Reader, Values
from qapla_datasets.tables.table import Table, open_table
from qapla_datasets.tables.timestamps import note_unread_times, refuse_times
from qapla_datasets.units import headed_g
from qapla_datasets.vibration import sample_clock
from qapla_datasets.vibration.channel import MIN_BURST_SAMPLES, Channel, Piece, choose_signal

MOST_SENSORS, FASTEST_TREND_HZ, RISES = 16, 100, {1}
LEVEL_WORDS = frozenset({"rms", "peak", "overall", "kurtosis", "crest"})
SMALLEST_CODE = min(map(abs, MISSING_CODES))


@contextmanager
def open_channel(path: Path, options: VibrationOptions, notes: Notes) -> Iterator[Channel]:
    with open_table(path, options, notes) as table:
        if any("values on dB scale" in line for line in table.preamble):  # Audacity's default
            raise DataError("its samples are in dB, which has lost their signs. Export them on the linear scale")
        span, width = re.fullmatch(r"(\d{1,9})-(\d{1,9})", options.column or ""), len(table.columns)
        if width >= MIN_BURST_SAMPLES and not options.column:
            raise DataError(f"if each row is a burst, say which columns it spans, as in --column 1-{width}")
        if not span and _runs_across(table, table.columns):
            raise DataError(f"its samples run along its rows. Read them all with --column 1-{width}")
        yield _across_rows(table, int(span[1]), int(span[2]), options) if span else _down_a_column(table, options)


def _down_a_column(table: Table, options: VibrationOptions) -> Channel:
    clocks, stated_hz = sample_clock.find_clocks(table), sample_clock.stated_rates_hz(table)
    timing = [column for clock in clocks for column in clock.columns]
    numeric = [c for c in table.columns_of(Kind.NUMBER) if c not in timing and not sample_clock.names_elapsed_time(c)]
    if not (clocks := [clock for clock in clocks if sample_clock.times_each_sample(table.head(clock))]):
        note_unread_times(table, [])
    column = choose_signal(_likely_signals(table, numeric), table.columns, options, "column", bool(stated_hz or clocks))
    refuse_times(column, timing, table.columns)
    another = f"Choose another with --column:{listing(table.columns)}"
    if table.kinds[column.index] not in (Kind.NUMBER, Kind.MISSING):
        word = next((cell for cell in column.examples if kind_of(cell) != Kind.NUMBER), "")[:40]
        raise DataError(f"{column} does not hold numbers, but {word!r}. {another}")
    if _directions(table, column) == RISES and any(len(_directions(table, each)) > 1 for each in numeric):
        raise DataError(f"{column} only counts up, as a time or a row's number does. {another}")
    _refuse_other_rows(table, [each for each in table.columns if each not in (column, *timing)])
    scale = None if options.g_per_unit else headed_g(table.under_details(column))
    first = [Reader(table.columns[:1], _no_words, True)] if not clocks and table.kinds[0] == Kind.NUMBER else []
    blocks = (block[: 1 + len(clocks)] for block in table.read([table.numbers(column), *clocks, *first]))
    blank = np.isnan(head := table.head(table.numbers(column)))
    if _has_lost_its_sign(head):
        raise DataError(f"{column} leaps between 0 and 65,535, as counts without their sign do. Save them signed")
    if clocks and len(numeric) > 1 and blank.mean() > 0.45 and np.count_nonzero(np.diff(blank)) > MIN_BURST_SAMPLES:
        table.notes.say(f"Rows with nothing in {column} were taken to be another sensor's, and were left out.")
        blocks = ([each[own] for each in block] for block in blocks if (own := ~np.isnan(block[0])).any())
    rate_hz, checked = sample_clock.at_agreed_rate(blocks, clocks, stated_hz, options.rate_hz, table.notes)
    if column.words & LEVEL_WORDS and not np.any(head < 0) and (options.rate_hz or rate_hz or 0) < FASTEST_TREND_HZ:
        raise DataError(f"{column} holds a level for each moment, and a node takes the samples. Export the waveform")
    return Channel(_pieces(table, checked), str(column), rate_hz, scale, at_rest=_size_at_rest(table, numeric, column))


def _has_lost_its_sign(samples: Values) -> bool:
    """Read without its sign, a count of -5 is 65,531. The code 65,535 is no such count."""
    low, middle, high = np.histogram(samples[np.isfinite(samples)], [0, 0x4000, 0xC000, 0xFFFE])[0]
    return bool(min(low, high) > len(samples) / 20 and not middle and not np.any(samples < 0))


def _no_words(cells: Values) -> Values:
    """With no clock, only a word in the first column tells a row of totals from a sample."""
    if cells.dtype == object and (words := [c for c in cells if c[:1].isalpha() and kind_of(c.strip()) == Kind.TEXT]):
        raise DamagedError(f"it starts with {words[0][:40]!r} where other rows have a number")
    return cells


def _likely_signals(table: Table, numeric: list[Column]) -> list[Column]:
    if len(numeric) == 2:
        numeric = [column for column in numeric if _directions(table, column) != RISES]
    named = [column for column in table.columns if re.search("acc(?!uracy)|vib", column.name, re.IGNORECASE)]
    misspelled = [column for column in named if re.search(r"\d[.,]\d", "".join(column.examples[:9]))]
    return [column for column in named if column in numeric] or misspelled or numeric


def _directions(table: Table, column: Column) -> set[float]:
    """The signs of its first steps. A vibration has both, and a row's number or a time only rises."""
    return set(np.sign(np.diff(table.first_numbers([column]).ravel())).tolist()) - {0}


def _refuse_other_rows(table: Table, others: list[Column]) -> None:
    """Rows that are not one sensor's samples in order of time."""
    for column in others:
        is_frequency = re.fullmatch(r"(f(req\w*)? )?(hz|cpm)|freq(uency)?", phrase(column.name_and_unit))
        if is_frequency and np.all(np.diff(table.head(table.numbers(column))) > 0):  # As a drive's does not.
            raise DataError(f"it is a spectrum, by {column}, and a node takes samples in time. Export the waveform")
        if (is_text := table.kinds[column.index] == Kind.TEXT) or column.identifies:
            labels = table.head(Reader([column]))
            sensors, changes = list(dict.fromkeys(labels)), np.count_nonzero(labels[1:] != labels[:-1])
            in_turn = np.array_equal(labels[len(sensors) :], labels[: -len(sensors)])
            if 1 < len(sensors) <= min(MOST_SENSORS, changes / 4) and (in_turn or (is_text and column.identifies)):
                raise several_sources(column, sensors, "sensors or axes")


def _size_at_rest(table: Table, numeric: list[Column], column: Column) -> float | None:
    """Of the mean of three axes, if the column is one of just three whose names differ at most in x, y and z."""
    alike = [c for c in numeric if re.sub("[xyz]", "", c.name_and_unit) == re.sub("[xyz]", "", column.name_and_unit)]
    axes = [each for each in alike if _directions(table, each) != RISES] if len(alike) in (3, 4) else []
    rows = table.first_numbers(axes) if len(axes) == 3 and column in axes else ()
    return math.hypot(*np.median(rows, axis=0)) if len(rows) else None


def _without_codes(samples: Values) -> Values:
    """Among raw counts -99 is a sample like any other. It is a code only far outside the rest."""
    if np.any(np.abs(samples) >= SMALLEST_CODE):
        coded = np.isin(samples, list(MISSING_CODES))
        largest = np.abs(samples[~coded & np.isfinite(samples)]).max(initial=0)
        samples[coded & (np.abs(samples) > 4 * largest)] = math.nan
    return samples


def _pieces(table: Table, blocks: Iterable[list[Values]]) -> Iterator[Piece]:
    """A logger that sleeps between snapshots leaves a jump in the times."""
    previous_s = [math.inf, math.inf]
    for samples, *clocks_s in blocks:
        breaks = np.zeros(len(samples), bool)
        for place, times_s in enumerate(clocks_s):
            breaks |= np.abs(np.diff(times_s, prepend=previous_s[place])) > sample_clock.SHORTEST_BREAK_S
            previous_s[place] = times_s[-1]
        starts = [0, *np.flatnonzero(breaks[1:]) + 1]
        for start, part in zip(starts, np.split(_without_codes(samples), starts[1:]), strict=True):
            time_s = float(clocks_s[0][start]) if clocks_s else None
            yield Piece(part, table.lines.share_read, bool(breaks[start]), time_s)


def _runs_across(table: Table, columns: list[Column]) -> bool:
    """Whether each row carries on from the end of the row above, as in a listing with six samples to a line."""
    if not 3 < len(columns) < MIN_BURST_SAMPLES or any(c.name or table.kinds[c.index] != Kind.NUMBER for c in columns):
        return False
    rows = table.first_numbers(columns)
    steps = [*np.diff(rows).T, rows[1:, 0] - rows[:-1, -1]]
    return len(rows) > 20 and max(np.abs(each).mean() for each in steps) < 0.7 * np.abs(np.diff(rows[:, 0])).mean()


def _across_rows(table: Table, first: int, last: int, options: VibrationOptions) -> Channel:
    if not 1 <= first < last <= len(table.columns):
        raise DataError(f"--column {first}-{last} is not within its {len(table.columns)} columns")
    columns = table.columns[first - 1 : last]
    in_snapshots = not _runs_across(table, columns)
    pieces = (
        Piece(_without_codes(samples), table.lines.share_read, in_snapshots)
        for rows in map(np.column_stack, table.read([table.numbers(column) for column in columns]))
        for samples in (rows if in_snapshots else [rows.ravel()])
    )
    rate_hz = sample_clock.one_rate_hz(sample_clock.stated_rates_hz(table), options.rate_hz)
    return Channel(pieces, f"columns {first}-{last}", rate_hz, in_snapshots=in_snapshots)
