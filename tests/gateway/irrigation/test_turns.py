"""Supplies, long runs and noted waterings."""

import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet.database import FleetDatabase, read_fleet
from qapla_gateway.fleet.plan_line import plan_line
from qapla_gateway.fleet.times import local
from qapla_gateway.irrigation import wording
from qapla_gateway.irrigation.amounts import Amounts
from qapla_gateway.irrigation.noted import SOAK_S
from qapla_gateway.irrigation.plan import STEP_S, Advice, PlotFacts
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.irrigation.times import Hours
from qapla_gateway.irrigation.turns import in_turns
from tests.gateway.irrigation.test_plan import TOMATOES, _in_utc, report, sentences  # noqa: F401
from tests.support.command import qapla
from tests.support.farm import OTHER, PUMP, START, THIRD


def fleet(farm):
    return read_fleet(farm.gateway.db, farm.clock.now, is_watched=True)


def lines(farm):
    read = fleet(farm)
    return {each.plot.node: plan_line(each, read.by_id[each.plot.id].assessment) for each in read.plan.advice}


def run_now(farm):
    return [lines(farm)[node]["run_now_minutes"] for node in (PUMP, OTHER)]


def dry(farm, *nodes, **described):
    """Each lacks 24 mm, which takes 4 h."""
    for node in nodes:
        report(farm, node, 0.24, 0, "water_now")
    farm.actions.describe_plots(nodes, TOMATOES | described)


def test_a_seedling_needs_less_than_a_grown_crop(farm):
    dry(farm, PUMP, OTHER)
    farm.actions.describe_plots([OTHER], {"planted": "2026-05-20"})
    assert lines(farm)[OTHER]["water_mm"] == pytest.approx(lines(farm)[PUMP]["water_mm"] / 2, abs=0.1)
    assert lines(farm)[OTHER]["advice"].endswith("Its young roots reach about 20 cm.")


def test_a_long_watering_is_split_by_default_in_the_plan_and_the_alert(farm):
    dry(farm, PUMP, rate="0.6mm/h")
    (line,) = lines(farm).values()
    assert [run["minutes"] for run in line["runs"]] == pytest.approx([600] * 4, rel=0.02)
    for said in (line["advice"], *farm.column("SELECT advice FROM alerts")):
        assert "(in runs of up to 10 h, at least 6 h apart)" in said


def test_plots_take_turns_within_the_hours_that_any_of_them_was_given(farm):
    dry(farm, PUMP, OTHER, supply="Well")
    farm.actions.describe_plots([PUMP], {"supply_hours": "22-7:15"})
    dry(farm, THIRD, supply="well")
    assert [each.split("now. ")[1] for each in sentences(farm)] == [
        "Its turn on Well: today 22:00 for 4 h.",
        "Its turn on Well: tomorrow 02:00 for 4 h.",
        "Its turn on Well: tomorrow 06:00 for 1 h, then tomorrow 22:00 for 3 h.",
    ]
    assert "keep up" not in wording.verdict(fleet(farm).plan)
    farm.actions.describe_plots([OTHER], {"supply_hours": "3h"})
    assert "Well cannot keep up: its plots need 12 h, and it has 3 h a day." in wording.verdict(fleet(farm).plan)
    assert not any(line["supply_keeps_up"] for line in lines(farm).values())


def test_a_noted_run_holds_its_plot_until_it_has_soaked_in_and_its_supply_until_it_ends(farm):
    dry(farm, PUMP, OTHER, supply="Well")
    assert run_now(farm) == [0, 240]
    farm.actions.note_watering(OTHER, 240)
    assert run_now(farm) == [0, 0]
    assert (lines(farm)[OTHER]["run_minutes"], fleet(farm).by_id[2].assessment.needs_attention) == (None, False)
    farm.clock.now += 4.25 * HOUR_S
    report(farm, PUMP, 0.24, 0, "water_now")
    report(farm, OTHER, 0.25, 0, "water_now")
    assert run_now(farm) == [240, 0]
    farm.clock.now += SOAK_S
    report(farm, OTHER, 0.245, 0, "water_now")
    assert lines(farm)[OTHER]["run_now_minutes"] == pytest.approx(220, abs=3)


def test_a_plot_that_is_paused_during_its_run_still_holds_its_supply(farm):
    dry(farm, PUMP, OTHER, supply="Well")
    farm.actions.note_watering(OTHER, 240)
    farm.actions.pause(OTHER, farm.clock.now + DAY_S)
    assert lines(farm)[PUMP]["run_now_minutes"] == 0


