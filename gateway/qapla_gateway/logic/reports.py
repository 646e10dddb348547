"""Stores a report, and brings its node up to date."""

from typing import Any

from qapla_gateway.assessment.known import UNHEARD
from qapla_gateway.irrigation.store import look_for_noted_water
from qapla_gateway.logic import alerts, commands, dating, nonsense, ordering, routines, silence, spectra
from qapla_gateway.logic.dating import Date
from qapla_gateway.logic.links import Link
from qapla_gateway.logic.ordering import Place
from qapla_gateway.messages import Outcome, Refused, Uplink
from qapla_gateway.store.columns import extend_trend, measurements
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire import FrameError
from qapla_gateway.wire.report import Report, State, decode_report
from qapla_gateway.wire.spectra import Piece, decode_piece, is_piece

# Fetching all of a node's columns would cost a tenth of a report's time.
FIND_NODE = """SELECT id, kind, state, episode, sequence, first_seen, report_time, source_time, trend,
    bands_since, received, lost, recent_sent, recent_lost, next_within_s, open_alerts, pending_commands,
    command_id, link, silent_at_listened_s, zone, finding, running, routine_due_at, routine_late_at, routine_stop_by,
    unfelt_below FROM nodes WHERE node = ?"""
# The frequency bands that changed stay on show until the machine is healthy again.
HEALTHY_STATES = (State.NORMAL, State.LEARNING)
Decoded = Report | Piece | FrameError | None  # None for a frame of MAC commands alone.


def decode(uplink: Uplink) -> Decoded:
    try:
        if is_piece(uplink.frame):
            return decode_piece(uplink.frame)
        return decode_report(uplink.frame) if uplink.frame else None
    except FrameError as error:
        return error


def record(tx: Transaction, link: Link, uplink: Uplink, report: Decoded) -> tuple[Outcome, int | None]:
    """Also returns the node's id if a command waits for it. Raises Refused for what is unreadable, or not believed."""
    if isinstance(report, FrameError):
        if not uplink.known_newest:
            nonsense.note_unreadable(tx, link.name, uplink.node)
        raise Refused(Outcome.MALFORMED, f"{uplink.node}: {report}")
    node = tx.row(FIND_NODE, uplink.node)
    if not uplink.known_newest:  # A sealed frame has proved itself.
        nonsense.require_credible(tx, link.name, uplink.node, node, report)
    if not isinstance(report, Report):
        if node is None or node["state"] == UNHEARD:
            return Outcome.FOREIGN, None
        _record_sign_of_life(tx, link, node, uplink)
        if report and not spectra.take_piece(tx, node["id"], report, tx.now):
            return Outcome.DUPLICATE, None
        return Outcome.NO_REPORT, None
    source_time = tx.now if uplink.time is None else uplink.time
    if node is None or node["state"] == UNHEARD:
        node = _first_heard(tx, link, node, uplink, report, dating.date_alone(source_time, tx.now).time)
    place = ordering.place_of(tx, node, uplink, report, source_time)
    if place is Place.DUPLICATE:
        return Outcome.DUPLICATE, None
    if place is Place.LATE:
        _record_late(tx, node, uplink, report, source_time)
        return Outcome.STORED, None
    if report.kind != node["kind"]:
        node = _forget_measurements(tx, node, uplink)
    time = _record_newest(tx, link, node, uplink, report, source_time, place)
    new_episode = _begins_an_episode(node, report, place)
    look_for_noted_water(tx, node)
    routines.follow(tx, node, report, time)
    alerts.follow(tx, node["id"], time, calm_until=node["report_time"] if new_episode else None)
    if not node["pending_commands"]:
        return Outcome.STORED, None
    commands.note_report(tx, node["id"], report, time)
    return Outcome.STORED, node["id"]


def _begins_an_episode(node: Row, report: Report, place: Place) -> bool:
    is_another = bool(report.episode != node["episode"])
    if place is Place.RESTART:  # The node may have begun its count again.
        return report.missed_alarm or (is_another and report.state in (State.ALARM, State.WATER_NOW))
    return is_another


def _first_heard(tx: Transaction, link: Link, expected: Row | None, uplink: Uplink, report: Report, time: float) -> Row:
    times = dict.fromkeys(("first_seen", "last_seen", "state_since", "report_time"), time)
    columns = {"link": link.name, "revision": tx.revision} | times | measurements(report, uplink, time)
    if expected:
        tx.update("nodes", expected["id"], columns)
        tx.run("UPDATE nodes SET name = ? WHERE id = ? AND name = node", uplink.name or uplink.node, expected["id"])
    else:
        tx.insert("nodes", {"node": uplink.node, "name": uplink.name or uplink.node} | columns)
    return tx.rows(FIND_NODE, uplink.node)[0]


