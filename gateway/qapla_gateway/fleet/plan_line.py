"""A plot's line of the plan, for scripts and controllers: `qapla plan --json` and MQTT both give this."""

from typing import Any

from qapla_gateway.assessment.assess import Assessment
from qapla_gateway.fleet.times import iso_utc
from qapla_gateway.irrigation import wording
from qapla_gateway.irrigation.plan import STEP_S, Advice
from qapla_gateway.irrigation.settings import GALLON_L, INCH_MM

VALID_FOR_S = 2 * STEP_S  # The plan is made anew at each step, so this leaves a whole one to deliver it.


def valid_until(made_at: float) -> float:
    return made_at // STEP_S * STEP_S + VALID_FOR_S


def plan_line(advice: Advice, assessment: Assessment) -> dict[str, Any]:
    plot, needed, runs, now = advice.plot, advice.amounts, advice.runs, assessment.case.now
    run_now_minutes = runs[0].minutes if runs and runs[0].starts_at <= now else 0
    return {
        "name": plot.name,
        "water_in_h": advice.water_in_h,
        "water_mm": _rounded(needed.water_mm, 1, 1),
        "run_minutes": _rounded(needed.run_minutes, 1, 0),
        "node": plot.node,
        "block": plot.block,
        "state": "silent" if plot.state == "silent" else assessment.case.state,
        "water_by": iso_utc(advice.water_at),
        "due": advice.is_due,
        "depleted_percent": _rounded(needed.depleted_share, 0.01, 0),
        "water_l": _rounded(needed.water_l, 1, 1),
        "water_inches": _rounded(needed.water_mm, INCH_MM, 2),
        "water_gallons": _rounded(needed.water_l, GALLON_L, 1),
        "rain_mm": _rounded(advice.rain.rain_mm if advice.rain else None, 1, 1),
        "wait_for_rain": advice.wait_for_rain,
        "watered_too_deep": plot.watered_too_deep,
        "missing": needed.missing,
        "advice": wording.sentence(advice, now),
        "go_and_look": advice.needs_a_look,
        "confidence": assessment.confidence,
        "id": plot.id,
        "stage": advice.growth and advice.growth.stage,
        "soaking": advice.is_soaking,
        "supply": plot.settings.supply,
        "supply_keeps_up": advice.shortfall is None if plot.settings.supply and advice.minutes_to_run else None,
        "runs": [{"start": iso_utc(run.starts_at), "minutes": run.minutes} for run in runs],
        "run_now_minutes": None if advice.needs_a_look else run_now_minutes,
        "valid_until": iso_utc(valid_until(now)),
    }


def _rounded(value: float | None, unit: float, digits: int) -> float | None:
    return None if value is None else round(value / unit, digits)
