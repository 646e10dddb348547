"""The table of hashed n-grams, against the same autograd as the tensors."""

from dataclasses import replace

import autograd
import numpy as np
import pytest

from qapla_device.core import ffi, lib
from qapla_device.engine import Config, Model
from qapla_device.errors import DeviceError
from tests.device.nn.test_model import SCHEDULES, counting, trained
from tests.support import reference_transformer as reference

pytestmark = pytest.mark.sanitized

PLAIN = Config(symbols=9, outputs=9, width=32, hidden=40, heads=2, blocks=1, context=16, batch=3, rotary_positions=True)
TEXT = replace(PLAIN, gram_rows=301, grams=5, gram_sequences=3, gram_decay=0.5)
UNIT = 1 / 256


def saved(model):
    return model.weights.tobytes(), model.gram_table.tobytes(), model.optimizer_state.tobytes()


@pytest.mark.parametrize(
    ("width", "grams", "batch", "method"), [(32, 5, 1, "adamw"), (104, 2, 2, "adamw"), (64, 3, 1, "adamw+vector")]
)
def test_every_gradient_and_the_change_of_every_row(width, grams, batch, method):
    config, random = (
        replace(TEXT, width=width, grams=grams, batch=batch, method=method, gram_decay=0),
        np.random.default_rng(0),
    )
    model, tokens, rate = Model(config), random.integers(9, size=(3, 17)), 0.003
    unit, tolerance = (1, 2e-4) if method == "adamw" else (2**-13, 0.02)
    model.weights[:] = random.normal(0, width**-0.5 / unit, len(model.weights))
    model.gram_table[:] = random.integers(-40, 40, model.gram_table.shape)
    weights = reference.named_tensors(config, unit * model.weights) | {"grams": UNIT * model.gram_table}
    weights["positions"] = np.zeros((3, 16, width))  # Its gradient is the stream's.
    with_positions = replace(config, learned_positions=True)
    loss, expected = autograd.value_and_grad(reference.text_loss)(weights, with_positions, tokens)

    step = model.train_on_text(tokens, rate)

    assert step.loss == pytest.approx(loss, rel=tolerance / 10)
    change = -5 * rate * expected.pop("grams") / np.sqrt(np.mean(expected.pop("positions") ** 2)) / UNIT
    uses = reference.gram_choices(config, tokens[:, :-1]).sum(axis=(0, 1, 2))[:, None]
    errors = model.gram_table - weights["grams"] / UNIT - change
    assert np.abs(change).max() > 20
    assert np.all(np.abs(errors) <= uses * (1 + 10 * tolerance))  # Each use rounds once, and the other rows stay.
    assert abs(np.vdot(errors, change) / np.vdot(change, change)) < 0.01
    assert step.gradient_norm == pytest.approx(np.sqrt(sum(np.sum(g**2) for g in expected.values())), rel=tolerance)
    if method == "adamw":
        flat = np.frombuffer(ffi.buffer(lib.qapla_model_gradients(model.pointer), model.weights.nbytes), np.float32)
        for name, gradient in reference.named_tensors(config, flat).items():
            np.testing.assert_allclose(gradient, expected[name], rtol=0, atol=tolerance * np.abs(expected[name]).max())


def test_no_position_sees_a_later_token_or_another_sequence():
    model, random = Model(TEXT), np.random.default_rng(0)
    model.weights[:] = random.normal(0, 0.2, len(model.weights))
    model.gram_table[:] = random.integers(-100, 100, model.gram_table.shape)
    tokens = random.integers(9, size=(3, 16))
    before = model.predict(tokens)
    for position in range(16):
        changed = (tokens + 1) % 9
        changed[1, :position] = tokens[1, :position]
        after = model.predict(changed)
        np.testing.assert_array_equal(after[1, :position], before[1, :position])
        assert not np.allclose(after[1, position], before[1, position])


@pytest.mark.parametrize("code", [-100, 1, 127])
def test_every_row_decays_at_the_stated_rate_however_small_it_is(code):
    model = Model(TEXT)
    model.gram_table[:] = code
    for _ in range(64):
        model.train(np.ones((1, 8)), lambda *_: (0, 0), 0.01)
    expected = code * np.exp(-64 * 0.01 * TEXT.gram_decay)
    assert model.gram_table.mean() == pytest.approx(expected, abs=0.05)
    assert np.abs(model.gram_table - expected).max() < 2


def test_a_row_stops_at_its_limit():
    model = Model(replace(TEXT, gram_decay=0))
    model.train(np.zeros((3, 16)), lambda *_: (0, np.arange(9)), 1)
    used = model.gram_table[model.gram_table.any(axis=1)].astype(int)
    assert np.mean(np.abs(used) >= 127) > 0.8


@pytest.mark.parametrize("method", ["adamw", "muon+vector"])
def test_no_schedule_second_core_or_fast_memory_changes_a_bit(method):
    config, fast = replace(TEXT, context=24, method=method), ffi.new("uint8_t[]", b"\xff" * 128_000)
    compute = ffi.new("qapla_compute *", {"split": lib.qapla_host_split, "fast_memory": fast, "fast_bytes": len(fast)})
    models = [trained(replace(config, method=method + schedule), compute=compute) for schedule in SCHEDULES]
    assert set(map(saved, models)) == {saved(trained(config))}


def test_a_step_that_is_not_finite_or_too_large_changes_nothing():
    model = trained(replace(TEXT, batch=1))
    before, tokens = saved(model), counting(0, TEXT)[:, 1:]
    assert not model.train(tokens, lambda sequence, _: (1, np.nan if sequence == 2 else 1), 0.01).applied
    with pytest.raises(DeviceError, match="does not fit"):
        model.train_on_text(np.zeros((4, 17)), 0.01)
    assert saved(model) == before
    lib.qapla_model_reset(model.pointer, 0)
    assert saved(model) == saved(Model(TEXT))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 24}, "at least 32"),
        ({"symbols": 0, "inputs": 2}, "needs symbols"),
        ({"grams": 6}, "1 to 5 grams"),
        ({"gram_sequences": 0}, "sequences a step"),
        ({"gram_decay": np.nan}, "decay"),
        ({"gram_rows": 2**32 - 1}, "too large"),
    ],
)
def test_a_bad_table_names_its_fault(change, cause):
    with pytest.raises(DeviceError, match=cause):
        Model(replace(TEXT, **change))
