from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread

from qapla_cli.replay.pictures import SoilPicture
from qapla_cli.replay.timeline import Timeline
from qapla_datasets.simulated.plot import Plot, ProbeUnit
from qapla_datasets.soil.log import SoilLog
from tests.support.command import json_lines, qapla

JUNE_S = 1_717_200_000


def export(path, hours, convert=lambda counts: counts):
    plot = Plot(3, JUNE_S, unit=ProbeUnit.COUNTS, dripper=False, rainy_day_share=0)
    rows = ["time,moisture,soil_temp_c"]
    for time_s in (JUNE_S + 3600 * hour for hour in hours):
        reading = plot.reading(time_s)
        rows.append(f"{datetime.fromtimestamp(time_s, UTC)},{convert(reading.moisture)},{reading.temperature_c}")
    path.write_text("\n".join(rows))
    return path


def lines_of(*arguments):
    return json_lines("replay", "soil", *arguments, "--json")


def test_a_line_depends_on_earlier_rows_only(tmp_path):
    lines = lines_of(export(tmp_path / "long.csv", range(200)))
    assert lines_of(export(tmp_path / "short.csv", range(120))) == lines[:120]
    assert (len(lines), lines[0]["time"], lines[0]["forecast"]) == (200, "2024-06-01T00:00:00Z", None)
    assert lines[-1]["moisture"] == float((tmp_path / "long.csv").read_text().split(",")[-2])
    for hours, (low, middle, high) in lines[120]["forecast"].items():
        assert low <= middle <= high
        assert middle == pytest.approx(lines[120 + int(hours)]["moisture"], rel=0.1)
    assert list(lines[120]["forecast"]) == ["24", "72"]


def test_a_refill_point_of_ones_own(tmp_path):
    recording = export(tmp_path / "plot.csv", range(200))
    level = lines_of(recording)[120]["moisture"]
    lines = lines_of(recording, "--refill-point", level)
    assert "water_now" not in [line["state"] for line in lines[:80]]
    assert (lines[-1]["state"], lines[-1]["refill_point"], lines[-1]["water_in_h"]) == ("water_now", level, 0)

    summary = qapla("replay", "soil", recording, "--refill-point", level, "--plot", tmp_path / "plot.png").stdout
    for expected in ("Read 200 readings over 8 days", "as you set it", "At the end the plot needs water."):
        assert expected in summary
    assert imread(tmp_path / "plot.png").std() > 0.05


def test_a_probe_that_reads_higher_when_drier(tmp_path):
    recording = export(tmp_path / "plot.csv", range(200), lambda counts: 4000 - counts)
    last = lines_of(recording, "--inverted", "--refill-point", 3900)[-1]
    low, middle, high = last["forecast"]["72"]
    assert low <= middle <= high
    assert last["moisture"] < middle < last["refill_point"] == 3900


def test_a_node_carries_on_from_its_state_and_keeps_to_its_kind(tmp_path):
    state = ("--state", tmp_path / "node.bin")
    lines_of(export(tmp_path / "first.csv", range(200)), *state, "--field-capacity", 1500)
    assert "learning" not in {
        line["state"] for line in lines_of(export(tmp_path / "then.csv", range(200, 210)), *state)
    }
    (tmp_path / "pump.csv").write_text("0.1\n" * 200)
    assert "holds a soil node" in qapla("replay", "vibration", tmp_path / "pump.csv", "--rate", 100, *state).stderr


def test_beside_json_what_was_assumed_goes_to_standard_error(tmp_path):
    (tmp_path / "plot.csv").write_text("time,moisture\n1970-01-01 00:00,0.3\n2024-06-01 00:00,0.3\n")
    result = qapla("replay", "soil", tmp_path / "plot.csv", "--json")
    assert len(result.stdout.splitlines()) == 2
    for expected in ("taken as UTC", "No soil temperature", "saw as only 60 days long: 1"):
        assert expected in result.stderr


