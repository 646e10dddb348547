"""The core under qemu, called from Python much as `lib` is."""

import bisect
import struct
import subprocess
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from benchmarks.xtensa import toolchain
from qapla_device.core import ffi

WRITE, READ, CALL = range(3)
RETURNED_STRUCT_BYTES = 64
INTERNAL_BYTES, PSRAM_BYTES = 4 << 20, 12 << 20  # Two parts of serve.c's heap; roomier than the chip's, for tests.


@dataclass(frozen=True)
class Call:
    """What one call returned, and what it cost."""

    returned: bytes
    instructions: int
    overlapped_instructions: int  # that a second core would have run meanwhile
    psram_read_bytes: int
    psram_written_bytes: int
    instructions_at: dict[int, int]

    @property
    def word(self) -> int:
        return int.from_bytes(self.returned[:4], "little")

    @property
    def longest_path_instructions(self) -> int:
        return self.instructions - self.overlapped_instructions

    @property
    def psram_bytes(self) -> int:
        return self.psram_read_bytes + self.psram_written_bytes

    def value(self, c_type: str) -> Any:
        return unpack(c_type, self.returned)


def unpack(c_type: str, data: bytes) -> Any:
    """A value without pointers or sizes, which the PC lays out as the chip does."""
    value = ffi.new(f"{c_type} *")
    ffi.memmove(value, data, ffi.sizeof(c_type))
    return value[0]


def pack(c_type: Any, value: Any) -> bytes:
    """Lays a value out for the chip, where a pointer or a size is four bytes. Members left out are zero."""
    if c_type.kind in ("pointer", "function") or c_type.cname == "size_t":
        return struct.pack("<I", value or 0)
    if c_type.kind != "struct":
        return bytes(ffi.buffer(ffi.new(ffi.getctype(c_type, "*"), value)))
    members, data = dict(value or {}), b""
    for name, field in c_type.fields:
        data += bytes(-len(data) % min(4, ffi.alignof(field.type))) + pack(field.type, members.pop(name, None))
    if members:
        raise KeyError(f"{c_type.cname} has no {', '.join(members)}")
    return data + bytes(-len(data) % min(4, ffi.alignof(c_type)))


class Guest:
    """Modelling the cache slows qemu severalfold, so PSRAM traffic is counted only on request."""

    def __init__(self, *, plain_kernels: bool = False, count_psram: bool = False, program: Path | None = None) -> None:
        program = program or toolchain.guest_program(plain_kernels)
        self.symbols = toolchain.symbols(program)
        command = ["qemu-xtensa", "-cpu", "de233_fpu", "-plugin", str(toolchain.counter_plugin()), str(program)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        heap = self.symbols["heap"]
        self._free = {False: range(heap, heap + INTERNAL_BYTES)}
        self._free[True] = range(heap + INTERNAL_BYTES, heap + INTERNAL_BYTES + PSRAM_BYTES)
        if count_psram:
            self.call("declare_psram", heap + INTERNAL_BYTES, PSRAM_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def allocate(self, size: int, *, psram: bool = False) -> int:
        free = self._free[psram]
        if size > len(free):
            raise MemoryError(f"the guest has {len(free)} bytes left, not {size}")
        self._free[psram] = free[size + -size % 16 :]
        return free.start

    def put(self, data: bytes) -> int:
        address = self.allocate(len(data))
        self.write(address, data)
        return address

    def put_struct(self, c_type: str, members: Mapping[str, object]) -> int:
        return self.put(pack(ffi.typeof(c_type), members))

    def write(self, address: int, data: bytes) -> None:
        self._request(WRITE, address, struct.pack("<I", len(data)), data)

    def read(self, address: int, size: int) -> bytes:
        self._request(READ, address, struct.pack("<I", size))
        return self._receive(size)

    def call(self, function: str, *arguments: float) -> Call:
        words = b"".join(struct.pack("<f" if isinstance(value, float) else "<I", value) for value in arguments)
        self._request(CALL, self.symbols[function], words)
        instructions, overlapped, read_bytes, written_bytes = struct.unpack("<4Q", self._receive(32))
        instructions_at: Counter[int] = Counter()
        for address, count in iter(lambda: struct.unpack("<Qq", self._receive(16)), (0, 0)):
            instructions_at[address] += count
        return Call(self._receive(8), instructions, overlapped, read_bytes, written_bytes, instructions_at)

    def call_for_struct(self, function: str, *arguments: float) -> Call:
        """For a function that returns a small struct, which clang has it write through a hidden first argument."""
        result = self.allocate(RETURNED_STRUCT_BYTES)
        call = self.call(function, result, *arguments)
        return replace(call, returned=self.read(result, RETURNED_STRUCT_BYTES))

    def profile(self, call: Call) -> Counter[str]:
        """Instructions by function."""
        starts, names = zip(*sorted((address, name) for name, address in self.symbols.items()), strict=True)
        totals: Counter[str] = Counter()
        for address, count in call.instructions_at.items():
            totals[names[bisect.bisect(starts, address) - 1]] += count
        return totals

    def _request(self, kind: int, address: int, arguments: bytes, data: bytes = b"") -> None:
        assert self._process.stdin
        self._process.stdin.write(struct.pack("<2I32s", kind, address, arguments) + data)
        self._process.stdin.flush()

    def _receive(self, size: int) -> bytes:
        assert self._process.stdout
        data = self._process.stdout.read(size)
        if len(data) < size:
            raise RuntimeError(f"the guest died with status {self._process.wait()}")
        return data
