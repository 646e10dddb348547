"""The nodes that a command acts on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from qapla_gateway.actions import Actions
from qapla_gateway.store.transaction import Row
from qapla_gateway.text import printable
from qapla_gateway.wire.report import Kind

Result = TypeVar("Result")
MOST_NAMED = 10

block_option = click.option("--block", metavar="NAME", help="Every node of this block that it suits.")


def nodes_arguments(function: Callable[..., None]) -> Callable[..., None]:
    return click.argument("nodes", nargs=-1, metavar="[NODE]...")(block_option(function))


def selected(path: Path, nodes: Sequence[str], block: str | None, kind: Kind | None = None) -> list[Row]:
    if not nodes and block is None:
        raise click.UsageError("Give a node's name or id, or --block.")
    return Actions(path).select(nodes, block, kind)


def for_each(path: Path, rows: Sequence[Row], act: Callable[[Actions, Row], Result]) -> list[Result]:
    """One mistake changes no node."""
    with Actions(path).together() as actions:
        return [act(actions, row) for row in rows]


def names(rows: Sequence[Row]) -> str:
    more = f" and {len(rows) - MOST_NAMED:,} more" if len(rows) > MOST_NAMED else ""
    return printable(", ".join(row["name"] for row in rows[:MOST_NAMED]) + more)


def report(done: str, rows: Sequence[Row]) -> None:
    click.echo(done if len(rows) == 1 else f"{done} {len(rows):,} nodes: {names(rows)}.")
