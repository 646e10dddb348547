"""The advice in each unit, and what it must forget: a glitch, a spell in the air, a dry start and a daily wave."""

import math
import struct
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.soil.plots import WatchedPlot, alerts
from benchmarks.soil.sites import load_site, load_sites, play
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.plot import PlotFault, ProbeUnit
from qapla_datasets.soil.log import read_soil_log
from qapla_device.soil_learner import Learner
from tests.support import needs
from tests.support.checkpoints import Part, joined, split
from tests.support.network import Network
from tests.support.soil import drying, watered_every

CYCLES = watered_every(days=3, cycles=6)
HISTORY_TAG, FIRST_MODEL_TAG = 32, 128
either_unit = pytest.mark.parametrize("unit", ["vwc", "raw"])


def untrained(unit="vwc"):
    return Learner(unit=unit, variant="untrained")


def played(site, unit=None):
    return list(play(site, untrained(unit or site.unit)).values())


def test_tension_has_published_levels_from_the_first_hour():
    learner = untrained("kpa")
    results = learner.observe_hourly([*-10 * np.exp(np.arange(24 * 12) / 24 / 6), *[-8, -9] * 2])
    assert (results[0].field_capacity, results[0].refill_point) == pytest.approx((-10, -45), abs=0.01)
    assert alerts(results) == ["water_soon", "water_now"]
    assert next(result for result in results if result.state == "water_now").moisture == pytest.approx(-45, abs=1)
    assert results[-1].state == "normal"


def test_tension_that_grows_ever_faster_is_forecast_on_its_own_scale():
    tension = -20 * np.exp(np.arange(24 * 23) / 24 / 8)
    result = Learner(unit="kpa").observe_hourly(tension[:-72])[-1]
    assert result.in_72_h.p50 == pytest.approx(tension[-1], rel=0.06)


@pytest.mark.parametrize(("unit", "impossible"), [("vwc", 25), ("percent", -3), ("kpa", 40)])
def test_a_refill_point_that_the_unit_does_not_allow_is_refused(unit, impossible):
    assert not Learner(unit=unit).set_refill_point(impossible)


@either_unit
@pytest.mark.parametrize("wild", [0.0, 0.9, 1.0])
def test_three_wild_readings_change_nothing(unit, wild):
    clean = np.r_[CYCLES, CYCLES, drying(0.27, 0.01, 8)]
    spoilt = clean.copy()
    spoilt[320:323] = wild
    ours, theirs = (untrained(unit).observe_hourly(moisture) for moisture in (spoilt, clean))
    assert [(r.state, r.watering_noticed) for r in ours] == [(r.state, r.watering_noticed) for r in theirs]
    assert ours[-1].refill_point == pytest.approx(theirs[-1].refill_point, abs=0.001)


@either_unit
@pytest.mark.parametrize("at_h", [100, len(CYCLES)])
def test_two_days_of_wild_readings_do_not_become_field_capacity(unit, at_h):
    wild = np.random.default_rng(0).normal(0.85, 0.003, 48)
    results = untrained(unit).observe_hourly(np.r_[CYCLES[:at_h], wild, CYCLES])
    assert alerts(results) == []
    assert results[-1].field_capacity == pytest.approx(0.29, abs=0.01)


@either_unit
@pytest.mark.parametrize("hours", [1, 3, 12])
def test_a_probe_that_is_first_tried_in_water_is_judged_as_if_it_had_not_been(unit, hours):
    ours, theirs = (untrained(unit).observe_hourly(moisture) for moisture in (np.r_[[0.8] * hours, CYCLES], CYCLES))
    assert (alerts(ours), ours[-1].state) == ([], "normal")
    assert ours[-1].refill_point == pytest.approx(theirs[-1].refill_point, abs=0.001)


