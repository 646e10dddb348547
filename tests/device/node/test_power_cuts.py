import random
from itertools import count

import numpy as np
import pytest

from qapla_device.core import lib
from qapla_gateway.wire.command import Action
from tests.support.internals import internals
from tests.support.network import DAY, HOUR, LEARN_BURSTS, PUMP, Network, commission, feed, raise_alarm, rising

_, records = internals("node/records_internal.h")
UNSEEN_BURST = PUMP.burst(DAY)
JOURNAL = slice(4096 * lib.QAPLA_JOURNAL_FIRST_SECTOR, 4096 * lib.QAPLA_CHECKPOINT_FIRST_SECTOR)


def restart_from(node, flash):
    node.host.flash[:] = flash
    node.host.board.flash.cut_at_operation = 0
    node.host.board.random.state = 1
    node.power_on(DAY)


def after_a_cut_at_every_operation(node, action):
    """Yields the restarted node once for each write and erase that the action makes, and once for no cut."""
    node.save()
    flash = node.host.flash.copy()
    for operation in count(1):
        restart_from(node, flash)
        node.cut_power_at_flash_operation(operation)
        action()
        was_cut = not node.powered
        restart_from(node, node.host.flash)
        yield node
        if not was_cut:
            return


def one_more_burst(node, gain=1):
    return node.read_burst(node.next_reading_at, gain * UNSEEN_BURST, PUMP.rate_hz)


def drying(node, hours=1):
    return [node.read_soil(node.time + HOUR, 30 - node.time / DAY) for _ in range(hours)][-1]


@pytest.mark.parametrize("role", ["vibration", "soil"])
def test_a_save_that_is_cut_anywhere_leaves_the_new_checkpoint_or_the_previous(role):
    node = Network().node(role, checkpoint_interval_s=600, interval_s=1200 if role == "vibration" else None)
    read_many, read_one = (feed, one_more_burst) if role == "vibration" else (drying, drying)
    read_many(node, 100)  # Enough to have been round the slots, so that each save overwrites an old checkpoint.
    node.save()
    journal = node.host.flash[JOURNAL].copy()

    def learn_and_save():
        read_one(node)
        node.save()

    learned = []
    for _ in after_a_cut_at_every_operation(node, learn_and_save):
        assert node.checkpoint == "newest"
        # The journal lays its few bytes over the checkpoint's, so they are compared under one and the same journal.
        node.host.flash[JOURNAL] = journal
        node.power_on(DAY)
        learned.append(node.learned_bytes())
    previous, new = learned[0], learned[-1]
    assert previous != new
    assert len(learned) > 2 * len(new) // 4096
    assert set(learned) == {previous, new}
    assert learned == sorted(learned, key=new.__eq__)


@pytest.mark.parametrize("action", [Action.ACCEPT_NORMAL, Action.LEARN_AGAIN])
def test_an_answer_is_echoed_if_and_only_if_it_survived_the_cut(action):
    network = Network()
    node = commission(network.node())
    raise_alarm(node)
    network.believes_echoes = False
    network.command(action)
    outcomes = set()
    for _ in after_a_cut_at_every_operation(node, node.flush):
        network.up = False
        state = one_more_burst(node, gain=8).state
        node.flush()
        outcomes.add((network.reports[-1].command_id, state))
        network.up = True
    assert outcomes == {(0, "alarm"), (1, "learning")}


def test_a_refill_point_is_echoed_if_and_only_if_it_survived_the_cut():
    network = Network()
    node = network.node("soil")
    drying(node, 3)
    network.believes_echoes = False
    network.command(Action.SET_REFILL_POINT, 12.5)
    outcomes = set()
    for _ in after_a_cut_at_every_operation(node, node.flush):
        network.up = False
        node.flush()
        outcomes.add((network.reports[-1].command_id, drying(node).refill_point == 12.5))
        network.up = True
    assert outcomes == {(0, False), (1, True)}


def test_a_node_that_has_reported_the_end_of_commissioning_never_wakes_up_learning():
    network = Network()
    node = network.node()
    feed(node, LEARN_BURSTS - 1)

    def finish():
        network.reports.clear()
        feed(node, 2)

    told = []
    for _ in after_a_cut_at_every_operation(node, finish):
        told.append(any(report.state == "normal" for report in network.reports))
        assert not told[-1] or feed(node, 1).state == "normal"
    assert told[-1]


def test_a_supply_that_fails_in_every_checkpoint_still_gets_the_alarm_out():
    network = Network()
    node = commission(network.node())
    cuts = 0
    for gain in [1] * 30 + [8] * 20:
        node.cut_power_at_flash_operation(30)
        feed(node, 1, gain)
        if not node.powered:
            cuts += 1
            node.power_on(node.time + 60)
    assert 2 <= cuts <= 5
    assert network.heard[-1].state == "alarm"


@pytest.mark.sanitized
@pytest.mark.parametrize("link", ["lorawan", "plain"])
def test_random_cuts_on_a_lossy_link_repeat_no_counter_and_keep_one_alarm_standing(link):
    network, chance = Network(link, loss=0.3), random.Random(5)
    node = commission(network.node(on_battery=True, machine="motor"))
    raise_alarm(node)
    first = len(network.reports)
    network.on_air = lambda: chance.random() < 0.2 and node.cut_power()
    for _ in range(60):
        node.cut_power_at_flash_operation(chance.randrange(1, 200))
        feed(node, 10, gain=8)
        node.power_on(node.time + chance.choice([1, HOUR, 30 * DAY]))
    assert {(report.state, report.episode) for report in network.reports[first:]} == {("alarm", 1)}
    assert len(network.reports) - first > 30
    assert rising(network.counters())
    assert rising([report.sequence for report in network.reports])
    assert network.reports[-1].health.restarts > 50


@pytest.mark.sanitized
@pytest.mark.parametrize("link", ["lorawan", "plain"])
@pytest.mark.parametrize("decayed", [1, 2, 5])
def test_journal_records_that_decay_repeat_no_counter(link, decayed):
    network = Network(link)
    node = network.node()
    for _ in range(6):
        node.flush()
    slots = node.host.flash[JOURNAL]
    slots = slots.reshape(-1, records.QAPLA_RECORD_SLOT_BYTES)
    slots[np.flatnonzero(slots[:, 0] != 0xFF)[-decayed:], 100] ^= 1
    node.power_on(node.time)
    node.flush()
    assert len(network.uplinks) == 7
    assert rising(network.counters())


@pytest.mark.parametrize("link", ["lorawan", "plain"])
@pytest.mark.parametrize("filling", [0, 0xFF])
def test_a_journal_that_is_wholly_lost_repeats_no_nonce_and_keeps_what_was_learned(link, filling):
    network = Network(link)
    node = commission(network.node())
    node.host.flash[JOURNAL] = filling
    node.power_on(node.time)
    assert feed(node, 2).state == "normal"
    nonces = network.counters() if link == "plain" else [join.dev_nonce for join in network.joins]
    assert len(nonces) > 1
    assert rising(nonces)
    assert "storage_failed" in network.reports[-1].health.notices
