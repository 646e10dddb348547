import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from qapla_gateway import entries
from qapla_gateway.assessment.assess import STATUSES
from qapla_gateway.assessment.kinds import BY_NAME
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet import wording
from qapla_gateway.fleet.model import Alert
from qapla_gateway.fleet.times import ago
from qapla_gateway.wire.report import State
from qapla_tui.text import fitted, line


@given(st.text() | st.text("[]/b\\\x1b\x9b\t\n水🌱é"), st.integers(0, 30))
def test_any_text_fills_its_cell_exactly_and_holds_no_control(text, width):
    cell = fitted(text, width).plain
    assert cell_len(cell) == width
    assert not any(unicodedata.category(character) == "Cc" for character in cell)


def test_other_scripts_are_left_alone():
    name = "می\u200cشود 水泵\u00a0é 👩\u200d🌾"
    assert line(name).plain == name


def test_no_age_is_negative():
    assert ago(5000, now=0) == "just now"


def test_every_state_and_alert_has_words_of_its_own():
    assert len({status.name for status in STATUSES}) == len(STATUSES)
    assert set(State) - {State.UNKNOWN} <= {status.name for status in STATUSES}
    labels = [wording.alert_label(Alert(1, 1, "", kind, "", 0, *[None] * 5))[0] for kind in BY_NAME]
    told = [label for label, name in zip(labels, BY_NAME, strict=True) if name != "unknown_kind"]  # Never an alert.
    assert len(set(told)) == len(told)
    assert max(map(len, labels)) <= 15


@pytest.mark.parametrize(("text", "seconds"), [("90min", 5400), (" 1.5 H", 5400), ("3 days", 259_200), ("1w", 604_800)])
def test_durations(text, seconds):
    assert entries.parse_duration_s(text) == seconds


def test_a_date_is_local_midnight(time_zone):
    time_zone("America/New_York")
    assert entries.parse_until("1970-01-02", now=0) == 29 * 3600


@pytest.mark.parametrize("text", ["", "3", "3m", "-1h", "01/02/2027", "9999-12-31", "0001-01-01", "9" * 400 + "d"])
def test_an_unclear_or_endless_pause_is_refused(text):
    with pytest.raises(GatewayError):
        entries.parse_until(text, now=1.78e9)


@pytest.mark.parametrize("text", ["7d", "1 week", "1970-01-04", "1970-1-4 0:00", "1970-01-04T02:00:00+0200"])
def test_a_beginning_is_a_duration_or_a_date(text):
    assert entries.parse_since(text, now=10 * 86400) == 3 * 86400
