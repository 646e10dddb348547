"""How deep a young crop's roots are, by the stages of FAO paper 56."""

from bisect import bisect_right
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from qapla_gateway.irrigation.amounts import root_depth_m
from qapla_gateway.irrigation.settings import PlotSettings

SEEDLING_ROOTS_M = 0.2
STAGES = ("initial", "development", "mid-season", "late season", "past its season")
# Table 11 has a row for each climate. Each length is the median of those rows, or the lower of the middle two.
# Trees, vines and meadows are left out, since their roots outlast the season.
STAGE_DAYS = {
    "banana": (120, 90, 120, 60),
    "barley": (20, 30, 60, 30),
    "bean": (15, 25, 25, 10),
    "beet": (15, 25, 20, 10),
    "broccoli": (35, 45, 40, 15),
    "cabbage": (40, 60, 50, 15),
    "carrot": (30, 40, 60, 20),
    "cassava": (20, 40, 90, 60),
    "cauliflower": (35, 50, 40, 15),
    "celery": (25, 40, 95, 20),
    "cotton": (30, 50, 55, 45),
    "cucumber": (20, 30, 40, 15),
    "eggplant": (30, 40, 40, 20),
    "lentil": (20, 30, 60, 40),
    "lettuce": (25, 35, 25, 10),
    "maize": (25, 40, 45, 30),
    "melon": (25, 35, 50, 20),
    "millet": (15, 25, 40, 25),
    "oat": (20, 30, 60, 30),
    "onion": (15, 25, 70, 40),
    "pea": (20, 25, 35, 15),
    "peanut": (35, 35, 35, 25),
    "pepper": (30, 35, 40, 20),
    "pineapple": (60, 120, 600, 10),
    "potato": (30, 30, 50, 30),
    "pumpkin": (20, 30, 30, 20),
    "radish": (5, 10, 15, 5),
    "sorghum": (20, 35, 40, 30),
    "soybean": (20, 25, 60, 25),
    "spinach": (20, 20, 20, 5),
    "sugar beet": (30, 45, 80, 40),
    "sugarcane": (50, 70, 220, 140),
    "sunflower": (25, 35, 45, 25),
    "sweet corn": (20, 30, 30, 10),
    "sweet potato": (15, 30, 50, 30),
    "tomato": (30, 40, 50, 30),
    "watermelon": (10, 20, 20, 30),
    "wheat": (20, 30, 60, 30),
    "winter wheat": (30, 75, 70, 30),
    "zucchini": (20, 30, 25, 15),
}


class Growth(NamedTuple):
    stage: str
    root_depth_m: float
    is_young: bool  # Its roots have yet to reach their full depth.


def growth(settings: PlotSettings, day: date) -> Growth | None:
    """As in the paper's annex 8, the roots deepen with the canopy, at an even pace through the second stage."""
    if not (settings.planted and settings.crop in STAGE_DAYS and (grown_m := root_depth_m(settings))):
        return None
    age_days, lengths = (day - date.fromisoformat(settings.planted)).days, STAGE_DAYS[settings.crop]
    to_grow = min(max(1 - (age_days - lengths[0]) / lengths[1], 0), 1)
    roots_m = grown_m - to_grow * max(grown_m - SEEDLING_ROOTS_M, 0)
    return Growth(STAGES[bisect_right(list(accumulate(lengths)), age_days)], roots_m, roots_m < grown_m)
