"""An irrigated plot, as a buried probe reads it.

The root zone is a bucket in the manner of FAO paper 56: rain and the dripper fill it, water above field capacity
drains into the subsoil, and the crop draws on it, less readily once half of the available water is gone. Tension
follows from water content by Campbell's power law.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from qapla_datasets.simulated.calendar import DAY_S, HOUR_S, daily, seasonal
from qapla_datasets.simulated.faults import Faults

STEP_S = 600.0
WATERING_MM_PER_H = 12.0
DRIPPER_HOUR = 5
DRIPPER_DEPLETION = 0.2  # The share of available water that may go before the controller's next morning run.
REFILL_DEPLETION = 0.5
UNFROZEN_WATER = 0.06  # What stays liquid, and so visible to the probe, in frozen soil.
WILTING_KPA, TENSION_RANGE_KPA = 1500.0, 239.0  # A Watermark reads no drier than the second.
SUBSOIL_MM = 200.0
LOWER_ROOTS_LAG_S = 9 * HOUR_S


class PlotFault(StrEnum):
    BLOCKED_DRIPPER = "blocked_dripper"
    PULLED_PROBE = "pulled_probe"
    STUCK_PROBE = "stuck_probe"
    NOISY_STUCK_PROBE = "noisy_stuck_probe"  # Its converter goes on flickering.
    DEAD_THERMOMETER = "dead_thermometer"
    FROST = "frost"
    WATERLOGGING = "waterlogging"


class ProbeUnit(StrEnum):
    FRACTION = "fraction"
    PERCENT = "percent"
    COUNTS = "counts"
    WHOLE_PERCENT = "whole_percent"
    KPA = "kpa"  # Matric potential, which is negative.

    @property
    def node_unit(self) -> str:
        """What a node with such a probe is told."""
        return {"fraction": "vwc", "counts": "raw", "whole_percent": "percent"}.get(self.value, self.value)


# A reading is offset + gain * water content, rounded to the step.
CALIBRATIONS = {
    ProbeUnit.FRACTION: (0.0, 1.0, 0.001),
    ProbeUnit.PERCENT: (0.0, 100.0, 0.1),
    ProbeUnit.COUNTS: (350.0, 5200.0, 1.0),
    ProbeUnit.WHOLE_PERCENT: (0.0, 100.0, 1.0),
}


@dataclass(frozen=True)
class ProbeReading:
    moisture: float
    temperature_c: float
    deeper_moisture: tuple[float, ...] = ()  # From the top down.


@dataclass(frozen=True)
class PlotTruth:
    water: float  # m³/m³
    needs_water: bool
    waterlogged: bool
    frozen: bool
    depletion: float = 0.0  # The share of available water that is gone; negative above field capacity.
    depletion_mm: float = 0.0
    irrigated_mm: float = 0.0  # Since the start, as is the next.
    drained_mm: float = 0.0  # Lost below the roots.


class Plot:
    """Each seed is another soil, crop and weather. Its time only moves forward."""

    def __init__(
        self,
        seed: int,
        start_s: float,
        *,
        unit: ProbeUnit = ProbeUnit.FRACTION,
        dripper: bool = True,
        rainy_day_share: float = 0.1,
        daily_wave: float = 0.0,
        glitches_per_day: float = 0.0,
        deeper_probes: int = 0,
        start_depletion: float = 0.0,
    ) -> None:
        """`daily_wave` is the probe's swing either way, in m³/m³. A glitch is up to three hours at an end of the
        probe's range. The deepest of the `deeper_probes` lies just below the roots."""
        if deeper_probes not in (0, 1, 2):
            raise ValueError(f"a plot has 0, 1 or 2 deeper probes, not {deeper_probes}")
        self._daily_wave, self._glitches_per_day, self._deeper_probes = daily_wave, glitches_per_day, deeper_probes
        self.faults: Faults[PlotFault] = Faults()
        self._seed, self._unit, self._dripper, self._rainy_day_share = seed, unit, dripper, rainy_day_share
        rng = np.random.default_rng(seed)
        self.field_capacity = rng.uniform(0.22, 0.38)  # m³/m³, from sandy loam to clay loam.
        self.wilting_point = self.field_capacity * rng.uniform(0.38, 0.5)
        self.saturation = self.field_capacity + rng.uniform(0.11, 0.16)
        self.refill_point = self._after_depletion(REFILL_DEPLETION)
        self.root_depth_mm = rng.uniform(350, 600)
        self._drainage_s = rng.uniform(5, 14) * HOUR_S
        self._peak_use_mm_per_day = rng.uniform(4.5, 6.5)
        self._probe_noise = rng.uniform(0.0003, 0.001)
        self._probe_drift_per_c = rng.uniform(0, 0.0004)
        self._capacity_kpa = rng.uniform(7, 12)
        self._wave_peak_hour = rng.uniform(13, 19)
        shares_of_roots = [(0.4,), (0.4, 1.15), (0.25, 0.75, 1.15)][deeper_probes]
        self.probe_depths_mm = tuple(share * self.root_depth_mm for share in shares_of_roots)

        self._lower_roots = self._subsoil = self.field_capacity
        self._irrigated_mm = self._drained_mm = 0.0
        self._time_s, self._water, self._pending_mm = start_s, self._after_depletion(start_depletion), 0.0
        self._stuck_at: float | None = None
        self._begin_day(int(start_s // DAY_S))

    def in_probe_unit(self, water: float) -> float:
        if self._unit == ProbeUnit.KPA:
            return -round(min(self._tension_kpa(water), TENSION_RANGE_KPA), 1)
        offset, gain, step = CALIBRATIONS[self._unit]
        return round((offset + gain * water) / step) * step

    def water_now(self, time_s: float) -> None:
        """Someone waters the plot to a little over field capacity, whatever ails the dripper."""
        self._advance(time_s)
        self._pending_mm = self._dose_mm()

    def irrigate(self, time_s: float, depth_mm: float) -> None:
        """Someone applies this much, whatever the plot needs and whatever ails the dripper."""
        if not 0 <= depth_mm < math.inf:
            raise ValueError(f"cannot apply {depth_mm} mm of water")
        self._advance(time_s)
        self._pending_mm += depth_mm

    def truth(self, time_s: float) -> PlotTruth:
        self._advance(time_s)
        return PlotTruth(
            water=self._water,
            needs_water=self._water <= self.refill_point,
            waterlogged=self._water > self.saturation - 0.02,
            frozen=self._temperature_c(time_s) < 0,
            depletion=(self.field_capacity - self._water) / (self.field_capacity - self.wilting_point),
            depletion_mm=(self.field_capacity - self._water) * self.root_depth_mm,
            irrigated_mm=self._irrigated_mm,
            drained_mm=self._drained_mm,
        )

    def reading(self, time_s: float) -> ProbeReading:
        self._advance(time_s)
        faults = self.faults.at(time_s)
        rng = np.random.default_rng([self._seed, 1, round(time_s)])
        temperature_c = self._temperature_c(time_s)
        ice = min(1.0, max(0.0, -temperature_c / 2))
        sensed = self._water - ice * max(0.0, self._water - UNFROZEN_WATER)
        if PlotFault.PULLED_PROBE in faults:
            sensed, temperature_c = 0.005, temperature_c + 6 * daily(time_s, 14)
        sensed += self._probe_drift_per_c * (temperature_c - 15) + rng.normal(0, self._probe_noise)
        sensed += self._daily_wave * daily(time_s, self._wave_peak_hour)
        moisture = self.in_probe_unit(self._glitched(time_s, max(0.0, sensed)))
        if not faults.keys() & {PlotFault.STUCK_PROBE, PlotFault.NOISY_STUCK_PROBE}:
            self._stuck_at = None
        else:
            self._stuck_at = max(0.0, sensed) if self._stuck_at is None else self._stuck_at
            flicker = rng.normal(0, 2 * self._probe_noise) if PlotFault.NOISY_STUCK_PROBE in faults else 0
            moisture = self.in_probe_unit(max(0.0, self._stuck_at + flicker))
        if PlotFault.DEAD_THERMOMETER in faults:
            temperature_c = 0.05
        deeper = (self._lower_roots, self._subsoil)[2 - self._deeper_probes :]
        return ProbeReading(
            moisture,
            round(temperature_c + rng.normal(0, 0.05), 1),
            tuple(self.in_probe_unit(water + rng.normal(0, self._probe_noise)) for water in deeper),
        )

    def _glitched(self, time_s: float, sensed: float) -> float:
        if not self._glitches_per_day:
            return sensed
        chance, start, length, end_of_range = np.random.default_rng([self._seed, 3, int(time_s // DAY_S)]).random(4)
        into_glitch_h = time_s % DAY_S / HOUR_S - 21 * start
        glitching = chance < self._glitches_per_day and 0 <= into_glitch_h < 3 * length
        return float(end_of_range < 0.5) if glitching else sensed

    def _tension_kpa(self, water: float) -> float:
        exponent = math.log(WILTING_KPA / self._capacity_kpa) / math.log(self.field_capacity / self.wilting_point)
        return self._capacity_kpa * math.pow(self.field_capacity / max(water, 0.001), exponent)

    def _after_depletion(self, share: float) -> float:
        return self.field_capacity - share * (self.field_capacity - self.wilting_point)

    def _dose_mm(self) -> float:
        return max(0.0, self.field_capacity + 0.02 - self._water) * self.root_depth_mm

    def _temperature_c(self, time_s: float) -> float:
        mild_c = 14 + 8 * seasonal(time_s) + 2 * daily(time_s, 17)
        frost = self.faults.at(time_s).get(PlotFault.FROST, 0.0)
        return mild_c + frost * (-4 + 0.5 * daily(time_s, 17) - mild_c)

    def _begin_day(self, day: int) -> None:
        rng = np.random.default_rng([self._seed, 2, day])
        rainy = rng.random() < self._rainy_day_share
        self._day, self._dripper_has_run = day, False
        self._sunshine = rng.uniform(0.3, 0.6) if rainy else rng.uniform(0.75, 1.15)
        self._rain_start_s = day * DAY_S + rng.uniform(0, 18) * HOUR_S
        self._rain_end_s = self._rain_start_s + rng.uniform(1, 6) * HOUR_S
        self._rain_mm_per_s = rainy * rng.exponential(9) / (self._rain_end_s - self._rain_start_s)

    def _advance(self, time_s: float) -> None:
        """Steps are fixed, so the plot's history does not depend on how often it is read."""
        while self._time_s + STEP_S <= time_s:
            self._time_s += STEP_S
            if self._time_s // DAY_S != self._day:
                self._begin_day(int(self._time_s // DAY_S))
            if self._temperature_c(self._time_s) >= 0:
                self._step(self._time_s, self.faults.at(self._time_s))

    def _step(self, time_s: float, faults: dict[PlotFault, float]) -> None:
        if self._dripper and not self._dripper_has_run and time_s % DAY_S >= DRIPPER_HOUR * HOUR_S:
            self._dripper_has_run = True
            if self._water < self._after_depletion(DRIPPER_DEPLETION):
                self._pending_mm += self._dose_mm() * (1 - faults.get(PlotFault.BLOCKED_DRIPPER, 0.0))
        watered_mm = min(self._pending_mm, WATERING_MM_PER_H * STEP_S / HOUR_S)
        self._pending_mm -= watered_mm
        self._irrigated_mm += watered_mm
        rain_mm = self._rain_mm_per_s * STEP_S * (self._rain_start_s <= time_s < self._rain_end_s)
        flooding = faults.get(PlotFault.WATERLOGGING, 0.0)  # A burst pipe over a blocked drain.
        flood_mm = flooding * WATERING_MM_PER_H * STEP_S / HOUR_S
        self._water += (watered_mm + rain_mm + flood_mm - self._crop_use_mm(time_s)) / self.root_depth_mm
        self._water = min(self._water, self.saturation)
        excess = max(0.0, self._water - self.field_capacity)
        draining_share = (1 - flooding) * -math.expm1(-STEP_S / self._drainage_s)
        self._water -= draining_share * excess
        self._wet_deeper_soil(draining_share * excess * self.root_depth_mm, draining_share)

    def _wet_deeper_soil(self, drained_mm: float, draining_share: float) -> None:
        self._drained_mm += drained_mm
        self._lower_roots += (self._water - self._lower_roots) * STEP_S / LOWER_ROOTS_LAG_S
        self._subsoil = min(self._subsoil + drained_mm / SUBSOIL_MM, self.saturation)
        self._subsoil -= draining_share / 2 * (self._subsoil - self.field_capacity)

    def _crop_use_mm(self, time_s: float) -> float:
        mm_per_day = self._peak_use_mm_per_day * (0.6 + 0.4 * seasonal(time_s)) * self._sunshine
        daylight = math.pi * max(0.0, daily(time_s, 13))  # Averages 1 over a day.
        ease = min(1.0, max(0.0, (self._water - self.wilting_point) / (self.refill_point - self.wilting_point)))
        return mm_per_day * daylight * ease * STEP_S / DAY_S
