"""A farm's everyday operations, as the monitor and the pages both offer them: what is asked first, and what is done."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from qapla_gateway import entries
from qapla_gateway.actions import Actions
from qapla_gateway.assessment.terms import sentences
from qapla_gateway.clock import MINUTE_S
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.wording import COMMAND_WORDS, level
from qapla_gateway.irrigation.settings import HELP as PLOT_HINTS
from qapla_gateway.wire.command import Action

QUEUED = "Pending until the node confirms."


@dataclass(frozen=True)
class Operation:
    key: str
    label: str
    question: str
    run: Callable[[str], object]  # Takes what was typed. May block, and raises GatewayError for a mistake.
    done: str
    initial: str | None = None  # None asks for a yes instead of text.
    prominent: bool = False  # Shown under the selection, not only in the menu.
    insist: Callable[[str], object] | None = None  # Takes the place of `run` once its doubt has been answered.
    subject: str = ""  # If it is not the selection.
    is_final: bool = False  # It cannot be undone.


@dataclass(frozen=True)
class FormOperation:
    key: str
    label: str
    hints: Mapping[str, str]  # By the name of each field.
    load: Callable[[], Mapping[str, str]]
    save: Callable[[Mapping[str, str], bool], object]
    prominent: bool = False
    done: str = "Saved."


def acknowledge(alert: Alert, actions: Actions) -> Operation:
    return Operation(
        "a",
        "Acknowledge" if alert.acknowledged_at is None else "Edit the note",
        f"Marks the {alert.kind.replace('_', ' ')} alert as seen. Add a note if you like.",
        lambda note: actions.acknowledge(alert.id, note),
        "Acknowledged.",
        initial=alert.note or "",
        prominent=True,
    )


def end_season(node: Node | None, actions: Actions) -> Operation:
    return Operation(
        "w",
        "The season is over",
        f"{'It' if node else 'Each that has missed its routine'} rests until it next runs or is watered. Until then "
        "it is not missed, and asks for no water.",
        lambda _: actions.end_season([node.id] if node else None),
        "Resting.",
        prominent=node is None or any(each.words.may_be_the_season for each in node.assessment.concerns),
        subject="" if node else "the farm",
    )


def answers(node: Node, actions: Actions) -> dict[str, Operation]:
    learn_again = Operation(
        "r",
        "Probe moved, learn again" if node.is_plot else "Repaired, learn again",
        "The node forgets all that it has learned and starts from nothing. It cannot warn you until it has finished.",
        lambda _: actions.queue_command(node.id, Action.LEARN_AGAIN),
        f"Answered “learn again”. {QUEUED}",
        prominent=node.is_unusual,
        is_final=True,
    )
    normal_now = Operation(
        "n",
        "This is normal now",
        _what_becomes_normal(node),
        lambda _: actions.queue_command(node.id, Action.ACCEPT_NORMAL),
        f"Answered “normal now”. {QUEUED}",
        prominent=node.is_unusual,
        is_final=True,
    )
    cancel = Operation(
        "z",
        "Cancel what is pending",
        f"Takes back “{COMMAND_WORDS.get(node.last_command or '')}” and any other command that the node has not "
        "confirmed. One that has already left the gateway may still be carried out.",
        lambda _: actions.cancel_commands(node.id),
        "Cancelled.",
    )
    has_readings = node.heard_at is not None and (node.is_machine or node.is_plot)
    offered = {"accept-normal": normal_now} if has_readings else {}
    return offered | {"learn-again": learn_again} | ({"cancel": cancel} if node.pending_commands else {})


def _what_becomes_normal(node: Node) -> str:
    if node.is_plot:
        reading = level(node.moisture, node.unit)
        return f"The probe reads {reading}. The node takes its present readings as sound. Say yes after a new probe."
    said = (
        sentences(node.assessment.words.headline),
        node.assessment.words.detail,
        "The node adds the way the machine vibrates now to what is normal.",
        f"It will still be in zone {node.zone}." if node.zone else "",
        "Say yes after a harmless change such as a new mounting, never for a fault.",
    )
    return " ".join(filter(None, said))


def notes(node: Node, actions: Actions) -> dict[str, Operation | FormOperation]:
    def note_watering(typed: Mapping[str, str], _confirmed: bool) -> None:
        lasts = typed.get("lasts", "").strip()
        minutes = entries.parse_duration_s(lasts) / MINUTE_S if lasts else None
        actions.note_watering(node.id, minutes, typed.get("note", ""))

    hints = {
        "lasts": "If it starts now, for how long, such as 90min or 4h. Leave it empty if it has ended.",
        "note": "",
    }
    watering = FormOperation(
        "v",
        "Note a watering",
        hints,
        lambda: dict.fromkeys(hints, ""),
        note_watering,
        done="Noted. The plan waits for the probe to feel it.",
    )
    repair = Operation(
        "m",
        "Note a repair",
        "What was done? The node keeps what it has learned, and so shows whether the repair has helped.",
        lambda note: actions.note_repair(node.id, note),
        "Noted.",
        initial="",
    )
    return {"watering": watering, "repair": repair} if node.is_plot else {"repair": repair}


def describe(node: Node, actions: Actions) -> FormOperation:
    return FormOperation(
        "o",
        "Crop and soil",
        PLOT_HINTS,
        lambda: actions.plot_settings(node.id),
        lambda typed, confirmed: actions.describe_plots([node.id], typed, confirmed=confirmed),
        prominent=True,
    )


def pause(node: Node, actions: Actions, now: float) -> Operation:
    return Operation(
        "p",
        "Pause",
        "Raises no alert for this long, such as 3d, or until a date, such as 2027-03-01. Reports are still stored.",
        lambda text: actions.pause(node.id, entries.parse_until(text, now)),
        "Paused.",
        initial="7d",
    )


def resume(node: Node, actions: Actions) -> Operation:
    return Operation(
        "u", "Resume", "The node is watched again, and raises alerts.", lambda _: actions.resume(node.id), "Resumed."
    )


def offered_for(node: Node, actions: Actions, now: float) -> dict[str, Operation | FormOperation]:
    """All of these that suit the node, each by its name in a page's address."""
    if node.retired_at is not None:
        return {}
    offered = notes(node, actions) | ({"describe": describe(node, actions)} if node.is_plot else {})
    offered |= {"pause": pause(node, actions, now), **answers(node, actions)}
    offered |= {} if node.resting_since else {"end-season": end_season(node, actions)}
    return offered | ({"resume": resume(node, actions)} if node.paused_until or node.resting_since else {})
