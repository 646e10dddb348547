import numpy as np
import pytest

from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.pump import PumpFault
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, commissioned, scaled, states, with_tone

MACHINE_FAULTS = [PumpFault.BEARING_WEAR, PumpFault.IMBALANCE, PumpFault.LOST_BELT, PumpFault.RUNNING_DRY]


@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_sudden_fault_alarms_within_an_hour_is_never_learned_and_clears_on_repair(fault):
    watched = commissioned(seed=1)
    assert states(watched.run(30)) == {"normal"}
    watched.plant(fault)
    onset = watched.run(6)
    assert "warning" in states(onset)
    standing = watched.run(2 * BURSTS_A_DAY)
    assert {(result.state, result.phase, result.steps) for result in standing} == {
        ("alarm", "holding", onset[-1].steps)
    }
    watched.pump.faults.repair(watched.time_s)
    recovery = watched.run(100)
    assert states(recovery[:30]) == {"alarm"}
    assert (recovery[-1].state, recovery[-1].phase, recovery[-1].changes) == ("normal", "adapting", ())


@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_fault_that_takes_months_is_not_absorbed(fault):
    watched = commissioned(seed=3)
    watched.plant(fault, onset_s=100 * DAY_S)
    alarms = [result.state == "alarm" for result in watched.run(1200, interval_s=7200)]
    assert any(alarms[:1100])
    assert all(alarms[alarms.index(True) :])


def test_a_faint_change_in_short_bursts_shows_in_the_transformers_error():
    watched = commissioned(seed=1, learn_bursts=200)
    assert states(watched.run(100)) == {"normal"}
    assert watched.run(30, scaled(0.65))[-1].state == "alarm"


@pytest.mark.parametrize("peak_g", [0.05, 0.5])
def test_the_reason_names_the_frequency_and_the_size_of_a_new_tone(peak_g):
    watched = commissioned(seed=1)
    healthy = watched.pump.burst(watched.time_s)
    change = watched.run(12, with_tone(2800, peak_g))[-1].changes[0]
    assert 2200 < change.low_hz < 2800 < change.high_hz
    frequencies_hz = np.fft.rfftfreq(len(healthy), 1 / 6400)
    near = (frequencies_hz > 2650) & (frequencies_hz < 2950)
    noise_power = 2 * np.sum(np.abs(np.fft.rfft(healthy)[near] / len(healthy)) ** 2)
    assert change.change_db == pytest.approx(10 * np.log10(1 + peak_g**2 / 2 / noise_power), abs=4)


def test_the_reason_for_a_quieter_machine_is_negative():
    watched = commissioned()
    assert watched.run(12, scaled(0.25))[-1].changes[0].change_db == pytest.approx(-12, abs=2)


def test_three_knocks_raise_no_alarm_but_a_fault_in_every_other_burst_does():
    watched = commissioned()
    for _ in range(3):
        assert "alarm" not in states(watched.run(3, scaled(30)) + watched.run(40))
    for _ in range(12):
        result = (watched.run(1, scaled(30)) + watched.run(1))[-1]
    assert result.state == "alarm"


def test_an_alarm_stands_through_a_stop():
    watched = commissioned(learn_bursts=BURSTS_A_DAY, hours_per_day=12)
    watched.plant(PumpFault.IMBALANCE)
    watched.run(BURSTS_A_DAY)
    assert {(result.state, result.running) for result in watched.run(BURSTS_A_DAY)} == {
        ("alarm", True),
        ("alarm", False),
    }


def test_calm_at_another_speed_does_not_clear_a_fault_of_one_speed():
    watched, slow, fast = WatchedPump(learn_bursts=144), scaled(0.3), scaled(1)
    for _ in range(6):
        watched.run(12, slow)
        watched.run(12, fast)
    assert watched.run(12, with_tone(2800, 0.1))[-1].state == "alarm"
    assert states(watched.run(2 * BURSTS_A_DAY, slow)) == {"alarm"}
    assert watched.run(12, fast)[-1].state == "normal"


def test_a_motor_that_turns_without_its_belt_is_not_taken_for_stopped():
    watched = commissioned(seed=9, learn_bursts=BURSTS_A_DAY, hours_per_day=12)
    healthy_g = max(result.rms_g for result in watched.run(BURSTS_A_DAY))
    watched.plant(PumpFault.LOST_BELT)
    results = watched.run(BURSTS_A_DAY)
    assert max(result.rms_g for result in results) < healthy_g / 7
    assert results[-1].state == "alarm"
