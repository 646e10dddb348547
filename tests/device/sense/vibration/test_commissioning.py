import numpy as np
import pytest

from qapla_datasets.simulated.pump import PumpFault
from qapla_device.vibration_learner import Learner
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, commissioned, scaled, states, with_tone


def test_a_fixed_count_ends_after_that_many_bursts_running_or_not():
    watched = WatchedPump(learn_bursts=80, hours_per_day=6)
    results = watched.run(80)
    assert watched.learner.wants_checkpoint
    assert states(results) == {"learning"}
    assert {result.running for result in results} == {True, False}
    assert states(watched.run(BURSTS_A_DAY)) == {"normal", "off"}


def test_a_machine_that_never_stops_takes_three_days():
    assert WatchedPump(learn_bursts=0, ablation="equal_weights").learn() == 3 * BURSTS_A_DAY + 1


def test_a_pump_that_runs_two_hours_a_day_is_learned_counted_and_guarded():
    watched = WatchedPump(seed=2, learn_bursts=0, hours_per_day=2, speeds=2)
    assert 8 < watched.learn() / BURSTS_A_DAY < 10
    before, results = watched.learner.status(), watched.run(7 * BURSTS_A_DAY)
    assert states(results) == {"normal", "off"}
    assert results[-1].starts - before.starts == 7
    true_s = 60 * sum(watched.pump.running(watched.time_s - ago_s) for ago_s in range(0, 7 * 86400, 60))
    assert results[-1].run_s - before.run_s == pytest.approx(true_s, abs=600)
    assert 21 * 3600 < max(result.unchanged_s for result in results) < 23 * 3600
    watched.plant(PumpFault.LOST_BELT)
    assert watched.run(2 * BURSTS_A_DAY)[-1].state == "alarm"


def test_spin_up_is_neither_scored_nor_learned():
    watched = commissioned(hours_per_day=24)
    noise = np.random.default_rng(0).normal(0, 0.005, (20, 2048))
    for stop in np.split(noise, 10):
        assert {watched.learner.observe(burst, 15).state for burst in stop} == {"off"}
        ramp = [watched.run(1, scaled(gain), interval_s=15)[0] for gain in (0.3, 0.5, 3, 0.7)]
        assert {(result.state, result.score) for result in ramp} == {("normal", None)}
        assert all(result.score < 1 for result in watched.run(2, interval_s=15))


def test_a_machine_whose_runs_last_one_burst_is_still_learned():
    watched, rng = WatchedPump(learn_bursts=0, ablation="equal_weights"), np.random.default_rng(0)
    for _ in range(3 * BURSTS_A_DAY):
        watched.learner.observe(rng.normal(0, 0.005, 2048))
        result = watched.run(1)[0]
    assert result.state == "normal"
    assert result.score is not None


def test_sensor_noise_alone_is_reported_as_too_little_vibration_and_costs_no_training():
    learner, rng = Learner(3200), np.random.default_rng(0)
    results = [learner.observe(1 + rng.normal(0, 0.02, 1024)) for _ in range(3 * BURSTS_A_DAY)]
    assert not results[BURSTS_A_DAY].too_little_vibration
    assert results[-1].too_little_vibration
    assert (results[-1].state, results[-1].progress, results[-1].run_s) == ("learning", 0, 0)
    assert learner.multiply_adds == 0


def test_a_fixed_count_that_saw_no_machine_starts_over_when_one_runs():
    watched = WatchedPump(learn_bursts=10, hours_per_day=12)
    assert watched.run(11)[-1].too_little_vibration
    later = [result.state for result in watched.run(80)]
    assert later.count("learning") == 10
    assert later[-1] == "normal"


def test_a_neighbours_hum_is_not_the_machine():
    watched, hum = WatchedPump(seed=4, learn_bursts=BURSTS_A_DAY, hours_per_day=8), with_tone(200, 0.004)

    def loud_beside_a_neighbour(samples):
        return hum(scaled(4 if watched.pump.running(watched.time_s) else 0.2)(samples))

    assert watched.run(BURSTS_A_DAY, loud_beside_a_neighbour)[0].running  # It knows no better yet.
    results = watched.run(BURSTS_A_DAY, loud_beside_a_neighbour)
    assert states(results) == {"normal", "off"}
    assert sum(result.running for result in results) == 48


def test_hammering_during_commissioning_does_not_make_the_machine_seem_stopped():
    watched = WatchedPump(learn_bursts=60)
    watched.run(20)
    watched.run(5, scaled(100))
    watched.learn()
    assert states(watched.run(20)) == {"normal"}
