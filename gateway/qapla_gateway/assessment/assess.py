"""The one answer to "how is this node?"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qapla_gateway.assessment.kinds import KINDS, ORDER, badness
from qapla_gateway.assessment.known import UNHEARD, Farm, Known
from qapla_gateway.assessment.terms import AlertKind, Case, Status, Words, sentences
from qapla_gateway.clock import DAY_S
from qapla_gateway.fleet.times import iso_utc, moment
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.irrigation.plan import advise
from qapla_gateway.text import moisture_words, velocity_text
from qapla_gateway.wire.report import State

SOON_S = 1.5 * DAY_S
CALM = {
    status.name: status
    for status in (
        Status("normal", "normal", "●", Tone.GOOD),
        Status("off", "off", "○", Tone.MUTED),
        Status("frozen", "frozen", "*", Tone.INFO),
    )
}
# A person has said that these need no watching.
RESTING, PAUSED, RETIRED = SET_ASIDE = (
    Status("resting", "resting", "‖", Tone.MUTED),
    Status("paused", "paused", "‖", Tone.MUTED),
    Status("retired", "retired", "-", Tone.MUTED),
)
STATUSES = [*(kind.status for kind in KINDS), *CALM.values(), *SET_ASIDE]
_NODE_KINDS = [(kind, kind.name, kind.raised) for kind in KINDS if kind.raised]
_WITHOUT_READINGS = (State.UNKNOWN, State.SENSOR_FAULT, State.WAITING)
_UNJUDGED = (*_WITHOUT_READINGS, State.LEARNING, UNHEARD)


class Concern(NamedTuple):
    kind: AlertKind
    words: Words
    is_alert: bool  # Otherwise it is only shown.
    is_seen: bool  # Otherwise it stands only because nothing has shown that it is over.


@dataclass(slots=True)
class Assessment:
    case: Case
    concerns: Sequence[Concern]  # The worst first.

    @property
    def _set_aside_as(self) -> Status | None:
        node = self.case.node
        if node.retired_at is not None:
            return RETIRED
        return None if node.paused_until is None else PAUSED

    @property
    def lead(self) -> Concern | None:
        """What a person should see to first. None if the node is calm, or has been set aside."""
        if self._set_aside_as:
            return None
        return next((each for each in self.concerns if not each.kind.is_note), None)

    @property
    def needs_attention(self) -> bool:
        return self.lead is not None

    @property
    def status(self) -> Status:
        if lead := self.lead:
            return lead.kind.status
        return self._set_aside_as or (CALM[self.case.state] if self.case.node.resting_since is None else RESTING)

    @property
    def words(self) -> Words:
        return lead.words if (lead := self.lead) else _calm_words(self.case, self.status)

    @property
    def story(self) -> str:
        """What is wrong, how urgent it is, what to do and why; then what else is."""
        words = self.words
        others = dict.fromkeys(each.words.headline for each in self.concerns if not each.kind.is_note)
        also = ", ".join(headline for headline in others if headline != words.headline)
        parts = [words.story, also and f"Also: {also}."]
        if self.case.is_old and self.status.name not in ("silent", "overdue", RETIRED.name):
            parts.append(f"All this is as of {moment(self.case.node.last_seen, self.case.now)}.")
        return " ".join(filter(None, parts))

    @property
    def figure(self) -> str:
        node, advice = self.case.node, self.case.watering
        if advice and self.status not in SET_ASIDE:
            return watering.briefly(advice)
        return (self.lead and self.lead.words.figure) or velocity_text(node.velocity_mm_s, node.zone)

    @property
    def chart(self) -> str:
        """The field of `Curves` to show first."""
        return self.words.chart or ("moisture" if self.case.node.is_plot else "velocity_mm_s")

    @property
    def water_at(self) -> float | None:
        return self.case.watering.water_at if self.case.watering else None

    @property
    def confidence(self) -> str:
        """`old` if the node has not been heard lately, `none` if it cannot judge, or else `good`."""
        return "old" if self.case.is_old else "none" if self.case.state in _UNJUDGED else "good"

    @property
    def rank(self) -> tuple[float, ...]:
        """The worst is the lowest. Calm nodes tie, so that a pump's row stays put when it stops and starts."""
        if (lead := self.lead) is None:
            return 1, SET_ASIDE.index(self.status) if self.status in SET_ASIDE else -1
        worst = -badness(lead.words.urgency, self.case.node.zone), ORDER[lead.kind.name]
        return 0, *worst, -lead.words.levels.get("score", 0), self.water_at or math.inf

    def fields(self) -> dict[str, object]:
        """For scripts."""
        words, advice = self.words, self.case.watering
        return {
            "state": self.case.state,
            "status": self.status.name,
            "needs_attention": self.needs_attention,
            "urgency": words.urgency if self.lead else None,
            "headline": words.headline,
            "advice": words.advice,
            "story": self.story,
            "confidence": self.confidence,
            "water_in_h": advice and advice.water_in_h,
            "water_by": iso_utc(self.water_at),
        }


