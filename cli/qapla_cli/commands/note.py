from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_cli.selection import nodes_arguments, report, selected
from qapla_gateway.actions import Actions
from qapla_gateway.wire.report import Kind

note_option = click.option("--note", default="", metavar="TEXT", help="What was done, in your words.")


@click.group()
def command() -> None:
    """Note what you have done. The week's report lists it."""


@command.command()
@nodes_arguments
@click.option("--minutes", type=float, help="It starts now and runs this long. Without it, it has just ended.")
@note_option
@database_option
def watering(nodes: tuple[str, ...], block: str | None, minutes: float | None, note: str, path: Path) -> None:
    """The plot asks for no more water until its probe has had time to feel this."""
    rows = selected(path, nodes, block, Kind.SOIL)
    with Actions(path).together() as actions:
        for row in rows:
            actions.note_watering(row["id"], minutes, note)
    report("Noted.", rows)


@command.command()
@nodes_arguments
@note_option
@database_option
def repair(nodes: tuple[str, ...], block: str | None, note: str, path: Path) -> None:
    """The node keeps what it has learned, and so shows whether the repair has helped."""
    rows = selected(path, nodes, block)
    with Actions(path).together() as actions:
        for row in rows:
            actions.note_repair(row["id"], note)
    report("Noted.", rows)
