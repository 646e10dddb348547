import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_datasets.simulated.pump import PumpFault
from qapla_device.vibration_learner import Learner
from tests.support.watched_pump import commissioned, scaled, states


def at_limit(limit_g):
    return lambda samples: np.where(np.arange(len(samples)) % 20 == 0, limit_g, samples)


def frozen_halfway(samples):
    return np.where(np.arange(len(samples)) < len(samples) // 2, samples, samples[-1])


BROKEN = {
    "no answer": ("absent", lambda samples: None),
    "zeros": ("silent", np.zeros_like),
    "a whisper": ("silent", lambda samples: samples * 1e-6),
    "one value": ("stuck", lambda samples: np.full_like(samples, 0.98)),
    "frozen halfway": ("stuck", frozen_halfway),
    "at the top": ("clipping", at_limit(16)),
    "at the bottom": ("clipping", at_limit(-15.999)),
    "not a number": ("invalid", at_limit(np.nan)),
    "infinite": ("invalid", at_limit(np.inf)),
    "too short": ("invalid", lambda samples: samples[:127]),
}


@pytest.fixture(scope="module")
def watched():
    return commissioned()


def knowledge(watched):
    """Every part but the last burst's fingerprint and its measurement, and the trends, which count time."""
    return {tag: part[:] for tag, part in watched.learner.parts().items() if tag not in (70, 71, 81, 82)}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_sensor_is_named_and_teaches_nothing(watched, name):
    cause, alter = BROKEN[name]
    learned = knowledge(watched)
    results = watched.run(30, alter, range_g=16)
    assert {(result.state, result.sensor, result.score) for result in results} == {("sensor_fault", cause, None)}
    assert knowledge(watched) == learned
    assert states(watched.run(3, range_g=16)) == {"normal"}


def test_clipping_is_judged_against_the_range_that_is_set(watched):
    assert watched.run(1, at_limit(2), range_g=2)[0].sensor == "clipping"
    assert watched.run(1, at_limit(2), range_g=16)[0].sensor == "ok"
    watched.run(10)


def test_clipping_shows_without_a_range(watched):
    assert watched.run(1, lambda samples: np.minimum(samples, np.quantile(samples, 0.95)))[0].sensor == "clipping"


def test_a_buffer_that_repeats_is_stuck(watched):
    frozen = watched.pump.burst(watched.time_s + 1)
    assert [result.sensor for result in watched.run(3, lambda _: frozen)] == ["ok", "stuck", "stuck"]


def test_another_rate_is_refused_until_the_machine_is_learned_again():
    watched = commissioned(learn_bursts=4)
    watched.learner.rate_hz /= 2
    assert watched.run(1)[0].sensor == "invalid"
    watched.learner.relearn()
    assert watched.run(1)[0].state == "learning"


def test_a_sensor_far_under_its_own_noise_is_silent_rather_than_off():
    watched = commissioned(learn_bursts=10, hours_per_day=2)
    assert states(watched.run(2)) == {"off"}
    assert watched.run(1, scaled(0.01))[0].sensor == "silent"


def test_a_standing_alarm_outranks_a_sensor_fault():
    watched = commissioned()
    watched.plant(PumpFault.IMBALANCE)
    watched.run(20)
    assert {(result.state, result.sensor) for result in watched.run(100, lambda _: None)} == {("alarm", "absent")}


@pytest.mark.parametrize("peak_counts", [0, 3, 30, 3000])
def test_a_coarse_converter_is_not_a_fault(peak_counts):
    rng, learner = np.random.default_rng(0), Learner(200, ablation="equal_weights")
    for _ in range(300):
        counts = peak_counts * np.sin(2.51 * np.arange(200) + rng.uniform(0, 7)) + rng.normal(0, 0.7, 200)
        assert learner.observe(np.rint(counts) / 2048).sensor == "ok"


@pytest.mark.sanitized
@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.lists(st.floats(width=32), min_size=12, max_size=12))
def test_no_input_spoils_the_result(seed, numbers):
    rng, learner = np.random.default_rng(seed), Learner(1000, learn_bursts=3)
    for number in numbers:
        samples = 10 ** rng.uniform(-8, 10) * rng.standard_normal(rng.integers(100, 5000))
        samples[0] = number if rng.random() < 0.2 else 0
        result = learner.observe(samples, elapsed_s=number, range_g=number if rng.random() < 0.2 else 0)
        assert result.rms_g is not None
        assert result.loss is not None
        assert 0 <= result.progress <= 1
        assert np.isfinite(result.changes).all()
        if result.running and result.sensor == "ok" and result.state in ("warning", "alarm"):
            is_spinning_up = result.score is None and result.unchanged_s < 60
            assert is_spinning_up or result.score >= 0