@pytest.mark.parametrize("hours", [6, 20])
def test_a_probe_that_is_pulled_from_soil_on_its_first_day_is_reported(hours):
    air = np.random.default_rng(0).normal(0.03, 0.0005, 240)
    assert untrained("vwc").observe_hourly(np.r_[CYCLES[:hours], air])[-1].state == "sensor_fault"


@either_unit
def test_a_poor_watering_while_the_probe_has_no_contact_does_not_become_field_capacity(unit):
    poor = watered_every(days=3, cycles=3) - 0.06
    results = untrained(unit).observe_hourly(np.r_[CYCLES, drying(0.27, 0.01, 7), [0.05] * 12, poor])
    assert "sensor_fault" in alerts(results)
    assert results[-1].refill_point == pytest.approx(results[len(CYCLES)].refill_point, abs=0.001)


@either_unit
def test_a_probe_that_is_put_back_where_it_reads_lower_learns_that_place(unit):
    results = untrained(unit).observe_hourly(np.r_[CYCLES, [0.02] * 12, 0.7 * CYCLES[40:]])
    assert results[-1].state == "normal"
    assert results[-1].refill_point == pytest.approx(0.7 * results[len(CYCLES)].refill_point, rel=0.03)


@either_unit
def test_a_probe_that_starts_on_the_bench_is_judged_as_if_it_had_not(unit):
    site = load_site(needs.shared("data/cases/probe-in-air-first.csv"), SoilOptions())
    whole, buried = played(site, unit), played(site.days(11), unit)
    assert alerts(whole[24 * 12 :]) == alerts(buried) == []
    assert (whole[-1].state, whole[-1].field_capacity) == ("normal", pytest.approx(0.39, abs=0.005))
    assert whole[-1].refill_point == pytest.approx(buried[-1].refill_point, abs=0.002)


@either_unit
def test_a_dry_start_does_not_move_the_refill_point(unit):
    site = load_site(needs.shared("data/originals/campbell/S1T_Table1.dat"), SoilOptions(column="VWC_1_Avg"))
    whole, wet = played(site, unit), played(site.days(12), unit)
    assert whole[-1].refill_point == pytest.approx(wet[-1].refill_point, rel=0.05)
    assert "waterlogged" not in alerts(whole)


@pytest.mark.parametrize("name", ["uscrn_co_*", "uscrn_nv_*", "uscrn_az_*"])
def test_a_probe_that_reads_whole_percent_is_no_fault(name):
    (site,) = load_sites(needs.shared("data/soil"), name)
    coarse = replace(site, moisture=np.round(100 * site.moisture), unit="percent").days(0, 330)
    raised = alerts(played(coarse))
    assert "sensor_fault" not in raised
    coarse.moisture[np.flatnonzero(np.isfinite(coarse.moisture))[1000]] += 0.01
    assert alerts(played(coarse)) == raised


@pytest.mark.parametrize("unit", [ProbeUnit.FRACTION, ProbeUnit.COUNTS, ProbeUnit.WHOLE_PERCENT])
@pytest.mark.parametrize("seed", range(2))
def test_a_daily_wave_is_not_thirst_and_does_not_hide_it(seed, unit):
    watched = WatchedPlot(seed, unit, daily_wave=0.025)
    assert alerts(watched.run(40)) == []
    watched.plot.faults.plant(PlotFault.BLOCKED_DRIPPER, watched.time_s)
    assert "water_now" in alerts(watched.run(35))


@either_unit
def test_a_probe_that_loses_contact_for_some_hours_is_not_thirst(unit):
    log = read_soil_log(needs.shared("data/soil/irrigated_parma_tomato_line1.csv.gz"), SoilOptions(), Notes())
    learner, july_24_s = untrained(unit), 1_690_156_800
    states = {
        time_s: learner.observe(moisture, temperature_c, elapsed_s).state
        for (time_s, moisture, temperature_c), elapsed_s in zip(log, np.diff(log.times_s, prepend=0), strict=True)
        if time_s < july_24_s + DAY_S
    }
    that_day = [state for time_s, state in states.items() if time_s > july_24_s]
    assert ("water_now" in that_day, "sensor_fault" in that_day, that_day[-1]) == (False, True, "normal")


