"""The files that the jobs read, made when first needed. `scale` is 1 for a usual size."""

import json
import re
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks import large_database
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump

API_PAGE = Path(__file__).parents[2] / "docs/api.md"
# In each example of that page, the number that sets its size, and the examples that it builds on.
EXAMPLES = {
    "node": ("range(180)", ()),
    "gateway": ("range(180)", ("node",)),
    "engine": ("range(200)", ()),
    "readers": ("arange(4096)", ()),
}
SAMPLES, RATE_HZ = 200_000, 20_000
READINGS, READING_INTERVAL_S, START_S = 26_300, 300, 1_680_000_000
NODES, HOURS = 100, 48
PROBE = "06a1b2c300000001"
# It keeps to docs/api.md, so that every release can make a database of its own.
STORE_UPLINKS = """
import json, sys
from qapla_gateway.gateway import Gateway
with Gateway(sys.argv[2]) as gateway, gateway.batch():
    for topic, body in map(json.loads, open(sys.argv[1])):
        gateway.take_mqtt(topic, body.encode())
"""


def examples() -> dict[str, str]:
    blocks = re.findall(r"```python\n(.*?)```", API_PAGE.read_text(encoding="utf-8"), re.DOTALL)
    return dict(zip(EXAMPLES, blocks, strict=True))


def example(name: str, scale: int) -> str:
    size, before = EXAMPLES[name]
    program = "\n".join(examples()[each] for each in (*before, name))
    if size not in program:
        raise ValueError(f"the example {name} no longer holds {size}")
    return program.replace(size, size.replace("(", f"({scale} * "))


def write_recording(path: Path, scale: int) -> None:
    pump = Pump(seed=23, rate_hz=RATE_HZ, samples=SAMPLES)
    with path.open("w") as file:
        file.write("time_s,acceleration_g\n")
        for part in range(scale):
            times_s = (part * SAMPLES + np.arange(SAMPLES)) / RATE_HZ
            file.writelines(map("{:.5f},{:.5f}\n".format, times_s.tolist(), pump.burst(times_s[0]).tolist()))


def write_soil_log(path: Path, scale: int) -> None:
    plot = Plot(seed=23, start_s=START_S)
    with path.open("w") as file:
        file.write("time,moisture,soil_temperature_c\n")
        for time_s in range(START_S, START_S + scale * READINGS * READING_INTERVAL_S, READING_INTERVAL_S):
            reading, stamp = plot.reading(time_s), datetime.fromtimestamp(time_s, UTC)
            file.write(f"{stamp:%Y-%m-%d %H:%M},{reading.moisture:.3f},{reading.temperature_c:.1f}\n")


def write_uplinks(path: Path, scale: int) -> None:
    now = time.time()
    with path.open("w") as file:
        for hour in range(HOURS):
            for number in range(scale * NODES):
                topic, body = large_database.message(number, hour, now - (HOURS - 1 - hour) * large_database.INTERVAL_S)
                print(json.dumps([topic, body.decode()]), file=file)


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "pump.csv": write_recording,
    "plot.csv": write_soil_log,
    "uplinks.jsonl": write_uplinks,
}


def made(name: str, scale: int, folder: Path) -> Path:
    path = folder / f"{scale}-{name}"
    if not path.exists():
        WRITERS[name](path, scale)
    return path


def database(python: Path, scale: int, folder: Path) -> Path:
    """Written by the installation that will read it."""
    path = folder / f"{scale}{'-'.join(python.parts[1:])}.db"
    if not path.exists():
        subprocess.run([python, "-c", STORE_UPLINKS, made("uplinks.jsonl", scale, folder), path], check=True)
    return path
