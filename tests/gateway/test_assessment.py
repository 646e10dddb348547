"""Calm must be earned: what a node, the plan and the morning message say when something cannot be known."""

import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from qapla_gateway import config
from qapla_gateway.cli import main as gateway_command
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.config import Recipient
from qapla_gateway.fleet import health, wording
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.irrigation.rain import RainHour
from qapla_gateway.irrigation.store import save_forecast
from qapla_gateway.notify.morning import morning_notice
from tests.support.command import qapla
from tests.support.farm import OTHER, PUMP, THIRD, Farm
from tests.support.needs import ROOT

HOURLY = {"after_s": HOUR_S, "next_within_s": HOUR_S}
LOAM = {"crop": "tomato", "soil": "loam", "root_depth": "40cm", "rate": "6mm/h"}


def plot(moisture, water_in_h, state="normal", unit="vwc", full=0.3, refill=0.24):
    levels = {"field_capacity": full, "refill_point": refill}
    soil = {"moisture": moisture, "water_in_h": water_in_h}
    return {"kind": "soil", "state": state, "soil": soil, "plot": levels, "probe": {"unit": unit}}


def fleet(farm):
    farm.gateway.beat(60)
    return FleetDatabase(farm.path).fleet(farm.clock.now)


def morning(farm, **wishes):
    return morning_notice(farm.gateway.db, Recipient(**wishes), farm.clock.now).body


def verdict(farm):
    return wording.counts(fleet(farm), farm.clock.now)[0][0]


def test_a_crop_that_tolerates_less_than_the_node_thinks_is_due_everywhere_and_alerts(farm):
    farm.report(**plot(-32, 96, unit="kpa", full=-10, refill=-45))
    farm.actions.describe_plots([PUMP], {"crop": "strawberry", "soil": "sandy loam"})
    fields = fleet(farm).nodes[0].assessment.fields()
    assert (fields["state"], fields["status"], fields["water_in_h"]) == ("water_now", "water_now", 0)
    assert farm.told() == ["pump-1: water now"]
    farm.actions.describe_plots([PUMP], {"crop": "none"})
    assert farm.alerts() == [("pump-1", "water_now", "cleared")]


@pytest.mark.parametrize("is_listening", [True, False])
def test_a_plot_that_is_not_heard_is_one_to_look_at(farm, is_listening):
    farm.report(**plot(-43, 5, "water_soon", "kpa", -10, -45))
    farm.wait(2 * DAY_S) if is_listening else farm.restart(off_s=2 * DAY_S)
    shown = fleet(farm)
    assert watering.verdict(shown.plan) == "Go and look at 1 of 1."
    assert shown.nodes[0].assessment.fields().items() >= {"water_in_h": None, "confidence": "old"}.items()
    assert "go and look" in shown.nodes[0].assessment.story
    assert "Plots to water:\n- pump-1: water" not in morning(farm)


def test_the_amount_is_that_of_the_day_it_is_due(farm):
    farm.report(**plot(0.3, 48))
    farm.actions.describe_plots([PUMP], LOAM | {"crop": "barley"})
    assert watering.summary(fleet(farm).plan.advice[0]).startswith("0% depleted, 24 mm, 4 h, by ")


def test_the_advice_to_wait_for_rain_is_told_and_so_is_its_end(farm):
    def forecast(rain_mm):
        with farm.gateway.batch() as tx:
            save_forecast(tx, [RainHour(farm.clock.now + 10 * HOUR_S, rain_mm, 90)])

    farm.report(**plot(0.29, 90))
    farm.actions.describe_plots([PUMP], LOAM)
    forecast(30)
    farm.report(**plot(0.235, 0, "water_now"), episode=1, **HOURLY)
    farm.actions.acknowledge(1)
    forecast(0)
    assert farm.told() == ["pump-1: wait for rain", "pump-1: water now"]
    assert farm.alerts() == [("pump-1", "water_now", "raised")]


def test_a_change_of_units_reaches_the_alerts(farm):
    farm.report(**plot(0.2, 0, "water_now"))
    farm.actions.describe_plots([PUMP], LOAM)
    farm.actions.set_units(us_units=True)
    story = wording.alert_story(fleet(farm).alerts[0])
    assert "1.58 in" in story
    assert "mm" not in story


@pytest.mark.parametrize("was_started", [False, True])
def test_a_node_that_waits_for_its_button_is_told_after_a_day(farm, was_started):
    if was_started:
        farm.report()
    for hour in range(26):
        assert farm.told() == ["pump-1: not started"] * (hour > 24)
        farm.report(state="waiting", age_s=hour * HOUR_S, **HOURLY)
        assert fleet(farm).nodes[0].assessment.needs_attention
    farm.report(state="learning", **HOURLY)
    assert farm.told()[-1] == "pump-1: started"


def test_calm_needs_a_node_that_can_judge_and_somebody_to_tell(farm):
    farm.report(state="learning")
    assert verdict(farm) == "Go and look at 1 of 1"
    assert "Still learning" in morning(farm)
    farm.report(**HOURLY)
    assert verdict(farm) == "No fault seen, but nobody is notified"
    farm.gateway.declare_wishes(3.4, {"vibration": None, "soil": None})
    assert (verdict(farm), morning(farm)) == ("Nothing needs you", "Nothing needs doing.")
    farm.actions.pause(PUMP, farm.clock.now + DAY_S)
    assert verdict(farm) == "No fault seen, but 1 not watched"
    assert morning(farm).startswith("Not watched:")


