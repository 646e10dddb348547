"""Keeps the log of alerts in step with the assessments, and says in the outbox what is news."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qapla_gateway.assessment.assess import assess
from qapla_gateway.assessment.kinds import BY_NAME, KINDS
from qapla_gateway.assessment.terms import AlertKind, Urgency, Words
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.store.known import farm_of, read_known
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.text import BETWEEN_FIGURES, alert_text, local_time, printable
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import Kind

OUTBOX_ROWS = 20_000
REMIND_EVERY_S = DAY_S
FLAPPING_WITHIN_S = DAY_S
# What comes back and stays this long is no flicker: an acknowledged fault, or a finding that another had replaced.
RETURNED_FOR_GOOD_S = 6 * HOUR_S
SEASON_ENDS_IN_S = 2 * DAY_S  # A routine that was due later than this after the others stopped is news of its own.
FEWEST_FOR_A_SEASON, MOST_NAMED = 3, 10
ALL_CLEAR = "success"
SEVERITIES = {Urgency.LOW: "info", Urgency.NORMAL: "warning", Urgency.HIGH: "failure", Urgency.URGENT: "failure"}
WITH_A_ROUTINE = "FROM nodes WHERE routine_due_at IS NOT NULL AND paused_until IS NULL AND retired_at IS NULL"
IS_LATE = f"running IS NOT 1 AND report_time > min(routine_late_at, routine_due_at + {6 * HOUR_S})"
_EPISODIC = {kind.has_episodes: kind for kind in KINDS if kind.has_episodes}
_LOST = "It came and went while the node's reports were not getting through."
_UNSEEN: dict[str, Words] = {
    Kind.VIBRATION: Words("had an alarm", "Go and look at it.", _LOST, Urgency.HIGH),
    Kind.SOIL: Words("had a dry spell", "", _LOST),
}


def follow(tx: Transaction, node_id: int, time: float | None = None, *, calm_until: float | None = None) -> None:
    """After anything that may change the node's assessment.

    `calm_until` says that the node has begun a new episode, and dates the last report of the one before.
    """
    node = read_known(tx.db, node_id)
    time = tx.now if time is None else time
    concerns = {each.kind.name: each for each in assess(node, farm_of(tx), node.last_seen).concerns if each.is_alert}
    standing = set(node.open_alerts.split())
    muted = node.retired_at is not None or time < (node.paused_until or 0)
    if calm_until is not None and (episodic := _EPISODIC.get(node.kind)):
        clear_alert(tx, episodic.name, calm_until, node_id=node_id)
        standing.discard(episodic.name)
        _forget_settling(tx, episodic.name, node_id)
        if not (muted or episodic.name in concerns or (episodic.is_seasonal and node.resting_since is not None)):
            _open(tx, episodic, _UNSEEN[node.kind], time, node_id, episode=node.episode)
            if node.state != "unknown":  # Which says nothing of its end.
                clear_alert(tx, episodic.name, time, node_id=node_id)
    for name in sorted(standing - concerns.keys()):
        clear_alert(tx, name, time, node_id=node_id, tell=node.resting_since is None or not BY_NAME[name].is_seasonal)
    for name, (kind, words, _, is_seen) in concerns.items():
        if muted and name not in standing:
            _forget_settling(tx, name, node_id)
            continue
        # A paused node's figures stay true, untold.
        is_folded_in = words.may_be_the_season and (node.routine_due_at or 0) < review_season(tx) + SEASON_ENDS_IN_S
        episode = node.episode if kind.is_seasonal or kind.has_episodes else None
        _open(tx, kind, words, time, node_id, episode=episode, tell=is_seen and not (muted or is_folded_in))


def clear_untold(tx: Transaction, node: Row) -> None:
    """For a device that no longer watches what its alerts were about."""
    tx.run("UPDATE alerts SET settles_at = NULL WHERE node_id = ?", node["id"])
    for name in node["open_alerts"].split():
        clear_alert(tx, name, tx.now, node_id=node["id"], tell=False)


def remind_now(tx: Transaction, node_id: int | None = None) -> None:
    """Of this node's alerts or of all, when other people may have to hear of them."""
    unseen = "cleared_at IS NULL AND acknowledged_at IS NULL AND node_id = coalesce(?, node_id)"
    tx.run(f"UPDATE alerts SET remind_at = ? WHERE {unseen}", tx.now, node_id)


