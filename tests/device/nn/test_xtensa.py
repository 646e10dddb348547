"""The core, compiled for the chip's instruction set and run under qemu."""

import struct
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import reference, speedrun
from benchmarks.xtensa import toolchain
from benchmarks.xtensa.guest import CALL, Guest
from benchmarks.xtensa.nodes import GuestNode
from benchmarks.xtensa.training import GuestModel, lend_compute
from qapla_datasets.klingon import grammar
from qapla_datasets.klingon.corpus import Corpus
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.core import ffi, lib
from qapla_device.engine import Config, Model
from qapla_device.engine_size import estimated_instructions_per_token, text_model
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_device.text import SPEEDRUN_TOKENS, text_config
from tests.support.needs import program
from tests.support.products import products

AWKWARD = Config(
    symbols=11, outputs=11, width=30, hidden=67, heads=3, blocks=2, context=21, batch=2, rotary_positions=True
)


@pytest.fixture(scope="module", autouse=True)
def _programs():
    for name in toolchain.PROGRAMS:
        program(name)


@pytest.fixture(scope="module")
def twins():
    with Guest() as assembly, Guest(plain_kernels=True) as plain:
        assert "qapla_product_xtensa" in assembly.symbols.keys() - plain.symbols.keys()
        yield assembly, plain


@pytest.fixture
def guest():
    with Guest() as guest:
        yield guest


def floats(data):
    return np.frombuffer(data, "<f4")


@given(products())
def test_the_product_kernel_and_its_twin(twins, product):
    for guest, kernel in zip(twins, ("qapla_product_xtensa", "qapla_product_plain"), strict=True):
        arrays = {name: guest.put(getattr(product, name).tobytes() + b"fence") for name in "abc"}
        guest.call(kernel, guest.put_struct("qapla_product", product.members | arrays))
        product.check(guest.read(arrays["c"], product.c.nbytes))
        assert guest.read(arrays["c"] + product.c.nbytes, 5) == b"fence"


# Letters stand for arrays: x, y and z are signed, p is positive, f holds Adam's factors, and n is the count.
VECTOR_CALLS = {
    "qapla_dot": ("x", "y", "n"),
    "qapla_largest": ("x", "n"),
    "qapla_scale": ("x", "y", -0.7, "n"),
    "qapla_mix": ("x", 0.3, "y", -1.7, "n"),
    "qapla_gate": ("x", 0.3, "y", -1.7, "n"),
    "qapla_square": ("x", "x", "n"),
    "qapla_rectify": ("x", "y", "n"),
    "qapla_exponentials": ("x", 4.0, 9.0, "n"),
    "qapla_gather": ("x", "y", 3, "n", 20),
    "qapla_transpose": ("x", "y", 3, "n", 20),
    "qapla_widen_weights": ("x", 3, "y", "n"),
    "qapla_adam": ("x", "y", "p", "z", "f", "n"),
}


