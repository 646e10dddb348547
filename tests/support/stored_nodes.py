"""What nodes keep in flash. `python -m tests.support.stored_nodes [RELEASE]` describes it anew, and samples it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from qapla_device.core import ffi, lib
from tests.support.checkpoints import split
from tests.support.needs import ROOT, program
from tests.support.network import HEALTHY, HOUR, Network, commission, feed

FOLDER = ROOT / "tests/device/node/stored"
STORED_TYPES = {
    "vibration": (
        "sense/vibration/vibration_internal.h",
        [
            "watch_state",
            "qapla_bands",
            "qapla_memory",
            "qapla_healthy_snapshots",
            "qapla_transformer_state",
            "qapla_practice",
            "qapla_own_lines",
            "qapla_errors",
        ],
    ),
    "soil": (
        "sense/soil/soil_internal.h",
        ["soil_history", "soil_tracking", "soil_levels", "forecaster_progress", "soil_likeness"],
    ),
    "journal": ("node/journal_internal.h", ["qapla_journal"]),
}
SOIL_HOURS = 10 * 24


def description(name: str) -> Path:
    return FOLDER / f"{name}.txt"


def moisture_at(hour):
    """Watered every third day."""
    return 30 - hour % 72 / 12


def _members(source, type_name):
    """Offsets, types and names, as the compiler lays them out."""
    code = f'#include "{source}"\nstruct sample {{ {type_name} stored; }};\nchar bytes[sizeof(struct sample)];'
    options = ["-xc", "-", "-fsyntax-only", "-Xclang", "-fdump-record-layouts", f"-I{ROOT / 'device/core'}"]
    dump = subprocess.run([program("clang-22"), *options], input=code, capture_output=True, text=True, check=True)
    members = dump.stdout.partition("| struct sample\n")[2].partition("\n\n")[0]
    # A result is worked out anew, not stored, so only its place is kept.
    members = re.sub(r"(\| {5}qapla_\w+_result \w+\n)(.*\| {7}.*\n)+", r"\1", members)
    return re.sub(r"( |::)\((unnamed|anonymous) at [^)]*\)", "", members)


def layout(name):
    """Every stored struct, the enums in them, and for a learner its parts."""
    source, roots = STORED_TYPES[name]
    types, parts = list(roots), []
    for type_name in types:  # The compiler does not open arrays, so their elements join the list.
        parts.append(_members(source, type_name))
        for element in re.findall(r"\| +(\w+)\[", parts[-1]):
            if element not in types and not re.fullmatch(r"float|char|_Bool|u?int\d+_t", element):
                types.append(element)
    for word in sorted(set(re.findall(r"\| +(\w+)", "".join(parts))) & set(ffi.list_types()[0])):
        if ffi.typeof(word).kind == "enum":
            parts += [f"{value} {constant}" for value, constant in sorted(ffi.typeof(word).elements.items())]
    if name != "journal":
        stored = split(Network().node(name).learned_bytes())
        parts += [f"part {part.tag}, version {part.version}: {len(part.content)} bytes" for part in stored]
    return "\n".join(parts) + "\n"


def _trained_flash(role):
    node = Network("plain").node(role)
    if role == "vibration":
        feed(commission(node), 100)
    else:
        for hour in range(SOIL_HOURS):
            node.read_soil(hour * HOUR, moisture_at(hour), 15)
    # One checkpoint is enough, and keeps the file small.
    node.host.flash[lib.QAPLA_CHECKPOINT_FIRST_SECTOR * lib.QAPLA_FLASH_SECTOR_BYTES :] = 0xFF
    feed(node, 1) if role == "vibration" else node.read_soil(SOIL_HOURS * HOUR, moisture_at(SOIL_HOURS), 15)
    node.save()
    return node.host.flash


def add_samples(release):
    """A sample that exists is never replaced."""
    for role, extras in (("soil", {}), ("vibration", {"bursts": HEALTHY})):
        with (FOLDER / f"{role}-{release}.npz").open("xb") as file:
            np.savez_compressed(file, flash=_trained_flash(role), **extras)


if __name__ == "__main__":
    for stored_name in STORED_TYPES:
        description(stored_name).write_text(layout(stored_name))
    if sys.argv[1:]:
        add_samples(sys.argv[1])
