"""The fleet's facts as a person would say them."""

import json

from qapla_gateway.assessment.assess import RETIRED, SET_ASIDE, STATUSES
from qapla_gateway.assessment.kinds import BY_NAME
from qapla_gateway.assessment.terms import Urgency, sentences
from qapla_gateway.fleet.heartbeat import Liveness
from qapla_gateway.fleet.model import Alert, Command, Fleet, Node
from qapla_gateway.fleet.times import ago
from qapla_gateway.fleet.tone import Phrase, Tone
from qapla_gateway.text import alert_text, duration, moisture_text
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.sections import BandChange

COMMAND_WORDS: dict[str, str] = {
    Action.ACCEPT_NORMAL: "normal now",
    Action.LEARN_AGAIN: "learn again",
    Action.SET_REFILL_POINT: "refill point",
    Action.SET_INTERVAL: "interval",
    Action.SEND_SPECTRUM: "spectrum",
    Action.CHANGE_SETTINGS: "settings",
}
_COMMAND_TONES = {"pending": Tone.INFO, "confirmed": Tone.GOOD, "cancelled": Tone.MUTED}


def level(value: float | None, unit: str | None = None) -> str:
    return "-" if value is None else moisture_text(value, unit)


def location(node: Node) -> str:
    return ", ".join(filter(None, (node.block, node.place)))


def changed_bands(node: Node) -> list[BandChange]:
    return [BandChange(**band) for band in json.loads(node.bands or "[]")]


def band_range(band: BandChange) -> str:
    return f"{band.low_hz or 0:,.0f}-{band.high_hz or 0:,.0f} Hz"


def learning_sentence(node: Node) -> str:
    match node.phase:
        case "commissioning":
            return f"Commissioning, {node.progress or 0:.0%} done: it is learning what is normal here."
        case "adapting":
            return "Adapting: it goes on training, to follow slow and harmless change."
        case "holding":
            return "Holding back: it is not training, so that it cannot learn a fault."
        case "unknown":
            return "It is in a phase of training that this gateway does not know."
    return "No report has told of its training. The slowest data rates have no room."


def alert_label(alert: Alert) -> Phrase:
    text, tone = BY_NAME[alert.kind].status.label
    return text, tone if alert.cleared_at is None else Tone.MUTED


def alert_body(alert: Alert) -> str:
    """While it stands, what to do; then the present and the worst figures."""
    advice = Urgency(alert.urgency).asking(alert.advice) if alert.cleared_at is None else ""
    return alert_text(alert.detail, alert.worst, advice)


def alert_story(alert: Alert) -> str:
    return f"{sentences(alert.headline)} {alert_body(alert)}".strip()


def alert_urgency(alert: Alert) -> Phrase:
    tones = {Urgency.URGENT: Tone.BAD, Urgency.HIGH: Tone.WARN} if alert.cleared_at is None else {}
    return alert.urgency, tones.get(Urgency(alert.urgency), Tone.MUTED)


def alert_progress(alert: Alert) -> Phrase:
    if alert.answer:
        confirmed = alert.answer_status == "confirmed"
        return f"answer {alert.answer_status}", Tone.GOOD if confirmed else Tone.INFO
    if alert.cleared_at is not None:
        return "cleared", Tone.MUTED
    return ("new", Tone.STRONG) if alert.is_new else ("acknowledged", Tone.PLAIN)


def command_words(command: Command, unit: str | None = None) -> str:
    if command.action == Action.SET_REFILL_POINT:
        return f"refill {'auto' if command.value is None else level(command.value, unit)}"
    if command.action == Action.SET_INTERVAL:
        return f"every {duration(command.value or 0)}"
    if command.settings:
        return " ".join(f"{name}={value}" for name, value in json.loads(command.settings).items())
    return COMMAND_WORDS[command.action]


def command_progress(command: Command) -> Phrase:
    return ("refused by the node", Tone.BAD) if command.refused else (command.status, _COMMAND_TONES[command.status])


def gateway_health(fleet: Fleet, now: float) -> Phrase:
    heartbeat = fleet.heartbeat
    match heartbeat.liveness(now):
        case Liveness.NEVER_RAN:
            return "○ no gateway has run", Tone.MUTED
        case Liveness.STOPPED:
            return f"✕ gateway stopped {ago(heartbeat.stopped_at, now)}", Tone.BAD
        case Liveness.SILENT:
            return f"✕ gateway silent for {duration(max(now - (heartbeat.beat_at or 0), 60))}", Tone.BAD
        case Liveness.BEAT_IN_FUTURE:
            return "✕ gateway's clock is ahead", Tone.BAD
    if fleet.links_down:
        return f"✕ link down: {', '.join(fleet.links_down)}", Tone.BAD
    if fleet.undelivered:
        return "✕ cannot notify", Tone.BAD
    return "● gateway running", Tone.GOOD


def undelivered(fleet: Fleet) -> list[str]:
    return [f"Cannot notify {name.removeprefix('notify.')}: {problem}" for name, problem in fleet.undelivered.items()]


def counts(fleet: Fleet, now: float) -> list[Phrase]:
    """The verdict, then how many nodes have each status."""
    present = [(status, fleet.counts[status]) for status in STATUSES if fleet.counts[status]]
    return [(_verdict(fleet, now), Tone.STRONG), *((f"{s.symbol} {count:,} {s.words}", s.tone) for s, count in present)]


def _verdict(fleet: Fleet, now: float) -> str:
    """Calm only if every node is heard, can judge, and would be heard of."""
    in_service = fleet.counts.total() - fleet.counts[RETIRED]
    troubled = sum(count for status, count in fleet.counts.items() if status.tone in (Tone.BAD, Tone.WARN))
    if troubled:
        return f"{troubled:,} of {in_service:,} need{'s' * (troubled == 1)} you"
    if unjudged := sum(count for status, count in fleet.counts.items() if status.name in BY_NAME):
        return f"Go and look at {unjudged:,} of {in_service:,}"
    own_alerts = any(alert.node_id is None and alert.cleared_at is None for alert in fleet.alerts)
    if own_alerts or gateway_health(fleet, now)[1] is not Tone.GOOD:
        return "Go and look at the gateway"
    if not fleet.farm.heard_blocks:
        return "No fault seen, but nobody is notified"
    unwatched = sum(fleet.counts[status] for status in SET_ASIDE if status is not RETIRED)
    return f"No fault seen, but {unwatched:,} not watched" if unwatched else "Nothing needs you"
