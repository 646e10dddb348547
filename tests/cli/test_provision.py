import csv
import json
import stat
import subprocess
import sys
from contextlib import ExitStack

import pytest

from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Uplink
from qapla_gateway.store.keys import KeyFile
from qapla_gateway.wire.envelope import parse_envelope
from qapla_gateway.wire.report import decode_report
from tests.support.board import plugged_in
from tests.support.command import json_lines, qapla
from tests.support.frames import encode

PUMP = ("--role", "vibration", "--name", "Well pump", "--region", "eu868")
PLAN = 'name,role,sensor,interval_s,notes\nWell pump,vibration,adxl345,,by the gate\n"Plot, süd",soil,,1800,\n'


@pytest.fixture
def board():
    with plugged_in() as board:
        yield board


def provision(board, *arguments):
    (summary,) = json_lines("provision", "--port", board.port, "--json", *arguments)
    return summary


def refusal(*arguments, **options):
    result = qapla("provision", *arguments, **options)
    assert result.exit_code != 0
    return result.stderr


def test_a_lorawan_node_gets_a_key_that_is_shown_once_and_kept_when_it_is_renamed(board):
    printed = qapla("provision", "--port", board.port, *PUMP).stdout
    rows = {line[2:11].strip(): line[12:] for line in printed.splitlines()[1:]}
    key = rows["AppKey"].split()[0]
    assert f"key={key}".encode() in board.host.flash.tobytes()
    assert rows["Link"] == "LoRaWAN 1.0.4, class A, OTAA, EU868"

    renamed = provision(board, "--name", "Bore")
    assert (renamed["name"], renamed["new_key"], renamed["settings"]["dev_eui"]) == ("Bore", False, rows["DevEUI"])
    assert key not in json.dumps(renamed) + qapla("provision", "--port", board.port).stdout

    rekeyed = provision(board, "--new-key")
    assert rekeyed["app_key"] not in (key, None)
    assert rekeyed["settings"]["dev_eui"] == rows["DevEUI"]


def test_a_plain_node_is_registered_so_that_the_gateway_can_open_its_reports(tmp_path):
    database, heard = tmp_path / "farm.db", []

    def gateway(packet):
        envelope = parse_envelope(packet)
        key = KeyFile(database).find(f"{envelope.node_id:08x}").key
        heard.append(decode_report(envelope.open(key)))
        return envelope.seal_reply(key, b"salt")

    with plugged_in(on_air=gateway) as board:
        summary = provision(board, *PUMP, "--link", "plain", "--db", database, "--start")
    assert (summary["app_key"], summary["link_answered"], summary["started"]) == (None, True, True)
    assert heard[-1].state == "learning"


def test_a_failed_test_is_named_and_starts_nothing(board):
    board.host.set_burst(None, 0)
    result = qapla("provision", "--port", board.port, *PUMP, "--start")
    assert result.exit_code == 1
    assert "the sensor does not answer: check its wiring; the link does not respond" in result.stdout
    assert not provision(board)["started"]


def test_keys_go_to_a_private_file_that_another_computer_can_register(board, tmp_path):
    keys, database = tmp_path / "keys.csv", tmp_path / "farm.db"
    lorawan = provision(board, *PUMP, "--keys", keys)
    provision(board, "--link", "plain", "--keys", keys)
    provision(board, "--name", "=1+1", "--new-key", "--keys", keys)
    first, second = csv.DictReader(keys.read_text().splitlines())
    assert (lorawan["app_key"], first["dev_eui"], len(first["app_key"])) == (None, lorawan["settings"]["dev_eui"], 32)
    assert second["name"] == "'=1+1"
    assert stat.S_IMODE(keys.stat().st_mode) == 0o600

    assert qapla("provision", "--register", keys, "--db", database).exit_code == 0
    assert KeyFile(database).all() == [(second["node_id"].lower(), bytes.fromhex(second["key"]), "=1+1")]


