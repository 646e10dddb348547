"""The forms that a field's bits can take, and the value of each code. None stands for "no value"."""

import math
import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, ClassVar

UNKNOWN = "unknown"
LOOKUP_BITS = 8


@dataclass(frozen=True)
class Form:
    bits: int
    sql_type: ClassVar[str] = "REAL"

    def decode(self, code: int) -> Any:
        raise NotImplementedError

    def decoder(self) -> Callable[[int], Any]:
        """A quicker `decode`, where the values are few enough to list."""
        return [*map(self.decode, range(1 << self.bits))].__getitem__ if self.bits <= LOOKUP_BITS else self.decode


@dataclass(frozen=True)
class Flag(Form):
    """The lowest bit. Any others are spare."""

    bits: int = 1
    sql_type = "INTEGER"

    def decode(self, code: int) -> bool:
        return bool(code & 1)


@dataclass(frozen=True)
class Count(Form):
    wraps: bool = False  # Otherwise it saturates.
    sql_type = "INTEGER"

    def decode(self, code: int) -> int:
        return code


@dataclass(frozen=True)
class Linear(Form):
    steps_per_unit: float
    offset_steps: int = 0
    signed: bool = False
    nullable: bool = False  # Code 0 is "no value".
    largest_code: int | None = None

    def decode(self, code: int) -> float | None:
        if self.nullable and not code:
            return None
        if self.signed and code >> self.bits - 1:
            code -= 1 << self.bits
        if self.largest_code is not None:
            code = min(code, self.largest_code)
        return (code + self.offset_steps) / self.steps_per_unit


@dataclass(frozen=True)
class Log(Form):
    unit: float
    steps_per_octave: int
    rounds_up: bool = False
    spare_bits: int = 0  # High bits that the encoder leaves at zero.

    def decode(self, code: int) -> float | None:
        """To four digits: more would claim a precision that the code lacks."""
        return float(f"{self.unit * (2 ** ((code - 1) / self.steps_per_octave) - 1):.4g}") if code else None


@dataclass(frozen=True)
class Half(Form):
    bits: int = 16

    def decode(self, code: int) -> float | None:
        return _halves()[code]

    def decoder(self) -> Callable[[int], float | None]:
        return _halves().__getitem__


@cache
def _halves() -> tuple[float | None, ...]:
    values = struct.unpack(f"{2**16}e", array("H", range(2**16)))
    return tuple([value if math.isfinite(value) else None for value in values])


@dataclass(frozen=True)
class Code(Form):
    """Members take their codes in order. A code past the last one is the member UNKNOWN, which takes none."""

    names: type[StrEnum]
    nullable: bool = False  # Code 0 is "no value", and the members start at 1.
    sql_type = "TEXT"

    @cached_property
    def members(self) -> tuple[StrEnum | None, ...]:
        return (None,) * self.nullable + tuple(member for member in self.names if member != UNKNOWN)

    def decode(self, code: int) -> StrEnum | None:
        return self.members[code] if code < len(self.members) else self.names(UNKNOWN)


@dataclass(frozen=True)
class Flags(Form):
    """One bit for each member, from the lowest. Bits past the last member are skipped."""

    names: type[StrEnum]
    sql_type = "TEXT"

    def decode(self, code: int) -> tuple[StrEnum, ...]:
        return tuple(member for bit, member in enumerate(self.names) if code >> bit & 1)


@dataclass(frozen=True)
class Version(Form):
    """A byte each for major, minor and patch."""

    bits: int = 24
    sql_type = "TEXT"

    def decode(self, code: int) -> str:
        return f"{code >> 16}.{code >> 8 & 255}.{code & 255}"


@dataclass(frozen=True)
class Array(Form):
    """As many items as `bits` hold, each decoded by its own form."""

    item: Form
    sql_type = "TEXT"

    def decode(self, code: int) -> tuple[Any, ...]:
        bits = self.item.bits
        return tuple([self.item.decode(code >> at & (1 << bits) - 1) for at in range(self.bits - bits, -1, -bits)])
