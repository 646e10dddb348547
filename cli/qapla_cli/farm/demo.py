"""The demo's farm with a gateway beside it: no broker, and a clock that the caller moves."""

import threading
from pathlib import Path

from qapla_cli.farm import bought_probe, layout
from qapla_cli.farm.network_server import Message
from qapla_cli.farm.stations import Station
from qapla_datasets.simulated.calendar import HOUR_S
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_gateway.actions import Actions
from qapla_gateway.clock import SimulatedClock
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Downlink
from qapla_gateway.wire.report import Kind

BREAKAGES = (
    PumpFault.IMBALANCE,
    PumpFault.BEARING_WEAR,
    PumpFault.CAVITATION,
    PumpFault.MISALIGNMENT,
    PumpFault.LOOSENESS,
    PumpFault.RUNNING_DRY,
)
SLOWED_SPEED_SHARE, THROTTLED_LOAD_SHARE = 0.85, 0.7
HARMLESS = "That is no damage, so the node should learn it with no alarm."
# The monitor doubts a gateway that misses a few beats, and looks only twice a real second.
BEAT_INTERVAL_S = 12 * HOUR_S


class DemoFarm:
    """A person's doings may come from another thread than the one that runs the farm."""

    def __init__(self, path: Path, nodes: int, seed: int) -> None:
        self.clock = SimulatedClock(layout.START)
        self.gateway = Gateway(path, self.clock)
        self._published: list[Message] = []
        self._stations: dict[str, Station | bought_probe.BoughtProbe] = {}
        self._devices, self._sites = {}, {}
        for index in range(nodes):
            is_bought = index == len(layout.NAMES)  # One, after a node of each kind.
            build, number = (layout.build_probe, 0) if is_bought else (layout.build_station, index)
            station, device = build(number, seed, "chirpstack", self._published)
            self._stations[device.eui], self._devices[device.eui] = station, device
            self._sites[device.eui] = layout.PROBE_SITE if is_bought else layout.site_of(index)
        self._slowed: set[str] = set()
        self._throttled: set[str] = set()
        self._breakages = 0
        self._lock = threading.Lock()
        with Actions(path, self.clock.time).together() as actions:
            for eui in self._devices:
                self._provision(actions, eui)

    def run_for(self, duration_s: float) -> None:
        until = self.clock.now + duration_s
        with self._lock:
            for station in self._stations.values():
                station.run_until(until)
        with self.gateway.batch():  # Only now, so that the database is free for an answer while the nodes train.
            for message in sorted(self._published, key=lambda message: message.time):
                self.clock.now = message.time
                self._hand_back(self.gateway.take_mqtt(message.topic, message.body))
            self._published.clear()
            self.clock.now = until
            self._hand_back(self.gateway.tick())
            self.gateway.beat(BEAT_INTERVAL_S)

    def _provision(self, actions: Actions, eui: str) -> None:
        site, subject, name = self._sites[eui], self._stations[eui].subject, self._devices[eui].name
        if isinstance(site, layout.PlotSite) and isinstance(subject, Plot):
            actions.expect(eui, name, Kind.SOIL, site.unit.node_unit)
            if site is layout.PROBE_SITE:
                actions.add_probe(eui, bought_probe.MODEL)
            actions.describe_plots([eui], site.description(subject))
        else:
            actions.expect(eui, name, Kind.VIBRATION)
        actions.set_location(eui, site.block, site.place)

    def _hand_back(self, downlinks: list[Downlink]) -> None:
        for downlink in downlinks:
            self._devices[downlink.node].queue_downlink(downlink.payload)

    def break_pump(self, eui: str) -> str:
        fault = BREAKAGES[self._breakages % len(BREAKAGES)]
        self._breakages += 1
        with self._lock:
            self._pump(eui).faults.plant(fault, self.clock.now)
        return f"Done: {fault.replace('_', ' ')}. The node has not been told."

    def mend_pump(self, eui: str) -> str:
        with self._lock:
            self._pump(eui).faults.repair(self.clock.now)
        return "Mended. The node will see that, or press r to have it learn again."

    def change_speed(self, eui: str) -> str:
        site = self._sites[eui]
        if not (isinstance(site, layout.PumpSite) and site.has_drive):
            return "This pump has no drive, so its speed is fixed. Try another."
        with self._lock:
            self._slowed ^= {eui}
            slowed = eui in self._slowed
            self._pump(eui).change_speed(self.clock.now, SLOWED_SPEED_SHARE if slowed else 1 / SLOWED_SPEED_SHARE)
        return f"It runs {1 - SLOWED_SPEED_SHARE:.0%} slower. {HARMLESS}" if slowed else "It runs as fast as before."

    def move_valve(self, eui: str) -> str:
        with self._lock:
            self._throttled ^= {eui}
            closed = eui in self._throttled
            self._pump(eui).change_load(self.clock.now, THROTTLED_LOAD_SHARE if closed else 1 / THROTTLED_LOAD_SHARE)
        return f"Its valve is partly closed. {HARMLESS}" if closed else "Its valve is open again."

    def water_plot(self, eui: str) -> str:
        plot = self._stations[eui].subject
        assert isinstance(plot, Plot)
        with self._lock:
            plot.water_now(self.clock.now)
        return "Watered. The node has not been told."

    def _pump(self, eui: str) -> Pump:
        pump = self._stations[eui].subject
        assert isinstance(pump, Pump)
        return pump
