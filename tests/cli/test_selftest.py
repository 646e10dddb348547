"""`qapla selftest` against the virtual board, sound and with a fault in each part."""

import json
import re

import pytest

from qapla_device import selftest
from qapla_device.core import ffi, lib
from qapla_device.virtual_board import VirtualBoard
from tests.support.board import plugged_in, running
from tests.support.command import qapla
from tests.support.network import HEALTHY, KEY, PUMP, Network, commission, feed


def outcome(board):
    result = qapla("selftest", "--port", board.port, "--json")
    last = json.loads(result.stdout.splitlines()[-1])
    assert result.exit_code == (not last["passed"])
    return last


@pytest.fixture(scope="module")
def commissioned():
    node = commission(Network().node())
    feed(node, 3)
    node.save()
    return node


@pytest.fixture
def pump_board(commissioned):
    board = VirtualBoard(on_air=lambda _: b"", psram_bytes=2 << 20, two_cores=True)
    board.host.flash[:] = commissioned.host.flash
    board.host.set_burst(HEALTHY[0], PUMP.rate_hz)
    yield board
    board.unplug()


def test_a_new_board_passes_and_is_told_what_was_left_out():
    with plugged_in(has_radio=False) as board:
        result = qapla("selftest", "--port", board.port)
    assert result.exit_code == 0
    assert re.search(r"Passed. Not checked: both cores, (vectors, )?checkpoint, radio, sensor, link.$", result.stdout)
    assert "| Training " in result.stdout


def test_a_working_node_passes_every_check_shows_no_key_and_has_learned_nothing(pump_board, commissioned):
    with running(pump_board):
        result = qapla("selftest", "--port", pump_board.port)
    assert re.search(r"\nPassed.( Not checked: vectors.)?$", result.stdout)  # Not every computer has such kernels.
    assert "the learning, the session" in result.stdout
    assert KEY.hex() not in result.output.lower()

    before, after = Network().node(), Network().node()
    for node, flash in ((before, commissioned.host.flash), (after, pump_board.host.flash)):
        node.host.flash[:] = flash
        node.power_on(0)
    assert after.learned_bytes() == before.learned_bytes()


def unplug_the_sensor(host):
    host.set_burst(None, 0)


def kill_the_radio(host):
    host.board.air.dead = True


def wear_out_some_journal_slots(host):
    chip, journal = host.board.flash, host.flash[4096 * lib.QAPLA_JOURNAL_FIRST_SECTOR :]
    newest = journal[: 4096 * lib.QAPLA_JOURNAL_SECTORS].view("<u4").reshape(-1, 256)[:, 1].astype("i4").argmax()
    chip.worn_from = 4096 * lib.QAPLA_JOURNAL_FIRST_SECTOR + 1024 * ((int(newest) + 10) % 192)
    chip.worn_to = chip.worn_from + 1024


def let_the_second_core_idle(host):
    host.bind(host.board.port.compute, split=lambda _, task, work: task(work, 0))


def let_rtc_memory_decay(host):
    def decay(_):
        host.board.retained[9] ^= 1
        return lib.qapla_random_next(ffi.addressof(host.board, "random"))

    host.bind(host.board.port.board, random=decay)


def forget_the_session(host):
    begin = host.board.port.lorawan.begin
    host.bind(host.board.port.lorawan, begin=lambda air, identity, saved, _: begin(air, identity, saved, 0))


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        (unplug_the_sensor, ["sensor"]),
        (kill_the_radio, ["radio", "link"]),
        (wear_out_some_journal_slots, ["flash"]),
        (let_the_second_core_idle, ["training", "both cores", "vectors"]),
        (let_rtc_memory_decay, ["sleep"]),
        (forget_the_session, ["sleep", "reset"]),
    ],
)
def test_a_fault_fails_its_own_check(pump_board, fault, failed):
    fault(pump_board.host)
    with running(pump_board):
        assert outcome(pump_board)["failed"] == failed


def test_memory_that_loses_a_bit_fails():
    board = VirtualBoard()
    last_word, clock_ms = board.host.board.memory_bytes // 4 - 8, board.host.board.port.board.clock_ms

    def decay(context):
        ffi.cast("uint32_t *", board.host.board.memory)[last_word] = 0
        return clock_ms(context)

    board.host.bind(board.host.board.port.board, clock_ms=decay)
    with running(board):
        assert outcome(board)["failed"] == ["memory"]
    board.unplug()


def test_a_board_that_never_wakes_fails_and_the_rest_is_left_unchecked(monkeypatch):
    monkeypatch.setattr(selftest, "RETURN_WITHIN_S", 0.5)
    monkeypatch.setattr(selftest, "RECONNECT_HELLO_S", 0.5)
    board = VirtualBoard()

    def stay_deaf_after_sleep(context, into, capacity, read=board.host.board.port.serial.read):
        return (
            0 if board.host.board.port.board.boot_cause == lib.QAPLA_BOOT_DEEP_SLEEP else read(context, into, capacity)
        )

    board.host.bind(board.host.board.port.serial, read=stay_deaf_after_sleep)
    with running(board):
        last = outcome(board)
    board.unplug()
    assert (last["failed"], last["not_checked"][-1]) == (["sleep"], "reset")


@pytest.mark.parametrize(("found", "words"), [("agree", "the vector unit is in use"), ("differ", "float is in use")])
def test_it_says_whether_the_vector_unit_is_in_use(found, words):
    board = VirtualBoard(psram_bytes=2 << 20)

    def as_a_chip_would(context, text, length, write=board.host.board.port.serial.write):
        said = re.sub(rb"^(absent|agree)$", found.encode(), ffi.buffer(text, length)[:])
        write(context, said, len(said))

    board.host.bind(board.host.board.port.serial, write=as_a_chip_would)
    with running(board):
        result = qapla("selftest", "--port", board.port)
    board.unplug()
    assert words in result.stdout
    assert result.exit_code == (found == "differ")
