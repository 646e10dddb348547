"""A made-up fleet with a long history, for the benchmarks of the gateway and the monitor.

Each node's newest report goes through the gateway. The older ones are copies of it made in SQL, with their own time,
sequence number and reading, since ten million real ones would take a quarter of an hour.
"""

import base64
import json
import math
import time
from datetime import UTC, datetime
from pathlib import Path

import click

from qapla_device.core import ffi, lib
from qapla_gateway.gateway import Gateway
from qapla_gateway.store.columns import TREND_POINT, TREND_POINTS
from qapla_gateway.store.transaction import Transaction
from qapla_gateway.wire import LORAWAN_PORT
from qapla_gateway.wire.report import MAX_BYTES, SEQUENCE_MODULUS

INTERVAL_S = 3600
APPLICATION = "22222222-2222-4222-8222-222222222222"


def device_id(number: int) -> str:
    return f"02a1b2c3{number:08x}"


def frame(number: int, sequence: int) -> bytes:
    """Even nodes are pumps and odd ones plots. One in 500 needs attention, and every fourth report has all detail."""
    is_soil, troubled = number % 2, number % 1000 in (6, 7)
    trouble = lib.QAPLA_STATE_WATER_NOW if is_soil else lib.QAPLA_STATE_ALARM
    swing = math.sin(number + sequence / 4)
    report = ffi.new("qapla_report *")
    report.kind, report.state = is_soil, trouble if troubled else lib.QAPLA_STATE_NORMAL
    report.sequence, report.next_within_s, report.battery_v = sequence, INTERVAL_S, 3.9
    report.vibration = [True, 7200, 0.08, 3 if troubled else 0.4 + 0.1 * swing]
    report.soil = [26 + 3 * swing, False, 0 if troubled else 40 + number % 100]
    report.forecast = [[23, 24, 25], [20, 22, 24], 30, 160]
    report.plot = [32, 20, 14, 90_000, False]
    report.learning = [lib.QAPLA_PHASE_ADAPTING, 1, 0.8, 20 * sequence]
    report.health = [[0, 2, 0], 2, 6.5, 600, 0]
    report.usage = [sequence / 2, sequence // 24]
    if (number + sequence) % 4 == 0 or sequence % 1000 == 999:
        own = lib.QAPLA_SECTION_FORECAST | lib.QAPLA_SECTION_PLOT if is_soil else lib.QAPLA_SECTION_USAGE
        report.sections = own | lib.QAPLA_SECTION_LEARNING | lib.QAPLA_SECTION_HEALTH
    encoded = ffi.new("uint8_t[]", MAX_BYTES)
    return bytes(ffi.buffer(encoded, lib.qapla_report_pack(report, encoded, MAX_BYTES, ffi.new("uint32_t *"))))


def message(number: int, sequence: int, unix_s: float) -> tuple[str, bytes]:
    """An uplink with every field that ChirpStack sends, heard by one radio gateway."""
    stamp = datetime.fromtimestamp(unix_s, UTC).isoformat()
    device = {
        **dict.fromkeys(("tenantId", "applicationId", "deviceProfileId"), APPLICATION),
        "tenantName": "Example farm",
        "applicationName": "qapla",
        "deviceProfileName": "qapla-node",
        "deviceName": f"{'plot' if number % 2 else 'pump'}-{number}",
        "devEui": device_id(number),
        "deviceClassEnabled": "CLASS_A",
        "tags": {},
    }
    reception = {"gatewayId": "02aa00fffe000001", "uplinkId": 40211, "nsTime": stamp, "rssi": -80 - number % 40}
    modulation = {"lora": {"bandwidth": 125_000, "spreadingFactor": 9, "codeRate": "CR_4_5"}}
    event = {
        "deduplicationId": APPLICATION,
        "time": stamp,
        "deviceInfo": device,
        "devAddr": "01ab23cd",
        "adr": True,
        "dr": 3,
        "fCnt": sequence,
        "fPort": LORAWAN_PORT,
        "confirmed": False,
        "data": base64.b64encode(frame(number, sequence)).decode(),
        "rxInfo": [
            reception | {"snr": 7.5, "channel": 1, "location": {}, "context": "Gis8TQ==", "crcStatus": "CRC_OK"}
        ],
        "txInfo": {"frequency": 868_300_000, "modulation": modulation},
        "regionConfigId": "eu868",
    }
    return f"application/{APPLICATION}/device/{device_id(number)}/event/up", json.dumps(event).encode()


def build(path: Path, nodes: int, reports: int, end: float | None = None) -> None:
    """Every node has `reports // nodes` hourly reports. The last is numbered 999 and dated `end`, by default now."""
    end = time.time() if end is None else end
    with Gateway(path) as gateway:
        gateway.db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        with gateway.batch() as tx:
            for number in range(nodes):
                gateway.take_mqtt(*message(number, 999, end))
            _add_history(tx, reports // nodes)
        gateway.db.execute("PRAGMA journal_mode = WAL")


def _add_history(tx: Transaction, rounds: int) -> None:
    """Hour by hour, so that a node's rows lie as far apart on disk as they would in the field."""
    columns = [column["name"] for column in tx.rows("PRAGMA table_info(reports)") if column["name"] != "id"]
    swing = "(0.8 + (node_id + ?1) * 7 % 24 / 60.0)"
    changed = {
        "time": f"time - ?1 * {INTERVAL_S}",
        "source_time": f"source_time - ?1 * {INTERVAL_S}",
        "sequence": f"(sequence - ?1) & {SEQUENCE_MODULUS - 1}",
        "score": f"score * {swing}",
        "moisture": f"moisture * {swing}",
    }
    index = tx.value("SELECT sql FROM sqlite_master WHERE name = 'reports_by_node'")
    tx.run("DROP INDEX reports_by_node")
    tx.run("CREATE TEMP TABLE newest AS SELECT * FROM reports")
    tx.run("DELETE FROM reports")
    values = ", ".join(changed.get(column, column) for column in columns)
    for hours_ago in reversed(range(rounds)):
        tx.run(f"INSERT INTO reports ({', '.join(columns)}) SELECT {values} FROM newest", hours_ago)
    tx.run(index)
    recent = "SELECT coalesce(score, moisture) FROM reports WHERE node_id = ? ORDER BY time DESC LIMIT ?"
    for node in tx.rows("SELECT id, first_seen FROM nodes"):
        trend = b"".join(TREND_POINT.pack(value) for (value,) in reversed(tx.rows(recent, node["id"], TREND_POINTS)))
        first_seen = node["first_seen"] - (rounds - 1) * INTERVAL_S
        tx.update_node(node["id"], trend=trend, received=rounds, first_seen=first_seen)


@click.command()
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--nodes", default=10_000, show_default=True)
@click.option("--reports", default=10_000_000, show_default=True)
def main(path: Path, nodes: int, reports: int) -> None:
    """Build the database at PATH."""
    if path.exists():
        raise click.UsageError(f"{path} exists already")
    build(path, nodes, reports)


if __name__ == "__main__":
    main()
