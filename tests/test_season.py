import json
import subprocess
import sys

from tests.support.needs import ROOT, program


def test_a_short_season_meets_every_target():
    program("mosquitto")
    command = [sys.executable, "-m", "benchmarks.season", "--nodes", "6", "--days", "14", "--seed", "0"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    result = json.loads(run.stdout.splitlines()[-1])
    assert result["faults_reported"] == result["faults_planted"] == 10
    assert result["second_faults_reported"] == 1
    assert result["false_alarms_per_node_year"] == 0
    assert result["faults_named"] >= 2  # Of three: the brief cavitation is told as unusual vibration.
    assert result["misnamed"] == 0
    assert result["faults_told_worse"] == result["faults_left_to_worsen"] > 0
    assert result["power_cuts"] > 0
    assert 0.2 < result["uplinks_lost"] < 0.4
