"""A centrifugal pump through its days, as an accelerometer on its casing feels it.

The sensor adds gravity, noise and its limits. A burst depends only on the seed, the time and what was planted.
"""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.simulated.calendar import DAY_S, HOUR_S, daily, seasonal
from qapla_datasets.simulated.faults import Faults
from qapla_datasets.simulated.pump_signal import BearingPart, Build, Moment, Mounting, PumpFault, PumpSignal, colour_db
from qapla_datasets.simulated.surroundings import Disturbance, disturbed_g

__all__ = ["Pump", "PumpFault"]

SPIN_UP_S = 45.0
REGIME_S = 2 * HOUR_S  # How long one speed and load is held.
SENSOR_NOISE_G_PER_ROOT_HZ = 100e-6  # A good MEMS accelerometer.
LOWEST_STEP, LOWEST_DRIVE_SPEED, LOWEST_VALVE_LOAD = 0.7, 0.6, 0.45
ALONG_THE_SHAFT = 2  # The third axis.


@lru_cache(maxsize=1024)
def _uniform(seed: int, stream: int, index: int) -> float:
    """A draw from 0 to 1 that stays the same for a whole day or regime."""
    return int(np.random.SeedSequence([seed, stream, index % 2**32]).generate_state(1)[0]) / 2**32


