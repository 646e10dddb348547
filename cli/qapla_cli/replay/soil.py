"""Plays a logger's readings to a soil node, and tells what it made of them."""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace

import click
import numpy as np

from qapla_cli.output import print_json_line, share_bar
from qapla_cli.replay.advice import Adviser
from qapla_cli.replay.bench import Bench, Files, name_after
from qapla_cli.replay.timeline import Timeline
from qapla_cli.replay.wording import counted, iso_time, print_summary, rounded
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.soil.log import SoilLog, read_soil_log
from qapla_datasets.soil.units import falls_when_watered
from qapla_device.results import Quantiles, SoilResult
from qapla_device.settings import Settings
from qapla_gateway.clock import HOUR_S
from qapla_gateway.text import duration
from qapla_gateway.wire.command import Action

ENDINGS = {
    "water_now": "At the end the plot needs water.",
    "waterlogged": "At the end the plot is waterlogged.",
    "frozen": "At the end the soil is frozen: it reads as dry, but needs no water.",
    "sensor_fault": "At the end the probe cannot be believed.",
}
UNIT_NAMES = {"vwc": "m³/m³", "percent": "%", "kpa": "kPa"}


def replay(
    files: Files,
    options: SoilOptions,
    refill_point: float | None,
    inverted: bool,
    seed: int | None,
    as_json: bool,
    described: Mapping[str, str] | None = None,
    field_capacity: float | None = None,
) -> None:
    notes, adviser = Notes(), Adviser(described or {})
    with share_bar("reading") as show:
        log = read_soil_log(files.recording, options, notes, show)
    timeline, waterings = Timeline[SoilResult](log.has_clock), 0
    inverted = inverted or log.rises_when_drier
    # A water content that falls with wetness is no water content.
    unit = "raw" if inverted and log.unit != "kpa" else log.unit
    if inverted and field_capacity is not None:
        raise click.BadParameter("the reading must rise with wetness", param_hint="--field-capacity")
    depths_cm = "/".join(map(str, log.depths_cm)) or None
    settings = Settings(role="soil", seed=seed, unit=unit, depths_cm=depths_cm, field_capacity=field_capacity)
    with (
        Bench(settings, files, notes, float(log.times_s[0]), log.has_clock) as bench,
        share_bar("replaying", as_json) as show,
    ):
        unit = bench.node.settings["unit"]  # A stored node keeps its own, if the file names none.
        if unit == "raw" and not (inverted or options.unit) and falls_when_watered(log.times_s, log.moisture):
            raise DataError(
                f"{files.recording}: its readings fall suddenly and rise slowly, as if they rose as the soil dries. "
                "Pass --unit kpa for a tension, --inverted for a probe's counts, or --unit raw if wetter reads higher"
            )
        sign, picture = _sign(log, unit, inverted), None
        if files.plot:
            from qapla_cli.replay.pictures import SoilPicture

            picture = SoilPicture(log, UNIT_NAMES.get(unit))
        if refill_point is not None:
            bench.send(Action.SET_REFILL_POINT, sign * refill_point)
        deeper = zip(*(map(float, sign * probe) for probe in log.deeper), strict=True)
        for time_s, moisture, temperature_c in log:
            result = bench.node.read_soil(bench.node_time(time_s), sign * moisture, temperature_c, next(deeper, ()))
            if refill_point is not None and not _has_refill_point(result, refill_point):
                raise click.BadParameter(
                    f"no soil reads {refill_point:g} in the unit {unit}", param_hint="--refill-point"
                )
            adviser.note(time_s, result)
            result = _turned_back(result) if sign < 0 else result
            timeline.add(time_s, result)
            waterings += result.watering_noticed
            show(timeline.readings / len(log.times_s))
            if picture:
                picture.add(result)
            if as_json:
                print_json_line({"time": iso_time(time_s), "moisture": moisture, **_json_fields(result)}, flush=False)
        sys.stdout.flush()
        if picture and files.plot:
            picture.save(files.plot, name_after(files.recording), timeline)

    read = f"Read {counted(timeline.readings, 'reading')} over {duration(timeline.length_s)}: {log.source}."
    story = timeline.table("for", lambda spell: duration(spell.end_s - spell.start_s), _why)
    advice = adviser.sentence(bench.node.settings, files.database)
    print_summary([[read, *notes.sentences()], story, _verdict(timeline, waterings), bench.results, [advice]], as_json)


