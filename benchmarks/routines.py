"""How soon a broken routine is told, and how often a sound one raises an alert.

python -m benchmarks.routines [--nodes N] [--seed N] [--real FOLDER]
"""

import os
import random
import statistics
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import click

from benchmarks.soil.sites import load_sites
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_device.core import ffi, lib
from qapla_device.node import Node
from qapla_device.radio import Uplink as Sent
from qapla_device.settings import Settings
from qapla_gateway.clock import SimulatedClock
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Uplink

ZONE = ZoneInfo("Europe/Madrid")
DAYS, BROKEN_DAYS = 200, 20
MEAN_DAYS_BETWEEN_CHANGES, RAINY_DAY_SHARE, RAIN_SENSOR_MM = 90, 0.1, 6
Span = tuple[float, float]
Frame = tuple[float, bytes]
# Which days, and how many times on each.
SCHEDULES: dict[str, tuple[Callable[[date], bool], int]] = {
    "daily": (lambda day: True, 1),
    "three times a day": (lambda day: True, 3),
    "weekdays": (lambda day: day.weekday() < 5, 1),
    "Mon, Wed, Fri": (lambda day: day.weekday() in (0, 2, 4), 1),
    "every 2 days": (lambda day: day.toordinal() % 2 == 0, 1),
    "every 5 days": (lambda day: day.toordinal() % 5 == 0, 1),
}
CASES = [
    *(("pump stops", name) for name in (*SCHEDULES, "all day")),
    *(("pump runs on", name) for name in ("daily", "weekdays")),
    *(("timer stops", name) for name in SCHEDULES if name != "three times a day"),
    ("pump stops", "at random"),
    ("timer stops", "at random"),
]


@dataclass
class Outcome:
    alerts: list[float] = field(default_factory=list)
    regular_at: list[float] = field(default_factory=list)  # The reports after which a routine was known.
    reports: int = 0


