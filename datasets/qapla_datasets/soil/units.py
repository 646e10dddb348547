"""Checks the units that a soil log's headings state against its values, and converts them to a node's."""

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.units import KPA, KPA_PER_HEAD, MARKED_SCALE, SCALES, headed_scale, headed_soil_unit, names_tension

SOIL_UNITS = ("vwc", "percent", "kpa", "raw")
WETTEST_FRACTION = 1.5  # A probe in standing water may overshoot 1.
OVEN_DRY_PF = 7
HOTTEST_USUAL_C, HOTTEST_SOIL_C, COLDEST_USUAL_F, COLDEST_K = 45, 70, 22, 220


def with_unit(
    column: Column, probes: NDArray[np.float64], told: str | None, notes: Notes
) -> tuple[NDArray[np.float64], str | None]:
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
    if unit == "kpa" and kpa_per_unit and kpa_per_unit != 1:
        notes.say(f"The tension was converted from {headed} to kPa.")
        linear = 10 ** np.minimum(probes, OVEN_DRY_PF) if headed == "pf" else probes  # pF is the logarithm of cm.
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


def _water_content_unit(values: NDArray[np.float64]) -> str:
    """By the wettest tenth, so that neither a glitch nor a start in the air decides."""
    wet = np.quantile(values, 0.9, method="lower")
    return "vwc" if wet <= WETTEST_FRACTION else "percent" if wet <= 100 * WETTEST_FRACTION else "raw"


def in_celsius(column: Column, values: NDArray[np.float64], told: str | None, notes: Notes) -> NDArray[np.float64]:
    """Where no heading names the scale, readings that no soil gives in Celsius do."""
    if told and told.casefold() not in SCALES:
        raise DataError(f"{told!r} is not a scale. Pass --temperature-unit with c, f or k")
    if not len(known := values[np.isfinite(values)]):
        return values
    usual, stated = np.median(known), told.casefold() if told else headed_scale(column)
    scale = stated or ("k" if usual > COLDEST_K else "f" if usual > HOTTEST_USUAL_C else "c")
    is_marked = MARKED_SCALE.search(column.name_and_unit) or "f" in column.marked_units
    if not told and scale == "f" and usual < COLDEST_USUAL_F and not is_marked:
        raise DataError(f"{column} reads about {usual:g}, which may be °C or °F. Pass --temperature-unit c or f")
    if scale == "c" or (scale == "k" and usual < COLDEST_K):  # K is also a type of thermocouple.
        if not stated:
            notes.say("The temperature states no scale and was taken to be in Celsius (--temperature-unit).")
        return values
    celsius = values - 273.15 if scale == "k" else (values - 32) / 1.8
    if not stated and np.nanmedian(celsius) > HOTTEST_SOIL_C:
        raise DataError(f"{column} reads about {usual:g}, as no soil does. Pass --temperature-column none, or another")
    notes.say(f"The temperature was converted from {SCALES[scale]}.")
    return celsius
