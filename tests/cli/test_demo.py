import asyncio
import json
import math
import sqlite3
from contextlib import closing

import pytest

from qapla_cli.farm import layout
from qapla_cli.farm.demo import DemoFarm
from qapla_cli.farm.live import monitor_of
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_gateway.gateway import Gateway
from tests.support.command import json_lines, qapla


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_one_pump_fails_and_the_healthy_ones_stay_quiet(tmp_path):
    result = qapla("demo", "--db", tmp_path / "farm.db")
    assert result.exit_code == 0
    assert all(name in result.stdout for name in layout.NAMES)
    alerts = rows(tmp_path / "farm.db", "SELECT name, kind, ts FROM alert_log WHERE name != 'orchard-plot'")
    alerts = [alert for alert in alerts if alert[1] != "new_operating_point"]  # A note, of which nobody is told.
    assert [(name, kind) for name, kind, _ in alerts] == [("well-pump", "alarm")]
    assert layout.WEAR_STARTS < alerts[0][2] < layout.WEAR_STARTS + DAY_S
    assert rows(tmp_path / "farm.db", "SELECT DISTINCT phase FROM nodes WHERE state != 'alarm'") == [("adapting",)]
    assert rows(tmp_path / "farm.db", "SELECT finding FROM nodes WHERE name = 'well-pump'") == [("bearing",)]
    assert rows(tmp_path / "farm.db", "SELECT name FROM nodes WHERE block = '' OR place = ''") == []
    assert rows(tmp_path / "farm.db", "SELECT name FROM nodes WHERE unit = 'kpa'") == [("orchard-plot",)]
    plan = json_lines("plan", "--db", tmp_path / "farm.db", "--json")
    assert [each["name"] for each in plan[:1]] == ["orchard-plot"]
    assert sorted(each["name"] for each in plan[1:]) == ["bought-probe", "tomato-plot"]
    assert all(each["water_mm"] is not None and each["run_minutes"] is not None for each in plan)
    assert plan[0]["water_mm"] > 10


def test_a_new_speed_and_a_new_load_raise_no_alarm_as_the_keys_promise(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "NAMES", ("pond-pump",))
    monkeypatch.setattr(layout, "WEAR_STARTS", math.inf)
    farm = DemoFarm(tmp_path / "farm.db", nodes=1, seed=0)
    [(eui,)] = rows(tmp_path / "farm.db", "SELECT node FROM nodes")
    with farm.gateway:
        farm.run_for(5 * DAY_S)
        assert rows(tmp_path / "farm.db", "SELECT phase FROM nodes") == [("adapting",)]
        for key in (farm.change_speed, farm.move_valve):
            assert "no alarm" in key(eui)
            farm.run_for(2 * DAY_S)
    assert rows(tmp_path / "farm.db", "SELECT DISTINCT kind FROM alerts") == [("new_operating_point",)]


def test_the_demo_leaves_an_existing_database_alone(tmp_path):
    (tmp_path / "farm.db").write_text("precious")
    result = qapla("demo", "--db", tmp_path / "farm.db")
    assert (result.exit_code, (tmp_path / "farm.db").read_text()) == (1, "precious")
    assert "exists already" in result.stderr


@pytest.mark.parametrize("server", ["chirpstack", "tts"])
def test_simulate_prints_the_demos_traffic_for_either_server(tmp_path, server):
    arguments = ("simulate", "--nodes", 2, "--days", 0.5, "--format", server)
    messages = json_lines(*arguments)
    assert messages == json_lines(*arguments) != json_lines(*arguments, "--seed", 1)
    with Gateway(tmp_path / "printed.db") as gateway, gateway.batch():
        for message in messages:
            gateway.take_mqtt(message["topic"], json.dumps(message["payload"]).encode())
    farm = DemoFarm(tmp_path / "demo.db", nodes=2, seed=0)
    with farm.gateway:
        for _ in range(12):
            farm.run_for(HOUR_S)
    query = "SELECT name, raw FROM readings ORDER BY id"
    assert len(rows(tmp_path / "printed.db", query)) == len(messages) > 20
    assert rows(tmp_path / "printed.db", query) == rows(tmp_path / "demo.db", query)


async def test_the_loop_closes_from_key_to_node_and_back(tmp_path):
    path = tmp_path / "farm.db"
    farm = DemoFarm(path, nodes=1, seed=0)
    farm.run_for(layout.WEAR_STARTS + DAY_S - layout.START)

    async def until(condition):
        async with asyncio.timeout(60):
            while not condition():
                await pilot.pause(0.02)

    def run_hours(hours):
        for _ in range(hours):
            farm.run_for(HOUR_S)
        return rows(path, "SELECT state FROM nodes")[0][0]

    monitor = monitor_of(farm, path)
    with farm.gateway:
        async with monitor.run_test() as pilot:
            await until(lambda: "well-pump" in monitor.export_screenshot())
            assert run_hours(0) == "alarm"
            await pilot.press("m", "r", "y")
            await until(lambda: rows(path, "SELECT status FROM commands") == [("pending",)])
            assert run_hours(3) == "learning"
            assert rows(path, "SELECT status FROM commands") == [("confirmed",)]
            assert run_hours(4 * 24) == "normal"
            await pilot.press("b")
            await until(lambda: run_hours(1) == "alarm")
