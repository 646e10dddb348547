"""The vibration learner by itself, without the node round it, so that it can be ablated and probed."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qapla_device import parts
from qapla_device.core import ffi, lib
from qapla_device.core_values import enum_names
from qapla_device.errors import DeviceError
from qapla_device.results import VibrationResult
from qapla_device.settings import Settings

ABLATIONS = ("as_shipped", "frozen_after_commissioning", "untrained", "equal_weights")
SYMPTOMS = [enum_names("qapla_symptom", "QAPLA_SYMPTOM_")[index] for index in range(lib.QAPLA_SYMPTOMS)]
TERMS = [enum_names("qapla_term", "QAPLA_TERM_")[index] for index in range(lib.QAPLA_TERMS)]


def _constant(name: str) -> int:
    return int(getattr(lib, f"QAPLA_VIBRATION_{name.upper()}"))


@dataclass(frozen=True, slots=True)
class Nameplate:
    """What the owner may say of a machine. 0 is "not given"."""

    rpm: tuple[float, float] = (0, 0)  # A drive's range, or the rated speed twice.
    power_kw: float = 0
    mounting: str = "rigid"  # Or "flexible".
    zone_limits_mm_s: tuple[float, float, float] = (0, 0, 0)  # Where B, C and D begin.
    machine: str = "auto"

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """From the settings `rpm`, `machine`, `power_kw`, `mounting` and `zone_limits`."""
        resolved = lib.qapla_settings_resolved(settings.applied_to())
        plate = resolved.nameplate
        if problem := lib.qapla_nameplate_problem(ffi.new("qapla_nameplate *", plate)):
            raise DeviceError(ffi.string(problem).decode())
        mounting = "flexible" if plate.mounting == _constant("mounting_flexible") else "rigid"
        limits, machine = tuple(plate.zone_limits_mm_s), settings.resolved()["machine"]
        return cls((plate.min_rpm, plate.max_rpm), plate.power_kw, mounting, limits, machine)

    def limits_mm_s(self) -> list[float]:
        """Where zones B, C and D begin, by the standard or by the owner's word."""
        limits = ffi.new("float[]", lib.QAPLA_ZONE_LIMITS)
        lib.qapla_zone_limits(ffi.new("qapla_nameplate *", self.to_core()), limits)
        return list(limits)

    def to_core(self) -> dict[str, object]:
        return {
            "min_rpm": self.rpm[0],
            "max_rpm": self.rpm[1],
            "power_kw": self.power_kw,
            "mounting": _constant(f"mounting_{self.mounting}"),
            "zone_limits_mm_s": self.zone_limits_mm_s,
            "machine": _constant(f"machine_{self.machine}"),
        }


class Curves(NamedTuple):
    """RMS levels of the first axis."""

    hz: NDArray[np.float64]
    spectrum_g: NDArray[np.float64]
    envelope_g: NDArray[np.float64]


