"""The commands that reproduce the manual's figures, on our recordings put back in the publishers' layouts."""

import csv
import gzip
import json
import re
from datetime import UTC, datetime, timedelta

import numpy as np
from click.testing import CliRunner

from benchmarks import figures
from qapla_datasets.klingon import grammar
from tests.support import needs


def reproduced(figure, cache):
    result = CliRunner().invoke(figures.main, [figure, "--cache", cache])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout.splitlines()[-1])


def documented(figure):
    manual = (needs.ROOT / "docs/evidence.md").read_text()
    return json.loads(re.search(rf"figures {figure}` \|.*?`(\{{.*?\}})`", manual)[1])


def test_the_bearing_alarms_where_the_manual_says(tmp_path):
    needs.program("bsdtar")
    with np.load(needs.shared("data/vibration/ims_test2_bearing1.npz")) as run:
        bursts_g = run["bursts"] * run["g_per_count"]
    (tmp_path / "ims-2").mkdir()
    for index, burst_g in enumerate(bursts_g):
        taken = datetime(2004, 2, 12, 10, 32, 39, tzinfo=UTC) + timedelta(minutes=10 * index)
        (tmp_path / f"ims-2/{taken:%Y.%m.%d.%H.%M.%S}").write_text("".join(f"{g:.3f}\n" for g in burst_g.tolist()))
    found, said = reproduced("bearing", tmp_path), documented("bearing")
    assert found["bursts"] == said["bursts"]
    assert abs(found["first_alarm"] - said["first_alarm"]) <= 10


def test_the_soil_forecast_has_the_skill_that_the_manual_says(tmp_path):
    weather = "2.623 -111.17 32.24" + " 9.0" * 11 + " C" + " 0" * 8
    with gzip.open(needs.shared("data/soil/uscrn_az_tucson.csv.gz"), "rt") as text:
        rows = [row for row in csv.DictReader(text) if "2023-01-01T00:30" < row["time"] < "2024-01-01T00:30"]
    lines = [
        f"53131 {datetime.fromisoformat(row['time']):%Y%m%d %H%M} 20221231 1800 {weather} "
        f"-99.000 {row['moisture'] or '-99.000'} -99.000 -99.000 -99.000{f' {temperature_c}' * 5}\n"
        for row in rows
        for temperature_c in [row["soil_temp_c"] or "-9999.0"]
    ]
    folder = tmp_path / "uscrn-AZ_Tucson_11_W-2023"
    folder.mkdir()
    (folder / "CRNH0203-2023-AZ_Tucson_11_W.txt").write_text("".join(lines))
    found, said = reproduced("soil", tmp_path), documented("soil")
    assert found["hours"] == said["hours"]
    np.testing.assert_allclose(found["skill"], said["skill"], atol=0.03)


def test_a_damaged_corpus_fails_the_klingon_figure_with_its_cause(tmp_path, capfd):
    (tmp_path / "tatoeba").mkdir()
    (tmp_path / "tatoeba/train.txt").write_text(grammar.draw_text(50, 0))
    assert CliRunner().invoke(figures.main, ["klingon", "--cache", tmp_path]).exit_code != 0
    assert "valid.txt" in capfd.readouterr().err
