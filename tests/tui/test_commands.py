import os
import subprocess
import sys
import time

import pytest

from tests.support.command import json_lines, qapla
from tests.support.farm import OTHER, PUMP, THIRD
from tests.support.sample_fleet import NOW


def test_status_gives_one_line_a_node_most_urgent_first(sample, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW)
    nodes = json_lines("status", "--db", sample, "--json")
    assert [(node["name"], node["state"], node["status"]) for node in nodes[:3]] == [
        ("Well pump", "alarm", "alarm"),
        ("Tomatoes", "water_now", "water_now"),
        ("Dairy vacuum pump", "normal", "silent"),
    ]
    assert len(nodes) == 9
    assert nodes[0].items() >= {"node": "02a1b2c3d4e5f601", "kind": "vibration"}.items()
    assert nodes[0].items() >= {"finding": "bearing", "zone": "C", "level_trend": "doubled_in_4_days"}.items()
    assert nodes[0]["last_seen"] == "2026-06-15T14:00:00Z"
    printed = qapla("status", "--db", sample).stdout
    assert "Well pump: Bearing damage likely. Act today: plan a repair. The knocking is at 3 times" in printed
    assert " dB" not in printed


def test_status_does_not_load_textual_or_numpy(sample):
    command = [sys.executable, "-X", "importtime", "-m", "qapla_cli", "status", "--db", sample]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Well pump" in result.stdout
    assert "textual" not in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("command", [["status"], ["alerts", "list"]], ids=" ".join)
def test_names_stay_text_and_are_not_cut(farm, command):
    name = "[red]well :smile: [/\x1b[2J\n" + "x" * 100
    farm.report(state="alarm")
    farm.actions.rename(PUMP, name)
    assert r"[red]well :smile: [/\x1b[2J\n" + "x" * 100 in qapla(*command, "--db", farm.path).stdout
    assert json_lines(*command, "--db", farm.path, "--json")[0]["name"] == name


def test_an_empty_missing_or_foreign_database_says_so(farm, tmp_path):
    assert "No node has reported yet" in qapla("status", "--db", farm.path).stdout
    assert json_lines("status", "--db", farm.path, "--json") == []
    (tmp_path / "notes.txt").write_text("not a database, though long enough to be one" * 9)
    for name, said in (("none.db", "there is no database"), ("notes.txt", "not a database")):
        result = qapla("status", "--db", tmp_path / name, "--json")
        assert (result.exit_code, result.stdout) == (1, "")
        assert said in result.stderr
    assert not (tmp_path / "none.db").exists()


def test_every_action_has_a_command(farm):
    def run(*arguments):
        assert qapla(*arguments, "--db", farm.path).exit_code == 0

    def status():
        return {node["name"]: node["status"] for node in json_lines("status", "--db", farm.path, "--json")}

    farm.clock.now = time.time()
    farm.report(PUMP, state="alarm")
    farm.report(OTHER, kind="soil", soil={"moisture": -20, "water_in_h": 200})
    farm.report(THIRD)
    run("alerts", "acknowledge", 1, "--note", "oil")
    run("node", "accept-normal", "pump-1", "--yes")
    (alert,) = json_lines("alerts", "list", "--db", farm.path, "--json")
    assert (alert["note"], alert["answer"], alert["answer_status"]) == ("oil", "accept_normal", "pending")
    run("node", "learn-again", PUMP, "--yes")
    run("node", "set-refill-point", "other", "-30")
    run("node", "set-interval", "other", "2h")
    assert farm.column("SELECT action || ' ' || coalesce(value, '') FROM commands WHERE id > 1") == [
        "learn_again ",
        "set_refill_point -30.0",
        "set_interval 7200.0",
    ]
    run("node", "set-limits", "pump-1", "--running", "6h")
    run("node", "set-limits", "pump-1", "--stopped", "1d")
    assert (farm.node()["max_running_s"], farm.node()["max_stopped_s"]) == (21_600, 86_400)
    run("node", "rename", "pump-1", "well")
    run("node", "pause", "other", "3d")
    assert farm.node(OTHER)["paused_until"] > time.time()
    assert status() == {"well": "alarm", "third": "normal", "other": "paused"}
    run("node", "resume", "other")
    run("node", "replace", "well", "third", "--yes")
    assert status() == {"well": "normal", "other": "normal"}
    run("node", "retire", "other")
    assert status() == {"well": "normal"}
    assert len(json_lines("status", "--db", farm.path, "--json", "--all")) == 3
    assert json_lines("alerts", "list", "--db", farm.path, "--json") == []
    assert json_lines("alerts", "list", "--db", farm.path, "--json", "--all")[0]["cleared_at"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["node", "retire", "nobody"], "there is no node 'nobody'"),
        (["node", "pause", "pump-1", "soon"], "neither a duration"),
        (["node", "set-refill-point", "pump-1", "0.2"], "needs a soil node"),
        (["node", "set-limits", "pump-1"], "--running"),
        (["alerts", "acknowledge", "99"], "there is no alert 99"),
    ],
)
def test_a_mistake_gets_one_message(farm, arguments, said):
    farm.report()
    result = qapla(*arguments, "--db", farm.path)
    assert result.exit_code != 0
    assert said in result.stderr


