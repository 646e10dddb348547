"""The plan in words, for a shell, the monitor, a web page and a message alike. Names are not escaped."""

from qapla_gateway.clock import HOUR_S
from qapla_gateway.fleet.times import local, moment
from qapla_gateway.irrigation.noted import SOAK_S
from qapla_gateway.irrigation.plan import DAYS_AHEAD, Advice, Plan, Shortfall
from qapla_gateway.irrigation.settings import GALLON_L, INCH_MM
from qapla_gateway.text import duration, moisture_text

MOST_RUNS_NAMED, MOST_SUPPLIES_NAMED = 4, 3
NO_DATE = {
    "frozen": "the soil is frozen",
    "waterlogged": "waterlogged",
    "sensor_fault": "go and look: its probe has a fault",
    "silent": "go and look: its node is not being heard",
    "unheard": "go and look: its node has not been heard yet",
    "unknown": "go and look: its state is unknown",
    "waiting": "go and look: its node has not started",
    "learning": "go and look: its node is still learning",
}


def depth(water_mm: float, us_units: bool) -> str:
    if us_units:
        return f"{water_mm / INCH_MM:.2f} in"
    return f"{water_mm:.1f} mm" if 0 < water_mm < 2 else f"{water_mm:.0f} mm"


def volume(water_l: float, us_units: bool) -> str:
    """To two digits, which is all that an estimate is worth."""
    value, unit = (
        (water_l / GALLON_L, "gal") if us_units else (water_l, "L") if water_l < 995 else (water_l / 1e3, "m³")
    )
    return f"{float(f'{value:.2g}'):,.9g} {unit}"


def run_time(minutes: float) -> str:
    hours, rest = divmod(5 * round(minutes / 5) if minutes > 30 else round(minutes), 60)
    return f"{hours} h {rest} min" if hours and rest else f"{hours} h" if hours else f"{rest} min"


def day(time: float, now: float) -> str:
    then = local(time)
    days = (then.date() - local(now).date()).days
    return ("today", "tomorrow")[days] if days < 2 else f"{then:%A}" if days < 7 else f"{then.day} {then:%B}"


def when(advice: Advice) -> str:
    if advice.is_now:
        return "now"
    if advice.is_soaking:
        return "watered, and soaking in"
    if advice.water_at is None and advice.wants_good_watering:
        return "go and look: its node has not seen field capacity, so water it well once"
    if advice.water_at is None:
        unforeseen = "go and look: there is no forecast" if advice.plot.water_in_h is None else "no water needed soon"
        return NO_DATE.get(advice.plot.state, unforeseen)
    said = day(max(advice.water_at, advice.made_for), advice.made_for)
    return said if said == "today" else f"by {said}"


def briefly(advice: Advice) -> str:
    if advice.needs_a_look or advice.wait_for_rain:
        return "go and look" if advice.needs_a_look else "wait for rain"
    if advice.is_soaking:
        return "watered"
    if advice.is_now or advice.water_in_h is None:
        return "water now" if advice.is_now else "" if advice.plot.water_in_h is None else "not soon"
    return f"water {duration(max(advice.water_in_h, 1) * HOUR_S)}"


def summary(advice: Advice) -> str:
    """Such as "62% depleted, 18 mm, 3 h 20 min, by Thursday"."""
    share = advice.amounts.depleted_share
    if said := ([] if share is None else [f"{share:.0%} depleted"]) + amounts(advice):
        return ", ".join([*said, when(advice) + " unless it rains" * advice.wait_for_rain])
    return when(advice) if advice.water_at is None and not advice.is_now else f"water {when(advice)}"


def amounts(advice: Advice) -> list[str]:
    needed = advice.amounts
    if not (needed.water_mm and advice.is_due):
        return []
    litres = "" if needed.water_l is None else f" ({volume(needed.water_l, advice.us_units)})"
    minutes = [] if needed.run_minutes is None else [run_time(needed.run_minutes)]
    if minutes and advice.minutes_a_run < round(needed.run_minutes or 0):
        minutes[0] += f" (in runs of up to {run_time(advice.minutes_a_run)}, at least {duration(SOAK_S)} apart)"
    return [depth(needed.water_mm, advice.us_units) + litres, *minutes]


