"""A machine's measures and finding, as JSON fields and in words."""

from collections.abc import Sequence

from qapla_cli.replay.wording import rounded
from qapla_device.results import BandChange, VibrationResult

FINDINGS = {
    "bearing": "bearing damage likely",
    "imbalance": "imbalance likely",
    "misalignment": "misalignment likely",
    "looseness": "looseness likely",
    "cavitation": "cavitation likely",
    "unnamed_change": "a change that the node cannot name",
    "new_operating_point": "a new speed or load, with no sign of damage",
}
WITHOUT_AN_ALARM = FINDINGS | {
    "bearing": "regular impacts, so inspect the bearing",
    "unnamed_change": "a lasting change that is worth a look",
}
ZONES = {"A": "low", "B": "fit to run", "C": "fit to run only until a repair", "D": "severe enough to do damage"}
ZONE_COLOURS = {"A": "#bbf7d0", "B": "#ecfccb", "C": "#fde68a", "D": "#fecaca"}


def json_fields(result: VibrationResult) -> dict[str, object]:
    return {
        "velocity_mm_s": rounded(result.velocity_mm_s),
        "zone": result.zone,
        "peak_g": rounded(result.peak_g),
        "kurtosis": rounded(result.kurtosis),
        "shaft_hz": rounded(result.shaft_hz),
        "defect_hz": rounded(result.defect_hz),
        "finding": result.finding,
    }


def finding(result: VibrationResult) -> str:
    """Only an alarm has a healthy past to compare with."""
    return (FINDINGS if result.state == "alarm" else WITHOUT_AN_ALARM).get(result.finding or "", "")


def severity(result: VibrationResult) -> str:
    if result.zone:
        return f"{result.velocity_mm_s:.3g} mm/s, zone {result.zone} ({ZONES[result.zone]})"
    if result.velocity_mm_s is None:
        return "unknown"
    return f"{result.velocity_mm_s:.3g} mm/s if the samples are in g (--g-per-unit 1 gives the zone)"


def trend(result: VibrationResult) -> str:
    days = result.doubled_in_days
    if days is None:
        return result.trend or "not known yet"
    return "doubled within a day" if days < 1.5 else f"doubled in {days:.0f} days"


def bands(changes: Sequence[BandChange]) -> str:
    return ", ".join(
        f"{low_hz:,.0f}-{high_hz:,.0f} Hz is {abs(change_db):.1f} dB {'louder' if change_db > 0 else 'quieter'}"
        for low_hz, high_hz, change_db in changes
    )
