"""Finds the vibration among the variables of a NumPy or MATLAB file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from qapla_datasets.columns import Column, phrase
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.timestamps import UNIX_RANGE_S
from qapla_datasets.vibration.array_files import BURST_NAMES, Variable, open_variables
from qapla_datasets.vibration.channel import MIN_BURST_SAMPLES, PIECE_SAMPLES, Channel, Piece, choose_signal

MOST_CHANNELS = 16
RATE_NAME = re.compile(r"(sampl\w* ?(rate|freq\w*)|f ?s|sr|srate|odr)( hz)?|rate hz")
NOT_SIGNALS = {"t", "t_s", "time", "times", "timestamps", "label", "labels", "condition"}


@dataclass(frozen=True)
class Signal:
    name: str
    variable: Variable
    channel: int | None = None  # Of a matrix with a short side. One without holds snapshots.


@contextmanager
def open_channel(path: Path, options: VibrationOptions) -> Iterator[Channel]:
    with open_variables(path) as variables:
        signals = list(_signals(variables))
        if not signals:
            raise DamagedError(f"it holds no vector or matrix with {MIN_BURST_SAMPLES} samples or more")
        columns = [Column(index, signal.name) for index, signal in enumerate(signals)]
        likely = [column for column in columns if column.name == "bursts"] or columns
        rate_hz = None if options.rate_hz else _stated_rate_hz(variables)
        signal = signals[choose_signal(likely, columns, options, "variable", bool(rate_hz)).index]
        in_snapshots = len(signal.variable.shape) == 2 and signal.channel is None
        g_per_count, range_g = _scalar(variables, "g_per_count"), _scalar(variables, "range_g")
        yield Channel(
            _snapshots(signal, variables.get("t_s"), options) if in_snapshots else _samples(signal),
            f"variable {signal.name}",
            rate_hz=rate_hz,
            g_per_unit=g_per_count or (1.0 if signal.name in BURST_NAMES else None),
            full_scale=range_g and range_g / (g_per_count or 1),
            in_snapshots=in_snapshots,
        )


def _signals(variables: Mapping[str, Variable]) -> Iterator[Signal]:
    for name, variable in variables.items():
        shape = variable.shape
        if name in BURST_NAMES:
            yield Signal(name, variable)
        elif len(shape) > 2 or max(shape) < MIN_BURST_SAMPLES or name.rpartition(".")[2].casefold() in NOT_SIGNALS:
            continue
        elif len(shape) == 2 and min(shape) <= MOST_CHANNELS:
            yield from (Signal(f"{name}:{channel + 1}", variable, channel) for channel in range(min(shape)))
        else:
            yield Signal(name, variable)


def _stated_rate_hz(variables: Mapping[str, Variable]) -> float | None:
    """A bare `rate` may be the shaft's, so it counts only when there is no other."""
    names = [name for name in variables if RATE_NAME.fullmatch(phrase(name.rpartition(".")[2]))] or ["rate"]
    return _scalar(variables, names[0]) if len(names) == 1 else None


def _scalar(variables: Mapping[str, Variable], name: str) -> float | None:
    if name not in variables:
        return None
    if variables[name].shape != (1,) or not 0 < (value := float(variables[name].whole()[0])) < np.inf:
        raise DamagedError(f"its {name} must be one number above zero")
    return value


def _samples(signal: Signal) -> Iterator[Piece]:
    shape = signal.variable.shape
    if len(shape) > 2:
        raise DamagedError(f"its {signal.name} must be bursts by samples, but has {len(shape)} axes")
    if shape[0] < shape[-1]:
        row = next(islice(signal.variable.read(1), signal.channel, None))[0]
        blocks = (row[at : at + PIECE_SAMPLES] for at in range(0, len(row), PIECE_SAMPLES))
    else:
        blocks = (
            block.reshape(len(block), -1)[:, signal.channel or 0] for block in signal.variable.read(PIECE_SAMPLES)
        )
    for count, block in enumerate(blocks, 1):
        yield Piece(block.astype(np.float64), min(1.0, count * PIECE_SAMPLES / max(shape)))


def _snapshots(signal: Signal, start_times: Variable | None, options: VibrationOptions) -> Iterator[Piece]:
    rows, columns = signal.variable.shape
    by_row = signal.name in BURST_NAMES or rows < MIN_BURST_SAMPLES or options.burst_samples == columns
    if not by_row and columns >= MIN_BURST_SAMPLES and options.burst_samples != rows:
        raise DataError(f"say whether rows or columns of {signal.name} are bursts: --burst {columns} or --burst {rows}")
    count = rows if by_row else columns
    times_s = start_times.whole().astype(np.float64) if start_times else None
    if times_s is not None and (times_s.shape != (count,) or not np.all(np.abs(times_s) < UNIX_RANGE_S[1])):
        raise DamagedError(f"its t_s must hold a time in seconds for each of the {count} bursts")
    snapshots = (block[0] for block in signal.variable.read(1)) if by_row else signal.variable.whole().T
    for index, snapshot in enumerate(snapshots):
        time_s = None if times_s is None else float(times_s[index])
        yield Piece(snapshot.astype(np.float64), (index + 1) / count, starts_snapshot=True, time_s=time_s)
