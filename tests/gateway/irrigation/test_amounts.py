from datetime import date, timedelta

import pyfao56
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyfao56.tools.tables import FAO56Tables

from qapla_gateway.errors import GatewayError
from qapla_gateway.irrigation.amounts import Probe, amounts
from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.irrigation.soils import SOILS

# Our short names, where the table's first row that begins the same way is another crop.
IN_THE_TABLE = {
    "bean": "beans green",
    "berry": "berries",
    "cherry": "apples cherries",
    "citrus": "citrus 50%",
    "melon": "sweet melons",
    "pasture": "grazing pasture",
    "pea": "peas fresh",
    "peach": "apricots peaches",
    "peanut": "groundnut",
    "pear": "apples cherries pears",
    "pepper": "sweet peppers",
    "strawberry": "strawberries",
    "sweet corn": "maize sweet",
    "table grape": "grapes table",
    "wheat": "spring wheat",
    "wine grape": "grapes wine",
    "zucchini": "squash zucchini",
}


def described(**typed):
    return PlotSettings().changed(typed)


def test_every_crop_has_the_values_of_table_22():
    rows = FAO56Tables().table22.to_numpy().tolist()
    for name, crop in CROPS.items():
        _, shallowest_m, _, allowed = next(row for row in rows if row[0].startswith(IN_THE_TABLE.get(name, name)))
        assert crop == (float(shallowest_m), float(allowed)), name


@pytest.mark.parametrize(("crop", "soil"), [("tomato", "loam"), ("maize", "sandy loam"), ("lettuce", "clay")])
def test_depletion_agrees_with_pyfao56_through_a_dry_fortnight(crop, soil):
    (capacity, wilting), roots_m = SOILS[soil], CROPS[crop].root_depth_m
    parameters = pyfao56.Parameters(thetaFC=capacity, thetaWP=wilting, theta0=capacity, Zrini=roots_m, Zrmax=roots_m)
    parameters.Kcbini, parameters.pbase = 0.9, CROPS[crop].allowed_depletion
    weather = pyfao56.Weather()
    weather.z, weather.lat, weather.wndht = 50, 40, 2
    days = [f"{date(2025, 6, 1) + timedelta(n):%Y-%j}" for n in range(14)]
    for day in days:
        values = {"Rain": 0.0, "ETref": 5.0, "Wndsp": 2.0, "RHmin": 45.0, "MorP": "M"}
        weather.wdata.loc[day] = [values.get(name, float("nan")) for name in weather.cnames]
    model = pyfao56.Model(days[0], days[-1], parameters, weather)
    model.run()
    used_mm = model.odata["ETa"].cumsum()
    assert used_mm.iloc[-1] > 25
    for day in days:
        probe = Probe(capacity - used_mm[day] / (1000 * roots_m))
        ours = amounts("vwc", [probe], described(crop=crop, soil=soil))
        assert (ours.water_mm, ours.depleted_share) == pytest.approx(tuple(model.odata.loc[day, ["Dr", "fDr"]]))


def test_each_probe_stands_for_the_soil_nearest_to_it_down_to_the_roots():
    probes = [Probe(20, 30, 0.1), Probe(30, 34, 0.3), Probe(10, 36, 0.9)]
    found = amounts("percent", probes, described(root_depth="50cm", soil="loam", area="200m2", rate="1200L/h"))
    assert (found.water_mm, found.water_l, found.run_minutes) == pytest.approx((20 + 12, 6400, 320))
    assert found.depleted_share == pytest.approx(32 / 70)


def test_drippers_wet_a_part_and_losses_are_made_up():
    settings = described(root_depth="1m", wetted="40%", efficiency="80%", rate="2mm/h")
    found = amounts("vwc", [Probe(0.26, 0.30)], settings)
    assert (found.water_mm, found.run_minutes, found.depleted_share) == (pytest.approx(20), pytest.approx(600), None)


@pytest.mark.parametrize("soil", SOILS)
def test_tension_runs_from_full_at_ten_kpa_to_empty_at_the_wilting_point(soil):
    settings = described(crop="potato", soil=soil)
    shares = [amounts("kpa", [Probe(-kpa)], settings).depleted_share for kpa in (0, 10, 40, 200, 1500, 4000)]
    assert shares[:2] == [0, 0]
    assert 0.2 < shares[2] < shares[3] < 0.9
    assert shares[4:] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("unit", "typed", "missing"),
    [
        ("raw", {"crop": "pea", "soil": "loam"}, "probe's unit"),
        (None, {"crop": "pea", "soil": "loam"}, "probe's unit"),
        ("kpa", {"crop": "pea"}, "soil"),
        ("vwc", {"soil": "loam"}, "crop or root depth"),
    ],
)
def test_an_amount_is_never_invented(unit, typed, missing):
    found = amounts(unit, [Probe(0.2, 0.3)], described(**typed, rate="5mm/h", area="1ha"))
    assert (found.water_mm, found.run_minutes, found.missing) == (None, None, (missing,))


@given(st.floats(-1, 2), st.floats(0, 0.2), st.sampled_from(list(SOILS)), st.sampled_from(list(CROPS)))
def test_a_drier_plot_never_needs_less_nor_more_than_the_soil_holds(moisture, drier_by, soil, crop):
    wet, dry = (amounts("vwc", [Probe(m)], described(crop=crop, soil=soil)) for m in (moisture, moisture - drier_by))
    assert 0 <= wet.water_mm <= dry.water_mm <= 1000 * SOILS[soil].field_capacity * CROPS[crop].root_depth_m + 1e-9
    assert 0 <= wet.depleted_share <= dry.depleted_share <= 1


@pytest.mark.parametrize(
    ("typed", "field", "value"),
    [
        ({"crop": " Strawberries "}, "crop", "strawberry"),
        ({"crop": "Corn"}, "crop", "maize"),
        ({"soil": "Sandy_Loam"}, "soil", "sandy loam"),
        ({"root_depth": "18 in"}, "root_depth_m", 0.4572),
        ({"area": "1,5 ha"}, "area_m2", 15_000),
        ({"area": "600 m²"}, "area_m2", 600),
        ({"rate": "0.25 in/hr"}, "rate_mm_h", 6.35),
        ({"rate": "10 GPM"}, "flow_l_h", 2271.247),
    ],
)
def test_settings_are_read_as_people_type_them_and_read_back(typed, field, value):
    settings = described(**typed)
    assert getattr(settings, field) == pytest.approx(value)
    for us_units in (False, True):
        assert getattr(described(**settings.typed(us_units)), field) == pytest.approx(value)
    assert settings.changed(dict.fromkeys(typed, "none")) == PlotSettings()


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"crop": "tomatto"}, "did you mean tomato"),
        ({"root_depth": "40"}, "one of these units: m, cm"),
        ({"root_depth": "40m"}, "outside 0.02 to 4m"),
        ({"area": "1,50,0m2"}, "must be a number"),
        ({"rate": "-3mm/h"}, "must be a number"),
        ({"colour": "green"}, "not a setting of a plot"),
    ],
)
def test_a_doubtful_setting_is_refused_with_its_cause(typed, complaint):
    with pytest.raises(GatewayError, match=complaint):
        described(**typed)
