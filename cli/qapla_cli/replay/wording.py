"""What both replays' summaries and JSON lines are made of."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import click

from qapla_gateway import text


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s" if count else f"no {noun}"


def iso_time(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat().replace("+00:00", "Z")


def rounded(value: float | None) -> float | None:
    """To the digits that the core's floats hold. JSON has no infinity."""
    return float(f"{value:.7g}") if value is not None and math.isfinite(value) else None


def print_summary(paragraphs: Iterable[Sequence[str]], as_json: bool) -> None:
    """Beside JSON it goes to standard error, so that what a reader assumed is never hidden."""
    click.echo("\n\n".join("\n".join(map(text.printable, lines)) for lines in paragraphs if lines), err=as_json)
