"""Fits the verdict's weights to a folder of machines, and writes them into the core's header.

python -m benchmarks.vibration.fit FOLDER

Each `.npz` file is a machine, with `stretches` (a row of samples each), `g_per_count`, `rate_hz`, and for each row its
`run`, `fault`, `condition` and `shaft_hz`. Run `make install` afterwards.
"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.vibration.regression import Example, fit
from benchmarks.vibration.trials import Machine, load_machines
from qapla_device.vibration_learner import SYMPTOMS, TERMS

HEADER = Path(__file__).resolve().parents[2] / "device/core/sense/vibration/judge/weights_internal.h"
GUARD = "QAPLA_SENSE_VIBRATION_JUDGE_WEIGHTS_INTERNAL_H"
EXAMPLE_BURSTS = 5


def examples_of(machine: Machine) -> list[Example]:
    verdicts = (machine.play(trial, bursts=EXAMPLE_BURSTS) for trial in [*machine.trials(), *machine.injected_trials()])
    return [
        Example(machine.name, bool(trial.taught), trial.take.fault, bool(trial.take.injected), symptoms_db)
        for trial, _, _, symptoms_db, _ in verdicts
        if len(symptoms_db)
    ]


def header(weights: NDArray[np.float64]) -> str:
    lines = [
        "/* Written by `python -m benchmarks.vibration.fit`. For each term: its offset, and what a dB adds to it. */",
        f"#ifndef {GUARD}\n#define {GUARD}\n",
        '#include "sense/vibration/judge/verdict.h"\n',
        "/* clang-format off */",
        "static const qapla_term_weights FITTED_WEIGHTS[QAPLA_TERMS] = {",
    ]
    for term, (offset, *per_db) in zip(TERMS, weights, strict=True):
        lines.append(f"    [QAPLA_TERM_{term.upper()}] = {{{offset:.3f}f, {{")
        named = zip(SYMPTOMS, per_db, strict=True)
        lines += [f"        [QAPLA_SYMPTOM_{name.upper()}] = {weight:.3f}f," for name, weight in named if weight]
        lines.append("    }},")
    return "\n".join([*lines, "};", "/* clang-format on */", "", "#endif", ""])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    examples = [example for machine in load_machines(folder) for example in examples_of(machine)]
    if not {"healthy", "bearing"} <= {example.fault for example in examples if not example.is_injected}:
        raise click.ClickException(f"{folder} needs recordings of healthy machines and of damaged bearings")
    HEADER.write_text(header(fit(examples)))
    click.echo(f"Wrote {HEADER}")


if __name__ == "__main__":
    main()
