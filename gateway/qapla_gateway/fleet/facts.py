"""A node's figures in words, by label. What is not known is an empty string."""

from qapla_gateway.clock import HOUR_S
from qapla_gateway.fleet.history import History, error_unit, zones_of
from qapla_gateway.fleet.times import ago
from qapla_gateway.fleet.wording import level
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.irrigation.plan import OUT_OF_SIGHT_H
from qapla_gateway.irrigation.settings import INCH_MM
from qapla_gateway.text import duration, trend_text, velocity_text
from qapla_gateway.wire.sections import Notice

_NOTICES = {
    Notice.CHECKPOINT_DAMAGED: "Its saved model was damaged.",
    Notice.CHECKPOINT_FOREIGN: "Its saved model was another sensor's.",
    Notice.STORAGE_FAILED: "Its flash is failing.",
    Notice.ROLLED_BACK: "Training diverged and was rolled back.",
    Notice.SAVING_POWER: "It trains less, to save its battery.",
}


def machine(history: History) -> dict[str, str]:
    node, known = history.node, history.particulars
    stretch = f" for {duration(node.stretch_s)}" if node.stretch_s is not None else ""
    limits = (("run", node.max_running_s), ("stop", node.max_stopped_s))
    return {
        **_reported(Velocity=velocity_text(node.velocity_mm_s, node.zone)),
        "Was" if node.assessment.case.is_old else "Now": ""
        if node.running is None
        else f"{'running' if node.running else 'stopped'}{stretch}",
        "In all": _listed(_known("{:,.0f} h", node.run_hours), _known("starts: {:,}", known.starts)),
        "Limits": ", ".join(f"{noun} {duration(limit_s)}" for noun, limit_s in limits if limit_s),
        **_reported(
            Routine=node.routine or "",
            Finding=_listed((node.finding or "").replace("_", " "), trend_text(node.level_trend)),
            Zones=_listed(*(f"{zone} from {limit:.1f}" for zone, limit in zones_of(history).items())),
        ),
    }


def vibration(history: History) -> dict[str, str]:
    """For an analyst."""
    known = history.particulars
    rms, rpm = _known("{:.3g} g RMS", history.node.rms_g), _known("{:,.0f} rpm", known.shaft_hz and 60 * known.shaft_hz)
    waveform = _listed(_known("peak {:.2g} g", known.peak_g), _known("kurtosis {:.1f}", known.kurtosis))
    return _reported(Level=_listed(rms, rpm), Waveform=waveform)


def plot(history: History, now: float) -> dict[str, str]:
    node, known = history.node, history.particulars
    watered_at = known.watered_at or max(history.curves.waterings, default=None)
    chosen_by = "set by you" if node.refill_set_by_user else "the node's choice"
    probes = (
        (node.moisture, node.depth_1_cm),
        (node.moisture_2, node.depth_2_cm),
        (node.moisture_3, node.depth_3_cm),
    )
    is_us, celsius = node.assessment.case.farm.us_units, node.temperature_c
    length, length_cm = ("in", INCH_MM / 10) if is_us else ("cm", 1)
    warmth = "" if celsius is None else f"{celsius * 1.8 + 32:.0f} °F" if is_us else f"{celsius:.1f} °C"
    read = [(level(at, node.unit), _known("{:.0f}", cm and cm / length_cm)) for at, cm in probes if at is not None]
    full = None if node.field_capacity is None else level(node.field_capacity, node.unit)
    suffix = " kPa" if node.unit == "kpa" else "%"
    levels = "/".join([*(text.removesuffix(suffix) for text, _ in read[:-1]), *(text for text, _ in read[-1:])])
    depths = "/".join(depth for _, depth in read if depth)
    return {
        "Tension" if node.unit == "kpa" else "Moisture": levels + (depths and f" at {depths} {length}"),
        "Water": _water_range(history),
        "Refill at": "" if node.refill_point is None else f"{level(node.refill_point, node.unit)}, {chosen_by}",
        "Watered": "" if watered_at is None else ago(max([watered_at, *history.curves.waterings]), now),
        "Soil": _listed(warmth, _known("full at {}", full)),
        **_reported(Routine=node.routine or ""),
    }


def training(history: History) -> dict[str, str]:
    known = history.particulars
    unit, factor = error_unit(history.node)
    model, naive = (
        ""
        if error is None
        else f"{factor * error:,.{1 if factor * error >= 10 else 2}f} {unit}".replace(" %", "%").strip()
        for error in (known.model_error, known.naive_error)
    )
    return {
        "Error": _listed(model, naive and f"naive {naive}"),
        "Model": _known("{:,} parameters", known.parameters),
        "Trained": _known("{:,} steps", known.steps),
        "Reads": "" if known.interval_s is None else f"every {duration(known.interval_s)}",
        "Device": history.node.node + _known(" v{}", known.firmware),
    }


def link(history: History) -> dict[str, str]:
    node, known = history.node, history.particulars
    sent = known.received + known.lost
    radio = _known("{:.0f} dBm", node.rssi_dbm), _known("SNR {:.0f}", known.snr_db)
    return {
        "Lost": f"{known.lost:,} of {sent:,} ({known.lost / sent:.0%}), {known.link}" if sent else "",
        "Signal": _listed(*radio, _known("SF{}", known.spreading_factor)),
        "Airtime": _known("{:.1f} s in 24 h", known.airtime_s),
        "Power": _listed(_known("{:.2f} V", node.battery_v), _known("restarts: {:,}", known.restarts)),
    }


def notices(history: History) -> list[str]:
    return [_NOTICES[Notice(notice)] for notice in (history.node.notices or "").split()]


def _reported(**facts: str) -> dict[str, str]:
    """Older firmware never sends these, so they take no row until they come."""
    return {label: text for label, text in facts.items() if text}


def _water_range(history: History) -> str:
    advice, known = history.node.assessment.case.watering, history.particulars
    if advice is None or advice.plot.is_old:
        return "go and look" if advice else ""
    if advice.water_at is None or advice.water_at <= advice.made_for:
        return watering.when(advice)
    water_at, now = advice.water_at, advice.made_for
    estimate = f"in {duration(water_at - now)}"
    if known.forecast_at is None or known.water_earliest_h is None or known.water_latest_h is None:
        return estimate
    earliest, latest = (known.forecast_at + h * HOUR_S for h in (known.water_earliest_h, known.water_latest_h))
    if advice.is_for_the_crop or not earliest <= water_at <= latest:  # Or the range came in an older report.
        return estimate
    up_to = "or more" if known.water_latest_h >= OUT_OF_SIGHT_H else f"to {duration(latest - now)}"
    return f"{estimate} ({duration(max(0, earliest - now))} {up_to})"


def _known(template: str, value: object) -> str:
    return "" if value is None else template.format(value)


def _listed(*parts: str) -> str:
    return ", ".join(filter(None, parts))
