"""What a healthy pump goes through in a season raises no alarm, and hides no fault."""

import numpy as np
import pytest

from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.surroundings import Disturbance
from qapla_device.vibration_learner import Learner, Nameplate
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, closely_watched, scaled, states, with_tone

HOURLY = {"interval_s": 3600}


def doubted(results):
    return sum((result.score or 0) >= 1 for result in results)


@pytest.mark.parametrize("duty", [{}, {"drive": True, "valves": True}], ids=["steady", "drive"])
@pytest.mark.parametrize("seed", range(3))
def test_a_moved_sensor_is_not_confused_with_its_old_place_once_accepted(seed, duty):
    watched = closely_watched(seed, learn_bursts=BURSTS_A_DAY, **duty)
    watched.pump.remount(watched.time_s + 1)
    watched.learner.accept()
    watched.run(BURSTS_A_DAY, **HOURLY)
    assert doubted(watched.run(96, interval_s=7200)) <= 2
    watched.plant(PumpFault.BEARING_WEAR)
    assert watched.run(12)[-1].state == "alarm"


@pytest.mark.parametrize("seed", range(3))
def test_the_second_harmonic_of_seven_vanes_may_meet_a_resonance(seed):
    watched = closely_watched(seed, learn_bursts=48)
    assert states(watched.run(8, with_tone(14 * watched.pump.shaft_hz(watched.time_s), 0.1))) == {"normal"}


@pytest.mark.parametrize("seed", range(3))
def test_a_tractor_beside_a_stopped_drive_is_not_its_bare_motor(seed):
    watched = WatchedPump(seed, 150, samples=6400, belt=False, drive=True, hours_per_day=6, rpm=(700, 3000))
    watched.learn()
    watched.run(100)
    while not watched.pump.running(watched.time_s):
        watched.run(1)
    watched.run(40)
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    assert states(watched.run(72)) <= {"off", "normal"}


@pytest.mark.parametrize("speeds", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_a_tractor_that_now_and_then_fires_at_a_stopped_motors_speed_raises_no_alarm(seed, speeds):
    watched = closely_watched(seed, learn_bursts=BURSTS_A_DAY, hours_per_day=12, speeds=speeds, belt=seed % 2)
    pump = watched.pump
    watched.pump = Pump(seed, hours_per_day=0, samples=pump.samples, rate_hz=pump.rate_hz, belt=seed % 2)
    watched.run(6)
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    assert "alarm" not in states(watched.run(48))
    pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    watched.pump = pump
    heard = [watched.run(1)[0].running for _ in range(BURSTS_A_DAY)]
    assert sum(heard) >= 0.9 * BURSTS_A_DAY / 2


@pytest.mark.parametrize("seed", range(3))
def test_a_tractor_beside_a_slow_pump_is_no_damage(seed):
    watched = WatchedPump(seed, samples=6400, belt=False)
    watched.pump.change_speed(0, 0.55)
    watched.learner = Learner(6400, learn_bursts=48, nameplate=Nameplate((0.55 * watched.pump.rated_rpm,) * 2))
    watched.learn()
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    assert "alarm" not in states(watched.run(12))


@pytest.mark.parametrize("seed", [0, 2, 6, 11, 12])
def test_a_tractor_does_not_recall_a_moved_sensors_old_place(seed):
    watched = WatchedPump(seed, 2 * BURSTS_A_DAY, samples=6400, belt=False, drive=True, valves=True)
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 3600, lasts_s=4 * 3600)
    watched.learn()
    watched.pump.remount(watched.time_s + 1)
    watched.learner.accept()
    watched.learn()
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    results = watched.run(60, interval_s=7200)
    assert states(results) == {"normal"}
    assert doubted(results) <= 5
    watched.plant(PumpFault.CAVITATION)
    assert watched.run(12)[-1].state == "alarm"


@pytest.mark.parametrize("seed", [2, 3, 5, 10])
def test_half_a_tractors_firing_rate_is_not_taken_for_the_shaft(seed):
    watched = WatchedPump(seed, samples=6400, belt=False, drive=True)
    watched.pump.disturbances.plant(Disturbance.TRACTOR, watched.time_s + 1)
    found = [
        watched.run(1, interval_s=7200)[0].shaft_hz == pytest.approx(watched.pump.shaft_hz(watched.time_s), rel=0.03)
        for _ in range(60)
    ]
    assert sum(found) >= 54


