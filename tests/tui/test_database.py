import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qapla_gateway.fleet import database, wording
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.history import SPANS, forecast_of
from qapla_gateway.wire.command import Action
from qapla_tui.news import news_between
from tests.support.farm import OTHER, PUMP, THIRD, Farm

STEPS = {
    "calm": lambda farm, node: farm.report(node, after_s=60),
    "alarm": lambda farm, node: farm.report(node, after_s=60, state="alarm"),
    "flat": lambda farm, node: farm.report(node, after_s=60, battery_v=3.0),
    "wait": lambda farm, node: farm.wait(2000),
    "answer": lambda farm, node: farm.node(node)["retired_at"] or farm.actions.queue_command(node, Action.LEARN_AGAIN),
    "note": lambda farm, node: [farm.actions.acknowledge(id, node) for id in farm.column("SELECT id FROM alerts")[:1]],
    "rename": lambda farm, node: farm.actions.rename(node, f"at {farm.clock.now}"),
    "retire": lambda farm, node: farm.actions.retire(node),
    "replace": lambda farm, node: node == PUMP or farm.actions.replace(node, PUMP, confirmed=True),
}


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.sampled_from(sorted(STEPS)), st.sampled_from([PUMP, OTHER, THIRD])), min_size=8, max_size=20)
)
def test_reading_only_what_changed_gives_the_same_as_reading_all(tmp_path_factory, monkeypatch, steps):
    monkeypatch.setattr(database, "LATEST_ALERTS", 1)  # As in a fleet where most alerts are older than the latest.
    farm = Farm(tmp_path_factory.mktemp("farm") / "farm.db")
    for node in (PUMP, OTHER, THIRD):
        farm.report(node)
    reader, kept = FleetDatabase(farm.path), None
    for step, node in steps:
        STEPS[step](farm, node)
        kept, fresh = reader.fleet(farm.clock.now, kept), reader.fleet(farm.clock.now)
        assert (kept.nodes, kept.alerts, kept.counts) == (fresh.nodes, fresh.alerts, fresh.counts)
    farm.gateway.close()


def test_one_report_reads_one_node(farm):
    farm.report(PUMP)
    farm.report(OTHER)
    reader = FleetDatabase(farm.path)
    fleet = reader.fleet(farm.clock.now)
    assert reader.fleet(farm.clock.now, fleet).changed == []
    farm.report(OTHER, after_s=60)
    assert [node.node for node in reader.fleet(farm.clock.now, fleet).changed] == [OTHER]


def test_a_restored_backup_is_read_afresh(farm, tmp_path):
    farm.report(PUMP)
    farm.gateway.db.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
    farm.report(OTHER, state="alarm")
    fleet = FleetDatabase(farm.path).fleet(farm.clock.now)
    restored = FleetDatabase(shutil.move(tmp_path / "backup.db", tmp_path / "restored.db"))
    assert [node.node for node in restored.fleet(farm.clock.now, fleet).nodes] == [PUMP]
    assert restored.history(fleet.nodes[0], SPANS[0]) is None


def test_silence_hides_no_alarm(farm):
    farm.report(PUMP, state="alarm")
    farm.report(OTHER)
    for _ in range(8):
        farm.report(THIRD, after_s=900)
        farm.wait(0)
    alarmed, silent, _ = FleetDatabase(farm.path).fleet(farm.clock.now).nodes
    assert (alarmed.status.name, silent.status.name) == ("alarm", "silent")
    assert "Also: silent. All this is as of" in alarmed.assessment.story


@pytest.mark.parametrize(
    ("happen", "after_s", "said"),
    [
        (lambda gateway: None, 0, "no gateway has run"),
        (lambda gateway: gateway.beat(10), 25, "gateway running"),
        (lambda gateway: gateway.beat(10), -3600, "clock is ahead"),
        (lambda gateway: gateway.beat(10), 600, "gateway silent for 10 min"),
        (lambda gateway: gateway.beat(10, stopping=True), 7200, "gateway stopped 2 h ago"),
        (lambda gateway: (gateway.beat(10), gateway.set_link("mqtt", "refused")), 0, "link down: mqtt"),
    ],
)
def test_the_gateways_own_health(farm, happen, after_s, said):
    happen(farm.gateway)
    assert said in wording.gateway_health(FleetDatabase(farm.path).fleet(farm.clock.now), farm.clock.now + after_s)[0]


def test_a_storm_of_alerts_is_one_notification(farm):
    farm.report()
    reader = FleetDatabase(farm.path)
    before = reader.fleet(farm.clock.now)
    for number in range(30):
        farm.report(f"{number:016x}", state="alarm")
    after = reader.fleet(farm.clock.now, before)
    assert [news.title for news in news_between(before, after)] == ["30 new alerts"]
    assert news_between(after, reader.fleet(farm.clock.now, after)) == []


def test_a_watering_voids_the_forecast_before_it(farm):
    def forecast():
        reader = FleetDatabase(farm.path)
        return forecast_of(reader.history(reader.fleet(farm.clock.now).nodes[0], SPANS[0]))

    farm.report(kind="soil", soil={"moisture": 30}, forecast={"in_24h": [26, 27, 28], "in_72h": [20, 23, 25]})
    assert [spread.middle for spread in forecast()] == [30, 27, 23]
    farm.report(after_s=3600, kind="soil", soil={"moisture": 40, "watered": True})
    assert forecast() == []


def test_a_need_of_water_beyond_the_nodes_sight_is_given_no_date(farm):
    farm.report(kind="soil", soil={"moisture": 30, "water_in_h": float("inf")})
    (plot,) = FleetDatabase(farm.path).fleet(farm.clock.now).nodes
    assert (plot.assessment.story, plot.assessment.water_at) == ("No water needed soon. Moisture 30.", None)
