"""Runs one job in a process of its own, and reads what it cost. Linux only."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import inputs
from benchmarks.commands.jobs import Job

PATIENCE_S = 120
# A developer's settings, such as PYTHONUNBUFFERED, would change the figures.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "QAPLA"))}
ENVIRONMENT |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A child's peak memory starts from its parent's, so the parent is a bare interpreter.
METER = """
import os, signal, sys
signal.signal(signal.SIGTERM, lambda *_: None)
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
with open("cost", "w") as file:
    print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, file=file)
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


class JobError(Exception):
    """With the last line that the command printed."""


def measure(job: Job, scale: int, installation: Path, shared: Path) -> Cost:
    """`installation` is a virtual environment, and `shared` a folder that keeps the inputs."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, programs = Path(name), installation.absolute() / "bin"
        program, *words = re.sub(r"\{(\d+)\}", lambda number: str(scale * int(number[1])), job.words).split()
        for index, word in enumerate(words):
            if word in inputs.WRITERS:
                (folder / word).symlink_to(inputs.made(word, scale, shared))
            elif word == "farm.db":
                shutil.copy(inputs.database(programs / "python", scale, shared), folder / word)
            elif word in ("BOARD", "NEW_BOARD"):
                words[index] = stack.enter_context(_virtual_board(programs, provisioned=word == "BOARD"))
        if program == "example":
            program, words = "python", ["-c", inputs.example(words[0], scale)]
        elif program == "store":
            program, words = "python", ["-c", inputs.STORE_UPLINKS, *words]
        command = [sys.executable, "-S", "-c", METER, str(programs / program), *words]
        said = _run_until(job.until, command, folder) if job.until else _run(command, folder)
        status, cpu_s, peak_bytes = (folder / "cost").read_text().split()
    if job.until not in said or (int(status) != job.status and not job.until):
        raise JobError(said.strip().rpartition("\n")[2])
    return Cost(float(cpu_s), int(peak_bytes) / 1e6)


def _run(command: list[str], folder: Path) -> str:
    with (folder / "output").open("w") as output:
        done = subprocess.run(
            command,
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
        )
    return done.stderr


def _run_until(text: str, command: list[str], folder: Path) -> str:
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (48, 160))
    said = b""
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True
    ) as meter:
        os.close(terminal)
        try:
            while text.encode() not in said and select.select([screen], [], [], PATIENCE_S)[0]:
                said += os.read(screen, 1 << 16)
        except OSError:
            pass  # It has ended by itself.
        finally:
            os.killpg(meter.pid, signal.SIGTERM)
            os.close(screen)
    return said.decode(errors="replace")


@contextmanager
def _virtual_board(programs: Path, *, provisioned: bool) -> Iterator[str]:
    """Its own time is not counted."""
    command = [str(programs / "qapla"), "virtual-board"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as board:
        try:
            assert board.stdout
            port = board.stdout.readline().strip()
            if provisioned:
                settings = ["--role", "vibration", "--region", "EU868", "--start", "--yes"]
                subprocess.run([programs / "qapla", "provision", "--port", port, *settings], capture_output=True)
            yield port
        finally:
            board.terminate()
