"""The plots' settings, their noted waterings and the forecast of rain, in the gateway's database."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace

from qapla_gateway.clock import DAY_S, MINUTE_S
from qapla_gateway.errors import GatewayError
from qapla_gateway.irrigation.noted import FELT_RISE
from qapla_gateway.irrigation.rain import RainHour
from qapla_gateway.irrigation.settings import LONGEST_RUN_H, PlotSettings
from qapla_gateway.logic import alerts, deeds
from qapla_gateway.store.transaction import Row, Transaction


def uses_us_units(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT us_units FROM gateway").fetchone()[0])


def settings_of(node: Row) -> PlotSettings:
    return PlotSettings(**{name: node[name] for name in PlotSettings.__match_args__})


def change_settings(tx: Transaction, node: Row, typed: Mapping[str, str], confirmed: bool) -> None:
    old = settings_of(tx.node(node["id"]))
    new = old.changed(typed, confirmed=confirmed)
    if new.supply and (new.supply, new.supply_hours) != (old.supply, old.supply_hours):
        new = _share_supply(tx, node["id"], new, sets_hours="supply_hours" in typed)
    tx.update_node(node["id"], **asdict(new))
    before, after = (each.typed(uses_us_units(tx.db)) for each in (old, new))
    if changes := [
        f"{name.replace('_', ' ')} {text or 'none'}" for name, text in after.items() if text != before[name]
    ]:
        deeds.record(tx, node["id"], deeds.Did.DESCRIBED, note=", ".join(changes))
    alerts.follow(tx, node["id"])


def _share_supply(tx: Transaction, node_id: int, settings: PlotSettings, sets_hours: bool) -> PlotSettings:
    """A supply has one spelling and one set of hours, whichever of its plots they were given for."""
    names = (name for (name,) in tx.rows("SELECT DISTINCT supply FROM nodes WHERE supply IS NOT NULL"))
    name = next((each for each in names if each.casefold() == (settings.supply or "").casefold()), None)
    others = "SELECT id, supply_hours FROM nodes WHERE supply = ? AND id != ?"
    if not (other := tx.row(others, name, node_id)):
        return settings
    hours = settings.supply_hours if sets_hours else other["supply_hours"]
    if hours != other["supply_hours"]:
        for row in tx.rows(others, name, node_id):
            tx.update_node(row["id"], supply_hours=hours)
            alerts.follow(tx, row["id"])
    return replace(settings, supply=name, supply_hours=hours)


def note_watering(tx: Transaction, node: Row, minutes: float | None, note: str) -> None:
    if minutes is not None and not 0 < minutes <= 60 * LONGEST_RUN_H:
        raise GatewayError(f"a watering lasts more than no time, and at most {LONGEST_RUN_H} hours")
    last_until, level = node["noted_until"] or 0, node["moisture"]
    until = tx.now + minutes * MINUTE_S if minutes else max(tx.now, last_until)
    # A person may note in the evening what the probe felt at noon.
    query = "SELECT 1 FROM reports WHERE node_id = ?1 AND time > ?2 AND (watered OR watered_at > ?2)"
    is_felt = not minutes and tx.row(query, node["id"], tx.now - DAY_S)
    unfelt_below = None if is_felt or level is None else level + FELT_RISE * abs(level)
    tx.update_node(node["id"], noted_until=until, unfelt_below=unfelt_below)
    deeds.record(tx, node["id"], deeds.Did.WATERED, until if minutes else None, note)
    alerts.follow(tx, node["id"])


def look_for_noted_water(tx: Transaction, node: Row) -> None:
    """After each report."""
    if node["unfelt_below"] is not None:
        tx.run("UPDATE nodes SET unfelt_below = NULL WHERE id = ? AND (watered OR moisture > unfelt_below)", node["id"])


def save_forecast(tx: Transaction, hours: Iterable[RainHour]) -> None:
    tx.run("DELETE FROM rain")
    for hour in hours:
        tx.insert("rain", hour._asdict() | {"fetched_at": tx.now})
    alerts.follow_standing(tx)
