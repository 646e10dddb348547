"""Every kind of alert: when it is raised, when it is over, and its words. A new kind is one more entry of KINDS."""

import json
import math
from dataclasses import replace

from qapla_gateway.assessment.known import UNHEARD, Known
from qapla_gateway.assessment.terms import AlertKind, Case, Status, Urgency, Words, sentences
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.store.columns import unpack_trend
from qapla_gateway.text import duration, local_time, moisture_text, moisture_words, trend_text, velocity_text
from qapla_gateway.wire.report import Cause, Kind, State
from qapla_gateway.wire.sections import Finding, Notice, Trend, Zone

LOW, NORMAL, HIGH, URGENT = Urgency
MACHINES, PLOTS, LOOK = "Machines to look at", "Plots to water", "Go and look"

# What counts as clearly worse. The ratios are well above the scatter between one reading and the next.
WORSE_VIBRATION_RATIO, WORSE_SCORE_RATIO, WORSE_STRETCH_RATIO = 1.4, 2.0, 2.0
WORSE_BATTERY_V, BATTERY_RECOVERY_V = 0.15, 0.2
WORSE_DEPLETION = 0.5  # Of the way from field capacity to the refill point.
URGENT_SCORE = 2.0  # A change that has no name waits for the morning only while it is smaller.
URGENT_TRENDS = (Trend.DOUBLED_IN_1_DAY, Trend.DOUBLED_IN_2_DAYS)
UNWATERED_FOR_S = 14 * DAY_S  # Time enough for a usual watering to have come.
DRAINING_FOR_S = 3 * DAY_S  # Time enough for it to have shown field capacity.
TOO_QUIET_FOR_S = 3 * DAY_S  # Time enough for a machine that runs now and then to have run.

# For each finding that names a fault: the headline, the advice, and what its trend follows.
DAMAGE: dict[str | None, tuple[str, str, str]] = {
    Finding.BEARING: ("bearing damage likely", "Plan a repair.", "the knocking"),
    Finding.IMBALANCE: ("imbalance likely", "Check the impeller for debris or wear.", "the shaking"),
    Finding.MISALIGNMENT: ("misalignment likely", "Check the coupling and the alignment.", "the shaking"),
    Finding.LOOSENESS: ("looseness likely", "Tighten the feet and the bearing housings.", "the rattle"),
    Finding.CAVITATION: ("cavitation likely", "Check the water level, the strainer and the suction line.", "the hiss"),
}
UNNAMED = ("unusual vibration", "Go and look at it.", "the change")
STOP_IT = "Stop it as soon as you can, and have it inspected."
ROUGH_ZONES: dict[str | None, str] = {Zone.C: "too rough for long running", Zone.D: "enough to do damage"}
CAUSES: dict[str | None, tuple[str, str]] = {
    Cause.ABSENT: ("Check its cable.", "The sensor does not answer."),
    Cause.STUCK: ("Check the sensor and its cable.", "The sensor repeats one value."),
    Cause.CLIPPING: ("Check that neither the sensor nor the machine is loose.", "The signal is beyond its range."),
    Cause.SILENT: ("Check the sensor and its cable.", "The sensor gives no signal at all."),
    Cause.PULLED_OUT: ("Bury it again.", "The probe seems to be out of the soil."),
    Cause.OUT_OF_RANGE: ("Check the sensor and its cable.", "The sensor gives impossible values."),
    Cause.TOO_QUIET: ("If the machine has run, check the sensor's mounting.", "It feels too little to learn from."),
    None: ("Check the sensor and its cable.", "The sensor's readings cannot be used."),
}
NOT_SAVING = Words("reports are not being saved", "Check the gateway's disk.", "", URGENT)
FALLEN_OFF = ("Check the sensor's mounting.", "The sensor seems to have come off the machine.")


def badness(urgency: Urgency, zone: str | None) -> int:
    """Of two faults that cannot wait, that of the rougher machine is the worse."""
    roughness = list(ROUGH_ZONES).index(zone) + 1 if urgency in (HIGH, URGENT) and zone in ROUGH_ZONES else 0
    return roughness * len(Urgency) + urgency.rank


def _levels(**ratios: tuple[float | None, float]) -> dict[str, float]:
    return {name: math.log(value, ratio) for name, (value, ratio) in ratios.items() if value}


