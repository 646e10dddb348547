"""A command that is run from a terminal ends with it, though no signal says so."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support.command import qapla
from tests.support.farm import Farm


@pytest.fixture
def database(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    with farm.gateway:
        farm.report()
    return farm.path


@pytest.mark.parametrize(
    ("command", "shown"),
    [("monitor --db farm.db", b"pump-1"), ("demo --nodes 1 --db demo.db", b"Day"), ("virtual-board", b"provision")],
)
def test_a_command_ends_when_its_terminal_goes(database, command, shown):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    arguments = [sys.executable, "-m", "qapla_cli", *command.split()]
    with subprocess.Popen(arguments, cwd=database.parent, start_new_session=True, **streams) as process:
        try:
            os.close(theirs)
            screen = b""
            while shown not in screen:
                screen += os.read(ours, 65536)
            assert process.poll() is None
            os.close(ours)
            process.wait(30)
        finally:
            process.kill()


def test_the_monitor_does_not_start_without_a_terminal(database):
    assert "needs a terminal" in qapla("monitor", "--db", database).stderr