class Pump:
    """Each seed is another machine. It starts once a day and runs for `hours_per_day`, or never stops at 24.

    It moves among so many `speeds` and `loads`. With `drive` it takes any speed from 60% up, and with `valves` any
    load from 45% up. Without `belt` the motor is coupled to it, and a `gearbox` takes the place of either. A `fan` has
    more blades, and sounds a little different each day. With `hum` the motor buzzes at twice the mains. The sensor
    samples faster than `rate_hz` by the share `clock_error`.

    Plant faults in `faults`, and what comes from outside in `disturbances`. Bearing wear is on the `damaged` part.
    """

    def __init__(
        self,
        seed: int,
        *,
        speeds: int = 1,
        loads: int = 1,
        hours_per_day: float = 24.0,
        rate_hz: float = 6400.0,
        samples: int = 2048,
        range_g: float = 16.0,
        axes: int = 1,
        drive: bool = False,
        valves: bool = False,
        belt: bool = True,
        damaged: BearingPart = BearingPart.OUTER_RACE,
        gearbox: bool = False,
        fan: bool = False,
        hum: bool = False,
        clock_error: float = 0.0,
    ) -> None:
        if axes not in (1, 3):
            raise ValueError(f"a pump is felt along 1 axis or 3, not {axes}")
        self.faults: Faults[PumpFault] = Faults()
        self.disturbances: Faults[Disturbance] = Faults()
        self.rate_hz, self.samples, self.range_g, self.axes = rate_hz, samples, range_g, axes
        self._seed, self._run_s, self._drive, self._valves = seed, hours_per_day * HOUR_S, drive, valves

        rng = np.random.default_rng(seed)
        self._start_of_day_s = rng.uniform(4, 9) * HOUR_S
        self._build = Build(belt and not gearbox, gearbox, drive, fan, hum, BearingPart(damaged))
        self._signal = PumpSignal(rng, rate_hz * (1 + clock_error), samples, self._build)
        self._shortened = cache(self._signal.shortened)
        self._seasonal_speed = int(rng.choice([-1, 1])) * rng.uniform(0.005, 0.02) * self._build.belt
        self._mountings: list[tuple[float, list[Mounting]]] = []
        self.remount(-math.inf)
        self._speeds = np.linspace(1.0, LOWEST_STEP, speeds).tolist()
        self._loads = np.linspace(1.0, LOWEST_STEP, loads).tolist()
        self._speed_changes: list[tuple[float, float]] = []
        self._load_changes: list[tuple[float, float]] = []

    @property
    def rated_rpm(self) -> float:
        return 60 * self._signal.rated_shaft_hz

    @property
    def rpm(self) -> str:
        """Of the pump's own shaft, as the setting `rpm` takes it."""
        rated, lowest = self.rated_rpm, LOWEST_DRIVE_SPEED if self._drive else self._speeds[-1]
        return f"{rated:.0f}" if lowest == 1 else f"{lowest * rated:.0f}-{rated:.0f}"

    @property
    def defect_order(self) -> float:
        """Strikes of a worn bearing for each turn of the shaft."""
        return self._signal.defect_order

    def change_speed(self, time_s: float, factor: float = 1.15) -> None:
        """From now on every speed is `factor` times what it was: healthy, but new."""
        self._speed_changes.append((time_s, factor))

    def change_load(self, time_s: float, factor: float = 0.6) -> None:
        """A valve is moved, and from now on every load is `factor` times what it was: healthy, but new."""
        self._load_changes.append((time_s, factor))

    def remount(self, time_s: float) -> None:
        """From now on the sensor sits elsewhere on the casing: healthy, but new."""
        rng = np.random.default_rng([self._seed, 1, len(self._mountings)])
        self._mountings.append((time_s, [Mounting.drawn(rng, self._signal.bins_hz) for _ in range(self.axes)]))
        self._mountings.sort(key=lambda change: change[0])

    def running(self, time_s: float) -> bool:
        return self._since_start_s(time_s) is not None

    def shaft_hz(self, time_s: float) -> float:
        """The truth about the burst at this time."""
        moment = self._moment(time_s, self.faults.at(time_s), self._generator(time_s))
        return moment.speed * self._signal.rated_shaft_hz if moment else 0.0

    def burst(self, time_s: float, divisor: int = 1) -> NDArray[np.float32]:
        """The samples, in g, of a burst that starts at this time. With three axes, each is a row.

        With a `divisor`, the burst is that many times shorter, and has only the first axis.
        """
        faults, rng, signal = self.faults.at(time_s), self._generator(time_s), self._shortened(divisor)
        mountings = next(mountings for since_s, mountings in reversed(self._mountings) if since_s <= time_s)
        mountings = mountings if divisor == 1 else mountings[:1]
        moment = self._moment(time_s, faults, rng)
        rows_g = np.empty((len(mountings), len(signal.times_s)), np.float32)
        rows_g[:] = [[mounting.gravity_g] for mounting in mountings]
        for axis, mounting in enumerate([] if PumpFault.STUCK_SENSOR in faults else mountings):
            noise_g = SENSOR_NOISE_G_PER_ROOT_HZ * math.sqrt(self.rate_hz / 2)
            # A sensor that has worked loose rattles against the casing far beyond its range.
            noise_g += faults.get(PumpFault.CLIPPING_SENSOR, 0.0) * 0.6 * self.range_g
            rows_g[axis] += noise_g * rng.standard_normal(len(signal.times_s), np.float32)
            if moment:
                attached = 1 - 0.99 * faults.get(PumpFault.FALLEN_SENSOR, 0.0)
                path = self._path(mounting, axis, time_s, moment)
                rows_g[axis] += attached * signal.along(path, axis == ALONG_THE_SHAFT, moment, rng)
            for kind, strength in self.disturbances.at(time_s).items():
                shared = self._generator(time_s, stream=5)  # Every axis feels the same event.
                felt_g = disturbed_g(kind, signal.times_s, signal.mains_hz, shared)
                rows_g[axis] += strength / (1 + axis) * felt_g
        rows_g.clip(-self.range_g, self.range_g, out=rows_g)
        return rows_g if len(rows_g) > 1 else rows_g[0]

    def _path(self, mounting: Mounting, axis: int, time_s: float, moment: Moment) -> Mounting:
        if self._build.fan:  # Wind, dampers and dust.
            today = np.random.default_rng([self._seed, 8, axis, int(time_s // DAY_S) % 2**32])
            mounting = mounting.coloured(colour_db(today, self._signal.bins_hz, 0, today.uniform(0.8, 2.2)))
        if slack := moment.severity(PumpFault.SLACK_BELT) * self._build.belt:
            # The speed holds, but the belt no longer pulls the shafts against their bearings, so less gets through.
            always = np.random.default_rng([self._seed, 9, axis])
            mounting = mounting.coloured(slack * colour_db(always, self._signal.bins_hz, -3.4, 4.7))
        return mounting

    def _generator(self, time_s: float, stream: int = 2) -> np.random.Generator:
        return np.random.default_rng([self._seed, stream, round(time_s * 1000)])

    def _since_start_s(self, time_s: float) -> float | None:
        if self._run_s >= DAY_S:
            return math.inf
        day, into_day_s = divmod(time_s - self._start_of_day_s, DAY_S)
        late_s = _uniform(self._seed, 3, int(day)) * min(HOUR_S, DAY_S - self._run_s)
        return into_day_s - late_s if 0 <= into_day_s - late_s < self._run_s else None

    def _moment(self, time_s: float, faults: dict[PumpFault, float], rng: np.random.Generator) -> Moment | None:
        if (since_start_s := self._since_start_s(time_s)) is None:
            return None
        period = int(time_s // min(REGIME_S, self._run_s / 2))
        regime = int(_uniform(self._seed, 4, period) * len(self._speeds) * len(self._loads))
        speed, load = self._speeds[regime % len(self._speeds)], self._loads[regime // len(self._speeds)]
        if self._drive:
            speed = 1 - (1 - LOWEST_DRIVE_SPEED) * _uniform(self._seed, 6, period)
        if self._valves:
            load = 1 - (1 - LOWEST_VALVE_LOAD) * _uniform(self._seed, 7, period)
        speed *= math.prod(factor for since_s, factor in self._speed_changes if since_s <= time_s)
        load *= math.prod(factor for since_s, factor in self._load_changes if since_s <= time_s)
        # The water table moves the head with the season; heat slackens the belt; more load means more slip.
        load *= 1 + 0.06 * seasonal(time_s) + 0.03 * daily(time_s, 15) + rng.normal(0, 0.02)
        unloaded = max(1 - load, faults.get(PumpFault.RUNNING_DRY, 0.0), faults.get(PumpFault.LOST_BELT, 0.0))
        speed *= 1 + self._seasonal_speed * seasonal(time_s) - 0.003 * daily(time_s, 15) + 0.02 * unloaded
        speed = (speed + rng.normal(0, 0.001)) * min(1.0, (since_start_s + 1) / SPIN_UP_S)
        return Moment(float(speed), float(load), faults)