def _machine_fault(case: Case, name: str | None = None) -> Words:
    """Early damage leaves the velocity flat, so that is quoted only once it is rough.

    With nothing to quote, the figure is `name`, or else the fault's own.
    """
    node = case.node
    headline, advice, subject = DAMAGE.get(node.finding, UNNAMED)
    score = unpack_trend(node.trend)[-1] if node.trend else None  # A stopped machine keeps the one from when it ran.
    multiple = f"{round(score, int(score < 3)):g}" if score and score >= 1.05 else ""
    times = multiple and f"{multiple} times the alarm level"
    pace = trend_text(node.level_trend) if node.level_trend != Trend.STEADY else ""
    clauses = [times and f"is at {times}", pace and f"{'is' if pace == Trend.RISING else 'has'} {pace}"]
    changes_db = [band["change_db"] for band in json.loads(node.bands or "[]")]
    is_quieter = node.finding not in DAMAGE and changes_db and max(changes_db, key=abs) < 0
    rough = velocity_text(node.velocity_mm_s, node.zone) if node.zone in ROUGH_ZONES else ""
    is_urgent = (
        node.zone == Zone.D
        or node.finding == Finding.CAVITATION
        or node.level_trend in URGENT_TRENDS
        or (node.finding not in DAMAGE and (score is None or score >= URGENT_SCORE))
    )
    levels = _levels(
        score=(score, WORSE_SCORE_RATIO),
        velocity=(node.velocity_mm_s, WORSE_VIBRATION_RATIO),
        rms=(node.rms_g if node.running and not node.zone else None, WORSE_VIBRATION_RATIO),
    )
    has_score_to_chart = score is not None and case.state == State.ALARM
    if is_quieter:
        headline, advice = "may be running dry", "Check that it has water, and its belt."
    elif is_urgent and node.finding == Finding.BEARING:
        advice = "Inspect the bearing, and plan a repair."
    return Words(
        headline,
        STOP_IT if node.zone == Zone.D else advice,
        sentences(
            "it has gone quieter, as when it loses its load" if is_quieter else None,
            f"{subject} {', and '.join(filter(None, clauses))}" if any(clauses) else None,
            rough and f"its vibration ({rough}) is {ROUGH_ZONES[node.zone]}",
        ),
        URGENT if is_urgent else HIGH,
        rough or (multiple and f"{multiple} x alarm") or name or headline.removesuffix(" likely"),
        "velocity_mm_s" if rough and node.velocity_mm_s else "score" if has_score_to_chart else "rms_g",
        levels | ({"zone": list(Zone).index(Zone(node.zone))} if node.zone else {}),
        {kind: text for kind, text in (("score", times), ("velocity", rough)) if text},
    )


def _damage(case: Case) -> Words:
    """With no alarm there is no healthy past to compare with, and some sound machines knock too."""
    if case.node.finding != Finding.BEARING or case.state == State.ALARM:
        return _machine_fault(case)
    words = _machine_fault(case, "knocking")
    advice = STOP_IT if case.node.zone == Zone.D else "Inspect the bearing."
    detail = sentences("it knocks out of step with its shaft, as some sound machines also do")
    return replace(words, headline="bearing damage possible", advice=advice, detail=f"{detail} {words.detail}".strip())


def _has_changed(case: Case) -> bool:
    return case.node.finding == Finding.UNNAMED_CHANGE and case.state in (State.NORMAL, State.OFF)


def _rough(case: Case, headline: str, advice: str, urgency: Urgency) -> Words:
    node = case.node
    figure = velocity_text(node.velocity_mm_s, node.zone)
    levels = _levels(velocity=(node.velocity_mm_s, WORSE_VIBRATION_RATIO))
    detail = sentences(figure if node.running else "that was so when it last ran")
    return Words(headline, advice, detail, urgency, figure, "velocity_mm_s", levels, {"velocity": figure})


def _has_run(case: Case) -> bool:
    return case.has_readings and (bool(case.node.running) or not case.node.is_machine)


def _overstays(case: Case, running: bool) -> bool:
    """An owner's own limit comes before the learned routine."""
    node = case.node
    if node.running != running or case.state in (State.SENSOR_FAULT, State.WAITING):
        return False
    if (limit_s := node.max_running_s if running else node.max_stopped_s) is not None:
        return (node.stretch_s or 0) > limit_s
    return node.report_time > ((node.routine_stop_by if running else node.routine_late_at) or math.inf)


