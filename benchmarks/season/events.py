"""What is planted on a pump or plot, of which its node knows nothing."""

import random
from dataclasses import dataclass, field

from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.plot import PlotFault
from qapla_datasets.simulated.pump import PumpFault
from qapla_gateway.wire.sections import Finding

DEAD_NODE, NEW_SPEED, NEW_LOAD, NEW_MOUNTING = "dead_node", "new_speed", "new_load", "new_mounting"
NO_START, DRY_START = "no_start", "dry_start"
BENIGN = (NEW_SPEED, NEW_LOAD, NEW_MOUNTING)

MACHINE = ("alarm", "damage", "zone_d")
# The alerts that report each kind. A new speed or load should raise none.
ALERTS: dict[str, tuple[str, ...]] = {
    PumpFault.BEARING_WEAR: MACHINE,
    PumpFault.IMBALANCE: MACHINE,
    PumpFault.MISALIGNMENT: MACHINE,
    PumpFault.LOOSENESS: MACHINE,
    PumpFault.CAVITATION: MACHINE,
    PumpFault.LOST_BELT: ("alarm",),
    PumpFault.RUNNING_DRY: ("alarm",),
    PumpFault.STUCK_SENSOR: ("sensor_fault",),
    NO_START: ("stopped_too_long",),
    PlotFault.BLOCKED_DRIPPER: ("water_now", "not_watered"),
    PlotFault.PULLED_PROBE: ("sensor_fault",),
    PlotFault.STUCK_PROBE: ("sensor_fault",),
    PlotFault.NOISY_STUCK_PROBE: ("sensor_fault",),
    PlotFault.DEAD_THERMOMETER: ("thermometer",),
    DRY_START: ("no_field_capacity", "water_now"),
    PlotFault.WATERLOGGING: ("waterlogged",),
    DEAD_NODE: ("silent",),
    NEW_SPEED: (),
    NEW_LOAD: (),
    NEW_MOUNTING: ("alarm", "mounting"),
}
FOREWARNINGS: dict[str, str] = {
    PlotFault.BLOCKED_DRIPPER: "water_soon",
    PumpFault.IMBALANCE: "change",
    PumpFault.LOOSENESS: "change",
}
# For anything else, every name is wrong.
TRUE_NAMES: dict[str, Finding] = {
    PumpFault.BEARING_WEAR: Finding.BEARING,
    PumpFault.IMBALANCE: Finding.IMBALANCE,
    PumpFault.MISALIGNMENT: Finding.MISALIGNMENT,
    PumpFault.LOOSENESS: Finding.LOOSENESS,
    PumpFault.CAVITATION: Finding.CAVITATION,
}
PUMP_TURNS = (
    PumpFault.BEARING_WEAR,
    PumpFault.LOST_BELT,
    PumpFault.IMBALANCE,
    DEAD_NODE,
    PumpFault.RUNNING_DRY,
    PumpFault.CAVITATION,
    PumpFault.BEARING_WEAR,
    PumpFault.MISALIGNMENT,
    PumpFault.STUCK_SENSOR,
    PumpFault.LOOSENESS,
    PumpFault.IMBALANCE,
)
# A short season has only the first two: a blocked dripper can take a month to dry its plot.
PLOT_TURNS = (
    PlotFault.PULLED_PROBE,
    PlotFault.STUCK_PROBE,
    PlotFault.BLOCKED_DRIPPER,
    DRY_START,
    PlotFault.WATERLOGGING,
    DEAD_NODE,
)
LATE_PLOT_TURNS = (
    PlotFault.STUCK_PROBE,
    PlotFault.BLOCKED_DRIPPER,
    PlotFault.DEAD_THERMOMETER,
    PlotFault.NOISY_STUCK_PROBE,
    PlotFault.BLOCKED_DRIPPER,
    PlotFault.NOISY_STUCK_PROBE,
)
ONSET_SHARE_OF_SEASON: dict[str, float] = {
    PumpFault.BEARING_WEAR: 1 / 6,
    PumpFault.IMBALANCE: 1 / 18,
    PumpFault.LOOSENESS: 1 / 18,
}
EARLIEST_DAY = 4.5
DAYS_FOR_A_SECOND_ROUND = 60
EARLIEST_DAY_OF_NO_START = 11  # A routine must first be learned.
SECOND_FAULT_AFTER_S = 8 * HOUR_S


@dataclass
class Event:
    kind: str
    start: float
    onset_s: float
    is_second: bool = False  # It begins soon after the fault before it has been acknowledged.
    begun: bool = False
    reported_at: float | None = None
    size_when_reported: float | None = None  # Of a fault that grows, as a share of its full size.
    ended_at: float | None = None
    alert_kinds: dict[int, str] = field(default_factory=dict)  # By the alert's id.
    names: set[Finding] = field(default_factory=set)  # That the phone was given for it.
    left_to_worsen: bool = False
    told_worse: bool = False


def plan(rng: random.Random, is_pump: bool, turn: int, start: float, days: int) -> list[Event]:
    """A fault early and another late. Between them, three pumps in four change for a good reason.

    One pump in two also fails to start, and one in four runs dry just after it has cavitated.
    """
    turns = PUMP_TURNS if is_pump else PLOT_TURNS
    kinds_and_shares = [(turns[turn % len(turns)], rng.uniform(0.15, 0.25))]
    if is_pump and turn % 4 in (1, 2):
        kinds_and_shares.append((NO_START, max(rng.uniform(0.53, 0.57), EARLIEST_DAY_OF_NO_START / days)))
    if days >= DAYS_FOR_A_SECOND_ROUND:
        if is_pump and turn % 4:
            kinds_and_shares.append((BENIGN[turn % 4 - 1], rng.uniform(0.45, 0.5)))
        late = turns[(turn + 5) % len(turns)] if is_pump else LATE_PLOT_TURNS[turn % len(LATE_PLOT_TURNS)]
        kinds_and_shares.append((late, rng.uniform(0.62, 0.72)))
    planned = [
        Event(kind, start + max(EARLIEST_DAY, share * days) * DAY_S, ONSET_SHARE_OF_SEASON.get(kind, 0) * days * DAY_S)
        for kind, share in kinds_and_shares
    ]
    if planned[0].kind == DRY_START:
        planned[0].start = start
    if is_pump and turn % 4 == 3:
        begin = max(planned[0].start + DAY_S, start + rng.uniform(0.3, 0.35) * days * DAY_S)
        planned += [Event(PumpFault.CAVITATION, begin, 0), Event(PumpFault.RUNNING_DRY, begin, 0, is_second=True)]
    return sorted(planned, key=lambda event: event.start)
