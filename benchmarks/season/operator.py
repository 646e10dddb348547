"""A scripted person, who sees only the phone, and finds the truth on walking out to look."""

import heapq
import itertools
import random
from collections import Counter
from collections.abc import Callable
from functools import partial

from benchmarks.season import events
from benchmarks.season.events import Event
from benchmarks.season.farmhouse import Farmhouse
from benchmarks.season.phone import News, Phone
from benchmarks.season.site import Site
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_datasets.simulated.pump import PumpFault
from qapla_gateway.actions import Actions
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.sections import Finding

RESPONSE_HOURS = (2, 24)
# What no alert has reported by this long after its full size is found by chance, and counts as missed.
FOUND_BY_CHANCE_S = 30 * DAY_S
LEFT_TO_WORSEN_BELOW_SIZE = 0.5
NEWS_MAY_LAG_S = 2 * DAY_S  # After a repair, as through an outage.


class Operator:
    def __init__(self, rng: random.Random, house: Farmhouse, sites: list[Site]) -> None:
        self.phone = Phone("operator", house)
        self.false_alerts: dict[int, str] = {}
        self.link_alerts: Counter[str] = Counter()
        self.outages: list[tuple[float, float]] = []  # Of the gateway and the broker.
        self._rng, self._house = rng, house
        self._sites = {site.name: site for site in sites}
        self._actions = Actions(house.path, house.clock.time)
        self._counted: set[int] = set()
        self._errands: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    def look(self, now: float, day: int) -> None:
        for news in self.phone.receive():
            self._actions.acknowledge(news.alert_id, "Going to look.")
            site = self._sites.get(news.subject)
            if site and self._explain(site, news):
                continue
            if news.kind in ("link_down", "silent") or (news.kind == "outage" and self._was_killed(news.time)):
                self._count_link_alert(site, news)
            else:
                self.false_alerts.setdefault(news.alert_id, f"day {day}, {news.text}")
                if site and news.kind == "alarm":
                    self._later(now, partial(self._wave_through, site))
        for site in self._sites.values():
            if (
                (event := site.present)
                and not event.reported_at
                and now > event.start + event.onset_s + FOUND_BY_CHANCE_S
            ):
                site.mend(event, now)
        while self._errands and self._errands[0][0] <= now:
            heapq.heappop(self._errands)[-1]()

    def _explain(self, site: Site, news: News) -> bool:
        """What is planted explains the alerts of each fitting kind. Those after the first are counted as repeats."""
        event = site.present
        if not event or news.kind not in (*events.ALERTS[event.kind], events.FOREWARNINGS.get(event.kind)):
            mended = [each for each in site.events if news.time < (each.ended_at or 0) + NEWS_MAY_LAG_S]
            return any(news.alert_id in each.alert_kinds for each in mended)
        if event.is_second and (Finding.CAVITATION in news.names or news.is_repeated) and not event.reported_at:
            return True  # It speaks of the first fault, so nobody has been told of this one.
        event.alert_kinds[news.alert_id] = news.kind
        event.names |= news.names
        if event.reported_at:
            event.told_worse |= news.time > event.reported_at and not news.is_repeated
        elif news.kind in events.ALERTS[event.kind]:
            event.reported_at, event.size_when_reported = news.time, site.size_of(event, news.time)
            event.left_to_worsen = news.time < event.start + LEFT_TO_WORSEN_BELOW_SIZE * event.onset_s
            heeded_at = event.start + event.onset_s if event.left_to_worsen else news.time
            self._later(heeded_at, partial(self._attend, site, event))
        return True

    def _count_link_alert(self, site: Site | None, news: News) -> None:
        if news.alert_id not in self._counted:
            self._counted.add(news.alert_id)
            cause = site and ("silent_in_outage" if self._was_out(site, news.time) else "silent")
            self.link_alerts[cause or news.kind] += 1

    def _attend(self, site: Site, event: Event) -> None:
        site.mend(event, self._house.clock.true_s)
        if event.kind in events.BENIGN:
            self._answer(site, Action.ACCEPT_NORMAL)
        elif event.kind == PumpFault.BEARING_WEAR:  # After any other repair the node must recover by itself.
            self._answer(site, Action.LEARN_AGAIN)

    def _wave_through(self, site: Site) -> None:
        if not site.present:
            self._answer(site, Action.ACCEPT_NORMAL)

    def _answer(self, site: Site, action: Action) -> None:
        site.asked_to_learn = True
        self._actions.queue_command(site.name, action)

    def _was_killed(self, now: float) -> bool:
        return any(begin <= now <= end + HOUR_S for begin, end in self.outages)

    def _was_out(self, site: Site, now: float) -> bool:
        """In the silence that has just been told, which may have ended within the hour."""
        since = max((time for time in site.air.heard_at if time < now - HOUR_S), default=0)
        outages = (*site.air.outages, *site.power_cuts, *self.outages)
        return any(begin <= now and since <= end for begin, end in outages)

    def _later(self, now: float, errand: Callable[[], None]) -> None:
        heapq.heappush(self._errands, (now + self._rng.uniform(*RESPONSE_HOURS) * HOUR_S, next(self._order), errand))