def test_a_key_is_not_printed_into_a_file_that_others_can_read(board, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as output:
        log.chmod(0o644)
        command = [sys.executable, "-m", "qapla_cli", "provision", "--port", board.port, *PUMP]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    assert "others can read" in result.stderr
    assert (log.read_text(), provision(board)["role"]) == ("", "none")


def test_a_new_role_or_region_drops_what_belonged_to_the_old_one(board, tmp_path):
    provision(
        board,
        *PUMP,
        "--sensor",
        "adxl345",
        "--link",
        "plain",
        "--set",
        "frequency_hz=869525000",
        "--keys",
        tmp_path / "k",
    )
    settings = provision(board, "--role", "soil", "--region", "US915")["settings"]
    assert (settings["sensor"], settings["frequency_hz"]) == ("capacitive", "915000000")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--name", "Well pump"), "pass --role"),
        (("--role", "soil"), "region is needed"),
        (("--role", "pump"), "vibration, soil, klingon or receiver, not 'pump'"),
        ((*PUMP, "--link", "plain"), "pass --db"),
        ((*PUMP, "--link", "plain", "--db", "missing/farm.db"), "farm.db"),
        ((*PUMP, "--keys", "missing/keys.csv"), "folder does not exist"),
        ((*PUMP, "--keys", __file__), "not a key file"),
        ((*PUMP, "--set", "key=" + "ab" * 16), "cannot be given"),
        ((*PUMP, "--set", "interval_s"), "NAME=VALUE"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_board_alone(board, arguments, message):
    assert message in refusal("--port", board.port, *arguments)
    assert provision(board)["role"] == "none"


def test_thirty_nodes_from_one_file_each_get_their_own_key(tmp_path):
    plan, database = tmp_path / "nodes.csv", tmp_path / "farm.db"
    with ExitStack() as boards:
        ports = [boards.enter_context(plugged_in(psram_bytes=1_500_000)).port for _ in range(30)]
        plan.write_text("name,port\n" + "".join(f"plot {number},{port}\n" for number, port in enumerate(ports)))
        shared = ("--role", "soil", "--region", "AU915", "--link", "plain", "--db", database)
        summaries = json_lines("provision", "--csv", plan, "--json", *shared)
    registered = KeyFile(database).all()
    assert [summary["name"] for summary in summaries] == [f"plot {number}" for number in range(30)]
    assert {entry.node for entry in registered} == {summary["settings"]["node_id"].lower() for summary in summaries}
    assert len({entry.key for entry in registered}) == 30


def test_a_board_that_was_not_swapped_is_not_overwritten(board, tmp_path):
    (plan := tmp_path / "nodes.csv").write_text(PLAN)
    result = qapla("provision", "--csv", plan, "--region", "EU868", "--port", board.port, input="y\ny\nn\n")
    assert "is already Well pump" in result.stderr
    assert provision(board)["name"] == "Well pump"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAN.replace("\n", "\r\n"),
        "sep=;\nBy name\n\nName;Role;Sensor;Interval s;\nWell pump;Vibration;ADXL345\n;;\nPlot, süd;soil;;1800,0;",
        PLAN.replace("1800", "1.80E+03").replace("Well pump", "Well\xa0pump").replace("notes", "Remarks"),
        "role\tname\tinterval_s\tsensor\nvibration\t Well pump \t\tadxl345\nsoil\tPlot, süd\t1800\t",
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_clean_files_result(tmp_path, text):
    def checked(content):
        (tmp_path / "nodes.csv").write_bytes(content.encode())
        return json_lines("provision", "--csv", tmp_path / "nodes.csv", "--region", "EU868", "--check", "--json")

    assert checked(text) == checked(PLAN)
    assert [node["settings"]["name"] for node in checked(text)] == ["Well pump", "Plot, süd"]


@pytest.mark.parametrize("power_kw", ["7.5E+00", "7,50E+00", "75e-1", "7,5"])
def test_a_number_may_have_an_exponent(tmp_path, power_kw):
    (path := tmp_path / "nodes.csv").write_text(f"name;role;power_kw\nWell pump;vibration;{power_kw}\n")
    (node,) = json_lines("provision", "--csv", path, "--region", "EU868", "--check", "--json")
    assert node["settings"]["power_kw"] == "7.5"


def test_a_file_without_an_end_is_refused_by_the_limit():
    assert "limit of 1 MiB" in qapla("provision", "--csv", "/dev/zero", "--region", "EU868", "--check").stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "header row"),
        (b"name,role\n", "lists no node"),
        (b"name,rol\na,soil\n", "the column 'rol'"),
        (b"name,role\na,soil\nA,soil\n", "line 3: an earlier row has the name 'A'"),
        (b"name,role\na,soil\n,soil\n", "line 3: the name is missing"),
        (b"name,role\na,soil,extra\n", "line 2 has a value under no column"),
        (b"name,role,dev_eui\na,soil,7.03E+15\n", "line 2: dev_eui must be 16 hexadecimal digits"),
        (b'name,role\n"a,soil\nb,soil\n', "line 3"),
        (b"name,role,interval_s\na,soil,1.800\n", "not '1.800'"),
        (b"name,role\ns\xfcd,soil\n", "save it as CSV UTF-8"),
        pytest.param(b"name\n" * 300_000, "limit of 1 MiB", id="too large"),
    ],
)
def test_a_fault_in_the_file_is_named_before_any_board_is_asked_for(tmp_path, content, message):
    (tmp_path / "nodes.csv").write_bytes(content)
    printed = refusal("--csv", tmp_path / "nodes.csv", "--region", "EU868")
    assert message in printed
    assert "Plug in" not in printed