def _forget_measurements(tx: Transaction, node: Row, uplink: Uplink) -> Row:
    """The board was moved from a pump to a plot, or back."""
    alerts.clear_untold(tx, node)
    query = """SELECT name FROM pragma_table_info('reports') WHERE NOT (pk OR "notnull")"""
    optional = dict.fromkeys(column["name"] for column in tx.rows(query))
    tx.update_node(node["id"], **optional, trend=b"", silent=False, bands_since=None, forecast_at=None)
    return tx.rows(FIND_NODE, uplink.node)[0]


def _record_sign_of_life(tx: Transaction, link: Link, node: Row, uplink: Uplink) -> None:
    time = dating.date_alone(uplink.time or tx.now, tx.now).time
    if time > node["report_time"]:
        tx.update_node(node["id"], last_seen=time, **silence.heard(tx, link, node, node["next_within_s"], lost=0))


def _record_newest(
    tx: Transaction, link: Link, node: Row, uplink: Uplink, report: Report, source_time: float, place: Place
) -> float:
    first = not node["received"]
    lost = ordering.steps(node["sequence"], report.sequence) - 1 if place is Place.NEXT else 0
    if first:
        date = dating.date_alone(source_time, tx.now)
    else:
        date = dating.date_newest(tx, link, node, source_time, lost + 1)
    time = date.time
    columns = measurements(report, uplink, time)
    _insert_report(tx, node, uplink, columns, date, source_time, lost, place is Place.RESTART and not first)
    columns.update(
        silence.heard(tx, link, node, report.next_within_s, lost),
        revision=tx.revision,
        downlink_topic=uplink.downlink_topic,
        last_seen=date.heard_at(tx.now),
        report_time=time,
        source_time=source_time,
        command_id=report.command_id,
        next_within_s=report.next_within_s,
        received=node["received"] + 1,
        lost=node["lost"] + lost,
        trend=extend_trend(node["trend"], columns.get("score", columns.get("moisture"))),
    )
    if place is Place.RESTART or report.state != node["state"] or report.episode != node["episode"]:
        columns["state_since"] = time - (0 if report.missed_alarm else report.age_s or 0)
    elif time < node["report_time"]:  # Its last date was a wrong one.
        columns["state_since"] = min(time, tx.node(node["id"])["state_since"])
    if report.forecast:
        columns["forecast_at"] = time
    condition = report.condition
    if condition and (condition.zone, condition.finding) != (node["zone"], node["finding"]) and node["zone"]:
        columns.setdefault("velocity_mm_s", None)  # A slow link sends it later, and the last one is out of date.
    elif not condition and node["finding"] and _has_moved_on(node, report):
        columns["finding"] = None
    if report.bands:
        columns["bands_since"] = min(node["bands_since"] or time, time)
    elif node["bands_since"] and report.state in HEALTHY_STATES:
        columns.update(bands=None, bands_since=None)
    tx.update("nodes", node["id"], columns)
    return time


def _has_moved_on(node: Row, report: Report) -> bool:
    """Then what it last found is out of date, though this report had no room to say so."""
    return report.episode != node["episode"] or (report.state in HEALTHY_STATES and node["state"] not in HEALTHY_STATES)


def _record_late(tx: Transaction, node: Row, uplink: Uplink, report: Report, source_time: float) -> None:
    """History and the count of lost reports change. The current state does not."""
    date = dating.date_late(node, source_time, tx.now)
    time, lost_before, lost = date.time, 0, node["lost"]
    query = "SELECT id, time, sequence, lost_before FROM reports WHERE node_id = ? AND time > ? ORDER BY time LIMIT 1"
    after = tx.row(query, node["id"], time)
    if after and ordering.could_follow(report.sequence, after["sequence"], after["time"] - time):
        gap = ordering.steps(report.sequence, after["sequence"]) - 1
        if gap < after["lost_before"] or time < node["first_seen"]:
            lost_before = max(after["lost_before"] - gap - 1, 0)
            lost += lost_before + gap - after["lost_before"]
            tx.update("reports", after["id"], {"lost_before": gap})
    _insert_report(tx, node, uplink, measurements(report, uplink, time), date, source_time, lost_before, False)
    tx.update_node(node["id"], received=node["received"] + 1, lost=lost, first_seen=min(time, node["first_seen"]))


def _insert_report(
    tx: Transaction,
    node: Row,
    uplink: Uplink,
    columns: dict[str, Any],
    date: Date,
    source_time: float,
    lost_before: int,
    sequence_restarted: bool,
) -> None:
    row = {
        "node_id": node["id"],
        "node": uplink.node,
        "time": date.time,
        "doubtful": int(date.doubtful),
        "source_time": source_time,
        "raw": uplink.frame,
        "frame_counter": uplink.frame_counter,
        "lost_before": lost_before,
        "sequence_restarted": int(sequence_restarted),
    }
    tx.insert("reports", columns | row)
