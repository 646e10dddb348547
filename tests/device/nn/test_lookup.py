"""Attention over remembered cases, against an independent autograd."""

import autograd
import autograd.numpy as anp
import numpy as np
import pytest

from qapla_device.core import ffi, lib

pytestmark = pytest.mark.sanitized

OUTCOMES, UNKNOWN = lib.QAPLA_OUTCOMES, lib.QAPLA_OUTCOME_UNKNOWN


def floats(array):
    return ffi.from_buffer("float[]", array)


def reference_score(log_weights, keys, query, outcomes, happened):
    known = outcomes != UNKNOWN
    attention = anp.exp(-anp.dot(anp.exp(log_weights), np.abs(keys[:, known] - query[:, None])))
    chances = anp.dot(outcomes[known] <= np.arange(OUTCOMES)[:, None], attention / anp.sum(attention))
    return anp.sum((chances - (np.arange(OUTCOMES) >= happened)) ** 2)


def scored(log_weights, keys, query, outcomes, happened):
    lookup = ffi.new("qapla_lookup *", [floats(keys), floats(query), floats(log_weights), *keys.shape])
    attention, gradients = np.zeros(len(outcomes), np.float32), np.zeros_like(log_weights)
    lib.qapla_lookup_attend(lookup, outcomes.tobytes(), floats(attention))
    return lib.qapla_lookup_score(lookup, outcomes.tobytes(), floats(attention), happened, floats(gradients)), gradients


@pytest.mark.parametrize(("features", "cases"), [(1, 2), (5, 37), (16, 1200)])
def test_the_score_and_every_gradient(features, cases):
    random = np.random.default_rng(cases)
    log_weights, keys, query = (
        random.normal(size=shape).astype(np.float32) / 2 for shape in (features, (features, cases), features)
    )
    outcomes = random.integers(OUTCOMES, size=cases, dtype=np.uint8)
    outcomes[2::3] = UNKNOWN
    expected, slopes = autograd.value_and_grad(reference_score)(log_weights.astype(float), keys, query, outcomes, 90)
    score, gradients = scored(log_weights, keys, query, outcomes, 90)
    assert score == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(gradients, slopes, rtol=0, atol=1e-3 * np.abs(slopes).max())


def test_a_memory_without_known_outcomes_teaches_nothing():
    zeros = np.zeros(2, np.float32)
    score, gradients = scored(zeros, np.ones((2, 3), np.float32), zeros, np.full(3, UNKNOWN, np.uint8), 0)
    assert (score, gradients.tolist()) == (0, [0, 0])


def test_quantiles_are_those_of_the_known_outcomes():
    attention, chances = np.float32([0.1, 0.3, 0.1, 0.5]), np.zeros(OUTCOMES, np.float32)
    known = lib.qapla_lookup_mix(floats(attention), bytes([0, 100, 254, UNKNOWN]), 4, floats(chances))
    quantiles = [lib.qapla_lookup_quantile(floats(chances), share) for share in (0.1, 0.5, 0.9)]
    assert (known, quantiles) == (pytest.approx(0.5), pytest.approx([0, 100, 254], abs=1e-3))
    assert lib.qapla_lookup_middle(floats(chances)) == pytest.approx(100, abs=1e-3)