@pytest.mark.parametrize("seed", range(3))
def test_a_hum_before_the_first_run_is_forgotten(seed):
    watched = WatchedPump(seed, learn_bursts=BURSTS_A_DAY, hours_per_day=3, samples=6400, belt=False)
    watched.pump.disturbances.plant(Disturbance.HUM, watched.time_s, lasts_s=3 * 3600)
    watched.learn()
    watched.pump.disturbances.plant(Disturbance.HUM, watched.time_s)
    assert states(watched.run(12)) == {"off"}


@pytest.mark.parametrize("seed", range(3))
def test_a_knock_in_commissioning_is_not_learned_as_a_duty(seed):
    watched = WatchedPump(seed, learn_bursts=48, samples=6400, belt=False)
    since_s = np.arange(6400) / 6400

    def knocked(samples):
        return samples + 2 * np.roll(np.exp(-since_s / 0.02) * np.sin(6000 * since_s), 2000)

    watched.run(20)
    watched.run(1, knocked)
    watched.learn()
    assert watched.run(1, knocked)[0].score > 1


@pytest.mark.parametrize("seed", range(3))
def test_a_lost_belt_is_told_from_a_stop_at_each_of_two_speeds(seed):
    watched = closely_watched(seed, learn_bursts=BURSTS_A_DAY, hours_per_day=12, speeds=2, belt=True)
    watched.plant(PumpFault.LOST_BELT)
    for _ in range(48):
        assert watched.run(1, **HOURLY)[0].running == watched.pump.running(watched.time_s)


def test_a_warning_leaves_no_finding_on_a_machine_that_has_stopped():
    watched = closely_watched(learn_bursts=48)
    assert watched.run(4, scaled(0.2))[-1].state == "warning"
    rng = np.random.default_rng(0)
    result = watched.run(1, lambda samples: samples.mean() + rng.normal(0, 0.001, len(samples)))[0]
    assert (result.state, result.finding) == ("off", None)


def repaired(seed):
    watched = closely_watched(seed, learn_bursts=48)
    watched.plant(PumpFault.BEARING_WEAR)
    assert watched.run(8)[-1].state == "alarm"
    watched.pump.faults.repair(watched.time_s)
    watched.learner.relearn()
    watched.power_cycle(watched.checkpoint())
    assert watched.learner.status().state == "learning"
    return watched


@pytest.mark.parametrize("seed", range(3))
def test_cavitation_straight_after_a_repair_is_not_learned_unless_the_owner_insists(seed):
    watched = repaired(seed)
    watched.plant(PumpFault.CAVITATION)
    result = watched.run(8)[-1]
    assert (result.state, result.finding) == ("alarm", "cavitation")
    watched.learner.relearn()
    assert states(watched.run(8)) == {"learning"}


def test_a_power_cut_keeps_the_baseline_against_which_a_repaired_pump_cavitates():
    watched = repaired(0)
    checkpoint = watched.checkpoint()
    watched.plant(PumpFault.CAVITATION)
    assert watched.run(8)[-1].state == "alarm"
    watched.power_cycle(checkpoint)
    watched.pump.faults.repair(watched.time_s)
    assert watched.run(48)[-1].state == "normal"


@pytest.mark.parametrize("seed", range(6))
def test_a_knock_after_a_repair_is_not_the_cavitation_that_cancels_learning_again(seed):
    watched = repaired(seed)
    since_s, rng = np.arange(6400) / 6400, np.random.default_rng(seed)
    clatter_g = np.diff(rng.normal(0, 0.5, 6401)) * np.roll(np.exp(-since_s / 0.02), 3000)
    watched.run(1, lambda samples: samples + clatter_g)
    assert states(watched.run(8)) == {"learning"}


@pytest.mark.parametrize("gain", [0.2, 1, 5])
def test_any_other_repaired_machine_is_learned_afresh(gain):
    watched = repaired(0)
    assert watched.run(1, scaled(gain))[0].steps == 0
    assert states(watched.run(60, scaled(gain))) == {"learning", "normal"}
