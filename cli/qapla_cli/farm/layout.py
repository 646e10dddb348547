"""The farm of `qapla demo` and `qapla simulate`. Its first pump wears out; all else is healthy."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from qapla_cli.farm.bought_probe import INTERVAL_S, BoughtProbe
from qapla_cli.farm.descriptions import FULL_BURST, nameplate_rpm, texture
from qapla_cli.farm.network_server import Device, Message
from qapla_cli.farm.stations import Station
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import Plot, ProbeUnit
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.surroundings import Disturbance
from qapla_device.node import Node
from qapla_device.settings import Settings

START = datetime(2026, 6, 1, tzinfo=UTC).timestamp()
WEAR_STARTS = START + 4.5 * DAY_S
WEAR_ONSET_S = 24 * HOUR_S
DISTURBED_SHARE = 0.01  # Of a pump's readings, by knocks and again by tractors.


@dataclass(frozen=True)
class PumpSite:
    block: str
    place: str
    power_kw: float
    has_drive: bool = False
    duty: dict[str, Any] = field(default_factory=dict)

    def build(self, seed: int) -> tuple[Pump, dict[str, Any]]:
        """With the settings of its node."""
        pump = Pump(seed, belt=False, **FULL_BURST, **self.duty)
        for kind in (Disturbance.KNOCK, Disturbance.TRACTOR):
            pump.disturbances.plant(kind, START, share=DISTURBED_SHARE)
        return pump, {"role": "vibration", "rpm": nameplate_rpm(pump, self.has_drive), "power_kw": self.power_kw}


@dataclass(frozen=True)
class PlotSite:
    block: str
    place: str
    unit: ProbeUnit
    dripper: bool
    settings: dict[str, str]

    def build(self, seed: int) -> tuple[Plot, dict[str, Any]]:
        plot = Plot(seed, START, unit=self.unit, dripper=self.dripper, daily_wave=0.002)
        return plot, {"role": "soil", "unit": self.unit.node_unit}

    def description(self, plot: Plot) -> dict[str, str]:
        """As `qapla plot set` takes it."""
        return self.settings | {"soil": texture(plot), "root_depth": f"{round(plot.root_depth_mm, -1) / 10:.0f}cm"}


SITES: dict[str, PumpSite | PlotSite] = {
    "well-pump": PumpSite("Yard", "In the well house", 22),
    "tomato-plot": PlotSite(
        "North", "Row 4, by the gate", ProbeUnit.PERCENT, True, {"crop": "tomato", "area": "600m2", "rate": "12mm/h"}
    ),
    "booster-pump": PumpSite("North", "At the filter", 18.5, True, {"drive": True, "hours_per_day": 12}),
    # No dripper: it waits for someone to water it.
    "orchard-plot": PlotSite(
        "Orchard", "Under the third tree", ProbeUnit.KPA, False, {"crop": "apple", "area": "0.4ha", "rate": "48m3/h"}
    ),
    "dairy-pump": PumpSite("Yard", "Behind the parlour", 15, True, {"valves": True}),
    "pond-pump": PumpSite("Orchard", "On the jetty", 30, True, {"hours_per_day": 6}),
}
NAMES = tuple(SITES)
PROBE_NAME = "bought-probe"
PROBE_SITE = PlotSite("North", "Row 9", ProbeUnit.PERCENT, True, {"crop": "maize", "area": "400m2", "rate": "12mm/h"})


def site_of(index: int) -> PumpSite | PlotSite:
    return SITES[NAMES[index % len(NAMES)]]


def build_station(index: int, seed: int, server: str, published: list[Message]) -> tuple[Station, Device]:
    """The farm's node with this number, whose uplinks are added to `published`."""
    lap, turn = divmod(index, len(NAMES))
    name, own_seed = NAMES[turn], (10_007 * seed + index) % 2**32
    device = Device(server, f"{name}-{lap + 1}" if lap else name, f"02{seed:08x}{index + 1:06x}", published)
    subject, settings = site_of(index).build(own_seed)
    if index == 0 and isinstance(subject, Pump):
        subject.faults.plant(PumpFault.BEARING_WEAR, WEAR_STARTS, onset_s=WEAR_ONSET_S)
    node = Node(Settings(dev_eui=device.eui, seed=own_seed, **settings), device.receive, time=START)
    node.battery_v = 4.1 - 0.05 * (index % 7)
    return Station(node, subject), device


def build_probe(
    index: int, seed: int, server: str, published: list[Message], interval_s: float = INTERVAL_S
) -> tuple[BoughtProbe, Device]:
    """As `build_station`, for the farm's bought probe with this number."""
    name = f"{PROBE_NAME}-{index + 1}" if index else PROBE_NAME
    device = Device(server, name, f"06{seed:08x}{index + 1:06x}", published)
    plot, _ = PROBE_SITE.build((10_007 * seed - index - 1) % 2**32)
    return BoughtProbe(device, plot, START, interval_s), device