def test_a_watering_that_the_probe_never_feels_is_an_alert_and_is_not_repeated(farm):
    dry(farm, PUMP)
    farm.actions.note_watering(PUMP, 240)
    farm.clock.now += 4 * HOUR_S + SOAK_S + 1
    report(farm, PUMP, 0.238, 0, "water_now")
    line = lines(farm)[PUMP]
    assert (line["go_and_look"], line["run_minutes"], line["run_now_minutes"], line["runs"]) == (True, None, None, [])
    assert ("pump-1", "watering_not_felt", "raised") in farm.alerts()
    farm.clock.now += 3 * DAY_S
    report(farm, PUMP, 0.238, 0, "water_now")
    assert lines(farm)[PUMP]["run_minutes"]


def test_a_watering_noted_after_the_probe_felt_it_is_not_doubted(farm):
    dry(farm, PUMP)
    farm.report(PUMP, 900, kind="soil", soil={"moisture": 0.28, "watered": True, "water_in_h": 40})
    farm.actions.note_watering(PUMP)
    farm.clock.now += SOAK_S + 1
    report(farm, PUMP, 0.27, 30)
    assert lines(farm)[PUMP]["run_minutes"]


@pytest.mark.parametrize("doubt", ["silent", "learning", "thermometer", "no forecast"])
def test_a_stale_or_doubted_plot_has_no_amount(farm, doubt):
    dry(farm, PUMP)
    farm.clock.now += 900
    if doubt == "silent":
        farm.clock.now += DAY_S
    elif doubt == "thermometer":
        report(farm, PUMP, 0.24, 0, "water_now", thermometer_doubted=True)
    else:
        report(farm, PUMP, 0.27, *((20, "learning") if doubt == "learning" else (None,)))
    line = lines(farm)[PUMP]
    assert [line[name] for name in ("water_mm", "run_minutes", "run_now_minutes", "runs")] == [None, None, None, []]
    assert "go and look" in line["advice"].lower()


def test_a_probe_that_drops_out_takes_the_amount_away_and_leaves_the_crops_alert(farm):
    report(farm, PUMP, 0.22, 40)
    farm.actions.describe_plots([PUMP], TOMATOES)
    farm.clock.now += HOUR_S
    report(farm, PUMP, None, None)
    assert (lines(farm)[PUMP]["run_now_minutes"], farm.alerts()) == (None, [("pump-1", "water_now", "raised")])


def test_notes_and_descriptions_are_in_the_week(farm):
    farm.clock.now = time.time() - 60
    dry(farm, PUMP)
    farm.report(OTHER)
    assert qapla("note", "watering", PUMP, "--minutes", 90, "--db", farm.path).exit_code == 0
    assert qapla("note", "repair", OTHER, "--note", "New seal", "--db", farm.path).exit_code == 0
    assert "needs a soil node" in qapla("note", "watering", OTHER, "--db", farm.path).stderr
    for minutes in (0, -1, float("nan"), 1e9):
        with pytest.raises(GatewayError, match="at most 168 hours"):
            farm.actions.note_watering(PUMP, minutes)
    assert [deed.words for deed in FleetDatabase(farm.path).review(lambda end: end - DAY_S, time.time()).deeds] == [
        "Described: crop tomato, soil loam, root depth 40cm, rate 6mm/h.",
        "Watered for 1 h 30 min.",
        "Repaired. “New seal”",
    ]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 3100), st.integers(-5, 60), st.sampled_from([None, 0.5, 4])), max_size=8),
    st.builds(Hours, st.integers(0, 1439), st.integers(60, 1440)),
)
def test_runs_keep_every_limit_and_add_up_unless_the_supply_falls_short(plots, hours):
    advice = []
    for number, (minutes, due_in_h, longest_h) in enumerate(plots):
        described = PlotSettings(supply="Well", supply_hours=str(hours), longest_run_h=longest_h)
        plot = PlotFacts(str(number), "normal", "vwc", [], START, due_in_h, described, id=number)
        advice.append(Advice(plot, START, amounts=Amounts(run_minutes=minutes), water_at=START + due_in_h * HOUR_S))
    planned = in_turns(advice, START)
    assert all(a.ends_at <= b.starts_at for a, b in pairwise(sorted(run for each in planned for run in each.runs)))
    for each in planned:
        assert each.shortfall or sum(run.minutes for run in each.runs) == each.amounts.run_minutes
        assert all(a.ends_at + SOAK_S <= b.starts_at for a, b in pairwise(each.runs))
        for run in each.runs:
            assert 0 < run.minutes <= 60 * (each.plot.settings.longest_run_h or 12)
            open_for_min = (60 * local(run.starts_at).hour + local(run.starts_at).minute - hours.opens_min) % 1440
            assert hours.length_min == 1440 or open_for_min + STEP_S / 60 + run.minutes <= hours.length_min
