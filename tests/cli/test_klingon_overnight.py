"""A board that is left alone with a run, on a clock that the test moves."""

from threading import Event

import pytest

from qapla_datasets.klingon import grammar
from qapla_device.board_text import BoardText
from qapla_device.console import Console
from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError
from qapla_device.settings import Settings
from qapla_device.text import TextModel
from qapla_device.virtual_board import VirtualBoard
from tests.support.board import running
from tests.support.command import qapla
from tests.support.klingon import TINY, klingon, sentences_in

STEP_MS = 4 * 60_000
TOO_LARGE_FOR_FLASH = ("--method", "adamw", "--width", 80, "--blocks", 2, "--tokens", 256, "--step-sequences", 1)


@pytest.fixture
def board():
    board = VirtualBoard()
    board.host.bind(board.host.board.port.board, clock_ms=lambda _: board.host.board.clock_ms)
    yield board
    board.unplug()


@pytest.fixture
def new_run(tmp_path):
    return ("--train", sentences_in(tmp_path), "--tokens", 512, "--step-sequences", 1, *TINY)


def command(board, *options):
    """Each begins with a power cut."""
    board.host.board.on_usb = True
    with running(board):
        return qapla("klingon", "--port", board.port, *options)


def night(board, turns=100, step_ms=STEP_MS):
    """From power on, with no computer, until the board sleeps or loses power. True if it went to sleep."""
    host = board.host
    host.board.on_usb = False
    node = host.boot(lib.QAPLA_BOOT_POWER_ON)
    for _ in range(turns):
        host.board.clock_ms += step_ms
        depth = host.call(lib.qapla_node_run, node).depth
        if not host.board.powered or depth != lib.QAPLA_SLEEP_AWAKE:
            return host.board.powered
    return False


def held_run(board):
    with running(board), Console(board.port) as console:
        return BoardText(console).saved()


def test_a_board_that_loses_its_computer_midway_finishes_the_same_model(board, new_run, tmp_path, monkeypatch):
    def pull_the_cable(*_):
        raise DeviceError("the connection was lost")

    with monkeypatch.context() as patch:
        patch.setattr(BoardText, "score", pull_the_cable)
        assert "goes on without this computer" in command(board, *new_run).stderr
    assert night(board)
    assert command(board, "--attach", "--save", tmp_path / "board").exit_code == 0
    klingon(*new_run, "--save", tmp_path / "pc")
    assert (tmp_path / "board").read_bytes() == (tmp_path / "pc").read_bytes()


def test_a_power_cut_at_any_write_or_erase_changes_no_bit_of_the_model(board, new_run):
    command(board, *new_run, "--detach")
    chip, evening = board.host.board.flash, board.host.flash.copy()
    began = chip.operations
    assert night(board)
    operations, undisturbed = chip.operations - began, held_run(board)
    assert operations > 40  # Two saves.
    for operation in range(1, operations + 1):
        board.host.flash[:] = evening
        chip.cut_at_operation = chip.operations + operation
        assert not night(board)
        assert night(board)
        assert held_run(board) == undisturbed


@pytest.mark.parametrize("tokens", [1_500_000, 4_000_000])
def test_a_standard_run_on_a_large_text_trains_in_vectors_and_outlasts_a_power_cut(board, tmp_path, tokens):
    (tmp_path / "text").write_text(grammar.draw_text(40_000, seed=0)[:490_000])
    (tmp_path / "valid").write_text(grammar.draw_text(400, seed=1))
    texts = ("--train", tmp_path / "text", "--valid", tmp_path / "valid")
    result = command(board, *texts, "--tokens", tokens, "--stop-after", 4096, "--detach")
    assert (result.exit_code, "power cut" in result.stderr) == (0, False)
    assert not night(board, turns=2, step_ms=60 * 60_000)
    assert night(board)
    found = TextModel.restored(held_run(board))
    unbroken = TextModel(found.corpus, found.config)
    unbroken.train(4096 // found.step_tokens)
    assert found.state() == unbroken.state()
    assert (len(found.corpus) > 480_000, found.config.model.method.vectors, found.config.model.gram_rows > 0) == (
        True,
    ) * 3


def test_a_run_outlasts_power_that_never_stays_long_and_is_kept_until_it_is_collected(board, new_run, tmp_path):
    command(board, *new_run, "--detach")
    assert not night(board, turns=5)
    assert "256 tokens to go" in command(board, "--attach", "--save", tmp_path / "model").stderr
    assert night(board, turns=5)
    assert "left to train" in command(board, *new_run).stderr
    assert "after 512 tokens" in command(board, "--attach", "--save", tmp_path / "model").stderr
    assert command(board, *new_run, "--detach").exit_code == 0
    assert command(board, *new_run, "--replace").exit_code == 0


def test_a_model_that_takes_half_the_flash_wears_it_out_in_no_less_than_ten_years(board, new_run):
    command(board, *new_run, "--width", 72, "--blocks", 2, "--tokens", 64 * 30, "--detach")
    erases = board.host.erase_counts[lib.QAPLA_CHECKPOINT_FIRST_SECTOR :]
    erases[:] = 0
    assert not night(board, turns=25, step_ms=10 * 60_000)
    assert 0 < erases.max() * 3653 * 24 * 60 / 250 < lib.QAPLA_FLASH_RATED_ERASES


def test_a_model_too_large_for_the_flash_says_so_and_stays_awake_for_its_owner(board, new_run):
    command(board, *new_run)
    with running(board):
        assert (
            "do not fit the board's flash"
            in qapla("klingon", "--port", board.port, *new_run, *TOO_LARGE_FOR_FLASH, "--detach").stderr
        )
    host = board.host
    host.board.on_usb = False
    for _ in range(8):
        host.board.clock_ms += STEP_MS
        assert host.call(lib.qapla_node_run, ffi.cast("qapla_node *", host.board.memory)).depth == lib.QAPLA_SLEEP_AWAKE
    assert "holds no model" in command(board, "--attach").stderr


def test_a_sensors_learning_and_a_text_model_do_not_spoil_each_other(board, new_run):
    reading_began = Event()
    board.before_each_reading(reading_began.set)

    def provision(role):
        with running(board), Console(board.port) as console:
            console.provision(Settings(role=role, region="EU868", key="ab" * 16))
            checkpoint = console.info().checkpoint
            if role == "soil":
                board.host.set_probe(0.3)
                console.self_test(start=True)
                reading_began.clear()
                board.host.board.clock_ms += 60 * 60_000
                assert reading_began.wait(30)  # Or the console could answer first.
                console.ask("checkpoint")
            return checkpoint

    command(board, *new_run)
    assert provision("soil") == "none"
    provision("klingon")
    assert "only --replace gives up" in command(board, *new_run).stderr
    assert provision("soil") == "newest"
    provision("klingon")
    assert "power cut" not in command(board, *new_run, "--replace").stderr
    assert command(board, "--attach").exit_code == 0
    assert provision("soil") == "none"
