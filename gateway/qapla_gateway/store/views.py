"""The documented views. They are made anew after every upgrade, so a migration never restates one."""

import re

from qapla_gateway.store.columns import MEASUREMENTS

# Columns keep their places. Each measurement that a view does not name here follows them, at {more}.
TEMPLATES = {
    "fleet": """SELECT id, node, name, kind, state, cause, silent, open_alerts, pending_commands,
        strftime('%Y-%m-%dT%H:%M:%SZ', iif(state = 'unheard', NULL, last_seen), 'unixepoch') AS last_seen,
        max(0, CAST(strftime('%s', 'now') - iif(state = 'unheard', NULL, last_seen) AS INTEGER)) AS age_s,
        strftime('%Y-%m-%dT%H:%M:%SZ', state_since, 'unixepoch') AS state_since,
        strftime('%Y-%m-%dT%H:%M:%SZ', paused_until, 'unixepoch') AS paused_until,
        running, score, rms_g, run_hours, moisture, water_in_h, refill_point, temperature_c,
        phase, progress, loss, steps, battery_v, rssi_dbm, snr_db, link, received, lost, restarts, firmware,
        block, place
        {more}
        FROM nodes
        WHERE retired_at IS NULL""",
    "readings": """SELECT r.id, r.time AS ts, strftime('%Y-%m-%dT%H:%M:%SZ', r.time, 'unixepoch') AS time,
        r.node_id, r.node, n.name, r.kind, r.state, r.cause,
        r.running, r.score, r.rms_g, r.bands, r.run_hours,
        r.moisture, r.watered, r.water_in_h, r.refill_point, r.field_capacity, r.temperature_c,
        r.forecast_24h_p10, r.forecast_24h_p50, r.forecast_24h_p90,
        r.forecast_72h_p10, r.forecast_72h_p50, r.forecast_72h_p90,
        r.phase, r.loss, r.steps, r.battery_v, r.rssi_dbm, r.snr_db, r.sequence, r.lost_before, lower(hex(r.raw)) AS raw
        {more}, r.doubtful OR r.time > strftime('%s', 'now') + 86400 AS doubtful
        FROM reports AS r JOIN nodes AS n ON n.id = r.node_id""",
    "alert_log": """SELECT a.id, a.raised_at AS ts, strftime('%Y-%m-%dT%H:%M:%SZ', a.raised_at, 'unixepoch') AS time,
        a.node_id, n.node, coalesce(n.name, a.link, 'gateway') AS name, a.kind, a.detail,
        CASE
            WHEN a.cleared_at IS NOT NULL THEN 'cleared'
            WHEN a.acknowledged_at IS NOT NULL THEN 'acknowledged'
            ELSE 'raised'
        END AS status,
        strftime('%Y-%m-%dT%H:%M:%SZ', a.acknowledged_at, 'unixepoch') AS acknowledged_at, a.note,
        strftime('%Y-%m-%dT%H:%M:%SZ', a.cleared_at, 'unixepoch') AS cleared_at,
        a.urgency, a.headline, a.advice, a.worst
        FROM alerts AS a LEFT JOIN nodes AS n ON n.id = a.node_id""",
}


def _query(view: str, template: str) -> str:
    named, table = set(re.findall(r"\w+", template)), "r" if view == "readings" else "nodes"
    more = [each.column for each in MEASUREMENTS if view in each.views and each.column not in named]
    return template.format(more="".join(f', {table}."{column}"' for column in more))


QUERIES = {view: _query(view, template) for view, template in TEMPLATES.items()}
