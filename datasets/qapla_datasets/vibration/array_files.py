"""Vibration among the variables of a NumPy or MATLAB file."""

import io
import math
import re
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from qapla_datasets.columns import Column, phrase
from qapla_datasets.errors import DamagedError, DataError, as_damage
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.readers import Values
from qapla_datasets.tables.timestamps import UNIX_RANGE_S
from qapla_datasets.units import headed_g
from qapla_datasets.vibration.channel import MIN_BURST_SAMPLES, PIECE_SAMPLES, Channel, Piece, choose_signal

NUMPY_ERRORS = (ValueError, EOFError, zipfile.BadZipFile, zlib.error, tokenize.TokenError, RuntimeError)
REAL_KINDS = "iuf"
MAX_UNPACKED_MB, MOST_CHANNELS = 400, 16
MATLAB_HEADER_BYTES, MATLAB_COMPRESSED = 128, 15
BURST_NAMES = ("bursts", "bursts_2", "bursts_3")  # One for each axis, as `qapla capture` saves them.
RATE_NAME = re.compile(r"(sampl\w* ?(rate|freq\w*)|f ?s|sr|srate|odr)( hz)?|rate hz")
NOT_SIGNALS = {"t", "t_s", "time", "times", "timestamps", "label", "labels", "condition"}


class Variable(NamedTuple):
    shape: tuple[int, ...]  # Without axes of length 1, but for a single row of `bursts`.
    read: Callable[[int], Iterator[Values]]  # Blocks of so many entries along the first axis.

    def whole(self) -> Values:
        return next(self.read(self.shape[0]))


@contextmanager
def open_channel(path: Path, options: VibrationOptions) -> Iterator[Channel]:
    with as_damage("it is damaged, or not what its name says", *NUMPY_ERRORS), ExitStack() as stack:
        variables = dict(_matlab_variables(path) if path.suffix.lower() == ".mat" else _numpy_variables(path, stack))
        if not (signals := list(_signals(variables))):
            raise DamagedError(f"it holds no vector or matrix with {MIN_BURST_SAMPLES} samples or more")
        columns = [Column(index, name) for index, (name, _, _) in enumerate(signals)]
        likely = [column for column in columns if column.name == "bursts"] or columns
        # A bare `rate` may be the shaft's, so it counts only when there is no other.
        rates = [name for name in variables if RATE_NAME.fullmatch(phrase(name.rpartition(".")[2]))] or ["rate"]
        rate_hz = _scalar(variables, rates[0]) if len(rates) == 1 and not options.rate_hz else None
        column = choose_signal(likely, columns, options, "variable", bool(rate_hz))
        name, variable, channel = signals[column.index]
        if len(variable.shape) > 2:
            raise DamagedError(f"its {name} must be bursts by samples, but has {len(variable.shape)} axes")
        g_per_count, range_g = _scalar(variables, "g_per_count"), _scalar(variables, "range_g")
        named_g = None if options.g_per_unit else headed_g(Column(column.index, name.rpartition(".")[2]))
        in_snapshots = len(variable.shape) == 2 and channel is None
        yield Channel(
            _snapshots(name, variables, options.burst_samples) if in_snapshots else _samples(variable, channel or 0),
            f"variable {name}",
            rate_hz=rate_hz,
            g_per_unit=g_per_count or (1.0 if name in BURST_NAMES else named_g),
            full_scale=range_g and range_g / (g_per_count or 1),
            in_snapshots=in_snapshots,
        )


def _signals(variables: Mapping[str, Variable]) -> Iterator[tuple[str, Variable, int | None]]:
    """A matrix with a short side gives one for each channel. Any other matrix holds snapshots."""
    for name, variable in variables.items():
        shape, field = variable.shape, name.rpartition(".")[2].casefold()
        is_signal = len(shape) <= 2 and max(shape) >= MIN_BURST_SAMPLES and field not in NOT_SIGNALS
        if name in BURST_NAMES or (is_signal and (len(shape) == 1 or min(shape) > MOST_CHANNELS)):
            yield name, variable, None
        elif is_signal:
            yield from ((f"{name}:{channel + 1}", variable, channel) for channel in range(min(shape)))


def _scalar(variables: Mapping[str, Variable], name: str) -> float | None:
    if name not in variables:
        return None
    if variables[name].shape != (1,) or not 0 < (value := float(variables[name].whole()[0])) < np.inf:
        raise DamagedError(f"its {name} must be one number above zero")
    return value


def _samples(variable: Variable, channel: int) -> Iterator[Piece]:
    if variable.shape[0] < variable.shape[-1]:
        variable, channel = _in_memory("", next(islice(variable.read(1), channel, None))), 0
    for count, block in enumerate(variable.read(PIECE_SAMPLES), 1):
        samples = block.reshape(len(block), -1)[:, channel].astype(np.float64)
        yield Piece(samples, min(1.0, count * PIECE_SAMPLES / variable.shape[0]))


