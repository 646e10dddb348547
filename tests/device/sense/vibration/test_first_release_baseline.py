"""The first release kept only the bands of short bursts. The second added the shaft's lines, but no envelope."""

import numpy as np
import pytest

from qapla_datasets.simulated.pump import PumpFault
from qapla_device.vibration_learner import Learner, Nameplate
from tests.support.checkpoints import Part, joined, split
from tests.support.struck_rig import RATE_HZ, rig
from tests.support.watched_pump import WatchedPump, commissioned, states

STORES, PRACTICE, BANDS = (34, 35), 36, 40
SINCE_ADDED = {PRACTICE, 73, *range(84, 256)}
PACKED = np.dtype([("shaft_hz", "f4"), ("centi_db", "i2", 84)])


def as_released(checkpoint, version):
    parts = split(checkpoint)
    (content,) = (part.content for part in parts if part.tag == PRACTICE)
    stored = np.frombuffer(content, PACKED, offset=4)
    levels_db = np.where(stored["centi_db"] == -32768, np.nan, stored["centi_db"] / 100)
    rows = np.c_[levels_db[:, :BANDS], stored["shaft_hz"], levels_db[:, 2 * BANDS :]]
    store = content[:4] + rows[:, : BANDS if version == 1 else None].astype("f4").tobytes()
    return joined(Part(p.tag, version, store) if p.tag in STORES else p for p in parts if p.tag not in SINCE_ADDED)


def upgraded(seed, version, bursts=60):
    old = commissioned(seed, belt=False, samples=2048 if version == 1 else 8192)
    watched = WatchedPump(seed, samples=8192, belt=False, rpm=(1100, 3000))
    assert watched.learner.resume(as_released(old.checkpoint(), version))
    watched.time_s = old.time_s
    assert {(result.state, result.finding) for result in watched.run(bursts)} == {("normal", None)}
    return watched


@pytest.mark.parametrize(("seed", "version"), [(0, 1), (1, 1), (2, 1), (0, 2)])
def test_it_learns_its_speed_and_then_takes_a_new_one_calmly(seed, version):
    watched = upgraded(seed, version)
    watched.pump.change_speed(watched.time_s + 1, 0.8)
    assert states(watched.run(40)) == {"normal"}


@pytest.mark.parametrize(("seed", "version"), [(0, 1), (1, 1), (2, 1), (0, 2)])
def test_it_learns_its_shafts_line_and_then_names_an_imbalance(seed, version):
    watched = upgraded(seed, version)
    watched.plant(PumpFault.IMBALANCE)
    result = watched.run(12)[-1]
    assert (result.state, result.finding) == ("alarm", "imbalance")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("bursts", [1, 12])
def test_it_names_a_bearing_both_before_and_after_it_has_learned_its_envelope(version, bursts):
    watched = upgraded(0, version, bursts)
    watched.plant(PumpFault.BEARING_WEAR)
    result = watched.run(12)[-1]
    assert (result.state, result.finding) == ("alarm", "bearing")


@pytest.mark.parametrize("strength", [0.4, 0.5])
def test_a_bearings_alarm_outlives_the_upgrade_and_ends_with_the_repair(strength):
    def bursts(seeds, strength):
        for seed in seeds:
            sound, struck = (rig(np.random.default_rng(seed), 24.3, hz, (2500, 4000)) for hz in (0, 87.3))
            yield sound + strength * (struck - sound)

    old, new = (Learner(RATE_HZ, learn_bursts=48, nameplate=Nameplate((1460, 1460))) for _ in range(2))
    assert [old.observe(burst) for burst in (*bursts(range(48), 0), *bursts(range(48, 60), 1))][-1].state == "alarm"
    assert new.resume(as_released(old.checkpoint(), 2))
    assert {(r.state, r.finding) for r in map(new.observe, bursts(range(60, 120), strength))} == {("alarm", "bearing")}
    assert [new.observe(burst) for burst in bursts(range(120, 170), 0)][-1].state == "normal"
