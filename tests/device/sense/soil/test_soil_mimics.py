"""Seeded mimics of a healthy plot: showers and waves in dry soil, false frost, and a stuck probe that drifts."""

import math

import numpy as np
import pytest

from qapla_device.soil_learner import Learner
from tests.support.soil import drying, watered_every

SEEDS = range(12)
SCALES = [("vwc", 0, 1, 0.001), ("percent", 0, 100, 0.1), ("percent", 0, 100, 1), ("raw", 350, 5200, 1)]


def read(seed, water, temperature_c=math.nan):
    """The seed picks the probe's unit, resolution and noise."""
    rng, (unit, offset, gain, step) = np.random.default_rng(seed), SCALES[seed % len(SCALES)]
    moisture = np.round((offset + gain * (water + rng.normal(0, rng.uniform(0, 0.001), len(water)))) / step) * step
    learner = Learner(unit=unit, variant="untrained")
    return [learner.observe(*pair) for pair in np.broadcast(moisture, temperature_c)]


def daily(days):
    return np.sin(np.arange(24 * days) * math.tau / 24)


def wandering(rng, days):
    return np.convolve(rng.normal(0, 0.45, 24 * days), 0.9 ** np.arange(48))[: 24 * days]


def routine(rng):
    days = rng.choice([2, 3, 4])
    return watered_every(days, 24 // days, per_day=rng.uniform(0.008, 0.014))


@pytest.mark.parametrize("seed", SEEDS)
def test_showers_that_linger_in_dry_soil_are_not_field_capacity(seed):
    rng, hours = np.random.default_rng(seed), np.arange(24 * 50)
    water = np.full(len(hours), rng.uniform(0.07, 0.2))
    for at_h in np.cumsum(rng.integers(24 * 4, 24 * 9, 8)):
        water[at_h:] += rng.uniform(0.01, 0.035) * np.exp(-(hours[at_h:] - at_h) / rng.uniform(12, 96))
    assert "normal" not in {result.state for result in read(seed, water)}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_large_uneven_wave_in_dry_soil_is_not_field_capacity(seed):
    rng = np.random.default_rng(seed)
    heights = np.repeat(rng.uniform(0.01, 0.03) * rng.uniform(0.2, 1.5, 50), 24)
    wave = heights * np.maximum(daily(50), rng.choice([-1, -0.3, 0]))
    assert "normal" not in {result.state for result in read(seed, rng.uniform(0.08, 0.2) + wave)}


@pytest.mark.parametrize("seed", SEEDS)
def test_sand_that_is_watered_shows_its_low_field_capacity(seed):
    rng = np.random.default_rng(seed)
    water = routine(rng) - rng.uniform(0.11, 0.15)
    assert read(seed, np.minimum(water, np.quantile(water, rng.uniform(0.9, 1))))[-1].field_capacity is not None


@pytest.mark.parametrize("fails_in_h", [1, 96])
@pytest.mark.parametrize("seed", SEEDS)
def test_frost_in_soil_that_goes_on_drying_is_doubted(seed, fails_in_h):
    rng = np.random.default_rng(seed)
    false_c = rng.uniform(-8, 0.5) + rng.uniform(0, 3) * daily(25) + rng.uniform(0, 1) * wandering(rng, 25)
    false_c += np.interp(range(len(false_c)), [0, fails_in_h], [15 - false_c[0], 0])
    water = np.r_[routine(rng), drying(0.29, rng.uniform(0.006, 0.01), 25)]
    results = read(seed, water, np.r_[15 + 2 * daily(24), false_c])
    assert {result.state for result in results[-24 * 8 :]} == {"water_now"}


@pytest.mark.parametrize("seed", SEEDS)
def test_hard_frost_in_soil_that_answers_waterings_is_doubted_from_the_start(seed):
    rng = np.random.default_rng(seed)
    false_c = rng.uniform(-12, -3) + rng.uniform(0, 3) * daily(24) + rng.uniform(0, 1) * wandering(rng, 24)
    results = read(seed, watered_every(days=4, cycles=6, per_day=0.012), false_c)
    assert all(result.temperature_doubted for result in results[24 * 14 :])


@pytest.mark.parametrize("seed", SEEDS)
def test_true_frost_is_believed_however_long_it_lasts(seed):
    rng = np.random.default_rng(seed)
    frost_c = np.interp(range(24 * 48), [0, rng.uniform(2, 200)], [6, rng.uniform(-9, -3)])
    frost_c += rng.uniform(0.2, 1) * daily(48) + 0.5 * wandering(rng, 48)
    liquid = 0.07 + 0.21 * np.exp(np.minimum(frost_c, 0) / rng.uniform(0.5, 2))
    results = read(seed, np.r_[routine(rng), liquid], np.r_[6 + daily(24), frost_c])
    assert (any(result.temperature_doubted for result in results), results[-1].state) == (False, "frozen")


@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_stuck_probe_that_drifts_is_never_calm_after_two_weeks(seed, direction):
    rng = np.random.default_rng(seed)
    stuck = drying(0.28, direction * 10 ** rng.uniform(-4, -2.6), 50) + rng.choice([0, 0.002]) * daily(50)
    results = read(seed, np.r_[routine(rng), stuck])[24 * 24 :]
    assert results[24 * 14].fault == "stuck"
    assert sum(result.state == "normal" for result in results[24 * 14 :]) <= 2
