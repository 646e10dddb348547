"""Reports from a newer node, and fields that are added later."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.wire.generate import generated_files
from qapla_gateway.wire.report import PARTS, STATE_CODES
from qapla_gateway.wire.sections import Phase
from tests.support.farm import Farm, chirpstack
from tests.support.needs import ROOT, program
from tests.support.wire import VECTORS, decoded
from tests.wire.test_codec import decode_uplinks, run_codec

TAGS = {part.section.tag: part for part in PARTS if part.section}
LAST_STATE = 15


def with_codes(frame, kind=None, state=None):
    first = frame[0] if kind is None else frame[0] & 0b11100111 | kind << 3
    return bytes([first, frame[1] if state is None else frame[1] & 15 | state << 4]) + frame[2:]


def section(tag, body):
    return bytes([tag << 4 | len(body)]) + body if tag < 15 else bytes([0xF1 + len(body), tag]) + body


def from_a_newer_node(vector, rng):
    """The vector's frame with unknown things in it, and what must still be decoded."""
    frame, expected = bytes.fromhex(vector["hex"]), dict(vector["report"])
    newer, tail = frame[:9], frame[9:]
    if rng.random() < 0.3:
        newer = with_codes(newer, state=rng.choice(sorted(set(range(16)) - STATE_CODES[expected["kind"]])))
        expected["state"] = "unknown"
    elif rng.random() < 0.3:
        newer = with_codes(newer, kind=rng.choice([2, 3]))
        del expected[expected["kind"]]
        expected["kind"] = "unknown"
    while tail:
        tag, length = divmod(tail[0], 16)
        body, tail = tail[1 : 1 + length], tail[1 + length :]
        if tag == 4:
            body = bytes([rng.randrange(len(Phase), 256)]) + body[1:]
            expected["learning"] = expected["learning"] | {"phase": "unknown"}
        if tag < 15 and length >= TAGS[tag].layout.size_bytes:
            body += rng.randbytes(rng.randint(0, min(15 - length, 4)))
        unknown_tag = rng.choice([each for each in range(40) if each not in TAGS and each != 15])
        newer += section(unknown_tag, rng.randbytes(rng.randrange(15))) + bytes([tag << 4 | len(body)]) + body
    return newer, expected


def test_nothing_unknown_costs_the_rest_in_python_or_in_the_codec():
    rng = random.Random(0)
    frames, expected = zip(*(from_a_newer_node(vector, rng) for vector in VECTORS["reports"] * 200), strict=True)
    assert tuple(map(decoded, frames)) == expected
    assert tuple(result["data"] for result in decode_uplinks(frames)) == expected


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    with closing(farm.gateway):
        yield farm


def take(farm, frame):
    farm.clock.now += 60
    farm.gateway.take_mqtt(*chirpstack(frame, time=farm.clock.now))
    (node,) = FleetDatabase(farm.path).fleet(farm.clock.now).nodes
    assert node.assessment.story
    return node.assessment


def test_every_kind_and_state_is_stored_and_an_unknown_state_needs_attention(farm):
    for kind in range(4):
        for state in range(16):
            assessment = take(farm, with_codes(farm.frame(episode=state % 4), kind, state))
            assert assessment.needs_attention or farm.node()["state"] != "unknown"
    assert farm.counters() == {"stored": 64}


@pytest.mark.parametrize(("kind", "alarm"), [("vibration", "alarm"), ("soil", "water_now")])
@pytest.mark.parametrize("heard", [True, False])
def test_an_unknown_state_neither_ends_nor_hides_an_alarm(farm, kind, alarm, heard):
    farm.report(kind=kind, state=alarm if heard else "normal", episode=int(heard))
    for _ in range(2):
        assert take(farm, with_codes(farm.frame(kind=kind, episode=1), state=LAST_STATE)).status.name == alarm
    assert sorted(farm.alerts()) == sorted([("pump-1", alarm, "raised"), ("pump-1", "unknown_state", "raised")])
    assert take(farm, farm.frame(kind=kind, episode=1)).status.name == "normal"
    assert farm.node()["open_alerts"] == ""


def test_the_generated_files_are_up_to_date():
    assert [path for path, text in generated_files(ROOT).items() if path.read_text(encoding="utf-8") != text] == []


ENCODE = """#include <stdio.h>
#include "wire/report.h"
int main(void) {
    qapla_report report = {.state = QAPLA_STATE_NORMAL, .sections = 1u << 31, .trial = {.depth_cm = 12, .tilt = 5}};
    uint8_t frame[QAPLA_REPORT_MAX_BYTES];
    fwrite(frame, 1, qapla_report_pack(&report, frame, sizeof frame, &(uint32_t){0}), stdout);
}"""
TRIAL = """@dataclass(slots=True)
class Trial:
    depth_cm: Annotated[float | None, Log(8, 4, 24), Entity("Depth", "cm")]
    tilt: Annotated[int | None, Count(3)] = None


"""
EXPORT = """import sys
from qapla_gateway import export, home_assistant
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Uplink
with Gateway("farm.db") as gateway:
    for number, frame in enumerate(sys.argv[1:]):
        gateway.take_uplink(Uplink(f"new-{number}", bytes.fromhex(frame)))
    for view in ("fleet", "readings"):
        print([(row["depth_cm"], row["tilt"]) for row in export.select(gateway.db, view)])
print(home_assistant.ENTITIES["depth_cm"][2]["unit_of_measurement"])
"""


def test_a_section_added_as_the_manual_says_reaches_the_export_and_the_codec(farm, tmp_path):
    def run(*command):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(["gateway", *sys.path])}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout

    def insert_before(name, anchor, text):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(anchor, text + anchor, 1))

    for folder in ("gateway", "device/core/wire", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    python = sys.executable, "-S"  # Without the hook of an editable install, which would outrank the copy.
    report_py = "gateway/qapla_gateway/wire/report.py"
    insert_before(report_py, "@dataclass(slots=True)\nclass Report:", TRIAL)
    insert_before(report_py, "\n\n# After three bits", "    trial: Annotated[Trial | None, Section(32)] = None\n")
    insert_before("device/core/wire/report.h", "} qapla_report;", "struct { float depth_cm; int tilt; } trial;")
    run(*python, "-m", "qapla_gateway.wire.generate")

    (tmp_path / "main.c").write_text(ENCODE)
    sources = [f"device/core/wire/{name}.c" for name in ("report", "bits", "numbers")]
    run(program("cc"), "-Idevice/core", f"-I{ROOT}/device/core", "main.c", *sources, "-lm")
    whole = run("./a.out")
    older = whole[:9] + section(32, whole[11:12])
    exported = run(*python, "-c", EXPORT, whole.hex(), older.hex()).decode().splitlines()
    assert exported == ["[(12.0, 5), (12.0, None)]"] * 2 + ["cm"]
    uplinks = [{"bytes": list(frame), "fPort": 113} for frame in (whole, older)]
    results = run_codec("decodeUplink", uplinks, tmp_path)
    assert [each["data"]["trial"] for each in results] == [{"depth_cm": 12, "tilt": tilt} for tilt in (5, None)]
