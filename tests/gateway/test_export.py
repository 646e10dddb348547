import csv
import io
import json

import pytest

from qapla_gateway import export
from qapla_gateway.clock import DAY_S
from tests.support.command import json_lines, qapla
from tests.support.farm import OTHER, PUMP


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, f"'{name}") for name in ("=cmd|'/c calc'!A1", "+1", "-2+3", "@SUM(A1)", " =1", "\uff1d1")),
        ("x;=1+1", "x;'=1+1"),
        ('=1; "@2";3', "'=1;' \"@2\";3"),
        ("\t=1\r\n=2", r"\t=1\r\n=2"),
        ("\x1b[2J\x9b\u202e", r"\x1b[2J\x9b\u202e"),
    ],
)
@pytest.mark.parametrize("what", list(export.VIEWS))
def test_a_name_that_looks_like_a_formula_stays_text(farm, name, cell, what):
    farm.report(state="alarm")
    farm.actions.rename(PUMP, name)
    (row,) = csv.DictReader(io.StringIO(qapla("export", what, "--db", farm.path).stdout, newline=""))
    assert row["name"] == cell
    assert [row["name"] for row in json_lines("export", what, "--db", farm.path, "--json")] == [name]


def test_a_file_opens_in_a_spreadsheet_with_its_numbers_and_accents(farm, tmp_path):
    farm.report(kind="soil", soil={"moisture": 21.5}, plot={"temperature_c": -2})
    farm.actions.rename(PUMP, 'Viña, "sur"')
    assert qapla("export", "--db", farm.path, "-o", tmp_path / "out.csv").exit_code == 0
    content = (tmp_path / "out.csv").read_bytes()
    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert content.startswith(b"\xef\xbb\xbfid,")
    assert (row["name"], row["moisture"], row["temperature_c"], row["score"]) == ('Viña, "sur"', "21.5", "-2.0", "")
    assert row["time"] == "2026-05-28T20:26:40Z"


def test_one_node_between_two_dates_across_pages(farm, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "PAGE_ROWS", 2)
    for day in range(9):
        farm.report(OTHER, after_s=DAY_S)
        farm.report(state="alarm", episode=day, bands=[{"low_hz": 50, "high_hz": 60, "change_db": -3}])
    choice = (
        "--db",
        farm.path,
        "--node",
        "pump-1",
        "--since",
        "2026-05-31T00:00:00Z",
        "--until",
        "2026-06-05T00:00:00Z",
    )
    qapla("export", *choice, "-o", tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["sequence"] for row in rows] == [2, 3, 4, 5, 6]
    assert rows[0]["bands"] == [{"low_hz": 50, "high_hz": 60, "change_db": -3}]
    assert [row["id"] for row in json_lines("export", "alerts", *choice, "--json")] == [3, 4, 5, 6, 7]


def test_a_mistake_overwrites_nothing(farm, tmp_path):
    farm.report()
    earlier = tmp_path / "earlier.csv"
    earlier.write_text("kept")
    assert "no node 'typo'" in qapla("export", "--db", farm.path, "--node", "typo", "-o", earlier).stderr
    assert "no database" in qapla("export", "--db", tmp_path / "typo.db", "-o", earlier).stderr
    assert "the database itself" in qapla("export", "--db", farm.path, "-o", farm.path).stderr
    assert (earlier.read_text(), farm.counters()) == ("kept", {"stored": 1})
