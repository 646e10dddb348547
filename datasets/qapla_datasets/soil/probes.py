"""Notices when the rows of one file come from several probes, which a node must never see mixed."""

from itertools import pairwise

import numpy as np

from qapla_datasets.columns import Column, several_sources
from qapla_datasets.errors import DataError
from qapla_datasets.tables.readers import Values, distinct

MOST_LABELS, FEW_RUNS = 250, 20
DAYLIGHT_SAVING_S = 3600
LEAST_DRYING_SHARE = 0.6  # Two probes in turn give a half.
MOST_IN_TURN, FEWEST_TURNS, LONGEST_TURN_S, LEAST_LEAP_SHARE = 6, 10, 2 * 3600, 0.05


def may_label(column: Column, is_text: bool) -> bool:
    """Whether it may tell probes apart. A multiplexer's few channel numbers do, whatever they are called."""
    labels = set(column.examples)
    if is_text or column.identifies:
        return len(labels) <= MOST_LABELS
    return 1 < len(labels) <= MOST_IN_TURN and all(map(str.isdecimal, labels))


def shared_labels(cells: Values) -> Values:
    """Rows with one label share its text, to save memory."""
    texts, text_of_row = distinct(cells)
    return np.array([text.strip() for text in texts], object).take(text_of_row)


def refuse_mixed(times_s: Values, moisture: Values, labels: list[tuple[Column, Values]]) -> None:
    """Takes the time, the moisture and the labels of each row with a reading, in the file's order."""
    mixed = _is_mixed(times_s, moisture)
    for column, cells in sorted(labels, key=lambda each: len("".join(each[1][:1]))):  # The easiest to type first.
        texts, text_of_row = distinct(cells if column.identifies or mixed else cells[:0])
        if len(texts) > min(MOST_LABELS, len(cells) / 2):
            continue
        groups = {text: np.flatnonzero(text_of_row == n) for n, text in enumerate(texts) if text}
        spans_s = sorted((times_s[rows].min(), times_s[rows].max()) for rows in groups.values() if len(rows) > 1)
        overlap = any(later[0] < earlier[1] for earlier, later in pairwise(spans_s))
        if overlap and (column.identifies or not any(_is_mixed(times_s[g], moisture[g]) for g in groups.values())):
            raise several_sources(column, list(groups), "probes")
    if mixed and not _is_sawtooth(times_s, moisture):
        raise DataError(
            "it holds different readings for the same period, as if from several probes. Choose one probe's rows "
            "with --where COLUMN=VALUE, or split the file. If its times are only too coarse, pass --interval"
        )


def _is_mixed(times_s: Values, moisture: Values) -> bool:
    if len(times_s) < 2:
        return False
    order = np.lexsort((moisture, times_s))
    same_time, same_value = np.diff(times_s[order]) == 0, np.diff(moisture[order]) == 0
    clashes_s = times_s[order][1:][same_time & ~same_value]
    # The hour that autumn repeats, or a row logged twice, makes a few clashes or a short run of them.
    if len(clashes_s) > max(1, 0.05 * len(times_s)) and np.ptp(clashes_s) > DAYLIGHT_SAVING_S:
        return True
    if _zigzags(times_s[order], moisture[order]):
        return True
    # Probes stored one after another, whose clocks tick at different moments.
    steps_s = np.diff(times_s)
    newest_first = 2 * np.count_nonzero(steps_s < 0) > len(steps_s)
    turns = (steps_s if newest_first else -steps_s) > DAYLIGHT_SAVING_S
    run_of_row = np.r_[0, np.cumsum(turns)]
    alternations = np.count_nonzero((np.diff(run_of_row[order]) != 0) & ~same_time & ~same_value)
    return bool(run_of_row[-1] < FEW_RUNS and alternations > max(2 * FEW_RUNS, 0.1 * len(times_s)))


def _is_sawtooth(times_s: Values, moisture: Values) -> bool:
    """A pot that a timer waters every few rows also zigzags. But its clock ticks evenly, and it mostly dries."""
    order = np.argsort(times_s)
    tick_s = np.median(steps_s := np.diff(times_s[order]))
    is_even = np.mean(np.abs(steps_s - tick_s) < 0.1 * tick_s) > 0.95
    return bool(is_even and np.mean(np.diff(moisture[order]) < 0) > LEAST_DRYING_SHARE)


def _zigzags(times_s: Values, moisture: Values) -> bool:
    """Probes that report in turn leap from row to row, and each comes back to its level."""
    if len(times_s) < MOST_IN_TURN * FEWEST_TURNS or np.median(np.diff(times_s)) > LONGEST_TURN_S:
        return False
    if (to_next := np.median(np.abs(np.diff(moisture)))) <= LEAST_LEAP_SHARE * abs(np.median(moisture)):
        return False
    turns = np.lib.stride_tricks.sliding_window_view(moisture, MOST_IN_TURN + 1)
    to_nearest = np.median(np.abs(turns[:, 1:] - turns[:, :1]).min(axis=1))
    finest = np.diff(np.unique(moisture)).min(initial=np.inf)  # A coarse probe flickers by this much.
    return bool(to_next > max(20 * to_nearest, 5 * finest))
