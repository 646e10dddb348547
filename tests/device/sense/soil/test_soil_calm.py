"""A node is calm only while its probe behaves like soil, and only once it knows field capacity."""

import math

import numpy as np
import pytest

from benchmarks.soil.plots import WatchedPlot, alerts
from benchmarks.soil.sites import HANDICAPS, load_site, load_sites, play
from qapla_datasets.options import SoilOptions
from qapla_datasets.simulated.plot import PlotFault, ProbeUnit
from qapla_device.soil_learner import Learner
from tests.support import needs
from tests.support.soil import drying, watered_every

CYCLES = watered_every(days=3, cycles=6)
either_unit = pytest.mark.parametrize("unit", ["vwc", "raw"])


def noisy(level, hours):
    return np.round(level + np.random.default_rng(0).normal(0, 0.0005, hours), 4)


def wave(height, hours):
    return height / 2 * np.sin(np.arange(hours) * math.tau / 24)


@either_unit
@pytest.mark.parametrize("shower", [0, 0.02])
def test_a_dry_start_is_never_calm_until_a_good_watering_has_drained(unit, shower):
    learner = Learner(unit=unit)
    dry = learner.observe_hourly(np.r_[noisy(0.11, 24 * 10), noisy(0.11, 24 * 20) + shower * drying(1, 0.05, 20)])
    assert {(r.state, r.field_capacity, r.refill_point, r.water_in_h) for r in dry} == {("learning", None, None, None)}
    watered = learner.observe_hourly(watered_every(days=12, cycles=1))
    assert (watered[60].state, watered[60].field_capacity) == ("normal", pytest.approx(0.29, abs=0.01))
    assert alerts(watered) == ["water_soon", "water_now"]


def test_waterings_that_never_drain_show_field_capacity_by_ending_alike():
    results = Learner(unit="vwc").observe_hourly(np.tile(drying(0.3, 0.01, 4), 5))
    assert (results[24 * 8].state, results[-1].state) == ("learning", "normal")


def test_soil_that_dries_far_from_its_start_calls_although_field_capacity_is_unknown():
    results = Learner(unit="vwc").observe_hourly(drying(0.3, 0.005, 20))
    assert "normal" not in {result.state for result in results}
    assert (results[-1].state, results[-1].field_capacity) == ("water_now", None)


@pytest.mark.parametrize(("level", "state"), [(0.11, "water_now"), (0.26, "normal")])
def test_an_entered_field_capacity_judges_a_plot_that_was_never_watered(level, state):
    last = Learner(unit="vwc", field_capacity=0.28).observe_hourly(drying(level, 0.001, 8))[-1]
    assert (last.state, last.field_capacity, last.refill_point) == (state, pytest.approx(0.28), pytest.approx(0.21))


@pytest.mark.parametrize("unit", list(ProbeUnit))
@pytest.mark.parametrize("fault", [PlotFault.STUCK_PROBE, PlotFault.NOISY_STUCK_PROBE])
@pytest.mark.parametrize("seed", range(2))
def test_a_stuck_probe_is_doubted_within_two_weeks_whatever_its_resolution_or_noise(seed, fault, unit):
    watched = WatchedPlot(seed, unit)
    watched.run(20)
    watched.plot.faults.plant(fault, watched.time_s)
    watched.run(13)
    assert {result.fault for result in watched.run(20)} == {"stuck"}
    watched.plot.faults.repair(watched.time_s)
    assert watched.run(10)[-1].state == "normal"


def test_a_noisy_rest_that_the_user_vouches_for_is_not_doubted_again():
    learner = Learner()
    assert learner.observe_hourly(np.r_[CYCLES, noisy(0.27, 24 * 13)])[-1].fault == "stuck"
    learner.accept_as_normal()
    assert alerts(learner.observe_hourly(noisy(0.27, 24 * 30))) == []


def test_a_tension_probe_that_sticks_at_zero_is_doubted_and_not_a_flood():
    results = Learner(unit="kpa").observe_hourly(np.r_[-10 * (0.3 / CYCLES) ** 6, np.zeros(24 * 20)])
    assert (alerts(results), results[-1].fault) == (["sensor_fault"], "stuck")


