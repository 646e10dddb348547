"""What a person can do to the selected node or alert: when it is offered, what is asked first, and what it does."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from qapla_gateway.actions import Actions
from qapla_gateway.assessment.terms import sentences
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.wording import COMMAND_WORDS, level
from qapla_gateway.irrigation.settings import HELP as PLOT_HINTS
from qapla_gateway.logic.settings import Packer
from qapla_gateway.wire.command import Action
from qapla_tui import entries


@dataclass(frozen=True)
class NodeAction:
    """An action that the monitor's caller adds. `run` is called off the interface thread, and may return a message."""

    key: str
    label: str
    kinds: Collection[str]
    run: Callable[[Node], str | None]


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


@dataclass(frozen=True)
class FormOperation:
    key: str
    label: str
    hints: Mapping[str, str]  # By the name of each field.
    load: Callable[[], Mapping[str, str]]
    save: Callable[[Mapping[str, str], bool], object]
    prominent: bool = False


# These work from any tab. The others have their key inside the menu.
DIRECT_KEYS = "anrow"
_QUEUED = "Pending until the node confirms."


def operations_for(
    node: Node | None,
    alert: Alert | None,
    actions: Actions,
    now: float,
    pack_settings: Packer | None = None,
    *,
    routines_have_stopped: bool = False,
) -> list[Operation | FormOperation]:
    seen = [] if alert is None else [_acknowledge(alert, actions)]
    if routines_have_stopped:
        seen.insert(0, _end_season(None, actions))
    elif node and any(each.kind.is_seasonal for each in node.assessment.concerns):
        seen.append(_end_season(node, actions))
    if node is None:
        return [*seen]
    if node.retired_at is not None:
        return [*seen, *_service(node, actions, now)]
    return [
        *seen,
        *_answers(node, actions),
        *_settings(node, actions),
        *([_by_radio(node, actions, pack_settings)] if pack_settings else []),
        *_forms(node, actions),
        *_service(node, actions, now),
    ]


def _acknowledge(alert: Alert, actions: Actions) -> Operation:
    return Operation(
        "a",
        "Acknowledge" if alert.acknowledged_at is None else "Edit the note",
        f"Marks the {alert.kind.replace('_', ' ')} alert as seen. Add a note if you like.",
        lambda note: actions.acknowledge(alert.id, note),
        "Acknowledged.",
        initial=alert.note or "",
        prominent=True,
    )


def _end_season(node: Node | None, actions: Actions) -> Operation:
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


