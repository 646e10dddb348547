"""What `qapla node spectrum --show` prints."""

import math
from collections.abc import Iterator

from qapla_gateway.fleet.spectra import LatestSpectra
from qapla_gateway.fleet.times import moment
from qapla_gateway.wire.spectra import Curves

DB_PER_MARK = 2


def _level(level_g: float | None) -> str:
    return "-" if level_g is None else f"{level_g:.2g}"


def _table(title: str, curves: Curves) -> Iterator[str]:
    yield f"\n{title:<9}{'Hz':>7}{'now, g':>11}{'healthy, g':>12}   rise"
    for hz, present_g, healthy_g in zip(curves.hz, curves.present_g, curves.healthy_g, strict=True):
        rise_db = round(20 * math.log10(present_g / healthy_g)) if present_g and healthy_g else 0
        rise = f"   {'#' * (rise_db // DB_PER_MARK)} +{rise_db} dB" if rise_db >= DB_PER_MARK else ""
        yield f"{hz:>16.0f}{_level(present_g):>11}{_level(healthy_g):>12}{rise}"


def spectra_lines(latest: LatestSpectra, now: float) -> Iterator[str]:
    if latest.refused:
        yield "The node has no spectrum to send: it has not felt its machine run."
    elif latest.awaited:
        yield "The node has been asked, and its reply has not come yet."
    elif latest.spectra is None:
        yield "No spectrum has been asked for. Run this without --show."
    if latest.spectra is None or latest.time is None:
        return
    shaft = f" The shaft turns at {latest.spectra.shaft_hz:.1f} Hz." if latest.spectra.shaft_hz else ""
    so_far = f" {latest.arrived:.0%} of it has arrived." if latest.arrived < 1 else ""
    yield f"Sent {moment(latest.time, now)}.{so_far}{shaft}"
    for title, curves in (("Spectrum", latest.spectra.spectrum), ("Envelope", latest.spectra.envelope)):
        if curves:
            yield from _table(title, curves)