@pytest.mark.parametrize("hours", [2, 12, 20, 40])
def test_a_raw_probe_that_is_pulled_early_is_never_normal(hours):
    air = noisy(0.02, 24 * 30) + wave(0.004, 24 * 30)
    results = Learner().observe_hourly(np.round(350 + 5200 * np.r_[CYCLES[:hours], air]))
    assert {result.state for result in results} <= {"learning", "sensor_fault"}


@pytest.mark.parametrize(
    ("dead_c", "within_days"), [((0, 0.1), 1.1), ((15, 15.1), 13), ((0, 1), 13), ((math.nan,), 7.1), ((85,), 7.1)]
)
def test_a_dead_thermometer_is_doubted_and_the_plot_still_calls(dead_c, within_days):
    learner, rng = Learner(unit="vwc"), np.random.default_rng(0)
    for moisture, warmer_c in zip(CYCLES, wave(4, len(CYCLES)), strict=True):
        assert not learner.observe(moisture, 15 + warmer_c).temperature_doubted
    results = [learner.observe(moisture, rng.choice(dead_c)) for moisture in drying(0.27, 0.005, 25)]
    assert all(result.temperature_doubted for result in results[round(24 * within_days) :])
    assert results[-1].state == "water_now"
    assert not learner.observe(0.145, 19).temperature_doubted


@either_unit
@pytest.mark.parametrize("settles_h", [0.1, 6, 24])
@pytest.mark.parametrize("excess", [0.08, 0.15])
def test_two_days_in_slurry_do_not_become_field_capacity(unit, settles_h, excess):
    settling = CYCLES + excess * np.exp(-(1 + np.arange(len(CYCLES))) / settles_h)
    results = Learner(unit=unit).observe_hourly(np.r_[noisy(0.33 + excess, 48), settling])
    assert (alerts(results), results[-1].state) == ([], "normal")
    assert results[-1].field_capacity == pytest.approx(0.29, abs=0.03)


@pytest.mark.parametrize("unit", [ProbeUnit.FRACTION, ProbeUnit.COUNTS, ProbeUnit.WHOLE_PERCENT])
@pytest.mark.parametrize("seed", range(3))
def test_a_very_large_daily_wave_is_not_thirst(seed, unit):
    results = WatchedPlot(seed, unit, daily_wave=0.04).run(50)
    assert (alerts(results), results[-1].state) == ([], "normal")


@pytest.mark.parametrize("height", [0, 0.006])
@pytest.mark.parametrize("soaks_h", [1, 4])
def test_a_light_daily_watering_is_not_taken_for_the_daily_wave(height, soaks_h):
    day = np.interp(range(24), [0, 5, 5 + soaks_h, 24], [0.282, 0.28, 0.305, 0.282])
    results = Learner(unit="vwc").observe_hourly(np.tile(day, 20) + wave(height, 480) + noisy(0, 480))
    assert sum(result.watering_noticed for result in results[24 * 5 :]) == 15


def test_soil_that_thaws_and_then_dries_is_not_waterlogged():
    site = load_site(needs.shared("data/cases/mesonet-frozen-start.csv"), SoilOptions())
    site.temperature_c[:] = np.nan
    assert "waterlogged" not in alerts(list(play(site, Learner(unit="vwc")).values()))


def test_a_flood_is_over_once_the_soil_dries():
    results = Learner(unit="vwc").observe_hourly(np.r_[CYCLES, noisy(0.45, 24 * 4), drying(0.45, 0.005, 6)])
    assert (alerts(results), results[-1].state) == (["waterlogged"], "normal")


@pytest.mark.parametrize(("days", "daily_wave"), [(11, 0), (11, 0.01), (40, 0.025)])
@pytest.mark.parametrize("seed", range(4))
def test_a_flood_is_told_on_a_young_plot_and_under_a_large_wave(seed, days, daily_wave):
    watched = WatchedPlot(seed, daily_wave=daily_wave)
    capacity = watched.run(days)[-1].field_capacity
    watched.plot.faults.plant(PlotFault.WATERLOGGING, watched.time_s)
    last = watched.run(5)[-1]
    assert (last.state, last.field_capacity) == ("waterlogged", pytest.approx(capacity, rel=0.05))


def test_a_warning_comes_first_even_where_the_routine_runs_to_the_refill_point():
    (site,) = load_sites(needs.shared("data/irrigated"), "nebraska_corn_5003*")
    assert alerts(list(play(site, Learner(unit="vwc")).values())) == ["water_soon", "water_now"]


