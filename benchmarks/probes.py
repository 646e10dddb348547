"""What it costs the real daemon to learn many bought probes, fed through mosquitto. Needs Linux."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click

from benchmarks.gateway_catch_up import cpu_s, subscribe_and_leave
from benchmarks.mosquitto import Mosquitto
from qapla_cli.farm import bought_probe, layout
from qapla_cli.farm.network_server import Message
from qapla_gateway.actions import Actions
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.store.database import open_reader, open_writer


def hourly_uplinks(database: Path, probes: int, days: float) -> list[Message]:
    """Adds the probes, too."""
    published: list[Message] = []
    end = layout.START + days * DAY_S
    with Actions(database).together() as actions:
        for index in range(probes):
            probe, device = layout.build_probe(index, 0, "chirpstack", published, HOUR_S)
            device.shift_s = time.time() - end
            probe.run_until(end)
            actions.add_probe(device.eui, bought_probe.MODEL)
    return sorted(published, key=lambda message: message.time)


@click.command()
@click.option("--probes", default=500, show_default=True)
@click.option("--days", default=8.0, show_default=True, help="At a reading an hour.")
def main(probes: int, days: float) -> None:
    """The last line is JSON."""
    # Not in /tmp, which may be memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir=".") as name, Mosquitto(folder := Path(name).absolute()) as broker:
        database, settings = folder / "farm.db", folder / "gateway.toml"
        open_writer(database, create=True).close()
        settings.write_text(f'[mqtt.barn]\nurl = "{broker.url}"\nclient_id = "probes"')
        uplinks = hourly_uplinks(database, probes, days)
        subscribe_and_leave(broker, "probes")
        broker.publish((message.topic, message.body) for message in uplinks)
        command = [sys.executable, "-m", "qapla_gateway", "--db", str(database), "--config", str(settings)]
        with closing(open_reader(database)) as db, subprocess.Popen(command) as daemon:
            try:
                while db.execute("SELECT total(messages) FROM counters").fetchone()[0] < len(uplinks):
                    if daemon.poll() is not None:
                        raise click.ClickException("the daemon ended")
                    time.sleep(0.5)
                used_s = cpu_s(daemon.pid)
                peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[0])
            finally:
                daemon.terminate()
            figures = {
                "probes": probes,
                "readings": db.execute("SELECT count(*) FROM reports").fetchone()[0],
                "have_learned": db.execute("SELECT count(*) FROM nodes WHERE state != 'learning'").fetchone()[0],
                "peak_mb": round(peak_kib * 1024 / 1e6),
                "cpu_ms_each_reading": round(used_s / len(uplinks) * 1e3, 2),
                "stored_kb_each_probe": round(
                    db.execute("SELECT total(length(content)) FROM probe_nodes").fetchone()[0] / probes / 1e3
                ),
            }
    click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
