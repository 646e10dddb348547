"""The vibration of one centrifugal pump at a given speed, load and state of repair.

Forces (rotating tones, turbulent flow, impacts) pass through the casing's resonances to the sensor.
"""

import copy
import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MM_S2_PER_G = 9806.65
# The count of balls, and a ball's diameter over the pitch circle's: the 6203, 6205, 6206 and 6309.
BEARINGS = ((8, 0.237), (9, 0.203), (9, 0.207), (8, 0.241))
# Induction motors less their slip, with their mains.
MOTORS_HZ = ((24.3, 50.0), (29.2, 60.0), (48.6, 50.0))


class PumpFault(StrEnum):
    BEARING_WEAR = "bearing_wear"
    IMBALANCE = "imbalance"
    LOST_BELT = "lost_belt"
    RUNNING_DRY = "running_dry"
    STUCK_SENSOR = "stuck_sensor"
    CLIPPING_SENSOR = "clipping_sensor"
    MISALIGNMENT = "misalignment"
    LOOSENESS = "looseness"
    CAVITATION = "cavitation"
    FALLEN_SENSOR = "fallen_sensor"
    SLACK_BELT = "slack_belt"


class BearingPart(StrEnum):
    OUTER_RACE = "outer_race"
    INNER_RACE = "inner_race"
    BALL = "ball"


@dataclass(frozen=True)
class Mounting:
    """The path from the machine's forces to one axis of the sensor."""

    response: NDArray[np.complex64]  # By frequency bin.
    ringing: NDArray[np.complex64]  # The highest resonance alone, which is what sharp impacts excite.
    gravity_g: float

    @classmethod
    def drawn(cls, rng: np.random.Generator, bins_hz: NDArray[np.float64]) -> "Mounting":
        modes = []
        for lowest_hz, highest_hz in ((120, 300), (400, 900), (1200, 2600)):
            ratio, damping = bins_hz / rng.uniform(lowest_hz, highest_hz), rng.uniform(0.03, 0.08)
            modes.append(2j * damping * ratio / (1 - ratio**2 + 2j * damping * ratio))
        response = rng.uniform(0.7, 1.3) * (1 + rng.uniform(2, 5, len(modes)) @ np.array(modes))
        return cls(response.astype(np.complex64), modes[-1].astype(np.complex64), rng.uniform(-1, 1))

    def coloured(self, gain_db: NDArray[np.float64]) -> "Mounting":
        return replace(self, response=self.response * 10 ** (gain_db.astype(np.float32) / 20))


def colour_db(
    rng: np.random.Generator, bins_hz: NDArray[np.float64], mean_db: float, rms_db: float
) -> NDArray[np.float64]:
    """A gain that wanders from one octave to the next."""
    octaves = np.arange(3, 15)
    wander = rng.standard_normal(len(octaves))
    knots_db = mean_db + math.sqrt(rms_db**2 - mean_db**2) * (wander - wander.mean()) / wander.std()
    return np.asarray(np.interp(np.log2(np.maximum(bins_hz, 1)), octaves, knots_db))


def _spectrum(samples: NDArray[np.floating]) -> NDArray[np.complex64]:
    """Without a `norm`, numpy works in double precision."""
    return np.asarray(np.fft.rfft(samples.astype(np.float32, copy=False), norm="ortho"), np.complex64)


class Build(NamedTuple):
    """What kind of machine it is. `Pump` explains each."""

    belt: bool
    gearbox: bool
    drive: bool
    fan: bool
    hum: bool
    damaged: BearingPart


class Moment(NamedTuple):
    speed: float  # As a share of the rated one, like the load.
    load: float
    faults: dict[PumpFault, float]

    def severity(self, fault: PumpFault) -> float:
        return self.faults.get(fault, 0.0)

    @property
    def driven(self) -> float:
        return 1 - self.severity(PumpFault.LOST_BELT)

    @property
    def wet(self) -> float:
        return 1 - self.severity(PumpFault.RUNNING_DRY)


