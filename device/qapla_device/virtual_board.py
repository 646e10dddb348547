"""The PC port on a pseudo-terminal: a board, for trying the USB commands without one."""

import os
import select
import termios
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import Any

from qapla_device.core import ffi, lib
from qapla_device.host import Host

PSRAM_BYTES = 8 << 20
POLL_S, WRITE_PATIENCE_S = 0.01, 2.0
BOOT_CAUSES = {lib.QAPLA_SLEEP_DEEP: lib.QAPLA_BOOT_DEEP_SLEEP, lib.QAPLA_SLEEP_RESET: lib.QAPLA_BOOT_POWER_ON}


class VirtualBoard:
    """Runs qapla_node_run as the firmware's main does. `port` is the path to open.

    `on_air` gets each packet's bytes, and returns those of an answer if one comes. `host` has the sensors.
    With a `speed` above 1, the board's own waits pass so many times as fast.
    """

    def __init__(
        self,
        on_air: Callable[[bytes], bytes | None] = lambda _: None,
        psram_bytes: int = PSRAM_BYTES,
        *,
        has_radio: bool = True,
        two_cores: bool = False,
        speed: float = 1,
    ) -> None:
        self.host = Host(lambda sent: on_air(ffi.buffer(sent.bytes, sent.length)[:]), memory_bytes=psram_bytes)
        self.host.board.on_usb = True
        self.host.board.memory_bytes = self.host.board.port.board.psram_bytes = psram_bytes
        self.host.board.port.compute.split = ffi.addressof(lib, "qapla_host_split") if two_cores else ffi.NULL
        if not has_radio:
            self.host.board.port.lora = ffi.new("qapla_lora *")[0]
            self.host.board.port.lorawan = ffi.new("qapla_lorawan *")[0]
        # Holding the far end open too keeps the terminal alive between clients.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._began, self._speed = time.monotonic(), speed
        self.host.bind(self.host.board.port.serial, read=self._read, write=self._write)
        self.host.bind(self.host.board.port.board, clock_ms=lambda _: round(1000 * self.time_s), delay_ms=self._delay)

    @property
    def time_s(self) -> float:
        """Since the board was made, by its own clock."""
        return time.monotonic() - self._began

    def skip(self, duration_s: float) -> None:
        self._began -= duration_s

    def before_each_reading(self, sense: Callable[[], None]) -> None:
        """`sense` can then tell `host` what the sensors feel at that moment."""
        sensors = self.host.board.port.sensors

        def after_sensing(read: Callable[..., int]) -> Callable[..., int]:
            def sense_and_read(*arguments: object) -> int:
                sense()
                return read(*arguments)

            return sense_and_read

        self.host.bind(
            sensors, capture_burst=after_sensing(sensors.capture_burst), read_probe=after_sensing(sensors.read_probe)
        )

    def run(self, stop: Event) -> None:
        """Boots from what is in the flash."""
        node = self.host.boot(lib.QAPLA_BOOT_POWER_ON)
        port = ffi.addressof(self.host.board, "port")
        halted = ffi.new("qapla_halted *", (port, lib.qapla_node_obstacle(port, self.host.board.memory_bytes)))
        while not stop.is_set():
            sleep = self.host.call(*((lib.qapla_node_run, node) if node else (lib.qapla_halted_run, halted)))
            if sleep.depth in BOOT_CAUSES:
                stop.wait(sleep.duration_ms / 1000)
                termios.tcflush(self._near, termios.TCIFLUSH)  # USB was dead meanwhile.
                node = self.host.boot(BOOT_CAUSES[sleep.depth])
            select.select([self._near], [], [], POLL_S)

    def unplug(self) -> None:
        os.close(self._near)
        os.close(self._far)

    def _delay(self, _: Any, duration_ms: int) -> None:
        time.sleep(duration_ms / 1000 / self._speed)
        self.skip(duration_ms / 1000 * (1 - 1 / self._speed))

    def _read(self, _: Any, into: Any, capacity: int) -> int:
        with suppress(BlockingIOError):
            return os.readv(self._near, [ffi.buffer(into, capacity)])
        return 0

    def _write(self, _: Any, text: Any, length: int) -> None:
        unsent = ffi.buffer(text, length)[:]
        while unsent and select.select([], [self._near], [], WRITE_PATIENCE_S)[1]:
            with suppress(BlockingIOError):
                unsent = unsent[os.write(self._near, unsent) :]
