"""How quickly the real `qapla monitor` answers on a large fleet, watched through a pseudo-terminal. Linux only.

Each figure comes as time on the wall and as the monitor's own processor time, which a busy machine spoils less.
"""

import json
import os
import pty
import select
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import large_database
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Uplink
from qapla_gateway.wire.report import SEQUENCE_MODULUS

ROWS, COLUMNS = 48, 160
ROUNDS = 5
IDLE_S = 30
PATIENCE_S = 60
ALARMED_PUMP = 6  # Any frame of this node of the large database is an alarm.
TARGETS = {"first_screen_s": 2.0, "slowest_key_s": 0.1, "new_alarm_s": 2.0, "idle_share_of_core": 0.05}
# One round: what is pressed, its bytes, and text that the screen draws only in answer to it.
# Escape comes as the kitty protocol sends it. Textual holds a bare one for 0.1 s, in case a sequence follows.
KEYS = (
    ("down", "\x1b[B", "▌"),
    ("page down", "\x1b[6~", "▌"),
    ("end", "G", "▌"),
    ("open a node", "\r", "Alerts and commands"),
    ("time range", "t", " · "),
    ("learning", "3", "Error"),
    ("alerts", "4", "Raised"),
    ("fleet", "1", "Trend"),
    ("sort menu", "s", "Sort by"),
    ("sort by name", "2", "Name▾"),
    ("search box", "/", "state or id"),
    ("search", "7", "showing"),
    ("leave the box", "\r", "Filter"),
    ("escape", "\x1b[27u", "▌"),
    ("sort menu", "s", "Sort by"),
    ("sort by state", "1", "State▾"),
)


class Cost(NamedTuple):
    wall: float
    cpu: float


class Terminal:
    def __init__(self, descriptor: int, process_id: int) -> None:
        self._descriptor, self._process_id = descriptor, process_id

    def cpu_s(self) -> float:
        threads = Path(f"/proc/{self._process_id}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def press(self, keys: str) -> None:
        os.write(self._descriptor, keys.encode())

    def read(self, timeout_s: float) -> bytes:
        ready, _, _ = select.select([self._descriptor], [], [], max(0, timeout_s))
        return os.read(self._descriptor, 1 << 16) if ready else b""

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.read(end - time.monotonic())

    def cost_until(self, text: str, cause: Callable[[], object] = lambda: None) -> Cost:
        cpu_s, start, seen = self.cpu_s(), time.monotonic(), b""
        cause()
        while text.encode() not in seen:
            if time.monotonic() - start > PATIENCE_S:
                raise click.ClickException(f"the monitor never drew {text!r}")
            seen += self.read(1)
        return Cost(time.monotonic() - start, self.cpu_s() - cpu_s)


@contextmanager
def running_monitor(path: Path) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    command = [sys.executable, "-m", "qapla_cli", "monitor", "--db", str(path)]
    environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            yield Terminal(ours, process.pid)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def report(gateway: Gateway, number: int, *, like: int) -> None:
    device = large_database.device_id(number)
    (sequence,) = gateway.db.execute("SELECT sequence FROM nodes WHERE node = ?", [device]).fetchone()
    gateway.take_uplink(Uplink(device, large_database.frame(like, (sequence + 1) % SEQUENCE_MODULUS)), "mqtt")


def measure_keys(terminal: Terminal) -> dict[str, Cost]:
    """Each key's median."""
    costs: dict[str, list[Cost]] = {}
    for name, keys, answer in KEYS * ROUNDS:
        terminal.rest(0.5)
        costs.setdefault(name, []).append(terminal.cost_until(answer, partial(terminal.press, keys)))
    return {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}


def measure_alarms(terminal: Terminal, gateway: Gateway) -> Cost:
    """The slowest, from before the gateway's commit to the node's name on the screen."""
    costs = []
    for number in range(900, 900 + 2 * ROUNDS, 2):
        terminal.rest(1.1)
        costs.append(terminal.cost_until(f"pump-{number}", partial(report, gateway, number, like=ALARMED_PUMP)))
        report(gateway, number, like=number)
    return max(costs)


def measure_idle(terminal: Terminal, gateway: Gateway, nodes: int) -> Cost:
    """No key is pressed, while every node reports once an hour."""
    terminal.rest(5)
    gap_s = large_database.INTERVAL_S / nodes
    cpu_s, start = terminal.cpu_s(), time.monotonic()
    for count in range(round(IDLE_S / gap_s) + 1):
        number = count * 7919 % nodes
        report(gateway, number, like=number)
        terminal.rest(gap_s)
    share = (terminal.cpu_s() - cpu_s) / (time.monotonic() - start)
    return Cost(share, share)


@click.command()
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    """Measure on the database at PATH, which is built if it is missing and gains some reports."""
    if not path.exists():
        large_database.build(path, nodes=10_000, reports=10_000_000)
    with Gateway(path) as gateway, running_monitor(path) as terminal:
        first_screen = terminal.cost_until("▌")._replace(cpu=terminal.cpu_s())
        nodes, reports = gateway.db.execute("SELECT count(*), (SELECT max(id) FROM reports) FROM nodes").fetchone()
        keys = measure_keys(terminal)
        slowest_key = Cost(*map(max, zip(*keys.values(), strict=True)))
        costs = first_screen, slowest_key, measure_alarms(terminal, gateway), measure_idle(terminal, gateway, nodes)
    for name, cost in keys.items():
        click.echo(f"{name:14} {cost.wall * 1000:5.0f} ms, {cost.cpu * 1000:4.0f} ms of processor", err=True)
    figures = {
        name: {"wall": round(cost.wall, 3), "cpu": round(cost.cpu, 3), "share_of_target": round(cost.wall / target, 2)}
        for (name, target), cost in zip(TARGETS.items(), costs, strict=True)
    }
    click.echo(json.dumps({"nodes": nodes, "reports": reports, "load_average": round(os.getloadavg()[0], 1)} | figures))


if __name__ == "__main__":
    main()
