import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_cli.selection import block_option, selected
from qapla_gateway.fleet.database import FleetDatabase
from qapla_tui.printing import node_fields, print_fleet


@click.command()
@database_option
@click.option("--all", "with_retired", is_flag=True, help="Include retired nodes.")
@block_option
@json_option
def command(path: Path, with_retired: bool, block: str | None, as_json: bool) -> None:
    """Print the fleet, most urgent first."""
    fleet = FleetDatabase(path).fleet(time.time())
    nodes = [node for node in fleet.nodes if with_retired or node.retired_at is None]
    if block is not None:
        members = {row["id"] for row in selected(path, (), block)}
        nodes = [node for node in nodes if node.id in members]
    if as_json:
        for node in nodes:
            print_json_line(node_fields(node))
    elif fleet.nodes:
        print_fleet(
            fleet if block is None else replace(fleet, counts=Counter(n.status for n in nodes)), nodes, time.time()
        )
    else:
        click.echo("No node has reported yet. Start `qapla-gateway` on this database, or try `qapla demo`.")
