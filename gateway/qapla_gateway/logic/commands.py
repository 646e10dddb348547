"""Commands on their way to a node: one at a time, in order, until a report echoes the id."""

import json

from qapla_gateway.clock import HOUR_S
from qapla_gateway.logic.ordering import steps
from qapla_gateway.messages import Downlink
from qapla_gateway.network_servers import downlink_payload
from qapla_gateway.store.columns import columns_of
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.command import Action, encode_command, next_command_id
from qapla_gateway.wire.report import Report

# A network server holds a downlink until the node's next uplink, and only the one after that can echo it.
UPLINKS_UNTIL_ECHO = 2
# The Things Network allows a node ten downlinks a day.
QUICK_SENDS, SLOW_SEND_GAP_S = 3, 4 * HOUR_S
# Uplinks that follow a send sooner than this are a backlog, sent before the command was.
QUICK_SEND_GAP_S = 30
# The first firmware passes over a command that it does not know in silence, and may have no room to give its version.
FIRMWARE_WITHOUT_REFUSALS, SENDS_TO_UNKNOWN_FIRMWARE = "0.1.0", 6
REMEMBERED_IN = {Action.SET_REFILL_POINT: "wanted_refill_point", Action.SET_INTERVAL: "wanted_interval_s"}


def queue(tx: Transaction, node_id: int, action: Action, value: float | None = None) -> int:
    """Asking twice queues once, and a new value takes the place of one that has not left yet."""
    encode_command(1, action, value)  # Refuses a value that no frame can carry.
    same_action = [command for command in pending(tx, node_id) if command["action"] == action]
    if same_action and same_action[-1]["value"] == value:
        return int(same_action[-1]["id"])
    cancel(tx, [command for command in same_action if not command["sends"]])
    # "This is normal now" answers the alarm that its sender saw, however long a network server holds it.
    episode = tx.node(node_id)["episode"] if action is Action.ACCEPT_NORMAL else None
    return add(tx, node_id, action, value=value, episode=episode)


def add(tx: Transaction, node_id: int, action: Action, **columns: object) -> int:
    command_id = tx.insert("commands", {"node_id": node_id, "action": action, "queued_at": tx.now} | columns)
    _count_on_node(tx, node_id)
    return command_id


def pending(tx: Transaction, node_id: int) -> list[Row]:
    return tx.rows("SELECT * FROM commands WHERE node_id = ? AND status = 'pending' ORDER BY id", node_id)


def cancel(tx: Transaction, commands: list[Row]) -> None:
    for command in commands:
        tx.update("commands", command["id"], {"status": "cancelled"})
        if command["sends"]:  # It may yet arrive, and its echo must confirm no later command.
            tx.run("UPDATE nodes SET stray_commands = stray_commands + 1 WHERE id = ?", command["node_id"])
        _count_on_node(tx, command["node_id"])


def withdraw(tx: Transaction, commands: list[Row]) -> None:
    """Cancels them, and goes back to the settings that were wanted without them."""
    cancel(tx, commands)
    query = "SELECT value FROM commands WHERE node_id = ? AND action = ? AND status != 'cancelled' ORDER BY id DESC"
    for command in commands:
        if column := REMEMBERED_IN.get(command["action"]):
            tx.update_node(command["node_id"], **{column: tx.value(query, command["node_id"], command["action"])})


def note_report(tx: Transaction, node_id: int, report: Report, time: float) -> None:
    for command in pending(tx, node_id):
        if command["episode"] not in (None, report.episode):
            cancel(tx, [command])  # Nobody has called this new alarm normal. The node echoes it and does nothing.
        elif report.refusal and command["wire_id"] == report.refusal.refused_id:
            tx.update("commands", command["id"], {"refused": 1})
            withdraw(tx, [command])
        elif command["wire_id"] == report.command_id:
            _note_echo(tx, command, report, time)
        elif command["pieces"] and _is_passed_over(command, tx.node(node_id)["firmware"]):
            cancel(tx, [command])  # Or it would hold up every answer behind it.


