import numpy as np
import pytest

from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.pump import PumpFault
from qapla_device.core import ffi, lib
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, commissioned, scaled, states

WEIGHTS, OPTIMIZER = 129, 130  # Tags of parts.


def test_it_keeps_training_through_a_year_of_seasons_speeds_and_loads_without_a_warning():
    watched = commissioned(seed=5, learn_bursts=0, speeds=2, loads=2)
    before, work = watched.learner.status(), watched.learner.multiply_adds
    results = watched.run(1460, interval_s=DAY_S / 4)
    assert states(results) == {"normal"}
    assert results[-1].steps - before.steps > 700
    assert results[-1].rollbacks == 0
    assert (watched.learner.multiply_adds - work) / len(results) < 6e6


def test_a_creeping_speed_is_followed_and_the_next_fault_still_caught():
    watched = commissioned(seed=1)
    for _ in range(60):
        watched.pump.change_speed(watched.time_s, 1.001)
        assert states(watched.run(10)) == {"normal"}
    watched.plant(PumpFault.RUNNING_DRY)
    assert watched.run(8)[-1].state == "alarm"


def test_five_idle_months_bring_no_false_alarm_and_hide_no_fault():
    watched = commissioned(seed=1)
    watched.pump.change_speed(watched.time_s + 1, 1.03)
    colder = scaled(1.15)
    assert states(watched.run(1, colder, interval_s=150 * DAY_S) + watched.run(3 * BURSTS_A_DAY, colder)) == {"normal"}
    watched.plant(PumpFault.RUNNING_DRY)
    assert (watched.run(1, interval_s=150 * DAY_S) + watched.run(12))[-1].state == "alarm"


@pytest.mark.parametrize(("change", "speeds"), [("change_speed", 1), ("remount", 1), ("remount", 2)])
def test_an_accepted_change_becomes_normal_and_the_next_fault_is_caught(change, speeds):
    watched = commissioned(seed=6, learn_bursts=0, speeds=speeds)
    getattr(watched.pump, change)(watched.time_s + 1)
    assert watched.run(BURSTS_A_DAY // 2)[-1].state == "alarm"
    watched.learner.accept()
    assert watched.learner.status().state == "learning"
    assert watched.learn() / BURSTS_A_DAY == pytest.approx(0.75 if speeds == 1 else 3, abs=0.02)
    assert states(watched.run(2 * BURSTS_A_DAY)) == {"normal"}
    watched.plant(PumpFault.RUNNING_DRY)
    assert watched.run(12)[-1].state == "alarm"


def test_learning_again_forgets_the_machine_but_not_its_hours():
    watched = commissioned()
    before = watched.run(12, scaled(4))[-1]
    watched.learner.relearn()
    after = watched.learner.status()
    assert (before.state, after.state, after.steps, after.run_s) == ("alarm", "learning", 0, before.run_s)
    assert watched.run(120, scaled(4))[-1].state == "normal"
    assert watched.run(12)[-1].state == "alarm"


@pytest.mark.parametrize(("effort", "steps"), [("full", 18), ("reduced", 4), ("none", 0)])
def test_a_low_battery_trains_less_and_still_watches(effort, steps):
    watched = commissioned()
    before = watched.run(30)[-1]
    assert watched.run(36, effort=effort)[-1].steps - before.steps == steps
    assert watched.run(6, scaled(4), effort=effort)[-1].state == "alarm"


@pytest.mark.parametrize("saved_too", [False, True])
@pytest.mark.parametrize(("tag", "factor"), [(WEIGHTS, np.nan), (WEIGHTS, -20), (OPTIMIZER, np.nan)])
def test_diverged_training_is_mended_without_an_alarm(tag, factor, saved_too):
    watched = commissioned(learn_bursts=BURSTS_A_DAY, speeds=2)
    watched.run(30)
    np.frombuffer(watched.learner.parts()[tag], np.float32)[100:] *= factor
    if saved_too:
        watched.power_cycle(watched.checkpoint())
    results = watched.run(60)
    assert states(results) == {"normal"}
    assert results[-1].steps > results[-20].steps
    assert results[-1].loss < 0.5
    assert results[-1].rollbacks == 1
    assert watched.run(6, scaled(4))[-1].state == "alarm"


@pytest.mark.sanitized
def test_a_checkpoint_resumes_exactly():
    steady, restarted = WatchedPump(learn_bursts=8), WatchedPump(learn_bursts=8)
    for bursts, gain in ((4, 1), (32, 1), (4, 9), (4, 9)):
        assert restarted.run(bursts, scaled(gain)) == steady.run(bursts, scaled(gain))
        restarted.power_cycle(restarted.checkpoint())
    assert restarted.learner.status().state == "alarm"


@pytest.mark.parametrize("samples", [2048, 6400])
def test_a_learner_that_sleeps_deeply_after_every_reading_gives_the_same_results(samples):
    awake, sleeper = (WatchedPump(3, 100, samples=samples, speeds=2, hours_per_day=16) for _ in range(2))
    checkpoint, saves = sleeper.checkpoint(), []
    for reading in range(260):
        if reading == 200:
            for watched in (awake, sleeper):
                watched.plant(PumpFault.BEARING_WEAR)
        assert sleeper.run(1) == awake.run(1)
        if sleeper.learner.wants_checkpoint:
            checkpoint = sleeper.checkpoint()
            saves.append(reading)
        sleeper.sleep_deeply(checkpoint)
    assert sleeper.checkpoint() == awake.checkpoint()
    assert sleeper.learner.status().state == "alarm"
    assert len(sleeper.learner.retained()) <= 6144
    assert 1 <= sum(reading >= 100 for reading in saves) <= 100 // 18


def test_the_journal_brings_an_old_checkpoint_up_to_date():
    watched = commissioned()
    healthy = watched.checkpoint()
    last = watched.run(12, scaled(4))[-1]
    alarmed = watched.checkpoint()
    watched.power_cycle(healthy)
    assert (watched.learner.status().state, watched.learner.status().run_s) == ("alarm", last.run_s)
    assert states(watched.run(60, scaled(4))) == {"alarm"}

    for answer, keeps_steps in (("accept", True), ("relearn", False)):
        getattr(watched.learner, answer)()
        watched.power_cycle(alarmed)
        assert watched.learner.status().state == "learning"
        assert (watched.learner.status().steps > 0) == keeps_steps


def test_an_alarm_that_outlives_its_checkpoint_waits_for_an_answer():
    watched = commissioned()
    watched.run(12, scaled(4))
    watched.power_cycle(None)
    assert {(result.state, result.steps) for result in watched.run(150, scaled(4))} == {("alarm", 0)}
    watched.learner.relearn()
    assert watched.run(100)[-1].state == "normal"


def test_it_fits_the_smallest_board():
    watched = WatchedPump(learn_bursts=0)
    watched.run(10)
    size = lib.qapla_vibration_memory_bytes()
    assert size < 1.5e6
    assert len(watched.checkpoint()) < 512e3
    assert watched.learner.multiply_adds / 10 < 30e6  # At the start of commissioning, when it works hardest.
    config = ffi.new("qapla_vibration_config *")
    assert lib.qapla_vibration_init(ffi.new("uint8_t[]", size - 1), size - 1, config) == ffi.NULL
