"""One board without a radio, on a terminal, from `qapla provision` through the real daemon and back."""

import subprocess
import sys
from pathlib import Path

import pytest

from qapla_device.console import Console
from qapla_gateway.actions import Actions
from qapla_gateway.wire.command import Action
from tests.support.board import plugged_in
from tests.support.command import json_lines, qapla
from tests.support.daemon import Site, eventually
from tests.support.network import HEALTHY, PUMP


@pytest.mark.parametrize("role", ["vibration", "soil"])
def test_a_bare_board_reports_to_the_gateway_and_obeys_it(tmp_path, role):
    site = Site(tmp_path)
    with plugged_in(has_radio=False) as board:
        board.host.set_burst(HEALTHY[0], PUMP.rate_hz)
        board.host.set_probe(30)
        options = ("--role", role, "--name", "Bench", "--link", "usb", "--db", site.path, "--start")
        summary = qapla("provision", "--port", board.port, *options).stdout
        assert f"--serial {board.port}" in summary
        assert "the link is not tested" in summary
        command = [Path(sys.executable).with_name("qapla-gateway"), "--db", site.path, "--serial", board.port]
        with subprocess.Popen(command) as daemon:
            try:
                site.wait_for_reports(1)
                Actions(site.path).queue_command("Bench", Action.SET_INTERVAL, 1800)
                assert "Pending" in qapla("node", "set", "Bench", "report_interval_s=7200", "--db", site.path).stdout

                def tap_until_sent():
                    board.host.board.button_press_ms = 200
                    return site.column("SELECT status FROM commands") == ["confirmed"] * 2

                eventually(tap_until_sent)
            finally:
                board.host.board.button_press_ms = 0
                daemon.terminate()
        with Console(board.port) as console:
            assert console.settings()["report_interval_s"] == "7200"
            assert (console.settings()["interval_s"], console.info().airtime_s) == ("1800", 0)
    (status,) = json_lines("status", "--db", site.path, "--json")
    assert (status["name"], status["kind"], status["state"]) == ("Bench", role, "learning")
    assert status["rssi_dbm"] is None
    assert site.column("SELECT DISTINCT snr_db FROM reports") == [None]


@pytest.mark.parametrize("options", [("--role", "soil"), ("--role", "receiver"), ("--role", "soil", "--link", "plain")])
def test_a_board_without_a_radio_refuses_a_radio_link(tmp_path, options):
    with plugged_in(has_radio=False) as board:
        result = qapla("provision", "--port", board.port, "--region", "EU868", "--keys", tmp_path / "keys", *options)
    assert result.exit_code == 1
    assert "no radio" in result.stderr
