"""The rhythm of a pump's runs or a plot's waterings. docs/methods/routines.md has the method.

On each day a run came, did not come, or cannot be known. A routine is a row of days that repeats, and the hours that
its runs have lately kept. A watering is a run of no length.
"""

import math
import time
from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise
from statistics import median
from typing import NamedTuple

from qapla_gateway.clock import DAY_S, HOUR_S

WEEK_S = 7 * DAY_S
ON_TIME_S = 2 * HOUR_S  # Either way, which covers a timer that ignores daylight saving.
GRACE_S = 18 * HOUR_S  # A run that was only moved to the evening is no fault.
ALL_DAY_SEEN_FOR_S = 3 * DAY_S
LEAST_OVERRUN_S = 4 * HOUR_S
EXTRA_RUN_EXCUSES_S = 36 * HOUR_S  # As rain does, for a timer that senses it.
LONGEST_PERIOD_DAYS, LEAST_RUNS, NEIGHBOURS = 14, 4, 7
LEAST_SHARE_ON_TIME, ALL_DAY_SHARE, SLIPPED_SHARE = 0.55, 0.9, 0.2
RELEARNING_S, LEAST_PAUSE_WHILE_RELEARNING_DAYS = 4 * WEEK_S, 4
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # From 1 January 1970.

Span = tuple[float, float]


@dataclass
class Routine:
    words: str | None = None
    due_at: float | None = None
    late_at: float | None = None
    stop_by: float | None = None
    is_regular: bool = False


