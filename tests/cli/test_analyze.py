import json

import numpy as np
import pytest
from click.testing import CliRunner

from qapla_cli.main import main
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.vibration_learner import Learner
from tests.support import needs


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def capture(path, pump):
    axes_g = np.stack([pump.burst(600 * index) for index in range(5)], axis=1)
    np.savez(path, **dict(zip(("bursts", "bursts_2", "bursts_3"), axes_g, strict=True)), rate_hz=pump.rate_hz)
    return axes_g


@pytest.mark.parametrize("finding", [None, "bearing"])
def test_a_capture_gives_the_worst_axis_the_shaft_the_finding_and_a_picture(tmp_path, finding):
    pump = Pump(1, samples=7000, axes=3, belt=False)
    if finding:
        pump.faults.plant(PumpFault.BEARING_WEAR, -1)
    axes_g = capture(tmp_path / "pump.npz", pump)
    result = run("analyze", tmp_path / "pump.npz", "--rpm", pump.rpm, "--json", "--plot", tmp_path / "pump.png")
    line = json.loads(result.stdout)
    worst_mm_s = max(np.median([Learner(6400).observe(burst).velocity_mm_s for burst in axis]) for axis in axes_g)
    assert line["velocity_mm_s"] == pytest.approx(worst_mm_s, rel=0.05)
    assert (line["finding"], line["shaft_hz"]) == (finding, pytest.approx(pump.shaft_hz(0), rel=0.01))
    assert (tmp_path / "pump.png").read_bytes().startswith(b"\x89PNG")

    replayed = run("replay", "vibration", tmp_path / "pump.npz", "--rpm", pump.rpm, "--json").stdout.splitlines()
    assert line["velocity_mm_s"] in [json.loads(row)["velocity_mm_s"] for row in replayed]


def test_a_ruined_bearing_with_no_baseline_is_to_be_inspected():
    path = needs.shared("data/originals/cwru/3001_0.mat")
    assert "inspect the bearing" in run("analyze", path, "--rate", 12000).output
    assert "inspect the bearing" in run("replay", "vibration", path, "--rate", 12000, "--learn", 20).output


@pytest.mark.parametrize("command", [["analyze"], ["replay", "vibration"]])
@pytest.mark.parametrize(
    ("option", "value", "words"),
    [("--rpm", "fast", "such as 1450"), ("--rpm", "1500-900", "lower speed first"), ("--mounting", "soft", "rigid")],
)
def test_a_wrong_nameplate_gets_one_clear_message(tmp_path, command, option, value, words):
    capture(tmp_path / "pump.npz", Pump(1, axes=3))
    result = run(*command, tmp_path / "pump.npz", option, value)
    assert (result.exit_code, words in result.output) == (1, True)


@pytest.mark.parametrize(("samples", "rate_hz", "flaw"), [(130, 20_000, "short"), (400, 200, "slowly sampled")])
def test_a_recording_that_cannot_show_damage_does_not_reassure(tmp_path, samples, rate_hz, flaw):
    np.save(tmp_path / "poor.npy", np.random.default_rng(0).normal(0, 1, samples))
    said = " ".join(run("analyze", tmp_path / "poor.npy", "--rate", rate_hz).output.split())
    assert f"too {flaw} to cover 10 to 1,000 Hz" in said
    assert ("cannot be ruled out" in said, "no sign" in said) == (True, False)


def test_a_speed_found_without_a_nameplate_is_to_be_checked(tmp_path):
    pump = Pump(1, samples=7000, axes=3, belt=False)
    capture(tmp_path / "pump.npz", pump)
    untold, told = (run("analyze", tmp_path / "pump.npz", *rpm).output for rpm in ([], ["--rpm", pump.rpm]))
    assert ["pass --rpm" in said for said in (untold, told)] == [True, False]
    assert "no sign of a damaged bearing" in told
    assert "may be higher" not in told


def test_missing_samples_are_not_blamed_on_the_sensor(tmp_path):
    np.save(tmp_path / "gaps.npy", np.full(4096, np.nan))
    assert "its samples are missing" in run("analyze", tmp_path / "gaps.npy", "--rate", 3200).output


def test_a_dead_sensor_is_named(tmp_path):
    np.savez(tmp_path / "flat.npz", bursts=np.ones((2, 4096)), rate_hz=3200)
    assert "the sensor is stuck" in run("analyze", tmp_path / "flat.npz").output
