"""`make bench-energy`: the energy budget, as counted operations times currents. Nothing is measured on a board.

The node's own main loop runs on the PC port, which counts its boots, sensor time, flash work and airtime. A day of the
same life under qemu counts its instructions. docs/evidence.md has the result.
"""

import json
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.xtensa import toolchain
from benchmarks.xtensa.guest import Guest
from benchmarks.xtensa.nodes import FieldNode, Instructions
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump
from qapla_device.core import lib
from qapla_device.node import Node
from qapla_device.settings import Settings

DAY_S, COUNTED_DAYS, LEARN_BURSTS = 86_400, 3, 64
SETTLING_DAYS = {"vibration": 3, "soil": 14}  # Commissioning, and the training that follows it, are over by then.
RATE_HZ, FULL_SAMPLES = lib.QAPLA_IIS3DWB_RATE_HZ, lib.QAPLA_IIS3DWB_BURST_SAMPLES
BRIEF_SAMPLES = FULL_SAMPLES // lib.QAPLA_BRIEF_BURST_DIVISOR

# ESP32-S3 datasheet at 240 MHz, the top of each range. Work that two cores share takes less charge than on one.
CLOCK_HZ, WAITING_MA, ONE_CORE_MA = 240e6, 48, 66
CAPTURING_MA = 43  # The same at 80 MHz, with one core polling the accelerometer all the time.
# Seeed's figure for the XIAO in light sleep, and an owner's measurement of it, without its radio, in deep sleep.
LIGHT_SLEEP_MA, DEEP_SLEEP_MA = 2.0, 0.016
# Assumed from here on. The cycles allow for cache misses and the FPU's latency.
CYCLES_PER_INSTRUCTION, PSRAM_MA, BOOT_S, RADIO_AND_DIVIDER_ASLEEP_MA = 3, 10, 0.3, 0.015
FLASH_MA, SECTOR_ERASE_S, BLOCK_ERASE_S, PAGE_S, PAGE_BYTES = 20, 0.045, 0.15, 0.0004, 256
READ_BYTES_PER_S, READ_CALL_S = 5e6, 30e-6
TRANSMIT_MA, RECEIVE_MA, RADIO_START_S = 90, 5, 0.05
# The IIS3DWB's current is from its datasheet. These times, and the probes', are the drivers'.
ACCELEROMETER_MA, SETTLING_S, BATTERY_CHECK_S = 1.1, 0.045, 0.025
PROBES = {"capacitive": (1.1, 6), "modbus": (2.1, 80)}  # Seconds powered, and mA with any boost converter.
# The first window's delay, and the second's spreading factor, as each server is set up by default for Europe.
SERVERS = {"tts": (5, 9), "chirpstack": (1, 12)}
WINDOW_MARGIN_S, DOZING_ERROR, PLAIN_REPLY_WAIT_S = 0.01, 0.02, 2.2

CELL_MAH, USABLE_SHARE = 3000, 0.7


@dataclass(frozen=True)
class Case:
    role: str
    sensor: str
    sleep: str = "auto"
    spreading_factor: int = 9
    server: str = "tts"  # Or "chirpstack", or "plain" for none.
    running_h_per_day: int = 24

    @property
    def settings(self) -> Settings:
        link = "plain" if self.server == "plain" else "lorawan"
        chosen = {name: getattr(self, name) for name in ("role", "sensor", "sleep", "spreading_factor")}
        return Settings(link=link, learn_bursts=LEARN_BURSTS, **chosen)

    def pump(self) -> Pump:
        return Pump(seed=1, rate_hz=RATE_HZ, samples=FULL_SAMPLES, axes=3, hours_per_day=self.running_h_per_day)