def follow_standing(tx: Transaction) -> None:
    """After a change to what holds for the whole farm."""
    tx.memo.clear()
    for (node_id,) in tx.rows("SELECT DISTINCT node_id FROM alerts WHERE cleared_at IS NULL AND node_id IS NOT NULL"):
        follow(tx, node_id)


def review_season(tx: Transaction) -> float:
    """Since when most routines have stopped. That is one alert, whether the season or the supply has ended."""
    regular = tx.rows(f"SELECT name, {IS_LATE} AS is_late {WITH_A_ROUTINE} ORDER BY name")
    late = [row["name"] for row in regular if row["is_late"]]
    if len(late) < max(FEWEST_FOR_A_SEASON, len(regular) / 2):
        clear_alert(tx, "season_over", tx.now)
        return -math.inf
    names = ", ".join(late[:MOST_NAMED]) + (f" and {len(late) - MOST_NAMED} more") * (len(late) > MOST_NAMED)
    open_alert(tx, "season_over", f"These have not run or been watered as usual: {names}.", tx.now)
    return float(tx.value("SELECT max(raised_at) FROM alerts WHERE node_id IS NULL AND kind = 'season_over'"))


def open_alert(
    tx: Transaction, name: str, detail: str, time: float, *, link: str | None = None, tell: bool = True
) -> None:
    """For an alert about the gateway or one of its links."""
    kind = BY_NAME[name]
    assert isinstance(kind.words, Words)
    _open(tx, kind, replace(kind.words, detail=detail), time, None, link, tell=tell)


def clear_alert(
    tx: Transaction, name: str, time: float, *, node_id: int | None = None, link: str | None = None, tell: bool = True
) -> None:
    alert = _last(tx, name, node_id, link)
    if alert is None or alert["cleared_at"] is not None:
        return
    time = max(time, alert["raised_at"])
    settle_s = _settle_s(tx, alert) if tell else 0
    tx.update("alerts", alert["id"], {"cleared_at": time, "settles_at": time + settle_s if settle_s else None})
    if tell and not settle_s:
        _tell_cleared(tx, alert, time)
    _list_on_node(tx, node_id)


def pass_time(tx: Transaction) -> None:
    """Tells of the events that have stayed over, and reminds of the alerts that nobody has seen to."""
    for alert in tx.rows("SELECT * FROM alerts WHERE settles_at <= ?", tx.now):
        tx.update("alerts", alert["id"], {"settles_at": None})
        _tell_cleared(tx, alert, alert["cleared_at"])
    if tx.row("SELECT id FROM alerts WHERE node_id IS NULL AND kind = 'season_over' AND cleared_at IS NULL"):
        review_season(tx)
    standing = "remind_at IS NOT NULL AND cleared_at IS NULL"
    latest = tx.now + REMIND_EVERY_S  # Anything later was set by a clock that was ahead.
    tx.run(f"UPDATE alerts SET remind_at = ?1 WHERE {standing} AND remind_at > ?1", latest)
    for alert in tx.rows(f"SELECT * FROM alerts WHERE {standing} AND remind_at <= ?", tx.now):
        _remind(tx, alert)


