"""What a node has learned decides: its own lines, its duties, and how much this machine usually changes."""

import itertools

import numpy as np
import pytest

from benchmarks.vibration.fit import HEADER, header
from benchmarks.vibration.regression import FORMS, Example, fit
from benchmarks.vibration.trials import Machine, Trial
from qapla_datasets.simulated.pump import PumpFault
from qapla_device.vibration_learner import SYMPTOMS, TERMS, Learner, Nameplate
from tests.support import needs
from tests.support.struck_rig import RATE_HZ, rig
from tests.support.watched_pump import BURSTS_A_DAY, WatchedPump, closely_watched, commissioned, scaled, states


def test_a_comb_that_stays_put_as_the_speed_changes_is_the_machines_own():
    rng, learner = np.random.default_rng(0), Learner(RATE_HZ, learn_bursts=48, nameplate=Nameplate((1100, 1600)))
    results = [learner.observe(rig(rng, shaft_hz, 87.3)) for shaft_hz in np.repeat([19.1, 24.3] * 4, 8)]
    assert results[7].finding == "bearing"  # At one speed nobody can tell.
    assert {(result.state, result.finding) for result in results[48:]} == {("normal", None)}


@pytest.mark.parametrize("rings_hz", [(700, 1500), (2500, 4000)])
def test_a_new_comb_is_a_bearing_in_whichever_band_it_rings_and_the_curves_show_that_band(rings_hz):
    rng, learner = np.random.default_rng(0), Learner(RATE_HZ, learn_bursts=24, nameplate=Nameplate((1460, 1460)))
    for _ in range(24):
        learner.observe(rig(rng, 24.3))
    result = [learner.observe(rig(rng, 24.3, 87.3, rings_hz)) for _ in range(8)][-1]
    assert (result.state, result.finding, result.defect_hz) == ("alarm", "bearing", pytest.approx(87.3, abs=0.5))
    present, healthy = learner.curves()
    near = np.abs(present.hz - 87.3) < 3
    assert present.envelope_g[near].max() > 5 * healthy.envelope_g[near].max()


@pytest.mark.parametrize("shaft_hz", [24.3, 49.3])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_noise_that_swells_with_the_mains_is_no_bearing_whatever_the_clock(mains_hz, shaft_hz):
    for clock in (0.98, 0.995, 1, 1.005, 1.01, 1.02):
        learner = Learner(RATE_HZ, nameplate=Nameplate((60 * shaft_hz, 60 * shaft_hz)))
        burst = rig(np.random.default_rng(0), shaft_hz * clock, 2 * mains_hz * clock)
        assert learner.analyze(burst)[0].finding is None, clock


def test_the_other_shafts_of_a_real_gearbox_are_no_bearing():
    gearbox = Machine.load(needs.shared("data/machines/gearbox.npz"))
    healthy = [take for take in gearbox.takes if take.fault == "healthy"]
    assert {gearbox.play(Trial("worn", (), take), bursts=12).finding for take in healthy} == {None}


def test_a_real_bearing_in_one_burst_of_seven_raises_an_alarm_that_stands():
    pumps, rng = Machine.load(needs.shared("data/machines/vbl_pumps.npz")), np.random.default_rng(0)
    healthy, damaged = (pumps.takes[index].bursts(pumps.rate_hz, 400, rng) for index in (0, -1))
    learner = Learner(pumps.rate_hz, learn_bursts=40, nameplate=Nameplate((2900, 3100)))
    results = [learner.observe(next(damaged if n >= 40 and n % 7 == 0 else healthy)) for n in range(340)]
    assert states(results[200:]) == {"alarm"}


def test_a_real_bearings_name_does_not_waver_as_it_wears_out():
    with np.load(needs.shared("data/vibration/ims_test2_bearing1.npz")) as file:
        learner = Learner(float(file["rate_hz"]), learn_bursts=120)
        results = [learner.observe(burst) for burst in file["bursts"][:980] * file["g_per_count"]]
    names = [name for name, _ in itertools.groupby(r.finding for r in results if r.state == "alarm")]
    assert names in (["bearing"], ["unnamed_change", "bearing"])


def steady_fan(seed):
    watched = WatchedPump(seed, 72, samples=6400, fan=True)
    watched.run(72, interval_s=3600)
    assert "unnamed_change" not in {result.finding for result in watched.run(72, interval_s=3600)}
    return watched


@pytest.mark.parametrize("seed", range(3))
def test_a_slack_belt_is_told_and_not_learned_until_somebody_answers(seed):
    watched = steady_fan(seed)
    watched.plant(PumpFault.SLACK_BELT)
    results = watched.run(72)
    assert {result.finding for result in results[36:]} == {"unnamed_change"}
    assert results[-1].steps == results[36].steps
    watched.learner.accept()
    assert {result.finding for result in watched.run(48, interval_s=3600)} <= {None, "new_operating_point"}


@pytest.mark.parametrize("rise_db", [6, 8])
def test_a_rise_at_the_shafts_speed_that_is_short_of_damage_is_told(rise_db):
    watched = closely_watched(learn_bursts=48)

    def louder(samples):
        near = np.abs(np.fft.rfftfreq(len(samples), 1 / 6400) - watched.pump.shaft_hz(watched.time_s)) < 3
        return np.fft.irfft(np.fft.rfft(samples) * np.where(near, 10 ** (rise_db / 20), 1))

    assert watched.run(36, louder)[-1].finding in {"unnamed_change", "imbalance"}


def test_a_lasting_change_raises_no_alarm_says_where_it_is_and_outlives_a_power_cut():
    watched = closely_watched(learn_bursts=48)
    assert states(watched.run(24, scaled(0.55))) == {"normal"}
    watched.power_cycle(watched.checkpoint())
    result = watched.run(60, scaled(0.55))[-1]
    assert (result.state, result.finding) == ("normal", "unnamed_change")
    assert result.changes[0].change_db == pytest.approx(-5, abs=2)


def test_the_transformer_learns_to_choose_among_duties():
    errors_db = {}
    for ablation in ("as_shipped", "equal_weights", "untrained"):
        watched = commissioned(5, 2 * BURSTS_A_DAY, ablation, speeds=2, loads=2)
        errors_db[ablation] = watched.learner.status().model_error_db
        naive_db = watched.learner.status().naive_error_db
    assert errors_db.pop("as_shipped") + 0.5 < min(naive_db, *errors_db.values())


def test_no_fit_lets_a_sign_of_damage_count_against_it():
    rng, faults = np.random.default_rng(0), ("healthy", "bearing", "imbalance")
    examples = [
        Example("a", has_baseline, fault, False, rng.normal(-5 * (fault == "bearing"), 1, (9, len(SYMPTOMS))))
        for fault, has_baseline in itertools.product(faults, (False, True))
    ]
    weights = fit(examples)
    for term, (_, *per_db) in zip(TERMS, weights, strict=True):
        for symptom, weight in zip(SYMPTOMS, per_db, strict=True):
            assert weight <= 0 or symptom in FORMS[term]
            assert weight >= 0 or f"-{symptom}" in FORMS[term]
    assert header(weights).splitlines()[:8] == HEADER.read_text().splitlines()[:8]


def test_a_change_that_grew_into_an_alarm_ends_with_it():
    watched = closely_watched(learn_bursts=48)
    assert watched.run(24, scaled(0.55))[-1].finding == "unnamed_change"
    assert watched.run(8, scaled(4))[-1].state == "alarm"
    result = watched.run(48)[-1]
    assert (result.state, result.finding) == ("normal", None)
