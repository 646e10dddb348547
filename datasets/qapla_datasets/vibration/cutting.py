"""Cuts a stream of samples into bursts, holding little more than one in memory."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.notes import Notes
from qapla_datasets.vibration.channel import MIN_BURST_SAMPLES, Piece

MAX_BURST_SAMPLES = 2**22
LONGEST_LONE_SNAPSHOT = 2**15


def default_burst_samples(rate_hz: float) -> int:
    """A second or two, within what a node takes."""
    return int(np.clip(2 ** np.ceil(np.log2(rate_hz)), 256, LONGEST_LONE_SNAPSHOT))


def cut_into_bursts(
    pieces: Iterable[Piece], burst_samples: int | None, rate_hz: float, whole: bool, notes: Notes
) -> Iterator[Piece]:
    """Without `burst_samples`, a snapshot is one burst if it is short, or if `whole` says so."""
    longest = 0
    for snapshot in _snapshots(pieces):
        held, ended = _take(snapshot, MAX_BURST_SAMPLES if whole and not burst_samples else LONGEST_LONE_SNAPSHOT)
        if not burst_samples and not ended and whole:
            raise DataError(
                f"it is past the limit of {MAX_BURST_SAMPLES:,} samples for one burst. Pass --burst SAMPLES"
            )
        held_samples = sum(len(piece.samples) for piece in held)
        length = burst_samples or (max(held_samples, MIN_BURST_SAMPLES) if ended else default_burst_samples(rate_hz))
        if not (burst_samples or whole) and length > 2 * default_burst_samples(rate_hz):
            notes.say("A short recording is taken as one snapshot (--burst cuts it up).")
        total = yield from _cut(chain(held, snapshot), length, held[0].time_s)
        notes.count("Samples left over after the last whole burst", times=total % length)
        longest = max(longest, total)
    if longest < MIN_BURST_SAMPLES:
        raise DamagedError(f"a burst needs at least {MIN_BURST_SAMPLES} samples in a row, and it holds {longest}")
    if burst_samples and longest < burst_samples:
        raise DamagedError(f"it holds {longest:,} samples in a row, fewer than --burst {burst_samples}")


def _snapshots(pieces: Iterable[Piece]) -> Iterator[Iterator[Piece]]:
    count = 0

    def snapshot_number(piece: Piece) -> int:
        nonlocal count
        count += piece.starts_snapshot
        return count

    return (snapshot for _, snapshot in groupby(pieces, snapshot_number))


def _take(pieces: Iterator[Piece], most_samples: int) -> tuple[list[Piece], bool]:
    """Pieces until they hold more than so many samples, and whether they ran out first."""
    taken, samples = [], 0
    for piece in pieces:
        taken.append(piece)
        samples += len(piece.samples)
        if samples > most_samples:
            return taken, False
    return taken, True


def _cut(pieces: Iterable[Piece], length: int, time_s: float | None) -> Generator[Piece, None, int]:
    """Returns how many samples there were."""
    held: list[NDArray[np.floating]] = []
    total = used = 0
    for piece in pieces:
        held.append(piece.samples)
        total += len(piece.samples)
        if total - used >= length:
            *bursts, rest = np.split(np.concatenate(held), range(length, total - used + 1, length))
            for samples in bursts:
                yield Piece(samples, piece.share_read, used == 0, time_s)
                used += length
            held = [rest]
    return total
