"""A run that release 0.2.0 stopped halfway, as its file and as its virtual board's flash."""

from pathlib import Path

import numpy as np
import pytest

from qapla_device.virtual_board import VirtualBoard
from tests.support.board import running
from tests.support.klingon import klingon

STORED = Path(__file__).with_name("stored")
# What that release scored, by the tokens trained on.
RELEASED_BPC = {1024: 4.5354, 2048: 4.4206}


def check_goes_on(*source):
    results = klingon(*source), klingon(*source, "--tokens", 1024)
    assert {each["tokens"]: each["valid_bpc"] for each in results} == pytest.approx(RELEASED_BPC, abs=1e-3)


def test_a_released_file_goes_on_as_it_would_have():
    check_goes_on("--load", STORED / "text-1.model")


def test_a_released_board_goes_on_as_it_would_have():
    board = VirtualBoard()
    board.host.flash[:] = np.load(STORED / "text-1.npz")["flash"]
    with running(board):
        check_goes_on("--port", board.port, "--attach")
    board.unplug()
