"""The fleet and its alerts for a shell: a table for people, and JSON fields for scripts."""

import json
from collections.abc import Mapping, Sequence
from typing import TypeVar

from rich.console import Console
from rich.text import Text
from rich.theme import Theme

from qapla_gateway.fleet import facts, wording
from qapla_gateway.fleet.history import History
from qapla_gateway.fleet.model import Alert, Fleet, Node
from qapla_gateway.fleet.times import iso_utc
from qapla_gateway.fleet.tone import Tone
from qapla_tui import node_facts
from qapla_tui.columns import GAP, Column
from qapla_tui.tables import ALERT_COLUMNS, FLEET_COLUMNS
from qapla_tui.text import fitted, joined, line, lines

Row = TypeVar("Row")

_TERMINAL_TONES = Theme(
    {
        Tone.PLAIN: "none",
        Tone.STRONG: "bold",
        Tone.MUTED: "none",
        Tone.FAINT: "dim",
        Tone.KEY: "magenta",
        Tone.GOOD: "green",
        Tone.INFO: "cyan",
        Tone.WARN: "yellow",
        Tone.BAD: "bold red",
    }
)
_PRINTED_COLUMNS = ("Name", "Block", "Kind", "State", "Figure", "Batt.", "Heard")
_SHOWN_OF_ONE = (
    *("notices", "running", "rms_g", "routine", "temperature_c", "refill_set_by_user"),
    *("depth_1_cm", "depth_2_cm", "depth_3_cm", "moisture_2", "moisture_3"),
)
_WIDEST_PADDED = 40  # One very long name must not push every row aside.


def print_fleet(fleet: Fleet, nodes: Sequence[Node], now: float) -> None:
    console = Console(theme=_TERMINAL_TONES, soft_wrap=True)
    console.print(joined("   ", *wording.counts(fleet, now), wording.gateway_health(fleet, now)), end="\n\n")
    columns = [column for column in FLEET_COLUMNS if column.title in _PRINTED_COLUMNS]
    columns = [column for column in columns if column.title != "Block" or any(node.block for node in nodes)]
    console.print(_table([*columns, Column("Id", lambda node, _: node.node, 0)], nodes, now))
    reasons = [line((n.name, Tone.STRONG), ": ", n.assessment.story) for n in nodes if n.assessment.needs_attention]
    own_alerts = (alert for alert in fleet.alerts if alert.node_id is None and alert.cleared_at is None)
    reasons += [line((alert.name, Tone.STRONG), ": ", wording.alert_story(alert)) for alert in own_alerts]
    reasons += [line((problem, Tone.BAD)) for problem in wording.undelivered(fleet)]
    if reasons:
        console.print(Text("\n").join([Text(), *reasons]))


def print_node(history: History, plot_settings: Mapping[str, str], now: float) -> None:
    node = history.node
    own = facts.machine(history) if node.is_machine else facts.plot(history, now) if node.is_plot else {}
    settings = ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in plot_settings.items() if text)
    labelled = {"Block": node.block, "Place": node.place, **own, "Settings": settings}
    labelled |= {"Phase": node.phase or "", **facts.vibration(history), **facts.training(history)}
    labelled |= facts.link(history)
    standing = [alert for alert in history.alerts if alert.cleared_at is None]
    told = {node.status.name: "see above."}
    alerts = (f"Alert {alert.id}: {told.get(alert.kind) or wording.alert_story(alert)}" for alert in standing)
    paragraphs = (
        node_facts.story(node, now),
        node_facts.labelled(*((label, text) for label, text in labelled.items() if text)),
        lines(*facts.notices(history), *alerts),
        node_facts.events(history, now) if history.alerts or history.commands else Text(),
    )
    Console(theme=_TERMINAL_TONES, soft_wrap=True).print(joined("\n\n", *paragraphs), end="\n\n")


def print_alerts(alerts: Sequence[Alert], now: float) -> None:
    number: Column[Alert] = Column("Id", lambda alert, _: str(alert.id), 0, align="right")
    table = _table([number, *ALERT_COLUMNS], alerts, now) if alerts else line("No alerts.")
    Console(theme=_TERMINAL_TONES, soft_wrap=True).print(table)


def _table(columns: Sequence[Column[Row]], rows: Sequence[Row], now: float) -> Text:
    """One line a row, and nothing cut short, so that the output can be searched and copied from."""
    grid = [[line((column.title, Tone.STRONG)) for column in columns]]
    grid += [[line(column.cell(row, now)) for column in columns] for row in rows]
    widths = [min(_WIDEST_PADDED, max(cell.cell_len for cell in cells)) for cells in zip(*grid, strict=True)]
    printed = []
    for cells in grid:
        padded = (fitted(c, max(w, c.cell_len), col.align) for c, w, col in zip(cells, widths, columns, strict=True))
        printed.append(Text(GAP).join(padded))
        printed[-1].rstrip()
    return Text("\n").join(printed)


def node_fields(node: Node) -> dict[str, object]:
    return {
        "node": node.node,
        "name": node.name,
        "kind": node.kind,
        **node.assessment.fields(),
        "last_seen": iso_utc(node.heard_at),
        "state_since": iso_utc(node.state_since),
        "cause": node.cause,
        "open_alerts": node.open_alerts.split(),
        "pending_commands": node.pending_commands,
        "paused_until": iso_utc(node.paused_until),
        "score": node.score,
        "run_hours": node.run_hours,
        "moisture": node.moisture,
        "refill_point": node.refill_point,
        "phase": node.phase,
        "progress": node.progress,
        "battery_v": node.battery_v,
        "rssi_dbm": node.rssi_dbm,
        "block": node.block,
        "place": node.place,
        "finding": node.finding,
        "velocity_mm_s": node.velocity_mm_s,
        "zone": node.zone,
        "level_trend": node.level_trend,
        "unit": node.unit,
    }


def history_fields(history: History, plot_settings: Mapping[str, str], fleet: Fleet) -> dict[str, object]:
    known = history.particulars
    times = {"watered_at": iso_utc(known.watered_at), "forecast_at": iso_utc(known.forecast_at)}
    pending = [
        {"action": each.action, "value": json.loads(each.settings) if each.settings else each.value}
        for each in history.commands
        if each.status == "pending"
    ]
    alerts = [alert_fields(alert, fleet) for alert in history.alerts if alert.cleared_at is None]
    lists = {"plot_settings": dict(plot_settings), "alerts": alerts, "commands": pending}
    more = {name: getattr(history.node, name) for name in _SHOWN_OF_ONE}
    return node_fields(history.node) | more | known._asdict() | times | lists


def alert_fields(alert: Alert, fleet: Fleet) -> dict[str, object]:
    node = fleet.by_id.get(alert.node_id or 0)
    return {
        "id": alert.id,
        "node": node.node if node else None,
        "name": alert.name,
        "kind": alert.kind,
        "detail": alert.detail,
        "raised_at": iso_utc(alert.raised_at),
        "acknowledged_at": iso_utc(alert.acknowledged_at),
        "note": alert.note,
        "cleared_at": iso_utc(alert.cleared_at),
        "answer": alert.answer,
        "answer_status": alert.answer_status,
        "urgency": alert.urgency,
        "headline": alert.headline,
        "advice": alert.advice,
        "worst": alert.worst,
    }