@pytest.fixture
def blocks(farm):
    farm.report(PUMP, state="alarm")
    farm.report(OTHER, kind="soil", soil={"moisture": 19.5})
    farm.report(THIRD, state="alarm")
    assert qapla("node", "set-location", "pump-1", "other", "--to-block", "North", "--db", farm.path).exit_code == 0
    return lambda *arguments: qapla(*arguments, "--db", farm.path)


def test_a_command_takes_the_nodes_of_a_block_that_it_suits(farm, blocks):
    blocks("node", "set-limits", "--block", "north", "--running", "1h")
    blocks("plot", "set", "--block", "North", "--crop", "tomato")
    blocks("alerts", "acknowledge", "--block", "North", "--note", "seen")
    assert farm.column("SELECT max_running_s FROM nodes") == [3600, None, None]
    assert farm.column("SELECT crop FROM nodes") == [None, "tomato", None]
    assert farm.column("SELECT note FROM alerts") == ["seen", None]
    assert "2 nodes: other, pump-1" in blocks("node", "pause", "--block", "North", "3d").stdout
    assert "third" not in blocks("status", "--block", "North").stdout
    assert "the blocks are North" in blocks("node", "resume", "--block", "Nroth").stderr


def test_one_mistake_among_several_nodes_changes_none(farm, blocks):
    assert "needs a vibration node" in blocks("node", "set-limits", "pump-1", "other", "--running", "1h").stderr
    assert farm.node()["max_running_s"] is None


@pytest.mark.parametrize(
    "arguments",
    [
        ("accept-normal", "pump-1"),
        ("learn-again", "--block", "North"),
        ("set-refill-point", "other", "0.25"),
        ("replace", "pump-1", "third"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_script_must_say_yes_to_what_looks_like_a_mistake(farm, blocks, arguments):
    farm.report(PUMP, after_s=900, state="alarm")
    before = list(farm.gateway.db.iterdump())
    assert "add --yes" in blocks("node", *arguments).stderr
    assert list(farm.gateway.db.iterdump()) == before
    assert blocks("node", *arguments, "--yes").exit_code == 0
    assert list(farm.gateway.db.iterdump()) != before


@pytest.mark.parametrize(("typed", "pending"), [(b"n\n", 0), (b"y\n", 1)])
def test_a_terminal_is_asked_before_a_node_forgets(farm, typed, pending):
    farm.report()
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "qapla_cli", "node", "learn-again", "pump-1", "--db", farm.path]
    result = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=False)
    os.close(keyboard)
    os.close(terminal)
    assert "pump-1 will forget" in result.stderr
    assert farm.node()["pending_commands"] == pending


def test_show_gives_a_nodes_figures_and_what_is_pending(farm, blocks):
    blocks("node", "accept-normal", "other", "--yes")
    shown = " ".join(blocks("node", "show", "other").stdout.split())
    assert all(text in shown for text in ("Block North", "Moisture 19.5", "normal now pending"))
    assert "Cancelled 1" in blocks("node", "cancel", "other").stdout
    (fields,) = json_lines("node", "show", "other", "--json", "--db", farm.path)
    assert (fields["block"], fields["commands"], fields["received"]) == ("North", [], 1)


def test_since_takes_a_duration(farm):
    farm.clock.now = time.time() - 8 * 86400
    farm.report()
    farm.report(after_s=2 * 86400)
    assert len(json_lines("export", "--since", "7d", "--json", "--db", farm.path)) == 1
