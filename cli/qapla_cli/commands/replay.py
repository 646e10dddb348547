import math
import os
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from qapla_cli.confirmation import unless_doubted, yes_option
from qapla_cli.output import json_option
from qapla_cli.plot_options import plot_options, typed_plot_settings
from qapla_cli.replay.bench import Files
from qapla_datasets.options import SoilOptions, VibrationOptions
from qapla_datasets.tables.cells import SEPARATORS
from qapla_datasets.tables.dates import DATE_ORDERS
from qapla_datasets.vibration.channel import MIN_BURST_SAMPLES
from qapla_datasets.vibration.cutting import MAX_BURST_SAMPLES
from qapla_device.settings import Settings
from qapla_gateway.irrigation.settings import HELP as PLOT_SETTINGS
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.wire.command import MAX_REFILL_POINT

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
written_file = click.Path(dir_okay=False, writable=True, path_type=Path)


class Number(click.FloatRange):
    """A range that NaN does not slip through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        return self.fail("it is not a number", param, ctx) if math.isnan(number) else number


def time_zone(_context: click.Context, _option: click.Parameter, name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise click.BadParameter(f"{name!r} is not a zone such as Europe/Rome or UTC") from None


def checked_files(recording: Path, database: Path | None, state: Path | None, plot: Path | None) -> Files:
    """Finds a slip before a long replay, and before one file overwrites another."""
    taken = {recording.resolve()}
    for option, path in {"--db": database, "--state": state, "--plot": plot}.items():
        if path is None:
            continue
        if not path.resolve().parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}", param_hint=option)
        if not os.access(path.resolve().parent, os.W_OK):
            raise click.BadParameter(f"the folder {path.parent} cannot be written to", param_hint=option)
        if path.resolve() in taken:
            raise click.BadParameter(f"{path} is already named for something else", param_hint=option)
        taken.add(path.resolve())
    if plot and plot.suffix.lower() not in PICTURE_SUFFIXES:
        raise click.BadParameter(f"the name must end in {' or '.join(PICTURE_SUFFIXES)}", param_hint="--plot")
    return Files(recording, database, state, plot)


def _with(options: list[Decorator]) -> Decorator:
    return lambda function: reduce(lambda wrapped, option: option(wrapped), reversed(options), function)


replay_options = _with(
    [
        click.option("--db", type=written_file, help="Send the node's frames through the gateway into this database."),
        click.option("--state", type=written_file, help="The node's flash. With the same file it is the same node."),
        click.option("--plot", type=written_file, help="Draw the replay in this PNG, SVG or PDF file."),
        click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="For a new node's random weights."),
        json_option,
    ]
)
table_options = _with(
    [
        click.option(
            "--separator",
            type=click.Choice(list(SEPARATORS)),
            callback=lambda _context, _option, word: SEPARATORS.get(word),
            help="What stands between a table's cells.",
        ),
        click.option("--header-line", type=click.IntRange(0, 10**5), metavar="N", help="The line of names, or 0."),
        click.option("--first-line", type=click.IntRange(1, 10**5), metavar="N", help="The first line of data."),
        click.option("--time-column", metavar="COLUMN", help="Which column holds the time, or several: DATE,TIME."),
        click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read a date such as 01/02/24."),
        click.option(
            "--time-zone", metavar="ZONE", callback=time_zone, help="Of times that state none.  [default: UTC]"
        ),
        click.option(
            "--interval",
            "interval_s",
            type=Number(0.001, 7 * 86_400),
            metavar="SECONDS",
            help="The time from one reading or burst to the next, whatever the file says.",
        ),
        click.option(
            "--where", metavar="COLUMN=VALUE", multiple=True, help="Take only these rows, such as one probe's."
        ),
        click.option(
            "--decimal",
            "decimal_mark",
            type=click.Choice(["point", "comma"]),
            callback=lambda _context, _option, word: {"point": ".", "comma": ","}.get(word),
            help="The decimal mark, where 1,234 leaves it open.",
        ),
        click.option("--missing", metavar="TEXT", multiple=True, help="One more way that the file says 'no value'."),
        click.option("--sheet", metavar="NAME", help="Of an .xlsx workbook.  [default: the first that holds data]"),
        click.option("--skip-bad", is_flag=True, help="Leave out rows and files that cannot be read."),
    ]
)
machine_options = _with(
    [
        click.option("--rpm", metavar="N|LOW-HIGH", help="The nameplate's speed, or a drive's range."),
        click.option("--machine", metavar="pump|fan|motor|other", help="For the zones.  [default: pump]"),
        click.option("--power-kw", metavar="KW", help="The nameplate's power, for the zones."),
        click.option("--mounting", metavar="rigid|flexible", help="For the zones.  [default: rigid]"),
        click.option("--zone-limits", metavar="B/C/D", help="Your own limits in mm/s, such as 1.4/2.8/4.5."),
        click.option("--rate", "rate_hz", type=Number(1, 1e7), metavar="HZ", help="Samples a second."),
        click.option(
            "--column", metavar="NAME_OR_NUMBER", help="The column, channel or variable. Numbers count from 1."
        ),
        click.option(
            "--burst",
            "burst_samples",
            type=click.IntRange(MIN_BURST_SAMPLES, MAX_BURST_SAMPLES),
            metavar="SAMPLES",
            help="Cut the recording into bursts of this length.  [default: a snapshot is one burst]",
        ),
        click.option("--g-per-unit", type=Number(1e-12, 1e6), metavar="G", help="What 1 in the file is, in g."),
        click.option("--files", metavar="PATTERN", help="Which files of a folder, such as 'acc_*.csv'."),
    ]
)


def take_machine(options: dict[str, Any]) -> Settings:
    """Takes the nameplate out of a command's options, and leaves those for reading the file."""
    return Settings(**{name: options.pop(name) for name in ("rpm", "machine", "power_kw", "mounting", "zone_limits")})


