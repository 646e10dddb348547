"""From a simulated plot, through a real node and the real gateway, to the plan."""

import math
from contextlib import closing

import pytest

from benchmarks.watering.by_plan import ByPlan
from benchmarks.watering.field import Field
from benchmarks.watering.summer import grow
from qapla_datasets.simulated.plot import Plot, ProbeUnit
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.clock import HOUR_S
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.irrigation.amounts import amounts
from qapla_gateway.irrigation.soils import SOILS
from qapla_gateway.irrigation.wording import sentence
from qapla_gateway.messages import Uplink
from tests.support.farm import START
from tests.support.soil import drying, watered_every


def node_on(farm, **settings):
    def radio(uplink):
        farm.clock.now = uplink.time
        downlinks = farm.gateway.take_uplink(Uplink("plot", uplink.payload))
        return downlinks[0].frame if downlinks else b"" if uplink.confirmed else None

    return Node(Settings(role="soil", **settings), radio, time=START)


def advice_on(farm):
    (advice,) = FleetDatabase(farm.path).fleet(farm.clock.now).plan.advice
    return advice


def lacking_mm(farm):
    """Now, and not on the day that the plot is due."""
    plot = advice_on(farm).plot
    return amounts(plot.unit, plot.probes, plot.settings).water_mm


def planned_and_true_mm(farm, seed, unit, soil):
    """On each day but the first few, of a plot that is refilled every six days."""
    plot = Plot(seed, START, unit=unit, dripper=False, rainy_day_share=0, deeper_probes=2)
    depths_cm = "/".join(f"{depth_mm / 10:.0f}" for depth_mm in plot.probe_depths_mm)
    node, pairs = node_on(farm, unit=unit.node_unit, depths_cm=depths_cm), []
    for hour in range(1, 18 * 24):
        time_s = START + hour * HOUR_S
        if hour % (6 * 24) == 2:
            plot.water_now(time_s)
        reading = plot.reading(time_s)
        node.read_soil(time_s, reading.moisture, reading.temperature_c, deeper=reading.deeper_moisture)
        if hour == 24:
            farm.actions.describe_plots(["plot"], {"soil": soil, "root_depth": f"{plot.root_depth_mm:.0f}mm"})
        if hour > 8 * 24 and hour % 24 == 0:
            pairs.append((lacking_mm(farm), max(plot.truth(time_s).depletion_mm, 0)))
    return zip(*pairs, strict=True)


@pytest.mark.parametrize("unit", [ProbeUnit.FRACTION, ProbeUnit.KPA])
def test_three_depths_give_the_amount_that_the_root_zone_lacks(farm, unit):
    planned_mm, true_mm = planned_and_true_mm(farm, 3, unit, "sandy loam")
    assert max(true_mm) > 25
    assert planned_mm == pytest.approx(true_mm, abs=7)


def test_an_amount_that_rests_on_a_table_says_so(farm):
    node = node_on(farm, unit="vwc")
    node.read_soil(START, 0.2)
    node.flush()
    farm.actions.describe_plots(["plot"], {"soil": "loam", "crop": "tomato"})
    assert "has not seen field capacity" in sentence(advice_on(farm), farm.clock.now)


def test_a_refill_point_that_the_node_cannot_take_is_refused_and_forgotten(farm):
    node = node_on(farm, unit="vwc")
    node.read_soil(START, 0.3)
    node.flush()
    for hour, typed in enumerate(("0.2", "25"), 1):
        farm.actions.set_refill_point("plot", typed, confirmed=True)
        result = node.read_soil(START + hour * HOUR_S, 0.3)
        node.flush()
        node.flush()
    assert farm.column("SELECT status || refused FROM commands") == ["confirmed0", "cancelled1"]
    assert (result.refill_point, farm.node("plot")["wanted_refill_point"]) == pytest.approx((0.2, 0.2), abs=0.001)


def test_a_refill_point_that_the_grower_has_set_comes_before_the_crops_tolerance(farm):
    node = node_on(farm, unit="kpa")
    node.read_soil(START, -70)
    node.flush()
    farm.actions.describe_plots(["plot"], {"soil": "loam", "crop": "wine grape"})
    assert advice_on(farm).is_due
    farm.actions.set_refill_point("plot", "150kPa")
    for hour in (1, 2):
        node.read_soil(START + hour * HOUR_S, -70)
        node.flush()
        node.flush()
    advice = advice_on(farm)
    assert (advice.amounts.depleted_share > 0.45, advice.is_due) == (True, False)


