"""A spectrum beside the healthy one, on a logarithmic scale of level."""

import math
from collections.abc import Sequence

from rich.text import Text

from qapla_gateway.fleet.tone import Tone
from qapla_gateway.wire.spectra import Curves
from qapla_tui.charts.canvas import DOTS_ACROSS, DOTS_DOWN, Canvas, dots_between
from qapla_tui.text import fitted, line, lines

_GUTTER, _COLUMNS_PER_LABEL = 8, 10
_RISEN_RATIO = 2  # 6 dB.
PRESENT, RISEN, HEALTHY = Tone.INFO, Tone.BAD, Tone.SHADE


def draw_spectrum(curves: Curves, width: int, height: int) -> Text:
    """The healthy levels are a shaded floor under the present ones. Points that have not arrived leave a gap."""
    canvas = Canvas(width - _GUTTER - 1, height - 1)
    levels_g = [level for level in (*curves.present_g, *curves.healthy_g) if level]
    if not levels_g or canvas.columns < _COLUMNS_PER_LABEL or canvas.rows < 2:
        return Text()
    top_g, last = max(levels_g), len(curves.hz) - 1
    bottom_g = min(*levels_g, top_g / 10)

    def y(level_g: float) -> int:
        return round(math.log(top_g / level_g) / math.log(top_g / bottom_g) * (canvas.rows * DOTS_DOWN - 1))

    for column in range(canvas.columns):
        if healthy_g := curves.healthy_g[round(column / (canvas.columns - 1) * last)]:
            for row in range(y(healthy_g) // DOTS_DOWN, canvas.rows):
                canvas.shade(column, row)
    previous, was_risen = None, False
    for index, (present_g, healthy_g) in enumerate(zip(curves.present_g, curves.healthy_g, strict=True)):
        here = (round(index / last * (canvas.columns * DOTS_ACROSS - 1)), y(present_g)) if present_g else None
        is_risen = bool(present_g and healthy_g and present_g >= _RISEN_RATIO * healthy_g)
        for dot in dots_between(previous or here, here) if here else ():
            canvas.dot(*dot, RISEN if is_risen or was_risen else PRESENT)
        previous, was_risen = here, is_risen
    labels = {0: f"{top_g:.2g}", canvas.rows - 1: f"{bottom_g:.2g}"}
    rows = (
        line(fitted((labels.get(row, ""), Tone.MUTED), _GUTTER, "right"), ("│", Tone.FAINT), canvas.row(row))
        for row in range(canvas.rows)
    )
    return lines(*rows, line(fitted(("Hz", Tone.MUTED), _GUTTER, "right"), " ", _hz_axis(curves.hz, canvas.columns)))


def _hz_axis(hz: Sequence[float], columns: int) -> Text:
    axis, last = Canvas(columns, 1), len(hz) - 1
    for index in range(0, last + 1, math.ceil(last * _COLUMNS_PER_LABEL / columns)):
        label, column = f"{hz[index]:,.0f}", round(index / last * (columns - 1))
        axis.write(max(0, min(columns - len(label), column - len(label) // 2)), 0, label, Tone.MUTED)
    return axis.row(0)
