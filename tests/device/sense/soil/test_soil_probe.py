"""Which readings are believed, and the probe's faults."""

import math

import numpy as np
import pytest

from benchmarks.soil.plots import WatchedPlot, alerts
from benchmarks.soil.sites import load_sites, play
from qapla_datasets.simulated.plot import PlotFault
from qapla_device.soil_learner import Learner
from tests.support import needs
from tests.support.soil import drying, watered_every

CYCLES = watered_every(days=3, cycles=4)


def after_some_waterings():
    learner = Learner()
    assert learner.observe_hourly(CYCLES, 15)[-1].state == "normal"
    return learner


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("fault", "cause", "within_days"),
    [(PlotFault.PULLED_PROBE, "pulled_out", 0.25), (PlotFault.STUCK_PROBE, "stuck", 4)],
)
def test_a_planted_fault_is_one_alert_and_ends_with_its_repair(seed, fault, cause, within_days):
    watched = WatchedPlot(seed)
    results = watched.run(12)
    watched.plot.faults.plant(fault, watched.time_s)
    results += watched.run(within_days)
    assert (results[-1].fault, results[-1].phase, results[-1].in_24_h) == (cause, "holding", None)
    steps = results[-1].steps
    results += watched.run(3)
    assert results[-1].steps == steps
    watched.plot.faults.repair(watched.time_s)
    results += watched.run(7)
    assert alerts(results) == ["sensor_fault"]
    assert results[-1].state == "normal"


def test_the_top_of_the_range_for_72_hours_is_a_probe_fault_and_is_not_learned():
    learner = after_some_waterings()
    before = learner.status()
    pinned = learner.observe_hourly([1.0] * 72, 15)
    assert alerts(pinned) == ["sensor_fault"]
    assert pinned[-1].fault == "stuck"
    assert pinned[-1].steps <= before.steps + 2
    assert not any(result.watering_noticed for result in pinned)
    after = learner.observe_hourly(CYCLES, 15)[-1]
    assert after.state == "normal"
    assert after.field_capacity == pytest.approx(before.field_capacity, abs=0.005)
    assert after.refill_point == pytest.approx(before.refill_point, abs=0.01)


def test_a_storm_may_hold_the_probe_at_its_top_for_some_hours():
    learner = after_some_waterings()
    assert alerts(learner.observe_hourly([0.4] * 10 + list(CYCLES))) == []


@pytest.mark.parametrize("step", [0.001, 0.01])
@pytest.mark.parametrize("ending", ["gradual", "abrupt"])
def test_dry_soil_that_reads_one_value_for_weeks_is_not_a_stuck_probe(step, ending):
    days = np.arange(60 * 24) / 24
    moisture = 0.08 + 0.22 * (np.exp(-days / 4) if ending == "gradual" else np.maximum(0, 1 - days / 20))
    results = Learner().observe_hourly(np.round(moisture / step) * step)
    assert "sensor_fault" not in alerts(results)
    assert results[-1].state == "water_now"


@pytest.mark.sanitized
@pytest.mark.parametrize("bad", [0.0, 0.9, -9999, 65535, math.nan, math.inf, 1e30])
def test_one_wild_reading_leaves_no_trace(bad):
    spoilt = CYCLES.copy()
    spoilt[-40] = bad
    clean, results = Learner().observe_hourly(CYCLES), Learner().observe_hourly(spoilt)
    assert alerts(results) == []
    assert sum(r.watering_noticed for r in results) == sum(r.watering_noticed for r in clean)
    assert results[-1].refill_point == pytest.approx(clean[-1].refill_point, abs=0.001)
    assert results[-1].in_24_h.p50 == pytest.approx(clean[-1].in_24_h.p50, abs=0.002)


@pytest.mark.parametrize("elapsed_s", [5 * 86400, math.nan])
def test_drying_during_a_gap_is_not_a_pulled_probe(elapsed_s):
    learner = after_some_waterings()
    results = [learner.observe(0.19, elapsed_s=elapsed_s), *learner.observe_hourly(drying(0.19, 0.005, 1))]
    assert alerts(results) == ["water_now"]


def test_a_probe_that_comes_and_goes_is_reported_twice_and_no_more():
    learner, results = after_some_waterings(), []
    for _ in range(6):
        results += learner.observe_hourly([math.nan] * 30 + list(CYCLES[-12:]))
    assert alerts(results) == ["sensor_fault"] * 2
    assert {result.fault for result in results} == {"none", "absent"}


def test_accepting_a_fall_as_normal_ends_the_fault():
    learner = after_some_waterings()
    moved = drying(0.12, 0.002, 2)
    assert learner.observe_hourly(moved[:12])[-1].fault == "pulled_out"
    learner.accept_as_normal()
    results = learner.observe_hourly(moved[12:])
    assert "sensor_fault" not in alerts(results)
    assert results[-1].moisture == pytest.approx(moved[-1])


def test_power_cuts_do_not_hide_a_probe_that_has_stopped_dead():
    learner = after_some_waterings()
    results = [learner.observe(0.27, elapsed_s=math.nan if hour % 30 == 20 else 3600) for hour in range(72)]
    assert results[-1].fault == "stuck"


def test_accepting_a_flat_reading_as_normal_ends_the_fault():
    learner = after_some_waterings()
    assert learner.observe_hourly([0.27] * 72)[-1].fault == "stuck"
    learner.accept_as_normal()
    assert alerts(learner.observe_hourly([0.27] * 120)) == []


@pytest.mark.parametrize("name", ["uscrn_co_*", "uscrn_nv_*", "tomst_*"])
def test_a_real_year_has_no_probe_fault_and_few_alerts(name):
    (site,) = load_sites(needs.shared("data/soil"), name)
    raised = alerts(list(play(site, Learner(variant="untrained")).values()))
    assert "water_now" in raised
    assert not {"sensor_fault", "waterlogged"} & set(raised)
    assert len(raised) <= 12
