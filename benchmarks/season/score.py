"""The season against what was planted."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.season import events
from benchmarks.season.bad_week import BadWeek
from benchmarks.season.events import Event
from benchmarks.season.operator import Operator
from benchmarks.season.site import Site
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S

MAX_FALSE_PER_NODE_YEAR, MAX_AIRTIME_S, MAX_MEMORY_GROWTH = 1.0, 30.0, 1.1


def _is_misnamed(event: Event) -> bool:
    return bool(event.names - {events.TRUE_NAMES.get(event.kind)})


def _is_named(event: Event) -> bool:
    """Rightly, and never wrongly."""
    return bool(event.names) and not _is_misnamed(event)


def mistakes(sites: list[Site], start: float) -> Iterator[str]:
    for site in sites:
        for event in site.events:
            which = f"day {(event.start - start) // DAY_S + 1:.0f}, {site.name}: {event.kind}"
            if not event.reported_at and event.kind not in events.BENIGN:
                yield f"missed: {which}"
            if _is_misnamed(event):
                yield f"misnamed: {which} as {' and '.join(sorted(event.names))}"
            if event.left_to_worsen and not event.told_worse:
                yield f"not told again: {which}"


def delay_table(sites: list[Site]) -> str:
    by_kind: dict[str, list[Event]] = defaultdict(list)
    for site in sites:
        for event in site.events:
            by_kind[f"{event.kind}, second" if event.is_second else event.kind].append(event)
    lines = [f"{'planted':20}  reported  named  misnamed  median h  longest h  largest size"]
    for kind in sorted(by_kind, key=lambda name: list(events.ALERTS).index(by_kind[name][0].kind)):
        delays_h = [(event.reported_at - event.start) / HOUR_S for event in by_kind[kind] if event.reported_at]
        sizes = [event.size_when_reported for event in by_kind[kind] if event.size_when_reported is not None]
        lines.append(
            f"{kind:20}{f'{len(delays_h)} of {len(by_kind[kind])}':>10}"
            + f"{sum(map(_is_named, by_kind[kind])):7}{sum(map(_is_misnamed, by_kind[kind])):10}"
            + (f"{statistics.median(delays_h):10.0f}{max(delays_h):11.0f}" if delays_h else "")
            + (f"{max(sizes):14.0%}" if sizes else "")
        )
    return "\n".join(lines)


def figures(
    sites: list[Site], operator: Operator, bad_week: BadWeek, days: int, memory_bytes: list[int]
) -> dict[str, float]:
    """`memory_bytes` is the last daemon's, day by day."""
    faults = [event for site in sites for event in site.events if event.kind not in events.BENIGN]
    frames = sum((site.air.frames for site in sites), Counter())
    return {
        "faults_planted": len(faults),
        "faults_reported": sum(event.reported_at is not None for event in faults),
        "false_alarms_per_node_year": round(len(operator.false_alerts) / (len(sites) * days / 365), 3),
        "max_airtime_s_per_day": round(max(site.air.most_airtime_s for site in sites), 3),
        "faults_with_a_name": sum(event.kind in events.TRUE_NAMES for event in faults),
        "faults_named": sum(map(_is_named, faults)),
        "misnamed": sum(_is_misnamed(event) for site in sites for event in site.events),
        "second_faults": sum(event.is_second for event in faults),
        "second_faults_reported": sum(event.is_second and event.reported_at is not None for event in faults),
        "repeated_alerts": sum(len(event.alert_kinds) - len(set(event.alert_kinds.values())) for event in faults),
        "faults_left_to_worsen": sum(event.left_to_worsen for event in faults),
        "faults_told_worse": sum(event.left_to_worsen and event.told_worse for event in faults),
        "alerts_owed_to_dead_phone": len(bad_week.alerts_owed(operator.phone)),
        "alerts_made_up_to_dead_phone": len(bad_week.alerts_made_up(operator.phone)),
        "misdated_reports": bad_week.misdated_reports(),
        "misdated_avoidably": bad_week.misdated_reports(avoidably=True),
        "messages": operator.phone.messages,
        "power_cuts": sum(len(site.power_cuts) for site in sites),
        "returns_to_commissioning": sum(site.relapses for site in sites),
        "silence_alerts_in_outages": operator.link_alerts["silent_in_outage"],
        "silence_alerts_by_chance": operator.link_alerts["silent"],
        "link_down_alerts": operator.link_alerts["link_down"],
        "outage_alerts": operator.link_alerts["outage"],
        "uplinks_lost": round(frames["up_lost"] / frames["up"], 3),
        "downlinks_lost": round(frames["down_lost"] / max(frames["down"], 1), 3),
        "daemon_first_mb": round(memory_bytes[0] / 1e6, 1),
        "daemon_last_mb": round(memory_bytes[-1] / 1e6, 1),
    }


def shortfalls(result: dict[str, float]) -> list[str]:
    targets = {
        "a planted fault was missed": result["faults_reported"] == result["faults_planted"],
        "too many false alerts": result["false_alarms_per_node_year"] <= MAX_FALSE_PER_NODE_YEAR,
        "a fault got worse in silence": result["faults_told_worse"] == result["faults_left_to_worsen"],
        "a dead phone lost an alert": result["alerts_made_up_to_dead_phone"] == result["alerts_owed_to_dead_phone"],
        "a wrong clock was believed against a right one": not result["misdated_avoidably"],
        "a node used too much airtime": result["max_airtime_s_per_day"] <= MAX_AIRTIME_S,
        "a node went back to commissioning": not result["returns_to_commissioning"],
        "the daemon's memory grew": result["daemon_last_mb"] <= MAX_MEMORY_GROWTH * result["daemon_first_mb"],
    }
    return [shortfall for shortfall, met in targets.items() if not met]
