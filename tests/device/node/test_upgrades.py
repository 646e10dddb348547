"""A node that wakes under a firmware whose parts differ from those in its flash."""

import random
from itertools import count, cycle

import numpy as np
import pytest

from qapla_device import soil_learner, vibration_learner
from qapla_device.core import lib
from qapla_gateway.wire.command import Action
from tests.support.checkpoints import AREA, Part, checkpoints_in, joined, newest_format, rewrite_newest, split
from tests.support.internals import internals
from tests.support.network import HEALTHY, HOUR, PUMP, Network, commission, feed, raise_alarm
from tests.support.stored_nodes import FOLDER, SOIL_HOURS, moisture_at

_, journal = internals("node/journal_internal.h")
WEIGHTS, FIRST_BASELINE_TAG, FIRST_STATE_TAG = 129, 32, 64
SOIL_HISTORY = 32
RETRAINING_STEPS = 200
JOURNAL = slice(4096 * lib.QAPLA_JOURNAL_FIRST_SECTOR, AREA)


def newer(chosen):
    return lambda parts: [part._replace(version=9) if chosen(part.tag) else part for part in parts]


UNUSABLE_WEIGHTS = {
    "newer": newer(lambda tag: tag == WEIGHTS),
    "missing": lambda parts: [part for part in parts if part.tag != WEIGHTS],
    "shorter": lambda parts: [part._replace(content=b"1234") if part.tag == WEIGHTS else part for part in parts],
    "all state newer": newer(lambda tag: tag >= FIRST_STATE_TAG),
}


def upgrade(node, change):
    node.save()
    rewrite_newest(node.host.flash, change)
    node.power_on(node.time)


def test_unknown_parts_and_the_order_of_parts_change_nothing():
    node = commission(Network().node())
    before = node.learned_bytes()
    upgrade(node, lambda parts: [Part(250, 1, bytes(5000)), *reversed(parts), Part(31, 3, b"")])
    assert node.checkpoint == "newest"
    kept, original = split(node.learned_bytes()), split(before)
    assert kept == original


@pytest.mark.parametrize("change", UNUSABLE_WEIGHTS)
def test_without_its_weights_a_vibration_node_retrains_and_never_commissions(change):
    node = commission(Network().node())
    upgrade(node, UNUSABLE_WEIGHTS[change])
    results = [feed(node, 1) for _ in range(24)]
    assert {result.state for result in results} == {"normal"}
    assert results[0].steps == RETRAINING_STEPS < results[-1].steps
    raise_alarm(node)


def test_whichever_part_is_lost_a_neighbour_is_not_taken_for_the_machine():
    node = commission(Network().node())
    node.save()
    saved = node.host.flash.copy()
    for tag in (part.tag for part in split(node.learned_bytes()) if part.tag >= FIRST_STATE_TAG):
        node.host.flash[:] = saved
        rewrite_newest(node.host.flash, newer(tag.__eq__))
        node.power_on(node.time)
        states = [feed(node, 1, gain).state for gain in [0.01] * 6 + [1] * 2]
        assert states == ["off"] * 6 + ["normal"] * 2, tag


def test_a_fault_is_caught_as_soon_as_the_node_has_lost_its_weights():
    node = commission(Network().node())
    upgrade(node, UNUSABLE_WEIGHTS["newer"])
    assert feed(node, 7, gain=8).state == "alarm"


@pytest.mark.sanitized
@pytest.mark.parametrize("journal_lost", [False, True])
@pytest.mark.parametrize("first_unusable", [WEIGHTS, FIRST_BASELINE_TAG], ids=["weights", "spectra too"])
def test_an_alarm_and_run_hours_outlive_whatever_happens_to_the_rest(first_unusable, journal_lost):
    node = commission(Network().node())
    raise_alarm(node)
    before = feed(node, 1, gain=8)
    upgrade(node, newer(lambda tag: tag >= first_unusable))
    if journal_lost:
        node.host.flash[JOURNAL] = 0xFF
        node.power_on(node.time)
        node.press_button()
    results = [feed(node, 1, gain=8) for _ in range(60)]
    assert {result.state for result in results} == {"alarm"}
    assert results[0].run_s >= before.run_s > 0