def assess(node: Known, farm: Farm, now: float) -> Assessment:
    case = _case(node, farm, now)
    standing, concerns = node.open_alerts.split(), []
    for kind, name, raised in _NODE_KINDS:
        holds = (is_seen := raised(case)) or (name in standing and kind.over and not kind.over(case))
        if holds and not (kind.is_seasonal and node.resting_since is not None):
            words = kind.words(case) if callable(kind.words) else kind.words
            concerns.append(Concern(kind, words, name in standing or bool(kind.told(case)), bool(is_seen)))
    concerns.sort(key=lambda concern: -concern.words.urgency.rank)
    return Assessment(case, concerns)


def _case(node: Known, farm: Farm, now: float) -> Case:
    """Where no gateway runs, a node is shown as it was at its last report, and is marked as old."""
    is_old = bool(node.silent) or now > node.fresh_until
    is_as_it_was = not (farm.is_watched or node.silent) and (is_old or node.last_seen > now + DAY_S)
    is_unheard, state, advice = is_old and not is_as_it_was, node.state, None
    if node.is_plot:
        plot = node.plot("silent" if is_unheard and state != UNHEARD else state, is_old)
        advice = advise(plot, () if is_old else farm.rain, node.last_seen if is_as_it_was else now, farm.us_units)
        if advice.is_now:
            state = State.WATER_NOW
        elif advice.is_soaking and state in (State.WATER_NOW, State.WATER_SOON):
            state = State.NORMAL
        elif advice.is_for_the_crop and (advice.water_at or math.inf) <= node.last_seen + SOON_S:
            state = State.WATER_SOON
        elif state == State.WATER_SOON and not (advice.is_due or advice.needs_a_look):
            state = State.NORMAL  # The node is slow to withdraw a warning.
    is_unread = is_unheard or state in _WITHOUT_READINGS or (node.is_plot and node.moisture is None)
    return Case(node, farm, now, state, advice, is_old, not is_unread)


def _calm_words(case: Case, status: Status) -> Words:
    node, now, advice = case.node, case.now, case.watering
    if status is RETIRED:
        return Words(f"out of service since {moment(node.retired_at or now, now)}", "", "")
    if status is PAUSED:
        return Words(f"no alerts until {moment(node.paused_until or now, now)}", "", "")
    if status is RESTING:
        return Words(f"resting until it {'is watered' if node.is_plot else 'runs'} again", "", "")
    if status.name == State.FROZEN:
        return Words("the soil is frozen", "", "It reads dry but needs no water.")
    if advice:
        detail = f"{sentences(moisture_words(node.moisture, node.unit))} {watering.premise(advice)}"
        return Words(watering.summary(advice), "", detail.strip())
    if status.name == State.OFF:
        usual = node.routine and f"it usually runs {node.routine}"
        return Words(f"stopped since {moment(node.state_since, now)}", "", sentences(usual))
    return Words("running as it usually does", "", "")