def scheduled(rng: random.Random, schedule: str, start: float) -> list[Span]:
    """Now and then the hour and the length of the runs change. Half of the timers ignore daylight saving."""
    if schedule == "all day":
        pauses = sorted(rng.uniform(start, start + DAYS * DAY_S) for _ in range(DAYS // 15))
        begins = [start, *(pause + rng.uniform(0, 3) * HOUR_S for pause in pauses)]
        return list(zip(begins, [*pauses, start + 2 * DAYS * DAY_S], strict=True))
    on_day, times = SCHEDULES.get(schedule) or (lambda day: rng.random() < 0.5, 1)
    jitter_h, keeps_winter_time, length_h = rng.uniform(0.05, 0.8), rng.random() < 0.5, rng.uniform(0.6, 9) / times
    runs: list[Span] = []
    for number in range(DAYS + 2 * BROKEN_DAYS):
        day = datetime.fromtimestamp(start, ZONE).date() + timedelta(number + 1)
        if not number or rng.random() < 1 / MEAN_DAYS_BETWEEN_CHANGES:
            hour, run_h = rng.uniform(3, 21 / times), length_h * rng.uniform(0.7, 1.4)
        for turn in range(times * on_day(day)):
            begin = (datetime(day.year, day.month, day.day, tzinfo=ZONE) + timedelta(hours=hour + 7 * turn)).timestamp()
            begin += HOUR_S * (rng.gauss(0, jitter_h) + keeps_winter_time * time.localtime(begin).tm_isdst)
            if not runs or begin > runs[-1][1]:
                runs.append((begin, begin + run_h * rng.uniform(0.85, 1.15) * HOUR_S))
    return runs


def spells(rng: random.Random, start: float, every_days: float, longest_h: float) -> list[Span]:
    begins = [rng.uniform(start, start + DAYS * DAY_S) for _ in range(round(DAYS / every_days))]
    return [(begin, begin + rng.uniform(0, longest_h) * HOUR_S) for begin in begins]


def during(moment: float, spans: list[Span]) -> bool:
    return any(begin <= moment < end for begin, end in spans)


def pump_frames(rng: random.Random, runs: list[Span], start: float, end: float) -> Iterator[Frame]:
    """The node looks every ten minutes, and counts no time while its power is cut."""
    edges, cuts = [edge for run in runs for edge in run], spells(rng, start, 20, 6)
    looks_a_report, sequence, was_running, stretch_s = rng.choice((6, 6, 18)), count(), False, 0
    fields = {"kind": lib.QAPLA_KIND_VIBRATION, "state": lib.QAPLA_STATE_NORMAL, "battery_v": 3.9}
    report, frame = ffi.new("qapla_report *", fields), ffi.new("uint8_t[]", 51)
    for look, now in enumerate(range(int(start), int(end), 600)):
        if during(now, cuts):
            continue
        running = bool(bisect(edges, now) % 2)
        was_running, stretch_s = running, stretch_s + 600 if running == was_running else 0
        if look % looks_a_report == 0:
            report.sequence, report.next_within_s = next(sequence) % 8192, 600 * looks_a_report
            report.vibration.running, report.vibration.stretch_s = running, stretch_s
            yield now, bytes(frame[0 : lib.qapla_report_pack(report, frame, len(frame), ffi.new("uint32_t *"))])


def soil_frames(readings: list[tuple[float, float, float]], unit: str, spreading_factor: int = 7) -> list[Frame]:
    """From the real soil node, given each reading's time, moisture and temperature."""
    sent: list[Sent] = []

    def hear(uplink: Sent) -> bytes:
        sent.append(uplink)
        return b""

    settings = Settings(role="soil", seed=0, unit=unit, spreading_factor=spreading_factor)
    with Node(settings, hear, time=readings[0][0]) as node:
        node.host.board.air.rate.spreading_factor = spreading_factor
        for reading in readings:
            node.read_soil(*reading)
    return [(uplink.time, uplink.payload) for uplink in sent if uplink.payload]


def plot_frames(rng: random.Random, runs: list[Span], fails: float, start: float) -> tuple[list[Frame], float]:
    """Also when the first watering was missed. Half of the timers skip their turn for a day after rain."""
    rains = [(begin, rng.expovariate(1 / 9)) for begin, _ in spells(rng, start, 1 / RAINY_DAY_SHARE, 0)]
    skips = [(begin, begin + DAY_S) for begin, mm in rains if mm > RAIN_SENSOR_MM] * rng.randrange(2)
    due = [begin for begin, _ in runs if not during(begin, skips)]
    missed = next(begin for begin in due if begin > fails)
    use_mm, roots_mm = rng.uniform(4, 7), rng.uniform(150, 300)
    dose_mm = 1.15 * use_mm * (runs[-1][0] - runs[0][0]) / DAY_S / len(runs)
    wettings = sorted([*rains, *((begin, dose_mm) for begin in due if begin < fails)], reverse=True)
    readings, water, soaking_mm, weather = [], 0.3, 0.0, 1.0
    for now in range(int(start), int(missed + BROKEN_DAYS * DAY_S), 3600):
        while wettings and wettings[-1][0] < now:
            soaking_mm += wettings.pop()[1]
        weather = rng.uniform(0.6, 1.3) if now % DAY_S < HOUR_S else weather
        soaking_mm -= (soaked_mm := min(soaking_mm, 12))
        used_mm = use_mm * weather / 12 * (7 <= time.localtime(now).tm_hour < 19) * min(1, (water - 0.1) / 0.1)
        water += (soaked_mm - used_mm) / roots_mm - 0.1 * max(water - 0.3, 0)
        readings.append((float(now), round(water + rng.gauss(0, 0.0007), 3), 18 + rng.gauss(0, 1)))
    return soil_frames(readings, "vwc", rng.choice((7, 9, 12))), missed


@contextmanager
def new_gateway(clock: SimulatedClock) -> Iterator[Gateway]:
    with TemporaryDirectory() as folder, Gateway(Path(folder) / "farm.db", clock) as gateway, gateway.batch():
        yield gateway


def deliver(frames: list[Frame], is_heard: Callable[[float], bool]) -> Outcome:
    """An alert is a report that comes after a deadline, where the one before did not."""
    clock, outcome, was_late = SimulatedClock(frames[0][0]), Outcome(), False
    with new_gateway(clock) as gateway:
        for counter, (clock.now, frame) in enumerate(frames):
            if not is_heard(clock.now):
                continue
            gateway.take_uplink(Uplink("02a1b2c3d4e5f601", frame, clock.now, frame_counter=counter))
            query = "SELECT routine, coalesce(routine_late_at, routine_stop_by) < report_time FROM nodes"
            routine, late = gateway.db.execute(query).fetchone()
            outcome.alerts += [clock.now] * bool(late and not was_late)
            outcome.regular_at += [clock.now] * bool(routine)
            outcome.reports, was_late = outcome.reports + 1, late
    return outcome


def trial(rng: random.Random, fault: str, schedule: str) -> tuple[int, float | None, float | None]:
    """False alerts, the hours until the fault was told, and the days until a routine was known."""
    start = datetime(2026, 1, 1, tzinfo=ZONE).timestamp() + rng.uniform(0, 365) * DAY_S
    runs, fails = scheduled(rng, schedule, start), start + (DAYS + rng.random()) * DAY_S
    if fault == "timer stops":
        frames, broke = plot_frames(rng, runs, fails, start)
    else:
        kept = [run for run in runs if run[0] < fails]
        if schedule == "all day":
            broke, kept[-1] = fails, (kept[-1][0], fails)
        elif fault == "pump stops":
            broke = runs[len(kept)][0]
        else:
            broke, kept[-1] = kept[-1][1], (kept[-1][0], 2 * fails)
        frames = list(pump_frames(rng, kept, start, broke + BROKEN_DAYS * DAY_S))
    outages, loss = spells(rng, start, 30, 60), rng.uniform(0, 0.3)
    outcome = deliver(frames, lambda now: not during(now, outages) and rng.random() > loss)
    told = next((alert for alert in outcome.alerts if alert > broke), None)
    known_days = (outcome.regular_at[0] - start) / DAY_S if outcome.regular_at else None
    return sum(alert <= broke for alert in outcome.alerts), told and (told - broke) / HOUR_S, known_days


def print_simulated(nodes: int, seed: int) -> None:
    click.echo("| Fault | Routine | Known after, days | Told | Within a day | Median, h | False a node-year |")
    for fault, schedule in CASES:
        trials = [trial(random.Random(f"{seed} {fault} {schedule} {n}"), fault, schedule) for n in range(nodes)]
        delays = [hours for _, hours, _ in trials if hours is not None]
        known = [days for _, _, days in trials if days is not None]
        days, hours = (f"{statistics.median(each):.0f}" if each else "" for each in (known, delays))
        false = sum(alerts for alerts, _, _ in trials) / (nodes * DAYS / 365)
        in_time = sum(delay <= 24 for delay in delays)
        click.echo(f"| {fault} | {schedule} | {days} | {len(delays)} of {nodes} | {in_time} | {hours} | {false:.1f} |")


def print_real(folder: Path) -> None:
    alerts, years = 0, 0.0
    for site in load_sites(folder):
        hours = zip(count(1.7e9 // HOUR_S * HOUR_S, HOUR_S), site.moisture.tolist(), site.temperature_c.tolist())
        outcome = deliver(soil_frames([each for each in hours if each[1] == each[1]], site.unit), lambda _: True)
        alerts, years = alerts + len(outcome.alerts), years + len(site.moisture) / 24 / 365
        share = len(outcome.regular_at) / outcome.reports
        click.echo(f"{site.name}: {len(site.moisture) // 24} days, {share:.0%} regular, {len(outcome.alerts)} alerts")
    click.echo(f"{alerts} alerts in {years:.1f} plot-years: {alerts / years:.1f} a plot-year")


@click.command()
@click.option("--nodes", type=click.IntRange(1), default=10, show_default=True, help="For each row.")
@click.option("--seed", type=int, default=200, show_default=True, help="Tune on seeds under 200 only.")
@click.option("--real", type=click.Path(exists=True, path_type=Path), help="Replay this folder's plots instead.")
def main(nodes: int, seed: int, real: Path | None) -> None:
    os.environ["TZ"] = ZONE.key
    time.tzset()
    if real:
        print_real(real)
    else:
        print_simulated(nodes, seed)


if __name__ == "__main__":
    main()