@pytest.mark.parametrize(
    ("wishes", "unheard"),
    [
        ('blocks = ["North"]', ["other", "pump-1"]),
        ('blocks = ["north", "North field"]', ["other"]),
        ('kinds = ["water_now"]', ["other", "pump-1"]),
        ('least_urgency = "urgent"', ["other", "pump-1", "third"]),
        ("", []),
    ],
)
def test_nodes_that_nobody_hears_of_are_named(farm, tmp_path, wishes, unheard):
    for node, block, fields in ((PUMP, "North field", {}), (OTHER, "", {}), (THIRD, "North", plot(0.3, 200))):
        farm.report(node, **fields)
        farm.actions.set_location(node, block)
    file = tmp_path / "gateway.toml"
    file.write_text(f'database = "farm.db"\n[notify.phone]\nurl = "json://127.0.0.1:9"\n{wishes}')
    farm.gateway.declare_wishes(3.4, config.load(file).heard_blocks())
    assert sorted(node.name for node in fleet(farm).nodes if node.assessment.needs_attention) == unheard
    checked = CliRunner().invoke(gateway_command, ["check", "--config", str(file)])
    assert checked.exit_code == bool(unheard)
    for said in (checked.output, " ".join(health.problems(farm.gateway.db, farm.clock.now)), morning(farm)):
        assert [name for name in ("other", "pump-1", "third") if name in said] == unheard


def test_an_outage_of_the_gateway_is_told_once(farm):
    farm.report(**plot(0.25, 30))
    farm.gateway.beat(60)
    farm.restart(off_s=10 * DAY_S)
    farm.restart(off_s=60)
    assert farm.told() == ["gateway: was not running"]
    assert "for 10 days" in farm.column("SELECT body FROM outbox")[0]
    assert morning(farm).startswith("Go and look:\n- pump-1: Not heard lately.")


def test_an_alarm_acknowledged_under_the_first_release_is_told_as_it_now_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "farm.db")) as db:
        db.executescript((ROOT / "tests/gateway/store/versions/1.sql").read_text())
        db.execute("UPDATE alerts SET acknowledged_at = raised_at")
        db.commit()
        query = "SELECT node, nodes.episode, sequence, last_seen FROM nodes JOIN alerts ON node_id = nodes.id"
        node, episode, sequence, time = db.execute(
            f"{query} AND alerts.kind = 'alarm' AND cleared_at IS NULL"
        ).fetchone()
    farm = Farm(tmp_path / "farm.db")
    with farm.gateway:
        farm.clock.now, farm.sequences[node], told = time, sequence, len(farm.told())
        for _ in range(2):
            farm.report(node, state="alarm", episode=episode, vibration={"running": True, "score": 16}, **HOURLY)
        assert [title.split(": ")[1] for title in farm.told()[told:]].count("unusual vibration") == 1


@pytest.mark.parametrize(("state", "hours"), [("water_soon", 110), ("water_soon", None), ("normal", None)])
def test_the_plan_the_morning_and_the_status_are_calm_together_or_not_at_all(farm, state, hours):
    farm.report(**plot(0.242, hours, state))
    calm = [not fleet(farm).nodes[0].assessment.needs_attention, "Nothing needs" in morning(farm)]
    assert [*calm, "Nothing needs" in watering.verdict(fleet(farm).plan)] == [hours is not None] * 3


def test_an_alarm_that_nobody_heard_is_told_once_its_node_is_covered(farm):
    farm.gateway.declare_wishes(3.4, {"vibration": ["north"]})
    farm.report(state="alarm")
    farm.actions.set_location(PUMP, "North")
    farm.wait(1)
    assert farm.told()[1:] == ["pump-1: unusual vibration (reminder)"]


def test_the_end_of_a_season_is_one_message_and_one_answer_and_a_later_stop_is_another(farm):
    def live(days, *working):
        for hour in range(days * 24):
            farm.wait(HOUR_S)
            for node in (PUMP, OTHER, THIRD, "00000000000000d4"):
                running = node in working and hour % 24 < 8
                if running != runs.get(node, (None,))[0]:
                    runs[node] = running, farm.clock.now
                machine = {"running": running, "stretch_s": farm.clock.now - runs[node][1]}
                farm.report(node, state="normal" if running else "off", vibration=machine, next_within_s=HOUR_S)

    runs = {}
    live(10, PUMP, OTHER, THIRD, "00000000000000d4")
    live(5, PUMP)
    assert farm.told() == ["gateway: most routines have stopped"]
    live(2)
    assert farm.told()[1:] == ["pump-1: not running as usual"]
    assert farm.actions.end_season() == ["pump-1", "other", "third", "00000000000000d4"]
    live(2)
    assert len(farm.told()) == 2
    assert {node.status.name for node in fleet(farm).nodes} == {"resting"}
    assert qapla("node", "end-season", "--db", farm.path).stdout == "No node has missed its routine.\n"
