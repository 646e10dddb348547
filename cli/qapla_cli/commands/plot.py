from pathlib import Path

import click

from qapla_cli.confirmation import unless_doubted, yes_option
from qapla_cli.database_option import database_option
from qapla_cli.plot_options import plot_options, typed_plot_settings
from qapla_cli.selection import nodes_arguments, report, selected
from qapla_gateway.actions import Actions
from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.growth import STAGE_DAYS
from qapla_gateway.wire.report import Kind


@click.group()
def command() -> None:
    """Describe plots, so that `qapla plan` can say how much water they need."""


@command.command("set")
@nodes_arguments
@plot_options
@yes_option
@database_option
def set_settings(nodes: tuple[str, ...], block: str | None, yes: bool, path: Path, **options: str | None) -> None:
    """Change some settings of one or more plots. `none` removes a setting."""
    if not (typed := typed_plot_settings(options)):
        raise click.UsageError("Give at least one setting, such as --crop tomato.")
    rows = selected(path, nodes, block, Kind.SOIL)
    plots = [row["id"] for row in rows]
    unless_doubted(lambda confirmed: Actions(path).describe_plots(plots, typed, confirmed=confirmed), yes)
    report("Saved.", rows)


@command.command()
def crops() -> None:
    """List the crops, with their values from FAO Irrigation and Drainage Paper 56."""
    click.echo(f"{'Crop':<14}{'Root depth':>11}{'Allowed depletion':>19}  Days in each stage")
    for name, crop in CROPS.items():
        stages = "".join(f"{days:>5}" for days in STAGE_DAYS.get(name, ()))
        click.echo(f"{name:<14}{100 * crop.root_depth_m:>8.0f} cm{crop.allowed_depletion:>19.0%}{stages}")


@command.command()
@click.argument("units", type=click.Choice(["metric", "us"]))
@database_option
def units(units: str, path: Path) -> None:
    """Give all advice in millimetres and litres, or in inches and US gallons."""
    Actions(path).set_units(us_units=units == "us")
    click.echo("Saved.")
