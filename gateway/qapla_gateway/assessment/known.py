"""All that an assessment rests on. Times are Unix seconds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.irrigation.amounts import Probe
from qapla_gateway.irrigation.noted import progress
from qapla_gateway.irrigation.plan import PlotFacts
from qapla_gateway.irrigation.rain import RainyDay
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.wire.report import Kind

UNHEARD = "unheard"  # In place of a reported state, from a node's provisioning to its first report.
LOW_BATTERY_V = 3.4

FEWEST_MISSES, MOST_MISSES = 4, 24
FALSE_SILENCE_CHANCE = 1e-4  # How often chance alone may lose a run of reports that long.
LATENESS = 0.25
ASSUMED_INTERVAL_S = 6 * HOUR_S
OLD_AFTER_S = 1.5 * DAY_S  # However poor its link, a node's figures are then too old to act on.

_settings_of = attrgetter(*PlotSettings.__match_args__)
_shared_settings = lru_cache(maxsize=4096)(PlotSettings)  # They seldom change, and a frozen class is slow to build.


def allowed_misses(recent_sent: float, recent_lost: float) -> int:
    # Two standard errors above the loss seen, so that a short history is not mistaken for a good link.
    loss = (recent_lost + 2 * math.sqrt(recent_lost)) / max(recent_sent, 1)
    if loss**FEWEST_MISSES <= FALSE_SILENCE_CHANCE:
        return FEWEST_MISSES
    if loss**MOST_MISSES >= FALSE_SILENCE_CHANCE:
        return MOST_MISSES
    return math.ceil(math.log(FALSE_SILENCE_CHANCE, loss))


def allowance_s(recent_sent: float, recent_lost: float, interval_s: float | None) -> float:
    """How long a node may go unheard before its link's usual loss no longer explains it."""
    return (allowed_misses(recent_sent, recent_lost) + LATENESS) * (interval_s or ASSUMED_INTERVAL_S)


@dataclass(frozen=True)
class Farm:
    """What holds for every node."""

    us_units: bool = False
    low_battery_v: float = LOW_BATTERY_V
    # By kind of node, the blocks that somebody is notified of, or None for all. Empty if there is no recipient.
    heard_blocks: Mapping[str, Sequence[str] | None] = field(default_factory=dict)
    rain: Sequence[RainyDay] = ()
    is_watched: bool = True  # A gateway is running. Not so in a backup.

    def nobody_hears(self, kind: str, block: str) -> bool:
        blocks = self.heard_blocks.get(kind)
        return blocks is not None and block.casefold() not in blocks


@dataclass(slots=True)
class Known:
    """Each field is a column of `nodes`. A measurement is the newest that any report has carried."""

    id: int
    node: str
    name: str
    kind: str
    block: str
    state: str
    cause: str | None
    episode: int
    state_since: float
    last_seen: float
    report_time: float
    next_within_s: float | None
    recent_sent: float
    recent_lost: float
    silent: bool
    open_alerts: str
    paused_until: float | None
    retired_at: float | None
    resting_since: float | None
    routine: str | None
    routine_due_at: float | None
    routine_late_at: float | None
    routine_stop_by: float | None
    battery_v: float | None
    notices: str | None
    trend: bytes

    running: bool | None
    stretch_s: float | None
    max_running_s: float | None
    max_stopped_s: float | None
    rms_g: float | None
    bands: str | None
    finding: str | None
    zone: str | None
    level_trend: str | None
    velocity_mm_s: float | None

    unit: str | None
    moisture: float | None
    moisture_2: float | None
    moisture_3: float | None
    field_capacity: float | None
    field_capacity_2: float | None
    field_capacity_3: float | None
    depth_1_cm: float | None
    depth_2_cm: float | None
    depth_3_cm: float | None
    water_in_h: float | None
    watered_at: float | None
    refill_point: float | None
    refill_set_by_user: bool | None
    reached_deepest: bool | None
    thermometer_doubted: bool | None
    temperature_c: float | None
    crop: str | None
    soil: str | None
    root_depth_m: float | None
    area_m2: float | None
    rate_mm_h: float | None
    flow_l_h: float | None
    wetted_share: float | None
    efficiency: float | None
    covered: bool | None
    planted: str | None
    supply: str | None
    supply_hours: str | None
    longest_run_h: float | None
    noted_until: float | None
    unfelt_below: float | None

    @property
    def is_machine(self) -> bool:
        return self.kind == Kind.VIBRATION

    @property
    def is_plot(self) -> bool:
        return self.kind == Kind.SOIL

    @property
    def heard_at(self) -> float | None:
        return None if self.state == UNHEARD else self.last_seen

    @property
    def fresh_until(self) -> float:
        if self.state == UNHEARD:
            return math.inf
        allowed_s = allowance_s(self.recent_sent, self.recent_lost, self.next_within_s)
        return self.last_seen + min(allowed_s, max(OLD_AFTER_S, 2 * (self.next_within_s or 0)))

    def plot(self, state: str, is_old: bool) -> PlotFacts:
        layers = (
            (self.moisture, self.field_capacity, self.depth_1_cm),
            (self.moisture_2, self.field_capacity_2, self.depth_2_cm),
            (self.moisture_3, self.field_capacity_3, self.depth_3_cm),
        )
        probes = [Probe(level, full, cm and cm / 100) for level, full, cm in layers if level is not None]
        return PlotFacts(
            name=self.name,
            state=state,
            unit=self.unit,
            probes=[] if self.moisture is None else probes,
            read_at=self.last_seen,
            water_in_h=self.water_in_h,
            settings=_shared_settings(*_settings_of(self)),
            watered_too_deep=bool(self.reached_deepest),
            block=self.block,
            id=self.id,
            node=self.node,
            refill_point=self.refill_point,
            refill_set_by_user=bool(self.refill_set_by_user),
            is_old=is_old,
            cannot_tell_frost=bool(self.thermometer_doubted),
            noted=progress(self.noted_until, self.unfelt_below, self.report_time),
            noted_until=self.noted_until,
            has_seen_water=self.watered_at is not None,
        )