@pytest.mark.parametrize("unit", [ProbeUnit.COUNTS, ProbeUnit.WHOLE_PERCENT])
def test_a_dripper_that_refills_a_wilting_plot_shows_field_capacity_within_days(unit):
    watched = WatchedPlot(1, unit, daily_wave=0.006, start_depletion=1, rainy_day_share=0)
    watched.plot.faults.plant(PlotFault.BLOCKED_DRIPPER, watched.time_s)
    assert watched.run(10)[-1].state == "learning"
    watched.plot.faults.repair(watched.time_s)
    assert watched.run(4)[-1].state == "normal"


def wandering(spread, hours):
    return np.convolve(np.random.default_rng(0).normal(0, spread, hours), 0.8 ** np.arange(24))[:hours]


@either_unit
@pytest.mark.parametrize("signs", [wandering(0.0005, 720), wave(0.004, 720) + noisy(0, 720)], ids=["noise", "wave"])
def test_a_stuck_probe_whose_reading_wanders_or_follows_its_warmth_is_doubted(unit, signs):
    results = Learner(unit=unit).observe_hourly(np.r_[CYCLES, 0.28 + signs])
    assert {result.fault for result in results[len(CYCLES) + 24 * 14 :]} == {"stuck"}


@pytest.mark.parametrize(("options", "gain"), [({"unit": "kpa"}, -30), ({"unit": "vwc", "field_capacity": 0.28}, 1)])
@pytest.mark.parametrize("reading", [noisy(0.27, 720), np.full(720, 0.27)], ids=["noisy", "still"])
def test_a_probe_that_was_stuck_from_the_start_is_doubted_where_the_levels_are_given(options, gain, reading):
    results = Learner(**options).observe_hourly(gain * reading)
    assert {result.fault for result in results[24 * 14 :]} == {"stuck"}


@pytest.mark.parametrize("level", [0.11, 0.2])
def test_a_shower_that_is_gone_in_a_day_does_not_show_field_capacity(level):
    shower = np.r_[np.zeros(240), 0.015 * np.exp(-np.arange(480) / 12)]
    results = Learner(unit="vwc").observe_hourly(noisy(level, 720) + shower + wave(0.004, 720))
    assert {result.state for result in results} == {"learning"}


@pytest.mark.parametrize("per_day", [0.008, 0.012, 0.015])
def test_a_coarse_probe_that_starts_full_is_not_taken_to_have_sat_in_slurry(per_day):
    readings = np.round(100 * drying(0.25, per_day, 12))
    calling = next(result for result in Learner(unit="percent").observe_hourly(readings) if result.refill_point)
    assert calling.refill_point >= 0.75 * readings[48]


def test_a_short_routine_shows_field_capacity_to_a_coarse_probe():
    assert Learner(unit="percent").observe_hourly(np.round(100 * CYCLES))[24 * 8].state == "normal"


@pytest.mark.parametrize("dead_c", [0, -3, -20])
def test_a_dead_thermometers_noise_does_not_bring_the_frost_back(dead_c):
    learner, dead = Learner(unit="vwc"), np.random.default_rng(0).normal(dead_c, 0.3, 24 * 25)
    readings = zip(np.r_[CYCLES, drying(0.27, 0.005, 25)], np.r_[15 + wave(4, len(CYCLES)), dead], strict=True)
    results = [learner.observe(*reading) for reading in readings][len(CYCLES) + 24 * 13 :]
    assert {(result.temperature_doubted, result.state) for result in results} == {(True, "water_now")}


