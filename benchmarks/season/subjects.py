"""The season's pumps and plots, each with the settings that its owner would give its node."""

import random
from typing import Any

from benchmarks.season import events
from qapla_cli.farm.descriptions import FULL_BURST, nameplate_rpm
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import Plot, ProbeUnit
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.pump_signal import BearingPart
from qapla_datasets.simulated.surroundings import Disturbance

DUTIES: tuple[dict[str, Any], ...] = (
    {},
    {"speeds": 2, "hours_per_day": 12},
    {"valves": True},
    {"drive": True, "valves": True},
    {"hours_per_day": 2, "axes": 3},
    {"drive": True, "hours_per_day": 8},
    {"speeds": 2, "loads": 2, "hours_per_day": 6},
)
PROBES = (ProbeUnit.WHOLE_PERCENT, ProbeUnit.KPA, ProbeUnit.FRACTION, ProbeUnit.COUNTS, ProbeUnit.PERCENT)
KNOCKED_SHARE = 0.01  # Of the readings.
MEAN_DAYS_BETWEEN_DISTURBANCES = 7
LONGEST_DISTURBANCE_S = {Disturbance.TRACTOR: 2 * HOUR_S, Disturbance.HUM: DAY_S}
LARGEST_DAILY_WAVE = 0.008  # m³/m³ either way.
GLITCHES_PER_DAY = 1 / 20


class SwitchedPump(Pump):
    """Its breaker can trip."""

    has_power = True

    def _since_start_s(self, time_s: float) -> float | None:
        return super()._since_start_s(time_s) if self.has_power else None


def build_pump(
    rng: random.Random, turn: int, planted: set[str], start: float, end: float
) -> tuple[SwitchedPump, dict[str, Any]]:
    duty, damaged = DUTIES[turn % len(DUTIES)], list(BearingPart)[turn // 2 % len(BearingPart)]
    pump = SwitchedPump(rng.getrandbits(32), belt=PumpFault.LOST_BELT in planted, damaged=damaged, **FULL_BURST, **duty)
    pump.disturbances.plant(Disturbance.KNOCK, start, share=KNOCKED_SHARE)
    for kind, longest_s in LONGEST_DISTURBANCE_S.items():
        time = start
        while (time := time + rng.expovariate(1 / (MEAN_DAYS_BETWEEN_DISTURBANCES * DAY_S))) < end:
            pump.disturbances.plant(kind, time, lasts_s=rng.uniform(0, longest_s))
    has_drive = "drive" in duty or "speeds" in duty or events.NEW_SPEED in planted
    return pump, {"role": "vibration", "rpm": nameplate_rpm(pump, has_drive)}


def build_plot(rng: random.Random, turn: int, planted: set[str], start: float) -> tuple[Plot, dict[str, Any]]:
    unit, wave = PROBES[turn % len(PROBES)], rng.uniform(0, LARGEST_DAILY_WAVE)
    plot = Plot(
        rng.getrandbits(32),
        start,
        unit=unit,
        daily_wave=wave,
        glitches_per_day=GLITCHES_PER_DAY,
        start_depletion=float(events.DRY_START in planted),
    )
    return plot, {"role": "soil", "unit": unit.node_unit}
