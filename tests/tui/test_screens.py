import time

import pytest

from qapla_gateway.fleet.tone import Tone
from tests.support import needs
from tests.support.command import qapla
from tests.support.monitor import monitor
from tests.support.sample_fleet import NODES, NOW


def now():
    return NOW + 120


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=str)
async def test_every_screen_matches_its_snapshot(sample, size):
    tour = {
        "fleet": [],
        "machine": ["enter"],
        "learning": ["3"],
        "plot": ["2", "down", "down", "down"],
        "alerts": ["4"],
        "plan": ["5"],
        "help": ["?"],
    }
    async with monitor(sample, now, size) as user:
        for name, keys in tour.items():
            await user.press(*keys)
            await user.sees_snapshot(f"{name}-{size[0]}x{size[1]}")


async def test_search_filter_and_sort(sample):
    async with monitor(sample, now) as user:
        await user.press("/")
        await user.type("BOOST")
        await user.until(lambda: user.names(*NODES) == ["Booster 2", "Booster 10"])
        await user.press("escape", "f", "4")
        await user.until(lambda: user.names(*NODES) == ["Tomatoes", "North orchard", "Vineyard"])
        await user.press("s", "2")
        await user.until(lambda: user.names(*NODES) == ["North orchard", "Tomatoes", "Vineyard"])
        await user.press("/")
        await user.type("qq")
        await user.sees("No node matches")
        await user.press("enter", "2", "n", "e", "escape")
        await user.until(lambda: len(user.names(*NODES)) == len(NODES))


async def test_the_mouse_sorts_selects_opens_and_answers(sample):
    async with monitor(sample, now, (90, 24)) as user:
        await user.click("Batt.")
        await user.until(lambda: user.names(*NODES)[0] == "Grain dryer fan")
        await user.click("Well pump", times=2)
        await user.sees("Velocity of Well pump")
        await user.click("3 Learning")
        await user.sees("Error of its expected spectrum")
        await user.click("Repaired")
        await user.sees("Yes (y)")
        await user.click("Yes (y)")
        await user.sees("“learn again” pending")


async def test_time_ranges_go_from_a_day_to_a_season(sample):
    async with monitor(sample, now) as user:
        await user.press("enter")
        for period in ("last 30 days", "last 180 days", "last 24 hours"):
            await user.press("t")
            await user.sees(period)
        await user.sees("18:00")
        assert "12 Jun" not in user.screen


async def test_the_palette_acts_on_the_selection_and_the_theme_recolours_the_table(sample):
    def alarm_colour():
        rows = user.app.screen._compositor.render_strips()
        return next(segment.style.color for row in rows for segment in row if segment.text.startswith("▲ water now"))

    async with monitor(sample, now) as user:
        in_the_dark = alarm_colour()
        await user.press("d")
        await user.until(lambda: in_the_dark != alarm_colour() == user.app.console.get_style(Tone.BAD).color)
        await user.press("ctrl+p", *"retire")
        await user.until(lambda: "Retire" in user.screen and "Pause" not in user.screen)
        await user.press("enter")
        await user.sees("Retire · Well pump")


async def test_any_of_textuals_own_themes_can_be_chosen(sample):
    async with monitor(sample, now) as user:
        for name in ("textual-light", *(name for name in user.app.available_themes if "ansi" in name)):
            user.app.theme = name
            await user.pilot.pause()
            await user.sees("▲ alarm")


async def test_times_are_local(sample, time_zone):
    time_zone("Asia/Kolkata")
    async with monitor(sample, now) as user:
        await user.press("3")
        await user.sees("Mon 19:32", "since yesterday 23:30")


async def test_an_alarm_years_old_shows_plainly_with_no_gateway(farm):
    farm.report(vibration={"running": True, "score": 0.3})
    farm.report(after_s=7200, state="alarm", episode=1, vibration={"running": True, "score": 4})
    async with monitor(farm.path, lambda: farm.clock.now + 22 * 365.25 * 86400) as user:
        await user.sees("1 of 1 needs you", "▲ alarm", "22 years", "no gateway has run")
        await user.press("enter")
        await user.sees("7 days up to 28 May 2026", "alarm level")


async def test_a_real_bearings_alarm_reaches_the_monitor(tmp_path):
    recording = needs.shared("data/vibration/ims_test2_bearing1.npz")
    assert qapla("replay", "vibration", recording, "--learn", 120, "--db", tmp_path / "farm.db").exit_code == 0
    async with monitor(tmp_path / "farm.db", time.time) as user:
        await user.until(lambda: "ims_test2_bearing1" in user.selected_row and "▲ alarm" in user.selected_row)
        await user.press("enter")
        await user.sees("alarm level", "▲ alarm new")
        assert " dB" not in user.screen
        await user.press("3")
        await user.sees("bands that changed", " dB ")
        await user.press("c")
        await user.sees("Airtime")
