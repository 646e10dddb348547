"""A fixed farm with one of everything, made of real frames through the real gateway."""

import math

from qapla_gateway.actions import Actions
from qapla_gateway.clock import HOUR_S, SimulatedClock
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Uplink
from tests.support.frames import encode

NOW = 1_781_532_000.0  # Monday 15 June 2026, 14:00 UTC
HOURS = 7 * 24
HEALTH = {"firmware": "0.1.0", "restarts": 1, "airtime_s": 6.2, "interval_s": 600}
BANDS = [
    {"low_hz": 2100, "high_hz": 2600, "change_db": 14},
    {"low_hz": 2600, "high_hz": 3200, "change_db": 9},
    {"low_hz": 40, "high_hz": 60, "change_db": -5},
]


def learning(hour, phase="adapting", progress=1.0):
    loss = 0.4 + 1.5 * math.exp(-hour / 20) + 0.04 * math.sin(hour)
    return {"phase": phase, "progress": progress, "loss": loss, "steps": 120 * hour}


def skill(hour, naive_error):
    share = 0.4 + 0.7 * math.exp(-hour / 20) + 0.02 * math.sin(hour)
    return {"model_error": share * naive_error, "naive_error": naive_error, "parameters": 4321}


def pump(hour, *, worn_from=math.inf, runs_h=24, **fields):
    running = (hour + 8) % 24 < runs_h
    stretch_h = hour if runs_h == 24 else (hour + 8) % 24 - (0 if running else runs_h)
    score = 0.35 + 0.1 * math.sin(hour * 0.9) + max(0, hour - worn_from) ** 2 / 500
    alarm = score > 1
    return {
        "state": "alarm" if alarm else "normal" if running else "off",
        "episode": int(alarm),
        "vibration": {
            "running": running,
            "stretch_s": stretch_h * HOUR_S,
            "rms_g": 0.21,
            "score": score if running else None,
        },
        "learning": learning(hour, "holding" if alarm else "adapting"),
        "skill": skill(hour, 2.5),
        "usage": {"run_hours": 1200 + hour * runs_h / 24, "starts": 52},
        **({"bands": BANDS} if alarm else {}),
    } | fields


def diagnosed_pump(hour):
    fields = pump(hour, worn_from=130)
    velocity_mm_s = 1.1 + 0.05 * math.sin(hour) + max(0, hour - 130) ** 2 / 720
    worn = {"finding": "bearing", "level_trend": "doubled_in_4_days"} if fields["state"] == "alarm" else {}
    return fields | {
        "condition": {"zone": "ABC"[(velocity_mm_s > 1.4) + (velocity_mm_s > 2.8)], **worn},
        "velocity": {"velocity_mm_s": velocity_mm_s},
        "zones": {"limits_mm_s": [1.4, 2.8, 4.5]},
        "waveform": {"peak_g": 1.9, "kurtosis": 5.2, "shaft_hz": 24.5},
    }


def plot(hour, *, watered_at):
    since_h = hour - watered_at if hour >= watered_at else hour + 30

    def moisture(ahead_h):
        return 0.16 + 0.18 * math.exp(-(since_h + ahead_h) / 110)

    water_in_h = max(0, 110 * math.log(3) - since_h)
    return {
        "kind": "soil",
        "state": "water_now" if not water_in_h else "water_soon" if water_in_h < 24 else "normal",
        "episode": int(not water_in_h or (hour >= watered_at > 90)),
        "soil": {"moisture": moisture(0), "watered": hour == watered_at, "water_in_h": water_in_h},
        "forecast": {
            "in_24h": [moisture(24) + spread for spread in (-0.01, 0, 0.01)],
            "in_72h": [moisture(72) + spread for spread in (-0.025, 0, 0.02)],
            "water_earliest_h": water_in_h * 0.7,
            "water_latest_h": water_in_h * 1.5,
        },
        "plot": {
            "field_capacity": 0.32,
            "refill_point": 0.22,
            "temperature_c": 18.5,
            "watered_ago_s": since_h * HOUR_S,
        },
        "learning": learning(hour),
        "skill": skill(hour, 0.012),
        "probe": {"unit": "vwc"},
    }


def new_pump(hour):
    if hour < 140:
        return None
    phase = learning(hour - 140, "commissioning", (hour - 140) / 62)
    machine = {"running": True, "stretch_s": HOUR_S, "rms_g": 0.1, "score": None}
    return {"state": "learning", "vibration": machine, "learning": phase}


NODES = {
    "Well pump": diagnosed_pump,
    "Booster 2": lambda hour: pump(hour, runs_h=8),
    "Booster 10": lambda hour: pump(hour),
    "Dairy vacuum pump": lambda hour: pump(hour) if hour < 150 else None,
    "Grain dryer fan": lambda hour: pump(hour, battery_v=3.9 - hour * 0.0036),
    "River pump": new_pump,
    "North orchard": lambda hour: plot(hour, watered_at=60),
    "Tomatoes": lambda hour: plot(hour, watered_at=30),
    "Vineyard": lambda hour: plot(hour, watered_at=85),
}


def build(path):
    clock = SimulatedClock(NOW - HOURS * HOUR_S)
    with Gateway(path, clock) as gateway, gateway.batch():
        for hour in range(HOURS + 1):
            clock.now = NOW - (HOURS - hour) * HOUR_S
            for number, (name, report_at) in enumerate(NODES.items(), 1):
                if (fields := report_at(hour)) and (hour * number) % 31 != 7:
                    frame = encode(sequence=hour, health=HEALTH, **fields)
                    rssi_dbm = -78 - 5 * number + round(3 * math.sin(hour / 5))
                    uplink = Uplink(f"02a1b2c3d4e5f6{number:02x}", frame, None, name, hour, rssi_dbm, 7.5, 9)
                    gateway.take_uplink(uplink, "mqtt")
            gateway.tick()
        gateway.beat(60)
    actions = Actions(path, clock.time)
    actions.describe_plots(["North orchard", "Tomatoes"], {"soil": "loam", "root_depth": "40cm", "rate": "12mm/h"})
    for name, block in (("North orchard", "North"), ("Tomatoes", "Tunnels"), ("Well pump", "North")):
        actions.set_location(name, block)
