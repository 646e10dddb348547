"""Plays bursts to a vibration node, and tells what it made of them."""

from itertools import chain

from qapla_cli.output import print_json_line, share_bar
from qapla_cli.replay import diagnosis
from qapla_cli.replay.axes import AllAxes
from qapla_cli.replay.bench import Bench, Files, name_after
from qapla_cli.replay.timeline import Spell, Timeline
from qapla_cli.replay.wording import counted, iso_time, print_summary, rounded
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.units import Scale
from qapla_device.results import VibrationResult
from qapla_device.settings import Settings
from qapla_device.vibration_learner import Nameplate
from qapla_gateway.text import duration

UNKNOWN_SCALE = "with the g that one count, one volt or a sound's full scale stands for"


def replay(
    files: Files,
    options: VibrationOptions,
    machine: Settings,
    learn_bursts: int | None,
    seed: int | None,
    as_json: bool,
) -> None:
    notes = Notes()
    all_axes = AllAxes(files.recording, options, notes)
    recording, bursts = all_axes.first, iter(all_axes)
    first, first_axes_g = next(bursts)
    if files.database and recording.scale != Scale.KNOWN:
        scale = "1 if it is in g, or 0.102 for m/s²" if recording.scale == Scale.ASSUMED else UNKNOWN_SCALE
        raise DataError(
            f"{files.recording}: stored reports hold zones, which need its scale. Pass --g-per-unit {scale}"
        )
    timeline = Timeline[VibrationResult](recording.has_clock)
    picture, last_running = None, None
    if files.plot:
        from qapla_cli.replay.vibration_pictures import VibrationPicture

        picture = VibrationPicture(first, Nameplate.of(machine).limits_mm_s())

    settings = Settings(role="vibration", learn_bursts=learn_bursts, seed=seed, **machine)
    with (
        Bench(settings, files, notes, first.time_s, recording.has_clock) as bench,
        share_bar("replaying", as_json) as show,
    ):
        for burst, axes_g in chain([(first, first_axes_g)], bursts):
            result = bench.node.read_burst(bench.node_time(burst.time_s), axes_g, burst.rate_hz, burst.range_g)
            result = all_axes.within_scale(result)
            timeline.add(burst.time_s, result)
            last_running = result if result.running and result.sensor == "ok" else last_running
            if result.sensor != "ok":
                notes.count(f"Bursts that the node did not learn from, finding the sensor {result.sensor}")
            show(burst.share_read)
            if picture:
                picture.add(burst, result)
            if as_json:
                print_json_line(_json_fields(result, burst.time_s if recording.has_clock else None))
        if picture and files.plot:
            picture.save(files.plot, name_after(files.recording), timeline)

    read = (
        f"Read {counted(timeline.readings, 'burst')} of {len(first.samples_g):,} samples at {first.rate_hz:,g} Hz "
        f"from {recording.source}, over {duration(timeline.length_s + len(first.samples_g) / first.rate_hz)}."
    )
    story = timeline.table("bursts", _extent, _why)
    print_summary(
        [[read, *notes.sentences()], story, [*_verdict(timeline), *_condition(last_running)], bench.results], as_json
    )


def _json_fields(result: VibrationResult, time_s: float | None) -> dict[str, object]:
    return {
        "state": result.state,
        "score": rounded(result.score),
        "rms_g": rounded(result.rms_g),
        "time": None if time_s is None else iso_time(time_s),
        "sensor": result.sensor,
        "bands": [{name: rounded(value) for name, value in band._asdict().items()} for band in result.changes],
        **diagnosis.json_fields(result),
        "trend": result.trend,
        "doubled_in_days": rounded(result.doubled_in_days),
    }


def _extent(spell: Spell[VibrationResult]) -> str:
    return f"{spell.first}-{spell.last}" if spell.last > spell.first else str(spell.first)


def _why(result: VibrationResult) -> str:
    return result.sensor if result.state == "sensor_fault" else diagnosis.bands(result.changes[:1])


def _condition(result: VibrationResult | None) -> list[str]:
    if result is None:
        return []
    finding = [f"Finding: {diagnosis.finding(result)}."] if result.finding else []
    return [*finding, f"Last velocity: {diagnosis.severity(result)}. Trend: {diagnosis.trend(result)}."]


def _verdict(timeline: Timeline[VibrationResult]) -> list[str]:
    latest = timeline.latest
    if alarms := timeline.spells_in("alarm"):
        first = alarms[0]
        when = (
            f"at burst {first.first}, {duration(timeline.spells[-1].end_s - first.start_s)} before the recording ends"
        )
        return [
            f"The node raised {counted(len(alarms), 'alarm')}, {'the first ' if len(alarms) > 1 else ''}{when}.",
            *([f"What changed: {diagnosis.bands(first.opening.changes)}."] if first.opening.changes else []),
            "The alarm still stands at the end." if latest.state == "alarm" else "By the end it has cleared.",
        ]
    if latest.sensor == "invalid":
        return ["The node could not use the last burst: samples are missing or huge, or it learned at another rate."]
    if latest.state == "sensor_fault":
        return [f"The node raised no alarm, but at the end it cannot judge the machine: the sensor is {latest.sensor}."]
    if latest.too_little_vibration:
        return ["The node saw too little vibration to learn. If the samples are not in g, pass --g-per-unit."]
    if latest.phase == "commissioning":
        return [
            f"The node was still learning at the end ({latest.progress:.0%} done), so it judged nothing.",
            "In the field it learns for days. Pass --learn N to learn from the first N bursts instead.",
        ]
    return [f"The node raised no alarm, and {counted(len(timeline.spells_in('warning')), 'warning')}."]
