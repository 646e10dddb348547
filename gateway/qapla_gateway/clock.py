"""Time, handed in: the system's or a simulation's."""

import time
from dataclasses import dataclass
from typing import Protocol

__all__ = ["SimulatedClock"]

MINUTE_S, HOUR_S, DAY_S = 60.0, 3600.0, 86_400.0


class Clock(Protocol):
    def time(self) -> float:
        """Unix seconds. May jump either way, so it dates things and measures nothing."""

    def monotonic(self) -> float:
        """Seconds that really passed, from any origin."""


SYSTEM_CLOCK: Clock = time


class CautiousDate:
    """For what cannot be taken back: a leap ahead is believed only once it has lasted a day."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._believed_at_s = clock.monotonic()
        self._origin = clock.time() - self._believed_at_s

    def surely_past(self) -> float:
        now, passed_s = self._clock.time(), self._clock.monotonic()
        if now - passed_s < self._origin + MINUTE_S or passed_s > self._believed_at_s + DAY_S:
            self._origin, self._believed_at_s = now - passed_s, passed_s
            return now
        return self._origin + passed_s


@dataclass
class SimulatedClock:
    """Stands still until `now` is moved. Changing `wall_error_s` makes the date jump while no time passes."""

    now: float = 0.0
    wall_error_s: float = 0.0

    def time(self) -> float:
        return self.now + self.wall_error_s

    def monotonic(self) -> float:
        return self.now
