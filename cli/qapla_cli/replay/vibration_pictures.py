"""What --plot draws of a machine."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from qapla_cli.replay import diagnosis
from qapla_cli.replay.analysis import Analysis
from qapla_cli.replay.lines import MM_S2_PER_G, MOST_HARMONICS, Spectrum
from qapla_cli.replay.pictures import (
    FORECAST_COLOUR,
    INK,
    LIMIT_COLOUR,
    floats,
    line_style,
    new_figure,
    save_figure,
    shade_states,
)
from qapla_cli.replay.timeline import Timeline
from qapla_datasets.vibration.recording import Burst
from qapla_device.results import VibrationResult

SPECTRUM_BANDS, WAVEFORM_SAMPLES = 128, 1024
REFERENCE_BURSTS, LIKE_BURSTS = 256, 6
WAVEFORM_STEP_DB = 1.0  # A healthy waveform is kept for each step of level.
MOST_MARKS, SHOWN_REVOLUTIONS = 40, 8
HEALTHY_COLOUR, FAULT_COLOURS = "#86c99a", ("#ea580c", "#9333ea", "#0891b2", "#a16207")

Waveform = tuple[int, NDArray[np.float32]]  # With its burst's index.


class VibrationPicture:
    """Keeps a coarse spectrum of each burst and a few waveforms, not the recording. The spectra are for the eye."""

    def __init__(self, first: Burst, zone_limits_mm_s: Sequence[float]) -> None:
        self._rate_hz, self._bands = first.rate_hz, min(SPECTRUM_BANDS, len(first.samples_g) // 4)
        self._zone_limits_mm_s = zone_limits_mm_s
        self._levels_db: list[NDArray[np.float32]] = []
        self._measures = array("f")  # For each burst: velocity and score.
        self._states: list[str] = []  # "off" too for a stop while learning.
        self._calm: dict[int, Waveform] = {}
        self._alarm: Waveform | None = None

    def add(self, burst: Burst, result: VibrationResult) -> None:
        samples_g = np.nan_to_num(burst.samples_g.astype(np.float64), posinf=0, neginf=0)
        samples_g -= samples_g.mean()
        power = np.abs(np.fft.rfft(samples_g * np.hanning(len(samples_g)))[1:]) ** 2 / len(samples_g)
        starts = np.linspace(0, len(power), self._bands, endpoint=False).astype(int)
        band_power = np.add.reduceat(power, starts) / np.maximum(np.diff(starts, append=len(power)), 1)
        levels_db = (10 * np.log10(band_power + 1e-12)).astype(np.float32)
        waveform = len(self._states), samples_g[:WAVEFORM_SAMPLES].astype(np.float32)
        self._levels_db.append(levels_db)
        self._states.append(result.state if result.running else "off")
        self._measures.extend(floats(result.velocity_mm_s, result.score))
        if self._states[-1] == "alarm":
            self._alarm = self._alarm or waveform
        elif self._states[-1] in ("learning", "normal") or not self._calm:
            self._calm.setdefault(round(float(levels_db.mean()) / WAVEFORM_STEP_DB), waveform)

    def save(self, path: Path, title: str, timeline: Timeline[VibrationResult]) -> None:
        figure = new_figure(title)
        waveform, velocity, spectrum, score = figure.subplots(4, height_ratios=[2, 2, 3, 2])
        velocities_mm_s, scores = np.reshape(self._measures, (-1, 2)).T
        edges, line = np.arange(len(scores) + 1) - 0.5, line_style(len(scores))
        self._draw_waveforms(waveform)
        velocity.plot(velocities_mm_s, **line)
        self._draw_zones(velocity)
        self._draw_spectra(spectrum)
        score.plot(scores, **line)
        score.axhline(1, color=LIMIT_COLOUR, linestyle="--", linewidth=1, label="threshold")
        if np.any(scores > 10):
            score.set_yscale("symlog", linthresh=1)
        score.set(ylabel="score", xlabel="burst", ylim=(0, None))
        score.legend(loc="upper left")
        for axes in (velocity, spectrum, score):
            axes.set_xlim(edges[0], edges[-1])
        shade_states(figure, [score], edges, timeline)
        save_figure(figure, path)

    def waveforms(self) -> dict[str, Waveform]:
        """The first burst in alarm, if there is one, and the healthy one most like it."""
        calm = list(self._calm.values())
        if self._alarm is None:
            return {self._states[calm[-1][0]]: calm[-1]}
        alarm_db = self._levels_db[self._alarm[0]]
        # A fault's first bursts pass as normal, and would be the most like.
        learned = [waveform for waveform in calm if self._states[waveform[0]] == "learning"]
        like = sorted(learned or calm, key=lambda each: float(np.abs(self._levels_db[each[0]] - alarm_db).sum()))
        return {"alarm": self._alarm} | ({"healthy" if learned else "before": like[0]} if like else {})

    def _draw_waveforms(self, axes: Axes) -> None:
        for name, (index, samples_g) in self.waveforms().items():
            times_ms, colour = (
                1000 * np.arange(len(samples_g)) / self._rate_hz,
                LIMIT_COLOUR if name == "alarm" else INK,
            )
            axes.plot(times_ms, samples_g, color=colour, linewidth=0.6, label=f"burst {index}: {name}")
        axes.set(xlabel="ms", ylabel="signal (g)", xmargin=0)
        axes.legend(loc="upper right", ncols=2)

    def _draw_zones(self, axes: Axes) -> None:
        top_mm_s = max(axes.get_ylim()[1], 1.2 * self._zone_limits_mm_s[0])
        lows, highs = [0, *self._zone_limits_mm_s], [*self._zone_limits_mm_s, top_mm_s]
        for (zone, colour), low, high in zip(diagnosis.ZONE_COLOURS.items(), lows, highs, strict=True):
            if low < top_mm_s:
                axes.axhspan(low, high, color=colour, zorder=0)
                middle = (low + min(high, top_mm_s)) / 2
                axes.text(1.005, middle, zone, transform=axes.get_yaxis_transform(), verticalalignment="center")
        axes.set(ylabel="velocity (mm/s)", ylim=(0, top_mm_s))

    def _draw_spectra(self, axes: Axes) -> None:
        levels_db, states = np.array(self._levels_db), np.array(self._states)
        healthy = next(
            levels_db[chosen] for chosen in (states == "learning", states == "normal", states != "") if chosen.any()
        )
        references_db = healthy[:: -(-len(healthy) // REFERENCE_BURSTS)]
        for row_db in levels_db:
            row_db -= references_db[np.abs(references_db - row_db).sum(1).argsort()[:LIKE_BURSTS]].mean(0)
        levels_db[(states == "off") & (states != "off").any()] = np.nan
        extent = (-0.5, len(levels_db) - 0.5, 0, self._rate_hz / 2)
        image = axes.imshow(levels_db.T, "RdBu_r", vmin=-20, vmax=20, origin="lower", aspect="auto", extent=extent)
        axes.set(ylabel="frequency (Hz)")
        axes.figure.colorbar(image, ax=axes, label="dB above like healthy bursts", pad=0.02)


def _mark_series(axes: Axes, first_hz: float | None, most: int, colour: str, name: str) -> None:
    if first_hz:
        series_hz, height = first_hz * np.arange(1, most + 1), axes.get_xaxis_transform()
        label = f"{name}, {first_hz:.1f} Hz"
        axes.vlines(
            series_hz, 0, 1, colors=colour, linestyles=":", label=label, transform=height, linewidth=1, zorder=0
        )


def _draw_spectra(axes: Axes, spectra: list[Spectrum], span_hz: tuple[float, float], as_velocity: bool) -> None:
    styles: tuple[dict[str, Any], ...] = {"color": INK}, {"color": HEALTHY_COLOUR, "label": "baseline", "zorder": 1}
    for (hz, levels_g), style in zip(spectra, styles, strict=False):
        shown = (hz > span_hz[0]) & (hz <= span_hz[1])
        scale = MM_S2_PER_G / (2 * np.pi * hz[shown]) if as_velocity else 1
        axes.plot(hz[shown], scale * levels_g[shown], linewidth=0.8, **style)
    axes.set(xlim=span_hz, ylim=(0, None))


def draw_analysis(path: Path, analysis: Analysis) -> None:
    present, shaft_hz = analysis.present, analysis.shaft_hz
    samples_g, rate_hz = present.stretch.axes_g[0], present.stretch.rate_hz
    finding = f"; {diagnosis.finding(analysis.verdict)}" if analysis.verdict.finding else ""
    figure = new_figure(f"{present.path.name}: {diagnosis.severity(present.result)}{finding}")
    waveform, spectrum, envelope = figure.subplots(3)
    shown_g = samples_g[: round(SHOWN_REVOLUTIONS * rate_hz / shaft_hz) if shaft_hz else round(rate_hz)]
    waveform.plot(1000 * np.arange(len(shown_g)) / rate_hz, shown_g - samples_g.mean(), color=INK, linewidth=0.5)
    waveform.set(xlabel="ms", ylabel="signal (g)", xmargin=0)
    low_hz, high_hz = analysis.span_hz
    _draw_spectra(spectrum, analysis.spectra(of_envelope=False), (low_hz, high_hz), analysis.by_velocity)
    spectrum.set(ylabel="velocity (mm/s RMS)" if analysis.by_velocity else "acceleration (g RMS)")
    top_hz = present.curves.hz[-1]
    envelope_span_hz = (low_hz, min(high_hz, top_hz)) if low_hz < top_hz else (0, top_hz)
    _draw_spectra(envelope, analysis.spectra(of_envelope=True), envelope_span_hz, as_velocity=False)
    envelope.set(xlabel="frequency (Hz)", ylabel="envelope (g RMS)")
    for axes in (spectrum, envelope):
        _mark_series(axes, shaft_hz, MOST_MARKS, FORECAST_COLOUR, "shaft")
    for (part, fault_hz), colour in zip(analysis.faults_hz.items(), FAULT_COLOURS, strict=False):
        _mark_series(envelope, fault_hz, 1 if part == "cage" else MOST_HARMONICS, colour, part)
    if not analysis.faults_hz:
        _mark_series(envelope, analysis.defect_hz, MOST_MARKS, LIMIT_COLOUR, "impacts")
    for axes in (spectrum, envelope):
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper right")
    save_figure(figure, path)
