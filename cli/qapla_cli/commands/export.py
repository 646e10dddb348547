"""`qapla export`: readings, alerts or the fleet, for a spreadsheet or another program."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

import click

from qapla_cli.database_option import database_option
from qapla_gateway import export
from qapla_gateway.actions import find_node
from qapla_gateway.entries import parse_since
from qapla_gateway.errors import GatewayError
from qapla_gateway.store.database import open_reader, storage_errors


@click.command()
@click.argument("what", type=click.Choice(list(export.VIEWS)), default="readings")
@database_option
@click.option("--node", help="Only this node, by name or id.")
@click.option("--since", metavar="WHEN", help="From this local time on, such as 2026-05-01, or 7d for a week ago.")
@click.option("--until", metavar="WHEN", help="Up to, but not including, this local time.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of CSV.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file to write; .jsonl implies --json."
)
def command(
    what: str,
    path: Path,
    node: str | None,
    since: str | None,
    until: str | None,
    as_json: bool,
    output: Path | None,
) -> None:
    """Write readings, alerts or the fleet as CSV or JSON Lines.

    \b
    qapla export --db farm.db --node pump-1 --since 2026-05-01 -o pump-1.csv
    qapla export alerts --db farm.db --json
    """
    if what == "fleet" and (since or until):
        raise click.UsageError("the fleet is exported as it is now; --since and --until are for readings and alerts")
    if output and output.resolve() in {Path(f"{path}{end}").resolve() for end in ("", "-wal", "-shm", ".keys")}:
        raise click.UsageError("--output names a file of the database itself")
    as_json = as_json or bool(output and output.suffix == ".jsonl")
    with closing(open_reader(path)) as db, storage_errors(path):
        node_id = None if node is None else find_node(db, node)["id"]
        rows = export.select(db, what, node_id, _unix_s(since, -math.inf), _unix_s(until, math.inf))
        # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
        with _opened(output, "utf-8" if as_json or not output else "utf-8-sig") as stream:
            if as_json:
                export.write_json_lines(rows, stream)
            else:
                export.write_csv(export.column_names(db, what), rows, stream)


def _unix_s(text: str | None, default: float) -> float:
    try:
        return default if text is None else parse_since(text, time.time())
    except GatewayError as error:
        raise click.UsageError(str(error)) from None


@contextmanager
def _opened(output: Path | None, encoding: str) -> Iterator[TextIO]:
    with click.open_file(output or "-", "wb") as binary:
        stream = io.TextIOWrapper(binary, encoding, newline="")
        yield stream
        stream.detach()
