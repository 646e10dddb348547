"""Tells the gateway of a provisioned node, so that it is listed and can be configured before it reports."""

from collections.abc import Mapping
from pathlib import Path

from qapla_cli.provisioning.plan import LOCATION
from qapla_gateway.actions import Actions
from qapla_gateway.store.database import open_writer
from qapla_gateway.wire.report import Kind


def list_node(database: Path, device: str, settings: Mapping[str, str], details: Mapping[str, str]) -> None:
    """`settings` are the board's, as far as they are known. `details` are its location and its plot's settings."""
    open_writer(database, create=True).close()
    kind = Kind(settings.get("role", Kind.UNKNOWN))
    unit = settings.get("unit") if kind is Kind.SOIL else None
    with Actions(database).together() as actions:
        node_id = actions.expect(device, settings["name"].strip() or device.lower(), kind, unit)
        actions.set_location(node_id, *map(details.get, LOCATION))
        if plot := {name: text for name, text in details.items() if name not in LOCATION}:
            actions.describe_plots([node_id], plot, confirmed=True)  # Questioned when the file was read.
