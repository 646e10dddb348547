"""What the monitor offers for the selected node or alert: the everyday operations, and those that set a node up."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from qapla_gateway import entries
from qapla_gateway import operations as everyday
from qapla_gateway.actions import Actions
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.wording import level
from qapla_gateway.logic.settings import Packer
from qapla_gateway.operations import QUEUED, FormOperation, Operation
from qapla_gateway.wire.command import Action


@dataclass(frozen=True)
class NodeAction:
    """An action that the monitor's caller adds. `run` is called off the interface thread, and may return a message."""

    key: str
    label: str
    kinds: Collection[str]
    run: Callable[[Node], str | None]


# These work from any tab. The others have their key inside the menu.
DIRECT_KEYS = "anrow"


def operations_for(
    node: Node | None,
    alert: Alert | None,
    actions: Actions,
    now: float,
    pack_settings: Packer | None = None,
    *,
    routines_have_stopped: bool = False,
) -> list[Operation | FormOperation]:
    seen = [] if alert is None else [everyday.acknowledge(alert, actions)]
    if routines_have_stopped:
        seen.insert(0, everyday.end_season(None, actions))
    elif node and any(each.kind.is_seasonal for each in node.assessment.concerns):
        seen.append(everyday.end_season(node, actions))
    if node is None:
        return [*seen]
    if node.retired_at is not None:
        return [*seen, *_service(node, actions, now)]
    return [
        *seen,
        *everyday.answers(node, actions).values(),
        *everyday.notes(node, actions).values(),
        *_settings(node, actions),
        *([_by_radio(node, actions, pack_settings)] if pack_settings else []),
        *_forms(node, actions),
        *_service(node, actions, now),
    ]


def _forms(node: Node, actions: Actions) -> list[FormOperation]:
    location = FormOperation(
        "g",
        "Block and place",
        {"block": "A group of nodes, for commands, recipients and the plan.", "place": "Where to find it, in words."},
        lambda: {"block": node.block, "place": node.place},
        lambda typed, _: actions.set_location(node.id, **typed),
    )
    return [everyday.describe(node, actions), location] if node.is_plot else [location]


def _settings(node: Node, actions: Actions) -> list[Operation]:
    interval = Operation(
        "i",
        "Set the interval",
        "The time between readings, from 1min to 24h.",
        lambda text: actions.queue_command(node.id, Action.SET_INTERVAL, entries.parse_duration_s(text)),
        f"Interval sent. {QUEUED}",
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
        f"Refill point sent. {QUEUED}",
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
        f"Settings sent. {QUEUED}",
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
    pause, resume = everyday.pause(node, actions, now), everyday.resume(node, actions)
    if node.retired_at is not None:
        return [rename, resume, replace]
    return [rename, pause, *[resume] * bool(node.paused_until or node.resting_since), replace, retire]
