"""With bursts that resolve the shaft: damage is told from change, named, and given a trend."""

import numpy as np
import pytest

from benchmarks.vibration.trials import Machine
from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.pump_signal import BearingPart
from qapla_device.vibration_learner import Learner, Nameplate
from tests.support import needs
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, closely_watched, commissioned, states

NAMES = {
    PumpFault.BEARING_WEAR: "bearing",
    PumpFault.IMBALANCE: "imbalance",
    PumpFault.MISALIGNMENT: "misalignment",
    PumpFault.LOOSENESS: "looseness",
    PumpFault.CAVITATION: "cavitation",
    PumpFault.RUNNING_DRY: "unnamed_change",
}


@pytest.mark.parametrize("seed", range(6))
def test_the_shaft_speed_is_found_anywhere_in_a_drives_range(seed):
    watched = WatchedPump(seed, samples=6400, drive=True, belt=False)
    for _ in range(6):
        assert watched.run(1, interval_s=7200)[0].shaft_hz == pytest.approx(
            watched.pump.shaft_hz(watched.time_s), rel=0.005
        )


@pytest.mark.parametrize("rpm", [None, (0, 0), (700, 2100)], ids=["its range", "no range", "a loose range"])
def test_the_beat_of_a_drives_whine_is_no_bearing(rpm):
    watched = WatchedPump(2, samples=8192, drive=True, belt=False, rpm=rpm)
    assert {result.defect_hz for result in watched.run(40, interval_s=7200)} == {None}
    watched.plant(PumpFault.BEARING_WEAR)
    assert watched.run(8)[-1].finding == "bearing"


@pytest.mark.parametrize("seed", [8, 20, 21, 30])
def test_the_beat_of_a_drives_whine_behind_a_belt_is_no_bearing(seed):
    watched = WatchedPump(seed, samples=8192, drive=True, belt=True)
    assert {result.finding for result in watched.run(40, interval_s=7200)} == {None}
    watched.plant(PumpFault.BEARING_WEAR)
    assert watched.run(8)[-1].finding == "bearing"


def test_a_burst_too_short_to_resolve_the_shaft_claims_no_speed():
    assert Learner(6400).observe(Pump(0, samples=1024).burst(0)).shaft_hz is None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("fault", NAMES)
def test_a_fault_is_named(fault, seed):
    watched = closely_watched(seed, learn_bursts=48)
    assert {(result.state, result.finding) for result in watched.run(8)} == {("normal", None)}
    watched.plant(fault)
    result = watched.run(12)[-1]
    assert (result.state, result.finding) == ("alarm", NAMES[fault])


@pytest.mark.parametrize("seed", [12, 30])
def test_the_line_of_a_motor_that_lost_its_belt_is_no_fault_of_the_shaft(seed):
    watched = commissioned(seed, BURSTS_A_DAY, samples=8192, drive=True)
    watched.plant(PumpFault.LOST_BELT)
    results = watched.run(40, interval_s=3600)
    assert {result.finding for result in results if result.state == "alarm"} == {"unnamed_change"}


@pytest.mark.parametrize("part", [BearingPart.OUTER_RACE, BearingPart.INNER_RACE])
def test_a_bearing_that_was_worn_from_the_start_is_named_while_learning_and_after_without_an_alarm(part):
    watched = WatchedPump(0, 40, samples=6400, belt=False, damaged=part)
    watched.plant(PumpFault.BEARING_WEAR)
    results = watched.run(60)
    assert (results[10].state, results[10].finding) == ("learning", "bearing")
    assert (results[-1].state, results[-1].finding) == ("normal", "bearing")
    assert results[-1].defect_hz / results[-1].shaft_hz == pytest.approx(watched.pump.defect_order, rel=0.02)


@pytest.mark.parametrize("modulation_hz", [100, 120, 5 * 24.3])
def test_the_mains_and_the_vanes_are_not_taken_for_a_bearing(modulation_hz):
    rng, angles = np.random.default_rng(0), 2 * np.pi * np.arange(12_800) / 12_800
    shaft = sum(0.05 * np.sin(24.3 * order * angles) for order in (1, 2, 3))

    def finding(hz):
        strikes = rng.normal(0, 0.2, len(angles)) * (0.2 + (np.sin(hz * angles) > 0.8))
        return Learner(12_800, nameplate=Nameplate(rpm=(1460, 1460))).analyze(shaft + strikes)[0].finding

    assert (finding(modulation_hz), finding(3.57 * 24.3)) == (None, "bearing")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("change", "factor"), [("change_speed", 0.8), ("change_load", 0.6)])
def test_a_new_duty_is_noted_and_learned_without_an_alarm_and_damage_there_is_caught(change, factor, seed):
    watched = WatchedPump(seed, 60, samples=6400, belt=False, rpm=(1100, 3000))
    watched.learn()
    watched.run(60)
    getattr(watched.pump, change)(watched.time_s + 1, factor)
    results = watched.run(100)
    assert states(results) == {"normal"}
    assert {result.finding for result in results} == {None, "new_operating_point"}
    assert results[-1].finding is None
    watched.plant(PumpFault.IMBALANCE)
    assert watched.run(12)[-1].state == "alarm"


@pytest.mark.parametrize("seed", [2, 7, 13, 16])
def test_a_new_load_is_noted_for_an_hour_or_more_and_an_old_one_never(seed):
    watched = closely_watched(seed, learn_bursts=60)
    assert {result.finding for result in watched.run(60)} == {None}
    watched.pump.change_load(watched.time_s + 1, 0.6)
    assert [result.finding for result in watched.run(40)].count("new_operating_point") >= 6


