"""Which scale a column of temperatures is in."""

import re

import numpy as np
from numpy.typing import NDArray

from qapla_datasets.columns import Column, folded, heading_parts, phrase
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes

SCALES = {"c": "Celsius", "f": "Fahrenheit", "k": "kelvins"}
MARKED_SCALE = re.compile(r"(?:°|deg(?:rees?)?)[ _.]?([cfk])(?![a-z])|(c)elsius|(f)ahrenheit|(k)elvin")
TEMPERATURE_WORD = re.compile(r"te?mp|therm|\b(?:t|ts|tsoil|sto?)\b")
FLUXNET_FILLED = "f mds"
HOTTEST_USUAL_C, COLDEST_USUAL_F, COLDEST_K = 45, 22, 220


def in_celsius(column: Column, values: NDArray[np.float64], told: str | None, notes: Notes) -> NDArray[np.float64]:
    """Where no heading names the scale, readings that no soil gives in Celsius do."""
    known = values[np.isfinite(values)]
    usual = np.median(known) if len(known) else 0
    likely = "kelvins" if usual > COLDEST_K else "Fahrenheit" if usual > HOTTEST_USUAL_C else "Celsius"
    if told and told.casefold() not in SCALES:
        raise DataError(f"{told!r} is not a scale. Pass --temperature-unit with c, f or k")
    scale = SCALES[told.casefold()] if told else _named_scale(column) or likely
    is_doubtful = not told and scale == "Fahrenheit" and not MARKED_SCALE.search(column.name_and_unit)
    if is_doubtful and len(known) and usual < COLDEST_USUAL_F:
        raise DataError(f"{column} reads about {usual:g}, which may be °C or °F. Pass --temperature-unit c or f")
    if scale == "Celsius" or (scale == "kelvins" and usual < COLDEST_K):  # K is also a type of thermocouple.
        return values
    notes.say(f"The temperature was converted from {scale}.")
    return values - 273.15 if scale == "kelvins" else (values - 32) / 1.8


def _named_scale(column: Column) -> str | None:
    own = f"{column.name}, {', '.join(column.unit.split())}"
    for heading in (own, *reversed(column.above)):
        if marked := MARKED_SCALE.search(folded(heading.replace("º", "°"))):
            return SCALES[marked[marked.lastindex or 0]]
        # A bare letter may name a plot. It counts on its own, after the word for temperature, or in a name without one.
        parts = [phrase(part).replace(FLUXNET_FILLED, "") for part in heading_parts(heading)]
        pieces = TEMPERATURE_WORD.split(parts[0], maxsplit=1)
        trailing = pieces[-1].split() if heading == own or len(pieces) > 1 else []
        if letter := next((word for word in [*parts[::-1], *trailing] if word in SCALES), None):
            return SCALES[letter]
    return None
