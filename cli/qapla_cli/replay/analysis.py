"""What one recording shows of a machine, alone or beside a healthy one, for a person to confirm."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from qapla_cli.output import print_json_line
from qapla_cli.replay import diagnosis
from qapla_cli.replay.bearings import Bearing
from qapla_cli.replay.lines import Line, Span, Spectrum, source, spectrum_of, strongest
from qapla_cli.replay.stretches import Examined, Stretch, judged_against
from qapla_cli.replay.wording import counted, print_summary, rounded
from qapla_datasets.errors import DataError
from qapla_datasets.options import VibrationOptions
from qapla_device.results import VibrationResult
from qapla_device.settings import Settings
from qapla_device.vibration_learner import Nameplate
from qapla_gateway.text import duration

VELOCITY_BAND_HZ = (10, 1000)
USUAL_SPAN = Span(5, VELOCITY_BAND_HZ[1])
MANY_HARMONICS = 4


class Request(NamedTuple):
    baseline: Path | None = None
    bearing: Bearing | None = None
    span: Span | None = None
    plot: Path | None = None


@dataclass(frozen=True)
class Analysis:
    present: Examined
    healthy: Examined | None
    verdict: VibrationResult  # Against the healthy one, if there is one.
    nameplate: Nameplate
    fault_orders: Mapping[str, float]
    span: Span

    @property
    def shaft_hz(self) -> float | None:
        """As found, or else as given."""
        low_rpm, high_rpm = self.nameplate.rpm
        return self.present.result.shaft_hz or (low_rpm / 60 if 0 < low_rpm == high_rpm else None)

    @property
    def defect_hz(self) -> float | None:
        return self.verdict.defect_hz if self.verdict.finding == "bearing" else None

    @property
    def faults_hz(self) -> dict[str, float]:
        return {part: order * self.shaft_hz for part, order in self.fault_orders.items() if self.shaft_hz}

    @property
    def span_hz(self) -> tuple[float, float]:
        if not (unit_hz := self.shaft_hz if self.span.in_orders else 1):
            raise DataError("a range in orders needs the shaft's speed, which was not found. Pass --rpm")
        low_hz, top_hz = self.span.low * unit_hz, self.present.stretch.rate_hz / 2
        if low_hz >= top_hz and self.span is not USUAL_SPAN:
            raise DataError(f"the range lies above {top_hz:,g} Hz, which is the highest that this recording holds")
        return low_hz, min(self.span.high * unit_hz, top_hz)

    @property
    def by_velocity(self) -> bool:
        """Velocity hides the high frequencies, and acceleration the low ones."""
        return self.span_hz[1] <= VELOCITY_BAND_HZ[1] and self.present.result.velocity_mm_s is not None

    def spectra(self, *, of_envelope: bool) -> list[Spectrum]:
        """The present one, and then any healthy one."""
        return [
            Spectrum(each.curves.hz, each.curves.envelope_g)
            if of_envelope
            else spectrum_of(each.stretch.axes_g[0], each.stretch.rate_hz)
            for each in (self.present, self.healthy)
            if each
        ]

    def lines(self, *, of_envelope: bool) -> list[dict[str, Any]]:
        present, *healthy = self.spectra(of_envelope=of_envelope)
        shaft_hz, has_velocity = self.shaft_hz, not of_envelope and self.present.result.velocity_mm_s is not None
        return [
            {
                "hz": rounded(line.hz),
                "order": shaft_hz and rounded(line.hz / shaft_hz),
                "rms_g": rounded(line.rms_g),
                "velocity_mm_s": rounded(line.velocity_mm_s) if has_velocity else None,
                "change_db": rounded(self._change_db(line, healthy[0])) if healthy else None,
                "source": source(line.hz, shaft_hz, self.fault_orders) or None,
            }
            for line in strongest(present, *self.span_hz, by_velocity=self.by_velocity and not of_envelope)
        ]

    def _change_db(self, line: Line, healthy: Spectrum) -> float:
        """The line may stand still, or have moved with the speed."""
        now_hz, then_hz = self.present.result.shaft_hz, self.healthy and self.healthy.result.shaft_hz
        moved_hz = line.hz * then_hz / now_hz if now_hz and then_hz else line.hz
        before_g = max(healthy.highest_g(line.hz), healthy.highest_g(moved_hz))
        return 20 * math.log10(line.rms_g / before_g) if before_g else math.nan


def _shaft(analysis: Analysis) -> str:
    if not (shaft_hz := analysis.shaft_hz):
        return "not found. Pass the shaft's own speed as --rpm"
    speed = f"{shaft_hz:.2f} Hz ({60 * shaft_hz:,.0f} rpm)"
    if not analysis.present.result.shaft_hz:
        return f"{speed}, as given. The recording does not show it clearly"
    return speed if any(analysis.nameplate.rpm) else f"{speed}. If the nameplate disagrees, pass --rpm"


def _shortfall(stretch: Stretch) -> str:
    low_hz, high_hz = VELOCITY_BAND_HZ
    flaws = {
        "short": stretch.axes_g.shape[1] / stretch.rate_hz < 2 / low_hz,  # The window needs two cycles.
        "slowly sampled": stretch.rate_hz < 2 * high_hz,
    }
    found = " and too ".join(flaw for flaw, is_there in flaws.items() if is_there)
    return found and f" It may be higher: the recording is too {found} to cover {low_hz} to {high_hz:,} Hz."


def _measures(analysis: Analysis) -> Iterator[str]:
    result, healthy = analysis.present.result, analysis.healthy
    before_mm_s = healthy and healthy.result.velocity_mm_s
    before = f" The baseline has {before_mm_s:.3g} mm/s." if before_mm_s else ""
    shortfall = "" if result.velocity_mm_s is None else _shortfall(analysis.present.stretch)
    yield f"Velocity: {diagnosis.severity(result)}.{before}{shortfall}"
    yield f"Acceleration: {result.rms_g:.3g} g RMS, {result.peak_g:.3g} g peak, kurtosis {result.kurtosis:.1f}."
    if not result.running:
        yield "No machine seems to run. If the samples are not in g, pass --g-per-unit."
        return
    yield f"Shaft: {_shaft(analysis)}."
    if faults_hz := analysis.faults_hz:
        faults = (f"{part} {hz:.1f} Hz ({analysis.fault_orders[part]:.2f}x)" for part, hz in faults_hz.items())
        yield f"This bearing's fault frequencies: {', '.join(faults)}."
    elif analysis.fault_orders:
        yield "This bearing's fault frequencies cannot be marked without the shaft's speed."


def _finding(analysis: Analysis, lines: list[dict[str, Any]]) -> Iterator[str]:
    verdict, shaft_hz = analysis.verdict, analysis.shaft_hz
    if verdict.finding:
        yield f"Finding: {diagnosis.finding(verdict)}."
    elif analysis.healthy:
        yield "Finding: no lasting change from the baseline."
    elif analysis.present.result.shaft_hz:
        yield "Finding: no sign of a damaged bearing. Other faults are named only against a healthy --baseline."
    else:
        yield "Finding: none, but the recording does not show its shaft, so a damaged bearing cannot be ruled out."
    if analysis.healthy and verdict.score is not None:
        alarm = "would" if verdict.state == "alarm" else "would not"
        yield f"A node that had learned the baseline {alarm} raise an alarm. The score is {verdict.score:.2f}."
    if verdict.changes:
        yield f"What changed: {diagnosis.bands(verdict.changes)}."
    if defect_hz := analysis.defect_hz:
        order = f", {defect_hz / shaft_hz:.2f} times the shaft's speed" if shaft_hz else ""
        yield f"It strikes at {defect_hz:.1f} Hz{order}."
        if analysis.faults_hz:
            part = source(defect_hz, shaft_hz, analysis.fault_orders).partition(" x")[0]
            yield f"That fits the {part}." if part in analysis.fault_orders else "That fits no part of this bearing."
    if sum((line["source"] or "").startswith("shaft") for line in lines) >= MANY_HARMONICS:
        yield "Strong harmonics of the shaft lead the spectrum."


def _table(title: str, lines: list[dict[str, Any]]) -> list[str]:
    if not lines:
        return [f"{title}: none stands out."]
    columns = {"hz": ("Hz", ".1f"), "order": ("Order", ".2f"), "rms_g": ("g", ".3g")}
    columns |= {"velocity_mm_s": ("mm/s", ".3g"), "change_db": ("Rise, dB", "+.0f")}
    columns = {name: column for name, column in columns.items() if all(line[name] is not None for line in lines)}
    rows = (
        "".join(f"{line[name]:{form}}".rjust(10) for name, (_, form) in columns.items()) + f"  {line['source'] or ''}"
        for line in lines
    )
    return [f"{title}:", "".join(heading.rjust(10) for heading, _ in columns.values()), *map(str.rstrip, rows)]


def _reading(examined: Examined, what: str) -> list[str]:
    read = f"Read {duration(examined.length_s)} of {what} at {examined.stretch.rate_hz:,g} Hz from {examined.source}."
    return [read, *examined.notes.sentences()]


def analyze(path: Path, options: VibrationOptions, machine: Settings, request: Request, as_json: bool) -> None:
    nameplate = Nameplate.of(machine)
    present = Examined(path, options, nameplate)
    result, healthy = present.result, Examined(request.baseline, options, nameplate) if request.baseline else None
    verdict = judged_against(healthy, present, nameplate) if healthy and result.running else result
    fault_orders = request.bearing.fault_orders() if request.bearing else {}
    analysis = Analysis(present, healthy, verdict, nameplate, fault_orders, request.span or USUAL_SPAN)
    lines, envelope_lines = analysis.lines(of_envelope=False), analysis.lines(of_envelope=True)
    if request.plot:
        from qapla_cli.replay.vibration_pictures import draw_analysis

        draw_analysis(request.plot, analysis)
    if as_json:
        print_json_line(
            {"rms_g": rounded(result.rms_g), "running": result.running, **diagnosis.json_fields(result)}
            | {"shaft_hz": rounded(analysis.shaft_hz), "shaft_is_given": analysis.shaft_hz != result.shaft_hz}
            | {"finding": verdict.finding, "defect_hz": rounded(analysis.defect_hz), "score": rounded(verdict.score)}
            | {"alarm": verdict.state == "alarm" if healthy else None}
            | {"faults_hz": {part.replace(" ", "_"): rounded(hz) for part, hz in analysis.faults_hz.items()}}
            | {"lines": lines, "envelope_lines": envelope_lines}
        )
    read = _reading(present, "samples")
    read += [f"This is the most typical of {counted(present.count, 'piece')}."] * (present.count > 1)
    paragraphs = [read, _reading(healthy, "the baseline") if healthy else [], list(_measures(analysis))]
    if result.running:
        span = "from {:,.0f} to {:,.0f} Hz".format(*analysis.span_hz)
        paragraphs += [list(_finding(analysis, lines)), _table(f"Strongest lines {span}", lines)]
        paragraphs.append(_table("Strongest lines of the envelope", envelope_lines))
    print_summary(paragraphs, as_json)
