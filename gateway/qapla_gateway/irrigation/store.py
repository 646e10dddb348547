"""The plots' settings and the forecast of rain, in the gateway's database."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from qapla_gateway.irrigation.rain import RainHour
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.logic import alerts
from qapla_gateway.store.transaction import Row, Transaction


def uses_us_units(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT us_units FROM gateway").fetchone()[0])


def settings_of(node: Row) -> PlotSettings:
    return PlotSettings(**{name: node[name] for name in PlotSettings.__match_args__})


def change_settings(tx: Transaction, node: Row, typed: Mapping[str, str], confirmed: bool) -> None:
    tx.update_node(node["id"], **asdict(settings_of(node).changed(typed, confirmed=confirmed)))
    alerts.follow(tx, node["id"])


def save_forecast(tx: Transaction, hours: Iterable[RainHour]) -> None:
    tx.run("DELETE FROM rain")
    for hour in hours:
        tx.insert("rain", hour._asdict() | {"fetched_at": tx.now})
    alerts.follow_standing(tx)