def _note_echo(tx: Transaction, command: Row, report: Report, time: float) -> None:
    node_id, echoed = command["node_id"], command["pieces_echoed"] + 1
    if command["pieces"] and echoed < len(json.loads(command["pieces"])):
        tx.update("commands", command["id"], {"pieces_echoed": echoed, "wire_id": None, "sends": 0})
    else:
        tx.update("commands", command["id"], {"status": "confirmed", "confirmed_at": max(time, command["sent_at"])})
        if command["settings"]:
            _forget_replaced_wishes(tx, command)
            _forget_outdated_sections(tx, command, report)
    tx.update_node(node_id, stray_commands=0)  # A server's queue keeps its order, so none is still ahead.
    _count_on_node(tx, node_id)


def _forget_replaced_wishes(tx: Transaction, command: Row) -> None:
    """Or a device that takes this one's place would be sent them. One that is still on its way stays wanted."""
    replaced = {
        Action.SET_REFILL_POINT: command["rescales"],
        Action.SET_INTERVAL: "interval_s" in json.loads(command["settings"]),
    }
    waiting = {each["action"] for each in pending(tx, command["node_id"])}
    tx.update_node(command["node_id"], **{REMEMBERED_IN[a]: None for a in replaced if replaced[a] and a not in waiting})


def _forget_outdated_sections(tx: Transaction, command: Row, report: Report) -> None:
    """A slow link may not bring them again for long, and a level in the old unit would mislead the plan."""
    changed, rescales = json.loads(command["settings"]), command["rescales"]
    outdated = {
        "plot": rescales,
        "forecast": rescales,
        "depths": rescales or "depths_cm" in changed,
        "zones": any(not name.endswith("interval_s") for name in changed),
    }
    missing = [section for section in outdated if outdated[section] and not getattr(report, section)]
    tx.update_node(command["node_id"], **{column: None for section in missing for column in columns_of(section)})


def _is_passed_over(command: Row, firmware: str | None) -> bool:
    unanswered = not command["pieces_echoed"] and command["sends"] >= SENDS_TO_UNKNOWN_FIRMWARE
    return firmware == FIRMWARE_WITHOUT_REFUSALS or (firmware is None and unanswered)


def send_now(tx: Transaction, node_id: int) -> bytes:
    """The frame for a node that is listening at this moment; empty if nothing waits."""
    waiting = pending(tx, node_id)
    return _send(tx, tx.node(node_id), waiting[0]) if waiting else b""


def send_through_server(tx: Transaction, node_id: int) -> list[Downlink]:
    node, waiting = tx.node(node_id), pending(tx, node_id)
    topic = node["downlink_topic"]
    if not (waiting and topic and node["command_id"] is not None and _is_due(waiting[0], node, tx.now)):
        return []
    frame = _send(tx, node, waiting[0])
    return [Downlink(node["link"], node["node"], frame, topic, downlink_payload(topic, node["node"], frame))]


def send_new(tx: Transaction, link: str) -> list[Downlink]:
    """Hands new commands to the network server at once, so that they ride on the very next uplink."""
    query = """SELECT DISTINCT node_id FROM commands CROSS JOIN nodes ON nodes.id = node_id
        JOIN links ON links.name = link WHERE status = 'pending' AND sends = 0 AND link = ? AND links.state != 'down'"""
    return [downlink for row in tx.rows(query, link) for downlink in send_through_server(tx, row["node_id"])]


def _is_due(command: Row, node: Row, now: float) -> bool:
    if not command["sends"]:
        return True
    unconfirmed = steps(command["sent_after_sequence"], node["sequence"]) >= UPLINKS_UNTIL_ECHO
    gap_s = QUICK_SEND_GAP_S if command["sends"] < QUICK_SENDS else SLOW_SEND_GAP_S
    return unconfirmed and abs(now - float(command["sent_at"])) >= gap_s


def _send(tx: Transaction, node: Row, command: Row) -> bytes:
    wire_id = command["wire_id"] or next_command_id(node["command_id"], node["stray_commands"])
    sent = {"sent_at": tx.now, "sends": command["sends"] + 1, "sent_after_sequence": node["sequence"]}
    tx.update("commands", command["id"], sent | {"wire_id": wire_id})
    tx.update_node(node["id"])
    value = command["value"] if command["episode"] is None else command["episode"]
    if command["pieces"]:
        value = json.loads(command["pieces"])[command["pieces_echoed"]]
    return encode_command(wire_id, Action(command["action"]), value)


def _count_on_node(tx: Transaction, node_id: int) -> None:
    tx.update_node(node_id, pending_commands=len(pending(tx, node_id)))
