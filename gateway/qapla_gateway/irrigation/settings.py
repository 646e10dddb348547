"""What the owner says about a plot, typed the same way in a command, the monitor and the provisioning CSV."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.irrigation.crops import CROPS, OTHER_NAMES
from qapla_gateway.irrigation.measures import meanings_of, number_and_unit, written
from qapla_gateway.irrigation.soils import SOILS
from qapla_gateway.irrigation.times import DAY_MIN, Hours, parse_date, parse_hours
from qapla_gateway.text import storable

INCH_MM, GALLON_L, ACRE_M2 = 25.4, 3.785411784, 4046.8564224
USUAL_WATERING_MM = 25
SHORTEST_RUN_H, LONGEST_RUN_H = 5 / 60, 7 * 24
USUAL_LONGEST_RUN_H = 12
HELP = {
    "crop": "Such as tomato. `qapla plot crops` lists them.",
    "soil": "Its texture, such as sandy loam.",
    "root_depth": "Such as 40cm or 18in. Of the grown crop. Without it, its usual depth.",
    "area": "Such as 600m2, 1.5ha or 2acres.",
    "rate": "What the system applies, such as 6mm/h, 0.25in/h, 2400L/h, 9m3/h or 40gpm.",
    "wetted": "The share of the area that is wetted, such as 40% under drippers. Without it, all.",
    "efficiency": "The share of the water that reaches the roots, such as 85%. Without it, all.",
    "covered": "yes, if no rain reaches it.",
    "planted": "The day it was sown or planted out, such as 2027-04-15. Without it, the crop is fully grown.",
    "supply": "A name for its well, pump or main. Plots that share one are watered one at a time.",
    "supply_hours": "When that supply may run, such as 18:00-06:00, for all its plots. Without it, always.",
    "longest_run": f"Such as 4h or 90min. A longer watering is split. Without it, {USUAL_LONGEST_RUN_H}h.",
}


@dataclass(frozen=True)
class PlotSettings:
    """Each field is a column of `nodes`."""

    crop: str | None = None
    soil: str | None = None
    root_depth_m: float | None = None
    area_m2: float | None = None
    rate_mm_h: float | None = None
    flow_l_h: float | None = None  # In place of the rate.
    wetted_share: float | None = None
    efficiency: float | None = None
    covered: bool | None = None
    planted: str | None = None  # An ISO date.
    supply: str | None = None
    supply_hours: str | None = None
    longest_run_h: float | None = None

    @property
    def hours(self) -> Hours:
        return parse_hours(self.supply_hours) if self.supply_hours else Hours(0, DAY_MIN)

    @property
    def longest_run_min(self) -> int:
        """A supply that closes each day ends a run too."""
        limit_min, open_min = round(60 * (self.longest_run_h or USUAL_LONGEST_RUN_H)), self.hours.length_min
        return limit_min if open_min == DAY_MIN else min(limit_min, open_min)

    @property
    def applied_mm_h(self) -> float | None:
        return self.flow_l_h / self.area_m2 if self.flow_l_h and self.area_m2 else self.rate_mm_h

    def changed(self, typed: Mapping[str, str], *, confirmed: bool = False) -> "PlotSettings":
        """The keys are those of HELP. An empty text or `none` removes a setting. A likely slip raises DoubtError."""
        values: dict[str, Any] = {}
        doubts = []
        for name, text in typed.items():
            if name not in HELP:
                raise GatewayError(f"{name!r} is not a setting of a plot; they are {', '.join(HELP)}")
            values |= dict.fromkeys([each.field for each in _QUANTITIES.get(name, ())] or [name])
            plain = unicodedata.normalize("NFKC", text[:80]).casefold().strip()
            if plain in ("", "none"):
                continue
            if name in _QUANTITIES:
                field, value, doubt = _measured(name, plain)
                values[field] = value
                doubts.append(doubt)
            else:
                values[name] = storable(" ".join(text[:80].split())) if name == "supply" else _named(name, plain)
        new = replace(self, **values)
        if new.applied_mm_h != self.applied_mm_h:
            doubts.append(_doubt_about_run_time(new))
        if any(doubts) and not confirmed:
            raise DoubtError("; ".join(filter(None, doubts)))
        return new

    def typed(self, us_units: bool = False) -> dict[str, str]:
        """As `changed` reads it back."""
        texts = {name: getattr(self, name) or "" for name in HELP if name not in _QUANTITIES}
        for name, quantities in _QUANTITIES.items():
            values = ((each, getattr(self, each.field), each.shown[us_units]) for each in quantities)
            texts[name] = next((written(v / each.units[unit]) + unit for each, v, unit in values if v), "")
        return texts | {"covered": "yes" if self.covered else ""}


class _Quantity(NamedTuple):
    field: str
    least: float
    most: float
    shown: tuple[str, str]  # In metric and in US units.
    units: Mapping[str, float]


_AREAS_M2 = {"m2": 1, "ha": 1e4, "ft2": 0.3048**2, "ac": ACRE_M2}
_VOLUMES_L, _PER_HOUR = {"l": 1, "m3": 1000, "gal": GALLON_L}, {"h": 1, "min": 60, "s": 3600}
_FLOWS_L_H = {
    f"{volume}/{time}": size * often for volume, size in _VOLUMES_L.items() for time, often in _PER_HOUR.items()
}
_FLOWS_L_H |= {"gph": GALLON_L, "gpm": 60 * GALLON_L}
_QUANTITIES = {
    "root_depth": [
        _Quantity("root_depth_m", 0.02, 4, ("cm", "in"), {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048})
    ],
    "area": [_Quantity("area_m2", 0.01, 1e8, ("m2", "ac"), _AREAS_M2)],
    "rate": [
        _Quantity("rate_mm_h", 0.05, 500, ("mm/h", "in/h"), {"mm/h": 1, "in/h": INCH_MM}),
        _Quantity("flow_l_h", 0.1, 1e8, ("l/h", "gpm"), _FLOWS_L_H),
    ],
    "wetted": [_Quantity("wetted_share", 0.05, 1, ("%", "%"), {"%": 0.01})],
    "efficiency": [_Quantity("efficiency", 0.2, 1, ("%", "%"), {"%": 0.01})],
    "longest_run": [_Quantity("longest_run_h", SHORTEST_RUN_H, LONGEST_RUN_H, ("h", "h"), {"h": 1, "min": 1 / 60})],
}
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


def _named(name: str, text: str) -> str | bool:
    if name == "planted":
        return parse_date(text).isoformat()
    if name == "supply_hours":
        return str(parse_hours(text))
    if name == "soil":
        return _chosen(text, SOILS, "soil", f"the textures are {', '.join(SOILS)}")
    if name == "covered":
        return _YES_OR_NO[_chosen(text, _YES_OR_NO, "value of covered", "say yes or no")]
    advice = "`qapla plot crops` lists them, and any other needs only its root depth"
    crop = _chosen(text, [*CROPS, *OTHER_NAMES], "crop", advice)
    return OTHER_NAMES.get(crop, crop)


def _measured(name: str, text: str) -> tuple[str, float, str | None]:
    """The field, its value, and a doubt if the number may mean something else."""
    said = f"{name.replace('_', ' ')} {text!r}"
    number, unit = number_and_unit(text)
    quantity = next((each for each in _QUANTITIES[name] if unit in each.units), None)
    if not quantity or not (meanings := meanings_of(number, unit)):
        units = ", ".join(unit for each in _QUANTITIES[name] for unit in each.units)
        raise GatewayError(f"{said} must be a number and one of these units: {units}")
    scale = quantity.units[unit]
    possible = [each for each in meanings if quantity.least <= each * scale <= quantity.most]
    if not possible:
        raise GatewayError(f"{said} is outside {quantity.least / scale:.3g} to {quantity.most / scale:.3g}{unit}")
    doubt = f"{said} would be taken as {possible[0]:g} {unit}, not {possible[1]:g}" if possible[1:] else None
    return quantity.field, possible[0] * scale, doubt


def _doubt_about_run_time(settings: PlotSettings) -> str | None:
    if not settings.applied_mm_h:
        return None
    run_h = USUAL_WATERING_MM / settings.applied_mm_h
    if SHORTEST_RUN_H <= run_h <= LONGEST_RUN_H:
        return None
    cause = "that rate over that area" if settings.flow_l_h else "that rate"
    took = f"{run_h / 24:,.0f} days" if run_h > LONGEST_RUN_H else f"under {60 * SHORTEST_RUN_H:.0f} minutes"
    return f"at {cause}, a usual watering of {USUAL_WATERING_MM} mm (1 in) would take {took}"


def _chosen(text: str, names: Collection[str], noun: str, advice: str) -> str:
    spaced = " ".join(re.split(r"[\s_-]+", text.strip()))
    for singular in (spaced, spaced.removesuffix("s"), spaced.removesuffix("es"), spaced.removesuffix("ies") + "y"):
        if singular in names:
            return singular
    close = " or ".join(difflib.get_close_matches(spaced, names, 2, cutoff=0.7))
    raise GatewayError(f"{text!r} is not a known {noun}; " + (f"did you mean {close}?" if close else advice))
