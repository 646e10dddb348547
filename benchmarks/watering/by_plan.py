"""A grower who does what the plan says, with a real node and the real gateway's code behind it."""

from pathlib import Path

from benchmarks.watering.field import BELIEVED_EFFICIENCY, START, Knowledge
from qapla_cli.farm.network_server import Device, Message
from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.plot import ProbeReading
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.actions import Actions
from qapla_gateway.clock import SimulatedClock
from qapla_gateway.fleet.database import read_fleet
from qapla_gateway.gateway import Gateway
from qapla_gateway.wire.report import Kind

DEVICE = "0200000000000001"
RATE_MM_PER_H = 12


class ByPlan:
    def __init__(self, known: Knowledge, database: Path) -> None:
        self._published: list[Message] = []
        self._device = Device("chirpstack", "plot", DEVICE, self._published)
        settings = Settings(role="soil", dev_eui=DEVICE, unit=known.probe.node_unit)
        self._node = Node(settings, self._device.receive, time=START)
        self._clock = SimulatedClock(START)
        self._gateway = Gateway(database, self._clock)
        described = {
            "crop": known.crop,
            "soil": known.texture,
            "root_depth": f"{known.root_depth_mm:.0f}mm",
            "rate": f"{RATE_MM_PER_H}mm/h",
            "efficiency": f"{BELIEVED_EFFICIENCY:.0%}",
        }
        with Actions(database, self._clock.time).together() as actions:
            actions.expect(DEVICE, "plot", Kind.SOIL)
            actions.describe_plots([DEVICE], described)

    def close(self) -> None:
        self._gateway.close()

    def observe(self, time_s: float, reading: ProbeReading) -> None:
        self._node.read_soil(time_s, reading.moisture, reading.temperature_c)

    def pumped_mm(self, time_s: float) -> float:
        """It runs for the plan's time if the plot is due before the next morning."""
        with self._gateway.batch():
            for message in self._published:
                self._clock.now = message.time
                self._gateway.take_mqtt(message.topic, message.body)
        self._published.clear()
        [advice] = read_fleet(self._gateway.db, time_s, is_watched=True).plan.advice
        is_due = advice.water_at is not None and advice.water_at < time_s + DAY_S
        return RATE_MM_PER_H * (advice.amounts.run_minutes or 0) / 60 if is_due else 0
