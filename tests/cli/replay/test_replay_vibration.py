import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread

from qapla_cli.replay.vibration_pictures import VibrationPicture
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.vibration_learner import Learner, Nameplate
from tests.support import needs
from tests.support.command import json_lines, qapla

MAY_S = 1_714_521_600
LEARN = 60


def record(path, bursts, fault_at=None, start_s=0.0):
    pump, times_s = Pump(1, samples=512), 600.0 * np.arange(bursts)
    if fault_at is not None:
        pump.faults.plant(PumpFault.BEARING_WEAR, 600.0 * fault_at)
    np.savez(path, bursts=[pump.burst(time_s) for time_s in times_s], rate_hz=pump.rate_hz, t_s=start_s + times_s)
    return path


def states(*arguments):
    return [line["state"] for line in json_lines("replay", "vibration", *arguments, "--json")]


def query(database, sql):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(sql).fetchall()


@pytest.fixture
def failing(tmp_path):
    return record(tmp_path / "well pump.npz", 90, fault_at=75)


def test_a_line_for_each_burst_and_the_same_lines_every_time(failing, tmp_path):
    lines = json_lines("replay", "vibration", failing, "--learn", LEARN, "--json")
    assert [line["rms_g"] for line in lines] == pytest.approx(np.load(failing)["bursts"].std(axis=1), rel=1e-3)
    assert (lines[0]["state"], lines[0]["score"], lines[LEARN]["state"]) == ("learning", None, "normal")
    assert (lines[-1]["state"], lines[-1]["score"] > 1, lines[-1]["bands"][0]["change_db"] > 6) == ("alarm", True, True)
    files = ("--db", tmp_path / "farm.db", "--state", tmp_path / "node.bin")
    assert json_lines("replay", "vibration", failing, "--learn", LEARN, "--json", *files) == lines
    assert json_lines("replay", "vibration", failing, "--learn", LEARN, "--json", "--seed", 1) != lines


def test_the_summary_and_the_picture_show_the_alarm(failing, tmp_path):
    awkward = failing.rename(tmp_path / r"[red]$\泵$.npz")
    summary = qapla("replay", "vibration", awkward, "--learn", LEARN, "--plot", tmp_path / "pump.png").stdout
    for expected in ("Read 90 bursts of 512 samples at 6,400 Hz", "raised 1 alarm", "dB louder", "still stands"):
        assert expected in summary
    alarm_shade = np.all(np.rint(255 * imread(tmp_path / "pump.png")[..., :3]) == [0xFE, 0xCA, 0xCA], axis=2)
    assert alarm_shade[:, -300:].mean() > 0.05 > alarm_shade[:, :600].mean()


def test_the_picture_sets_an_alarm_beside_a_healthy_burst_of_the_same_speed():
    fan = dict(np.load(needs.shared("data/vibration/fan_msa301.npz")))
    bursts = [SimpleNamespace(samples_g=row * fan["g_per_count"], rate_hz=200) for row in fan["bursts"][:2400]]
    learner, picture = Learner(200, learn_bursts=2200), VibrationPicture(bursts[0], Nameplate().limits_mm_s())
    for burst in bursts:
        picture.add(burst, learner.observe(burst.samples_g, 5))
    (alarm, _), (healthy, _) = picture.waveforms()["alarm"], picture.waveforms()["healthy"]
    assert [fan["label"][index] for index in (healthy, alarm)] == [0, 1]
    assert fan["condition"][healthy] == fan["condition"][alarm]


def test_a_short_recording_says_how_to_get_a_verdict(tmp_path):
    result = qapla("replay", "vibration", record(tmp_path / "one.npz", 1), "--plot", tmp_path / "one.svg")
    assert "Pass --learn N" in result.stdout
    assert "<svg" in (tmp_path / "one.svg").read_text()


def test_a_node_that_learned_at_another_rate_says_so(tmp_path):
    recording, state = record(tmp_path / "pump.npz", 20), ("--state", tmp_path / "node.bin")
    states(recording, "--learn", 15, *state)
    assert "learned at another rate" in qapla("replay", "vibration", recording, "--rate", 200, *state).stdout


