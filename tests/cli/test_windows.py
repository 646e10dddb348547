"""What Windows does differently, as far as another system can play it."""

import os
import subprocess
import sys

import pytest
import serial

from qapla_device.errors import DeviceError
from qapla_device.ports import open_port


def test_output_to_a_pipe_holds_any_character(tmp_path):
    (tmp_path / "text").write_text("山\n海\n", encoding="utf-8")
    program = "from qapla_cli.main import main; main()"
    options = ["--train", tmp_path / "text", "--tokens", "256", "--width", "8", "--prompt", "海"]
    result = subprocess.run(
        [sys.executable, "-c", program, "klingon", *options],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr
    assert "海" in result.stdout.decode()


def test_a_port_that_is_busy_or_asleep_is_not_called_something_else(monkeypatch):
    def refuse(*_, **__):
        raise serial.SerialException("could not open port 'COM3': PermissionError(13, 'Access is denied.', None, 5)")

    monkeypatch.setattr(serial, "Serial", refuse)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(DeviceError, match=r"another program.*tap its button"):
            open_port("COM3")


def test_the_gateway_says_what_it_needs():
    program = (
        "import serial, sys; sys.modules['fcntl'] = None;"  # pyserial has a Windows half of its own.
        "from qapla_gateway.cli import main; sys.platform = 'win32'; main()"
    )
    result = subprocess.run([sys.executable, "-c", program, "check"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: the gateway needs Linux or macOS\n")