def _snapshots(name: str, variables: Mapping[str, Variable], burst_samples: int | None) -> Iterator[Piece]:
    rows, columns = variables[name].shape
    by_row = name in BURST_NAMES or rows < MIN_BURST_SAMPLES or burst_samples == columns
    if not by_row and columns >= MIN_BURST_SAMPLES and burst_samples != rows:
        raise DataError(f"say whether rows or columns of {name} are bursts: --burst {columns} or --burst {rows}")
    count = rows if by_row else columns
    times_s = variables["t_s"].whole().astype(np.float64) if "t_s" in variables else None
    if times_s is not None and (times_s.shape != (count,) or not np.all(np.abs(times_s) < UNIX_RANGE_S[1])):
        raise DamagedError(f"its t_s must hold a time in seconds for each of the {count} bursts")
    for index, snapshot in enumerate(variables[name].read(1) if by_row else variables[name].whole().T):
        time_s = None if times_s is None else float(times_s[index])
        yield Piece(snapshot.ravel().astype(np.float64), (index + 1) / count, starts_snapshot=True, time_s=time_s)


def _squeezed(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape if name in BURST_NAMES and len(shape) == 2 else tuple(each for each in shape if each != 1) or (1,)


def _in_memory(name: str, values: Values) -> Variable:
    shaped = values.reshape(_squeezed(name, values.shape))
    return Variable(shaped.shape, lambda count: (shaped[at : at + count] for at in range(0, len(shaped), count)))


def _numpy_variables(path: Path, stack: ExitStack) -> Iterator[tuple[str, Variable]]:
    """Each .npy is streamed, since np.load would read it into memory whole."""

    def read_header(stored: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
        return (npy.read_array_header_1_0 if npy.read_magic(stored) == (1, 0) else npy.read_array_header_2_0)(stored)

    def read(member: Path | zipfile.Path, shape: tuple[int, ...], count: int) -> Iterator[Values]:
        with member.open("rb") as stored:
            _, by_column, dtype = read_header(stored)
            whole = np.frombuffer(stored.read(), dtype).reshape(shape, order="F") if by_column else None
            for at in range(0, shape[0], count):
                block = (min(count, shape[0] - at), *shape[1:])
                if whole is None:
                    yield np.frombuffer(stored.read(math.prod(block) * dtype.itemsize), dtype).reshape(block)
                else:
                    yield whole[at : at + count]

    members: dict[str, Path | zipfile.Path] = {"array": path}
    if path.suffix.lower() == ".npz":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = {name[:-4]: zipfile.Path(archive, name) for name in archive.namelist() if name.endswith(".npy")}
    for name, member in members.items():
        with member.open("rb") as stored:
            shape, _, dtype = read_header(stored)
        if dtype.kind in REAL_KINDS and 0 not in shape:
            yield name, Variable(_squeezed(name, shape), partial(read, member, _squeezed(name, shape)))


def _matlab_variables(path: Path) -> Iterator[tuple[str, Variable]]:
    """Fields of structures are named as in `bearing.gs`."""
    from scipy.io.matlab import loadmat, matfile_version

    def flatten(name: str, value: object) -> Iterator[tuple[str, Variable]]:
        if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
            value = dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            for field, inner in value.items():
                yield from flatten(f"{name}.{field}".lstrip("."), inner)
        elif (values := np.asarray(value)).dtype.kind in REAL_KINDS and values.size:
            yield name, _in_memory(name, values)

    # SciPy has no one error for a damaged file.
    with path.open("rb") as stored, as_damage("it is damaged, or not a MATLAB file", Exception):
        if matfile_version(stored)[0] > 1:
            raise DataError("it is in MATLAB's 7.3 format. Save it again with save(..., '-v7')")
        if _unpacked_bytes(stored) > MAX_UNPACKED_MB * 10**6:
            raise DataError(f"unpacked, it is over the limit of {MAX_UNPACKED_MB} MB. Save it with '-nocompression'")
        content = loadmat(stored, simplify_cells=True)
    return flatten("", {name: value for name, value in content.items() if not name.startswith("__")})


def _unpacked_bytes(stored: IO[bytes]) -> int:
    """Of a MATLAB file's compressed variables, each of which starts with its size."""
    order, total = {b"IM": "<", b"MI": ">"}.get(stored.read(MATLAB_HEADER_BYTES)[-2:]), 0
    while order and len(tag := stored.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        opening = stored.read(min(size, 1024))
        if kind == MATLAB_COMPRESSED:
            total += struct.unpack(f"{order}II", zlib.decompressobj().decompress(opening, 8))[1]
        stored.seek(size - len(opening), io.SEEK_CUR)
    return total