def test_a_dropout_of_a_deeper_probe_does_not_swell_the_amount(farm):
    node, planned_mm = node_on(farm, unit="vwc", depths_cm="15/45"), []
    for hour, deeper in enumerate([0.25] * 24 + [0.03] * 3):
        node.read_soil(START + hour * HOUR_S, 0.25, deeper=[deeper])
        node.flush()
        farm.actions.describe_plots(["plot"], {"soil": "loam", "root_depth": "60cm"})
        planned_mm.append(lacking_mm(farm))
    assert planned_mm == pytest.approx([18] * 27, abs=0.5)


def dry_loam(farm, days, **settings):
    node = node_on(farm, unit="vwc", **settings)
    for hour in range(1, days * 24):
        node.read_soil(START + hour * HOUR_S, 0.11 + 0.001 * (hour % 3))
    return node


def test_a_plot_that_has_not_shown_its_field_capacity_asks_for_a_good_watering(farm):
    dry_loam(farm, 15)
    assert "has not seen field capacity, so water it well once" in sentence(advice_on(farm), farm.clock.now)
    assert advice_on(farm).needs_a_look
    assert [kind for _, kind, _ in farm.alerts()] == ["no_field_capacity"]


def test_until_then_a_calibrated_probe_is_judged_by_the_texture(farm):
    dry_loam(farm, 2)
    farm.actions.describe_plots(["plot"], {"soil": "loam", "root_depth": "40cm"})
    advice = advice_on(farm)
    assert (advice.is_now, advice.needs_a_look, advice.amounts.depleted_share) == (True, False, 1)
    assert advice.amounts.water_mm == pytest.approx(68, abs=1)


@pytest.mark.parametrize("number", [6, 12])
def test_a_soil_that_holds_more_than_its_texture_says_is_filled_all_the_same(number, tmp_path):
    field = Field(number, seed=1)
    assert field.plot.field_capacity > SOILS[field.known.texture].field_capacity + 0.04
    with closing(ByPlan(field.known, tmp_path / "farm.db")) as by_plan:
        assert grow(field, by_plan, days=60).stress_h < 100


def test_a_field_capacity_near_the_wilting_point_of_the_texture_is_not_believed(farm):
    dry_loam(farm, 9, field_capacity=0.13)
    assert not advice_on(farm).is_now
    farm.actions.describe_plots(["plot"], {"soil": "loam"})
    assert (advice_on(farm).is_now, advice_on(farm).amounts.depleted_share) == (True, 1)


def test_a_grower_may_enter_field_capacity(farm):
    dry_loam(farm, 1, field_capacity=0.28)
    assert advice_on(farm).plot.state == "water_now"


@pytest.mark.parametrize(
    ("settings", "reading"), [({"unit": "kpa"}, -8), ({"unit": "vwc", "field_capacity": 0.3}, 0.28)]
)
def test_somebody_is_told_of_a_probe_that_has_never_moved(farm, settings, reading):
    node = node_on(farm, **settings)
    for hour in range(1, 14 * 24):
        node.read_soil(START + hour * HOUR_S, reading)
    assert [kind for _, kind, _ in farm.alerts()] == ["sensor_fault"]


@pytest.mark.parametrize(("kept", "told"), [(0.18, []), (0, ["plot: field capacity not seen"])])
def test_a_watering_that_is_still_draining_is_waited_for(farm, kept, told):
    node = dry_loam(farm, 13)
    for hour in range(4 * 24):
        node.read_soil(START + (13 * 24 + hour) * HOUR_S, 0.11 + kept + 0.04 * math.exp(-hour / 6) + 0.001 * (hour % 3))
        assert hour > 60 or not farm.told()
    assert farm.told() == told


def fed_hourly(farm, readings, **settings):
    node = node_on(farm, **settings)
    for hour, reading in enumerate(readings, 1):
        node.read_soil(START + hour * HOUR_S, reading)


@pytest.mark.parametrize(("unit", "gain"), [("raw", 5000), ("vwc", 1)])
def test_calm_that_rests_on_raw_counts_says_what_it_takes_for_full(farm, unit, gain):
    fed_hourly(farm, gain * watered_every(days=3, cycles=6), unit=unit)
    (node,) = FleetDatabase(farm.path).fleet(farm.clock.now).nodes
    assert node.assessment.status.name == "normal"
    for said in (node.assessment.story, sentence(advice_on(farm), farm.clock.now)):
        assert ("holds only if the soil is full at 14" in said) == (unit == "raw")


def test_a_stuck_probe_that_drifts_as_fast_as_soil_dries_is_told_by_its_missing_waterings(farm):
    fed_hourly(farm, [*watered_every(days=3, cycles=10), *drying(0.28, 0.004, 5)], unit="vwc")
    assert farm.told() == ["plot: not watered as usual"]
