"""`qapla watch` over a pseudo-terminal. The fan is simulated, and so are the times: the board's waits are skipped."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest

from qapla_cli.commands.virtual_board import bench_fan
from qapla_datasets.simulated.pump import PumpFault
from qapla_device import watch
from qapla_device.board_text import BoardText
from qapla_device.console import Console
from qapla_device.errors import DeviceError
from qapla_device.virtual_board import VirtualBoard
from tests.support.board import running
from tests.support.command import qapla
from tests.support.klingon import TINY, sentences_in
from tests.support.network import Network, commission

MINUTE = 60


@pytest.fixture
def fan():
    return bench_fan()


@pytest.fixture
def board(fan):
    board = VirtualBoard(psram_bytes=1600 << 10, speed=1000)  # What a burst leaves of the smallest board's.
    board.before_each_reading(lambda: board.host.set_burst(fan.burst(board.time_s), fan.rate_hz, fan.range_g))
    yield board
    board.unplug()


@contextmanager
def command(*arguments):
    program = [sys.executable, "-m", "qapla_cli", *arguments]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        try:
            yield run
        finally:
            run.send_signal(signal.SIGINT)
            run.communicate()
    assert run.returncode == 0


def lines_until(run, words):
    lines = []
    for line in islice(run.stdout, 2000):
        lines.append(line)
        if words in line:
            return "".join(lines)
    raise AssertionError(f"no {words!r} in {lines[-5:]}")


def test_a_newcomer_is_told_when_to_tape_the_coin_and_what_the_board_made_of_it():
    with (
        command("virtual-board", "--speed", "100") as board,
        command("watch", "--port", board.stdout.readline().strip(), "--sensor", "adxl345") as watching,
    ):
        before = lines_until(watching, "tape a coin")
        assert "simulated" in before
        assert "learning (" in before
        assert "ALARM" not in before
        print(file=board.stdin, flush=True)
        lines_until(watching, "ALARM: imbalance likely")


def test_a_coin_raises_an_alarm_within_ten_minutes_of_the_start_and_nothing_else_does(board, fan):
    fan.faults.plant(PumpFault.IMBALANCE, 8 * MINUTE)
    with running(board), command("watch", "--port", board.port, "--json") as watching:
        readings = [json.loads(line) for line in lines_until(watching, '"alarm"').splitlines()]
    assert {each["state"] for each in readings if 4 * MINUTE < each["time_s"] < 7 * MINUTE} == {"normal"}
    assert readings[-1]["time_s"] < 10 * MINUTE
    assert (readings[-1]["finding"], readings[-1]["simulated"]) == ("imbalance", True)
    assert np.median(np.diff([each["time_s"] for each in readings])) == 2


def test_the_error_falls_within_a_minute_and_ends_below_the_naive_guess(board):
    with running(board), Console(board.port) as console:
        watch.start(console, {})
        readings = [each for each in islice(watch.readings(console), 90) if each.model_error_db]
    first_minute_db = [each.model_error_db for each in readings if each.time_s <= MINUTE]
    assert first_minute_db[-1] < first_minute_db[0]
    assert readings[-1].model_error_db < readings[-1].naive_error_db


def test_a_provisioned_node_keeps_its_learning_its_settings_and_every_byte_of_its_flash(board, fan):
    node = commission(Network("plain").node(report_interval_s=86_400))
    node.save()
    board.host.flash[:] = node.host.flash
    with running(board), Console(board.port) as console:
        learned, settings = console.ask("check state")["learning_crc"], console.settings()
        watch.start(console, {"sensor": "adxl345", "axis": "x"})
        readings = watch.readings(console)
        assert next(readings).state == "learning"
        next(each for each in readings if each.time_s > 4 * MINUTE)  # The node's report of its restart has gone.
        flash = board.host.flash.copy()
        fan.faults.plant(PumpFault.IMBALANCE, board.time_s)
        assert [each.state for each in islice(readings, 200)][-1] == "alarm"
        assert np.array_equal(board.host.flash, flash)
        assert (console.ask("check state")["learning_crc"], console.settings()) == (learned, settings)


def test_a_watch_ends_when_nobody_asks_and_the_node_reads_again(board):
    with running(board), Console(board.port) as console:
        console.provision({"role": "vibration", "link": "usb", "key": "ab" * 16})
        console.self_test(start=True)
        learned = console.ask("check state")["learning_crc"]
        watch.start(console, {})
        board.skip(10 * MINUTE)
        time.sleep(1)
        with pytest.raises(DeviceError, match="no watch is running"):
            console.ask("watch next")
        assert console.ask("check state")["learning_crc"] != learned


def test_a_restart_or_any_other_command_ends_a_watch(board):
    for _ in range(2):
        with running(board), Console(board.port) as console:
            with pytest.raises(DeviceError, match="no watch is running"):
                console.ask("watch next")
            watch.start(console, {})
            console.info()
            with pytest.raises(DeviceError, match="no watch is running"):
                console.ask("watch next")
            watch.start(console, {})


def test_a_klingon_model_is_back_after_a_watch(board, tmp_path):
    options = ("--train", sentences_in(tmp_path), "--tokens", 512, "--step-sequences", 1, *TINY)
    with running(board):
        assert qapla("klingon", "--port", board.port, *options).exit_code == 0
        with Console(board.port) as console:
            before = BoardText(console).saved()
            watch.start(console, {})
            assert len(list(islice(watch.readings(console), 20))) == 20
            assert BoardText(console).saved() == before is not None


def test_a_sensor_that_is_missing_or_comes_loose_is_named():
    board, fan = VirtualBoard(speed=1000), bench_fan()
    board.host.set_burst(None, 0)
    with running(board):
        assert "check its name and its wiring" in qapla("watch", "--port", board.port).stderr
        assert "rpm" in qapla("watch", "--port", board.port, "--rpm", 5).stderr
        board.host.set_burst(fan.burst(0), fan.rate_hz)
        with command("watch", "--port", board.port) as watching:
            lines_until(watching, "the sensor repeats itself")
            board.host.set_burst(None, 0)
            lines_until(watching, "the sensor does not answer")
    board.unplug()


def test_watching_needs_nothing_that_windows_lacks():
    """pyserial picks its own back end for each system."""
    hidden = "sys.modules.update(dict.fromkeys(['termios', 'tty', 'fcntl', 'pty', 'pwd', 'grp', 'resource']))"
    program = f"import sys, serial.tools.list_ports; {hidden}; import qapla_cli.commands.watch"
    subprocess.run([sys.executable, "-c", program], check=True)
