import pytest

from qapla_cli.replay.wording import iso_time
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import Plot, ProbeUnit
from tests.support.command import json_lines, qapla

START_S = 1_748_736_000
DESCRIBED = ("--crop", "tomato", "--soil", "loam", "--root-depth", "40cm", "--rate", "6mm/h")


def drying_bed(folder, unit=ProbeUnit.PERCENT, sign=1):
    plot = Plot(3, START_S, unit=unit, dripper=False, rainy_day_share=0)
    plot.water_now(START_S + DAY_S)
    times_s = [START_S + DAY_S + hour * HOUR_S for hour in range(12 * 24)]
    rows = (f"{iso_time(time_s)},{sign * plot.reading(time_s).moisture:.1f}\n" for time_s in times_s)
    (folder / "bed.csv").write_text("time,moisture\n" + "".join(rows))
    return folder / "bed.csv", "--unit", unit.node_unit


def advice(*arguments):
    result = qapla("replay", "soil", *arguments)
    assert result.exit_code == 0, result.stderr
    return " ".join(result.stdout.strip().split("\n\n")[-1].split())


@pytest.mark.parametrize(("unit", "sign"), [(ProbeUnit.PERCENT, 1), (ProbeUnit.KPA, -1)])
def test_a_replay_ends_with_the_plans_own_sentence(tmp_path, unit, sign):
    bed, database = drying_bed(tmp_path, unit, sign), tmp_path / "farm.db"
    stored = advice(*bed, *DESCRIBED, "--db", database)
    [planned] = json_lines("plan", "--db", database, "--json")
    assert planned["advice"].startswith("bed: go and look. As of 13 Jun 2025")
    assert planned["advice"].endswith(stored.removeprefix("bed"))
    assert planned["run_minutes"] == pytest.approx(10 * planned["water_mm"], abs=1)
    assert f" {planned['water_mm']:.0f} mm, " in advice(*bed, *DESCRIBED)


def test_it_names_what_is_missing(tmp_path):
    assert advice(*drying_bed(tmp_path)).endswith("For an amount, set its crop or root depth, and its soil.")


def test_a_mistake_in_the_plot_is_refused_before_anything_is_stored(tmp_path):
    result = qapla("replay", "soil", *drying_bed(tmp_path), "--crop", "tomatto", "--db", tmp_path / "farm.db")
    assert result.exit_code == 1
    assert "did you mean tomato" in result.stderr
    assert not (tmp_path / "farm.db").exists()