@pytest.mark.parametrize("kernel", VECTOR_CALLS)
@pytest.mark.parametrize("with_nan", [False, True])
def test_each_vector_kernel_matches_its_twin_at_every_short_length(twins, kernel, with_nan):
    for count in range(1, 19):
        x, y, z, p = np.random.default_rng(count).normal(size=(4, 64)).astype("<f4")
        x[count // 2] = np.nan if with_nan and kernel != "qapla_largest" else x[count // 2]
        arrays = {"x": x, "y": y, "z": z, "p": p**2, "f": np.array([0.9, 0.1, 0.99, 0.01, 0.2, 0.8, 0.3], "<f4")}
        results = []
        for guest in twins:
            places = {name: guest.put(array.tobytes()) for name, array in arrays.items()} | {"n": count}
            call = guest.call(kernel, *(places.get(argument, argument) for argument in VECTOR_CALLS[kernel]))
            returned = call.returned[:4] if kernel in ("qapla_dot", "qapla_largest", "qapla_exponentials") else b""
            results.append(floats(returned + b"".join(guest.read(places[name], 4 * 64) for name in "xyzp")))
        np.testing.assert_allclose(*results, rtol=1e-5, atol=0 if kernel == "qapla_exponentials" else 1e-6)


@given(st.lists(st.floats(-5, 5, width=32) | st.floats(width=32), max_size=11), st.integers(0, 2**32 - 1))
def test_weights_are_rounded_to_16_bits_exactly_as_by_the_twin(twins, weights, dither):
    results = []
    for guest in twins:
        out = guest.put(b"\x5a" * 24)
        guest.call("qapla_narrow_weights", out, guest.put(np.array(weights, "<f4").tobytes()), len(weights), dither)
        results.append(guest.read(out, 24))
    assert results[0] == results[1]


@given(st.floats(2**-20, 64, width=32))
def test_the_guests_own_mathematics(twins, x):
    for name, exact in {"expf": np.exp, "logf": np.log, "sinf": np.sin, "cosf": np.cos, "sqrtf": np.sqrt}.items():
        assert twins[0].call(name, x).value("float") == pytest.approx(exact(x), rel=1e-6, abs=1e-7), name


@pytest.mark.parametrize("method", ["adamw", "muon+recompute", "adafactor+layerwise", "adamw+8bit+16bit"])
def test_training_agrees_with_the_pc(guest, method):
    config = replace(AWKWARD, method=method, weight_decay=0.1)
    chip, pc = GuestModel(guest, config, seed=1, compute=lend_compute(guest)), Model(config, seed=1)
    random, on_chip, on_pc = np.random.default_rng(0), [], []
    for _ in range(10):
        tokens = np.cumsum(random.integers(1, 3, size=(2, 22)), axis=1) % 11
        on_chip.append(chip.train_on_text(tokens, 0.01).value("qapla_step").loss)
        on_pc.append(pc.train_on_text(tokens, 0.01).loss)
    assert chip.memory_bytes == config.memory_bytes
    assert on_chip[-1] < 0.7 * on_chip[0]
    # Rounding at random turns a difference in the last bit into a whole step now and then.
    np.testing.assert_allclose(on_chip, on_pc, rtol=1e-2 if "bit" in method else 1e-4)


@pytest.mark.parametrize("method", ["adamw+vector", "muon+vector+recompute+layerwise"])
def test_training_in_vectors_agrees_with_the_pc(guest, method):
    config = replace(AWKWARD, width=48, hidden=72, context=24, method=method)
    chip, pc = GuestModel(guest, config, seed=1, compute=lend_compute(guest, two_cores=True)), Model(config, seed=1)
    random, on_chip, on_pc = np.random.default_rng(0), [], []
    for _ in range(10):
        tokens = np.cumsum(random.integers(1, 3, size=(2, 25)), axis=1) % 11
        on_chip.append(chip.train_on_text(tokens, 0.01).value("qapla_step").loss)
        on_pc.append(pc.train_on_text(tokens, 0.01).loss)
    assert chip.memory_bytes == config.memory_bytes
    assert on_chip[-1] < 0.7 * on_chip[0]
    np.testing.assert_allclose(on_chip, on_pc, rtol=1e-2)


def test_the_check_at_start_passes_on_each_core_and_has_nothing_to_compare_in_plain_c(twins):
    assembly, plain = twins
    one, two = (assembly.call("qapla_vector_check", lend_compute(assembly, two_cores=n == 2)) for n in (1, 2))
    assert one.word == two.word == lib.QAPLA_VECTORS_AGREE
    assert two.instructions == pytest.approx(2 * one.instructions, rel=0.01)
    assert plain.call("qapla_vector_check", lend_compute(plain)).word == lib.QAPLA_VECTORS_ABSENT


@pytest.mark.parametrize("kernel", [name for name, _ in ffi.typeof("qapla_integer_kernels").fields])
def test_the_check_at_start_falls_back_to_float_if_any_kernel_is_broken(tmp_path, kernel):
    """The kernel is made to return at once."""
    entry, return_from_window = 3, b"\x1d\xf0"
    program = toolchain.guest_program()
    image = bytearray(program.read_bytes())
    (first_segment,) = struct.unpack_from("<I", image, 28)
    offset, address = struct.unpack_from("<2I", image, first_segment + 4)
    start = toolchain.symbols(program)[f"qapla_{kernel}_esp32s3"] - address + offset + entry
    image[start : start + 2] = return_from_window
    broken = tmp_path / "broken"
    broken.write_bytes(image)
    broken.chmod(0o700)
    with Guest(program=broken) as guest:
        compute = lend_compute(guest, two_cores=True)
        assert guest.call("qapla_vector_check", compute).word == lib.QAPLA_VECTORS_DIFFER
        config = replace(AWKWARD, width=24, hidden=8, context=8, blocks=1, method="adamw+vector")
        fallen_back = GuestModel(guest, config, compute=compute)
        in_float = GuestModel(guest, replace(config, method="adamw+16bit"))
        for model in fallen_back, in_float:
            model.train_on_text(np.arange(9)[None], 0.01)
        assert fallen_back.weight_bytes() == in_float.weight_bytes()


def test_two_cores_give_the_same_bits_and_nearly_halve_the_longest_path(guest):
    one, two = (GuestModel(guest, reference.MODEL, compute=lend_compute(guest, two_cores=n == 2)) for n in (1, 2))
    alone, shared = (model.train_on_text(reference.TOKENS[:1], 0.01) for model in (one, two))
    assert one.weight_bytes() == two.weight_bytes()
    assert shared.instructions - shared.overlapped_instructions < 0.56 * alone.instructions


def test_the_reference_step_keeps_to_its_budget():
    with Guest(count_psram=True) as guest:
        model = GuestModel(guest, reference.MODEL, compute=lend_compute(guest))
        call = model.train_on_text(reference.TOKENS, reference.LEARNING_RATE)
    assert call.value("qapla_step").loss == pytest.approx(np.log(35), rel=0.01)
    assert 327_000 < call.instructions / reference.STEP_TOKENS <= 650_000
    assert model.memory_bytes <= 2_300_000
    assert model.memory_bytes < call.psram_read_bytes + call.psram_written_bytes < 20_000_000


def test_the_reference_step_in_vectors_keeps_to_its_budget():
    with Guest(count_psram=True) as guest:
        model = GuestModel(guest, replace(reference.MODEL, method="adamw+vector"), compute=lend_compute(guest))
        call = model.train_on_text(reference.TOKENS, reference.LEARNING_RATE)
    assert call.value("qapla_step").loss == pytest.approx(np.log(35), rel=0.01)
    assert 327_000 / 8 < call.instructions / reference.STEP_TOKENS <= 160_000
    assert model.memory_bytes < call.psram_read_bytes + call.psram_written_bytes <= 9_000_000


def test_a_step_of_the_speedrun_agrees_with_the_pc_and_keeps_to_its_budget():
    corpus = Corpus.of(grammar.draw_text(200, seed=0), "\n")
    config = text_config(35, SPEEDRUN_TOKENS, 0, on_board=True)
    call, tokens = speedrun.count_steps(corpus.train, config, 1), config.step_sequences * config.model.context
    assert call.longest_path_instructions < min(0.7 * call.instructions, 26_000 * tokens)
    assert call.psram_bytes < 4_500 * tokens


@pytest.mark.parametrize(
    ("method", "width"),
    [
        *((method, 80) for method in ("adamw", "adamw+8bit", "muon+8bit+16bit", "adafactor+recompute+layerwise+16bit")),
        *((method, 96) for method in ("adamw+vector", "muon+vector", "adafactor+recompute+layerwise+vector")),
    ],
)
def test_the_estimate_of_qapla_size_is_within_a_tenth_of_the_count(guest, method, width):
    config = text_model(method, width=width, blocks=1)
    call = GuestModel(guest, config).train_on_text(reference.TOKENS[:1], 0.01)
    assert estimated_instructions_per_token(config, 1) == pytest.approx(call.instructions / config.context, rel=0.1)


def test_the_counter_agrees_with_qemus_own_trace(guest):
    def traced(count):
        request = struct.pack("<2I32s", CALL, guest.symbols["qapla_dot"], struct.pack("<3I", heap, heap, count))
        command = ["qemu-xtensa", "-cpu", "de233_fpu", "-singlestep", "-d", "exec,nochain", toolchain.guest_program()]
        return subprocess.run(command, input=request, capture_output=True, check=True).stderr.count(b"Trace")

    heap = guest.symbols["heap"]
    short, long = (guest.call("qapla_dot", heap, heap, count).instructions for count in (8, 1008))
    assert long - short == traced(1008) - traced(8) == 3000


def test_a_vector_instruction_counts_as_one_and_passes_through_the_cache():
    with Guest(count_psram=True) as guest:
        array = guest.allocate(1 << 20, psram=True)
        short, long = (guest.call("qapla_dot_esp32s3", array, array, count) for count in (32, 32 + 8000))
    assert long.instructions - short.instructions == 3000
    assert long.psram_read_bytes == 2 * 8000


def test_the_cache_model_charges_for_a_long_array_each_time_and_a_short_one_once():
    with Guest(count_psram=True) as guest:
        array = guest.allocate(1 << 20, psram=True)
        reads = [
            guest.call("qapla_largest", array, size // 4).psram_read_bytes for size in (4096, 4096, 1 << 20, 1 << 20)
        ]
        assert reads == [4096, 0, (1 << 20) - 4096, 1 << 20]
        assert guest.call("memset", array, 0, 1 << 20).psram_written_bytes == (1 << 20) - (64 << 10)


def test_a_vibration_node_agrees_with_the_pc_from_commissioning_to_alarm(guest):
    """Not in short bursts or with no rpm: training then turns a millionth more input into 0.03 to 0.09 of score."""
    pump = Pump(seed=1, samples=4096)
    settings = Settings(role="vibration", learn_bursts=16, rpm=pump.rpm)
    pump.faults.plant(PumpFault.LOST_BELT, 22 * 600)
    chip, pc, states = GuestNode(guest, settings), Node(settings), []
    for time_s in range(0, 36 * 600, 600):
        burst = pump.burst(time_s)
        result, expected = chip.read_burst(time_s, burst, pump.rate_hz)[0], pc.read_burst(time_s, burst, pump.rate_hz)
        assert (result.state, result.steps) == (expected.state, expected.steps)
        assert result.score == pytest.approx(expected.score, abs=0.01)
        states.append(result.state)
    assert {"learning", "normal", "alarm"} <= set(states)
    assert chip.uplinks > 0


def test_a_soil_node_agrees_with_the_pc(guest):
    settings, plot = Settings(role="soil"), Plot(seed=1, start_s=0)
    chip, pc = GuestNode(guest, settings), Node(settings)
    for time_s in range(0, 8 * 86_400, 3600):
        reading = plot.reading(time_s)
        arguments = time_s, reading.moisture, reading.temperature_c
        result, expected = chip.read_soil(*arguments)[0], pc.read_soil(*arguments)
        assert (result.state, result.steps) == (expected.state, expected.steps)
        assert result.in_24_h == pytest.approx(expected.in_24_h, abs=0.002)
    assert result.steps > 50
    assert result.in_24_h.p10 < result.in_24_h.p90
    assert chip.uplinks > 0