def test_a_thermometer_that_sticks_at_zero_is_doubted_and_the_plot_still_calls():
    learner = untrained()
    for hour, moisture in enumerate(CYCLES):
        assert not learner.observe(moisture, 15 + math.sin(hour / 4)).temperature_doubted
    results = learner.observe_hourly(np.r_[CYCLES[:72], drying(0.27, 0.01, 8)], 0.0)
    assert all(result.temperature_doubted and result.state != "frozen" for result in results[25:])
    assert results[-1].state == "water_now"
    assert not learner.observe(0.19, 16).temperature_doubted


def test_soil_that_thaws_at_zero_for_a_week_is_believed():
    learner = untrained()
    for temperature_c in (5, 3, 1, -1):
        learner.observe(0.3, temperature_c)
    assert learner.observe_hourly([0.15] * 24 * 7, 0.0)[-1].state == "frozen"


@either_unit
def test_a_new_probe_that_reads_lower_is_accepted_without_a_call_for_water(unit):
    learner = untrained(unit)
    before = learner.observe_hourly(np.r_[CYCLES, CYCLES[:30]])[-1]
    assert learner.observe_hourly(0.7 * CYCLES[30:40])[-1].fault == "pulled_out"
    learner.accept_as_normal()
    results = learner.observe_hourly(0.7 * CYCLES[40:])
    assert alerts(results) == []
    assert results[-1].refill_point == pytest.approx(0.7 * before.refill_point, rel=0.03)


@either_unit
@pytest.mark.parametrize("wave", [0, 0.015])
@pytest.mark.parametrize("kind", ["drought", "clogging"])
def test_the_refill_point_does_not_follow_a_slow_decline(unit, wave, kind):
    decline = drying(0, 0.001, 150)
    if kind == "clogging":
        decline += (watered_every(days=3, cycles=50) - 0.29) * np.linspace(1, 0.2, len(decline))
    moisture = np.r_[CYCLES, CYCLES, 0.29 + decline]
    moisture += wave * np.sin(np.arange(len(moisture)) * math.tau / 24)
    results = untrained(unit).observe_hourly(moisture)
    assert results[-1].refill_point > 0.97 * results[2 * len(CYCLES)].refill_point
    assert {result.state for result in results[-24 * 50 :]} == {"water_now"}


@either_unit
def test_the_refill_point_does_not_follow_ever_deeper_drying_between_full_waterings(unit):
    deepening = [watered_every(days=3, cycles=1, per_day=per_day) for per_day in np.linspace(0.01, 0.05, 40)]
    results = untrained(unit).observe_hourly(np.concatenate([CYCLES, CYCLES, *deepening]))
    assert results[-1].refill_point > 0.97 * results[2 * len(CYCLES)].refill_point
    assert results[-1].state == "water_now"


@pytest.mark.parametrize("per_day", [0.02, 0.03, 0.05])
def test_first_waterings_that_are_too_far_apart_do_not_lower_a_raw_probes_refill_point(per_day):
    last = untrained("raw").observe_hourly(watered_every(days=5, cycles=8, per_day=per_day))[-1]
    assert (last.state, last.refill_point) == ("water_now", pytest.approx(0.75 * last.field_capacity))


def test_the_refill_point_does_not_follow_a_dripper_that_clogs_over_a_year():
    cycles = watered_every(days=3, cycles=120)
    results = untrained().observe_hourly(np.r_[CYCLES, cycles + drying(0, 0.0003, 360)])
    assert results[-1].refill_point > 0.96 * results[len(CYCLES)].refill_point
    assert results[-1].state == "water_now"


def test_a_slab_that_is_watered_daily_is_never_thirsty():
    (site,) = load_sites(needs.shared("data/irrigated"), "bleiswijk*")
    assert "water_now" not in alerts(played(site))