@pytest.mark.parametrize("rows", [1, 30])
def test_a_picture_of_a_few_rows_with_no_clock(tmp_path, rows):
    (tmp_path / "plot.txt").write_text("31.5\n" * rows)
    assert len(lines_of(tmp_path / "plot.txt", "--interval", 3600, "--plot", tmp_path / "plot.png")) == rows
    assert imread(tmp_path / "plot.png").std() > 0.05


def test_one_very_wide_forecast_does_not_flatten_the_readings(tmp_path):
    hours = np.arange(200.0)
    log = SoilLog(3600 * hours, -10 - hours / 5, np.full(200, 20.0), has_clock=False, source="")
    picture, timeline = SoilPicture(log, "kPa"), Timeline(has_clock=False)
    for time_s, kpa, _ in log:
        interval = (-25_000 if time_s == 360_000 else kpa - 6, kpa - 5, kpa - 4)
        result = SimpleNamespace(
            state="normal", in_24_h=interval, water_in_h=None, field_capacity=-10, refill_point=-45, loss=None
        )
        picture.add(result)
        timeline.add(time_s, result)
    picture.save(tmp_path / "plot.png", "", timeline)
    pixels = imread(tmp_path / "plot.png")[..., :3]
    rows_of_ink = (np.abs(255 * pixels - [0x1F, 0x29, 0x37]).max(axis=2) < 8).any(axis=1)
    assert rows_of_ink.mean() > 0.25


def tension_export(path, heading, sign):
    times = (datetime.fromtimestamp(JUNE_S + 3600 * hour, UTC) for hour in range(240))
    path.write_text(f"time,{heading}\n" + "".join(f"{t},{sign * (8 + hour / 4)}\n" for hour, t in enumerate(times)))
    return path


@pytest.mark.parametrize(
    ("heading", "sign", "options"),
    [("Watermark tension (kPa)", 1, []), ("Watermark (kPa)", 1, ["--inverted"]), ("moisture", -1, ["--unit", "kpa"])],
)
def test_tension_of_either_sign_calls_for_water_and_keeps_its_sign(tmp_path, heading, sign, options):
    recording = tension_export(tmp_path / "plot.csv", heading, sign)
    last = lines_of(recording, *options, "--plot", tmp_path / "plot.png")[-1]
    assert (last["state"], last["unit"], last["refill_point"]) == (
        "water_now",
        "kpa",
        pytest.approx(sign * 45, abs=0.01),
    )
    assert last["forecast"]["24"] == sorted(last["forecast"]["24"])
    assert last["forecast"]["24"][1] == pytest.approx(last["moisture"] + sign * 6, abs=1.5)


def test_a_last_reading_that_the_node_disbelieves_does_not_make_the_advice(tmp_path):
    recording = export(tmp_path / "plot.csv", range(60), lambda counts: (counts - 350) / 5200)
    command = ("replay", "soil", recording, "--unit", "vwc", "--crop", "tomato", "--soil", "sandy loam")
    advice = qapla(*command).stdout.splitlines()[-1]
    recording.write_text(f"{recording.read_text()}\n{datetime.fromtimestamp(JUNE_S + 3600 * 60, UTC)},0,20")
    assert "depleted" in advice
    assert qapla(*command).stdout.splitlines()[-1] == advice


def test_a_resistance_calls_for_water_as_it_rises(tmp_path):
    last = lines_of(tension_export(tmp_path / "plot.csv", "Watermark (kOhm)", 1))[-1]
    assert last["state"] == "water_now"
    assert last["field_capacity"] is None  # It has only dried.
    assert last["refill_point"] < last["moisture"]


def test_a_refill_point_that_the_unit_does_not_allow_is_an_error(tmp_path):
    recording = export(tmp_path / "plot.csv", range(9), lambda counts: counts / 6000)
    result = qapla("replay", "soil", recording, "--unit", "vwc", "--refill-point", 25)
    assert result.exit_code != 0
    assert "no soil reads 25 in the unit vwc" in result.stderr
