from pathlib import Path
from typing import Any

import click

from qapla_cli.commands.replay import checked_files, machine_options, table_options, take_machine, written_file
from qapla_cli.output import json_option
from qapla_cli.replay.analysis import Request, analyze
from qapla_cli.replay.bearings import Bearing, parse_bearing
from qapla_cli.replay.lines import Span, parse_span
from qapla_datasets.options import VibrationOptions

recording_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("path", metavar="FILE", type=recording_file)
@click.option("--baseline", type=recording_file, help="A recording of the same machine in health, read the same way.")
@click.option(
    "--bearing",
    type=parse_bearing,
    metavar="NUMBER|N/BALL/PITCH",
    help="Mark its fault frequencies: 6205, or 9/7.94/39.04.",
)
@click.option(
    "--range", "span", type=parse_span, metavar="LOW-HIGH", help="In Hz, or in orders as 0.5-12x.  [default: 5-1000]"
)
@machine_options
@click.option("--plot", type=written_file, help="Draw the spectra in this PNG, SVG or PDF file.")
@json_option
@table_options
def command(
    path: Path,
    baseline: Path | None,
    bearing: Bearing | None,
    span: Span | None,
    plot: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure a machine from one recording, list its strongest lines, and compare it with a healthy one.

    \b
    qapla analyze pump.npz --rpm 1450 --plot pump.png
    qapla analyze pump.npz --baseline new.npz --bearing 6205
    qapla analyze motor.csv --rate 12000 --column 2 --range 10-5000
    """
    for recording in filter(None, (path, baseline)):
        checked_files(recording, None, None, plot)
    machine = take_machine(reading)
    analyze(path, VibrationOptions(**reading), machine, Request(baseline, bearing, span, plot), as_json)