def history_and_answers(parts, capacity):
    return [part for part in parts if not HISTORY_TAG < part.tag < FIRST_MODEL_TAG]


def as_the_first_release_kept_it(parts, capacity):
    """It had no part for the answer, but made the level its field capacity."""
    (history,) = (part.content for part in parts if part.tag == HISTORY_TAG)
    return [Part(1, 1, b"\x01"), Part(HISTORY_TAG, 1, history[:-4]), Part(35, 1, struct.pack("<228xf8x", capacity))]


@pytest.mark.parametrize("stored", [history_and_answers, as_the_first_release_kept_it])
def test_accepted_standing_water_survives_a_replay_of_the_history(stored):
    watched = WatchedPlot(1)
    watched.run(25)
    watched.plot.faults.plant(PlotFault.WATERLOGGING, watched.time_s)
    assert watched.run(5)[-1].state == "waterlogged"
    watched.learner.accept_as_normal()
    capacity, parts = watched.learner.status().field_capacity, split(watched.learner.checkpoint())
    watched.learner = Learner(unit=watched.unit.node_unit)
    assert watched.learner.resume(joined(stored(parts, capacity)))
    results = watched.run(3)
    assert alerts(results) == []
    assert results[0].field_capacity == pytest.approx(capacity, rel=0.01)


@pytest.mark.parametrize("unit", [ProbeUnit.FRACTION, ProbeUnit.KPA, ProbeUnit.WHOLE_PERCENT])
def test_only_a_watering_that_reaches_the_deepest_probe_is_too_deep(unit):
    watched = WatchedPlot(3, unit, dripper=False, rainy_day_share=0, deeper_probes=2)
    for extra_mm in (0, 40, 0):
        watched.run(10)
        watched.plot.irrigate(watched.time_s, watched.plot.truth(watched.time_s).depletion_mm + extra_mm)
        last = watched.run(2)[-1]
        assert last.since_watering_h < 48
        assert last.watered_too_deep == (extra_mm > 0)
    full = watched.plot.in_probe_unit(watched.plot.field_capacity)
    assert len(last.deeper_moisture) == 2
    assert last.deeper_field_capacity == pytest.approx([full] * 2, rel=0.4 if unit == ProbeUnit.KPA else 0.06)


@pytest.mark.parametrize(("fault", "state"), [(PlotFault.BLOCKED_DRIPPER, "water_now"), (PlotFault.FROST, "frozen")])
def test_a_tension_probe_at_the_end_of_its_range_is_not_stuck(fault, state):
    watched = WatchedPlot(2, ProbeUnit.KPA, rainy_day_share=0)
    watched.run(10)
    watched.plot.faults.plant(fault, watched.time_s)
    results = watched.run(35)
    assert watched.plot.reading(watched.time_s).moisture == -239
    assert "sensor_fault" not in alerts(results)
    assert results[-1].state == state


def test_a_deeper_probe_that_never_answers_has_no_level():
    learner = untrained()
    last = [learner.observe(moisture, deeper_moisture=[moisture, math.nan]) for moisture in CYCLES][-1]
    assert last.deeper_field_capacity == (pytest.approx(0.29, abs=0.01), None)
    assert (last.deeper_moisture[1], last.watered_too_deep) == (None, False)


def test_a_node_reports_its_unit_its_depths_and_water_that_went_too_deep():
    network = Network()
    node = network.node("soil", unit="vwc", depths_cm="20/60")
    for hour, moisture in enumerate(CYCLES[: 9 * 24 + 12]):
        result = node.read_soil(3600 * hour, moisture, deeper=[moisture + 0.05])
    assert (result.unit, result.watered_too_deep) == ("vwc", True)
    assert any(report.probe and report.probe.reached_deepest for report in network.reports)
    depths = [report.depths for report in network.reports if report.depths][-1]
    assert depths.deeper_field_capacity[0] == pytest.approx(0.34, abs=0.01)
