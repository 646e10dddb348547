"""How much water a root zone lacks: the balance of FAO paper 56 (equations 82 and 87), measured by probes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.irrigation.soils import SOILS, TABLE_KPA, WILTING_KPA, Soil

DRAINED_KPA = 10  # Wetter soil than this is still draining.
LEAST_FILLED_SHARE = 0.2  # Of the available water: the tables and a probe together are not further off.
GENEROUS_SHARE = 0.5  # Of the available water: few soils hold so much more than their texture's table.
PER_FRACTION = {"vwc": 1, "percent": 100}


class Probe(NamedTuple):
    """In the node's unit. Tension is negative."""

    moisture: float
    field_capacity: float | None = None
    depth_m: float | None = None


class Amounts(NamedTuple):
    """None stands for "not known", and `missing` names the settings that would tell."""

    depleted_share: float | None = None  # Of the water between field capacity and the wilting point.
    water_mm: float | None = None  # Over the whole area, losses included.
    water_l: float | None = None
    run_minutes: float | None = None
    missing: tuple[str, ...] = ()


def root_depth_m(settings: PlotSettings) -> float | None:
    return settings.root_depth_m or (CROPS[settings.crop].root_depth_m if settings.crop in CROPS else None)


def amounts(unit: str | None, probes: Sequence[Probe], settings: PlotSettings, generous: bool = False) -> Amounts:
    """The probes are in order from the top down, and there is at least one. A `generous` amount goes past full."""
    soil, roots_m = SOILS.get(settings.soil or ""), root_depth_m(settings)
    rate_mm_h = settings.applied_mm_h
    known = {
        "probe's unit": unit in PER_FRACTION or unit == "kpa",
        "root depth" if settings.crop else "crop or root depth": roots_m,
        "soil": soil,
        "rate": settings.rate_mm_h or settings.flow_l_h,
        "area": settings.area_m2,
    }
    missing = tuple([name for name, value in known.items() if not value])
    deficit = available = 0.0
    for probe, share in _layers(probes, roots_m):
        if (water := _water(unit, probe, probes[0], soil)) is None:
            return Amounts(missing=missing)
        deficit += share * water.deficit
        available += share * (water.available or 0)
    depleted_share = min(deficit / available, 1.0) if available else None
    if not roots_m:
        return Amounts(depleted_share, missing=missing)
    deficit += GENEROUS_SHARE * available * generous
    water_mm = 1000 * deficit * roots_m * (settings.wetted_share or 1) / (settings.efficiency or 1)
    water_l = settings.area_m2 and water_mm * settings.area_m2
    return Amounts(depleted_share, water_mm, water_l, rate_mm_h and 60 * water_mm / rate_mm_h, missing)


def knows_capacity(unit: str | None, top: Probe, settings: PlotSettings) -> bool:
    """One that the soil's texture puts near the wilting point was a shower on dry soil."""
    soil = SOILS.get(settings.soil or "")
    if top.field_capacity is None or not soil or unit not in PER_FRACTION:
        return top.field_capacity is not None or unit == "kpa"
    available = soil.field_capacity - soil.wilting_point
    return top.field_capacity / PER_FRACTION[unit] > soil.wilting_point + LEAST_FILLED_SHARE * available


class _Water(NamedTuple):
    deficit: float  # Both in m³/m³.
    available: float | None


def _water(unit: str | None, probe: Probe, top: Probe, soil: Soil | None) -> _Water | None:
    """The field capacity that the node has seen comes before a table's, since a probe's offset then cancels."""
    seen = probe.field_capacity or top.field_capacity
    if unit == "kpa" and soil:
        drained_kpa = min(max(-(seen or 0), DRAINED_KPA), TABLE_KPA)
        full = soil.water_content(drained_kpa)
        now = soil.water_content(min(max(-probe.moisture, drained_kpa), WILTING_KPA))
        return _Water(full - now, full - soil.wilting_point)
    if unit not in PER_FRACTION:
        return None
    capacity = seen / PER_FRACTION[unit] if seen is not None else soil.field_capacity if soil else None
    if capacity is None:
        return None
    deficit = max(capacity - max(probe.moisture / PER_FRACTION[unit], 0.0), 0.0)
    return _Water(deficit, soil.field_capacity - soil.wilting_point if soil else None)


def _layers(probes: Sequence[Probe], roots_m: float | None) -> list[tuple[Probe, float]]:
    """Each probe stands for the soil that is nearest to it. The shares are of the root zone."""
    depths_m = [probe.depth_m for probe in probes if probe.depth_m]
    if not roots_m or len(depths_m) < len(probes):
        return [(probes[0], 1.0)]
    bounds_m = [0.0, *(min((upper + lower) / 2, roots_m) for upper, lower in pairwise(depths_m)), roots_m]
    shares = [(lower - upper) / roots_m for upper, lower in pairwise(bounds_m)]
    return [(probe, share) for probe, share in zip(probes, shares, strict=True) if share > 0]