def test_a_terminal_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    command = [sys.executable, "-m", "qapla_cli", "replay", "vibration", record(tmp_path / "pump.npz", 3), "--json"]
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as stderr:
        printed = subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, check=True).stdout
        assert (b"100%" in shown.read(2**16), len(printed.splitlines())) == (True, 3)


def test_the_same_state_is_the_same_node_and_an_answer_reaches_it(tmp_path):
    database = tmp_path / "farm.db"
    files = ("--db", database, "--state", tmp_path / "node.bin")
    assert states(record(tmp_path / "may.npz", 70), "--learn", LEARN, *files)[-1] == "normal"
    worn = record(tmp_path / "june.npz", 20, fault_at=0)
    assert states(worn, *files)[-1] == "alarm"
    assert query(database, "SELECT name, state, lost FROM nodes") == [("may", "alarm", 0)]
    assert states(worn, *files)[0] == "alarm"

    assert qapla("node", "learn-again", "may", "--yes", "--db", database).exit_code == 0
    assert set(states(worn, *files)) == {"learning"}
    assert query(database, "SELECT name, state, pending_commands FROM nodes") == [("may", "learning", 0)]


def test_without_a_state_each_replay_is_a_new_node_and_silences_no_other(tmp_path):
    recording = record(tmp_path / "pump.npz", 30)
    for _ in range(2):
        states(recording, "--db", tmp_path / "farm.db")
    assert query(tmp_path / "farm.db", "SELECT name, silent FROM nodes") == [("pump", 0), ("pump (2)", 0)]


def test_a_recording_with_a_clock_keeps_its_dates(tmp_path):
    recording = record(tmp_path / "pump.npz", 12, start_s=MAY_S)
    lines = json_lines("replay", "vibration", recording, "--db", tmp_path / "farm.db", "--json")
    assert lines[1]["time"] == "2024-05-01T00:10:00Z"
    assert query(tmp_path / "farm.db", "SELECT last_seen FROM nodes")[0][0] == pytest.approx(MAY_S + 6600, abs=600)


def test_a_replay_that_fails_halfway_changes_neither_the_node_nor_the_database(tmp_path):
    state, database = tmp_path / "node.bin", tmp_path / "farm.db"
    states(record(tmp_path / "pump.npz", 3), "--state", state, "--db", database)
    before = state.read_bytes(), query(database, "SELECT * FROM reports")
    (tmp_path / "bad.csv").write_text("x (g)\n" + "0.1\n-0.1\n" * 40_000 + "0.1.1\n0.1\n")
    result = qapla("replay", "vibration", tmp_path / "bad.csv", "--rate", 6400, "--state", state, "--db", database)
    assert (result.exit_code, "line 80002" in result.stderr) == (1, True)
    assert (state.read_bytes(), query(database, "SELECT * FROM reports")) == before


def test_a_picture_that_cannot_be_saved_leaves_no_node_behind(tmp_path):
    files = ("--state", tmp_path / "node.bin", "--plot", tmp_path / f"{'long' * 100}.png")
    result = qapla("replay", "vibration", record(tmp_path / "pump.npz", 2), *files)
    assert (result.exit_code, "too long" in result.stderr, (tmp_path / "node.bin").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rate", "nan"], "not a number"),
        (["--burst", 100], "--burst"),
        (["--time-zone", "Mars/Olympus"], "is not a zone"),
        (["--plot", "pump.npz"], "already named"),
        (["--plot", "pump.doc"], "must end in .png"),
        (["--db", "farm.db", "--state", "farm.db"], "already named"),
        (["--state", "nowhere/node.bin"], "no folder nowhere"),
        (["--state", "letter.txt"], "not a node's saved state"),
        (["--db", "letter.txt"], "letter.txt"),
    ],
)
def test_a_slip_gets_a_message_before_any_work(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "letter.txt").write_text("Dear neighbour" * 100)
    result = qapla("replay", "vibration", record(tmp_path / "pump.npz", 2), "--json", *arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr
    assert (tmp_path / "letter.txt").read_text() == "Dear neighbour" * 100


def test_slow_libraries_load_only_when_used(tmp_path):
    arguments = ["-X", "importtime", "-m", "qapla_cli", "replay", "vibration", record(tmp_path / "pump.npz", 1)]
    imports = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert not [name for name in ("scipy", "matplotlib", "textual", "soundfile") if name in imports]
