"""A soil node with no board of its own, which lives in a few byte strings between readings.

It sleeps deeply after each reading, as it would in the field, so one board on the PC serves any number of them in turn.
"""

import struct
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from qapla_device.core import LIBRARY_PATH, ffi, lib
from qapla_device.node import Node
from qapla_device.radio import Uplink
from qapla_device.settings import Settings

SECTOR_BYTES, ERASED = lib.QAPLA_FLASH_SECTOR_BYTES, 0xFF
# Whatever was last written to an area of flash makes the rest of that area obsolete.
AREAS = {
    "settings": slice(lib.QAPLA_SETTINGS_FIRST_SECTOR, lib.QAPLA_JOURNAL_FIRST_SECTOR),
    "journal": slice(lib.QAPLA_JOURNAL_FIRST_SECTOR, lib.QAPLA_CHECKPOINT_FIRST_SECTOR),
    "checkpoint": slice(lib.QAPLA_CHECKPOINT_FIRST_SECTOR, None),
}
SECTOR = np.dtype([("number", "<u2"), ("content", np.uint8, SECTOR_BYTES)])
# The part "sleep": the core that wrote it, the time of the last reading and the board's clock, then the RTC memory.
SLEEP = struct.Struct("<IQQ")
# Nothing goes on the air, so these only lift the limits on reports.
SETTINGS = Settings(
    role="soil",
    region="US915",
    spreading_factor=7,
    airtime_s_per_day=3600,
    downlinks_per_day=250,
    sleep="deep",
    checkpoint_interval_s=86_400,
)
SETTLING_STEP_MS, MOST_SETTLING_STEPS = 10_000, 100


class HostedNodes(Node):
    def __init__(self) -> None:
        super().__init__(SETTINGS, self._pass_on, time=0, on_battery=True)
        self._exchange: Callable[[bytes], bytes] = bytes
        self._sectors = self.host.flash.reshape(-1, SECTOR_BYTES)
        self._new_flash = self._used_sectors()
        self._in_use: np.ndarray | slice = slice(None)  # All other sectors are erased.
        self._core_checksum = zlib.crc32(Path(LIBRARY_PATH).read_bytes())

    def take_reading(
        self,
        parts: Mapping[str, bytes],
        unit: str,
        elapsed_s: float,
        moisture: float | None,
        temperature_c: float | None,
        exchange: Callable[[bytes], bytes],
    ) -> dict[str, bytes]:
        """Wakes the node that `parts` holds, or a new one if it is empty, and returns the parts that have changed.

        `exchange` gets a report of the reading and returns a command or nothing. Each command brings another report.
        """
        self._exchange = exchange
        stored = [np.frombuffer(parts[area], SECTOR) for area in AREAS if area in parts]
        before = np.concatenate(stored) if stored else self._new_flash
        self._sectors[self._in_use], self._in_use = ERASED, slice(None)
        self._sectors[before["number"]] = before["content"]
        operations = self._board.flash.operations
        if parts:
            read_at_ms = self._wake_from(parts["sleep"]) + round(1000 * elapsed_s)
        else:
            read_at_ms, before = 0, before[:0]
            self.power_on(0)
            self.provision(Settings(unit=unit))
        # The clock leaps, since a heartbeat in the meantime would speak for a probe that was silent.
        self._board.clock_ms = max(read_at_ms, self._board.clock_ms)
        self.host.set_probe(moisture, temperature_c)
        lib.qapla_node_request_report(self._core)
        self._read()
        retained = self._fall_asleep()
        sleep = SLEEP.pack(self._core_checksum, read_at_ms, self._board.clock_ms) + retained
        if parts and self._board.flash.operations == operations:  # As after most readings.
            self._in_use = before["number"]
            return {"sleep": sleep}
        after = self._used_sectors()
        self._in_use = after["number"]
        return self._written_between(before, after) | {"sleep": sleep}

    def _pass_on(self, uplink: Uplink) -> bytes:
        return self._exchange(uplink.payload) if uplink.payload else b""

    def _wake_from(self, sleep: bytes) -> int:
        """Returns the time of the last reading. Another core cannot read the RTC memory, and wakes as after a cut."""
        core_checksum, read_at_ms, self._board.clock_ms = SLEEP.unpack_from(sleep)
        retained = sleep[SLEEP.size :] if core_checksum == self._core_checksum else b""
        ffi.buffer(self._board.retained)[:] = retained.ljust(lib.QAPLA_RETAINED_BYTES, b"\xff")
        self._in_deep_sleep = True
        self._wake()
        return int(read_at_ms)

    def _fall_asleep(self) -> bytes:
        """Returns the RTC memory, or nothing if all had to go to flash."""
        for _ in range(MOST_SETTLING_STEPS):
            self.serve()
            if self._in_deep_sleep:
                return bytes(ffi.buffer(self._board.retained))
            if (due_in_ms := lib.qapla_node_service_due_in_ms(self._core)) > 3 * SETTLING_STEP_MS:
                self.save()  # It may be staying awake to spare its flash, which cannot wear here.
            self._board.clock_ms += min(due_in_ms, SETTLING_STEP_MS)
        self.save()
        return b""

    def _used_sectors(self) -> np.ndarray:
        numbers = np.flatnonzero(self._sectors.view(np.uint64).min(axis=1) != np.iinfo(np.uint64).max)
        used = np.empty(len(numbers), SECTOR)
        used["number"], used["content"] = numbers, self._sectors[numbers]
        return used

    def _written_between(self, before: np.ndarray, after: np.ndarray) -> dict[str, bytes]:
        old = {int(sector["number"]): sector.tobytes() for sector in before}
        now = {int(sector["number"]): sector.tobytes() for sector in after}
        written = {number: sector for number, sector in now.items() if sector != old.get(number)}
        every = range(len(self._sectors))
        areas = {name: b"".join(written[n] for n in written if n in every[area]) for name, area in AREAS.items()}
        return {name: sectors for name, sectors in areas.items() if sectors}