@pytest.mark.parametrize("interval_h", [1, 2, 6])
def test_a_still_thermometer_is_doubted_however_seldom_it_is_read(interval_h):
    learner, temperature_c = Learner(unit="vwc"), np.r_[15 + wave(4, len(CYCLES)), np.full(len(CYCLES), 15)]
    readings = np.c_[np.tile(CYCLES, 2), temperature_c][::interval_h]
    doubted = [learner.observe(*reading, 3600 * interval_h).temperature_doubted for reading in readings]
    assert (any(doubted[: len(doubted) // 2]), doubted[-1]) == (False, True)


@pytest.mark.parametrize(("soil_c", "expected"), [(4, []), (15, ["sensor_fault"])])
def test_a_coarse_probe_may_rest_only_in_dormant_soil(soil_c, expected):
    learner, moisture = Learner(unit="percent"), np.round(100 * np.r_[CYCLES, noisy(0.275, 24 * 30)])
    results = [learner.observe(*reading) for reading in np.c_[moisture, soil_c + wave(2, len(moisture))]]
    assert alerts(results) == expected


@pytest.mark.parametrize("zero", [900, -2900])
@pytest.mark.parametrize("seed", range(3))
def test_sand_whose_waterings_drain_within_hours_is_not_a_stuck_probe(seed, zero):
    rng, water = np.random.default_rng(seed), [0.12]
    for hour, demand in enumerate(np.repeat(rng.uniform(0.0007, 0.0018, 100), 24)):
        level = 0.15 if hour % 48 == 6 else water[-1]
        water.append(level - max(0, level - 0.12) / 3 - demand * max(0, math.sin((hour - 6) * math.tau / 24)))
    counts = np.round(zero + 3000 * (noisy(water, len(water)) + wave(0.002, len(water))))
    assert alerts(Learner(variant="untrained").observe_hourly(counts)) == []


def test_one_answer_ends_the_calls_of_a_raw_probe_with_a_deep_healthy_routine():
    learner, cycles = Learner(), watered_every(days=5, cycles=4, per_day=0.02)
    assert learner.observe_hourly(cycles)[-1].state == "water_now"
    learner.accept_as_normal()
    assert alerts(learner.observe_hourly(np.tile(cycles, 2))) == []
    assert learner.observe_hourly(drying(0.2, 0.015, 8))[-1].state == "water_now"


@pytest.mark.parametrize("before", [watered_every(4, 2), watered_every(12, 3, 0.003)], ids=["young", "seldom watered"])
def test_a_daily_wave_hides_no_stuck_probe_on_a_plot_without_a_routine(before):
    readings = np.r_[before, noisy(before[-1], 720)] + wave(0.006, len(before) + 720)
    results = Learner(unit="vwc").observe_hourly(readings)
    assert {result.fault for result in results[len(before) + 24 * 14 :]} == {"stuck"}


def test_a_pot_that_stays_wet_for_weeks_is_no_stuck_probe():
    (site,) = load_sites(needs.shared("data/irrigated"), "greenhouse_pot*")
    assert "sensor_fault" not in alerts(list(play(site, Learner(unit="kpa")).values()))


@either_unit
@pytest.mark.parametrize("soil_c", [4, 18])
@pytest.mark.parametrize("dead_c", [(0,), (0, 0.1), (0, 1), (-17.8,)])
def test_a_cut_cable_that_zeroes_probe_and_thermometer_is_no_frost(unit, soil_c, dead_c):
    learner, rng = Learner(unit=unit), np.random.default_rng(0)
    for reading in np.c_[CYCLES, soil_c + wave(2, len(CYCLES))]:
        learner.observe(*reading)
    results = [learner.observe(0, rng.choice(dead_c)) for _ in range(24 * 20)]
    assert {(result.state, result.temperature_doubted) for result in results[24 * 9 :]} == {("sensor_fault", True)}


@pytest.mark.parametrize("ice", [0.08, 0])
def test_a_steady_frost_whose_ice_hides_the_probe_is_no_cut_cable(ice):
    learner = Learner(unit="vwc")
    moisture = np.r_[CYCLES, np.linspace(CYCLES[-1], CYCLES[-1] - 0.01, 144), np.full(720, ice)]
    under_snow_c = -0.3 + 0.25 * np.sin(np.arange(720) / 35)
    soil_c = np.r_[10 + wave(2, len(CYCLES)), np.linspace(10, 0, 144), under_snow_c]
    results = [learner.observe(*reading) for reading in zip(moisture, soil_c, strict=True)]
    assert {(result.state, result.temperature_doubted) for result in results[-700:]} == {("frozen", False)}


def test_slow_drying_in_raw_counts_with_an_offset_is_no_stuck_probe():
    (site,) = load_sites(needs.shared("data/irrigated"), "nebraska_corn_5010*")
    in_counts = HANDICAPS["raw counts, 900 + 3000 x"](site)
    assert "sensor_fault" not in alerts(list(play(in_counts, Learner(unit="raw")).values()))
