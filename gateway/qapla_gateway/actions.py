"""What a person does to a fleet. Safe beside a running daemon, which notices each change by itself."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from qapla_gateway.assessment.known import UNHEARD
from qapla_gateway.clock import SYSTEM_CLOCK
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.irrigation import store as irrigation
from qapla_gateway.irrigation.refill_point import doubt_about, parse_refill_point
from qapla_gateway.logic import alerts, commands, deeds, replacement, settings, silence, spectra, unheard
from qapla_gateway.probes import devices
from qapla_gateway.store.database import open_reader, open_writer, storage_errors
from qapla_gateway.store.keys import KeyFile, NodeKey, plain_node
from qapla_gateway.store.known import farm_of
from qapla_gateway.store.transaction import Row, Transaction, transaction
from qapla_gateway.text import MAX_NAME_CHARACTERS, printable, storable
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.envelope import KEY_BYTES
from qapla_gateway.wire.report import Kind

__all__ = ["Actions"]

MAX_NOTE_CHARACTERS = 2000
ONLY_FOR = {Action.SEND_SPECTRUM: Kind.VIBRATION, Action.SET_REFILL_POINT: Kind.SOIL}

NodeRef = int | str  # `nodes.id`, or a device's id or a name.


def find_node(db: sqlite3.Connection, node: NodeRef) -> Row:
    """A name that several nodes share means the one in service, if there is just one."""
    if isinstance(node, int):
        found = db.execute("SELECT * FROM nodes WHERE id = ?", [node]).fetchall()
    else:
        node = storable(node)
        found = db.execute("SELECT * FROM nodes WHERE node = lower(?)", [node]).fetchall()
        found = found or db.execute("SELECT * FROM nodes WHERE name = ?", [node]).fetchall()
    found = [row for row in found if row["retired_at"] is None] or found
    if not found:
        raise GatewayError(f"there is no node {node!r}; `qapla status` lists them")
    if len(found) > 1:
        ids = ", ".join(row["node"] for row in found[:10])
        raise GatewayError(f"{len(found)} nodes are named {node!r}; give the id of one: {ids}")
    only: Row = found[0]
    return only


def find_nodes(db: sqlite3.Connection, nodes: Iterable[NodeRef], block: str | None, kind: Kind | None) -> list[Row]:
    """Those that are named, and those of this kind that are in service in the block."""
    found = [find_node(db, node) for node in nodes]
    if block is not None:
        placed = db.execute("SELECT * FROM nodes WHERE block != '' AND retired_at IS NULL ORDER BY name").fetchall()
        members = [row for row in placed if row["block"].casefold() == block.strip().casefold()]
        if not members:
            blocks = printable(", ".join(sorted({row["block"] for row in placed})[:20]))
            known = f"the blocks are {blocks}" if blocks else "`qapla node set-location` puts nodes in one"
            raise GatewayError(f"there is no block {block!r}; {known}")
        if not (members := [row for row in members if kind is None or row["kind"] == kind]):
            raise GatewayError(f"the block {block!r} has no {kind} node")
        found += members
    return list({row["id"]: row for row in found}.values())


def register_key(path: Path | str, node_id: int, key: bytes, name: str | None = None) -> str:
    """Lets a plain LoRa node in, and returns the id under which it will be listed."""
    if len(key) != KEY_BYTES or not 0 <= node_id < 2**32:
        raise GatewayError(f"a plain LoRa node has an id of 4 bytes and a key of {KEY_BYTES}")
    entry = NodeKey(plain_node(node_id), key, None if name is None else _checked_name(name))
    open_writer(path, create=True).close()
    KeyFile(path).save([entry])
    return entry.node


class Actions:
    """Each method opens the database, commits and closes it, so any thread may call it. Mistakes raise GatewayError."""

    def __init__(self, path: Path | str, now: Callable[[], float] = SYSTEM_CLOCK.time) -> None:
        self._path = path
        self._now = now
        self._shared: Transaction | None = None

    @contextmanager
    def together(self) -> Iterator["Actions"]:
        """What is done through the actions that this gives is kept whole, or not at all."""
        with self._transaction() as tx:
            actions = Actions(self._path, self._now)
            actions._shared = tx
            yield actions

    def select(self, nodes: Iterable[NodeRef], block: str | None = None, kind: Kind | None = None) -> list[Row]:
        """As `find_nodes`. It changes nothing."""
        with closing(open_reader(self._path)) as db, storage_errors(self._path):
            return find_nodes(db, nodes, block, kind)

    def expect(self, device: str, name: str, kind: Kind = Kind.UNKNOWN, unit: str | None = None) -> int:
        """Lists a DevEUI or plain LoRa id that need not have reported yet, and returns its `nodes.id`."""
        with self._transaction() as tx:
            return int(unheard.expect(tx, device.lower(), _checked_name(name), kind, unit)["id"])

    def add_probe(
        self,
        dev_eui: str,
        model: str | None = None,
        moisture: str | None = None,
        unit: str | None = None,
        temperature: str | None = None,
        *,
        confirmed: bool = False,
    ) -> str:
        """Makes a plot of another maker's probe, and returns what to expect. A change of unit raises DoubtError."""
        with self._transaction() as tx:
            return devices.add(tx, dev_eui, model, moisture, unit, temperature, confirmed)

    def acknowledge(self, alert_id: int, note: str = "") -> None:
        """A later note takes the place of an earlier one."""
        note = _checked_note(note)
        with self._transaction() as tx:
            alert = tx.row("SELECT * FROM alerts WHERE id = ?", alert_id) if abs(alert_id) < 2**63 else None
            if alert is None:
                raise GatewayError(f"there is no alert {alert_id}")
            time = alert["acknowledged_at"] or max(tx.now, alert["raised_at"])
            tx.update("alerts", alert_id, {"acknowledged_at": time, "note": note or alert["note"]})
            if alert["node_id"]:
                tx.update_node(alert["node_id"])

    def acknowledge_node(self, node: NodeRef, note: str = "") -> int:
        """Acknowledges every alert of the node that stands, and returns how many were new."""
        query = "SELECT id FROM alerts WHERE node_id = ? AND cleared_at IS NULL AND acknowledged_at IS NULL"
        with self.together() as actions, actions._node(node) as (tx, row):
            new = tx.rows(query, row["id"])
            for alert in new:
                actions.acknowledge(alert["id"], note)
            return len(new)

    def note_repair(self, node: NodeRef, note: str = "") -> None:
        """The node keeps what it has learned, and so shows whether the repair has helped."""
        with self._node(node) as (tx, row):
            deeds.record(tx, row["id"], deeds.Did.REPAIRED, note=_checked_note(note))

    def note_watering(self, node: NodeRef, minutes: float | None = None, note: str = "") -> None:
        """One that starts now and lasts `minutes`, or else one that has ended. The plan then waits for the probe."""
        with self._node(node) as (tx, row):
            _require_kind(row, Kind.SOIL, "a watering")
            irrigation.note_watering(tx, row, minutes, _checked_note(note))

    def queue_command(self, node: NodeRef, action: Action, value: float | None = None) -> int:
        """Returns the id of a row of `commands`, which is pending until the node confirms it."""
        with self._node(node) as (tx, row):
            _require_in_service(row)
            if action is Action.CHANGE_SETTINGS:
                raise GatewayError("settings go through change_settings, which checks them")
            if action is Action.ACCEPT_NORMAL and row["state"] == UNHEARD:
                raise GatewayError(f"{printable(row['name'])} has not reported yet, so there is nothing to call normal")
            if action in ONLY_FOR:
                _require_kind(row, ONLY_FOR[action], action.replace("_", " "))
            if action is Action.SET_INTERVAL:
                settings.require_within_reach(tx, row, ["interval_s"])
            command_id = commands.queue(tx, row["id"], action, value)
            if action is Action.SEND_SPECTRUM:
                spectra.stop_asking(tx, row["id"])
            if action in commands.REMEMBERED_IN:
                tx.update_node(row["id"], **{commands.REMEMBERED_IN[action]: value})
            return command_id

    def set_refill_point(self, node: NodeRef, typed: str, *, confirmed: bool = False) -> int:
        """Such as "0.22", "25%", "30kPa" or "auto". One that does not fit the plot raises DoubtError."""
        with self.together() as actions, actions._node(node) as (_, row):
            _require_kind(row, Kind.SOIL, "a refill point")
            value = parse_refill_point(typed, row)
            command_id = actions.queue_command(row["id"], Action.SET_REFILL_POINT, value)
            if value is not None and not confirmed and (doubt := doubt_about(value, row)):
                raise DoubtError(f"{printable(row['name'])}: {doubt}")
            return command_id

    def change_settings(
        self, node: NodeRef, typed: Iterable[str], pack: settings.Packer, *, confirmed: bool = False
    ) -> int:
        """Such as ["rpm=1450", "power_kw=7.5"], by radio. One that may cost the node its learning raises DoubtError."""
        with self._node(node) as (tx, row):
            _require_in_service(row)
            return settings.queue(tx, row, settings.parse(typed), pack, confirmed)

    def cancel_commands(self, node: NodeRef) -> list[Row]:
        """Returns those that were pending. One that has `sends` may still reach the node."""
        with self._node(node) as (tx, row):
            waiting = commands.pending(tx, row["id"])
            commands.withdraw(tx, waiting)
            spectra.stop_asking(tx, row["id"])
            return waiting

    def set_location(self, node: NodeRef, block: str | None = None, place: str | None = None) -> None:
        """None leaves one as it is, and an empty text removes it. A block keeps the spelling that it has elsewhere."""
        with self._node(node) as (tx, row):
            if block is not None:
                block = checked_location(block)
                others = (name for (name,) in tx.rows("SELECT DISTINCT block FROM nodes WHERE id != ?", row["id"]))
                tx.update_node(row["id"], block=next((n for n in others if n.casefold() == block.casefold()), block))
                if farm_of(tx).nobody_hears(row["kind"], row["block"]):
                    alerts.remind_now(tx, row["id"])
            if place is not None:
                tx.update_node(row["id"], place=checked_location(place))

    def request_spectrum(self, node: NodeRef) -> int:
        """Asks a machine for its spectrum and envelope, which `fleet.spectra.latest_spectra` reads as they arrive."""
        return self.queue_command(node, Action.SEND_SPECTRUM)

    def rename(self, node: NodeRef, name: str) -> None:
        with self._node(node) as (tx, row):
            tx.update_node(row["id"], name=_checked_name(name))

    def pause(self, node: NodeRef, until: float) -> None:
        """Raises no alert for the node until then. Its reports are still stored."""
        with self._node(node) as (tx, row):
            if not tx.now < until < math.inf:
                raise GatewayError("a pause must end in the future")
            silence.end(tx, row["id"], tell=False)
            tx.update_node(row["id"], paused_until=until)
            deeds.record(tx, row["id"], deeds.Did.PAUSED, until)

    def resume(self, node: NodeRef) -> None:
        """Ends a pause, a rest or a retirement."""
        with self._node(node) as (tx, row):
            if row["paused_until"] or row["retired_at"] or row["resting_since"]:
                tx.update_node(row["id"], resting_since=None)
                silence.watch_afresh(tx, row)
                deeds.record(tx, row["id"], deeds.Did.RESUMED)

    def retire(self, node: NodeRef) -> None:
        """Takes the node out of the fleet. Its history stays."""
        with self._node(node) as (tx, row):
            if row["retired_at"] is None:
                deeds.record(tx, row["id"], deeds.Did.RETIRED)
            replacement.retire(tx, row)

    def replace(self, node: NodeRef, successor: NodeRef, *, confirmed: bool = False) -> None:
        """Puts a device that has reported at least once in the node's place, under its name, settings and history.

        It cannot be undone, so two devices that are both at work raise DoubtError.
        """
        with self._node(node) as (tx, row):
            new = find_node(tx.db, successor)
            if new["id"] == row["id"]:
                raise GatewayError("a node cannot replace itself")
            if new["state"] == UNHEARD:
                raise GatewayError(f"{printable(new['name'])} has not reported yet; wait until it has")
            if not _may_be_any_kind(row):
                _require_kind(new, row["kind"], f"replacing {printable(row['name'])}")
            if not confirmed and replacement.both_at_work(tx, row, new):
                names = printable(f"{row['name']} and {new['name']}")
                raise DoubtError(f"{names} are both at work, and this would merge their histories for good")
            replacement.replace(tx, row, new)

    def set_limits(self, node: NodeRef, *, max_running_s: float | None, max_stopped_s: float | None) -> None:
        """How long a machine may run, or stand still, at a stretch. None is no limit."""
        limits = {
            "running_too_long": ("max_running_s", max_running_s),
            "stopped_too_long": ("max_stopped_s", max_stopped_s),
        }
        with self._node(node) as (tx, row):
            _require_kind(row, Kind.VIBRATION, "a run or stop limit")
            for kind, (column, limit_s) in limits.items():
                if limit_s is not None and not 0 < limit_s < math.inf:
                    raise GatewayError("a limit must be longer than zero")
                tx.update_node(row["id"], **{column: limit_s})
                if limit_s != row[column] and (limit_s is None or limit_s >= (row["stretch_s"] or 0)):
                    alerts.clear_alert(tx, kind, tx.now, node_id=row["id"], tell=False)
            alerts.follow(tx, row["id"])

    def end_season(self, nodes: Iterable[NodeRef] | None = None) -> list[str]:
        """These, or all that missed their routine, rest until they next run or are watered. Returns their names."""
        with self._transaction() as tx:
            late = (row["id"] for row in tx.rows(f"SELECT id {alerts.WITH_A_ROUTINE} AND {alerts.IS_LATE}"))
            rows = [find_node(tx.db, node) for node in (late if nodes is None else nodes)]
            if nodes is None:
                alerts.clear_alert(tx, "season_over", tx.now, tell=False)
            for row in rows:
                no_routine = dict.fromkeys(("routine", "routine_due_at", "routine_late_at", "routine_stop_by"))
                tx.update_node(row["id"], resting_since=tx.now, **no_routine)
                deeds.record(tx, row["id"], deeds.Did.RESTED)
                alerts.follow(tx, row["id"])
            return [row["name"] for row in rows]

    def describe_plots(self, nodes: Iterable[NodeRef], typed: Mapping[str, str], *, confirmed: bool = False) -> None:
        """Such as {"crop": "tomato", "rate": "6mm/h"}. One mistake changes no plot. A likely slip raises DoubtError."""
        with self._transaction() as tx:
            for row in [find_node(tx.db, node) for node in nodes]:
                _require_kind(row, Kind.SOIL, "a plot's setting")
                irrigation.change_settings(tx, row, typed, confirmed)

    def plot_settings(self, node: NodeRef) -> dict[str, str]:
        """As `describe_plots` takes them, in the farm's units."""
        with closing(open_reader(self._path)) as db, storage_errors(self._path):
            return irrigation.settings_of(find_node(db, node)).typed(irrigation.uses_us_units(db))

    def set_units(self, *, us_units: bool) -> None:
        with self._transaction() as tx:
            tx.run("UPDATE gateway SET us_units = ?", us_units)
            alerts.follow_standing(tx)

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        if self._shared:
            yield self._shared
            return
        with closing(open_writer(self._path)) as db, transaction(db, self._now()) as tx:
            yield tx

    @contextmanager
    def _node(self, node: NodeRef) -> Iterator[tuple[Transaction, Row]]:
        with self._transaction() as tx:
            yield tx, find_node(tx.db, node)


def checked_location(text: str) -> str:
    if len(text) > MAX_NAME_CHARACTERS:
        raise GatewayError(f"a block or a place has at most {MAX_NAME_CHARACTERS} characters")
    return storable(text.strip())


def _require_in_service(node: Row) -> None:
    if node["retired_at"] is not None:
        raise GatewayError(f"{printable(node['name'])} is retired")


def _may_be_any_kind(node: Row) -> bool:
    return bool(node["state"] == UNHEARD and node["kind"] == Kind.UNKNOWN)


def _require_kind(node: Row, kind: str, purpose: str) -> None:
    if node["kind"] != kind and not _may_be_any_kind(node):
        raise GatewayError(f"{printable(node['name'])} is a {node['kind']} node, and {purpose} needs a {kind} node")


def _checked_note(note: str) -> str:
    if len(note) > MAX_NOTE_CHARACTERS:
        raise GatewayError(f"a note has at most {MAX_NOTE_CHARACTERS} characters")
    return storable(note)


def _checked_name(name: str) -> str:
    if not name.strip() or len(name) > MAX_NAME_CHARACTERS:
        raise GatewayError(f"a name has 1 to {MAX_NAME_CHARACTERS} characters")
    return storable(name)