def test_a_board_with_nothing_to_test_does_not_pass_the_test(board):
    assert "only a vibration or soil node" in refusal("--port", board.port, "--test")


@pytest.mark.parametrize("link", ["plain", "lorawan"])
def test_a_plots_row_sets_its_probe_on_the_board_and_its_crop_once_it_reports(board, tmp_path, link):
    plan, db = tmp_path / "nodes.csv", tmp_path / "farm.db"
    plan.write_text(
        f"name;role;port;unit;calibration;crop;Root depth\nNorth;soil;{board.port};vwc;900:0,05/2100:0,42;Tomatoes;40cm"
    )
    options = ("--csv", plan, "--region", "EU868", "--link", link)
    assert "pass its database as --db" in refusal(*options)
    (summary,) = json_lines("provision", *options, "--db", db, "--json")
    assert summary["settings"]["calibration"] == "900:0.05/2100:0.42"
    device = summary["settings"]["dev_eui" if link == "lorawan" else "node_id"].lower()
    with Gateway(db) as gateway:
        gateway.take_uplink(Uplink(device, encode(kind="soil")))
        assert tuple(gateway.db.execute("SELECT crop, root_depth_m FROM nodes").fetchone()) == ("tomato", 0.4)


@pytest.mark.parametrize(
    ("column", "row", "message"),
    [
        ("crop", "soil,tomatto", "did you mean tomato"),
        ("crop", "vibration,tomato", "describes a plot"),
        ("unit", "soil,vwc", "needs a calibration"),
        ("depths_cm", "soil,15/30", "only Modbus probes"),
        ("rpm", 'vibration,"1,450"', "such as 1450"),
    ],
)
def test_a_mistake_about_a_machine_or_a_plot_is_named_with_its_line(tmp_path, column, row, message):
    (tmp_path / "nodes.csv").write_text(f"name,role,{column}\nOne,{row}\n")
    refused = refusal("--csv", tmp_path / "nodes.csv", "--region", "EU868", "--check")
    assert "line 2" in refused
    assert message in refused


@pytest.mark.parametrize("gateway_is_here", [True, False])
def test_a_node_is_listed_with_its_block_before_it_reports(board, tmp_path, gateway_is_here):
    plan, db, keys = tmp_path / "nodes.csv", tmp_path / "farm.db", tmp_path / "keys.csv"
    plan.write_text(f'name,role,port,Block,Place\nWell pump,vibration,{board.port},North,"row 3,5"')
    options = ("provision", "--csv", plan, "--region", "EU868")
    assert qapla(*options, *(("--db", db) if gateway_is_here else ("--keys", keys))).exit_code == 0
    if not gateway_is_here:
        assert qapla(*options, "--register", keys, "--db", db).exit_code == 0
    (node,) = json_lines("status", "--db", db, "--json")
    assert (node["name"], node["kind"], node["status"], node["last_seen"]) == (
        "Well pump",
        "vibration",
        "unheard",
        None,
    )
    assert (node["block"], node["place"]) == ("North", "row 3,5")


def test_every_doubtful_plot_of_a_file_is_questioned_at_once(tmp_path):
    (tmp_path / "nodes.csv").write_text("name,role,area,rate\nOne,soil,1.500m2,\nTwo,soil,1ha,2L/h\n")
    arguments = ("--csv", tmp_path / "nodes.csv", "--region", "EU868", "--check")
    refused = refusal(*arguments)
    assert all(text in refused for text in ("line 2: area", "line 3: at that rate", "add --yes"))
    assert qapla("provision", *arguments, "--yes").stdout.count("role=soil") == 2
