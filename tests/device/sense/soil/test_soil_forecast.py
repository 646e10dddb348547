"""The forecast, the hours until water, and the transformer behind them."""

import math

import numpy as np
import pytest

from benchmarks.soil.scores import score_forecasts
from benchmarks.soil.sites import Site, load_sites, play
from qapla_device.core import lib
from qapla_device.soil_learner import Learner
from tests.support import needs
from tests.support.soil import drying, watered_every


def skills(moisture, **options):
    results = play(Site("", moisture, moisture * np.nan), Learner(**options))
    return list(score_forecasts(moisture, results))


def test_training_and_attention_are_what_earn_the_skill():
    moisture = watered_every(days=4, cycles=12)
    trained, untrained, unweighted = (
        skills(moisture, variant=variant)[0].skill for variant in ("as_shipped", "untrained", "no_attention")
    )
    assert trained > 0.7
    assert trained > unweighted + 0.15
    # Untrained, it still attends with its first weights, and so leaves less than 0.17 of skill to be earned.
    assert 1 - trained < (1 - untrained) / 2


def test_real_irrigated_plots_are_forecast_well_and_their_bands_hold():
    sites = load_sites(needs.shared("data/soil"), "irrigated_*")
    scores = [score for site in sites for score in score_forecasts(site.moisture, play(site, Learner()))]
    assert len(scores) == 6
    assert min(score.skill for score in scores) > 0.5
    assert 0.7 <= np.mean([score.coverage for score in scores]) <= 0.9


@pytest.mark.parametrize("name", ["nebraska_corn_5003*", "greenhouse_pot*"])
def test_no_band_for_a_day_is_wider_than_all_that_the_probe_has_read(name):
    (site,) = load_sites(needs.shared("data/irrigated"), name)
    bands = [result.in_24_h for result in play(site, Learner(unit=site.unit)).values() if result.in_24_h]
    assert max(band.p90 - band.p10 for band in bands) < np.nanmax(site.moisture) - np.nanmin(site.moisture)


def test_a_reading_that_only_wanders_is_forecast_no_worse_than_no_change():
    moisture = 0.3 + np.cumsum(np.random.default_rng(0).normal(0, 0.0003, 24 * 80))
    assert min(score.skill for score in skills(moisture)) > -0.05


@pytest.mark.parametrize("gain", [2.0**-10, 2.0**12])
def test_the_unit_changes_nothing(gain):
    moisture = watered_every(days=3, cycles=5)
    plain, scaled = (Learner().observe_hourly(moisture * factor)[-1] for factor in (1, gain))
    assert scaled.in_72_h == pytest.approx(np.multiply(plain.in_72_h, gain), rel=1e-4)
    assert scaled.refill_point == pytest.approx(plain.refill_point * gain, rel=1e-4)
    assert scaled.water_in_h == pytest.approx(plain.water_in_h, rel=1e-2)


def test_hours_until_water_count_down_to_the_crossing():
    learner, moisture = Learner(), drying(0.35, per_day=0.005, days=25)
    learner.set_refill_point(moisture[-1])
    results = learner.observe_hourly(moisture)
    for true_h in (24, 72):
        earliest_h, likely_h, latest_h = results[-1 - true_h].water_in_h
        assert likely_h == pytest.approx(true_h, rel=0.25)
        assert earliest_h <= true_h <= latest_h
    assert results[24 * 3].water_in_h.p50 == math.inf
    assert results[-1].water_in_h.p50 == 0


@pytest.mark.sanitized
def test_a_plot_that_has_never_seen_a_dry_week_is_not_called_late():
    learner, moisture = Learner(), watered_every(days=3, cycles=8)
    learner.set_refill_point(0.24)
    learner.observe_hourly(moisture)
    results = learner.observe_hourly(watered_every(days=6, cycles=1))
    for true_h in (120, 96, 48):
        earliest_h, likely_h, latest_h = results[-true_h].water_in_h
        assert 0.8 * true_h <= likely_h <= 1.05 * true_h
        assert earliest_h <= true_h <= latest_h


def test_a_spell_that_stalls_short_of_the_refill_point_raises_no_call():
    learner = Learner()
    learner.set_refill_point(0.19)
    results = learner.observe_hourly(0.2 + 0.1 * np.exp(-np.arange(24 * 30) / (24 * 3)))
    assert {result.state for result in results[24 * 3 :]} == {"learning", "normal"}
    assert results[-1].water_in_h.p50 == math.inf


def test_a_coarse_probe_in_the_desert_is_forecast_no_worse_than_no_change():
    (site,) = load_sites(needs.shared("data/soil"), "*mercury*")
    assert min(score.skill for score in skills(np.round(100 * site.moisture))) > -0.05


@pytest.mark.parametrize("interval_s", [600, 3600, 4 * 3600])
def test_training_follows_the_hours_and_not_the_readings(interval_s):
    learner = Learner()
    for time_s in range(0, 10 * 86400 + 1, interval_s):
        result = learner.observe(0.35 - 0.01 * time_s / 86400, elapsed_s=interval_s)
    assert result.steps == pytest.approx(8 * 12, abs=6)
    assert result.in_24_h.p50 == pytest.approx(0.24, abs=0.002)


def test_a_low_battery_trains_less_or_not_at_all():
    steps = {}
    for effort in ("full", "reduced", "none"):
        learner = Learner()
        steps[effort] = [learner.observe(value, effort=effort) for value in drying(0.35, 0.01, 6)][-1].steps
        assert learner.status().in_24_h
    assert steps["reduced"] == pytest.approx(steps["full"] / 4, abs=2)
    assert steps["none"] == 0 < steps["reduced"]


@pytest.mark.sanitized
@pytest.mark.parametrize("value", [math.nan, 1e4])
@pytest.mark.parametrize(
    "spoilt", [[129], [130], [131], [129, 130, 131]], ids=["average", "weights", "optimiser", "all"]
)
def test_diverged_training_rolls_back_and_goes_on(spoilt, value):
    learner, moisture = Learner(), drying(0.35, 0.01, 8)
    learner.observe_hourly(moisture[:-48])
    for tag in spoilt:
        np.frombuffer(learner.parts()[tag], np.float32)[4:] = value
    results = learner.observe_hourly(moisture[-48:])
    for result in results:
        assert result.in_24_h.p50 == pytest.approx(result.moisture - 0.01, abs=0.006)
    assert results[-1].steps == results[-25].steps + 12
    if 130 in spoilt:
        assert results[-1].rollbacks > 0


def test_it_is_small_and_cheap():
    learner = Learner()
    readings = len(learner.observe_hourly(drying(0.35, 0.01, 10)))
    assert lib.qapla_soil_memory_bytes() < 256 * 1024
    assert len(learner.checkpoint()) < 64 * 1024
    assert 10_000 < learner.multiply_adds / readings < 100_000


def test_the_status_gives_both_errors_in_the_unit_of_the_probe():
    results = Learner(unit="percent").observe_hourly(100 * watered_every(6, 8))
    assert (results[24].error, results[24].naive_error) == (None, None)
    assert results[-1].error < results[-1].naive_error / 2
    assert results[-1].naive_error == pytest.approx(1.2, abs=0.4)  # It loses 1% a day, and more while it drains.
    assert results[-1].parameters > 0