def _sign(log: SoilLog, unit: str, inverted: bool) -> int:
    """A node's moisture rises with wetness, so it takes tension as a negative potential."""
    rises_when_drier = np.median(log.moisture[log.moisture != 0].tolist() or 0) > 0 if unit == "kpa" else inverted
    return -1 if rises_when_drier else 1


def _has_refill_point(result: SoilResult, level: float) -> bool:
    return result.refill_set_by_user and math.isclose(
        abs(result.refill_point or 0), abs(level), rel_tol=0.01, abs_tol=1e-3
    )


def _turned_back(result: SoilResult) -> SoilResult:
    def turned(quantiles: Quantiles | None) -> Quantiles | None:
        return quantiles and Quantiles(-quantiles.p90, -quantiles.p50, -quantiles.p10)

    return replace(
        result,
        in_24_h=turned(result.in_24_h),
        in_72_h=turned(result.in_72_h),
        field_capacity=result.field_capacity and -result.field_capacity,
        refill_point=result.refill_point and -result.refill_point,
    )


def _json_fields(result: SoilResult) -> dict[str, object]:
    water, in_24_h, in_72_h = result.water_in_h, result.in_24_h, result.in_72_h
    return {
        "state": result.state,
        "water_in_h": water and rounded(water.p50),
        "forecast": in_24_h and in_72_h and {"24": [*map(rounded, in_24_h)], "72": [*map(rounded, in_72_h)]},
        "water_earliest_h": water and rounded(water.p10),
        "water_latest_h": water and rounded(water.p90),
        "refill_point": rounded(result.refill_point),
        "watered": result.watering_noticed,
        "fault": result.fault,
        "field_capacity": rounded(result.field_capacity),
        "unit": result.unit,
        "temperature_doubted": result.temperature_doubted,
    }


def _why(result: SoilResult) -> str:
    return result.fault.replace("_", " ") if result.state == "sensor_fault" else ""


def _verdict(timeline: Timeline[SoilResult], waterings: int) -> list[str]:
    last, calls = timeline.latest, counted(len(timeline.spells_in("water_now")), "call")
    sentences = [f"The node noticed {counted(waterings, 'watering')}, rain included, and made {calls} for water."]
    unit = f" {UNIT_NAMES[last.unit]}" if last.unit in UNIT_NAMES else ""
    if last.field_capacity is not None:
        sentences.append(f"It puts field capacity at {last.field_capacity:.4g}{unit}.")
    else:
        sentences.append("It has not seen field capacity, which takes a good watering (--field-capacity gives it).")
    if last.refill_point is not None:
        whose = "as you set it" if last.refill_set_by_user else "its own proposal (--refill-point sets yours)"
        sentences.append(f"The refill point is {last.refill_point:.4g}{unit}, {whose}.")
    if not unit:
        sentences.append("The readings were taken as raw. With --unit, the levels follow published figures.")
    if last.temperature_doubted:
        sentences.append("The thermometer seems to be stuck or gone, and was ignored.")
    if last.state == "learning" and last.progress < 1:
        sentences.append(f"The node was still learning at the end ({last.progress:.0%} done).")
    elif last.state in ENDINGS:
        sentences.append(ENDINGS[last.state])
    elif last.water_in_h:
        sentences.append(_outlook(last.water_in_h))
    return sentences


def _outlook(water_in_h: Quantiles) -> str:
    earliest, likely, latest = (duration(hours * HOUR_S) if math.isfinite(hours) else None for hours in water_in_h)
    if water_in_h.p50 == 0:
        return "At the end the plot is at its refill point."
    if likely is None:
        return "At the end no need of water is in sight."
    return f"At the end the plot will need water in {likely} ({earliest} to {latest or 'much later'})."
