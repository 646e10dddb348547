"""A device leaves service, or takes another's place."""

from dataclasses import fields

from qapla_gateway.clock import HOUR_S
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.logic import alerts, commands, deeds, spectra
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import State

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
    retire(tx, place)
    commands.cancel(tx, commands.pending(tx, successor["id"]))
    old_device, new_device = _device_columns(tx, place["id"]), _device_columns(tx, successor["id"])
    for table in ("reports", "alerts", "commands", "spectra", "deeds"):
        tx.run(f"UPDATE {table} SET node_id = ? WHERE node_id = ?", place["id"], successor["id"])
    totals = {column: place[column] + successor[column] for column in ("received", "lost")}
    tx.update_node(place["id"], node="")  # A device's id is unique even for a moment.
    tx.update_node(successor["id"], **old_device | {"name": f"{place['name']} (replaced)", "received": 0, "lost": 0})
    tx.update_node(place["id"], **new_device | totals | {"retired_at": None})
    deeds.record(tx, successor["id"], deeds.Did.RETIRED)
    if place["wanted_refill_point"] is not None:
        commands.queue(tx, place["id"], Action.SET_REFILL_POINT, place["wanted_refill_point"])
    if place["wanted_interval_s"] is not None:
        commands.queue(tx, place["id"], Action.SET_INTERVAL, place["wanted_interval_s"])


def _device_columns(tx: Transaction, node_id: int) -> dict[str, object]:
    return {column: value for column, value in dict(tx.node(node_id)).items() if column not in PLACE_COLUMNS}
