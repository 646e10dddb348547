"""Turns a file or a folder of any supported format into the bursts that a node would have taken."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.errors import DamagedError, DataError, naming
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.timestamps import UNIX_RANGE_S
from qapla_datasets.vibration import array_files, text
from qapla_datasets.vibration.channel import Channel, Piece
from qapla_datasets.vibration.cutting import cut_into_bursts
from qapla_datasets.vibration.folder import list_snapshots
from qapla_datasets.vibration.units import Scale, settle_scale

__all__ = ["Recording"]

DEFAULT_INTERVAL_S = 600.0
RATE_RANGE_HZ = (1.0, 1e7)
MOST_MENDED_SHARE = 0.01


@dataclass(frozen=True)
class Burst:
    time_s: float  # Never earlier than the burst before.
    samples_g: NDArray[np.float32]
    rate_hz: float
    range_g: float | None
    share_read: float
    file: Path


class Recording:
    """Iterate once. `source`, `scale` and `has_clock` are known from the first burst on."""

    def __init__(self, path: Path, options: VibrationOptions, notes: Notes) -> None:
        self._path, self._options, self._notes = path, options, notes
        self._rate_hz = options.rate_hz
        self._previous_s: float | None = None
        self._shift_s = 0.0
        self.source, self.scale = "", Scale.KNOWN
        self._unstated_g_per_unit: float | None = None
        self.has_clock = False  # Its times are Unix seconds.

    def __iter__(self) -> Iterator[Burst]:
        in_folder = self._path.is_dir()
        with naming(self._path):
            files = list_snapshots(self._path, self._options, self._notes)
        for index, (path, named_s) in enumerate(files):
            try:
                with naming(path), _open_channel(path, self._options, self._notes) as channel:
                    self.source, rate_hz = channel.source, self._rate_of(channel)
                    g_per_unit, whole = self._options.g_per_unit, in_folder or channel.in_snapshots
                    cuts = cut_into_bursts(channel.pieces, self._options.burst_samples, rate_hz, whole, self._notes)
                    for cut in cuts:
                        g_per_unit = g_per_unit or self._scale_of(channel, cut)
                        samples_g = self._in_g(cut.samples, g_per_unit)
                        time_s = self._time_of(cut, named_s, in_folder, rate_hz)
                        range_g = channel.full_scale and channel.full_scale * g_per_unit
                        yield Burst(time_s, samples_g, rate_hz, range_g, (index + cut.share_read) / len(files), path)
            except DamagedError as error:
                if not in_folder:
                    raise
                if not self._options.skip_bad:
                    raise DataError(f"{error}. Remove the file, or pass --skip-bad") from error
                self._notes.count("Unreadable files, left out", path.name)
        if self._previous_s is None:
            raise DataError(f"{self._path}: none of its files can be read")

    def _rate_of(self, channel: Channel) -> float:
        """The first file's rate serves them all, so that a clock's jitter does not look like a new sensor."""
        stated_hz = channel.rate_hz
        rate_hz = self._rate_hz = self._rate_hz or stated_hz
        if rate_hz is None:
            raise DataError("it does not say how fast it was sampled. Pass --rate HZ")
        if not RATE_RANGE_HZ[0] <= rate_hz <= RATE_RANGE_HZ[1]:
            raise DataError(f"{rate_hz:g} samples a second is no rate for vibration. Pass --rate HZ")
        if stated_hz and not math.isclose(stated_hz, rate_hz, rel_tol=0.02):
            if not self._options.rate_hz:
                raise DataError(f"it is at {stated_hz:g} Hz but earlier files at {rate_hz:g} Hz. Choose with --files")
            self._notes.say(f"--rate was used, though the recording says {stated_hz:g} Hz.")
        return rate_hz

    def _scale_of(self, channel: Channel, first: Piece) -> float:
        """The first file that states no unit settles it for all that state none."""
        if channel.g_per_unit is None and self._unstated_g_per_unit:
            return self._unstated_g_per_unit
        g_per_unit, scale = settle_scale(channel.g_per_unit, first.samples, channel.at_rest, self._notes)
        self.scale = self.scale if scale == Scale.KNOWN else scale
        if channel.g_per_unit is None:
            self._unstated_g_per_unit = g_per_unit
        return g_per_unit

    def _in_g(self, samples: NDArray[np.floating], g_per_unit: float) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            samples_g = (samples * g_per_unit).astype(np.float32)
        missing = ~np.isfinite(samples_g)
        if missing.mean() > MOST_MENDED_SHARE:
            self._notes.count("Bursts with too many missing samples, which the node takes for a sensor fault")
        elif missing.any():
            samples_g[missing] = np.interp(np.flatnonzero(missing), np.flatnonzero(~missing), samples_g[~missing])
            self._notes.count("Missing samples, filled in from their neighbours", times=int(missing.sum()))
        return samples_g

    def _time_of(self, cut: Piece, named_s: float | None, in_folder: bool, rate_hz: float) -> float:
        """The recording's own time where that moves forward; otherwise one interval after the burst before."""
        stated_s = cut.time_s
        # In a folder, each file's time column may count from about zero again.
        least_step_s = len(cut.samples) / rate_hz / 2 if in_folder and named_s is None else 0.0
        if named_s is not None and (stated_s is None or stated_s < UNIX_RANGE_S[0]):
            stated_s = named_s + (stated_s or 0.0)
        if self._previous_s is None:
            self.has_clock = stated_s is not None and UNIX_RANGE_S[0] < stated_s < UNIX_RANGE_S[1]
            time_s = stated_s or 0.0
        elif self._options.interval_s:
            time_s = self._previous_s + self._options.interval_s
        elif not cut.starts_snapshot:
            time_s = self._previous_s + len(cut.samples) / rate_hz
        elif stated_s is not None and stated_s + self._shift_s > self._previous_s + least_step_s:
            time_s = stated_s + self._shift_s
        else:
            time_s = self._previous_s + DEFAULT_INTERVAL_S
            self._shift_s = 0.0 if stated_s is None else time_s - stated_s
            self._notes.say("Snapshots with no time of their own were placed 10 minutes apart (--interval).")
        self._previous_s = time_s
        return time_s


def _open_channel(path: Path, options: VibrationOptions, notes: Notes) -> AbstractContextManager[Channel]:
    suffix = path.suffix.lower()
    if suffix in (".wav", ".wave", ".flac"):
        from qapla_datasets.vibration import sound

        return sound.open_channel(path, options)
    if suffix in (".npz", ".npy", ".mat"):
        return array_files.open_channel(path, options)
    return text.open_channel(path, options, notes)