def with_orders(watched, peaks_g):
    """Adds tones that follow the shaft, as gears and vanes make them."""

    def alter(samples):
        turns = watched.pump.shaft_hz(watched.time_s) * np.arange(len(samples)) / watched.pump.rate_hz
        return samples + sum(peak_g * np.sin(2 * np.pi * order * turns) for order, peak_g in peaks_g.items())

    return alter


@pytest.mark.parametrize(("factor", "gain"), [(0.7, 0.5), (0.95, 0.9), (1.05, 1.1), (0.85, 2), (1.15, 3)])
def test_a_gears_tone_that_moves_with_the_speed_is_no_damage_even_on_a_resonance(factor, gain):
    watched = WatchedPump(1, 48, samples=6400, belt=False, rpm=(1100, 3500))
    watched.run(48, with_orders(watched, {29: 0.2}))
    watched.pump.change_speed(watched.time_s + 1, factor)
    assert states(watched.run(20, with_orders(watched, {29: 0.2 * gain}))) == {"normal"}
    watched.plant(PumpFault.BEARING_WEAR)
    assert watched.run(12, with_orders(watched, {29: 0.2 * gain}))[-1].state == "alarm"


def test_a_load_that_shows_only_in_the_vanes_lines_is_no_damage():
    watched = WatchedPump(0, 48, samples=6400, belt=False)
    watched.run(48, with_orders(watched, {7: 0.1, 14: 0.3}))
    assert states(watched.run(20, with_orders(watched, {7: 0.19, 14: 0.57}))) == {"normal"}


@pytest.mark.parametrize("fault", [PumpFault.BEARING_WEAR, PumpFault.IMBALANCE])
def test_damage_at_a_speed_never_seen_alarms(fault):
    watched = closely_watched(learn_bursts=48, rpm=(1100, 3000))
    watched.pump.change_speed(watched.time_s + 1, 0.85)
    watched.plant(fault)
    result = watched.run(12)[-1]
    assert (result.state, result.finding) == ("alarm", NAMES[fault])


def test_real_cavitation_is_given_no_other_name():
    pump = Machine.load(needs.shared("data/machines/cavitating_pump.npz"))
    verdicts = [pump.play(trial, bursts=16) for trial in pump.trials()]
    assert {verdict.finding for verdict in verdicts if verdict.alarmed} in (
        {"unnamed_change"},
        {"unnamed_change", "cavitation"},
    )


@pytest.mark.parametrize("fault", [PumpFault.BEARING_WEAR, PumpFault.IMBALANCE, PumpFault.CAVITATION])
def test_wear_that_takes_months_on_a_drive_is_not_absorbed(fault):
    watched = closely_watched(2, drive=True)
    watched.plant(fault, onset_s=100 * DAY_S)
    assert states(watched.run(400, interval_s=DAY_S / 4)[-20:]) == {"alarm"}


@pytest.mark.parametrize("fault", [PumpFault.IMBALANCE, PumpFault.RUNNING_DRY])
def test_a_fault_in_one_burst_of_four_raises_an_alarm_that_stands(fault):
    watched = closely_watched(learn_bursts=48)
    watched.plant(fault, share=0.25)
    assert states(watched.run(3 * BURSTS_A_DAY)[BURSTS_A_DAY:]) == {"alarm"}


def test_the_trend_goes_from_unknown_to_steady_to_doubled():
    watched = closely_watched(learn_bursts=48)
    healthy = watched.run(48, interval_s=3600)
    assert (healthy[0].trend, healthy[-1].trend) == (None, "steady")

    def growing(samples):
        return samples.mean() + (samples - samples.mean()) * 2 ** ((watched.time_s - began_s) / (4 * DAY_S))

    began_s = watched.time_s
    results = watched.run(7 * 24, growing, interval_s=3600)
    assert results[3 * 24].trend == "rising"
    assert (results[-1].trend, results[-1].doubled_in_days) == ("doubled", pytest.approx(4, abs=1))


def test_accepting_a_louder_machine_leaves_its_zone_and_a_worn_bearings_name():
    watched = closely_watched(learn_bursts=48)
    watched.plant(PumpFault.BEARING_WEAR)
    watched.plant(PumpFault.IMBALANCE)
    before = watched.run(12)[-1]
    watched.learner.accept()
    after = watched.run(60)[-1]
    assert (before.state, after.state, after.zone, after.finding) == ("alarm", "normal", before.zone, "bearing")


def test_the_present_curves_come_beside_healthy_ones_of_the_same_speed():
    watched = WatchedPump(learn_bursts=BURSTS_A_DAY, samples=6400, belt=False, speeds=2)
    assert watched.learner.curves() is None
    watched.learn()
    watched.plant(PumpFault.IMBALANCE)
    for _ in range(6):
        shaft_hz = watched.run(1, interval_s=7200)[0].shaft_hz
        present, healthy = watched.learner.curves()
        near = np.abs(present.hz - shaft_hz) < 4
        assert 4 < present.spectrum_g[near].max() / healthy.spectrum_g[near].max() < 8


def test_a_bearing_keeps_its_name_at_a_speed_where_it_strikes_at_twice_the_mains():
    watched = WatchedPump(1, 144, samples=6400, belt=False, speeds=2, rpm=(1900, 3000))
    slow_defect_hz = 0.7 * watched.pump.rated_rpm / 60 * watched.pump.defect_order
    watched.pump.change_speed(0, 100 / slow_defect_hz)
    watched.learn()
    watched.plant(PumpFault.BEARING_WEAR)
    names = [result.finding for result in watched.run(144) if result.state == "alarm"]
    assert set(names[names.index("bearing") :]) == {"bearing"}
