"""Gives the plots that share a supply their turns: one at a time, within its hours, and the most urgent first."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from qapla_gateway.clock import DAY_S, MINUTE_S
from qapla_gateway.fleet.times import local
from qapla_gateway.irrigation.noted import SOAK_S
from qapla_gateway.irrigation.plan import DAYS_AHEAD, STEP_S, Advice, PlotFacts, Run, Shortfall
from qapla_gateway.irrigation.times import DAY_MIN, Hours

HORIZON_S = 7 * DAY_S
SHORTEST_CUT_MIN = 60  # A run that the supply's closing would cut shorter than this waits for the next day.
# A supply keeps up while every plot is begun, and finished, this soon after it is due.
BEGUN_WITHIN_S, FINISHED_WITHIN_S = DAY_S, DAYS_AHEAD * DAY_S


def in_turns(advice: Iterable[Advice], now: float, set_aside: Iterable[PlotFacts] = ()) -> list[Advice]:
    """The same advice, with its runs. A plot that is set aside gets none, but its noted run still holds its supply."""
    supplies: dict[str | int, list[Advice]] = defaultdict(list)
    for each in advice:
        supplies[_supply_of(each.plot)].append(each)
    now = now // STEP_S * STEP_S
    free_at = dict.fromkeys(supplies, now)
    for plot in (*set_aside, *(each.plot for plots in supplies.values() for each in plots)):
        if plot.noted_until and (supply := _supply_of(plot)) in free_at:
            free_at[supply] = max(free_at[supply], plot.noted_until)
    return [each for supply, plots in supplies.items() for each in _on_one_supply(plots, now, free_at[supply])]


def _supply_of(plot: PlotFacts) -> str | int:
    """A plot that names none has one to itself."""
    return plot.settings.supply or plot.id


def _on_one_supply(plots: Sequence[Advice], now: float, free_at: float) -> Sequence[Advice]:
    queue = sorted((each for each in plots if each.minutes_to_run), key=lambda each: each.urgency)
    if not queue:
        return plots
    settings, due_at = queue[0].plot.settings, [max(each.water_at or now, now) for each in queue]
    turns = _turns(queue, settings.hours, now, free_at)
    shortfall = None
    if settings.supply and any(map(_is_late, queue, turns, due_at)):
        needed_min = sum(each.minutes_to_run for each in queue)
        shortfall = Shortfall(settings.supply, needed_min, settings.hours.length_min)
    planned = {
        each.plot.id: replace(each, runs=runs, shortfall=shortfall) for each, runs in zip(queue, turns, strict=True)
    }
    return [planned.get(each.plot.id, each) for each in plots]


def _turns(queue: Sequence[Advice], hours: Hours, now: float, free_at: float) -> list[list[Run]]:
    """Of the plots that are ready, the one that has had the least share of its water goes next."""
    turns: list[list[Run]] = [[] for _ in queue]
    left_min = [each.minutes_to_run for each in queue]
    waiting = sorted((now if each.is_now else each.water_at or now, place) for place, each in enumerate(queue))
    ready: list[tuple[float, int]] = []
    while waiting or ready:
        start, room_min = _next_opening(hours, free_at if ready else max(free_at, waiting[0][0]))
        if start >= now + HORIZON_S:
            break
        while waiting and waiting[0][0] <= start:
            _, place = heapq.heappop(waiting)
            heapq.heappush(ready, (1 - left_min[place] / queue[place].minutes_to_run, place))
        _, place = ready[0]
        minutes = min(left_min[place], queue[place].minutes_a_run)
        if room_min < min(minutes, SHORTEST_CUT_MIN, hours.length_min // 2):
            free_at = start + STEP_S
            continue
        heapq.heappop(ready)
        turns[place].append(run := Run(start, min(minutes, room_min)))
        left_min[place] -= run.minutes
        free_at = run.ends_at
        if left_min[place]:
            heapq.heappush(waiting, (free_at + SOAK_S, place))
    return turns


def _next_opening(hours: Hours, earliest: float) -> tuple[float, int]:
    """The first step from then on at which the supply is open, and how many minutes a run may then last.

    A run may be started at any time within its step, so the last step before closing is kept free.
    """
    earliest = _step_up(earliest)
    if hours.length_min == DAY_MIN:
        return earliest, round(HORIZON_S / MINUTE_S)
    opens = datetime.combine(local(earliest).date(), time()) + timedelta(days=-1, minutes=hours.opens_min)
    while True:
        start = max(earliest, _step_up(opens.timestamp()))
        closes = (opens + timedelta(minutes=hours.length_min)).timestamp() - STEP_S
        if start < closes:
            return start, round((closes - start) / MINUTE_S)
        opens += timedelta(days=1)


def _step_up(moment: float) -> float:
    return math.ceil(moment / STEP_S) * STEP_S


def _is_late(advice: Advice, runs: Sequence[Run], due_at: float) -> bool:
    if sum(run.minutes for run in runs) < advice.minutes_to_run:
        return True
    return runs[0].starts_at > due_at + BEGUN_WITHIN_S or runs[-1].ends_at > due_at + FINISHED_WITHIN_S