class Life:
    """A node on the PC port, on a battery, whose every request for a reply is answered."""

    def __init__(self, case: Case) -> None:
        self.node = Node(case.settings, time=0, on_battery=True)
        self.counts: Counter[str] = Counter()
        self._role, self._pump, self._plot = case.role, case.pump(), Plot(seed=1, start_s=0)
        host = self.node.host
        host.bind(host.board, feel=self._feel)
        host.bind(host.board.port.sensors, battery_mv=self._battery_mv)
        host.bind(host.board.air, transmit=self._transmit)
        self._core = host.boot(lib.QAPLA_BOOT_POWER_ON)

    def live(self, days: int) -> dict[str, float]:
        """What it did in a mean day."""
        host, counts, until_s = self.node.host, self.counts, self.node.time + days * DAY_S
        flash = host.board.flash
        counts.clear()
        host.erase_counts[:] = flash.bytes_written = flash.bytes_read = flash.reads = flash.block_erases = 0
        while self.node.time < until_s:
            if lib.qapla_node_reading_due_in_ms(self._core) == 0:
                self._sense()
            sleep = host.call(lib.qapla_node_run, self._core)
            host.board.clock_ms += sleep.duration_ms
            counts["deep_ms" if sleep.depth == lib.QAPLA_SLEEP_DEEP else "light_ms"] += sleep.duration_ms
            if sleep.depth == lib.QAPLA_SLEEP_DEEP:
                counts["boots"] += 1
                self._core = host.boot(lib.QAPLA_BOOT_DEEP_SLEEP)
        in_blocks = flash.block_erases * lib.QAPLA_FLASH_BLOCK_BYTES // lib.QAPLA_FLASH_SECTOR_BYTES
        counts.update(sector_erases=int(host.erase_counts.sum()) - in_blocks, block_erases=flash.block_erases)
        counts.update(most_erases=int(host.erase_counts.max()))
        counts.update(bytes_written=flash.bytes_written, bytes_read=flash.bytes_read, reads=flash.reads)
        return defaultdict(float, {name: count / days for name, count in counts.items()})

    def _sense(self) -> None:
        self.counts["readings"] += 1
        if self._role == "soil":
            reading = self._plot.reading(self.node.time)
            self.node.host.set_probe(reading.moisture, reading.temperature_c)

    def _feel(self, divisor: int) -> None:
        self.node.host.set_burst(self._pump.burst(self.node.time, divisor), RATE_HZ)
        self.counts.update(bursts=1, samples=FULL_SAMPLES // divisor)

    def _battery_mv(self, _: Any) -> int:
        self.counts["battery_checks"] += 1
        return int(self.node.host.board.battery_mv)

    def _transmit(self, _: Any, sent: Any, _reply: Any) -> bool:
        is_answered = bool(sent.confirmed or sent.is_join)
        self.counts.update({"answered" if is_answered else "unanswered": 1, "airtime_us": sent.airtime_us})
        self.counts["dozed"] += sent.may_doze
        return is_answered


@cache
def settled(case: Case) -> tuple[NDArray[np.uint8], dict[str, float]]:
    """The node's flash once it has settled, and a mean day after that."""
    life = Life(case)
    life.live(SETTLING_DAYS[case.role])
    return life.node.host.flash.copy(), life.live(COUNTED_DAYS)


@cache
def instructions(role: str, running_h_per_day: int) -> Instructions:
    """The sensor's model, the sleep and the radio make next to no difference to them."""
    case = Case(role, "iis3dwb" if role == "vibration" else "capacitive", running_h_per_day=running_h_per_day)
    pump, plot, began_s = case.pump(), Plot(seed=1, start_s=0), SETTLING_DAYS[role] * DAY_S

    def sense(elapsed_s: float) -> None:
        if role == "vibration":
            node.set_burst(pump.burst(began_s + elapsed_s), BRIEF_SAMPLES, RATE_HZ)
        else:
            reading = plot.reading(began_s + elapsed_s)
            node.set_probe(reading.moisture, reading.temperature_c)

    with Guest() as guest:
        node = FieldNode(guest, case.settings, settled(case)[0])
        return node.live(DAY_S, sense)


def window_s(spreading_factor: int, margin_s: float) -> float:
    """The stack listens for the shortest packet, and for a margin on either side."""
    return float(lib.qapla_time_on_air_us(spreading_factor, 125, 0) / 1e6 + 2 * margin_s)


def radio_mas(case: Case, day: dict[str, float]) -> float:
    uplinks = day["answered"] + day["unanswered"]
    sending_mas = (day["airtime_us"] / 1e6) * (WAITING_MA + TRANSMIT_MA) + uplinks * RADIO_START_S * WAITING_MA
    if case.server == "plain":
        return sending_mas + uplinks * PLAIN_REPLY_WAIT_S * (LIGHT_SLEEP_MA + RECEIVE_MA)
    delay_s, second_factor = SERVERS[case.server]
    margin_s = WINDOW_MARGIN_S + DOZING_ERROR * (delay_s + 1)
    both_windows_s = window_s(case.spreading_factor, margin_s) + window_s(second_factor, margin_s)
    listening_s = day["unanswered"] * both_windows_s + day["answered"] * window_s(case.spreading_factor, margin_s)
    waiting_mas = (delay_s + 1) * (day["dozed"] * LIGHT_SLEEP_MA + (uplinks - day["dozed"]) * WAITING_MA)
    return sending_mas + listening_s * (WAITING_MA + RECEIVE_MA) + waiting_mas


def sensor_mas(case: Case, day: dict[str, float]) -> float:
    battery_mas = day["battery_checks"] * BATTERY_CHECK_S * ONE_CORE_MA
    if case.role == "vibration":
        capturing_s = float(day["bursts"] * SETTLING_S + day["samples"] / RATE_HZ)
        return battery_mas + capturing_s * (CAPTURING_MA + ACCELEROMETER_MA)
    powered_s, probe_ma = PROBES[case.sensor]
    return battery_mas + day["readings"] * powered_s * (WAITING_MA + probe_ma)


def mean_currents_ma(case: Case, day: dict[str, float], counted: Instructions) -> dict[str, float]:
    instruction_mas = CYCLES_PER_INSTRUCTION / CLOCK_HZ * (ONE_CORE_MA + PSRAM_MA)
    erasing_s = day["sector_erases"] * SECTOR_ERASE_S + day["block_erases"] * BLOCK_ERASE_S
    saving_s = erasing_s + day["bytes_written"] / PAGE_BYTES * PAGE_S
    reading_s = day["bytes_read"] / READ_BYTES_PER_S + day["reads"] * READ_CALL_S
    sleeping_mas = (day["light_ms"] * LIGHT_SLEEP_MA + day["deep_ms"] * DEEP_SLEEP_MA) / 1000
    charge_mas = {
        "sleep": sleeping_mas + DAY_S * RADIO_AND_DIVIDER_ASLEEP_MA,
        "sensor": sensor_mas(case, day),
        "learning": day["readings"] * counted.per_reading * instruction_mas,
        "flash": (saving_s + reading_s) * (WAITING_MA + FLASH_MA),
        "waking": day["boots"] * (BOOT_S * ONE_CORE_MA + counted.per_waking * instruction_mas),
        "radio": radio_mas(case, day),
    }
    return {part: charge / DAY_S for part, charge in charge_mas.items()}


def budget(case: Case) -> dict[str, Any]:
    day, counted = settled(case)[1], instructions(case.role, case.running_h_per_day)
    currents_ma = mean_currents_ma(case, day, counted)
    total_ma = sum(currents_ma.values())
    return {
        **vars(case),
        "sleeps": "deep" if day["deep_ms"] > day["light_ms"] else "light",
        "estimated_ma": {part: round(current, 3) for part, current in currents_ma.items()},
        "estimated_total_ma": round(total_ma, 3),
        "estimated_days_on_a_cell": round(CELL_MAH * USABLE_SHARE / total_ma / 24),
        "counted_instructions_per_reading": round(counted.per_reading),
        "counted_instructions_per_waking": round(counted.per_waking),
        "counted_airtime_s_per_day": round(day["airtime_us"] / 1e6, 1),
        "counted_erases_of_a_sector_in_ten_years": round(day["most_erases"] * 3653, -2),
    }


DEFAULTS = {"vibration_ma": Case("vibration", "iis3dwb"), "soil_ma": Case("soil", "capacitive")}
VARIANTS = (
    Case("vibration", "iis3dwb", running_h_per_day=8),
    Case("vibration", "iis3dwb", sleep="light"),
    Case("soil", "capacitive", spreading_factor=12),
    Case("soil", "capacitive", server="chirpstack"),
    Case("soil", "capacitive", server="plain"),
    Case("soil", "modbus"),
)


@click.command(help=__doc__)
@click.option("--variants", is_flag=True, help="Also other sensors, links and settings: minutes more.")
def main(variants: bool) -> None:
    if missing := [name for name in toolchain.PROGRAMS if not shutil.which(name)]:
        raise click.ClickException(f"{', '.join(missing)} not found. On Debian: apt install {toolchain.PACKAGES}")
    totals_ma = {}
    for case in (*DEFAULTS.values(), *(VARIANTS if variants else ())):
        line = budget(case)
        totals_ma[case] = line["estimated_total_ma"]
        click.echo(json.dumps(line))
    click.echo(json.dumps({name: totals_ma[case] for name, case in DEFAULTS.items()}))


if __name__ == "__main__":
    main()
