"""The numeric variables of NumPy and MATLAB files."""

import io
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from qapla_datasets.errors import DataError, as_damage

DAMAGED = "it is damaged, or not what its name says"
NUMPY_ERRORS = (ValueError, EOFError, zipfile.BadZipFile, zlib.error, tokenize.TokenError, RuntimeError)
REAL_KINDS = "iuf"
MAX_UNPACKED_BYTES = 400 * 10**6
MATLAB_HEADER_BYTES, MATLAB_COMPRESSED = 128, 15
BURST_NAMES = ("bursts", "bursts_2", "bursts_3")  # One for each axis, as `qapla capture` saves them.


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]  # Without axes of length 1, but for a single row of `bursts`.
    read: Callable[[int], Iterator[NDArray[Any]]]  # Blocks of so many entries along the first axis.

    def whole(self) -> NDArray[Any]:
        return next(self.read(self.shape[0]))


def _shape(name: str, stored_shape: tuple[int, ...]) -> tuple[int, ...]:
    if name in BURST_NAMES and len(stored_shape) == 2:
        return stored_shape
    return tuple(length for length in stored_shape if length != 1) or (1,)


def _in_memory(name: str, values: NDArray[Any]) -> Variable:
    shaped = values.reshape(_shape(name, values.shape))
    return Variable(shaped.shape, lambda count: (shaped[at : at + count] for at in range(0, len(shaped), count)))


def _streamed(name: str, open_stored: Callable[[], IO[bytes]]) -> Variable | None:
    """One .npy, which np.load would read into memory whole."""

    def read_header(stored: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
        version = npy.read_magic(stored)
        return npy.read_array_header_1_0(stored) if version == (1, 0) else npy.read_array_header_2_0(stored)

    with open_stored() as stored:
        stored_shape, by_column, dtype = read_header(stored)
    if dtype.kind not in REAL_KINDS or 0 in stored_shape:
        return None
    shape = _shape(name, stored_shape)

    def read(count: int) -> Iterator[NDArray[Any]]:
        with as_damage(DAMAGED, *NUMPY_ERRORS), open_stored() as stored:
            if by_column:
                yield from _in_memory(name, npy.read_array(stored)).read(count)
                return
            read_header(stored)
            for at in range(0, shape[0], count):
                block_shape = (min(count, shape[0] - at), *shape[1:])
                yield np.frombuffer(stored.read(math.prod(block_shape) * dtype.itemsize), dtype).reshape(block_shape)

    return Variable(shape, read)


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


def _matlab_variables(path: Path) -> Iterator[tuple[str, Variable]]:
    from scipy.io.matlab import loadmat, matfile_version

    def flatten(name: str, value: object) -> Iterator[tuple[str, Variable]]:
        if isinstance(value, Mapping):
            for field, inner in value.items():
                yield from flatten(f"{name}.{field}".lstrip("."), inner)
        elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
            for number, inner in enumerate(value, 1):
                yield from flatten(f"{name}.{number}", inner)
        elif (values := np.asarray(value)).dtype.kind in REAL_KINDS and values.size:
            yield name, _in_memory(name, values)

    # SciPy has no one error for a damaged file.
    with path.open("rb") as stored, as_damage("it is damaged, or not a MATLAB file", Exception):
        if matfile_version(stored)[0] > 1:
            raise DataError("it is in MATLAB's 7.3 format. Save it again with save(..., '-v7')")
        if _unpacked_bytes(stored) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
            raise DataError(f"unpacked, it is over the limit of {limit}. Save it with '-nocompression', or as NPY")
        content = loadmat(stored, simplify_cells=True)
    return flatten("", {name: value for name, value in content.items() if not name.startswith("__")})


@contextmanager
def open_variables(path: Path) -> Iterator[dict[str, Variable]]:
    """Fields of MATLAB structures are named as in `bearing.gs`."""
    if path.suffix.lower() == ".mat":
        yield dict(_matlab_variables(path))
        return
    with ExitStack() as stack:
        with as_damage(DAMAGED, *NUMPY_ERRORS):
            openers: dict[str, Callable[[], IO[bytes]]] = {"array": lambda: path.open("rb")}
            if path.suffix.lower() == ".npz":
                archive = stack.enter_context(zipfile.ZipFile(path))
                members = [name for name in archive.namelist() if name.endswith(".npy")]
                openers = {name.removesuffix(".npy"): partial(archive.open, name) for name in members}
            variables = {name: _streamed(name, opener) for name, opener in openers.items()}
        yield {name: variable for name, variable in variables.items() if variable}
