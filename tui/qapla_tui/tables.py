"""The columns of the fleet and of the inbox, shared by the monitor and the commands that print them."""

from qapla_gateway.fleet import wording
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.times import ago, moment
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.irrigation.plan import Advice
from qapla_gateway.store.columns import unpack_trend
from qapla_tui.charts.bars import meter, sparkline
from qapla_tui.columns import Column
from qapla_tui.text import Part, line

TREND_WIDTH = 8
_LEAST_MOISTURE_RANGE = 0.15  # As a share of the level.
_UNKNOWN = ("-", Tone.FAINT)


def _name(node: Node, _: float) -> Part:
    return node.name, Tone.STRONG if node.assessment.needs_attention else Tone.PLAIN


def _state(node: Node, _: float) -> Part:
    text, tone = node.status.label
    if node.status.name == "learning" and node.phase == "commissioning":
        text += f" {min(node.progress or 0, 0.99):.0%}"
    return f"{text} ✓" if node.is_handled else text, tone


def _trend(node: Node, _: float) -> Part:
    """On a scale that means something, so that a calm node's noise stays flat."""
    values = unpack_trend(node.trend)
    if not values:
        return _UNKNOWN
    if node.is_machine:
        low, high = 0.0, max(1.5, *values)
    else:
        known = [*values, *(level for level in (node.refill_point, node.field_capacity) if level is not None)]
        low = min(known)
        high = max(*known, low + abs(low) * _LEAST_MOISTURE_RANGE)
    each = -(-len(values) // TREND_WIDTH)
    latest_of_each = values[::-each][::-1]
    tone = node.status.tone if node.assessment.needs_attention else Tone.MUTED
    return sparkline(latest_of_each, low, high), tone


def _figure(node: Node, _: float) -> Part:
    figure = node.assessment.figure
    return (figure, node.status.tone if node.assessment.needs_attention else Tone.MUTED) if figure else _UNKNOWN


def _training(node: Node, _: float) -> Part:
    if node.phase == "commissioning":
        done, left = meter(node.progress or 0, 8)
        return line((done, Tone.INFO), (left, Tone.FAINT))
    return _UNKNOWN if node.phase is None else (node.phase, Tone.WARN if node.phase == "holding" else Tone.MUTED)


def _battery(node: Node, _: float) -> Part:
    if node.battery_v is None:
        return _UNKNOWN
    low = "low_battery" in node.open_alerts
    return f"{'!' * low}{node.battery_v:.1f} V", Tone.WARN if low else Tone.MUTED


def _signal(node: Node, _: float) -> Part:
    return _UNKNOWN if node.rssi_dbm is None else (f"{node.rssi_dbm:.0f} dBm", Tone.MUTED)


def _heard(node: Node, now: float) -> Part:
    text = ago(node.heard_at, now).removesuffix(" ago").removeprefix("just ")
    return text, Tone.WARN if node.assessment.case.is_old else Tone.MUTED


def _why(node: Node, _: float) -> Part:
    pending = ("command pending  ", Tone.INFO) if node.pending_commands else ""
    return line(pending, (node.assessment.story, Tone.PLAIN if node.assessment.needs_attention else Tone.MUTED))


FLEET_COLUMNS: list[Column[Node]] = [
    Column("Name", _name, 18, grows_to=22),
    Column("Block", lambda node, _: (node.block, Tone.MUTED), 10, priority=6),
    Column("Kind", lambda node, _: (node.noun, Tone.MUTED), 7, priority=5),
    Column("State", _state, 16),
    Column("Trend", _trend, TREND_WIDTH, priority=3),
    Column("Figure", _figure, 16, priority=2),
    Column("Learning", _training, 9, priority=7),
    Column("Batt.", _battery, 6, priority=4, align="right"),
    Column("Signal", _signal, 8, priority=7, align="right"),
    Column("Heard", _heard, 8, priority=1, align="right"),
    Column("Why", _why, 20, priority=8, grows_to=200),
]


def _alert_detail(alert: Alert, _: float) -> Part:
    return line((f"“{alert.note}”  ", Tone.PLAIN) if alert.note else "", (wording.alert_story(alert), Tone.MUTED))


ALERT_COLUMNS: list[Column[Alert]] = [
    Column("Name", lambda alert, _: (alert.name, Tone.STRONG if alert.is_new else Tone.PLAIN), 17, grows_to=22),
    Column("Alert", lambda alert, _: wording.alert_label(alert), 14),
    Column("Urgency", lambda alert, _: wording.alert_urgency(alert), 7, priority=1),
    Column("Status", lambda alert, _: wording.alert_progress(alert), 16, priority=1),
    Column("Raised", lambda alert, now: (moment(alert.raised_at, now), Tone.MUTED), 16, priority=2),
    Column("Note and detail", _alert_detail, 24, priority=3, grows_to=200),
]


def _depleted(advice: Advice, _: float) -> Part:
    share = advice.amounts.depleted_share
    return _UNKNOWN if share is None else f"{share:.0%}"


def _amount(advice: Advice, _: float) -> Part:
    water_mm = advice.amounts.water_mm
    return watering.depth(water_mm, advice.us_units) if advice.is_due and water_mm else _UNKNOWN


def _run_time(advice: Advice, _: float) -> Part:
    minutes = advice.amounts.run_minutes
    return watering.run_time(minutes) if advice.is_due and minutes else _UNKNOWN


def _when(advice: Advice, _: float) -> Part:
    if advice.needs_a_look or advice.wait_for_rain:
        return watering.briefly(advice), Tone.WARN if advice.needs_a_look else Tone.INFO
    return watering.when(advice), Tone.WARN if advice.is_due else Tone.MUTED


PLAN_COLUMNS: list[Column[Advice]] = [
    Column("Block", lambda advice, _: (advice.plot.block, Tone.MUTED), 9),
    Column("Plot", lambda advice, _: (advice.plot.name, Tone.STRONG if advice.is_due else Tone.PLAIN), 16),
    Column("Depleted", _depleted, 8, align="right"),
    Column("Water", _amount, 7, align="right"),
    Column("Run", _run_time, 11, align="right"),
    Column("When", _when, 13, grows_to=36),
    Column("Remarks", lambda each, _: (" ".join(watering.remarks(each)), Tone.MUTED), 30, priority=1, grows_to=200),
]