class Learner:
    def __init__(
        self,
        rate_hz: float,
        *,
        learn_bursts: int = 0,
        seed: int = 0,
        ablation: str = "as_shipped",
        nameplate: Nameplate | None = None,
        weights: ArrayLike | None = None,  # Another fit: for each term, its offset and a weight for each symptom.
    ) -> None:
        self.rate_hz = rate_hz
        self._memory = ffi.new("uint8_t[]", lib.qapla_vibration_memory_bytes())
        config = {
            "seed": seed,
            "commissioning_bursts": learn_bursts,
            "ablation": _constant(ablation),
            "nameplate": (nameplate or Nameplate()).to_core(),
        }
        if weights is not None:
            self._weights = np.array(weights, np.float32).reshape(len(TERMS), 1 + len(SYMPTOMS))
            config["weights"] = ffi.from_buffer("qapla_term_weights[]", self._weights)
        self.core = lib.qapla_vibration_init(
            self._memory, len(self._memory), ffi.new("qapla_vibration_config *", config)
        )
        self._result = ffi.new("qapla_vibration_result *")

    def _burst(self, samples_g: ArrayLike | None, range_g: float) -> tuple[Any, object]:
        """The second item keeps the samples alive."""
        burst = ffi.new("qapla_vibration_burst *", {"rate_hz": self.rate_hz, "range_g": range_g})
        if samples_g is None:
            return burst, None
        axes = np.atleast_2d(np.ascontiguousarray(samples_g, np.float32))
        if axes.ndim > 2 or len(axes) > lib.QAPLA_VIBRATION_MAX_AXES:
            raise ValueError(f"a burst is one row of samples for each of up to three axes, not {axes.shape}")
        burst.samples_g, *others = (ffi.from_buffer("float[]", axis) for axis in axes)
        burst.other_axes_g, burst.sample_count = others, axes.shape[1]
        return burst, axes

    def observe(
        self, samples_g: ArrayLike | None, elapsed_s: float = 600, *, range_g: float = 0, effort: str = "full"
    ) -> VibrationResult:
        """The samples are one axis, or a row for each of up to three. The node learns from the first."""
        burst, _samples = self._burst(samples_g, range_g)
        burst.elapsed_s, burst.effort = elapsed_s, getattr(lib, f"QAPLA_EFFORT_{effort.upper()}")
        lib.qapla_vibration_observe(self.core, burst, self._result)
        return VibrationResult.from_core(self._result)

    def analyze(self, samples_g: ArrayLike, *, range_g: float = 0) -> tuple[VibrationResult, Curves]:
        """For a learner that has read nothing: what one recording shows without a baseline."""
        burst, _samples = self._burst(samples_g, range_g)
        lines = ffi.new("qapla_vibration_lines *")
        lib.qapla_vibration_analyze(self.core, burst, self._result, lines)
        spectrum_g, envelope_g = (
            np.sqrt(lines.bins_a_line * np.array(ffi.unpack(powers, lines.bins) if lines.bins else []))
            for powers in (lines.spectrum, lines.envelope)
        )
        curves = Curves(lines.bin_hz * np.arange(lines.bins, dtype=np.float64), spectrum_g, envelope_g)
        return VibrationResult.from_core(self._result), curves

    def curves(self) -> tuple[Curves, Curves] | None:
        """Of the last running burst, and of a healthy one like it."""
        found = ffi.new("qapla_vibration_curves *")
        if not lib.qapla_vibration_last_curves(self.core, found):
            return None
        present = found.hz, found.spectrum_g, found.envelope_g
        healthy = found.hz, found.healthy_spectrum_g, found.healthy_envelope_g
        return Curves(*(np.array(list(row)) for row in present)), Curves(*(np.array(list(row)) for row in healthy))

    def symptoms_db(self) -> list[float]:
        """Of the burst just observed, in the order of SYMPTOMS."""
        return list(ffi.unpack(lib.qapla_vibration_symptoms_db(self.core), len(SYMPTOMS)))

    def errors_db(self) -> list[float]:
        """How far its bands were from what was expected, from the lowest up."""
        bands = ffi.new("size_t *")
        return list(ffi.unpack(lib.qapla_vibration_errors_db(self.core, bands), bands[0]))

    def status(self) -> VibrationResult:
        lib.qapla_vibration_status(self.core, self._result)
        return VibrationResult.from_core(self._result)

    def accept(self) -> None:
        lib.qapla_vibration_accept(self.core)

    def relearn(self) -> None:
        lib.qapla_vibration_relearn(self.core)

    @property
    def wants_checkpoint(self) -> bool:
        return bool(self._result.wants_checkpoint)

    @property
    def multiply_adds(self) -> int:
        return int(lib.qapla_vibration_multiply_adds(self.core))

    def parts(self) -> dict[int, Any]:
        """Writable views, by tag, of all that a checkpoint holds besides the journal."""
        return parts.views(lib.qapla_vibration_part, self.core)

    def retained(self) -> Any:
        """A writable view of all that a burst changes unless it wants a checkpoint."""
        size = ffi.new("size_t *")
        return ffi.buffer(lib.qapla_vibration_retained(self.core, size), size[0])

    def checkpoint(self) -> bytes:
        return parts.written(lib.qapla_vibration_save, self.core)

    def journal(self) -> bytes:
        return parts.written(lib.qapla_vibration_write_journal, self.core)

    def resume(self, checkpoint: bytes, journal: bytes = b"") -> bool:
        """For a learner that has read nothing. False if it has to commission afresh."""
        usable = parts.read_with(lib.qapla_vibration_load, self.core, checkpoint)
        parts.read_with(lib.qapla_vibration_resume, self.core, journal)
        return bool(usable)