def _open(
    tx: Transaction,
    kind: AlertKind,
    words: Words,
    time: float,
    node_id: int | None,
    link: str | None = None,
    *,
    episode: int | None = None,
    tell: bool = True,
) -> None:
    """If an alert for the same event stands or has only just cleared, that is brought up to date."""
    alert = _last(tx, kind.name, node_id, link)
    if alert is None or alert["cleared_at"] is not None:
        if alert and (alert["settles_at"] or 0) > time and alert["episode"] == episode:
            remind_at = alert["remind_at"] or 0
            if alert["acknowledged_at"] is not None:
                remind_at = max(remind_at, tx.now + RETURNED_FOR_GOOD_S)
            reopened = {"cleared_at": None, "settles_at": None, "returned": 1}
            tx.update("alerts", alert["id"], reopened | {"remind_at": None if words.is_told_once else remind_at})
        else:
            _forget_settling(tx, kind.name, node_id, link)
            subject = {"node_id": node_id, "link": link, "episode": episode, "kind": kind.name, "raised_at": time}
            blank = {"detail": "", "reach": words.urgency}  # Its end is told even if it was told some other way.
            alert = tx.rows("SELECT * FROM alerts WHERE id = ?", tx.insert("alerts", subject | blank))[0]
        _list_on_node(tx, node_id)
    _bring_up_to_date(tx, kind, alert, words, time, tell)
    if kind.is_note:
        clear_alert(tx, kind.name, time, node_id=node_id)


def _bring_up_to_date(tx: Transaction, kind: AlertKind, alert: Row, words: Words, time: float, tell: bool) -> None:
    """Levels are compared with those last told, not last seen, so that a slow creep adds up."""
    columns: dict[str, Any] = {name: getattr(words, name) for name in ("headline", "advice", "detail", "urgency")}
    columns |= _worst(words, json.loads(alert["worst_levels"]))
    headlines, told = json.loads(alert["told_headlines"]), json.loads(alert["told_levels"])
    levels = {**words.levels, "urgency": words.urgency.rank}
    is_worse = any(level >= told.get(name, level) + 1 for name, level in levels.items())
    has_turned = headlines[-1:] != [words.headline]
    if words.headline != alert["headline"]:
        columns["turned_at"] = time
    stood_s = abs(time - columns.get("turned_at", alert["turned_at"]))
    flickers = kind.wavers and words.headline in headlines and stood_s < RETURNED_FOR_GOOD_S
    if is_news := tell and (is_worse or (has_turned and not flickers)):
        told |= {name: max(at, told.get(name, at)) for name, at in levels.items()}
        columns["told_headlines"] = json.dumps(
            [*(each for each in headlines if each != words.headline), words.headline]
        )
    columns["told_levels"] = json.dumps(dict(sorted((levels | told).items())))
    if changed := {column: value for column, value in columns.items() if alert[column] != value}:
        tx.update("alerts", alert["id"], changed)
        if alert["node_id"] is not None:
            tx.touch_node(alert["node_id"])
    if is_news:
        _tell_standing(tx, alert["id"], "{}" if has_turned else "{}, getting worse", time)
        if words.is_told_once:
            tx.update("alerts", alert["id"], {"remind_at": None})


def _worst(words: Words, so_far: Mapping[str, tuple[float, str]]) -> dict[str, Any]:
    """The columns that change. Each figure has its own worst, since a score cannot be compared with a velocity."""
    worse = {
        name: (level, text)
        for name, text in words.worst.items()
        if (level := words.levels.get(name)) is not None and (name not in so_far or level > so_far[name][0])
    }
    if not worse:
        return {}
    worst = {**so_far, **worse}
    return {"worst": BETWEEN_FIGURES.join(text for _, text in worst.values()), "worst_levels": json.dumps(worst)}


def _remind(tx: Transaction, alert: Row) -> None:
    answers = "SELECT id FROM commands WHERE node_id = ? AND action IN (?, ?) AND status = 'pending' AND queued_at >= ?"
    answer = alert["node_id"], Action.ACCEPT_NORMAL, Action.LEARN_AGAIN, alert["raised_at"]
    is_paused = tx.row("SELECT id FROM nodes WHERE id = ? AND paused_until > ?", alert["node_id"], tx.now)
    if is_paused or (alert["kind"] == "alarm" and tx.row(answers, *answer)):
        tx.update("alerts", alert["id"], {"remind_at": tx.now + REMIND_EVERY_S})
    elif alert["urgency"] == Urgency.LOW or (alert["acknowledged_at"] is not None and not alert["returned"]):
        tx.update("alerts", alert["id"], {"remind_at": None})
    else:
        template = "{} (reminder)" if alert["acknowledged_at"] is None else "{}, back again"
        _tell_standing(tx, alert["id"], template, tx.now)


