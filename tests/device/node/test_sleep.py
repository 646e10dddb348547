"""A node on a battery loses its memory after every reading, and must be the node that a replay runs."""

import numpy as np
import pytest

from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.core import lib
from qapla_gateway.wire.command import Action
from tests.support.checkpoints import HEADER, checkpoints_in
from tests.support.network import DAY, HOUR, Network

INTERVALS_S = {"vibration": 600, "soil": HOUR}
SETTLED = {"vibration": 200, "soil": 400}  # Readings after which training comes only in batches.
each_role = pytest.mark.parametrize("role", ["vibration", "soil"])


class Station:
    """A node and its signal. The pump stops for part of each day, and loses its belt on the third."""

    def __init__(self, role, on_battery=True):
        self.role, self.network, self.readings = role, Network(), 0
        self.node = self.network.node(role, on_battery=on_battery)
        self.board = self.node.host.board
        self._pump, self._plot = Pump(seed=2, samples=1024, hours_per_day=18), Plot(seed=2, start_s=0)
        self._pump.faults.plant(PumpFault.LOST_BELT, 2.5 * DAY)

    def read(self, count=1):
        for _ in range(count):
            self.readings += 1
            time = self.readings * INTERVALS_S[self.role]
            if self.role == "vibration":
                result = self.node.read_burst(time, self._pump.burst(time), self._pump.rate_hz)
            else:
                reading = self._plot.reading(time)
                result = self.node.read_soil(time, reading.moisture, reading.temperature_c)
        return result

    def newest(self):
        """The newest checkpoint's offset, sequence and length."""
        offset = checkpoints_in(self.node.host.flash)[-1]
        _, sequence, _, _, length, _, _ = HEADER.unpack_from(self.node.host.flash, offset)
        return offset, sequence, length

    def read_until_unsaved(self):
        """Twice since the last checkpoint, so that the next waking is an ordinary one."""
        while True:
            sequence = self.newest()[1]
            result = self.read(2)
            if self.newest()[1] == sequence:
                return result


def settled(role):
    station = Station(role)
    station.read(SETTLED[role])
    station.read_until_unsaved()
    return station


@pytest.fixture(autouse=True)
def _rare_timed_saves(monkeypatch):
    node = Network.node
    monkeypatch.setattr(Network, "node", lambda *given, **named: node(*given, checkpoint_interval_s=DAY, **named))


@each_role
def test_deep_sleep_changes_no_bit_of_what_a_node_says_or_learns(role):
    awake, sleeping, states = Station(role, on_battery=False), Station(role), set()
    for index in range(600):
        expected = awake.read()
        assert repr(sleeping.read()) == repr(expected)
        states.add(expected.state)
        if index == 500:
            for station in (awake, sleeping):
                station.network.command(Action.ACCEPT_NORMAL)
                station.node.flush()
    assert sleeping.node.learned_bytes() == awake.node.learned_bytes()
    assert {"learning", "normal"} <= states
    assert sleeping.board.port.board.boot_cause == lib.QAPLA_BOOT_DEEP_SLEEP


@each_role
def test_few_readings_cost_a_checkpoint_and_waking_reads_it_once(role):
    station = settled(role)
    _, sequence, length = station.newest()
    station.board.flash.bytes_read = 0
    station.node.serve()
    assert 0.9 * length < station.board.flash.bytes_read < length + 30_000
    station.read(72)
    assert station.newest()[1] - sequence <= 12


@pytest.mark.sanitized
@each_role
def test_spoiled_retained_memory_costs_what_a_power_cut_does(role):
    spoiled, cut = settled(role), settled(role)
    spoiled.board.retained[1000] ^= 1
    spoiled.node.serve()
    cut.node.power_on(cut.node.time)
    assert spoiled.node.learned_bytes() == cut.node.learned_bytes()
    assert repr(spoiled.read(5)) == repr(cut.read(5))


@pytest.mark.sanitized
@each_role
def test_a_checkpoint_that_decays_in_sleep_is_noticed_and_its_retained_block_is_not_used(role):
    woken, cut = settled(role), settled(role)
    for station in (woken, cut):
        offset, _, length = station.newest()
        station.node.host.flash[offset + length - 100] ^= 1
    woken.node.serve()
    cut.node.power_on(cut.node.time)
    assert woken.node.checkpoint == "previous"
    assert woken.node.learned_bytes() == cut.node.learned_bytes()
    assert repr(woken.read(20)) == repr(cut.read(20))


def test_no_failing_read_of_a_checkpoint_makes_a_node_start_again():
    station = settled("soil")
    node, chip, flash = station.node, station.board.flash, station.node.host.flash.copy()
    before = chip.reads
    node.power_on(node.time)
    reads, outcomes = chip.reads - before, set()
    for read in np.linspace(reads - 150, reads, 75, dtype=int):
        node.host.flash[:] = flash
        chip.failing_read = chip.reads + int(read)
        node.power_on(node.time)
        outcomes.add(node.checkpoint)
    assert outcomes == {"newest", "previous"}


def test_a_failing_read_on_waking_loses_nothing():
    twin, station = settled("soil"), settled("soil")
    before = twin.board.flash.reads
    twin.node.serve()
    station.board.flash.failing_read = station.board.flash.reads + twin.board.flash.reads - before - 3
    station.node.serve()
    assert station.board.flash.reads > station.board.flash.failing_read
    assert (station.node.checkpoint, station.node.learned_bytes()) == ("newest", twin.node.learned_bytes())
