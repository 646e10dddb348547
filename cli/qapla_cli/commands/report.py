import time
from functools import partial
from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_gateway.entries import parse_since
from qapla_web.pages import Pages


@click.command()
@database_option
@click.option("--since", default="7d", show_default=True, metavar="WHEN", help="Such as 30d or 2026-05-01.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="An .html file.")
def command(path: Path, since: str, output: Path) -> None:
    """Write the week for the farm's owner, as one page that needs no other file and prints well."""
    if output.suffix.lower() not in (".html", ".htm"):  # Nor can it then overwrite a database or its keys.
        raise click.BadParameter("the name must end in .html", param_hint="--output")
    output.write_text(Pages(path).report(time.time(), partial(parse_since, since)), encoding="utf-8")
    click.echo(f"Wrote {output}.")