def test_retraining_is_not_repeated_after_a_restart():
    node = commission(Network().node())
    upgrade(node, UNUSABLE_WEIGHTS["newer"])
    feed(node, 3)
    node.save()
    node.power_on(node.time)
    assert feed(node, 5).steps == RETRAINING_STEPS


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "change",
    [UNUSABLE_WEIGHTS["newer"], newer(lambda tag: tag > SOIL_HISTORY)],
    ids=["weights", "all but the history"],
)
def test_a_soil_node_retrains_from_its_history_and_keeps_its_refill_point(change):
    network = Network()
    node = network.node("soil")
    for hour in range(SOIL_HOURS):
        before = node.read_soil(hour * HOUR, moisture_at(hour), 15)
    network.command(Action.SET_REFILL_POINT, 12.5)
    node.flush()
    upgrade(node, change)
    results = [node.read_soil(hour * HOUR, moisture_at(hour), 15) for hour in range(SOIL_HOURS, SOIL_HOURS + 6)]
    assert {(result.state, result.refill_point) for result in results} == {("normal", 12.5)}
    assert results[0].field_capacity == pytest.approx(before.field_capacity)
    assert results[0].steps < 100 < results[-1].steps
    errors = [abs(result.in_24_h.p50 - moisture_at(hour + 24)) for hour, result in enumerate(results, SOIL_HOURS)]
    assert max(errors) < moisture_at(SOIL_HOURS) - moisture_at(SOIL_HOURS + 24)  # The trend beats "no change".
    assert errors[-1] < 0.5


@pytest.mark.parametrize(("hours", "state"), [(100, "learning"), (SOIL_HOURS, "normal")])
def test_whichever_part_is_lost_a_plot_with_its_history_never_commissions_afresh(hours, state):
    node = Network().node("soil")
    for hour in range(hours):
        before = node.read_soil(hour * HOUR, moisture_at(hour), 15)
    node.save()
    saved = node.host.flash.copy()
    for tag in (part.tag for part in split(node.learned_bytes()) if part.tag != SOIL_HISTORY):
        node.host.flash[:] = saved
        rewrite_newest(node.host.flash, newer(tag.__eq__))
        node.power_on(node.time)
        result = node.read_soil(node.next_reading_at, moisture_at(hours), 15)
        assert (result.state, result.progress) == (state, pytest.approx(before.progress, abs=0.03)), tag


@pytest.mark.parametrize("role", ["vibration", "soil"])
def test_a_first_release_node_survives_a_cut_at_every_write_of_its_conversion(role):
    with np.load(FOLDER / f"{role}-1.npz") as sample:
        flash = sample["flash"]
    # At the second sector, the old checkpoint straddles two of today's slots.
    (start,) = checkpoints_in(flash)
    flash[AREA:] = np.roll(flash[AREA:], AREA + 4096 - start)
    node, bursts = Network("plain").node(role), cycle(HEALTHY[1:3])

    def read():
        if role == "soil":
            return node.read_soil(node.next_reading_at, moisture_at(SOIL_HOURS + 1), 15)
        return node.read_burst(node.next_reading_at, next(bursts), PUMP.rate_hz)

    formats = []
    for operation in count(1):
        node.host.flash[:] = flash
        node.cut_power_at_flash_operation(operation)
        node.power_on(0)
        if node.powered:
            read()
            node.save()
        was_cut = not node.powered
        node.host.board.flash.cut_at_operation = 0
        node.power_on(0)
        assert node.checkpoint == "newest"
        formats.append(newest_format(node.host.flash) if was_cut else "whole")
        result = read()
        assert (result.state, result.steps >= (60 if role == "soil" else 32)) == ("normal", True)
        assert role == "soil" or result.run_s > 20 * HOUR
        if not was_cut:
            break
    assert formats.count(lib.QAPLA_FORMAT_UNTAGGED) > 2 * len(node.learned_bytes()) // 4096
    assert newest_format(node.host.flash) == lib.QAPLA_FORMAT_PARTS


LEARNERS = [soil_learner.Learner, lambda: vibration_learner.Learner(PUMP.rate_hz)]


@pytest.mark.parametrize("new_learner", LEARNERS, ids=["soil", "vibration"])
def test_the_small_parts_fit_the_journal(new_learner):
    assert 0 < len(new_learner().journal()) <= journal.QAPLA_LEARNER_JOURNAL_MAX_BYTES


def test_a_journal_with_parts_of_a_later_firmware_keeps_its_alarm():
    learner = vibration_learner.Learner(PUMP.rate_hz)
    learner.resume(b"", joined([Part(30, 1, b"later"), Part(1, 1, b"\x01"), Part(3, 1, b"\x10\x0e"), Part(4, 2, b"?")]))
    assert (learner.status().state, learner.status().run_s, learner.status().starts) == ("alarm", 3600, 0)


@pytest.mark.sanitized
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("new_learner", LEARNERS, ids=["soil", "vibration"])
def test_any_choice_of_parts_cut_anywhere_leaves_a_learner_that_works(new_learner, seed):
    chance, old, new = random.Random(seed), new_learner(), new_learner()
    readings = HEALTHY if isinstance(old, vibration_learner.Learner) else [moisture_at(hour) for hour in range(8)]
    for reading in readings[:3]:
        old.observe(reading)
    content = joined(part for part in split(old.checkpoint()) if chance.random() < 0.9)
    new.resume(content[: chance.choice([len(content), chance.randrange(len(content))])])
    assert [new.observe(reading).state for reading in readings[3:5]] == ["learning"] * 2
