"""Settings for a node, on their way into its commands. Their names and rules are the node's, and are handed in."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence

from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.logic import commands
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.text import printable
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import Kind
from qapla_gateway.wire.sections import Unit

# Takes the changes and what is known of the node's settings. Gives the pieces to send, and whether they may put the
# readings on another scale. Raises GatewayError for what the node would refuse.
Packer = Callable[[Mapping[str, str], Mapping[str, str]], tuple[Sequence[int], bool]]
FOR_BOUGHT_PROBES = ("calibration", "field_capacity", "depths_cm")


def parse(typed: Iterable[str]) -> dict[str, str]:
    changes: dict[str, str] = {}
    for word in typed:
        name, equals, value = word.partition("=")
        if not equals:
            raise GatewayError(f"a setting is written as KEY=VALUE without spaces, such as rpm=1450, not {word[:80]!r}")
        if (name := name.strip().lower()) in changes:
            raise GatewayError(f"{name[:80]!r} is given twice")
        changes[name] = value.strip().lower()
    if not changes:
        raise GatewayError("give a setting as KEY=VALUE, such as rpm=1450")
    return changes


def require_within_reach(tx: Transaction, node: Row, names: Iterable[str]) -> None:
    """Nothing is sent to a bought probe, so any other setting would be confirmed and change nothing."""
    if set(names) - set(FOR_BOUGHT_PROBES) and tx.row("SELECT id FROM probes WHERE device = ?", node["node"]):
        raise GatewayError(
            f"{printable(node['name'])} is a bought probe, which takes only {', '.join(FOR_BOUGHT_PROBES)}. Its unit "
            "is set by `qapla probe add`, and its interval by its maker's tools"
        )


def queue(tx: Transaction, node: Row, changes: Mapping[str, str], pack: Packer, confirmed: bool) -> int:
    """Asking twice queues once."""
    name, text = printable(node["name"]), json.dumps(changes)
    if node["firmware"] == commands.FIRMWARE_WITHOUT_REFUSALS:
        raise GatewayError(f"{name} has firmware {node['firmware']}, which takes no settings by radio; upgrade it")
    require_within_reach(tx, node, changes)
    waiting = [command for command in commands.pending(tx, node["id"]) if command["settings"]]
    if waiting and waiting[-1]["settings"] == text:
        return int(waiting[-1]["id"])
    known = _reported(node)
    for command in waiting:
        known |= json.loads(command["settings"])
    try:
        pieces, rescales = pack(changes, known)
    except GatewayError as error:
        raise GatewayError(f"{name}: {error}") from None
    if rescales and not confirmed:
        raise DoubtError(
            f"{name} will forget what it has learned, and any refill point that you set, if this changes the scale "
            "of its readings"
        )
    packed = {"settings": text, "pieces": json.dumps(list(pieces)), "rescales": rescales}
    return commands.add(tx, node["id"], Action.CHANGE_SETTINGS, **packed)


def _reported(node: Row) -> dict[str, str]:
    """The settings that reports show and that others depend on."""
    depths_cm = filter(None, (node["depth_1_cm"], node["depth_2_cm"], node["depth_3_cm"]))
    known = {
        "role": node["kind"] in (Kind.VIBRATION, Kind.SOIL) and node["kind"],
        "unit": node["unit"] != Unit.UNKNOWN and node["unit"],
        "depths_cm": "/".join(f"{each:g}" for each in depths_cm),
    }
    return {name: value for name, value in known.items() if value}
