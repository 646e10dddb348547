"""The boxes of figures under a node's charts."""

from rich.text import Text

from qapla_gateway.fleet import facts, wording
from qapla_gateway.fleet.history import History
from qapla_gateway.fleet.model import Command, Node
from qapla_gateway.fleet.times import ago, moment
from qapla_gateway.fleet.tone import Tone
from qapla_tui.charts.bars import meter
from qapla_tui.text import Part, fitted, joined, line, lines

_FULL_BAR_DB = 24
_LABEL_WIDTH = 11


def heading(node: Node, now: float) -> Text:
    """The name, the status, a command on its way, and when the node was heard."""
    pending = node.last_command if node.last_command_status == "pending" else None
    return joined(
        "   ",
        (node.name, Tone.STRONG),
        node.status.label,
        ("✓ seen to" * node.is_handled, Tone.MUTED),
        (f"“{wording.COMMAND_WORDS[pending]}” pending", Tone.INFO) if pending else "",
        "" if node.heard_at is None else (f"heard {ago(node.heard_at, now)}", Tone.MUTED),
        (wording.location(node), Tone.MUTED),
    )


def story(node: Node, now: float) -> Text:
    return lines(heading(node, now), node.assessment.story)


def machine(history: History, _: float) -> Text:
    return labelled(*facts.machine(history).items())


def other(history: History, _: float) -> Text:
    return line(("Its measurements are unknown.", Tone.MUTED))


def vibration(history: History, now: float) -> Text:
    """The bands that changed, and the figures of the waveform."""
    node, rows = history.node, []
    for band in wording.changed_bands(node):
        tone = Tone.BAD if band.change_db > 0 else Tone.INFO
        bar, _ = meter(abs(band.change_db) / _FULL_BAR_DB, 12)
        rows.append(line(fitted(wording.band_range(band), 16, "right"), (f" {band.change_db:+3.0f} dB {bar}", tone)))
    if rows:
        said = f"since {moment(min(node.bands_since or node.state_since, node.state_since), now)}"
    else:
        said = "No report has named the bands." if node.is_unusual else "No band has changed."
    return lines(*rows, (said, Tone.MUTED), labelled(*facts.vibration(history).items()))


def plot(history: History, now: float) -> Text:
    return labelled(*facts.plot(history, now).items())


def events(history: History, now: float) -> Text:
    """Alerts and commands, newest first."""
    entries = [(command.queued_at, _command(command, history.node)) for command in history.commands]
    for alert in history.alerts:
        note = (f"“{alert.note}”", Tone.MUTED) if alert.note else ""
        state = "" if alert.answer and alert.cleared_at is None else wording.alert_progress(alert._replace(answer=None))
        entries.append((alert.raised_at, joined(" ", wording.alert_label(alert), state, note)))
    entries.sort(key=lambda entry: entry[0])
    rows = [line(fitted((ago(time, now), Tone.MUTED), 11), text) for time, text in entries[:-20:-1]]
    return lines(*rows) if rows else line(("None so far.", Tone.MUTED))


def _command(command: Command, node: Node) -> Text:
    return line(("◆ ", Tone.KEY), wording.command_words(command, node.unit), " ", wording.command_progress(command))


def training(history: History, _: float) -> Text:
    node = history.node
    phase: Part = node.phase or ""
    if node.phase == "commissioning":
        done, left = meter(node.progress or 0, 16)
        phase = line((done, Tone.INFO), (left, Tone.FAINT), f" {node.progress or 0:.0%}")
    rows = labelled(("Phase", phase), *facts.training(history).items())
    return lines(*((notice, Tone.WARN) for notice in facts.notices(history)), rows)


def link(history: History, _: float) -> Text:
    return labelled(*facts.link(history).items())


def labelled(*rows: tuple[str, Part]) -> Text:
    return lines(*(line(fitted((name, Tone.MUTED), _LABEL_WIDTH), value or ("-", Tone.FAINT)) for name, value in rows))
