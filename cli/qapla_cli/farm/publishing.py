"""Hands a simulated farm's uplinks to a real broker."""

import logging
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import click
from paho.mqtt import MQTTException, publish
from pydantic import ValidationError

from qapla_cli.farm.network_server import Message
from qapla_gateway.config import Broker
from qapla_gateway.daemon.broker import PORTS, tls_context

MESSAGES_A_SECOND = 250  # Mosquitto drops what a subscriber is more than 1,000 behind on.


def broker_at(url: str) -> Broker:
    try:
        return Broker.model_validate({"url": url})
    except ValidationError:
        raise click.BadParameter(
            "give it as mqtt://HOST:PORT or mqtts://USER:PASSWORD@HOST", param_hint="--mqtt"
        ) from None


def publish_all(broker: Broker, messages: Sequence[Message]) -> None:
    """Returns when the broker has acknowledged the last."""
    address = broker.address
    host, port = address.hostname or "", address.port or PORTS[address.scheme]
    login: Any = address.username and {
        "username": unquote(address.username),
        "password": unquote(address.password or ""),
    }
    tls: Any = tls_context("--mqtt", broker)
    logging.getLogger("paho").setLevel(logging.CRITICAL)  # It logs its own hanging up as an error.
    try:
        for first in range(0, len(messages), MESSAGES_A_SECOND):
            time.sleep(bool(first))
            batch = messages[first : first + MESSAGES_A_SECOND]
            publish.multiple(
                [(each.topic, each.body, 1, False) for each in batch], host, port, auth=login or None, tls=tls
            )
    except (OSError, MQTTException) as error:
        raise click.ClickException(f"cannot publish to the broker at {host}:{port}: {error}") from None
