"""What every subcommand prints with: results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines and nothing else.")
_to_json = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def print_json_line(fields: Mapping[str, object], flush: bool = True) -> None:
    print(_to_json(fields), flush=flush)


def progress_bar() -> "Progress":
    """A bar that only a terminal shows, and that leaves standard output alone."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


@contextmanager
def share_bar(description: str, beside_output: bool = False) -> Iterator[Callable[[float], None]]:
    """A progress bar, as a function that takes the share done. It gives way to lines printed on the same screen."""
    if not sys.stderr.isatty() or (beside_output and sys.stdout.isatty()):
        yield lambda share: None
        return
    with progress_bar() as bar:
        task = bar.add_task(description, total=1.0)
        yield lambda share: bar.update(task, completed=share)
