"""A board's USB console, from the computer's side."""

import re
import secrets
import struct
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qapla_device.errors import DeviceError
from qapla_device.ports import find_board_port, open_port

CONSOLE_VERSION = 1
POLL_S, HELLO_EVERY_S = 0.1, 1.0
HELLO_TIMEOUT_S = 15.0  # A node answers nothing while it waits for a join accept.
ANSWER_TIMEOUT_S = 120.0
MAX_LINE_BYTES = 4096
FIELD = re.compile(r"([a-z_]+)=(.*)")
SENSOR_PROBLEMS = {
    "no_answer": "the sensor does not answer: check its wiring",
    "wrong_sensor": "another sensor answers than the one that is provisioned",
    "corrupt": "the sensor's data arrives damaged: check its cable",
}


@dataclass(frozen=True)
class BoardInfo:
    board: str
    firmware: str
    psram_bytes: int
    flash_bytes: int
    role: str
    name: str
    battery_v: float | None
    restarts: int
    airtime_s: float  # Over the last day.
    started: bool
    checkpoint: str


class SelfTest(NamedTuple):
    sensor_problem: str | None
    link_answered: bool


class Burst(NamedTuple):
    samples_g: NDArray[np.float32]
    rate_hz: float
    range_g: float
    other_axes_g: NDArray[np.float32] | None = None  # A row for each.


def float_in(hex_digits: str) -> float:
    return float(struct.unpack("<f", bytes.fromhex(hex_digits))[0])


class Console:
    """A port of None or "auto" is the one board on USB."""

    def __init__(self, port: str | None = None, hello_timeout_s: float = HELLO_TIMEOUT_S) -> None:
        self.port = find_board_port() if port in (None, "auto") else str(port)
        self._serial = open_port(self.port, POLL_S, write_timeout_s=HELLO_TIMEOUT_S)
        self._received = b""
        try:
            self._greet(hello_timeout_s)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._serial.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, command: str, timeout_s: float = ANSWER_TIMEOUT_S) -> dict[str, str]:
        """The answer's fields. The lines of one that is too long for one line are joined."""
        self._write(command)
        return self._read_answer(timeout_s)

    def info(self) -> BoardInfo:
        fields = self.ask("info") | self.ask("show")
        return BoardInfo(
            board=fields["board"],
            firmware=fields["firmware"],
            psram_bytes=int(fields["psram_bytes"]),
            flash_bytes=int(fields["flash_bytes"]),
            role=fields["role"],
            name=fields["name"],
            battery_v=int(fields["battery_mv"]) / 1000 or None,
            restarts=int(fields["restarts"]),
            airtime_s=int(fields["airtime_ms"]) / 1000,
            started=fields["started"] == "yes",
            checkpoint=fields["checkpoint"],
        )

    def settings(self, resolved: bool = False) -> dict[str, str]:
        """The key reads "set" or "unset": no command reveals it."""
        return self.ask("show resolved" if resolved else "show")

    def provision(self, settings: Mapping[str, str]) -> None:
        """The board takes all of them or none."""
        for name, value in settings.items():
            self.ask(f"set {name}={value}")
        self.ask("save")

    def self_test(self, start: bool = False) -> SelfTest:
        """What the button does. With `start`, commissioning begins if the sensor works."""
        fields = self.ask("test start" if start else "test")
        return SelfTest(SENSOR_PROBLEMS.get(fields["sensor"]), fields["link"] == "ok")

    def capture(self) -> Burst:
        fields = self.ask("capture")
        if fields["sensor"] in SENSOR_PROBLEMS:
            raise DeviceError(SENSOR_PROBLEMS[fields["sensor"]])
        count, digits = int(fields["count"]), fields.get("samples_g", "") + fields.get("other_axes_g", "")
        axes = 3 if "other_axes_g" in fields else 1
        if not re.fullmatch(f"[0-9A-F]{{{8 * axes * count}}}", digits):
            raise DeviceError(f"part of a burst was lost on its way from {self.port}")
        rows_g = np.frombuffer(bytes.fromhex(digits), "<f4").reshape(axes, count)
        return Burst(
            rows_g[0], float_in(fields["rate_hz"]), float_in(fields["range_g"]), rows_g[1:] if axes > 1 else None
        )

    def _greet(self, timeout_s: float) -> None:
        """Passes over boot logs and old answers, up to the echo of the latest token."""
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            token = secrets.token_hex(4)
            self._write(f"\nhello {token}")
            heard_until = time.monotonic() + HELLO_EVERY_S
            if any(line.endswith(f"hello={token}") for line in self._lines(heard_until)):
                if self._read_answer(timeout_s).get("console_version") != str(CONSOLE_VERSION):
                    raise DeviceError(f"the board on {self.port} runs another version of qapla: run `qapla flash`")
                return
        raise DeviceError(f"no qapla firmware answers on {self.port}. If the board is new, run `qapla flash` first.")

    def _read_answer(self, timeout_s: float) -> dict[str, str]:
        fields: dict[str, str] = {}
        for line in self._lines(time.monotonic() + timeout_s):
            if line == "OK":
                return fields
            if line.startswith("ERROR "):
                raise DeviceError(f"the board on {self.port} refused: {line.removeprefix('ERROR ')}")
            if field := FIELD.fullmatch(line):
                fields[field[1]] = fields.get(field[1], "") + field[2]
        raise DeviceError(f"the board on {self.port} has stopped answering")

    def _lines(self, deadline: float) -> Iterator[str]:
        while time.monotonic() < deadline:
            line, line_end, rest = self._received.partition(b"\n")
            if line_end:
                self._received = rest
                yield line.removesuffix(b"\r").decode(errors="replace")
                continue
            with self._connection():
                self._received = line[-MAX_LINE_BYTES:] + self._serial.read(self._serial.in_waiting or 1)

    def _write(self, line: str) -> None:
        with self._connection():
            self._serial.write(f"{line}\n".encode())

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(f"the connection to {self.port} was lost: is the board still plugged in?") from error
