from datetime import date, timedelta

import pytest
from pyfao56.tools.tables import FAO56Tables

from qapla_gateway.errors import GatewayError
from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.growth import STAGE_DAYS, growth
from qapla_gateway.irrigation.settings import PlotSettings


@pytest.mark.parametrize(
    ("days", "stage", "roots_m"),
    [
        (-5, "initial", 0.2),
        (29, "initial", 0.2),
        (50, "development", 0.45),
        (70, "mid-season", 0.7),
        (130, "late season", 0.7),
        (400, "past its season", 0.7),
    ],
)
def test_a_tomatos_roots_deepen_through_its_second_stage(days, stage, roots_m):
    found = growth(PlotSettings("tomato", planted="2027-04-15"), date(2027, 4, 15) + timedelta(days))
    assert (found.stage, found.root_depth_m) == (stage, pytest.approx(roots_m))


def test_a_shallow_soil_bounds_a_seedling_and_a_tree_has_no_stages():
    day = date(2027, 4, 15)
    assert growth(PlotSettings("tomato", root_depth_m=0.1, planted=str(day)), day).root_depth_m == 0.1
    assert growth(PlotSettings("apple", planted=str(day)), day) is None


def test_the_stages_lie_within_table_11():
    table = FAO56Tables().table11
    assert STAGE_DAYS.keys() <= CROPS.keys()
    shared = STAGE_DAYS.keys() & set(table.Crop)
    assert len(shared) > 15
    for crop in shared:
        for days, column in zip(STAGE_DAYS[crop], ("Lini", "Ldev", "Lmid", "Llate"), strict=True):
            assert days in map(int, table[table.Crop == crop][column]), crop


@pytest.mark.parametrize("text", ["2027-04-15", "2027/4/15", "15.04.2027", "4/15/2027", "2027-04-15 00:00:00"])
def test_a_date_is_read_as_a_spreadsheet_saves_it(text):
    assert PlotSettings().changed({"planted": text}).planted == "2027-04-15"


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"planted": "04/05/2027"}, "2027-04-05 or 2027-05-04"),
        ({"planted": "15/04/27"}, "must be a date"),
        ({"planted": "2027-02-30"}, "must be a date"),
        ({"supply_hours": "30h"}, "1 to 24 hours"),
        ({"supply_hours": "6pm-6am"}, "such as 18:00-06:00"),
        ({"longest_run": "4"}, "units: h, min"),
    ],
)
def test_a_time_that_is_not_plain_is_refused(typed, said):
    with pytest.raises(GatewayError, match=said):
        PlotSettings().changed(typed, confirmed=True)
