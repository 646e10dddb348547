"""Builds the guest program and the counter from Debian's packages, into build/xtensa."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DEVICE = ROOT / "device"
CORE = DEVICE / "core"
BUILD = ROOT / "build" / "xtensa"

PROGRAMS = ("clang-22", "llc-22", "llvm-mc-22", "llvm-nm-22", "xtensa-lx106-elf-ld", "qemu-xtensa", "cc")
PACKAGES = "clang-22 llvm-22 binutils-xtensa-lx106 qemu-user build-essential"

# The ESP32-S3's scalar features, less mul32high, which qemu's model of the processor lacks.
FEATURES = "density fp loop mac16 windowed bool sext nsa mul16 mul32 s32c1i threadptr div32 minmax clamps exception"
COMPILE = (
    *("clang-22", "--target=xtensa-none-elf", "-std=c11", "-O2", "-ffreestanding", "-Wall", "-Werror"),
    *(f"-I{CORE}", f"-I{DEVICE}", f"-I{HERE / 'guest' / 'include'}"),
    *(word for feature in FEATURES.split() for word in ("-Xclang", "-target-feature", "-Xclang", f"+{feature}")),
)
# Loop strength reduction makes offsets that this back end cannot select.
GENERATE = ("llc-22", "-O2", "-disable-lsr")


def require_programs() -> None:
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        raise SystemExit(f"{', '.join(missing)} not found. On Debian: apt install {PACKAGES}")


def run(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def cached(command: Sequence[str | Path], text: str = "") -> Path:
    """The file that `command -o FILE` makes. It is named for its recipe, and appears whole or not at all."""
    product = BUILD / hashlib.sha256(repr((command, text)).encode()).hexdigest()[:24]
    if not product.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=BUILD) as folder:
            run(*command, "-o", Path(folder, "product"), text=text)
            Path(folder, "product").replace(product)
    return product


def without_constant_tables(code: str) -> str:
    """The back end turns a choice between two float constants into a table, and then cannot address it. A fence hides
    one of the constants, and costs no instruction."""
    code = re.sub(r"= uitofp (?:nneg )?i1 (%\S+) to float", r"= select i1 \1, float 1.0, float 0.0", code)
    code = re.sub(r"= sitofp i1 (%\S+) to float", r"= select i1 \1, float -1.0, float 0.0", code)
    return re.sub(
        r"%(\S+) = select i1 (%\S+), float ([-\d][^,]*), (float [-\d])",
        r"%fence\1 = call float @llvm.arithmetic.fence.f32(float \3)\n%\1 = select i1 \2, float %fence\1, \4",
        code,
    )


def with_aligned_literals(assembly: str) -> str:
    """LLVM's assembler misaligns literal pools, so they become plain data."""
    assembly = assembly.replace(".literal_position", ".text\n.p2align 2")
    return re.sub(r"\.literal\s+(\S+), (.*)", r"\1: .long \2", assembly)


def with_aligned_stack(assembly: str) -> str:
    """The back end makes room for a call's arguments in words, where the ABI keeps the stack on 16 bytes."""
    return re.sub(
        r"(addi\s+a\d+, a1, -?)(\d+)(?=\s+movsp)", lambda found: f"{found[1]}{int(found[2]) + 15 & ~15}", assembly
    )


@cache
def compile_object(source: Path, plain_kernels: bool = False) -> Path:
    kernels = "-DQAPLA_PLAIN_KERNELS" if plain_kernels else "-DQAPLA_ESP32S3"
    text = run(*COMPILE, kernels, "-E", "-P", source)
    if source.suffix == ".c":
        code = cached((*COMPILE, "-w", "-S", "-emit-llvm", "-x", "c", "-"), text).read_text()
        text = with_aligned_stack(with_aligned_literals(cached(GENERATE, without_constant_tables(code)).read_text()))
    else:
        text = run(*COMPILE, "-E", "-P", HERE / "vector_macros.S") + text
    return cached(("llvm-mc-22", "-triple=xtensa", "-mcpu=esp32", "-filetype=obj"), text)


@cache
def guest_program(plain_kernels: bool = False) -> Path:
    """The whole core, the PC port less its threads, and the guest's own files."""
    sources = [path for folder in (HERE / "guest", CORE, DEVICE / "host") for path in sorted(folder.rglob("*.[cS]"))]
    sources.remove(DEVICE / "host" / "threads.c")
    objects = [compile_object(source, plain_kernels and source.parent.name == "kernels") for source in sources]
    return cached(("xtensa-lx106-elf-ld", "--no-relax", "-znoexecstack", *objects))


@cache
def symbols(program: Path) -> dict[str, int]:
    lines = (line.split() for line in run("llvm-nm-22", "--defined-only", program).splitlines())
    return {name: int(address, 16) for address, _, name in lines}


@cache
def counter_plugin() -> Path:
    # qemu 9 stopped loading plugins that declare version 1; the calls used here did not change.
    major = int(run("qemu-xtensa", "--version").split()[2].split(".")[0])
    text = run("cc", "-E", f"-DPLUGIN_API_VERSION={1 if major < 9 else 2}", HERE / "counter.c")
    return cached(("cc", "-O3", "-shared", "-fPIC", "-x", "cpp-output", "-"), text)
