"""Random payloads, some of which decode."""

import random

import pytest

from qapla_gateway.clock import DAY_S
from qapla_gateway.fleet import health
from qapla_gateway.logic import nonsense
from tests.support.farm import INTERVAL_S, OTHER, PUMP, chirpstack


def noise(farm, chance, devices, count):
    """Of the lengths that decode most often."""
    frames = [b"\0", b"\0", b"\0", *(chance.randbytes(chance.choice([9, 9, 11, 20])) for _ in range(count))]
    return [chirpstack(frame, devices[i % len(devices)], farm.clock.now) for i, frame in enumerate(frames)]


def named(farm):
    return nonsense.problems(farm.gateway.db, farm.clock.now)


@pytest.mark.parametrize("devices", [1, 5, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_believed_from_a_link_that_delivers_noise(farm, devices, seed):
    messages = noise(farm, random.Random(seed), [f"{number:016x}" for number in range(devices)], 2000)
    farm.gateway.take_mqtt_burst(messages, "mqtt")
    assert (farm.column("SELECT id FROM nodes"), farm.alerts()) == ([], [])
    assert "not qapla reports" in named(farm)[0]
    farm.gateway.beat(5)
    assert health.problems(farm.gateway.db, farm.clock.now)
    farm.clock.now += DAY_S
    assert named(farm) == []


@pytest.mark.parametrize(("neighbours", "known_before", "stored"), [(1, False, 20), (9, True, 21), (9, False, 19)])
def test_noisy_neighbours_cost_a_node_nothing_and_a_stranger_at_most_one_report(farm, neighbours, known_before, stored):
    chance, devices = random.Random(0), [f"{number:016x}" for number in range(neighbours)]
    if known_before:
        farm.report()
    for _ in range(20):
        farm.clock.now += INTERVAL_S
        farm.gateway.take_mqtt_burst([*noise(farm, chance, devices, 30), farm.message(state="alarm")], "mqtt")
    assert farm.column("SELECT node FROM reports") == [PUMP] * stored
    assert farm.alerts() == [("pump-1", "alarm", "raised")]


def test_a_node_whose_key_goes_wrong_is_named_and_not_believed_until_it_is_mended(farm):
    farm.report(OTHER)
    farm.report()
    before = dict(farm.node())
    farm.clock.now += INTERVAL_S
    farm.gateway.take_mqtt_burst(noise(farm, random.Random(1), [PUMP], 500), "mqtt")
    assert dict(farm.node()) == before
    assert named(farm)[0].startswith(f"link mqtt: {PUMP} sends payloads")
    for sequence in (501, 502):
        farm.report(after_s=INTERVAL_S, sequence=sequence)
    assert (farm.node()["sequence"], named(farm)) == (502, [])


def test_a_stray_unreadable_payload_costs_no_report(farm):
    for _ in range(5):
        farm.report(after_s=INTERVAL_S)
        farm.gateway.take_mqtt(*chirpstack(b"\0"))
    assert (farm.node()["received"], named(farm)) == (5, [])
