"""Notices when the rows of one file come from several probes, which a node must never see mixed."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from qapla_datasets.columns import Column, several_sources
from qapla_datasets.errors import DataError
from qapla_datasets.tables.readers import Faults, Reader, Values, distinct

MOST_LABELS = 250
DAYLIGHT_SAVING_S = 3600
FEW_RUNS = 20


class Labels:
    """Reads a column that has only a few values, as one that labels probes would, as a number for each row."""

    def __init__(self, column: Column) -> None:
        self.column, self.numbers = column, dict[str, int]()
        self.reader = Reader([column], self._read)

    def _read(self, cells: Sequence[Values], _faults: Faults) -> Values:
        if len(self.numbers) > MOST_LABELS:
            return np.zeros(len(cells[0]), np.uint8)
        texts, text_of_row = distinct(cells[0])
        numbers = np.array([self.numbers.setdefault(text.strip(), len(self.numbers)) for text in texts])
        return numbers[text_of_row].astype(np.uint8)


def refuse_mixed(times_s: Values, moisture: Values, labelled: Iterable[tuple[Labels, Values]]) -> None:
    """Takes the time, the moisture and the labels of each row, in the file's order."""
    present = np.isfinite(moisture)
    times_s, moisture = times_s[present], moisture[present]
    mixed = _is_mixed(times_s, moisture)
    for labels, label_of_row in sorted(labelled, key=lambda each: max(map(len, each[0].numbers))):
        column, identifies = labels.column, labels.column.identifies
        if not (identifies or mixed) or len(labels.numbers) > MOST_LABELS:
            continue
        texts = {text: label for text, label in labels.numbers.items() if label in label_of_row}
        if not 1 < len(texts) <= len(times_s) / 2:
            continue
        groups = [label_of_row[present] == label for text, label in texts.items() if text]
        if identifies:
            separates = _overlap([times_s[group] for group in groups])
        else:
            separates = 1 < len(groups) <= FEW_RUNS and not any(_is_mixed(times_s[g], moisture[g]) for g in groups)
        if separates:
            raise several_sources(column, list(texts), "probes")
    if mixed:
        raise DataError(
            "it holds different readings for the same period, as if from several probes. "
            "Choose one probe's rows with --where COLUMN=VALUE, or split the file. "
            "If its times are only too coarse, pass --interval"
        )


def _overlap(groups_s: list[Values]) -> bool:
    spans = sorted((group.min(), group.max()) for group in groups_s if len(group) > 1)
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def _is_mixed(times_s: Values, moisture: Values) -> bool:
    if len(times_s) < 2:
        return False
    order = np.lexsort((moisture, times_s))
    same_time, same_value = np.diff(times_s[order]) == 0, np.diff(moisture[order]) == 0
    clashes_s = times_s[order][1:][same_time & ~same_value]
    # The hour that autumn repeats, or a row logged twice, makes a few clashes or a short run of them.
    if len(clashes_s) > max(1, 0.05 * len(times_s)) and np.ptp(clashes_s) > DAYLIGHT_SAVING_S:
        return True
    # Probes stored one after another, whose clocks tick at different moments.
    steps_s = np.diff(times_s)
    newest_first = 2 * np.count_nonzero(steps_s < 0) > len(steps_s)
    turns = (steps_s if newest_first else -steps_s) > DAYLIGHT_SAVING_S
    run_of_row = np.r_[0, np.cumsum(turns)]
    alternations = np.count_nonzero((np.diff(run_of_row[order]) != 0) & ~same_time & ~same_value)
    return bool(run_of_row[-1] < FEW_RUNS and alternations > max(2 * FEW_RUNS, 0.1 * len(times_s)))
