"""Finds boards on USB, and opens their ports."""

import errno
import os
import sys

import serial
from serial.tools.list_ports import comports

from qapla_device.errors import DeviceError

ESPRESSIF_VENDOR_ID = 0x303A
WAKE_HINT = "A node shows no port while it sleeps: tap its button. A cable that only charges shows none either."


def board_ports() -> list[str]:
    """Only the chips' own USB ports, so that nothing is ever sent to a modem or a printer."""
    return sorted(port.device for port in comports() if port.vid == ESPRESSIF_VENDOR_ID)


def find_board_port() -> str:
    ports = board_ports()
    if not ports:
        raise DeviceError(f"No board is on USB. {WAKE_HINT} A new board may need BOOT held while you plug it in.")
    if len(ports) > 1:
        raise DeviceError(f"Several boards are on USB: {', '.join(ports)}. Choose one with --port.")
    return ports[0]


def open_port(port: str, read_timeout_s: float | None = None, write_timeout_s: float | None = None) -> serial.Serial:
    try:
        # DTR and RTS stay asserted together, which an ESP32 does not take for a reset.
        return serial.Serial(port, 115_200, timeout=read_timeout_s, write_timeout=write_timeout_s, exclusive=True)
    except serial.SerialException as error:
        if sys.platform == "win32":  # There pyserial gives no errno.
            raise DeviceError(f"cannot open {port}: it is missing, or another program has it. {WAKE_HINT}") from error
        hints: dict[int | None, str] = {
            errno.ENOENT: f"there is no such port. {WAKE_HINT}",
            errno.EACCES: "permission denied. On Linux, join the group that owns it, usually dialout.",
            errno.EAGAIN: "another program, such as the gateway, is using it.",
            None: "it is not a serial port.",
        }
        raise DeviceError(f"cannot open {port}: {hints.get(error.errno) or os.strerror(error.errno or 0)}") from error
