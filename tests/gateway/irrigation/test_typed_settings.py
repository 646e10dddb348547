import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.irrigation.amounts import Probe, amounts
from qapla_gateway.irrigation.settings import ACRE_M2, GALLON_L, PlotSettings

FT2_M2 = 0.09290304


@pytest.mark.parametrize(
    ("name", "texts", "field", "value"),
    [
        (
            "area",
            ["1,500 sq ft", "1,500 sq. ft.", "1500 square feet", "1 500 ft²", "1500 SF"],
            "area_m2",
            1500 * FT2_M2,
        ),
        ("area", ["1,500m2", "1 500 m^2", "1'500 sqm", "1.500,0 m2", "1,500.0 square metres"], "area_m2", 1500),
        ("area", ["0.150 ha", "0,150 hectares", ".15ha", "1.5E+03 m2", "1\N{NO-BREAK SPACE}500 m2"], "area_m2", 1500),
        ("area", ["1.234.567 m2", "1,234,567 m2"], "area_m2", 1_234_567),
        ("area", ["1.125 acres", "1.125ac"], "area_m2", 1.125 * ACRE_M2),
        ("rate", ["2,400 L/h", "2400 litres per hour", "40 lpm", "2,4 cubic meters an hour"], "flow_l_h", 2400),
        ("rate", ["1,200 GPM", "1200 gal/min", "1,200 gallons a minute", "1200 g.p.m."], "flow_l_h", 72_000 * GALLON_L),
        ("rate", ['0.25"/hr', "0.250 inches per hour", "6,350 mm/h", "6.350 mm/h"], "rate_mm_h", 6.35),
        ("root_depth", ['18"', "18 inches", "1.5 feet", "1.5'", "45.72 centimetres"], "root_depth_m", 0.4572),
        ("root_depth", ["1.200 m", "1,200 m", "1.200 mm"], "root_depth_m", 1.2),
        ("wetted", ["40 %", "40 percent", "40 per cent"], "wetted_share", 0.4),
    ],
)
def test_a_measure_is_read_however_it_is_spelled(name, texts, field, value):
    for text in texts:
        assert getattr(PlotSettings().changed({name: text}), field) == pytest.approx(value), text


@pytest.mark.parametrize(
    "text", ["1 5 ha", "1,50,0 m2", "1.5.0 ha", "ha", ". ha", "2 ha 3", "1/2 acre", "20x30 m", "1e+99ha"]
)
def test_what_is_no_measure_is_refused_even_if_confirmed(text):
    with pytest.raises(GatewayError, match="area"):
        PlotSettings().changed({"area": text}, confirmed=True)


@pytest.mark.parametrize(
    ("typed", "doubt"),
    [
        ({"area": "1.500m2"}, "taken as 1.5 m2, not 1500"),
        ({"rate": "2.400L/h"}, "taken as 2.4 l/h, not 2400"),
        ({"area": "1,250 ha"}, "taken as 1250 ha, not 1.25"),
        ({"area": "1.5m2", "rate": "2400L/h"}, "under 5 minutes"),
        ({"area": "1500m2", "rate": "2.4L/h"}, "651 days"),
        ({"rate": "0.1mm/h"}, "10 days"),
    ],
)
def test_a_likely_slip_is_questioned_once(typed, doubt):
    with pytest.raises(DoubtError, match=doubt):
        PlotSettings().changed(typed)
    assert PlotSettings().changed(typed, confirmed=True).changed({"crop": "pea"}).crop == "pea"


@pytest.mark.parametrize(("area", "rate"), [("50ha", "200m3/h"), ("2000m2", "100L/s"), ("1m2", "2L/h")])
def test_a_pivot_a_flooded_basin_and_a_pot_are_not_questioned(area, rate):
    assert PlotSettings().changed({"area": area, "rate": rate}).applied_mm_h


@given(st.integers(10, 10**7), st.booleans())
def test_what_is_shown_reads_back_without_a_question(thousandths, us_units):
    settings = PlotSettings(area_m2=thousandths / 1000)
    assert PlotSettings().changed(settings.typed(us_units)).area_m2 == pytest.approx(settings.area_m2)


def test_rice_is_not_offered_and_a_stored_plot_of_it_asks_for_a_root_depth():
    with pytest.raises(GatewayError, match="needs only its root depth"):
        PlotSettings().changed({"crop": "rice"})
    stored, probes = PlotSettings("rice", "clay", area_m2=100, rate_mm_h=5), [Probe(0.38, 0.42)]
    assert amounts("vwc", probes, stored).missing == ("root depth",)
    assert amounts("vwc", probes, stored.changed({"root_depth": "50cm"})).water_mm == pytest.approx(20)