class PumpSignal:
    def __init__(self, rng: np.random.Generator, rate_hz: float, samples: int, build: Build) -> None:
        self.bins_hz = np.fft.rfftfreq(samples, 1 / rate_hz).astype(np.float64)
        self.times_s = (np.arange(samples) / rate_hz).astype(np.float32)
        self._rate_hz, self._samples, self._build = rate_hz, samples, build
        self._kept_bins = slice(None)
        self._motor_hz, self.mains_hz = MOTORS_HZ[rng.integers(len(MOTORS_HZ))]
        self.rated_shaft_hz = self._motor_hz * (rng.uniform(0.7, 1.3) if build.belt else 1.0)
        self._belt_hz, self._vanes = self._motor_hz * rng.uniform(0.25, 0.4), int(rng.integers(4, 8))
        self._size = math.exp(rng.uniform(-0.3, 0.3))
        self._quirks = rng.lognormal(0, 0.25, 32)  # No two machines share out their tones alike.
        self._flow_g = self._size * rng.uniform(0.02, 0.04)
        self._flow_shape = (1 / np.sqrt(1 + (self.bins_hz / rng.uniform(300, 900)) ** 2)).astype(np.complex64)
        self._hiss_shape = self.bins_hz**2 / (self.bins_hz**2 + rng.uniform(800, 2000) ** 2)
        self._impact_g = self._size * rng.uniform(3, 6)
        self._carrier_hz = float(rng.choice([2000, 2500, 4000]))
        balls, ratio = BEARINGS[rng.integers(len(BEARINGS))]
        self._cage_order = (1 - ratio) / 2
        self.defect_order = {
            BearingPart.OUTER_RACE: balls * (1 - ratio) / 2,
            BearingPart.INNER_RACE: balls * (1 + ratio) / 2,
            BearingPart.BALL: (1 - ratio**2) / ratio,  # It strikes both races in each of its turns.
        }[build.damaged]
        if build.fan:
            self._vanes += 5
        if build.gearbox:  # The motor's shaft then knocks at about the rate of a worn bearing.
            self._pinion_teeth = int(rng.choice([17, 19, 23]))
            self.rated_shaft_hz = self._motor_hz * self._pinion_teeth / int(rng.choice([59, 61, 67]))

    def shortened(self, divisor: int) -> "PumpSignal":
        """The same machine in shorter bursts. Its mountings still go by the bins of a full one."""
        short = copy.copy(self)
        short._samples = self._samples // divisor
        short._kept_bins = kept = slice(0, short._samples // 2 * divisor + 1, divisor)
        short.times_s = self.times_s[: short._samples]
        short._flow_shape, short._hiss_shape = self._flow_shape[kept], self._hiss_shape[kept]
        return short

    def along(self, mounting: Mounting, axial: bool, moment: Moment, rng: np.random.Generator) -> NDArray[np.float32]:
        """One burst in g, along the shaft or across it."""
        spectrum = self._noise(moment, rng) * mounting.response[self._kept_bins]
        if (impacts := self._impacts(moment, rng)) is not None:
            spectrum += impacts * mounting.ringing[self._kept_bins]
        tones_hz, peaks_g = self._tones(axial, moment)
        heard = (tones_hz < self._rate_hz / 2) & (peaks_g > 0)  # The sensor filters before it samples.
        tones_hz, peaks_g = tones_hz[heard], peaks_g[heard]
        bins = np.minimum(np.rint(tones_hz / self.bins_hz[1]).astype(int), len(self.bins_hz) - 1)
        peaks_g *= np.abs(mounting.response[bins]) * rng.lognormal(0, 0.04, len(bins))
        tones_g = self._sum_of_sines(tones_hz, peaks_g, rng.uniform(0, math.tau, len(bins)))
        rough_g = np.fft.irfft(spectrum, self._samples, norm="ortho")
        return np.asarray(tones_g + (0.6 * rough_g if axial else rough_g))

    def _sum_of_sines(
        self, tones_hz: NDArray[np.float64], peaks_g: NDArray[np.float64], phases: NDArray[np.float64]
    ) -> NDArray[np.float32]:
        """As sin(a + b), with a for each row of samples and b along it, which takes far fewer sines."""
        width = math.isqrt(self._samples) + 1
        along = (math.tau / self._rate_hz * tones_hz)[:, None] * np.arange(float(width))
        starts, along = (width * along + phases[:, None]).astype(np.float32), along.astype(np.float32)
        sizes_g = peaks_g.astype(np.float32)[:, None]
        rows = np.concatenate([sizes_g * np.sin(starts), sizes_g * np.cos(starts)])
        return np.asarray(rows.T @ np.concatenate([np.cos(along), np.sin(along)])).ravel()[: self._samples]

    def _tones(self, axial: bool, moment: Moment) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Their frequencies, and their peaks in g."""
        speed, load, driven = moment.speed, moment.load, moment.driven
        imbalance, bent = moment.severity(PumpFault.IMBALANCE), moment.severity(PumpFault.MISALIGNMENT)
        loose, across = moment.severity(PumpFault.LOOSENESS), 0.4 if axial else 1.0
        pumping = across * driven * load * (0.1 + 0.9 * moment.wet)
        # By multiple of the shaft's speed, the RMS velocity in mm/s at the rated speed.
        shaft = {float(order): 1.6 * loose * across / order**0.7 for order in range(1, 11)}
        shaft |= dict.fromkeys((0.5, 1.5, 2.5), 0.5 * loose * across)
        shaft[1] += 0.8 * across * (1 + (1 if axial else 5) * imbalance) + (3.0 if axial else 0.4) * bent
        shaft[2] += 0.25 * across * (1 + imbalance) + (2.0 if axial else 3.0) * bent
        shaft[3] += 0.1 * across + 0.7 * bent
        rated = [(order * self.rated_shaft_hz, driven * mm_s) for order, mm_s in shaft.items()]
        rated += [(n * self._vanes * self.rated_shaft_hz, mm_s * pumping) for n, mm_s in ((1, 0.3), (2, 0.07))]
        if self._build.belt or self._build.gearbox:
            rated += [(n * self._motor_hz, mm_s * across) for n, mm_s in ((1, 0.45), (2, 0.15), (3, 0.05))]
        if self._build.belt:
            flapping = 1 + moment.severity(PumpFault.SLACK_BELT)
            rated += [(n * self._belt_hz, 0.2 * across * driven * load * flapping) for n in (1, 2)]
        if self._build.gearbox:  # The mesh, with a sideband for each shaft on either side.
            mesh_hz = self._pinion_teeth * self._motor_hz
            sides_hz = (-self._motor_hz, -self.rated_shaft_hz, self.rated_shaft_hz, self._motor_hz)
            rated += [(mesh_hz, 0.3 * load), (2 * mesh_hz, 0.08 * load)]
            rated += [(mesh_hz + side_hz, 0.06 * load) for side_hz in sides_hz]
        g_per_mm_s_hz = math.sqrt(2) * math.tau / MM_S2_PER_G * speed**2
        tones = [(hz * speed, mm_s * hz * g_per_mm_s_hz) for hz, mm_s in rated]
        # The magnetic pull beats at twice the supply. A drive adds a whine at its switching rate, with that beat.
        pull_hz = 2 * self.mains_hz * (speed if self._build.drive else 1)
        tones += [(pull_hz, 0.006 * load * (0.3 + 0.7 * driven))]
        tones += [(self._carrier_hz + side * pull_hz, 0.012) for side in (-1, 0, 1) if self._build.drive]
        tones_hz, peaks_g = map(np.array, zip(*tones, strict=True))
        return tones_hz, self._size * self._quirks[: len(peaks_g)] * peaks_g

    def _noise(self, moment: Moment, rng: np.random.Generator) -> NDArray[np.complex64]:
        pumping = moment.driven * moment.wet
        # A fifth is the motor's fan and bearings, which need no water. Far from its duty point a pump recirculates.
        turbulence = 0.2 + 0.8 * pumping * (moment.load + 4 * max(0.0, 0.7 - moment.load))
        level_g = self._flow_g * moment.speed**2 * rng.lognormal(0, 0.04) * math.sqrt(self._rate_hz / 6400)
        # Each vane that passes the cutwater chops the flow, so even a healthy pump has a line in its envelope.
        vane_hz = self._vanes * self.rated_shaft_hz * moment.speed
        chopped = 1 + 0.2 * pumping * np.sin(np.float32(math.tau * vane_hz) * self.times_s)
        white = chopped * rng.standard_normal(self._samples, np.float32)
        spectrum = _spectrum(white)
        spectrum *= level_g * turbulence * self._flow_shape
        if cavitation := moment.severity(PumpFault.CAVITATION) * pumping:
            collapses = chopped * rng.standard_t(5, self._samples)
            spectrum += _spectrum(collapses) * (3 * cavitation * level_g * rng.lognormal(0, 0.2) * self._hiss_shape)
        if self._build.hum:  # Loose laminations buzz at each peak of the current, whatever the shaft does.
            swell = np.sin(math.tau * self.mains_hz * self.times_s + rng.uniform(0, math.pi)) ** 8
            buzz = swell * rng.standard_normal(self._samples)
            spectrum += _spectrum(buzz) * (2 * self._flow_g * math.sqrt(self._rate_hz / 6400) * self._hiss_shape)
        return spectrum

    def _impacts(self, moment: Moment, rng: np.random.Generator) -> NDArray[np.complex64] | None:
        shaft_hz, strikes = self.rated_shaft_hz * moment.speed, []
        if wear := moment.severity(PumpFault.BEARING_WEAR) * moment.driven:
            # The balls slip, so the rate is never quite that of the geometry, and one strike's lag carries on.
            period_s = 1 / (self.defect_order * shaft_hz * rng.normal(0.997, 0.002))
            count = int(self.times_s[-1] / period_s) + 2
            at_s = period_s * (np.cumsum(rng.normal(1, 0.005, count)) - rng.uniform(0, 1))
            # A spall that turns passes in and out of the load.
            turns = {BearingPart.INNER_RACE: 1.0, BearingPart.BALL: self._cage_order}.get(self._build.damaged, 0.0)
            loaded = 0.6 + 0.4 * np.cos(math.tau * turns * shaft_hz * at_s)
            # Its area, and so its impact, grows ever faster.
            scatter = 0.7 if self._build.damaged is BearingPart.BALL else 0.2
            strikes.append((at_s, wear**2 * loaded * rng.lognormal(0, scatter, count)))
        if loose := moment.severity(PumpFault.LOOSENESS) * moment.driven:
            at_s = np.arange(rng.uniform(0, 1), self.times_s[-1] * shaft_hz) / shaft_hz
            strikes.append((at_s, 0.3 * loose * rng.lognormal(0, 0.5, len(at_s))))
        if self._build.gearbox:  # No pinion is perfect: its worst tooth knocks once in each turn.
            motor_hz = self._motor_hz * moment.speed
            at_s = np.arange(rng.uniform(0, 1), self.times_s[-1] * motor_hz) / motor_hz
            strikes.append((at_s, 0.2 * moment.load * rng.lognormal(0, 0.2, len(at_s))))
        if not strikes:
            return None
        at_s, sizes = (np.concatenate(column) for column in zip(*strikes, strict=True))
        at_sample = (at_s * self._rate_hz).astype(int)
        felt = (at_sample >= 0) & (at_sample < self._samples)
        train = np.bincount(at_sample[felt], sizes[felt], self._samples)
        return _spectrum(train * (self._impact_g * moment.speed * self._rate_hz / 6400))
