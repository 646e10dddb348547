"""What a manager reads on the pages: the worst first, once, in one unit, and the same on each."""

import html
import re

import pytest

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_web.pages import Pages
from tests.support.farm import OTHER, PUMP, THIRD

BANDS = [{"low_hz": 109, "high_hz": 386, "change_db": -20}]


def text(page):
    return " ".join(html.unescape(re.sub(r"(?s)<head>.*</head>|<details>.*</details>|<[^>]*>", " ", page)).split())


def names(page):
    return re.findall(r'class="name"[^>]*>([^<]*)', page)


def machine(farm, node, score, zone="A", mm_s=0.9, finding=None, trend="steady", **more):
    farm.report(
        node,
        state="alarm" if score > 1 else "normal",
        episode=int(score > 1),
        vibration={"running": True, "score": score},
        condition={"zone": zone, "finding": finding, "level_trend": trend},
        velocity={"velocity_mm_s": mm_s},
        **more,
    )


def dry_plot(farm):
    levels = {"field_capacity": 0.32, "refill_point": 0.22, "temperature_c": 20}
    soil = {"moisture": 0.2, "water_in_h": 0}
    farm.report(THIRD, kind="soil", state="water_now", episode=1, soil=soil, plot=levels, probe={"unit": "vwc"})
    farm.actions.describe_plots([THIRD], {"crop": "tomato", "soil": "loam"})


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("pump 2", ["Pump 2"]),
        ("PUMP-02", ["Pump 2"]),
        ("2 well", ["pump 1"]),
        ("pump", ["pump 12", "pump 1", "Pump 2", "pump 20"]),
        ("bearing", ["pump 12"]),
        ("retired", ["old pump"]),
        ("old", ["old pump"]),
        ("e5f602", ["Pump 2"]),
        ("a1", []),
        ("(.*", []),
    ],
)
def test_a_search_finds_what_a_person_means(farm, search, expected):
    for number, name in enumerate(["pump 1", "Pump 2", "pump 12", "pump 20", "old pump"], 1):
        machine(farm, node := f"02a1b2c3d4e5f6{number:02}", *((3, "A", 0.9, "bearing") if number == 3 else [0.3]))
        farm.actions.rename(node, name)
    farm.actions.set_location("pump 1", "Well", "row 2")
    farm.actions.retire("old pump")
    assert names(Pages(farm.path).fleet(farm.clock.now, search)) == expected


def test_alarms_are_worst_first_and_marked_when_handled(farm):
    for number, figures in enumerate([(2, "A"), (2, "C", 3.5), (9, "A"), (4, "B", 2)]):
        machine(farm, f"{number:016}", *figures, finding="bearing", after_s=60)
    farm.actions.acknowledge(2, "")
    page = Pages(farm.path).fleet(farm.clock.now)
    assert list(map(int, names(page))) == [1, 2, 3, 0]
    assert ["seen to" in card for card in page.split("<li")[-4:]] == [True, False, False, False]


def test_a_dry_pump_says_once_what_to_do_and_keeps_decibels_for_the_analyst(farm):
    machine(farm, PUMP, 5, bands=BANDS, waveform={"peak_g": 1, "kurtosis": 3, "shaft_hz": 25})
    pages, now = Pages(farm.path), farm.clock.now
    for page in map(text, (pages.fleet(now), pages.node(now, PUMP), pages.report(now))):
        assert page.count("Act now: check that it has water") == page.count("gone quieter") == 1
        assert not re.search("dB|kurtosis|loss", page)
    assert "-20 dB at 109-386 Hz" in pages.node(now, PUMP)


def test_a_failing_bearing_shows_its_own_figure_and_chart(farm):
    machine(farm, OTHER, 0.3, "B", 1.4)
    machine(farm, PUMP, 6, finding="bearing", trend="doubled_in_2_days")
    pages, now = Pages(farm.path), farm.clock.now
    failing, healthy = text(pages.fleet(now)).split("other")
    assert "Bearing damage likely. Act now" in failing
    assert ("6 x alarm" in failing, "zone A" in failing, "1.4 mm/s, zone B" in healthy) == (True, False, True)
    assert re.findall(r'role="img" aria-label="(.*?)"', pages.node(now, PUMP))[0] == "How unusual it is"


def test_a_stopped_gateway_reads_the_same_on_every_page(farm):
    dry_plot(farm)
    farm.gateway.beat(10, stopping=True)
    pages, now = Pages(farm.path), farm.clock.now + 3 * DAY_S
    shown = (
        pages.fleet(now),
        pages.plan(now),
        pages.node(now, THIRD),
        pages.report(now, is_live=True),
        pages.report(now),
    )
    for page in map(text, shown):
        assert page.count("gateway stopped 3 days ago") == 1
        assert re.search(r"[Aa]s of \w+ 28 May", page)


def test_us_units_are_the_only_ones(farm):
    dry_plot(farm)
    farm.actions.set_units(us_units=True)
    pages, now = Pages(farm.path), farm.clock.now
    for page in map(text, (pages.fleet(now), pages.plan(now), pages.node(now, THIRD), pages.report(now))):
        assert re.search(r"\d\.\d\d in\b", page)
        assert not re.search(r"\d (mm|cm|°C)", page)


def test_the_week_gives_notes_one_line_and_lists_what_was_set_aside(farm):
    for number in range(3):
        machine(farm, f"{number:016}", 0.3, finding="new_operating_point")
    for node in (PUMP, OTHER, THIRD):
        farm.report(node, after_s=HOUR_S)
    farm.actions.pause(PUMP, farm.clock.now + DAY_S)
    farm.actions.resume(PUMP)
    farm.actions.end_season([OTHER])
    farm.actions.retire(THIRD)
    farm.actions.replace(f"{0:016}", f"{1:016}", confirmed=True)
    page = Pages(farm.path).report(farm.clock.now)
    assert text(page).count("new speed or load") == 1
    assert "new speed or load, 3 times" in text(page)
    deeds = re.search(r'(?s)id="deeds".*?</ul>', page)[0]
    said = dict(zip(names(deeds), re.findall(r"<p>(\w+)", deeds), strict=True))
    assert said == {"pump-1": "Resumed", "other": "Rested", "third": "Retired", f"{0:016} (replaced)": "Retired"}
