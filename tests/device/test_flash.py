import csv
import functools
import hashlib
import json
import operator
import random
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

from qapla_device import ports
from qapla_device.errors import DeviceError
from qapla_device.flash import flash_board
from qapla_device.flash_image import read_image
from release.flash_page import write_page
from tests.support.bootloader import ESP32_C3, Bootloader
from tests.support.command import qapla
from tests.support.needs import ROOT

NODE_ADDRESS, NODE_BYTES = 0x100000, 0x300000


def program(segment):
    """Espressif's image format, with one segment."""
    header = struct.pack("<BBBBI", 0xE9, 1, 2, 0x2F, 0x40378000) + struct.pack("<B3xHBHH4xB", 0xEE, 9, 0, 0, 99, 1)
    body = header + struct.pack("<II", 0x3C000020, len(segment)) + segment
    body += bytes(-(len(body) + 1) % 16) + bytes([functools.reduce(operator.xor, segment, 0xEF)])
    return body + hashlib.sha256(body).digest()


def image_bytes(board="xiao-esp32s3", psram_mb=8, magic=b"qapla-1"):
    entries = [(0, 0x10000, 0xF0000, b"factory"), (0x51, NODE_ADDRESS, NODE_BYTES, b"node")]
    table = b"".join(struct.pack("<2sBxII16s4x", b"\xaa\x50", *entry) for entry in entries)
    table += b"\xeb\xeb" + b"\xff" * 14 + hashlib.md5(table).digest()
    description = struct.pack("<I12x32s208x", 0xABCD5432, b"1.2.3")
    label = struct.pack("<8s32sI", magic, board.encode(), psram_mb << 20)
    application = program(description + label + random.Random(0).randbytes(20_000))
    return program(b"boot" * 64).ljust(0x8000, b"\xff") + table.ljust(0x8000, b"\xff") + application


@pytest.fixture(autouse=True)
def built_images(tmp_path, monkeypatch):
    """Also hides this computer's own ports."""
    monkeypatch.chdir(tmp_path)
    plug_in(monkeypatch)
    (tmp_path / "dist").mkdir()
    for board, psram_mb in (("xiao-esp32s3", 8), ("t3-s3", 2), ("devkitc-1", 8)):
        (tmp_path / f"dist/qapla-{board}.bin").write_bytes(image_bytes(board, psram_mb))


def plug_in(monkeypatch, *boards):
    listed = [SimpleNamespace(device="modem", vid=0x1199)]
    listed += [SimpleNamespace(device=board.port, vid=0x303A) for board in boards]
    monkeypatch.setattr(ports, "comports", lambda: listed)


def assert_refused(result, board, words):
    assert result.exit_code == 1
    assert words in result.stderr
    assert board.flash == b"\x5a" * len(board.flash)
    serial.Serial(board.port, exclusive=True).close()


@pytest.mark.parametrize(("name", "psram_mb", "flash_mb"), [("xiao-esp32s3", 8, 8), ("t3-s3", 2, 4)])
def test_the_board_is_found_and_gets_its_own_image_and_keeps_its_keys(monkeypatch, name, psram_mb, flash_mb):
    with Bootloader(psram_mb, flash_mb) as board:
        plug_in(monkeypatch, board)
        result = qapla("flash")
    assert f"Wrote firmware 1.2.3 for {name}" in result.stdout
    assert board.flash.startswith(image_bytes(name, psram_mb))
    assert set(board.flash[NODE_ADDRESS:]) == {0x5A}
    assert board.restarted


@pytest.mark.parametrize("flash_mb", [8, 16])
def test_a_board_with_the_reference_boards_chip_is_named_once(flash_mb):
    with Bootloader(8, flash_mb) as board:
        assert_refused(qapla("flash", "--port", board.port, "--board", "devkit"), board, "only for devkitc-1, t3-s3")
        for naming in (["--board", "devkitc-1"], []):
            assert "for devkitc-1" in qapla("flash", "--port", board.port, *naming).stdout
    assert board.flash.startswith(image_bytes("devkitc-1"))


def test_a_person_is_asked_which_of_two_boards_a_new_chip_is_on_and_only_once():
    images, asked = [read_image(path) for path in sorted(Path("dist").iterdir())], []
    with Bootloader(8, 8) as board:
        for _ in range(2):
            image = flash_board(board.port, images, ask=lambda boards: asked.append(boards) or "devkitc-1")
            assert image.board == "devkitc-1"
    assert asked == [["devkitc-1", "xiao-esp32s3"]]


def test_the_images_that_came_with_qapla_are_used_where_none_was_built(monkeypatch):
    monkeypatch.setattr("qapla_cli.commands.flash.IMAGE_FOLDERS", (Path("dist"), Path("dist").rename("packaged")))
    with Bootloader(2, 4) as board:
        assert "for t3-s3" in qapla("flash", "--port", board.port).stdout


