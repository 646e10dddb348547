"""Reads what an assessment rests on."""

import json
import sqlite3

from qapla_gateway.assessment.known import Farm, Known
from qapla_gateway.irrigation.rain import FORECAST_KEEPS_S, RainHour, likely_rain
from qapla_gateway.store.transaction import Transaction

# The farm is read as of the last quarter of an hour, so that it compares equal from one moment to the next.
FARM_STEP_S = 900
_KNOWN = f"SELECT {', '.join(Known.__match_args__)} FROM nodes WHERE id = ?"


def read_known(db: sqlite3.Connection, node_id: int) -> Known:
    return Known(*db.execute(_KNOWN, (node_id,)).fetchone())


def read_farm(db: sqlite3.Connection, now: float, is_watched: bool = True) -> Farm:
    now = now // FARM_STEP_S * FARM_STEP_S
    us_units, low_battery_v, blocks = db.execute("SELECT us_units, low_battery_v, heard_blocks FROM gateway").fetchone()
    query = "SELECT ends_at, rain_mm, probability_percent FROM rain WHERE abs(fetched_at - ?) < ?"
    rain = likely_rain([RainHour(*row) for row in db.execute(query, [now, FORECAST_KEEPS_S])], now)
    return Farm(bool(us_units), low_battery_v, json.loads(blocks), rain, is_watched)


def farm_of(tx: Transaction) -> Farm:
    """Read once for many reports."""
    key = "farm", tx.now // FARM_STEP_S
    if key not in tx.memo:
        tx.memo[key] = read_farm(tx.db, tx.now)
    farm: Farm = tx.memo[key]
    return farm
