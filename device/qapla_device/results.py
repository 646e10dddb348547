"""What a node made of one reading. None stands for "not known"."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from qapla_device.core_values import PHASES, enum_names, known

__all__ = ["SoilResult", "VibrationResult"]

_VIBRATION_STATES = enum_names("qapla_vibration_state", "QAPLA_VIBRATION_")
_VIBRATION_SENSOR = enum_names("qapla_vibration_sensor", "QAPLA_VIBRATION_SENSOR_")
_ZONES = (None, "A", "B", "C", "D")
_FINDINGS = enum_names("qapla_vibration_finding", "QAPLA_VIBRATION_FINDING_")
_TRENDS = enum_names("qapla_vibration_trend", "QAPLA_VIBRATION_TREND_")
_SOIL_STATES = enum_names("qapla_soil_state", "QAPLA_SOIL_")
_SOIL_FAULTS = enum_names("qapla_soil_fault", "QAPLA_SOIL_FAULT_")
_SOIL_UNITS = enum_names("qapla_soil_unit", "QAPLA_SOIL_UNIT_")


class BandChange(NamedTuple):
    low_hz: float
    high_hz: float
    change_db: float  # Negative when quieter than expected.


@dataclass(frozen=True, slots=True)
class VibrationResult:
    state: str
    sensor: str  # "ok", or what is wrong with it.
    phase: str
    score: float | None  # 1 is the threshold.
    rms_g: float | None
    running: bool
    run_s: int
    starts: int
    unchanged_s: int
    too_little_vibration: bool
    changes: tuple[BandChange, ...]
    progress: float
    loss: float | None
    steps: int
    rollbacks: int
    velocity_mm_s: float | None = None  # RMS from 10 to 1,000 Hz, on the worst axis.
    zone: str | None = None  # "A" to "D".
    peak_g: float | None = None
    kurtosis: float | None = None
    shaft_hz: float | None = None
    finding: str | None = None  # A fault such as "bearing", or "unnamed_change", or "new_operating_point".
    trend: str | None = None  # "steady", "rising" or "doubled".
    doubled_in_days: float | None = None
    defect_hz: float | None = None  # How often a damaged bearing strikes, if this burst shows one.
    sensor_came_off: bool = False
    model_error_db: float | None = None  # RMS over the bands, on recent healthy readings.
    naive_error_db: float | None = None  # The same for the mean healthy spectrum.
    parameters: int = 0

    @classmethod
    def from_core(cls, result: Any) -> Self:
        return cls(
            state=_VIBRATION_STATES[result.state],
            sensor=_VIBRATION_SENSOR[result.sensor],
            phase=PHASES[result.phase],
            score=known(result.score) if result.has_score else None,
            rms_g=known(result.rms_g),
            running=result.running,
            run_s=result.run_s,
            starts=result.starts,
            unchanged_s=result.unchanged_s,
            too_little_vibration=result.too_little_vibration,
            changes=tuple(
                BandChange(band.low_hz, band.high_hz, band.change_db)
                for band in result.changes[0 : result.change_count]
            ),
            progress=result.progress,
            loss=known(result.loss),
            steps=result.steps,
            rollbacks=result.rollbacks,
            velocity_mm_s=known(result.velocity_mm_s),
            zone=_ZONES[result.zone],
            peak_g=known(result.peak_g),
            kurtosis=known(result.kurtosis),
            shaft_hz=known(result.shaft_hz),
            finding=_FINDINGS[result.finding] if result.finding else None,
            trend=_TRENDS[result.trend] if result.trend else None,
            doubled_in_days=known(result.doubled_in_days),
            defect_hz=known(result.defect_hz),
            sensor_came_off=result.sensor_came_off,
            model_error_db=known(result.model_error_db),
            naive_error_db=known(result.naive_error_db),
            parameters=result.parameters,
        )


class Quantiles(NamedTuple):
    p10: float
    p50: float
    p90: float


def _quantiles(band: Any) -> Quantiles | None:
    return None if math.isnan(p50 := band.p50) else Quantiles._make((band.p10, p50, band.p90))


@dataclass(slots=True)  # A frozen one takes several times as long to make.
class SoilResult:
    state: str
    fault: str  # "none", or what is wrong with the probe.
    phase: str
    moisture: float | None  # The latest believable reading.
    temperature_c: float | None
    in_24_h: Quantiles | None
    in_72_h: Quantiles | None
    water_in_h: Quantiles | None  # Infinite past the forecast's reach.
    field_capacity: float | None
    refill_point: float | None
    refill_set_by_user: bool
    watering_noticed: bool
    since_watering_h: float | None
    progress: float
    loss: float | None
    steps: int
    rollbacks: int
    unit: str = "raw"  # Or "vwc", "percent" or "kpa", which is matric potential and so negative.
    deeper_moisture: tuple[float | None, ...] = ()  # One for each deeper probe, from the top down.
    deeper_field_capacity: tuple[float | None, ...] = ()
    watered_too_deep: bool = False  # The latest watering reached the deepest probe.
    temperature_doubted: bool = False
    wants_checkpoint: bool = False
    error: float | None = None  # The forecast's recent error a day ahead, in the probe's unit.
    naive_error: float | None = None  # That of "no change".
    parameters: int = 0

    @classmethod
    def from_core(cls, result: Any) -> Self:
        return cls(
            state=_SOIL_STATES[result.state],
            fault=_SOIL_FAULTS[result.fault],
            phase=PHASES[result.phase],
            moisture=known(result.moisture),
            temperature_c=known(result.temperature_c),
            in_24_h=_quantiles(result.in_24_h) if result.has_forecast else None,
            in_72_h=_quantiles(result.in_72_h) if result.has_forecast else None,
            water_in_h=_quantiles(result.water_in_h),
            field_capacity=known(result.field_capacity),
            refill_point=known(result.refill_point),
            refill_set_by_user=result.refill_set_by_user,
            watering_noticed=result.watering_noticed,
            since_watering_h=known(result.since_watering_h),
            progress=result.progress,
            loss=known(result.loss),
            steps=result.steps,
            rollbacks=result.rollbacks,
            unit=_SOIL_UNITS[result.unit],
            deeper_moisture=tuple(map(known, result.deeper_moisture[0 : result.deeper_probes])),
            deeper_field_capacity=tuple(map(known, result.deeper_field_capacity[0 : result.deeper_probes])),
            watered_too_deep=result.watered_too_deep,
            temperature_doubted=result.temperature_doubted,
            wants_checkpoint=result.wants_checkpoint,
            error=known(result.error),
            naive_error=known(result.naive_error),
            parameters=result.parameters,
        )
