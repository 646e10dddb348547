"""A whole node on the PC: readings in, results and frames out. Times are Unix seconds."""

import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from numpy.typing import ArrayLike

from qapla_device import flash_file, parts
from qapla_device.core import ffi, lib
from qapla_device.core_values import enum_names
from qapla_device.errors import DeviceError
from qapla_device.host import Host, Machine
from qapla_device.radio import JoinRequest, JoinServer, Radio, Uplink
from qapla_device.results import SoilResult, VibrationResult
from qapla_device.settings import Settings, shown

__all__ = ["Node"]

NEVER_MS = 2**64 - 1
LONGEST_FLUSH_S = 2 * 86_400  # By then the ledger has freed a whole day's airtime.
NEW_NODE = Settings(region="EU868", key="01" * 16)
_CHECKPOINTS = enum_names("qapla_checkpoint_status", "QAPLA_CHECKPOINT_")


class Node:
    """Runs the firmware's code. Its radio and its computing take no time, and the same calls give the same results.

    `flash` is a file that `close` saves the node to, and that a later Node resumes from. Without `time`, power comes on
    at the first call that gives one. `on_battery` lets the node sleep as it would in the field, losing its memory in
    deep sleep; otherwise it stays awake, as on USB. Unless `started`, it waits for its button.
    """

    def __init__(
        self,
        settings: Settings,
        radio: Radio | None = None,
        join: JoinServer | None = None,
        *,
        flash: Path | None = None,
        time: float | None = None,
        on_battery: bool = False,
        started: bool = True,
    ) -> None:
        self._radio, self._join, self._flash_path = radio, join, flash
        self._powered_at = time
        self._in_deep_sleep = False
        # Nodes that differ in anything jitter differently.
        self.host = Host(self._transmit, seed=zlib.crc32(repr(sorted(settings.items())).encode()))
        self._board = self.host.board
        self._board.on_usb = not on_battery
        self.warnings: list[str] = []

        resumed = flash is not None and flash_file.load(flash, self.host)
        self._core = self.host.boot(lib.QAPLA_BOOT_POWER_ON)
        if resumed:
            self._check_resumed(settings)
        self.provision(settings if resumed else Settings(**{**NEW_NODE, **settings}))
        if resumed:
            self._check_learning()
        if started:
            lib.qapla_node_start_commissioning(self._core)

    def _check_resumed(self, settings: Settings) -> None:
        role = self.settings["role"]
        if role == "none":
            raise DeviceError(f"{self._flash_path} is not a node's saved state, or is damaged. {flash_file.KEPT}")
        if role != settings.get("role", role).lower():
            raise DeviceError(
                f"{self._flash_path} holds a {role} node, not a {settings['role']} one. {flash_file.KEPT}"
            )

    def _check_learning(self) -> None:
        if self.checkpoint == "damaged":
            raise DeviceError(f"{self._flash_path} is damaged: no checkpoint in it is whole. {flash_file.KEPT}")
        if self.checkpoint == "foreign":
            raise DeviceError(f"{self._flash_path} was learned by another sensor or version. {flash_file.KEPT}")
        if self.checkpoint == "previous":
            self.warnings.append(
                f"The newest checkpoint in {self._flash_path} is damaged; resuming from the one before."
            )

    def provision(self, settings: Settings) -> None:
        self._wake()
        if problem := lib.qapla_node_provision(self._core, settings.applied_to(lib.qapla_node_settings(self._core))):
            raise DeviceError(ffi.string(problem).decode())
        self._role = self.settings["role"]
        # The port's network keeps a LoRaWAN node at the rate that it is set to, whichever it joins at.
        if spreading_factor := lib.qapla_node_settings(self._core).channel.spreading_factor:
            self._board.air.rate.spreading_factor = spreading_factor

    @property
    def settings(self) -> dict[str, str]:
        """As the node has them now, less the key."""
        return shown(lib.qapla_node_settings(self._core))

    @property
    def checkpoint(self) -> str:
        """What the last boot found: none, newest, previous, damaged or foreign."""
        return _CHECKPOINTS[lib.qapla_node_checkpoint_status(self._core)]

    @property
    def time(self) -> float:
        return float((self._powered_at or 0) + self._board.clock_ms / 1000)

    @property
    def powered(self) -> bool:
        return bool(self._board.powered)

    @property
    def next_reading_at(self) -> float:
        """By the node's own schedule. Infinite while it has no power, or waits for its button."""
        due_in_ms = lib.qapla_node_reading_due_in_ms(self._core) if self.powered else NEVER_MS
        return math.inf if due_in_ms == NEVER_MS else float(self.time + due_in_ms / 1000)

    @property
    def airtime_s(self) -> float:
        """Of every transmission so far, counted by the port."""
        return float(self._board.air.airtime_us / 1e6)

    @property
    def battery_v(self) -> float | None:
        return self._board.battery_mv / 1000 or None

    @battery_v.setter
    def battery_v(self, volts: float | None) -> None:
        self._board.battery_mv = round(1000 * (volts or 0))

    def read_burst(
        self, time: float, samples_g: ArrayLike | None, rate_hz: float, range_g: float | None = None
    ) -> VibrationResult:
        """The samples are of one axis, or of three as rows or columns. None is a sensor that does not answer."""
        self._prepare_reading("vibration", time)
        self.host.set_burst(samples_g, rate_hz, range_g)
        return self._read_vibration()

    def read_machine(self, time: float, machine: Machine) -> VibrationResult:
        """As on a board, the node asks for what it needs: a full burst, a brief one, or only a glance."""
        self._prepare_reading("vibration", time)
        with self.host.mounted_on(machine, time):
            return self._read_vibration()

    def read_soil(
        self,
        time: float,
        moisture: float | None,
        temperature_c: float | None = None,
        deeper: Sequence[float | None] = (),
    ) -> SoilResult:
        """`deeper` holds the readings at the second and third of the setting `depths_cm`."""
        self._prepare_reading("soil", time)
        self.host.set_probe(moisture, temperature_c, deeper)
        self._read()
        result = SoilResult.from_core(lib.qapla_node_soil_result(self._core))
        self.serve()
        return result

    def advance(self, time: float) -> None:
        """Lets time pass, in which retries and heartbeats go out but no reading is taken. Time never runs back."""
        self._pass_time(self._clock_ms_at(time), inclusive=True)

    def serve(self) -> None:
        """Does all that is due now, except a reading."""
        self._wake()
        self.host.call(lib.qapla_node_serve, self._core)
        self._in_deep_sleep = lib.qapla_node_rest(self._core).depth == lib.QAPLA_SLEEP_DEEP

    def flush(self) -> None:
        """Has the present state reported, letting time pass if the airtime is used up."""
        if not self.powered:
            return
        self._wake()
        lib.qapla_node_request_report(self._core)
        deadline = self.time + LONGEST_FLUSH_S
        while self.powered and lib.qapla_node_report_requested(self._core) and self.time < deadline:
            self._board.clock_ms += lib.qapla_node_service_due_in_ms(self._core)
            self.serve()

    def press_button(self, seconds: float = 3) -> None:
        """The test that follows reads the sensor as the last reading, or `host`, left it."""
        if self.powered:
            self._board.button_press_ms = round(1000 * seconds)
            self.serve()

    def cut_power(self) -> None:
        """At once, even from inside the radio's callback."""
        self._board.powered = False

    def cut_power_at_flash_operation(self, number: int) -> None:
        """Part of the way through the `number`th write or erase from now. That call returns with `powered` false."""
        self._board.flash.cut_at_operation = self._board.flash.operations + number

    def power_on(self, time: float) -> None:
        self._powered_at, self._board.clock_ms, self._in_deep_sleep = time, 0, False
        self._core = self.host.boot(lib.QAPLA_BOOT_POWER_ON)

    def save(self) -> None:
        """To the node's flash, as before switching off."""
        if self.powered:
            self._wake()
            lib.qapla_node_save(self._core)

    def learned_bytes(self) -> bytes:
        """What a checkpoint would hold."""
        return parts.written(lib.qapla_node_write_learning, self._core)

    def close(self) -> None:
        if self._flash_path:
            self.save()
            flash_file.save(self._flash_path, self.host)
        self.cut_power()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        """A run that fails leaves the file as it was, so that it can be made again."""
        if error is None:
            self.close()

    def _clock_ms_at(self, time: float) -> int:
        if self._powered_at is None:
            self._powered_at = time
        return max(round(1000 * (time - self._powered_at)), int(self._board.clock_ms))

    def _pass_time(self, until_ms: int, inclusive: bool) -> None:
        board = self._board
        while board.powered:
            due_ms = board.clock_ms + lib.qapla_node_service_due_in_ms(self._core)
            if due_ms >= until_ms + inclusive:
                break
            board.clock_ms = due_ms
            self.serve()
        board.clock_ms = until_ms

    def _prepare_reading(self, role: str, time: float) -> None:
        if role != self._role:
            raise DeviceError(f"a {self._role} node takes no {role} readings")
        if not self.powered:
            raise DeviceError("the node has no power")
        # As in the firmware, a reading goes before a report that falls due with it.
        self._pass_time(self._clock_ms_at(time), inclusive=False)

    def _wake(self) -> None:
        if self._in_deep_sleep and self.powered:
            self._in_deep_sleep = False
            self._core = self.host.boot(lib.QAPLA_BOOT_DEEP_SLEEP)

    def _read(self) -> None:
        self._wake()
        if not self.host.call(lib.qapla_node_read, self._core) and self.powered:
            raise DeviceError("the node is waiting for its button")

    def _read_vibration(self) -> VibrationResult:
        self._read()
        result = VibrationResult.from_core(lib.qapla_node_vibration_result(self._core))
        self.serve()
        return result

    def _transmit(self, sent: Any) -> bytes | None:
        airtime_s = sent.airtime_us / 1e6
        if sent.is_join:
            request = JoinRequest(self.time, sent.counter, sent.spreading_factor, airtime_s)
            return b"" if self._join is None or self._join(request) else None
        uplink = Uplink(
            self.time,
            ffi.buffer(sent.bytes, sent.length)[:],
            sent.counter,
            sent.confirmed,
            sent.spreading_factor,
            sent.bandwidth_khz,
            sent.frequency_hz,
            airtime_s,
        )
        return self._radio(uplink) if self._radio else None
