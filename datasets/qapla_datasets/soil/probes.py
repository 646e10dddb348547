"""Notices when the rows of one file come from several probes, which a node must never see mixed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column
from qapla_datasets.errors import DataError
from qapla_datasets.tables.readers import Values, distinct

MOST_LABELS = 250
DAYLIGHT_SAVING_S = 3600
FEW_RUNS = 20
IDENTITY_WORDS = frozenset(
    {"id", "name", "line", "device", "dev", "sensor", "probe", "station", "node", "logger", "depth", "port", "plot"}
    | {"site", "location", "serial", "bed", "variable", "parameter", "entity", "identifier", "eui"}
)
QUALIFIERS = frozenset({"no", "nr", "num", "number", "code", "cm", "m", "in", "end", "soil"})


class ProbeCheck:
    """Follows each column that has only a few values, as one that labels probes would."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = [column for column in columns if len(set(column.examples)) <= MOST_LABELS]
        self._labels: dict[int, dict[str, int]] = {place: {} for place in range(len(self.columns))}
        self._label_of_row = [bytearray() for _ in self.columns]

    def add(self, cells: Sequence[Values]) -> None:
        """The next rows of each of `columns`."""
        for place, labels in list(self._labels.items()):
            texts, text_of_row = distinct(cells[place])
            numbers = np.array([labels.setdefault(text.strip(), len(labels)) for text in texts])
            self._label_of_row[place] += numbers[text_of_row].astype(np.uint8).tobytes()
            if len(labels) > MOST_LABELS:
                del self._labels[place]

    def refuse_mixed(self, times_s: NDArray[np.float64], moisture: NDArray[np.float64]) -> None:
        """Takes the time and moisture of each row that was added, in the file's order."""
        present = np.isfinite(moisture)
        times_s, moisture = times_s[present], moisture[present]
        mixed = _is_mixed(times_s, moisture)
        for index, labels in sorted(self._labels.items(), key=lambda item: max(map(len, item[1]))):
            column = self.columns[index]
            identifies = column.words & IDENTITY_WORDS and column.words <= IDENTITY_WORDS | QUALIFIERS
            if not 1 < len(labels) <= len(times_s) / 2 or not (identifies or mixed):
                continue
            label_of_row = np.frombuffer(self._label_of_row[index], np.uint8)[present]
            groups = [label_of_row == label for text, label in labels.items() if text]
            if identifies:
                separates = _overlap([times_s[group] for group in groups])
            else:
                separates = 1 < len(groups) <= FEW_RUNS and not any(_is_mixed(times_s[g], moisture[g]) for g in groups)
            if separates:
                name = column.name or column.index + 1
                choices = "".join(f"\n  --where {f'{name}={label}'!r}" for label in list(labels)[:12])
                raise DataError(f"it holds {len(labels)} probes, which {column} tells apart. Choose one:{choices}")
        if mixed:
            raise DataError(
                "it holds different readings for the same period, as if from several probes. "
                "Choose one probe's rows with --where COLUMN=VALUE, or split the file. "
                "If its times are only too coarse, pass --interval"
            )


def _overlap(groups_s: list[NDArray[np.float64]]) -> bool:
    spans = sorted((group.min(), group.max()) for group in groups_s if len(group) > 1)
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def _is_mixed(times_s: NDArray[np.float64], moisture: NDArray[np.float64]) -> bool:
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