def _stretch(case: Case, running: bool) -> Words:
    node, doing = case.node, "running" if running else "stopped"
    advice = "Look for a leak or a stuck switch." if running else "Check its power and its controller."
    stretch = duration(node.stretch_s or 0)
    words = Words(f"{doing} too long", advice, f"It has been {doing} for {stretch}.", HIGH, stretch, "rms_g")
    if limit_s := node.max_running_s if running else node.max_stopped_s:
        levels = _levels(stretch=(node.stretch_s, WORSE_STRETCH_RATIO))
        return replace(words, detail=f"{words.detail} Its limit is {duration(limit_s)}.", urgency=URGENT, levels=levels)
    words = replace(words, detail=f"{words.detail} It usually runs {node.routine}.", is_told_once=True)
    if running:
        return replace(words, headline="has not stopped as usual")
    advice = "Check its power and its controller, and that the sensor is still on it."
    return replace(words, headline="not running as usual", advice=advice, may_be_the_season=True)


def _water(case: Case, headline: str, urgency: Urgency) -> Words:
    """Amounts go in the advice, which is not kept once the alert is over, so that a change of units misses none."""
    node, advice = case.node, case.watering
    if not (advice and advice.water_at and case.has_readings):
        urgency = urgency if case.state == State.UNKNOWN else NORMAL  # Otherwise the fault that hides the soil leads.
        return Words(headline, "Go and look at the soil.", "That was so at its last sound reading.", urgency)
    moisture, share = moisture_words(node.moisture, node.unit), advice.amounts.depleted_share
    refill, full = node.refill_point, node.field_capacity
    if case.state == node.state:
        level = "" if refill is None else f" of {moisture_text(refill, node.unit)}"
        why = f"the soil {'has reached' if advice.is_now else 'is near'} its refill point{level}"
    elif advice.wants_good_watering:
        why = f"that is dry for {node.soil}, and a good watering will show the node its field capacity"
    else:
        why = f"{node.crop} {'needs' if advice.is_now else 'will need'} water before the node's refill point"
    detail = sentences(why, ", ".join(filter(None, (moisture, "" if share is None else f"{share:.0%} depleted"))))
    if advice.wait_for_rain:
        return Words("wait for rain", "Water it if the rain fails.", f"{watering.remarks(advice)[0]} {detail}")
    amount = " in ".join(watering.amounts(advice)) or "water"
    todo = f"Give it {amount}." if advice.is_now else f"Give it {amount}, {watering.when(advice)}."
    words = Words(headline, todo, detail, urgency, chart="moisture")
    if not advice.is_now or node.moisture is None or refill is None or full is None or full <= refill:
        return words
    depletion = (full - node.moisture) / (full - refill)
    return replace(words, levels={"depletion": depletion / WORSE_DEPLETION}, worst={"depletion": moisture})


def _sensor_trouble(case: Case, headline: str, cause: Cause | None = None) -> Words:
    has_fallen_off = case.node.is_machine and case.node.cause == Cause.PULLED_OUT
    return Words(headline, *FALLEN_OFF if has_fallen_off else CAUSES[case.node.cause or cause])


def _battery(case: Case) -> Words:
    volts = case.node.battery_v or 0
    words = Words("low battery", "Change or charge the battery.", f"It is at {volts:.2f} V.", chart="battery_v")
    return replace(words, levels={"drop": -volts / WORSE_BATTERY_V}, worst={"drop": f"{volts:.2f} V"})


def _silence(case: Case) -> Words:
    if case.state == UNHEARD:
        advice = "Check its power, its antenna and that its key is registered."
        return Words("never heard", advice, f"It was added {local_time(case.node.state_since)}.")
    detail = f"It was last heard {local_time(case.node.last_seen)}."
    return Words("silent", "Go and look, and check its power and antenna.", detail)


def _has_waited_for_water(case: Case) -> bool:
    due_at, watered_at = case.node.state_since + UNWATERED_FOR_S, case.node.watered_at
    if watered_at is not None and watered_at < due_at:
        due_at = max(due_at, watered_at + DRAINING_FOR_S)
    return case.node.report_time >= due_at


