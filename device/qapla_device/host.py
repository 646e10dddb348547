"""The PC port, with the memory that it needs and the cipher that it borrows from Python."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from types import TracebackType
from typing import Any, Protocol

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from numpy.typing import ArrayLike, NDArray

from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError

FLASH_BYTES = 3 << 20  # The boards' data partition.
ALIGNMENT_BYTES = 16


class Machine(Protocol):
    rate_hz: float
    range_g: float

    def burst(self, time_s: float, divisor: int) -> ArrayLike:
        """Samples in g, as many as a full burst's over `divisor`."""


def _cipher(key: Any) -> AESCCM:
    return AESCCM(ffi.buffer(key, lib.QAPLA_KEY_BYTES)[:], lib.QAPLA_TAG_BYTES)


def _seal(_: Any, key: Any, nonce: Any, plain: Any, length: int, sealed: Any) -> bool:
    text = _cipher(key).encrypt(ffi.buffer(nonce, lib.QAPLA_NONCE_BYTES)[:], ffi.buffer(plain, length)[:], None)
    ffi.memmove(sealed, text, len(text))
    return True


def _open(_: Any, key: Any, nonce: Any, sealed: Any, length: int, plain: Any) -> bool:
    text = ffi.buffer(sealed, length + lib.QAPLA_TAG_BYTES)[:]
    try:
        ffi.memmove(plain, _cipher(key).decrypt(ffi.buffer(nonce, lib.QAPLA_NONCE_BYTES)[:], text, None), length)
    except InvalidTag:
        return False
    return True


def _by_axis(samples_g: ArrayLike) -> NDArray[np.float32]:
    """One row for each axis, from samples of one axis or of three, in rows or in columns."""
    with np.errstate(over="ignore"):  # Too large becomes infinite, which the node reports.
        rows = np.atleast_2d(np.asarray(samples_g, np.float32))
    if len(rows) not in (1, lib.QAPLA_AXES):
        rows = rows.T
    if rows.ndim != 2 or len(rows) not in (1, lib.QAPLA_AXES):
        raise DeviceError(f"a burst has one axis or three, not the shape {np.shape(samples_g)}")
    return np.ascontiguousarray(rows)


class Host:
    """`board` is the qapla_host. `transmit` gets each qapla_transmission, and returns the answer, if one comes."""

    def __init__(
        self, transmit: Callable[[Any], bytes | None], seed: int = 0, memory_bytes: int = 0, flash_bytes: int = 0
    ) -> None:
        self.board: Any = ffi.new("qapla_host *")
        self._transmit = transmit
        self._callbacks: list[Any] = []
        self._failure: BaseException | None = None
        self._samples: Any = None
        self._mounting: tuple[Machine, float]
        self._feel = ffi.callback(ffi.typeof(self.board.feel), self._feel_machine, onerror=self._on_error)

        self.board.memory_bytes = memory_bytes or lib.qapla_node_memory_bytes()
        self._memory = ffi.new("char[]", self.board.memory_bytes + ALIGNMENT_BYTES - 1)
        self.board.memory = self._memory + -int(ffi.cast("uintptr_t", self._memory)) % ALIGNMENT_BYTES
        self.flash = np.full(flash_bytes or FLASH_BYTES, 0xFF, np.uint8)
        self.erase_counts = np.zeros(self.flash.size // lib.QAPLA_FLASH_SECTOR_BYTES, np.uint32)
        self.board.flash.size_bytes = self.flash.size
        self.board.flash.bytes = ffi.from_buffer("uint8_t[]", self.flash)
        self.board.flash.erase_counts = ffi.from_buffer("uint32_t[]", self.erase_counts)

        lib.qapla_host_connect(self.board, seed)
        self.board.port.board.firmware_version = [int(part) for part in version("qapla").split(".")[:3]]
        self.bind(self.board.air, transmit=self._on_air)
        self.bind(self.board.port.cipher, seal=_seal, open=_open)

    def bind(self, struct: Any, **functions: Callable[..., object]) -> None:
        """Fills a struct's function pointers from Python."""
        for name, function in functions.items():
            self._callbacks.append(ffi.callback(ffi.typeof(getattr(struct, name)), function, onerror=self._on_error))
            setattr(struct, name, self._callbacks[-1])

    def _on_error(self, _kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        self._failure = self._failure or error.with_traceback(traceback)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Calls the core. An exception in a callback cannot pass through C, so it is raised afterwards."""
        result = function(*arguments)
        if self._failure:
            failure, self._failure = self._failure, None
            raise failure
        return result

    def _on_air(self, _: Any, transmission: Any, reply: Any) -> bool:
        answer = self._transmit(transmission)
        if answer is not None:
            reply.bytes[0 : len(answer)], reply.length = answer, len(answer)
        return answer is not None

    def boot(self, cause: int) -> Any:
        return self.call(lib.qapla_host_boot, self.board, cause)

    def set_burst(self, samples_g: ArrayLike | None, rate_hz: float, range_g: float | None = None) -> None:
        """What the accelerometer gives from now on. None is one that does not answer."""
        self.board.sensor_status = lib.QAPLA_READING_NO_ANSWER if samples_g is None else lib.QAPLA_READING_OK
        if samples_g is not None:
            rows = _by_axis(samples_g)
            self._samples = ffi.from_buffer("float[]", rows)
            self.board.burst = (self._samples, rows.shape[1], rate_hz, range_g or 0, len(rows))

    @contextmanager
    def mounted_on(self, machine: Machine, time_s: float) -> Iterator[None]:
        """Meanwhile the accelerometer gives what the node asks of this machine, at this time."""
        self._mounting, self.board.feel = (machine, time_s), self._feel
        try:
            yield
        finally:
            self.board.feel = ffi.NULL

    def _feel_machine(self, divisor: int) -> None:
        machine, time_s = self._mounting
        self.set_burst(machine.burst(time_s, divisor), machine.rate_hz, machine.range_g)

    def set_probe(
        self, moisture: float | None, temperature_c: float | None = None, deeper: Sequence[float | None] = ()
    ) -> None:
        spare = lib.QAPLA_PROBE_DEPTHS - 1 - len(deeper)
        if spare < 0:
            raise DeviceError(f"a node reads at most {lib.QAPLA_PROBE_DEPTHS} depths, not {1 + len(deeper)}")
        values = [math.nan if value is None else value for value in (moisture, temperature_c, *deeper, *[None] * spare)]
        self.board.sensor_status = lib.QAPLA_READING_OK
        self.board.probe = (*values[:2], values[2:])
