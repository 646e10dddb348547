"""A recording's bursts with every axis that `qapla capture` saved."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.array_files import BURST_NAMES
from qapla_datasets.vibration.recording import Burst, Recording
from qapla_datasets.vibration.units import Scale
from qapla_device.results import VibrationResult


def _has_three_axes(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {f"{name}.npy" for name in BURST_NAMES} <= set(archive.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False  # The reader says what is wrong with it.


class AllAxes:
    """Gives each burst of the first axis, and its samples as a row for each axis. `--column` takes one axis alone."""

    def __init__(self, path: Path, options: VibrationOptions, notes: Notes) -> None:
        columns = BURST_NAMES if options.column is None and _has_three_axes(path) else (options.column,)
        self.first = Recording(path, replace(options, column=columns[0]), notes)
        self._others = [Recording(path, replace(options, column=column), Notes()) for column in columns[1:]]

    def within_scale(self, result: VibrationResult) -> VibrationResult:
        """No zone rests on a unit that was assumed, and no velocity on samples that are not in g."""
        if self.first.scale == Scale.KNOWN:
            return result
        velocity_mm_s = result.velocity_mm_s if self.first.scale == Scale.ASSUMED else None
        return replace(result, zone=None, velocity_mm_s=velocity_mm_s)

    def __iter__(self) -> Iterator[tuple[Burst, NDArray[np.float32]]]:
        others = [iter(recording) for recording in self._others]
        for burst in self.first:
            rows = [burst.samples_g, *(other.samples_g for axis in others if (other := next(axis, None)))]
            if len(rows) <= len(others) or len({len(row) for row in rows}) > 1:
                raise DataError(f"{burst.file}: its axes differ in size. Choose one with --column")
            yield burst, np.array(rows) if others else burst.samples_g
