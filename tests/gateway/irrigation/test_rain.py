import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_gateway.clock import HOUR_S
from qapla_gateway.irrigation.open_meteo import hours_in
from qapla_gateway.irrigation.rain import RainHour, likely_rain

NOW = 1_780_000_000


def storms(*hours):
    """Each hour is when it starts, in hours from now, with its millimetres and its chance."""
    forecast = [RainHour(NOW + (start + 1) * HOUR_S, mm, percent) for start, mm, percent in hours]
    return [((each.starts_at - NOW) / HOUR_S, *each[1:]) for each in likely_rain(forecast, NOW)]


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ([(5, 0.1, 60), (6, 25, 5)], []),
        ([(5, 10, 90), (6, 20, 5)], [(5, 11, True)]),
        ([(5, 0.5, 90), (20, 12, 90)], [(20, 12.5, True)]),
        ([(5, 6, 90), (50, 9, 70)], [(5, 6, True), (50, 9, True)]),
        ([(5, 4, 90), (6, 25, None)], [(5, 4, True), (6, 25, False)]),
    ],
)
def test_rain_is_weighed_by_its_chance(hours, expected):
    assert storms(*hours) == expected


@pytest.mark.parametrize("start", range(24))
def test_no_midnight_splits_a_storm(start):
    assert storms((start, 7, 90), (start + 1, 7, 90)) == [(start, 14, True)]


def test_days_of_drizzle_neither_split_a_storm_nor_bring_it_forward():
    found = storms(*((hour, 10 if hour in (71, 72) else 0.125, 90) for hour in range(120)))
    assert [(start >= 49, mm) for start, mm, _ in found if mm > 3] == [(True, 22.75)]


@given(st.lists(st.tuples(st.floats(0, 30), st.none() | st.floats(0, 100)), max_size=120))
def test_no_rain_is_counted_twice(hours):
    found = storms(*((start, *hour) for start, hour in enumerate(hours)))
    assert sum(mm for _, mm, _ in found) <= sum(mm for mm, _ in hours) + 1e-6


@pytest.mark.parametrize("chances", [{}, {"precipitation_probability": [None]}])
def test_a_reply_without_chances_keeps_its_rain(chances):
    reply = json.dumps({"hourly": {"time": [NOW], "precipitation": [9]} | chances})
    assert hours_in(reply.encode()) == [RainHour(NOW, 9, None)]
