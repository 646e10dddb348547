"""The question before what looks like a mistake, or cannot be undone."""

import sys
from collections.abc import Callable
from typing import TypeVar

import click

from qapla_gateway.errors import DoubtError

Result = TypeVar("Result")

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


def ask_first(warning: str, yes: bool) -> None:
    """Without a terminal nobody can answer, so a script must say --yes."""
    if yes:
        return
    if sys.stdin.isatty():
        click.confirm(f"{warning}. Go ahead?", abort=True, err=True)
    else:
        raise click.ClickException(f"{warning}. If you mean it, add --yes.")


def unless_doubted(act: Callable[[bool], Result], yes: bool) -> Result:
    """`act` is told whether the person has confirmed it."""
    try:
        return act(yes)
    except DoubtError as doubt:
        ask_first(str(doubt), yes)
        return act(True)
