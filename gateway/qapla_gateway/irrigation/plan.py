"""Which plots to water, when, and with how much."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qapla_gateway.clock import DAY_S, HOUR_S, MINUTE_S
from qapla_gateway.fleet.times import local
from qapla_gateway.irrigation.amounts import Amounts, Probe, amounts, knows_capacity, root_depth_m
from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.growth import Growth, growth
from qapla_gateway.irrigation.noted import Noted
from qapla_gateway.irrigation.rain import RainyDay
from qapla_gateway.irrigation.settings import PlotSettings

DAYS_AHEAD = 3
STEP_S = 15 * MINUTE_S  # Runs start on these, so a plan stays the same from one to the next.
OUT_OF_SIGHT_H = 1000  # A report's largest value, just above this, means "or more".
RAIN_MAY_BE_LATE_S = 1.5 * DAY_S  # After the plot is due: from one morning to the next evening.
USUAL_DEPLETION = 0.5  # Of the available water, at which most crops want more (FAO paper 56, table 22).
TOO_DRY_TO_WAIT = 0.8  # Of the available water.
LEAST_RAIN_TO_WAIT_MM = 5
# In these nobody knows the soil's water content.
UNREAD_STATES = ("sensor_fault", "silent", "unheard", "unknown", "waiting")
NO_WATER_STATES = ("frozen", "waterlogged")
NO_AMOUNTS = Amounts()


@dataclass(slots=True)
class PlotFacts:
    """What a node has said about its plot, and what the owner has."""

    name: str
    state: str  # The node's, or `silent`.
    unit: str | None
    probes: Sequence[Probe]
    read_at: float
    water_in_h: float | None  # From then until the node expects its refill point.
    settings: PlotSettings = field(default_factory=PlotSettings)
    watered_too_deep: bool = False
    block: str = ""
    id: int = 0
    node: str = ""
    refill_point: float | None = None
    refill_set_by_user: bool = False
    is_old: bool = False
    cannot_tell_frost: bool = False  # Frozen soil reads as dry.
    noted: Noted | None = None
    noted_until: float | None = None
    has_seen_water: bool = False


class Run(NamedTuple):
    starts_at: float
    minutes: int

    @property
    def ends_at(self) -> float:
        return self.starts_at + self.minutes * MINUTE_S


class Shortfall(NamedTuple):
    supply: str
    needed_min: int
    open_min_a_day: int


@dataclass(slots=True)
class Advice:
    plot: PlotFacts
    made_for: float
    us_units: bool = False
    amounts: Amounts = NO_AMOUNTS  # The share is the present one, the water that of the due day.
    water_at: float | None = None  # None if it is unknown, or too far off to tell.
    is_now: bool = False
    is_for_the_crop: bool = False  # It tolerates less than the refill point that the node has proposed.
    rain: RainyDay | None = None  # The wettest that comes in time.
    wait_for_rain: bool = False
    growth: Growth | None = None
    lacks_capacity: bool = False  # None has been seen that its soil could have, so a table stands in if it can.
    is_soaking: bool = False  # It has been watered since its reading, or too shortly before.
    runs: Sequence[Run] = ()  # These two depend on the other plots, so only `turns.in_turns` sets them.
    shortfall: Shortfall | None = None

    @property
    def settings(self) -> PlotSettings:
        """With the roots as they are at the reading."""
        return replace(self.plot.settings, root_depth_m=self.growth.root_depth_m) if self.growth else self.plot.settings

    @property
    def is_due(self) -> bool:
        """Today, or within DAYS_AHEAD."""
        return (
            self.water_at is not None and (local(self.water_at).date() - local(self.made_for).date()).days <= DAYS_AHEAD
        )

    @property
    def is_unfelt(self) -> bool:
        """It still seems to need the water that it was given."""
        return self.plot.noted is Noted.UNFELT and self.is_due

    @property
    def wants_good_watering(self) -> bool:
        """Its node can judge nothing until it has seen one."""
        plot = self.plot
        is_unjudged = plot.state == "learning" or (plot.state == "normal" and plot.water_in_h is None)
        return self.lacks_capacity and is_unjudged and not (plot.refill_set_by_user or self.is_soaking)

    @property
    def is_doubted(self) -> bool:
        """Then it is given no amount."""
        plot = self.plot
        is_learning = plot.state == "learning" and not (self.is_now and self.wants_good_watering)
        if plot.state in UNREAD_STATES or is_learning or self.is_unfelt or (plot.cannot_tell_frost and self.is_due):
            return True
        return plot.water_in_h is None and not (self.water_at or self.is_soaking or plot.state in NO_WATER_STATES)

    @property
    def needs_a_look(self) -> bool:
        return self.plot.is_old or self.is_doubted

    @property
    def minutes_to_run(self) -> int:
        """What it asks of its supply within the plan's days."""
        if not self.amounts.run_minutes or self.wait_for_rain or self.plot.is_old or not self.is_due:
            return 0
        return round(self.amounts.run_minutes)

    @property
    def minutes_a_run(self) -> int:
        """A watering that is too long for one run is split into equal ones."""
        minutes = max(round(self.amounts.run_minutes or 0), 1)
        return math.ceil(minutes / math.ceil(minutes / self.plot.settings.longest_run_min))

    @property
    def urgency(self) -> tuple[float, float, str]:
        return 0 if self.is_now else self.water_at or math.inf, -(self.amounts.depleted_share or 0), self.plot.name

    @property
    def water_in_h(self) -> float | None:
        return None if self.water_at is None else round(max(self.water_at - self.made_for, 0) / HOUR_S, 1)

    @property
    def probes_are_shallow(self) -> bool:
        """They see less than half of the root zone, so the amount may be too large."""
        deepest_m = max((probe.depth_m or 0 for probe in self.plot.probes), default=0)
        return self.amounts.water_mm is not None and 0 < 2 * deepest_m < (root_depth_m(self.settings) or 0)


