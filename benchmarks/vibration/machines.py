"""Damage or change? The trials of trials.py, each machine under weights that were fitted without it.

python -m benchmarks.vibration.machines FOLDER [--no-rpm] [--recall]
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.vibration.fit import EXAMPLE_BURSTS, examples_of
from benchmarks.vibration.regression import fit
from benchmarks.vibration.trials import TABLE_HEAD, Machine, MakeLearner, load_machines, mean_shares, table_row, tally
from qapla_device.vibration_learner import Learner

DUTIES = ("known duty", "new load", "new speed")


def recall_errors_db(machines: list[Machine], make: MakeLearner) -> list[float]:
    """For each of DUTIES, the RMS error in the upper bands of healthy runs, which the transformer never sees."""
    errors_db: dict[str, dict[str, list[float]]] = {duty: defaultdict(list) for duty in DUTIES}
    for machine in machines:
        for trial in (trial for trial in machine.trials() if trial.taught and trial.take.fault == "healthy"):
            duty = "known duty" if trial.kind == "known" else "new speed" if trial.is_new_speed else "new load"
            _, upper_db = np.hsplit(machine.play(trial, make, EXAMPLE_BURSTS).errors_db, 2)
            errors_db[duty][machine.name].append(np.sqrt(np.mean(upper_db**2)))
    return [float(np.mean([np.mean(runs) for runs in errors_db[duty].values()])) for duty in DUTIES]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--no-rpm", is_flag=True, help="Tell the nodes no speeds.")
@click.option("--recall", is_flag=True, help="Score the transformer's expectation, and not the verdict.")
def main(folder: Path, no_rpm: bool, recall: bool) -> None:
    machines = load_machines(folder)
    if len(machines) < 2:
        raise click.ClickException(f"{folder} must hold .npz recordings of several machines")
    if recall:
        click.echo(f"| Error, dB | {' | '.join(DUTIES)} |\n|---|---|---|---|")
        for ablation in ("as_shipped", "equal_weights", "untrained"):
            cells = (f"{db:.2f}" for db in recall_errors_db(machines, partial(Learner, ablation=ablation)))
            click.echo(f"| {ablation.replace('_', ' ')} | {' | '.join(cells)} |")
        return
    examples, results = [example for machine in machines for example in examples_of(machine)], []
    click.echo(TABLE_HEAD)
    for machine in machines:
        weights = fit([example for example in examples if example.machine != machine.name])
        tried = replace(machine, is_told_speeds=False) if no_rpm else machine
        results.append(tally([tried.play(trial, weights=weights) for trial in machine.trials()]))
        click.echo(table_row(machine.name, results[-1]))
    click.echo(table_row("mean", mean_shares(results)))


if __name__ == "__main__":
    main()