def _settle_s(tx: Transaction, alert: Row) -> float:
    if (settle_s := BY_NAME[alert["kind"]].settle_s) is not None:
        return settle_s
    query = "SELECT id FROM alerts WHERE node_id IS ? AND kind = ? AND link IS ? AND cleared_at > ?"
    came_before = tx.row(query, alert["node_id"], alert["kind"], alert["link"], alert["raised_at"] - FLAPPING_WITHIN_S)
    return FLAPPING_WITHIN_S if came_before else 0


def _forget_settling(tx: Transaction, name: str, node_id: int | None, link: str | None = None) -> None:
    """A new event must not be followed by the all-clear of the last."""
    query = (
        "UPDATE alerts SET settles_at = NULL WHERE settles_at IS NOT NULL AND node_id IS ? AND kind = ? AND link IS ?"
    )
    tx.run(query, node_id, name, link)


def _last(tx: Transaction, name: str, node_id: int | None, link: str | None) -> Row | None:
    """The one that stands, or else the newest. After a replacement those need not be the same."""
    query = """SELECT * FROM alerts WHERE node_id IS ? AND kind = ? AND link IS ?
        ORDER BY cleared_at IS NULL DESC, id DESC LIMIT 1"""
    return tx.row(query, node_id, name, link)


def _list_on_node(tx: Transaction, node_id: int | None) -> None:
    if node_id is not None:
        rows = tx.rows("SELECT kind FROM alerts WHERE node_id = ? AND cleared_at IS NULL ORDER BY kind", node_id)
        tx.update_node(node_id, open_alerts=" ".join(row["kind"] for row in rows))


def _tell_standing(tx: Transaction, alert_id: int, template: str, time: float) -> None:
    """What is told anew needs a new acknowledgement. The note stays."""
    alert = tx.rows("SELECT * FROM alerts WHERE id = ?", alert_id)[0]
    urgency = Urgency(alert["urgency"])
    reach = max(urgency, Urgency(alert["reach"]), key=lambda each: each.rank)
    anew = {"acknowledged_at": None, "returned": 0, "remind_at": tx.now + REMIND_EVERY_S}
    tx.update("alerts", alert_id, anew | {"reach": reach})
    if alert["node_id"] is not None:
        tx.touch_node(alert["node_id"])
    body = alert_text(alert["detail"], alert["worst"], urgency.asking(alert["advice"]))
    _tell(tx, alert, SEVERITIES[urgency], template.format(alert["headline"]), body, time, reach)


def _tell_cleared(tx: Transaction, alert: Row, time: float) -> None:
    kind = BY_NAME[alert["kind"]]
    successor = "SELECT id FROM alerts WHERE node_id = ? AND kind = ? AND coalesce(cleared_at > ?, 1)"
    if kind.all_clear and not tx.row(successor, alert["node_id"], kind.gives_way_to, time):
        body = alert_text(f"Cleared: {alert['headline']}, raised {local_time(alert['raised_at'])}.", alert["worst"])
        _tell(tx, alert, ALL_CLEAR, kind.all_clear, body, time, alert["reach"])


def _tell(tx: Transaction, alert: Row, severity: str, headline: str, body: str, time: float, reach: str) -> None:
    name = tx.value("SELECT name FROM nodes WHERE id = ?", alert["node_id"]) or alert["link"] or "gateway"
    message = {"time": time, "severity": severity, "title": f"{printable(name)}: {headline}", "body": printable(body)}
    about = {"queued_at": tx.now, "alert_id": alert["id"], "urgency": alert["urgency"], "reach": reach}
    tx.append_bounded("outbox", message | about, OUTBOX_ROWS)
