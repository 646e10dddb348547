"""What the reader of each file format gives: one channel, in the file's unit, a piece at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column, listing, pick
from qapla_datasets.errors import DataError
from qapla_datasets.options import VibrationOptions

MIN_BURST_SAMPLES = 128
PIECE_SAMPLES = 2**14


@dataclass(frozen=True)
class Piece:
    samples: NDArray[np.floating]
    share_read: float
    starts_snapshot: bool = False  # There is a break in time before it.
    time_s: float | None = None  # Of a snapshot's start: Unix seconds, or seconds from any moment.


@dataclass(frozen=True)
class Channel:
    pieces: Iterator[Piece]
    source: str  # Which column, channel or variable this is.
    rate_hz: float | None = None
    g_per_unit: float | None = None  # None if it states no unit, and NaN if that is no unit of acceleration.
    full_scale: float | None = None  # In the file's unit.
    at_rest: float | None = None  # The size of the mean of the three axes that it is one of.
    in_snapshots: bool = False  # It is known to hold separate snapshots, not one long recording.


def choose_signal(
    candidates: Sequence[Column], every: Sequence[Column], options: VibrationOptions, noun: str, has_rate: bool
) -> Column:
    """Asks for the rate as well if that will be the next question."""
    if options.column:
        return pick(every, options.column, "--column")
    if len(candidates) != 1:
        also = "" if has_rate or options.rate_hz else "give the samples a second with --rate HZ, and "
        raise DataError(f"{also}say which {noun} holds the vibration with --column:{listing(candidates or every)}")
    return candidates[0]