def _no_field_capacity(case: Case) -> Words:
    return Words(
        "field capacity not seen",
        "Check that its probe is buried, and water it well once.",
        "Until then its node cannot tell whether the soil is dry.",
        NORMAL if _has_waited_for_water(case) else LOW,
        chart="moisture",
        is_told_once=True,
    )


def _for_a_day(case: Case) -> bool:
    return case.node.report_time - case.node.state_since >= DAY_S


def _only_shown(_: Case) -> bool:
    return False


def _bad(name: str, words: str) -> Status:
    return Status(name, words, "▲", Tone.BAD)


def _warn(name: str, words: str, symbol: str = "◆") -> Status:
    return Status(name, words, symbol, Tone.WARN)


def _is_watched_machine(node: Known) -> bool:
    return node.is_machine and node.state != State.SENSOR_FAULT and node.state != State.WAITING


# Among alerts of one urgency, an earlier kind comes first.
KINDS = [
    AlertKind(
        _bad("alarm", "alarm"),
        lambda c: c.state == State.ALARM,
        _machine_fault,
        lambda c: c.has_readings,
        "the alarm is over",
        heading=MACHINES,
        wavers=True,
        has_episodes=Kind.VIBRATION,
    ),
    AlertKind(
        _bad("zone_d", "zone D"),
        lambda c: c.node.zone == Zone.D and _is_watched_machine(c.node),
        lambda c: _rough(c, "damaging vibration", STOP_IT, URGENT),
        _has_run,
        "out of zone D",
        heading=MACHINES,
    ),
    AlertKind(
        _bad("damage", "damaged"),
        lambda c: c.node.finding in DAMAGE and c.state in (State.LEARNING, State.NORMAL),
        _damage,
        lambda c: _has_run(c) and c.node.finding not in DAMAGE,
        "no more sign of damage",
        heading=MACHINES,
        wavers=True,
    ),
    AlertKind(
        _bad("running_too_long", "overrunning"),
        lambda c: _overstays(c, running=True),
        lambda c: _stretch(c, running=True),
        lambda c: c.has_readings and not c.node.running,
        "stopped",
        settle_s=0,
        heading=MACHINES,
    ),
    AlertKind(
        _bad("stopped_too_long", "not starting"),
        lambda c: _overstays(c, running=False),
        lambda c: _stretch(c, running=False),
        _has_run,
        "running again",
        settle_s=0,
        heading=MACHINES,
        is_seasonal=True,
    ),
    AlertKind(
        _warn("silent", "silent", "✕"), lambda c: c.node.silent, _silence, None, "heard again", None, heading=LOOK
    ),
    AlertKind(
        _warn("overdue", "not heard", "✕"),
        lambda c: c.is_old and not c.node.silent,
        lambda c: Words("not heard lately", "Check the gateway, then go and look.", _silence(c).detail),
        told=_only_shown,  # The gateway has not been listening, or it would be silent.
        heading=LOOK,
    ),
    AlertKind(
        _warn("sensor_fault", "sensor fault", "✕"),
        lambda c: c.state == State.SENSOR_FAULT,
        lambda c: _sensor_trouble(c, "sensor fault"),
        lambda c: c.has_readings and not (c.state == State.ALARM and c.node.cause),
        "the sensor works again",
        settle_s=6 * HOUR_S,
        heading=LOOK,
    ),
    AlertKind(
        _warn("unknown_state", "unknown", "?"),
        lambda c: c.state == State.UNKNOWN,
        Words("unknown state", "Check the node, and upgrade the gateway.", "Its firmware is newer."),
        all_clear="its state is known again",
        heading=LOOK,
    ),
    AlertKind(
        _bad("watering_not_felt", "water unfelt"),
        lambda c: c.watering and c.watering.is_unfelt,
        Words(
            "the watering was not felt",
            "Check its valve, and that the water reaches its probe.",
            "A watering was noted, but the soil reads no wetter.",
            HIGH,
            chart="moisture",
        ),
        lambda c: c.has_readings,
        "its watering is planned again",
        settle_s=0,
        heading=LOOK,
        is_seasonal=True,
    ),
    AlertKind(
        _bad("water_now", "water now"),
        lambda c: c.state == State.WATER_NOW,
        lambda c: _water(c, "water now", HIGH),
        lambda c: c.has_readings,
        "no longer needs water at once",
        settle_s=6 * HOUR_S,
        heading=PLOTS,
        is_seasonal=True,
        has_episodes=Kind.SOIL,
    ),
    AlertKind(
        _bad("not_watered", "not watered"),
        lambda c: c.node.is_plot and c.has_readings and c.node.report_time > (c.node.routine_late_at or math.inf),
        lambda c: Words(
            "not watered as usual",
            "Check its timer, its valve and its drippers.",
            f"It is usually watered {c.node.routine}.",
            HIGH,
            chart="moisture",
            is_told_once=True,
            may_be_the_season=True,
        ),
        lambda c: c.has_readings,
        "watered again",
        settle_s=0,
        is_seasonal=True,
    ),
    AlertKind(
        _warn("mounting", "mounting", "✕"),
        lambda c: (
            _is_watched_machine(c.node)
            and (
                c.node.cause == Cause.PULLED_OUT
                or (c.node.cause == Cause.TOO_QUIET and c.node.report_time - c.node.state_since >= TOO_QUIET_FOR_S)
            )
        ),
        lambda c: _sensor_trouble(c, "the sensor feels nothing", Cause.TOO_QUIET),
        lambda c: _has_run(c) and c.node.cause != Cause.TOO_QUIET,
        "the sensor feels the machine",
        heading=MACHINES,
    ),
    AlertKind(
        _warn("waterlogged", "waterlogged"),
        lambda c: c.state == State.WATERLOGGED,
        lambda c: Words(
            "waterlogged",
            "Stop watering, and look for a leak or a blocked drain.",
            sentences("the soil is not draining", moisture_words(c.node.moisture, c.node.unit)),
        ),
        lambda c: c.has_readings,
        "drained",
        settle_s=6 * HOUR_S,
    ),
    AlertKind(
        _warn("change", "changed"),
        _has_changed,
        Words(
            "a change worth a look",
            "Check its belt, its load and its bolts. If all is well, answer “this is normal now”.",
            "It has vibrated differently for some time, and no new speed or known duty explains that.",
            chart="score",
            is_told_once=True,
        ),
        lambda c: c.state == State.LEARNING or (_has_run(c) and c.state != State.WARNING),
        "the change is over",
        heading=MACHINES,
        gives_way_to="alarm",
    ),
    AlertKind(
        _warn("warning", "warning"),
        lambda c: c.state == State.WARNING,
        Words("may be changing", "Look at it if you pass.", "An alarm follows if it lasts.", chart="score"),
        told=_only_shown,
        heading=MACHINES,
    ),
    AlertKind(
        _warn("water_soon", "water soon"),
        lambda c: c.state == State.WATER_SOON,
        lambda c: _water(c, "water soon", NORMAL),
        lambda c: c.has_readings,
        "no longer short of water",
        heading=PLOTS,
        is_seasonal=True,
        gives_way_to="water_now",
    ),
    AlertKind(
        _warn("waiting", "not started", "◌"),
        lambda c: c.state == State.WAITING,
        Words("not started", "Hold its button once it is mounted.", "Until then it watches nothing."),
        all_clear="started",
        settle_s=0,
        told=_for_a_day,
        heading=LOOK,
    ),
    AlertKind(
        Status("no_field_capacity", "needs a soak", "◐", Tone.INFO),
        lambda c: c.watering and c.watering.wants_good_watering and not c.watering.is_now,
        _no_field_capacity,
        lambda c: c.has_readings,
        "its node can judge the soil",
        settle_s=0,
        told=_has_waited_for_water,
        heading=LOOK,
        is_seasonal=True,
        gives_way_to="water_now",
    ),
    AlertKind(
        _warn("low_battery", "low battery"),
        lambda c: c.node.battery_v is not None and c.node.battery_v < c.farm.low_battery_v,
        _battery,
        lambda c: c.node.battery_v is None or c.node.battery_v >= c.farm.low_battery_v + BATTERY_RECOVERY_V,
        "the battery has recovered",
        heading="Batteries to change",
    ),
    AlertKind(
        _warn("storage_failed", "cannot save"),
        lambda c: c.node.notices and Notice.STORAGE_FAILED in c.node.notices,
        Words("the node cannot save", "Replace the node.", "A power cut will lose what it has learned."),
        all_clear="the node saves again",
    ),
    AlertKind(
        _warn("thermometer", "thermometer"),
        lambda c: c.node.thermometer_doubted,
        Words("thermometer doubted", "Check the thermometer and its cable.", "The node cannot tell frost."),
        all_clear="the thermometer works again",
    ),
    AlertKind(
        _warn("watered_too_deep", "too deep"),
        lambda c: c.node.reached_deepest,
        Words("watered too deep", "Water for less time, and more often.", "It reached the deepest probe."),
        all_clear="no longer watered too deep",
        settle_s=7 * DAY_S,
    ),
    AlertKind(
        _warn("uncovered", "no recipient", "✕"),
        lambda c: c.farm.nobody_hears(c.node.kind, c.node.block),
        Words("nobody hears of it", "Add its block to a recipient.", "Its alarms would reach no phone."),
        told=_only_shown,
        heading=LOOK,
    ),
    AlertKind(
        _warn("zone_c", "zone C"),
        lambda c: c.node.zone == Zone.C and c.state in (State.LEARNING, State.NORMAL, State.OFF),
        lambda c: _rough(c, ROUGH_ZONES[Zone.C], "Have it inspected.", LOW),
        told=_only_shown,
        heading=MACHINES,
    ),
    AlertKind(
        Status(UNHEARD, "not yet heard", "◌", Tone.INFO),
        lambda c: c.state == UNHEARD and not c.node.silent,
        lambda c: Words("not yet heard", "If it is switched on, wait for its next report.", _silence(c).detail, LOW),
        told=_only_shown,
        heading=LOOK,
    ),
    AlertKind(
        Status("unknown_kind", "unknown", "?", Tone.INFO),
        lambda c: c.node.kind == Kind.UNKNOWN and c.state != UNHEARD,
        Words("unknown kind of node", "Upgrade the gateway to see its measurements.", "", LOW),
        told=_only_shown,
        heading=LOOK,
    ),
    AlertKind(
        Status("learning", "learning", "◐", Tone.INFO),
        lambda c: c.state == State.LEARNING and not (c.watering and c.watering.wants_good_watering),
        lambda c: Words(
            "still learning",
            "Go and look yourself until it can judge.",
            CAUSES[c.node.cause][1] if c.node.cause else "",
            LOW,
        ),
        told=_only_shown,
        heading=LOOK,
    ),
    AlertKind(
        Status("no_forecast", "no forecast", "?", Tone.INFO),
        lambda c: c.state == State.NORMAL and c.node.is_plot and c.node.water_in_h is None,
        Words("no forecast", "Go and look at the soil.", "Its node cannot say at present when it needs water.", LOW),
        told=_only_shown,
        heading=LOOK,
    ),
    AlertKind(
        Status("new_operating_point", "new duty", "○", Tone.MUTED),
        lambda c: c.node.finding == Finding.NEW_OPERATING_POINT and c.state != State.ALARM and c.node.running,
        Words("new speed or load", "", "It shows no sign of damage.", LOW),
        is_note=True,
    ),
    AlertKind(
        Status("season_over", "season over?", "◆", Tone.WARN),
        None,
        Words(
            "most routines have stopped",
            "Check the power and the water. If the season is over, press w in the monitor or run "
            "qapla node end-season.",
            "",
            HIGH,
            is_told_once=True,
        ),
        all_clear="some routines are running again",
        settle_s=0,
    ),
    AlertKind(
        _bad("link_down", "link down"),
        None,
        Words("link down", "Check the link's power and network.", "", HIGH),
        all_clear="the link is back",
        settle_s=None,
    ),
    AlertKind(
        _bad("outage", "was down"),
        None,
        Words("was not running", "Go and look at what has not reported since.", "", HIGH),
        settle_s=0,
        is_note=True,
    ),
    AlertKind(
        _bad("not_saving", "not saving"),
        None,
        NOT_SAVING,
        all_clear="reports are being saved again",
        settle_s=0,
    ),
    AlertKind(
        _warn("backup_failed", "no backup", "✕"),
        None,
        Words("backup failed", "Check the disk that holds the backups.", ""),
        all_clear="backups work again",
        settle_s=None,
    ),
]
BY_NAME = {kind.name: kind for kind in KINDS}
ORDER = {name: order for order, name in enumerate(BY_NAME)}
