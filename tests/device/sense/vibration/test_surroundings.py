"""What is felt beside a stopped pump, and a sensor that no longer feels its pump."""

import numpy as np
import pytest

from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.surroundings import Disturbance
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, closely_watched, commissioned, states


def laid_up(seed, samples):
    watched = commissioned(seed, learn_bursts=BURSTS_A_DAY, hours_per_day=10, samples=samples)
    watched.pump = Pump(seed, hours_per_day=0, samples=samples)
    return watched


@pytest.mark.parametrize("samples", [2048, 6400])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_from_outside_a_stopped_pump_raises_an_alarm(seed, samples):
    watched = laid_up(seed, samples)
    results = watched.run(6)
    for kind in (Disturbance.KNOCK, Disturbance.TRACTOR) * 10:
        results += watched.run(1, interval_s=3.5 * DAY_S)
        watched.pump.disturbances.plant(kind, watched.time_s + 1, lasts_s=600)
        results += watched.run(2)
    watched.pump.disturbances.plant(Disturbance.HUM, watched.time_s + 1, lasts_s=DAY_S)
    hum = watched.run(40)
    assert states(results) <= {"off", "normal"}
    assert states(hum) == {"off"}
    assert not any(result.sensor_came_off or result.finding for result in results + hum)


@pytest.mark.parametrize("seed", range(3))
def test_a_hum_in_commissioning_is_not_learned_as_a_duty_of_the_pump(seed):
    watched = WatchedPump(seed, learn_bursts=2 * BURSTS_A_DAY, hours_per_day=3, samples=8192, belt=False)
    watched.pump.disturbances.plant(Disturbance.HUM, watched.time_s + DAY_S, lasts_s=DAY_S / 2)
    for _ in range(2 * BURSTS_A_DAY):
        assert watched.run(1)[0].running <= watched.pump.running(watched.time_s)
    watched.plant(PumpFault.RUNNING_DRY)
    assert "alarm" in states(watched.run(BURSTS_A_DAY))


@pytest.mark.parametrize("seed", range(3))
def test_a_lost_belt_is_not_taken_for_something_from_outside(seed):
    watched = closely_watched(seed, learn_bursts=BURSTS_A_DAY, hours_per_day=12, belt=True, rpm=(0, 0))
    watched.plant(PumpFault.LOST_BELT)
    assert watched.run(BURSTS_A_DAY)[-1].state == "alarm"


def test_a_sensor_that_falls_off_a_pump_that_never_stops_is_reported_even_if_it_lands_as_it_sat():
    watched, rng = commissioned(learn_bursts=0), np.random.default_rng(0)
    results = watched.run(3 * BURSTS_A_DAY, lambda samples: samples.mean() + rng.normal(0, 0.005, len(samples)))
    assert (results[BURSTS_A_DAY].sensor_came_off, results[-1].sensor_came_off) == (False, True)
    assert not watched.run(1)[0].sensor_came_off


def test_a_sensor_that_turns_over_as_the_vibration_ends_is_reported_within_hours():
    watched, rng = commissioned(), np.random.default_rng(0)
    results = watched.run(12, lambda samples: samples.mean() - 0.7 + rng.normal(0, 0.005, len(samples)))
    assert (results[0].sensor_came_off, results[-1].sensor_came_off) == (False, True)


@pytest.mark.parametrize("seed", [0, 1, 3, 5])  # 2 has the pump's own motor speed, and 4 is heard in the high bands.
def test_a_faint_neighbour_at_another_speed_is_not_taken_for_a_stopped_pump_with_no_nameplate(seed):
    watched, neighbour = (
        commissioned(seed, 72, hours_per_day=6, samples=6400, rpm=(0, 0)),
        Pump(seed + 50, samples=6400),
    )
    watched.pump = Pump(seed, hours_per_day=0, samples=6400)

    def beside_it(samples):
        felt = neighbour.burst(watched.time_s)
        return samples + (felt - felt.mean()) * (0.008 + 0.003 * seed) / felt.std()

    assert states(watched.run(10, beside_it)[1:]) == {"off"}


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_quiet_motor_that_loses_its_belt_is_known_by_its_own_lines(seed):
    watched = commissioned(seed, 72, hours_per_day=12, samples=6400)
    watched.plant(PumpFault.LOST_BELT)
    assert watched.run(12)[-1].state == "alarm"