def remarks(advice: Advice) -> list[str]:
    said = []
    if rain := advice.rain:
        verdict = ": wait" if advice.wait_for_rain else ", but do not count on it alone"
        rain_mm = depth(rain.rain_mm, advice.us_units)
        starts = day(rain.starts_at, advice.made_for)
        expected = f"likely {starts}" if rain.chance_is_known else f"forecast {starts} with no chance given"
        said.append(f"{rain_mm} of rain is {expected}{verdict}.")
    said += filter(None, (_doubt(advice), premise(advice), _turns(advice), _roots(advice)))
    if advice.plot.watered_too_deep:
        said.append("The last watering reached the deepest probe, so it was too much.")
    if advice.probes_are_shallow and advice.is_due:
        said.append("The probes see less than half of the root zone, so it may need less.")
    needed, settings = advice.amounts, advice.plot.settings
    if needed.depleted_share is not None and advice.plot.probes[0].field_capacity is None and advice.plot.unit != "kpa":
        said.append("Its node has not seen field capacity, so this rests on the soil's texture and may be far off.")
    if needed.missing and needed.water_mm is None:
        for_amount = tuple(name for name in needed.missing if name not in ("rate", "area"))
        said.append(f"For an amount, set its {', and its '.join(for_amount)}.")
    elif needed.missing and needed.run_minutes is None:
        said.append(f"For a run time, set its {'area' if settings.flow_l_h else 'rate'}.")
    return said


def premise(advice: Advice) -> str:
    """In raw counts, showers on dry loam look like waterings of sand, so such a plot is never called calm outright."""
    plot = advice.plot
    if plot.unit != "raw" or plot.state != "normal" or plot.refill_set_by_user or advice.is_doubted:
        return ""
    full = plot.probes[0].field_capacity if plot.probes else None
    level = "its wettest" if full is None else moisture_text(full, plot.unit)
    return f"Its probe has no unit, so this holds only if the soil is full at {level}. If in doubt, water it well once."


def _doubt(advice: Advice) -> str:
    if advice.is_unfelt:
        return "Go and look: its probe has not felt the last watering."
    if advice.is_doubted and advice.water_at:
        return (
            f"Go and look: its node {'is still learning' if advice.plot.state == 'learning' else 'cannot tell frost'}."
        )
    return ""


def _turns(advice: Advice) -> str:
    settings, now = advice.plot.settings, advice.made_for
    if not (settings.supply or settings.supply_hours) or not (advice.runs or advice.shortfall):
        return ""
    named = [
        f"{'now' if run.starts_at <= now else moment(run.starts_at, now)} for {run_time(run.minutes)}"
        for run in advice.runs[:MOST_RUNS_NAMED]
    ]
    named += ["more later"] * (sum(run.minutes for run in advice.runs[:MOST_RUNS_NAMED]) < advice.minutes_to_run)
    supply = f" on {settings.supply}{', which cannot keep up' if advice.shortfall else ''}" if settings.supply else ""
    return f"Its turn{supply}: {', then '.join(named) if advice.runs else 'none within a week'}."


def _roots(advice: Advice) -> str:
    if not (advice.plot.settings.planted and advice.amounts.water_mm and advice.is_due):
        return ""
    if (growth := advice.growth) is None:
        return "No stages are known for its crop, so set its root depth while it is young."
    if not growth.is_young:
        return ""
    roots_mm = 1000 * growth.root_depth_m
    roots = f"{roots_mm / INCH_MM:.0f} in" if advice.us_units else f"{roots_mm / 10:.0f} cm"
    is_unseen = (advice.plot.probes[0].depth_m or 0) > growth.root_depth_m
    return f"Its young roots reach about {roots}{', and its probe lies below them' if is_unseen else ''}."


def _shortfall(short: Shortfall) -> str:
    needed, daily = run_time(short.needed_min), run_time(short.open_min_a_day)
    return f"{short.supply} cannot keep up: its plots need {needed}, and it has {daily} a day."


def dated_summary(advice: Advice, now: float) -> str:
    is_as_it_was = advice.plot.is_old and not when(advice).startswith("go and look")
    return f"go and look. As of {moment(advice.plot.read_at, now)}: " * is_as_it_was + summary(advice)


def sentence(advice: Advice, now: float) -> str:
    return " ".join([f"{advice.plot.name}: {dated_summary(advice, now)}.", *remarks(advice)])


def verdict(plan: Plan) -> str:
    """Never calm while a plot is in doubt."""
    days, total = f"today or in the next {DAYS_AHEAD} days", len(plan.advice)
    said = [f"Water {len(plan.due):,} of {total:,} {days}."] if plan.due else []
    said += [f"Go and look at {len(plan.to_look_at):,} of {total:,}."] if plan.to_look_at else []
    said += map(_shortfall, plan.shortfalls[:MOST_SUPPLIES_NAMED])
    said += [f"Nor can {len(rest):,} more."] if (rest := plan.shortfalls[MOST_SUPPLIES_NAMED:]) else []
    if not said and plan.unwatched:
        return f"{plan.unwatched:,} not watched. No other plot needs water {days}."
    return " ".join(said) or (f"Nothing needs water {days}." if total else "No plot is in service.")
