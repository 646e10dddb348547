"""A node together with the pump or plot that it watches."""

from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump
from qapla_device.node import Node
from qapla_device.results import SoilResult, VibrationResult


class Station:
    def __init__(self, node: Node, subject: Pump | Plot) -> None:
        self.node = node
        self.subject = subject

    def run_until(self, time: float) -> list[VibrationResult | SoilResult]:
        """The node reads when its own schedule says so. A reading that a power cut interrupts has no result."""
        results = []
        while (due := self.node.next_reading_at) <= time:
            result = self._read(due)
            if self.node.powered:
                results.append(result)
        self.node.advance(time)
        return results

    def _read(self, time: float) -> VibrationResult | SoilResult:
        if isinstance(self.subject, Pump):
            return self.node.read_machine(time, self.subject)
        reading = self.subject.reading(time)
        return self.node.read_soil(time, reading.moisture, reading.temperature_c)
