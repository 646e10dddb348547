"""False alerts on healthy simulated plots, and the delay before each planted fault is reported.

python -m benchmarks.soil.plots [--plots N] [--seed N]
"""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click
import numpy as np

from benchmarks.soil.scores import Wait, wait_table, waits
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import Plot, PlotFault, ProbeUnit
from qapla_device.results import SoilResult
from qapla_device.soil_learner import Learner

SEASON_DAYS, FAULT_DAYS = 180, 45
FIRST_OF_MARCH_S = 59 * DAY_S
REPORTED_AS = {
    PlotFault.BLOCKED_DRIPPER: "water_now",
    PlotFault.PULLED_PROBE: "sensor_fault",
    PlotFault.STUCK_PROBE: "sensor_fault",
    PlotFault.NOISY_STUCK_PROBE: "sensor_fault",
    PlotFault.FROST: "frozen",
    PlotFault.WATERLOGGING: "waterlogged",
}


class WatchedPlot:
    """A dripper plot under an hourly learner. The seed picks its unit and its first day, from March to June."""

    def __init__(self, seed: int, unit: ProbeUnit | None = None, **options: Any) -> None:
        self.time_s = FIRST_OF_MARCH_S + random.Random(seed).uniform(0, 120) * DAY_S
        self.unit = unit or (ProbeUnit.FRACTION, ProbeUnit.PERCENT, ProbeUnit.COUNTS)[seed % 3]
        self.plot = Plot(seed, self.time_s, unit=self.unit, **options)
        self.learner = Learner(seed=seed, unit=self.unit.node_unit)

    def hours(self, count: int) -> Iterator[SoilResult]:
        for _ in range(count):
            self.time_s += HOUR_S
            reading = self.plot.reading(self.time_s)
            yield self.learner.observe(reading.moisture, reading.temperature_c, deeper_moisture=reading.deeper_moisture)

    def run(self, days: float) -> list[SoilResult]:
        return list(self.hours(round(24 * days)))

    def depletion(self, reading: float) -> float:
        """The share of the plot's available water that is gone at this reading."""
        full, empty = map(self.plot.in_probe_unit, (self.plot.field_capacity, self.plot.wilting_point))
        return (full - reading) / (full - empty)


def unkind_plot(seed: int) -> WatchedPlot:
    """Every other probe glitches, and every other water-content probe has a daily wave of up to 0.025 m³/m³."""
    unit = list(ProbeUnit)[seed % len(ProbeUnit)]
    wave = random.Random(seed).uniform(0.005, 0.025) * (seed // 2 % 2) * (unit != ProbeUnit.KPA)
    return WatchedPlot(seed, unit, daily_wave=wave, glitches_per_day=0.05 * (seed % 2))


def alerts(results: list[SoilResult]) -> list[str]:
    return [state for state, _ in groupby(result.state for result in results) if state not in ("learning", "normal")]


def healthy_seasons(seeds: range) -> str:
    false_alerts: Counter[str] = Counter()
    levels = []
    for seed in seeds:
        watched = unkind_plot(seed)
        results = watched.run(SEASON_DAYS)
        false_alerts.update(f"{state} ({watched.unit})" for state in alerts(results))
        if watched.unit != ProbeUnit.KPA:  # Its levels are published, not learned.
            last = results[-1]
            levels.append([watched.depletion(level or 0) for level in (last.field_capacity, last.refill_point)])
    low, high = np.min(levels, axis=0), np.max(levels, axis=0)
    return (
        f"{false_alerts.total()} alerts in {len(seeds) * SEASON_DAYS / 365:.1f} healthy node-years"
        f" {dict(false_alerts) or ''}\n"
        f"available water gone at the learned field capacity: {low[0]:.0%} to {high[0]:.0%}; "
        f"at the proposed refill point: {low[1]:.0%} to {high[1]:.0%} (the plots' own is 50%)"
    )


def fault_row(fault: PlotFault, seeds: range, found: list[Wait]) -> str:
    delays_h = []
    for seed in seeds:
        watched = unkind_plot(seed)
        results = watched.run(random.Random(seed).uniform(10, 50))
        planted_h = len(results)
        watched.plot.faults.plant(fault, watched.time_s)
        for result in watched.hours(24 * FAULT_DAYS):
            results.append(result)
            if result.state == REPORTED_AS[fault]:
                delays_h.append(len(results) - planted_h)
                break
        if fault == PlotFault.BLOCKED_DRIPPER:
            found += waits(np.array([result.moisture for result in results], float), dict(enumerate(results)))
    delays = f"{np.median(delays_h):.0f} h | {max(delays_h)} h" if delays_h else "|"
    return f"| {fault.replace('_', ' ')} | {len(delays_h)} of {len(seeds)} | {delays} |"


@click.command(help=__doc__)
@click.option("--plots", default=60, type=click.IntRange(1))
@click.option("--seed", default=1000, type=click.IntRange(0), help="Of the first plot.")
def main(plots: int, seed: int) -> None:
    seeds = range(seed, seed + plots)
    click.echo(healthy_seasons(seeds))
    click.echo("\n| Planted | Reported | Median delay | Longest |\n" + "|---" * 4 + "|")
    found: list[Wait] = []
    for fault in REPORTED_AS:
        click.echo(fault_row(fault, seeds, found))
    click.echo(f"\n{wait_table(found)}")


if __name__ == "__main__":
    main()
