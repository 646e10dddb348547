import json

import numpy as np
import pytest
from click.testing import CliRunner

from qapla_cli.main import main
from qapla_cli.replay.bearings import parse_bearing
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


def analyzed(path, *options):
    return json.loads(run("analyze", path, "--json", *options).stdout)


@pytest.mark.parametrize(
    ("fault", "finding"), [(None, None), (PumpFault.IMBALANCE, "imbalance"), (PumpFault.BEARING_WEAR, "bearing")]
)
def test_a_baseline_names_what_one_recording_cannot(tmp_path, fault, finding):
    pump = Pump(1, samples=8192, axes=3, belt=False)
    capture(tmp_path / "new.npz", pump)
    if fault:
        pump.faults.plant(fault, 0)
    np.savez(tmp_path / "now.npz", bursts=pump.burst(86_400)[:1], rate_hz=pump.rate_hz)
    options = "--baseline", tmp_path / "new.npz", "--rpm", pump.rpm, "--bearing", 6205, "--plot", tmp_path / "a.svg"
    line = analyzed(tmp_path / "now.npz", *options)
    assert (line["finding"], line["alarm"]) == (finding, bool(fault))
    shaft = next(each for each in line["lines"] if each["source"] == "shaft")
    assert shaft["change_db"] == pytest.approx(20 * np.log10(6) * (finding == "imbalance"), abs=1.5)


def test_a_baseline_at_another_rate_is_refused(tmp_path):
    capture(tmp_path / "a.npz", Pump(1, axes=3))
    capture(tmp_path / "b.npz", Pump(1, axes=3, rate_hz=3200))
    assert "3,200 samples a second" in run("analyze", tmp_path / "a.npz", "--baseline", tmp_path / "b.npz").output


@pytest.mark.parametrize("text", ["6205", "SKF 6205-2RS/C3", "6205zz", "9/0.3126/1.537", "9/7.94/39.04/0"])
def test_a_bearings_orders_are_the_published_ones(text):
    published = {"outer race": 3.5848, "inner race": 5.4152, "ball": 4.7135, "cage": 0.39828}  # By Case Western.
    assert parse_bearing(text).fault_orders() == pytest.approx(published, rel=2e-4)


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--bearing", "62052", "give one of 6203"),
        ("--bearing", "9/39/7.9", "make no bearing"),
        ("--range", "500-100", "lower end first"),
        ("--range", "4000-5000", "above 3,200 Hz"),
    ],
)
def test_a_wrong_bearing_or_range_gets_one_clear_message(tmp_path, option, value, words):
    capture(tmp_path / "pump.npz", Pump(1, axes=3))
    result = run("analyze", tmp_path / "pump.npz", option, value)
    assert (result.exit_code > 0, words in result.output) == (True, True)


def test_the_lines_in_a_range_have_their_frequency_order_and_size(tmp_path):
    tones_g, times_s = {25.0: 0.02, 75.0: 0.03, 333.3: 0.05, 4321.7: 0.4}, np.arange(36_000) / 12_000
    samples_g = sum(np.sqrt(2) * g * np.sin(2 * np.pi * hz * times_s) for hz, g in tones_g.items())
    np.save(tmp_path / "tones.npy", samples_g + np.random.default_rng(0).normal(0, 0.01, len(times_s)))
    for span, expected_hz in (("5-1000", [25, 75, 333.3]), ("2-4x", [75]), ("100-9000Hz", [4321.7, 333.3])):
        lines = analyzed(tmp_path / "tones.npy", "--rate", 12_000, "--rpm", 1500, "--range", span)["lines"]
        found = [(line["hz"], 25 * line["order"], line["rms_g"]) for line in lines]
        assert found == [pytest.approx((hz, hz, tones_g[hz]), rel=0.01) for hz in expected_hz]


def test_a_bearings_impacts_are_matched_to_its_part(tmp_path):
    pump = next(each for seed in range(20) if 3.58 < (each := Pump(seed, samples=8192, axes=3)).defect_order < 3.59)
    pump.faults.plant(PumpFault.BEARING_WEAR, 0)
    capture(tmp_path / "pump.npz", pump)
    fitting, other = (run("analyze", tmp_path / "pump.npz", "--rpm", pump.rpm, "--bearing", n) for n in (6205, 6309))
    assert "That fits the outer race." in fitting.output
    assert "outer race x2" in fitting.output
    assert "fits no part" in other.output


def test_a_speed_that_is_given_is_used_where_none_is_found():
    path = needs.shared("data/originals/ims/2004.02.12.10.32.39")
    options = "--rate", 20_000, "--column", 1, "--rpm", 2000
    line, said = analyzed(path, *options), run("analyze", path, *options).output
    assert line["shaft_hz"] == pytest.approx(2000 / 60, rel=0.03)
    assert ("as given" in said, "not found" in said) == (line["shaft_is_given"], False)
