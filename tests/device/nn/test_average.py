"""The running mean of a model's weights."""

import numpy as np
import pytest

from qapla_device.core import ffi, lib
from qapla_device.engine import Config, Model

pytestmark = pytest.mark.sanitized

CONFIG = Config(symbols=5, outputs=5, width=8, hidden=16, heads=2, blocks=1, context=4, batch=1)


def trained_model_and_its_first_weights():
    model = Model(CONFIG)
    mean = np.zeros(model.weights.nbytes // 4, np.float32)
    lib.qapla_average_reset(ffi.from_buffer("float[]", mean), model.pointer, 7)
    assert model.weights.tobytes() == mean.tobytes() != bytes(mean.nbytes)
    assert model.train_on_text(np.array([[0, 1, 2, 3, 4]]), 0.01).applied
    return model, mean


def test_the_mean_moves_its_share_of_the_way_and_training_can_go_back_to_it():
    model, mean = trained_model_and_its_first_weights()
    expected = 0.75 * mean + 0.25 * model.weights
    assert lib.qapla_average_follow(ffi.from_buffer("float[]", mean), model.pointer, 0.25)
    np.testing.assert_allclose(mean, expected, atol=1e-6)
    lib.qapla_average_restore(ffi.from_buffer("float[]", mean), model.pointer)
    assert (model.weights.tobytes(), lib.qapla_model_steps(model.pointer)) == (mean.tobytes(), 0)


@pytest.mark.parametrize("runaway", [np.nan, np.inf, -30])
def test_one_weight_that_has_run_away_leaves_the_whole_mean_alone(runaway):
    model, mean = trained_model_and_its_first_weights()
    before = mean.copy()
    model.weights[-1] = runaway
    assert not lib.qapla_average_follow(ffi.from_buffer("float[]", mean), model.pointer, 0.25)
    assert mean.tobytes() == before.tobytes()
