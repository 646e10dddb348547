"""The states that a node passed through, kept by the spell so that memory does not grow with the recording."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, TypeVar

from qapla_device.results import SoilResult, VibrationResult
from qapla_gateway.text import duration

MOST_SPELLS_SHOWN = 17

Result = TypeVar("Result", SoilResult, VibrationResult)


@dataclass
class Spell(Generic[Result]):
    """Consecutive readings in one state. It ends where the next begins."""

    opening: Result
    first: int
    last: int
    start_s: float
    end_s: float

    @property
    def state(self) -> str:
        return self.opening.state


class Timeline(Generic[Result]):
    latest: Result

    def __init__(self, has_clock: bool) -> None:
        self.spells: list[Spell[Result]] = []
        self.readings, self.has_clock = 0, has_clock

    def add(self, time_s: float, result: Result) -> None:
        if self.spells:
            self.spells[-1].end_s = time_s
        if not self.spells or result.state != self.spells[-1].state:
            self.spells.append(Spell(result, self.readings, self.readings, time_s, time_s))
        self.spells[-1].last, self.latest = self.readings, result
        self.readings += 1

    @property
    def length_s(self) -> float:
        return self.spells[-1].end_s - self.spells[0].start_s

    def spells_in(self, state: str) -> list[Spell[Result]]:
        return [spell for spell in self.spells if spell.state == state]

    def table(self, heading: str, extent: Callable[[Spell[Result]], str], why: Callable[[Result], str]) -> list[str]:
        """A line for each spell, or for the first and last few."""
        rows = [
            (self._start_of(spell), extent(spell), spell.state.replace("_", " "), why(spell.opening))
            for spell in self.spells
        ]
        rows.insert(0, ("from (UTC)" if self.has_clock else "from", heading, "state", ""))
        lines = ["  {:<17} {:<13} {:<13} {}".format(*row).rstrip() for row in rows]
        if len(self.spells) > MOST_SPELLS_SHOWN:
            half = MOST_SPELLS_SHOWN // 2
            lines[1 + half : -half] = [f"  ... and {len(self.spells) - 2 * half:,} more (--json has them all)"]
        return lines

    def _start_of(self, spell: Spell[Result]) -> str:
        if self.has_clock:
            return f"{datetime.fromtimestamp(spell.start_s, UTC):%Y-%m-%d %H:%M}"
        return f"+{duration(spell.start_s - self.spells[0].start_s)}"
