"""A device leaves service, or takes another's place."""

import json
from dataclasses import fields

from qapla_gateway.clock import HOUR_S
from qapla_gateway.irrigation.amounts import PER_FRACTION
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.logic import alerts, commands, deeds, spectra
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import Kind, State
from qapla_gateway.wire.sections import Unit

# These belong to the pump or plot. Every other column of `nodes` belongs to the device on it.
PLACE_COLUMNS = frozenset(
    {"id", "name", "first_seen", "max_running_s", "max_stopped_s", "wanted_refill_point", "wanted_interval_s"}
    | {"routine", "routine_due_at", "routine_late_at", "routine_stop_by", "resting_since"}
    | {"block", "place", "noted_until", *(each.name for each in fields(PlotSettings))}
)
HANDOVER_S = HOUR_S  # A new device may start learning a little before the old one is taken off.


def both_at_work(tx: Transaction, place: Row, successor: Row) -> bool:
    """Devices that have watched side by side are more likely on two pumps than on one."""
    if place["silent"] or place["retired_at"] is not None or place["state"] == State.SENSOR_FAULT:
        return False
    at_work = "SELECT time FROM reports WHERE node_id = ? AND state != 'waiting' ORDER BY time {} LIMIT 1"
    until, since = tx.value(at_work.format("DESC"), place["id"]), tx.value(at_work.format("ASC"), successor["id"])
    allowed_s = HANDOVER_S if successor["state"] == State.LEARNING else 0
    return until is not None and since is not None and until - since > allowed_s


def retire(tx: Transaction, node: Row) -> None:
    alerts.clear_untold(tx, node)
    commands.cancel(tx, commands.pending(tx, node["id"]))
    spectra.stop_asking(tx, node["id"])
    tx.update_node(node["id"], retired_at=node["retired_at"] or tx.now, silent=False)


def replace(tx: Transaction, place: Row, successor: Row) -> None:
    """The two rows swap devices. The old device stays known, retired, in case it goes on sending from a drawer."""
    settings, refill_point = _settings_of_place(tx, place), _refill_point_for(successor, place)
    retire(tx, place)
    commands.cancel(tx, commands.pending(tx, successor["id"]))
    old_device, new_device = _device_columns(tx, place["id"]), _device_columns(tx, successor["id"])
    for table in ("reports", "alerts", "commands", "spectra", "deeds"):
        tx.run(f"UPDATE {table} SET node_id = ? WHERE node_id = ?", place["id"], successor["id"])
    totals = {column: place[column] + successor[column] for column in ("received", "lost")}
    tx.update_node(place["id"], node="")  # A device's id is unique even for a moment.
    tx.update_node(successor["id"], **old_device | {"name": f"{place['name']} (replaced)", "received": 0, "lost": 0})
    tx.update_node(place["id"], **new_device | totals | {"retired_at": None, "wanted_refill_point": refill_point})
    deeds.record(tx, successor["id"], deeds.Did.RETIRED)
    for sent in settings:
        commands.add(tx, place["id"], Action.CHANGE_SETTINGS, settings=sent["settings"], pieces=sent["pieces"])
    if refill_point is not None:
        commands.queue(tx, place["id"], Action.SET_REFILL_POINT, refill_point)
    if place["wanted_interval_s"] is not None:
        commands.queue(tx, place["id"], Action.SET_INTERVAL, place["wanted_interval_s"])


def _settings_of_place(tx: Transaction, place: Row) -> list[Row]:
    """The commands that hold its latest ones, in order. A plot's describe its probe, but for the intervals."""
    query = "SELECT * FROM commands WHERE node_id = ? AND settings IS NOT NULL AND status != 'cancelled' ORDER BY id"
    latest: dict[str, Row] = {}
    for command in tx.rows(query, place["id"]):
        latest |= dict.fromkeys(json.loads(command["settings"]), command)
    return [
        command
        for _, command in sorted({each["id"]: each for each in latest.values()}.items())
        if place["kind"] == Kind.VIBRATION or all(n.endswith("interval_s") for n in json.loads(command["settings"]))
    ]


def _refill_point_for(successor: Row, place: Row) -> float | None:
    """In the successor's unit, or None where it means nothing in that."""
    wanted: float | None = place["wanted_refill_point"]
    old, new = place["unit"], successor["unit"]
    if wanted is None or old == new or {old, new} & {None, Unit.UNKNOWN}:
        return wanted
    return wanted * PER_FRACTION[new] / PER_FRACTION[old] if {old, new} <= PER_FRACTION.keys() else None


def _device_columns(tx: Transaction, node_id: int) -> dict[str, object]:
    return {column: value for column, value in dict(tx.node(node_id)).items() if column not in PLACE_COLUMNS}