def test_the_flash_page_offers_every_image_and_erases_nothing_unasked(tmp_path):
    write_page(tmp_path / "page", sorted(Path("dist").iterdir()))
    names = re.findall(r'manifest="(.*?)"', (tmp_path / "page/index.html").read_text())
    assert len(names) == 3
    for manifest in (json.loads((tmp_path / "page" / name).read_text()) for name in names):
        (part,) = manifest["builds"][0]["parts"]
        assert manifest["new_install_prompt_erase"] is True
        assert part["offset"] + (tmp_path / "page" / part["path"]).stat().st_size <= NODE_ADDRESS


def test_erase_blanks_the_node():
    with Bootloader() as board:
        assert qapla("flash", "--port", board.port, "--erase").exit_code == 0
    assert board.flash.startswith(image_bytes())
    assert set(board.flash[NODE_ADDRESS : NODE_ADDRESS + NODE_BYTES]) == {0xFF}


def test_silence_gets_a_plain_message_and_a_retry_in_the_same_process_works():
    with Bootloader() as board:
        board.connected = False
        assert_refused(qapla("flash", "--port", board.port), board, "No board answers")
        board.connected = True
        assert qapla("flash", "--port", board.port).exit_code == 0
    assert board.flash.startswith(image_bytes())


def test_a_failure_in_mid_write_keeps_the_keys_and_can_be_retried():
    with Bootloader() as board:
        board.failing_blocks = True
        assert "Flashing the board" in qapla("flash", "--port", board.port).stderr
        board.failing_blocks = False
        assert qapla("flash", "--port", board.port).exit_code == 0
    assert board.flash.startswith(image_bytes())
    assert set(board.flash[NODE_ADDRESS:]) == {0x5A}


@pytest.mark.parametrize(
    ("traits", "arguments", "words"),
    [
        ({"chip_id": ESP32_C3}, [], "has an ESP32-C3"),
        ({"psram_mb": 0}, [], "reports no PSRAM"),
        ({"psram_mb": 2}, ["dist/qapla-xiao-esp32s3.bin"], "2 MB of PSRAM, but xiao-esp32s3 needs 8 MB"),
        ({"flash_mb": 2}, [], "flash is 2MB"),
        ({}, ["--no-check-psram"], "Name the image"),
    ],
)
def test_an_unsuitable_board_is_left_untouched(traits, arguments, words):
    with Bootloader(**traits) as board:
        assert_refused(qapla("flash", "--port", board.port, "--erase", *arguments), board, words)


def test_psram_outside_the_chip_can_be_vouched_for():
    with Bootloader(psram_mb=0) as board:
        assert qapla("flash", "dist/qapla-t3-s3.bin", "--port", board.port, "--no-check-psram").exit_code == 0
    assert board.flash.startswith(image_bytes("t3-s3", 2))


def test_nothing_is_guessed_about_ports_or_images(monkeypatch):
    assert "No board is on USB" in qapla("flash").stderr
    assert "missing: there is no such port" in qapla("flash", "--port", "missing").stderr
    with Bootloader() as first, Bootloader() as second:
        plug_in(monkeypatch, first, second)
        assert_refused(qapla("flash"), first, "Choose one with --port")
    monkeypatch.chdir("dist")
    assert "make firmware" in qapla("flash").stderr


def test_a_cut_damaged_or_foreign_file_is_refused(tmp_path):
    good, generator = image_bytes(), random.Random(1)
    checked = [*range(len(program(b"boot" * 64))), *range(0x8000, 0x8060), *range(0x10000, 0x10200), len(good) - 1]
    flipped = [good[:at] + bytes([good[at] ^ 1 << generator.randrange(8)]) + good[at + 1 :] for at in checked]
    cut = [good[: generator.randrange(len(good))] for _ in range(50)]
    path = tmp_path / "image.bin"
    for content in [b"", good[0x10000:], image_bytes(magic=b"other"), *flipped, *cut]:
        path.write_bytes(content)
        with pytest.raises(DeviceError, match="not a whole qapla image"):
            read_image(path)


def test_a_dump_of_another_node_is_refused(tmp_path):
    (tmp_path / "dump.bin").write_bytes(image_bytes().ljust(NODE_ADDRESS + 1, b"\xff"))
    assert "would overwrite the node's keys" in qapla("flash", "dump.bin").stderr


def test_the_node_partition_stays_where_nodes_in_the_field_have_it():
    rows = csv.reader((ROOT / "device/esp32s3/partitions.csv").read_text().splitlines())
    places = {row[0]: (int(row[3], 0), int(row[4], 0)) for row in rows if not row[0].startswith("#")}
    assert places["node"] == (NODE_ADDRESS, NODE_BYTES)
