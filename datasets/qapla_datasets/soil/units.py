"""Checks the units that a soil log's headings state against its values, and converts them to a node's."""

import numpy as np

from qapla_datasets.columns import Column, heading_parts, phrase
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.tables.readers import Values
from qapla_datasets.units import (
    DEGREES,
    KPA,
    KPA_PER_HEAD,
    OVEN_DRY_LOGS,
    SCALES,
    headed_scale,
    headed_soil_unit,
    names_tension,
)

SOIL_UNITS = ("vwc", "percent", "kpa", "raw")
WETTEST_FRACTION = 1.5  # A probe in standing water may overshoot 1.
HOTTEST_USUAL_C, HOTTEST_SOIL_C, COLDEST_USUAL_F, COLDEST_K = 45, 70, 22, 220
# Soil that is freezing in Fahrenheit reads like hot soil in Celsius, but the ice holds it steady all day.
DOUBTFUL_FROM, FREEZING_F, HOTTEST_SUMMER_C, LEAST_DAILY_SWING = 26, (30, 34), 38, 2
COLDEST_FROZEN_F, FROST_MONTHS, HEAT_MONTHS, STILL_SHARE = 14, (12, 1, 2), (5, 6, 7, 8, 9), 0.04
STEP_S, SUDDEN_STEPS, DRYING_SHARE = 3 * 3600, 10, 0.55


def with_unit(column: Column, probes: Values, told: str | None, notes: Notes) -> tuple[Values, str | None]:
    """Takes a row for each probe, with this column's first. Tension comes back in kPa, with the file's sign."""
    values = probes[0]
    if told not in (None, *SOIL_UNITS):
        raise DataError(f"{told!r} is not a unit. Pass --unit with one of {', '.join(SOIL_UNITS)}")
    headed = headed_soil_unit(column)
    kpa_per_unit = (KPA | KPA_PER_HEAD).get(headed or "")
    named = "kpa" if kpa_per_unit or headed == "tension" else headed
    unit = told or named
    if "raw" not in (told, named) and named and (named == "kpa") != (unit == "kpa"):
        notes.say(f"The heading of {column} speaks of {named}, but it was read as {told}, as --unit says.")
    if unit == "kpa" and kpa_per_unit and (kpa_per_unit != 1 or headed in OVEN_DRY_LOGS):
        notes.say(f"The tension was converted from {headed} to kPa.")
        linear = 10 ** np.minimum(probes, OVEN_DRY_LOGS[headed]) if headed in OVEN_DRY_LOGS else probes
        return (linear * kpa_per_unit).round(6), unit
    if not told and unit == "kpa" and 0 < values.min() <= values.max() < 1 and not names_tension(column.name):
        raise DataError(f"{column} reads about {np.median(values):g}, which is little for kPa. Pass --unit kpa or vwc")
    if headed == "tension" and not told:
        notes.say("The tension states no unit and was taken to be in kPa, which is the same as centibars (--unit).")
    if unit in ("vwc", "percent") and (fitting := _water_content_unit(values)) != unit:
        if told:
            raise DataError(f"{column} reads about {np.median(values):g}, which is not {told}. Try --unit {fitting}")
        notes.say(f"{column} reads about {np.median(values):g}, so its unit was taken to be {fitting} (--unit).")
        return probes, fitting
    return probes, unit


def on_one_scale(columns: list[Column], probes: Values, notes: Notes) -> Values:
    """Takes a row of water contents for each probe, and brings the deeper ones to the scale of the first."""
    top = _water_content_unit(probes[0])
    for column, values in zip(columns[1:], probes[1:], strict=True):
        known = values[values > 0]  # A dead probe shows no scale.
        if len(known) and (unit := _water_content_unit(known)) != top:
            reading = f"{column} reads about {np.median(known):g}"
            if "raw" in (unit, top):
                raise DataError(f"{reading}, on another scale than {columns[0]}. Pass --deeper-columns none, or others")
            notes.say(f"{reading}, so it was converted from {unit} to {top} (--deeper-columns).")
            values *= 100 if top == "percent" else 0.01
    return probes


def _water_content_unit(values: Values) -> str:
    """By the wettest tenth, so that neither a glitch nor a start in the air decides."""
    wet = np.quantile(values, 0.9, method="lower")
    return "vwc" if wet <= WETTEST_FRACTION else "percent" if wet <= 100 * WETTEST_FRACTION else "raw"


