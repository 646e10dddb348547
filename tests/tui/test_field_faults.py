import sqlite3
from contextlib import closing

import pytest

from qapla_gateway.messages import Uplink
from tests.support.farm import PUMP, Farm
from tests.support.monitor import monitor
from tests.support.sample_fleet import NOW

AWKWARD = {"[/": "[/", "pump [/b]": "pump [/b]", "[red]well": "[red]well", "a\x1b[2J\n\u202e": r"a\x1b[2J\n\u202e"}


def report(farm, number, name=None, **fields):
    node = f"{number:016x}"
    farm.gateway.take_uplink(Uplink(node, farm.frame(node, **fields), name=name or f"pump {number}"))


async def test_the_selected_node_stays_selected_and_in_view_when_the_order_changes(farm):
    with farm.gateway.batch():
        for number in range(1, 201):
            report(farm, number)
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("end", *["pageup"] * 3, *["up"] * 5)
        await user.until(lambda: "pump 150 " in user.selected_row)
        for number in range(160, 201):
            report(farm, number, state="alarm", episode=1)
        await user.until(lambda: "41 alarm" in user.screen and "pump 150 " in user.selected_row)
        report(farm, 150, state="alarm", episode=1)
        await user.until(lambda: "42 alarm" in user.screen and "pump 150 " in user.selected_row)
        await user.press("r")
        report(farm, 1, state="alarm", episode=1)
        await user.until(lambda: user.app.feed.fleet.nodes[0].name == "pump 1")
        await user.press("y")
        await user.sees("“learn again” pending")
    assert farm.column("SELECT name FROM commands JOIN nodes ON nodes.id = node_id") == ["pump 150"]


@pytest.mark.parametrize(("typed", "shown"), AWKWARD.items())
async def test_names_and_notes_stay_text_everywhere(farm, typed, shown):
    report(farm, 1, typed)
    async with monitor(farm.path, farm.clock.time, notifications=True) as user:
        await user.until(lambda: shown in user.selected_row)
        report(farm, 1, state="alarm", episode=1)
        await user.until(lambda: user.screen.count(shown) == 3)  # Its row, its summary and the notification.
        user.app.clear_notifications()
        farm.actions.acknowledge(1, typed)
        await user.press("enter")
        await user.sees(f"Score of {shown}")
        await user.press("4")
        await user.sees(f"Note: “{shown}”")
        await user.press("e")
        await user.sees(f"─ {shown} ─")
        await user.press("e")
        await user.sees(f"Rename · {shown}", f"   {shown}")
        await user.press("enter")
        await user.sees("Renamed.")
    assert farm.column("SELECT name FROM nodes") == [typed]


@pytest.mark.parametrize("size", [(70, 24), (40, 10), (20, 5), (1, 1)], ids=str)
async def test_a_small_terminal_never_crashes_and_can_quit(sample, size):
    async with monitor(sample, lambda: NOW, size) as user:
        await user.press("down", "2", "3", "4", "e", "x", "escape", "h", "escape", "5", "o", "escape", "?", "q")
        await user.until(lambda: user.app.return_code == 0)


@pytest.mark.parametrize("keys", [(), ("a",), ("ctrl+p",)], ids=str)
async def test_a_narrow_footer_shows_how_to_quit_and_control_c_quits_anywhere(sample, keys):
    async with monitor(sample, lambda: NOW, (40, 10)) as user:
        await user.sees("alarm", "? Help  q Quit")
        await user.press(*keys, "ctrl+c")
        await user.until(lambda: user.app.return_code == 0)


async def test_the_layout_returns_after_shrinking(sample):
    async with monitor(sample, lambda: NOW + 120) as user:
        for snapshot in ("fleet-80x24", "machine-80x24"):
            await user.pilot.resize_terminal(20, 5)
            await user.pilot.resize_terminal(80, 24)
            await user.sees_snapshot(snapshot)
            await user.press("enter")


async def test_frost_keeps_its_sign_from_the_frame_to_the_screen(farm):
    soil = {"kind": "soil", "state": "frozen", "soil": {"moisture": 0.05, "water_in_h": None}}
    farm.report(**soil, plot={"temperature_c": -15})
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("enter")
        await user.sees("-15.0 °C", "needs no water")


async def test_a_missing_database_says_what_to_do_and_fills_when_it_appears(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with monitor("new.db", lambda: NOW) as user:
        await user.sees("there is no database at new.db", "qapla-gateway --db new.db", "qapla demo")
        await user.press("2", "3", "enter", "a", "e")
        assert list(tmp_path.iterdir()) == []
        farm = Farm(tmp_path / "new.db")
        await user.sees("No node has reported to new.db yet")
        farm.report()
        await user.press("1")
        await user.until(lambda: "pump-1" in user.selected_row)
        farm.gateway.close()


async def test_a_database_that_goes_away_leaves_the_last_view_marked_as_old(sample):
    async with monitor(sample, lambda: NOW) as user:
        sample.rename(aside := sample.with_name("aside.db"))
        await user.sees("Not up to date", "Well pump")
        aside.rename(sample)
        await user.no_longer_sees("Not up to date")


async def test_keys_work_while_a_write_waits_for_the_database(farm):
    farm.report(PUMP, state="alarm", episode=1)
    async with monitor(farm.path, farm.clock.time, notifications=True) as user:
        with closing(sqlite3.connect(farm.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await user.press("n", "y", "4")
            await user.sees("[4 Alerts (1)]", "Not done yet")
            assert farm.column("SELECT count(*) FROM commands") == [0]
        await user.sees("answer pending")