class Plan:
    def __init__(self, advice: Iterable[Advice], unwatched: int = 0) -> None:
        self.unwatched = unwatched  # Plots that are paused or resting.
        self.advice = sorted(advice, key=lambda each: each.urgency)
        self.due_by_block: dict[str, list[Advice]] = {}  # The block with the most urgent plot comes first.
        self.to_look_at: list[Advice] = []
        self.not_due: list[Advice] = []
        for each in self.advice:
            if each.needs_a_look:
                self.to_look_at.append(each)
            elif each.is_due:
                self.due_by_block.setdefault(each.plot.block, []).append(each)
            else:
                self.not_due.append(each)
        self.due = [each for block in self.due_by_block.values() for each in block]
        self.shortfalls = list(dict.fromkeys(each.shortfall for each in self.advice if each.shortfall))


def advise(plot: PlotFacts, rain: Sequence[RainyDay], now: float, us_units: bool = False) -> Advice:
    """The date follows from the reading, so it stays the same until the next."""
    advice = Advice(plot, now, us_units, is_now=plot.state == "water_now")
    if plot.settings.planted:
        advice.growth = growth(plot.settings, local(plot.read_at).date())
    if plot.state in UNREAD_STATES or plot.state == "frozen" or not plot.probes:
        return advice
    advice.lacks_capacity = not knows_capacity(plot.unit, plot.probes[0], plot.settings)
    if advice.lacks_capacity and plot.probes[0].field_capacity is not None and not plot.refill_set_by_user:
        probes = [probe._replace(field_capacity=None) for probe in plot.probes]
        advice.plot = plot = replace(plot, probes=probes, water_in_h=None, refill_point=None)
    # Soil may hold more than its table says. If it were never filled, its node would learn too low a field capacity.
    table_falls_short = not plot.refill_set_by_user and (plot.has_seen_water or plot.refill_point is not None)
    advice.amounts = amounts(plot.unit, plot.probes, advice.settings, advice.lacks_capacity and table_falls_short)
    if plot.noted is Noted.SOAKING:
        advice.is_soaking, advice.is_now = True, False
    elif advice.is_now:
        advice.water_at = plot.read_at
    elif plot.state != "waterlogged":
        _foresee(advice)
    if rain and advice.water_at and advice.is_due and not plot.settings.covered:
        in_time = [day for day in rain if day.starts_at <= max(advice.water_at, now) + RAIN_MAY_BE_LATE_S]
        share, least_mm = advice.amounts.depleted_share, max(LEAST_RAIN_TO_WAIT_MM, (advice.amounts.water_mm or 0) / 2)
        can_wait = not advice.is_now if share is None else share < TOO_DRY_TO_WAIT
        worth_waiting = [day for day in in_time if can_wait and day.chance_is_known and day.rain_mm >= least_mm]
        advice.rain = max(worth_waiting or in_time, key=lambda day: day.rain_mm, default=None)
        advice.wait_for_rain = bool(worth_waiting)
    if advice.is_soaking or advice.is_doubted:
        advice.amounts = Amounts(advice.amounts.depleted_share)
    return advice


def _foresee(advice: Advice) -> None:
    """The node knows nothing of the crop. On the way to its refill point, the soil is taken to dry at an even pace."""
    plot, needed, crop = advice.plot, advice.amounts, CROPS.get(advice.plot.settings.crop or "")
    spare_share = math.inf
    if crop and needed.depleted_share is not None and not plot.refill_set_by_user:
        spare_share = crop.allowed_depletion - needed.depleted_share
    elif advice.wants_good_watering and needed.depleted_share is not None:
        spare_share = USUAL_DEPLETION - needed.depleted_share
    if spare_share <= 0:
        advice.water_at, advice.is_now, advice.is_for_the_crop = plot.read_at, True, True
        return
    if plot.water_in_h is None or plot.water_in_h >= OUT_OF_SIGHT_H:
        return
    part = 1.0  # Of the way to the refill point.
    if plot.refill_point is not None and needed != Amounts(missing=needed.missing):
        top, settings = plot.probes[0], advice.settings
        present = amounts(plot.unit, [top], settings) if plot.probes[1:] or advice.lacks_capacity else needed
        at_refill = amounts(plot.unit, [Probe(min(top.moisture, plot.refill_point), *top[1:])], settings)
        if (more_share := (at_refill.depleted_share or 0) - (present.depleted_share or 0)) > spare_share:
            part, advice.is_for_the_crop = spare_share / more_share, True
        by_then = {
            name: getattr(needed, name) + part * (getattr(at_refill, name) - getattr(present, name))
            for name in ("water_mm", "water_l", "run_minutes")
            if getattr(needed, name) is not None
        }
        advice.amounts = needed._replace(**by_then)
    advice.water_at = plot.read_at + part * plot.water_in_h * HOUR_S