class Rhythm(NamedTuple):
    """So long after the start of each day whose number leaves one of these remainders."""

    times_s: list[float]
    period_days: int
    remainders: set[int]
    slips: bool  # Its days have moved before, as those of a controller that waters by need do.

    def next_after(self, moment: float, passing_over: list[Span]) -> float:
        days = (day for day in count(int(moment // DAY_S) - 1) if day % self.period_days in self.remainders)
        times = (day * DAY_S + time_s for day in days for time_s in self.times_s)
        return next(
            at for at in times if at > moment and not any(since <= at <= until for since, until in passing_over)
        )

    def __str__(self) -> str:
        days = f"every {self.period_days} days" if self.period_days > 1 else "every day"
        if self.period_days == 7:
            names = [WEEKDAYS[day % 7] for day in range(4, 11) if day % 7 in self.remainders]
            days = "on weekdays" if self.remainders == {4, 5, 6, 0, 1} else f"every {_listed(names)}"
        clock = sorted(time.strftime("%H:%M", time.gmtime(round(each / 900) * 900)) for each in self.times_s)
        return f"{days} at about {_listed(clock)}" if len(clock) <= 4 else f"many times {days}"


def expect(runs: list[Span], unheard: list[Span], running: bool, was_regular_at: float | None) -> Routine:
    """Judged as of the last run, so standing still unlearns nothing. A run that goes on ends at its latest report."""
    if not runs:
        return Routine()
    began, ended = runs[-1]
    heard_since = max([began if running else ended, *(until for _, until in unheard)])
    lengths = sorted(end - start for start, end in runs[:-1] if end > began - RELEARNING_S)
    # By running time, since a few short stops cut an all-day pump's weeks into many short runs.
    rests = 2 * sum(length for length in lengths if length < ALL_DAY_SHARE * DAY_S) > sum(lengths)
    unknown = [(_local(since) - ON_TIME_S / 2, _local(until) + ON_TIME_S / 2) for since, until in unheard]
    rhythm, excused = _learn([_local(start) for start, _ in runs], unknown)
    relearning = was_regular_at is not None and began < was_regular_at + RELEARNING_S
    keeps_hours = (rhythm or relearning) and rests and len(lengths) >= LEAST_RUNS - 1
    if not keeps_hours and _ran_all_day(runs, unheard):
        if running:
            return Routine("all day", is_regular=True)
        return Routine("all day", ended, heard_since + LEAST_OVERRUN_S, is_regular=True)
    if rhythm:
        after = max(_local(began) + ON_TIME_S, _local(ended))
        due, judged = rhythm.next_after(after, excused), rhythm.next_after(after, excused + unknown)
        routine = Routine(str(rhythm), _unix(due), _unix(judged) + rhythm.slips * DAY_S + GRACE_S, is_regular=True)
    elif relearning:
        pauses = [start - end for (_, end), (start, _) in pairwise(runs[-2 * NEIGHBOURS :])]
        days = min(max(int(max(pauses, default=0) / DAY_S) + 2, LEAST_PAUSE_WHILE_RELEARNING_DAYS), LONGEST_PERIOD_DAYS)
        routine = Routine(f"at least every {days} days", ended + days * DAY_S, heard_since + days * DAY_S + GRACE_S)
    else:
        return Routine()
    if running:
        routine.late_at = None
        if lengths and (rhythm or keeps_hours):
            longest_s = lengths[-2 if len(lengths) > 2 * NEIGHBOURS else -1]
            routine.stop_by = heard_since + longest_s + min(max(longest_s, LEAST_OVERRUN_S), GRACE_S)
    return routine


def _ran_all_day(runs: list[Span], unheard: list[Span]) -> bool:
    """For the week up to the end of the last run. Only a pause that was heard counts."""
    since = max(runs[-1][1] - WEEK_S, runs[0][0])
    seen_s = runs[-1][1] - since
    ran_s = sum(max(end - max(start, since), 0) for start, end in runs)
    if seen_s < ALL_DAY_SEEN_FOR_S or ran_s < seen_s / 2:
        return False
    pauses = [(max(end, since), start) for (_, end), (start, _) in pairwise(runs) if start > since]
    unheard_s = sum(max(min(start, until) - max(end, lost), 0) for end, start in pauses for lost, until in unheard)
    return ran_s > ALL_DAY_SHARE * (seen_s - unheard_s)


def _learn(starts: list[float], unheard: list[Span]) -> tuple[Rhythm | None, list[Span]]:
    """Also returns the spans in which an extra run stands in for the usual ones. All times are local."""
    lately = [start for start in starts if start > starts[-1] - WEEK_S]
    hours_s = _usual_hours(max(lately, starts[-NEIGHBOURS:], key=len))
    if not hours_s:
        return None, []
    # A day's runs belong together, even if they straddle midnight.
    dawn_s = max((0, 3 * HOUR_S, 12 * HOUR_S), key=lambda at: all(abs(_off(at, each)) > ON_TIME_S for each in hours_s))
    times_s = sorted((each - dawn_s) % DAY_S + dawn_s for each in hours_s)
    days = [int((start - dawn_s) // DAY_S) for start in starts]
    extra = {start for index, start in enumerate(starts) if not _is_on_time(starts, index, hours_s)}
    excused = [(start - GRACE_S, start + EXTRA_RUN_EXCUSES_S) for start in extra]
    came = dict.fromkeys(range(days[0], days[-1] + 1), False)
    for since, until in excused + unheard:
        for day in range(math.ceil((since - times_s[-1]) / DAY_S), int((until - times_s[0]) // DAY_S) + 1):
            came.pop(day, None)
    came |= {day: True for day, start in zip(days, starts, strict=True) if start not in extra}
    # A period other than the week has one day of runs, so it cannot be much longer than the usual gap.
    usual_gap = median([later - day for day, later in pairwise(days[-NEIGHBOURS:])])
    periods = {1, 7, *range(2, min(int(2 * usual_gap), LONGEST_PERIOD_DAYS + 1))}
    oldest = min(day for day, ran in came.items() if ran)
    for first in (oldest, max(oldest, days[-1] - LONGEST_PERIOD_DAYS)):  # The second forgets an older routine.
        if fits := [fit for period in periods if (fit := _repeats(came, period, first, days[-1]))]:
            break
        periods.discard(7)  # Two weeks are too often alike by chance.
    else:
        return None, []
    _, period, remainders = min(fits)
    if days[-1] % period not in remainders:
        excused.append((starts[-1], starts[-1] + EXTRA_RUN_EXCUSES_S))
    on_other_days = sum(ran and day % period not in remainders for day, ran in came.items())
    slips = period != 7 and on_other_days > max(SLIPPED_SHARE * sum(came.values()), 1)  # One may have been rain.
    return Rhythm(times_s, period, remainders, slips), excused


def _usual_hours(starts: list[float]) -> list[float]:
    """In seconds after midnight. Empty, unless most of the runs keep to them."""
    last_kept, left = {}, starts
    while left:
        counts = Counter(round(start / HOUR_S) % 24 for start in left)
        peak = max(counts, key=lambda hour: sum(counts[(hour + step) % 24] for step in (-1, 0, 0, 1)))
        near = [start for start in left if abs(_off(start, peak * HOUR_S)) <= ON_TIME_S]
        if len(near) < LEAST_RUNS:
            break
        last_kept[(peak * HOUR_S + median(_off(start, peak * HOUR_S) for start in near)) % DAY_S] = near[-1]
        left = [start for start in left if start not in near]
    if len(left) > (1 - LEAST_SHARE_ON_TIME) * len(starts):
        return []
    runs_a_day = round(len(starts) / len({start // DAY_S for start in starts}))
    return sorted(last_kept, key=last_kept.__getitem__)[-runs_a_day:]  # An hour that was moved is not kept twice.


def _is_on_time(starts: list[float], index: int, hours_s: list[float]) -> bool:
    """By today's hours, or by those that the runs around it kept."""
    start, reach = starts[index], LEAST_RUNS * len(hours_s)
    if any(abs(_off(start, each)) <= ON_TIME_S for each in hours_s):
        return True
    around = starts[max(index - reach, 0) : index + reach + 1]
    return index < len(starts) - reach // 2 and sum(abs(_off(start, each)) <= ON_TIME_S for each in around) > 2


def _repeats(came: dict[int, bool], period: int, first: int, last: int) -> tuple[float, int, set[int]] | None:
    """If the days repeat with this period: a cost, the period, and the remainders of the days with a run."""
    if last - first + 1 < max(7, 2 * period):
        return None
    known = [day for day in range(max(first, last - LEAST_RUNS * max(7, period)), last + 1) if day in came]
    heard, ran = Counter(day % period for day in known), Counter(day % period for day in known if came[day])
    remainders = {key for key, runs in ran.items() if runs > max(heard[key] / 2, 1)}
    exceptions = [day for day in known if came[day] != (day % period in remainders)]
    missed = [day for day in exceptions if not came[day]]
    if (
        sum(ran[key] for key in remainders) < LEAST_RUNS
        or (len(remainders) > 1 and period != 7)
        or (period == 1 and len({day % 7 for day in known if came[day]}) < 7)  # That may be the day off.
        or len(exceptions) > max(len(known) - 5, 0) / 8
        or (missed and missed[-1] >= last - max(7, period))  # It may be a new routine.
    ):
        return None
    return len(exceptions) + period / 5, period, remainders


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _off(moment: float, time_of_day_s: float) -> float:
    return (moment - time_of_day_s + DAY_S / 2) % DAY_S - DAY_S / 2


def _local(unix_s: float) -> float:
    return unix_s + time.localtime(unix_s).tm_gmtoff


def _unix(local_s: float) -> float:
    return time.mktime((*time.gmtime(local_s)[:8], -1))