@click.group()
def command() -> None:
    """Play a recording to the firmware's own learner, to see what a node would have made of it."""


@command.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--learn",
    type=click.IntRange(1, 2**32 - 1),
    metavar="N",
    help="End commissioning after the first N bursts.  [default: after several days of running, as in the field]",
)
@machine_options
@replay_options
@table_options
def vibration(
    path: Path,
    learn: int | None,
    db: Path | None,
    state: Path | None,
    plot: Path | None,
    seed: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Replay a machine: CSV, TSV, WAV, MAT or NPZ, as one long recording or a folder of snapshots.

    \b
    qapla replay vibration pump.wav --g-per-unit 16 --rpm 1450 --learn 100 --plot pump.png
    qapla replay vibration snapshots/ --rate 20000 --column 1 --g-per-unit 1 --learn 120
    """
    from qapla_cli.replay.vibration import replay

    files, machine = checked_files(path, db, state, plot), take_machine(reading)
    replay(files, VibrationOptions(**reading), machine, learn, seed, as_json)


@command.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--column", metavar="NAME_OR_NUMBER", help="Which column holds the moisture. Numbers count from 1.")
@click.option("--temperature-column", metavar="COLUMN", help="Which holds the soil's temperature, or 'none'.")
@click.option("--temperature-unit", type=click.Choice(list("cfk"), case_sensitive=False), help="Its scale.")
@click.option("--deeper-columns", metavar="A,B", help="One or two probes under the first, or 'none'.")
@click.option("--depths-cm", metavar="15/45/75", help="Each probe's depth.  [default: from the headings]")
@click.option(
    "--unit",
    type=click.Choice(["vwc", "percent", "kpa", "raw"], case_sensitive=False),
    help="Water content as a fraction or in percent, tension of either sign, or none.  [default: from the heading]",
)
@click.option(
    "--refill-point",
    type=Number(-MAX_REFILL_POINT, MAX_REFILL_POINT),
    metavar="LEVEL",
    help="Call for water at this reading.  [default: the node proposes one]",
)
@click.option(
    "--field-capacity",
    type=Number(0.01, MAX_REFILL_POINT),
    metavar="LEVEL",
    help="What the probe reads a day after a good watering.  [default: the node waits to see one]",
)
@click.option(
    "--inverted", is_flag=True, help="The reading rises as the soil dries, as a capacitive probe's counts do."
)
@plot_options
@yes_option
@replay_options
@table_options
def soil(
    path: Path,
    refill_point: float | None,
    field_capacity: float | None,
    inverted: bool,
    yes: bool,
    db: Path | None,
    state: Path | None,
    plot: Path | None,
    seed: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Replay a plot from a soil logger's export, in whatever unit the probe reports.

    \b
    qapla replay soil logger.csv --column VWC_1_Avg --plot plot.png
    qapla replay soil logger.csv --crop tomato --soil loam --rate 6mm/h
    """
    from qapla_cli.replay.soil import replay  # It brings the whole gateway, which `analyze` need not wait for.

    files, described = checked_files(path, db, state, plot), typed_plot_settings(reading)
    unless_doubted(lambda confirmed: PlotSettings().changed(described, confirmed=confirmed), yes)
    options = SoilOptions(**{name: value for name, value in reading.items() if name not in PLOT_SETTINGS})
    replay(files, options, refill_point, inverted, seed, as_json, described, field_capacity)