def in_celsius(
    column: Column, times_s: Values, values: Values, moisture: Values, told: str | None, notes: Notes
) -> Values:
    """Where no heading names the scale, readings that no soil gives in Celsius do."""
    if told and told.casefold() not in SCALES:
        raise DataError(f"{told!r} is not a scale. Pass --temperature-unit with c, f or k")
    if not len(known := values[np.isfinite(values)]):
        return values
    usual, stated = np.median(known), told.casefold() if told else headed_scale(column)
    may_be_k = usual > COLDEST_K and np.any(known % 1)  # A Modbus probe gives 23.4 °C as 234.
    scale = DEGREES.get(stated or "", stated) or ("k" if may_be_k else "f" if usual > HOTTEST_USUAL_C else "c")
    is_marked = stated in DEGREES or "f" in map(phrase, [column.unit, *heading_parts(column.name)[1:]])
    too_cold = not told and scale == "f" and usual < COLDEST_USUAL_F and not is_marked
    rows = [each[np.isfinite(values)] for each in (times_s, values, moisture)]
    too_hot = not told and scale == "c" and HOTTEST_USUAL_C < usual < HOTTEST_SOIL_C
    in_doubt = not stated and scale == "c" and (_may_be_freezing_f(*rows[:2]) or _may_be_frozen_f(*rows))
    if too_cold or too_hot or in_doubt:
        raise DataError(f"{column} reads about {usual:g}, which may be °C or °F. Pass --temperature-unit c or f")
    if scale == "c" or (scale == "k" and usual < COLDEST_K):  # K is also a type of thermocouple.
        if not stated:
            notes.say("The temperature states no scale and was taken to be in Celsius (--temperature-unit).")
        return values
    celsius = values - 273.15 if scale == "k" else (values - 32) / 1.8
    if not stated and np.nanmedian(celsius) > HOTTEST_SOIL_C:
        advice = "--temperature-unit k if these are kelvins, or else " * bool(usual > COLDEST_K)
        raise DataError(f"{column} reads about {usual:g}, as no soil does. Pass {advice}--temperature-column none")
    notes.say(f"The temperature was converted from {SCALES[scale]}.")
    return celsius


def _may_be_freezing_f(times_s: Values, degrees: Values) -> bool:
    if np.median(degrees) < DOUBTFUL_FROM or degrees.max() < FREEZING_F[0]:
        return False
    if degrees.min() > FREEZING_F[0] + 1 and np.isin(_months(times_s), HEAT_MONTHS).mean() < 0.5:
        return True  # Thawed soil swings too. In Celsius, only a summer has no cooler night.
    days = np.unique((times_s - times_s[0]) // 86_400, return_index=True)[1]
    lows, highs = np.minimum.reduceat(degrees, days), np.maximum.reduceat(degrees, days)
    swings = (highs - lows)[(highs >= FREEZING_F[0]) & (lows <= FREEZING_F[1])]
    return bool(np.median(degrees) > HOTTEST_SUMMER_C or not len(swings) or np.median(swings) < LEAST_DAILY_SWING)


def _may_be_frozen_f(times_s: Values, degrees: Values, moisture: Values) -> bool:
    """Frozen soil in Fahrenheit reads like mild soil in Celsius. But it is winter, and only cold moves its water."""
    if times_s[0] == 0 or not COLDEST_FROZEN_F < np.median(degrees) < FREEZING_F[0]:  # From 0, the times are no dates.
        return False
    cold = degrees <= max(DOUBTFUL_FROM, np.median(degrees))
    months = _months(times_s[cold])
    line = np.c_[degrees[cold], np.ones(len(months))]
    unexplained = moisture[cold] - line @ np.linalg.lstsq(line, moisture[cold], rcond=None)[0]
    is_still = unexplained.std() <= STILL_SHARE * np.abs(moisture[cold]).mean()
    thaws = np.quantile(degrees, 0.95) > HOTTEST_SUMMER_C
    return bool((is_still or thaws) and np.isin(months, FROST_MONTHS).mean() > 0.5)


def _months(times_s: Values) -> Values:
    return np.asarray(times_s.astype("M8[s]").astype("M8[M]").astype(int) % 12 + 1)


def falls_when_watered(times_s: Values, moisture: Values) -> bool:
    """Soil is wetted suddenly and dries slowly. A tension or a capacitive probe's count shows that upside down."""
    starts = np.unique((times_s - times_s[0]) // STEP_S, return_index=True)[1]
    steps = np.diff([np.median(part) for part in np.split(moisture, starts[1:])])
    if not len(steps := steps[steps != 0]) or np.abs(moisture).max() < 1:  # Neither is ever a fraction.
        return False
    sudden = steps[np.abs(steps) > SUDDEN_STEPS * np.median(np.abs(steps))]
    return bool(np.sum(sudden < 0) > max(1, 2 * np.sum(sudden > 0)) and np.mean(steps > 0) > DRYING_SHARE)
