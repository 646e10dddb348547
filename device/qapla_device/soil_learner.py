"""The soil learner by itself, without the node round it, so that it can be ablated and probed."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from qapla_device import parts
from qapla_device.core import ffi, lib
from qapla_device.results import SoilResult

VARIANTS = ("as_shipped", "untrained", "no_attention")


def _constant(name: str) -> int:
    return int(getattr(lib, f"QAPLA_SOIL_{name.upper()}"))


class Learner:
    def __init__(
        self, *, seed: int = 0, variant: str = "as_shipped", unit: str = "raw", field_capacity: float = 0
    ) -> None:
        self._memory = ffi.new("uint8_t[]", lib.qapla_soil_memory_bytes())
        config = ffi.new(
            "qapla_soil_config *", {"seed": seed, "variant": _constant(variant), "unit": _constant(f"unit_{unit}")}
        )
        config.field_capacity = field_capacity
        self.core = lib.qapla_soil_init(self._memory, len(self._memory), config)

    def observe(
        self,
        moisture: float,
        temperature_c: float = math.nan,
        elapsed_s: float = 3600,
        *,
        effort: str = "full",
        deeper_moisture: Sequence[float] = (),
    ) -> SoilResult:
        effort_code = getattr(lib, f"QAPLA_EFFORT_{effort.upper()}")
        fields = [elapsed_s, moisture, temperature_c, effort_code, len(deeper_moisture), list(deeper_moisture)]
        reading = ffi.new("qapla_soil_reading *", fields)
        return SoilResult.from_core(lib.qapla_soil_observe(self.core, reading))

    def observe_hourly(self, moisture: Iterable[float], temperature_c: float = math.nan) -> list[SoilResult]:
        return [self.observe(value, temperature_c) for value in moisture]

    def status(self) -> SoilResult:
        return SoilResult.from_core(lib.qapla_soil_status(self.core))

    def set_refill_point(self, moisture: float) -> bool:
        return bool(lib.qapla_soil_set_refill_point(self.core, moisture))

    def accept_as_normal(self) -> None:
        lib.qapla_soil_accept_as_normal(self.core)

    def learn_again(self) -> None:
        lib.qapla_soil_learn_again(self.core)

    @property
    def multiply_adds(self) -> int:
        return int(lib.qapla_soil_multiply_adds(self.core))

    def parts(self) -> dict[int, Any]:
        """Writable views, by tag, of all that a checkpoint holds besides the journal."""
        return parts.views(lib.qapla_soil_part, self.core)

    def retained(self) -> Any:
        """A writable view of what deep sleep keeps."""
        size = ffi.new("size_t *")
        return ffi.buffer(lib.qapla_soil_retained(self.core, size), size[0])

    def checkpoint(self) -> bytes:
        return parts.written(lib.qapla_soil_save, self.core)

    def journal(self) -> bytes:
        return parts.written(lib.qapla_soil_write_journal, self.core)

    def resume(self, checkpoint: bytes, journal: bytes = b"") -> bool:
        """For a learner that has read nothing. False if it has to commission afresh."""
        usable = parts.read_with(lib.qapla_soil_load, self.core, checkpoint)
        parts.read_with(lib.qapla_soil_resume, self.core, journal)
        return bool(usable)
