"""`make bench-xtensa`: instruction counts as JSON Lines. The last line is the reference step under AdamW,
in float and in vectors."""

import json
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

import click
import numpy as np

from benchmarks import reference
from benchmarks.xtensa import toolchain
from benchmarks.xtensa.cost import estimated_cycles
from benchmarks.xtensa.guest import Call, Guest
from benchmarks.xtensa.nodes import GuestNode
from benchmarks.xtensa.training import FAST_BYTES, GuestModel, lend_compute
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump
from qapla_device.core import lib
from qapla_device.engine import Config, Model, method_named
from qapla_device.engine_size import METHODS, largest_model
from qapla_device.settings import Settings

IN_VECTORS = replace(reference.MODEL, method="adamw+vector")
DAY_S = 86_400


def show(workload: str, **figures: object) -> None:
    click.echo(json.dumps({"workload": workload, **figures}))


def count_step(
    config: Config,
    sequences: int,
    *,
    plain_kernels: bool = False,
    fast_bytes: int = FAST_BYTES,
    two_cores: bool = False,
) -> tuple[Call, dict[str, int]]:
    """One whole step, checked against the PC's, and its instructions by function."""
    tokens = np.resize(reference.TOKENS, (sequences, config.context + 1))
    with Guest(plain_kernels=plain_kernels, count_psram=True) as guest:
        model = GuestModel(guest, config, compute=lend_compute(guest, fast_bytes=fast_bytes, two_cores=two_cores))
        call = model.train_on_text(tokens, reference.LEARNING_RATE)
        step, expected = call.value("qapla_step"), Model(config).train_on_text(tokens, reference.LEARNING_RATE)
        np.testing.assert_allclose([step.loss, step.gradient_norm], [expected.loss, expected.gradient_norm], rtol=1e-4)
        assert model.memory_bytes == config.memory_bytes
        return call, guest.profile(call)


def step_figures(config: Config, sequences: int, call: Call) -> dict[str, object]:
    tokens, instructions = sequences * config.context, call.longest_path_instructions
    cycles = estimated_cycles(call, method_named(config.method).vectors)
    return {
        "method": config.method,
        "parameters": config.parameters,
        "instructions_per_token": round(instructions / tokens),
        "estimated_cycles_per_token": int(round(cycles / tokens, -3)),
        "memory_bytes": config.memory_bytes,
        "psram_read_bytes_per_step": call.psram_read_bytes,
        "psram_written_bytes_per_step": call.psram_written_bytes,
    }


def show_reference_variants() -> None:
    config, sequences = reference.MODEL, reference.STEP_SEQUENCES
    show("reference, plain C", **step_figures(config, sequences, count_step(config, sequences, plain_kernels=True)[0]))
    for each in config, IN_VECTORS:
        calls = {
            "reference, no internal RAM": count_step(each, sequences, fast_bytes=0),
            "reference, longest path on two cores": count_step(each, sequences, two_cores=True),
        }
        for workload, (call, _) in calls.items():
            show(workload, **step_figures(each, sequences, call))
    for method in ("muon", "adafactor", "adamw+8bit", "adamw+16bit", "adamw+recompute", "muon+vector"):
        other = replace(config, method=method)
        show("reference", **step_figures(other, sequences, count_step(other, sequences)[0]))


def show_profile(config: Config, by_function: dict[str, int]) -> None:
    for function, count in sorted(by_function.items(), key=lambda entry: entry[1])[-20:]:
        per_token = round(count / reference.STEP_TOKENS)
        show("reference", method=config.method, function=function, instructions_per_token=per_token)


def show_largest_model() -> None:
    largest = largest_model(METHODS[-1], 8 << 20)
    assert largest
    show("largest in 8 MB", **step_figures(largest, 1, count_step(largest, 1)[0]))


def show_readings(workload: str, calls: Sequence[Call]) -> None:
    counts = [call.instructions for call in calls]
    show(workload, instructions_per_reading=round(mean(counts)), most_instructions=max(counts), readings=len(counts))


def interval_s(settings: Settings) -> int:
    return int(settings.resolved()["interval_s"])


def show_vibration_node() -> None:
    """On the IIS3DWB's full bursts. Commissioning is cut to 64; then half a day passes before a day is counted."""
    settings = Settings(role="vibration", learn_bursts=64)
    samples, rate_hz = lib.QAPLA_IIS3DWB_BURST_SAMPLES, lib.QAPLA_IIS3DWB_RATE_HZ
    pump = Pump(seed=1, samples=samples, rate_hz=rate_hz, axes=lib.QAPLA_AXES, hours_per_day=24)
    step_s = interval_s(settings)
    with Guest() as guest:
        node = GuestNode(guest, settings)
        times_s = range(0, 64 * step_s + 3 * DAY_S // 2, step_s)
        calls = [node.read_burst(time_s, pump.burst(time_s), pump.rate_hz)[1] for time_s in times_s]
    show_readings("vibration node, commissioning", calls[:64])
    show_readings("vibration node", calls[-DAY_S // step_s :])


def show_soil_node() -> None:
    """Two weeks pass before a day is counted."""
    settings, plot = Settings(role="soil"), Plot(seed=1, start_s=0)
    step_s = interval_s(settings)
    with Guest() as guest:
        node = GuestNode(guest, settings)
        readings = ((time_s, plot.reading(time_s)) for time_s in range(0, 15 * DAY_S, step_s))
        calls = [node.read_soil(time_s, reading.moisture, reading.temperature_c)[1] for time_s, reading in readings]
    show_readings("soil node", calls[-DAY_S // step_s :])


@click.command(help=__doc__)
@click.option("--large", is_flag=True, help="Also count the largest model in 8 MB: a minute more.")
@click.option("--profile", is_flag=True, help="Only show where the reference step's instructions go.")
def main(large: bool, profile: bool) -> None:
    toolchain.require_programs()
    call, by_function = count_step(reference.MODEL, reference.STEP_SEQUENCES)
    vector_call, vector_by_function = count_step(IN_VECTORS, reference.STEP_SEQUENCES)
    if profile:
        show_profile(reference.MODEL, by_function)
        show_profile(IN_VECTORS, vector_by_function)
    else:
        show_vibration_node()
        show_soil_node()
        show_reference_variants()
    if large:
        show_largest_model()
    show("reference", **step_figures(IN_VECTORS, reference.STEP_SEQUENCES, vector_call))
    show(
        "reference",
        **step_figures(reference.MODEL, reference.STEP_SEQUENCES, call),
        vector_instructions_per_token=round(vector_call.instructions / reference.STEP_TOKENS),
        vector_psram_bytes=vector_call.psram_bytes,
    )


if __name__ == "__main__":
    main()
