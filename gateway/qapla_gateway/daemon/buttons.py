"""Carries out what arrives on a node's command topic."""

import re

from qapla_gateway.actions import Actions
from qapla_gateway.daemon.worker import log
from qapla_gateway.errors import GatewayError
from qapla_gateway.home_assistant import ACKNOWLEDGE, BUTTONS, WATERED
from qapla_gateway.text import printable
from qapla_gateway.wire.command import Action

QUOTED_CHARACTERS = 40
_WATERED = re.compile(rf"{WATERED}(?: +([0-9]{{1,9}}(?:\.[0-9]*)?))?")  # With its minutes, if it starts now.


def obey(actions: Actions, node_id: str, payload: bytes, doubt: str | None) -> None:
    """MQTT has no way to answer the sender, so the outcome goes to the log."""
    command = payload.decode(errors="replace").strip()
    if not command:  # This is how a retained message is erased.
        return
    subject = printable(f"{command[:QUOTED_CHARACTERS]} for node {node_id[:QUOTED_CHARACTERS]}")
    try:
        if doubt:
            raise GatewayError(doubt)
        if not re.fullmatch("[0-9]{1,18}", node_id):
            raise GatewayError("the topic must hold the node's `id` in the fleet view")
        if watered := _WATERED.fullmatch(command):
            actions.note_watering(int(node_id), float(watered[1]) if watered[1] else None)
        elif command not in BUTTONS:
            raise GatewayError(f"a command is one of {', '.join(BUTTONS)}, or {WATERED} and its minutes")
        elif command == ACKNOWLEDGE:
            actions.acknowledge_node(int(node_id))
        else:
            actions.queue_command(int(node_id), Action(command))
    except GatewayError as error:
        log.warning("republish: refused %s: %s", subject, printable(str(error)))
    else:
        log.info("republish: took %s", subject)