def _answers(node: Node, actions: Actions) -> list[Operation]:
    learn_again = Operation(
        "r",
        "Probe moved, learn again" if node.is_plot else "Repaired, learn again",
        "The node forgets all that it has learned and starts from nothing. It cannot warn you until it has finished.",
        lambda _: actions.queue_command(node.id, Action.LEARN_AGAIN),
        f"Answered “learn again”. {_QUEUED}",
        prominent=node.is_unusual,
    )
    normal_now = Operation(
        "n",
        "This is normal now",
        _what_becomes_normal(node),
        lambda _: actions.queue_command(node.id, Action.ACCEPT_NORMAL),
        f"Answered “normal now”. {_QUEUED}",
        prominent=node.is_unusual,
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
    return [*[normal_now] * has_readings, learn_again, *[cancel] * bool(node.pending_commands)]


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


def _forms(node: Node, actions: Actions) -> list[FormOperation]:
    location = FormOperation(
        "g",
        "Block and place",
        {"block": "A group of nodes, for commands, recipients and the plan.", "place": "Where to find it, in words."},
        lambda: {"block": node.block, "place": node.place},
        lambda typed, _: actions.set_location(node.id, **typed),
    )
    plot = FormOperation(
        "o",
        "Crop and soil",
        PLOT_HINTS,
        lambda: actions.plot_settings(node.id),
        lambda typed, confirmed: actions.describe_plots([node.id], typed, confirmed=confirmed),
        prominent=True,
    )
    return [plot, location] if node.is_plot else [location]


def _settings(node: Node, actions: Actions) -> list[Operation]:
    interval = Operation(
        "i",
        "Set the interval",
        "The time between readings, from 1min to 24h.",
        lambda text: actions.queue_command(node.id, Action.SET_INTERVAL, entries.parse_duration_s(text)),
        f"Interval sent. {_QUEUED}",
        initial="",
    )
    if node.is_machine:
        return [interval, *_limits(node, actions)]
    refill_point = Operation(
        "f",
        "Set the refill point",
        f"The moisture at which the plot needs water, such as 25% or 30kPa, or auto to let the node choose. "
        f"It uses {level(node.refill_point, node.unit)} now, and the probe reads {level(node.moisture, node.unit)}.",
        lambda text: actions.set_refill_point(node.id, text),
        f"Refill point sent. {_QUEUED}",
        initial="auto" if node.wanted_refill_point is None else level(node.wanted_refill_point, node.unit),
        insist=lambda text: actions.set_refill_point(node.id, text, confirmed=True),
    )
    return [refill_point, interval] if node.is_plot else [interval]


def _by_radio(node: Node, actions: Actions, pack: Packer) -> Operation:
    examples = "unit=percent depths_cm=15/30" if node.is_plot else "rpm=1450 power_kw=7.5 mounting=flexible"
    return Operation(
        "t",
        "Send settings",
        f"Settings for the node, such as {examples}. They go by radio, and take effect together.",
        lambda text: actions.change_settings(node.id, text.split(), pack),
        f"Settings sent. {_QUEUED}",
        initial="",
        insist=lambda text: actions.change_settings(node.id, text.split(), pack, confirmed=True),
    )


def _limits(node: Node, actions: Actions) -> list[Operation]:
    limits = {"max_running_s": node.max_running_s, "max_stopped_s": node.max_stopped_s}

    def limit(key: str, noun: str, verb: str, column: str) -> Operation:
        now_s = limits[column]
        return Operation(
            key,
            f"Limit a {noun}",
            f"Raises an alert when the machine {verb} for longer than this, such as 6h or 3d, or none.",
            lambda text: actions.set_limits(node.id, **limits | {column: entries.parse_limit_s(text)}),
            "Limit saved.",
            initial="none" if now_s is None else f"{now_s / 3600:g}h",
        )

    return [limit("l", "run", "runs", "max_running_s"), limit("s", "stop", "stands still", "max_stopped_s")]


def _service(node: Node, actions: Actions, now: float) -> list[Operation]:
    rename = Operation(
        "e", "Rename", "The new name.", lambda name: actions.rename(node.id, name), "Renamed.", initial=node.name
    )
    pause = Operation(
        "p",
        "Pause",
        "Raises no alert for this long, such as 3d, or until a date, such as 2027-03-01. Reports are still stored.",
        lambda text: actions.pause(node.id, entries.parse_until(text, now)),
        "Paused.",
        initial="7d",
    )
    resume = Operation(
        "u",
        "Resume",
        "The node is watched again, and raises alerts.",
        lambda _: actions.resume(node.id),
        "Resumed.",
    )
    replace = Operation(
        "c",
        "Replace the device",
        "The name or id of the new device, which must have reported once. It takes over this name, the settings "
        "and the history. This cannot be undone.",
        lambda successor: actions.replace(node.id, successor.strip()),
        "Replaced.",
        initial="",
        insist=lambda successor: actions.replace(node.id, successor.strip(), confirmed=True),
    )
    retire = Operation(
        "x",
        "Retire",
        "The node leaves the fleet and its alerts are cleared. Its history stays, under the filter “retired”.",
        lambda _: actions.retire(node.id),
        "Retired.",
    )
    if node.retired_at is not None:
        return [rename, resume, replace]
    return [rename, pause, *[resume] * bool(node.paused_until or node.resting_since), replace, retire]
