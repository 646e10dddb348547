"""What both replays' summaries and JSON lines are made of."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

import click

from qapla_gateway import text


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s" if count else f"no {noun}"


def iso_time(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat().replace("+00:00", "Z")


def rounded(value: float | None) -> float | None:
    """To the digits that the core's floats hold. JSON has no infinity."""
    if value is None or not math.isfinite(value):
        return None
    return _seven_digits(value) if value else float(value)  # A cache cannot tell 0 from -0.


@lru_cache(maxsize=64)  # A forecast stands for many readings.
def _seven_digits(value: float) -> float:
    return float(f"{value:.7g}")


def print_summary(paragraphs: Iterable[Sequence[str]], as_json: bool) -> None:
    """Beside JSON it goes to standard error, so that what a reader assumed is never hidden."""
    click.echo("\n\n".join("\n".join(map(text.printable, lines)) for lines in paragraphs if lines), err=as_json)
