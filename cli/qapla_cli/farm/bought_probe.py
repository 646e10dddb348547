"""A Dragino soil probe in a simulated plot. It learns nothing itself: the gateway does that for it."""

import struct

from qapla_cli.farm.network_server import Device
from qapla_datasets.simulated.plot import Plot
from qapla_device.radio import Uplink

MODEL, PORT, INTERVAL_S = "dragino-se01-lb", 2, 1200
BATTERY_V = 3.31


class BoughtProbe:
    def __init__(self, device: Device, subject: Plot, start: float, interval_s: float) -> None:
        self.subject = subject
        self._device, self._start, self._interval_s, self._sent = device, start, interval_s, 0

    def run_until(self, time: float) -> None:
        while (due := self._start + (self._sent + 1) * self._interval_s) <= time:
            self._sent += 1
            reading = self.subject.reading(due)
            percent, celsius = reading.moisture, reading.temperature_c or 0
            works = percent is not None and 0 <= percent <= 100
            percent = percent if percent is not None and works else 0
            payload = struct.pack(
                ">HhHhHB", round(1000 * BATTERY_V), 0, round(100 * percent), round(100 * celsius), 0, 0
            )
            decoded = {"BatV": BATTERY_V, "water_SOIL": f"{percent:.2f}", "temp_SOIL": f"{celsius:.2f}"}
            uplink = Uplink(due, payload, self._sent, False, 9, 125, 868_100_000, 0.2)
            self._device.receive(uplink, PORT, decoded | {"s_flag": int(works), "Node_type": "SE01-LB"})
