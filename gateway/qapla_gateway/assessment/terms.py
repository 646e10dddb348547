"""The terms in which a kind of alert is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from qapla_gateway.assessment.known import Farm, Known
from qapla_gateway.clock import DAY_S
from qapla_gateway.fleet.tone import Phrase, Tone
from qapla_gateway.irrigation.plan import Advice


class Urgency(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
    URGENT = "urgent"  # Even at night.

    @property
    def rank(self) -> int:
        return _RANKS[self]

    def asking(self, advice: str) -> str:
        """Such as "Act today: plan a repair."."""
        return advice and f"{_DEMANDS[self]}: {advice[0].lower()}{advice[1:]}"


_RANKS = {urgency: rank for rank, urgency in enumerate(Urgency)}
_DEMANDS = dict(zip(Urgency, ("No hurry", "Act soon", "Act today", "Act now"), strict=True))


@dataclass(frozen=True, eq=False)
class Status:
    """The one word that sums a node up."""

    name: str
    words: str
    symbol: str  # So that a state never depends on colour alone.
    tone: Tone

    @property
    def label(self) -> Phrase:
        return f"{self.symbol} {self.words}", self.tone


@dataclass(slots=True)
class Case:
    """One node at one time."""

    node: Known
    farm: Farm
    now: float
    state: str  # The node's, unless its crop needs water sooner than the node knows.
    watering: Advice | None
    is_old: bool
    has_readings: bool  # They are sound and recent, so they can show that something is over.


@dataclass(frozen=True, slots=True)
class Words:
    headline: str  # What is wrong. A person is told again when it changes.
    advice: str
    detail: str
    urgency: Urgency = Urgency.NORMAL
    figure: str = ""  # For a table's cell.
    chart: str = ""  # The field of `Curves` that shows it.
    # How bad each figure is, on a scale where one more is clearly worse.
    levels: Mapping[str, float] = field(default_factory=dict)
    # By the name of a level: the part of the detail that is remembered if that level is the worst so far.
    worst: Mapping[str, str] = field(default_factory=dict)
    is_told_once: bool = False  # With no reminder.
    may_be_the_season: bool = False  # It is told as one with the others, if most routines have stopped.

    @property
    def story(self) -> str:
        return " ".join(filter(None, (sentences(self.headline), self.urgency.asking(self.advice), self.detail)))


@dataclass(frozen=True, eq=False)
class AlertKind:
    status: Status
    raised: Callable[[Case], object] | None  # None for one about the gateway, which raises it and gives the detail.
    words: Words | Callable[[Case], Words]
    over: Callable[[Case], object] | None = None  # Without it, as soon as it would no longer be raised.
    all_clear: str = ""
    # A condition that flickers is one event until it has been gone this long.
    # With None, its end is told at once unless it has come before within a day.
    settle_s: float | None = DAY_S
    told: Callable[[Case], object] = lambda _: True  # Until then it is only shown, and is no alert.
    heading: str = "Also check"  # In the morning message.
    is_note: bool = False  # It asks nothing of anybody, and never stands.
    wavers: bool = False  # Between headlines, so that a return to an earlier one is news only if it lasts.
    is_seasonal: bool = False  # It does not apply to a node that rests.
    has_episodes: str = ""  # The kind of node that numbers these events itself.
    gives_way_to: str = ""  # No all-clear is sent if this kind has taken its place.

    @property
    def name(self) -> str:
        return self.status.name


def sentences(*clauses: str | None) -> str:
    return " ".join(f"{each[0].upper()}{each[1:]}." for each in clauses if each)
