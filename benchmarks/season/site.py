"""One pump or plot in the season: its node, its link, its power cuts and what is planted on it."""

import math
import random

from benchmarks.season import events
from benchmarks.season.air import Air
from benchmarks.season.events import Event
from benchmarks.season.farmhouse import Farmhouse
from benchmarks.season.subjects import SwitchedPump, build_plot, build_pump
from qapla_cli.farm.network_server import FORMATS, Device
from qapla_cli.farm.stations import Station
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import Plot, PlotFault
from qapla_datasets.simulated.pump import PumpFault
from qapla_device.node import Node
from qapla_device.radio import Radio
from qapla_device.settings import Settings
from qapla_gateway.actions import register_key

# Link, region and spreading factor, with the slowest rates of both regions among them.
RADIOS = (
    ("lorawan", "EU868", 9),
    ("lorawan", "EU868", 7),
    ("plain", "EU868", 9),
    ("lorawan", "EU868", 12),
    ("lorawan", "US915", 10),
    ("plain", "EU868", 9),
    ("lorawan", "EU868", 10),
)
PUMPS_TO_A_DEEP_SLEEPER = 4  # Waking from deep sleep gives the same results, and takes the PC half as long again.
NEW_SPEED_SHARE = 0.85
MEAN_DAYS_BETWEEN_CUTS = 10
LONGEST_CUT_S = 6 * HOUR_S


class Site:
    def __init__(self, index: int, seed: int, days: int, house: Farmhouse) -> None:
        self._rng = rng = random.Random(f"{seed} {index}")
        start, is_pump = house.clock.true_s, index % 3 != 2
        turn = index - index // 3 if is_pump else index // 3
        self.name = f"{'pump' if is_pump else 'plot'}-{turn + 1}"
        self.events = events.plan(rng, is_pump, turn, start, days)
        self.power_cuts: list[tuple[float, float]] = []
        self.relapses = 0  # Returns to commissioning that nobody asked for.
        self.asked_to_learn = False

        end, planted = start + days * DAY_S, {event.kind for event in self.events}
        subject, sensing = (
            build_pump(rng, turn, planted, start, end) if is_pump else build_plot(rng, turn, planted, start)
        )
        link, region, spreading_factor = RADIOS[index % len(RADIOS)]
        key, eui = rng.randbytes(16), f"02{index + 1:014x}"
        listener: Radio = house.receive_plain
        if link == "plain":
            register_key(house.path, index + 1, key, self.name)
        else:
            house.devices.append(Device(list(FORMATS)[index % len(FORMATS)], self.name, eui, house.published))
            listener = house.devices[-1].receive
        self.air = Air(rng, listener, start, end)
        radio = {"link": link, "region": region, "dev_eui": eui, "node_id": eui[-8:], "key": key.hex()}
        sleep = "light" if is_pump and turn % PUMPS_TO_A_DEEP_SLEEPER else "auto"
        settings = Settings(spreading_factor=spreading_factor, sleep=sleep, **sensing, **radio)
        node = Node(settings, self.air.send, self.air.join, time=start, on_battery=True)
        node.host.board.air.rate.spreading_factor = spreading_factor
        node.battery_v = 3.9
        self._station = Station(node, subject)
        self._commissioned = False
        self._back_at = math.inf
        self._plan_next_cut(start)

    def run_until(self, time: float) -> None:
        self._begin_events(time)
        self._supply_power(time)
        for result in self._station.run_until(time):
            commissioned = result.phase != "commissioning"
            if self._commissioned and not commissioned:
                self.relapses += not self.asked_to_learn
                self.asked_to_learn = False
            self._commissioned = commissioned

    @property
    def present(self) -> Event | None:
        return next((event for event in self.events if event.begun and event.ended_at is None), None)

    def size_of(self, event: Event, time: float) -> float | None:
        """How far a growing fault has come. A blocked dripper is at full size at the plot's true refill point."""
        subject = self._station.subject
        if isinstance(subject, Plot) and event.kind == PlotFault.BLOCKED_DRIPPER:
            dried = subject.field_capacity - subject.truth(time).water
            return dried / (subject.field_capacity - subject.refill_point)
        return min(1.0, (time - event.start) / event.onset_s) if event.onset_s else None

    def mend(self, event: Event, time: float) -> None:
        event.ended_at = time
        self._station.subject.faults.repair(time)
        if event.kind == events.DEAD_NODE:
            self._back_at = time
        self._switch_pump(on=True)
        if (following := self._next_event) and following.is_second:
            following.start = time + events.SECOND_FAULT_AFTER_S

    @property
    def _next_event(self) -> Event | None:
        return next((event for event in self.events if not event.begun), None)

    def _switch_pump(self, on: bool) -> None:
        if isinstance(self._station.subject, SwitchedPump):
            self._station.subject.has_power = on

    def _begin_events(self, time: float) -> None:
        event = self._next_event
        if event is None or time < event.start or self.present:
            return
        event.begun, event.start = True, time
        subject = self._station.subject
        if event.kind == events.DEAD_NODE:
            self._station.node.cut_power()
        elif event.kind == events.NO_START:
            self._switch_pump(on=False)
        elif isinstance(subject, Plot):
            subject.faults.plant(
                PlotFault.BLOCKED_DRIPPER if event.kind == events.DRY_START else PlotFault(event.kind), time
            )
        elif event.kind == events.NEW_SPEED:
            subject.change_speed(time, NEW_SPEED_SHARE)
        elif event.kind == events.NEW_LOAD:
            subject.change_load(time)
        elif event.kind == events.NEW_MOUNTING:
            subject.remount(time)
        else:
            subject.faults.plant(PumpFault(event.kind), time, onset_s=event.onset_s)
        if not events.ALERTS[event.kind]:  # It needs nobody, so nothing waits for it.
            event.ended_at = time

    def _supply_power(self, time: float) -> None:
        node, dead = self._station.node, self.present and self.present.kind == events.DEAD_NODE
        if node.powered and time >= self._next_cut_at:
            self._plan_next_cut(time)
            if self._rng.random() < 0.5:
                node.cut_power()
            else:  # In the middle of a save.
                node.cut_power_at_flash_operation(self._rng.randint(1, 100))
        elif not node.powered and not dead:
            if self._back_at == math.inf:
                self._back_at = time + self._rng.uniform(0, LONGEST_CUT_S)
                self.power_cuts.append((time, self._back_at))
            if time >= self._back_at:
                self._back_at = math.inf
                node.power_on(time)

    def _plan_next_cut(self, time: float) -> None:
        self._next_cut_at = time + self._rng.expovariate(1 / (MEAN_DAYS_BETWEEN_CUTS * DAY_S))
