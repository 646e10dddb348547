from importlib.metadata import version
from itertools import pairwise

import pytest

from qapla_gateway.wire.command import Action
from tests.support.network import DAY, HEALTHY, HOUR, PUMP, Network, commission, feed, raise_alarm, rising


@pytest.fixture(params=["lorawan", "plain"])
def network(request):
    return Network(request.param)


def test_a_calm_node_reports_hourly_with_its_readings_and_numbers_its_frames(network):
    node = commission(network.node())
    network.uplinks.clear()
    reading_times = {feed(node, 1) and node.time for _ in range(72)}
    assert len(network.uplinks) in (11, 12, 13)
    assert {uplink.time for uplink in network.uplinks[1:]} <= reading_times
    assert [report.sequence for report in network.reports] == list(range(len(network.reports)))
    assert network.reports[-1].health.firmware == version("qapla")


@pytest.mark.parametrize(("spreading_factor", "seed"), [(7, 0), (10, 0), *((12, seed) for seed in range(4))])
def test_the_next_report_comes_when_promised(spreading_factor, seed):
    network = Network(loss=0.3, seed=seed)
    node = commission(network.node(spreading_factor=spreading_factor))
    network.up = False
    raise_alarm(node)
    joins = len(network.joins)
    feed(node, 600, gain=8)
    assert len(network.joins) > joins  # After three days unanswered, these too want airtime.
    for (sent, report), (following, _) in pairwise(zip(network.uplinks, network.reports, strict=True)):
        assert following.time - sent.time <= report.next_within_s


@pytest.mark.parametrize(("region", "spreading_factor"), [("EU868", 12), ("EU868", 11), ("US915", 9)])
@pytest.mark.sanitized
def test_sections_that_do_not_fit_together_take_turns(region, spreading_factor):
    network = Network()
    node = network.node("soil", region=region, spreading_factor=spreading_factor)
    for hour in range(5 * 24):
        node.read_soil(hour * HOUR, 30 - hour / 50, -2)
    for section in ("forecast", "plot", "learning", "health"):
        assert any(getattr(report, section) for report in network.reports[-20:]), section
    assert {report.plot.temperature_c for report in network.reports[2:] if report.plot} == {-2}


@pytest.mark.sanitized
def test_an_alarm_is_sent_at_once_with_its_reason_and_not_repeated_once_confirmed(network):
    node = commission(network.node())
    raised_at = raise_alarm(node)
    node.advance(raised_at + HOUR / 2)
    assert (network.uplinks[-1].time, network.reports[-1].state) == (raised_at, "alarm")
    assert network.reports[-1].bands[0].change_db > 10


def test_an_alarm_waits_out_an_outage_and_arrives_with_its_age(network):
    node = commission(network.node())
    network.up = False
    raised_at = raise_alarm(node)
    node.advance(raised_at + HOUR / 2)
    assert 4 <= sum(report.state == "alarm" for report in network.reports) <= 8
    feed(node, 200, gain=8)
    network.up, heard_before = True, len(network.heard)
    feed(node, 7, gain=8)
    assert network.heard[heard_before].state == "alarm"
    assert network.heard[heard_before].age_s == pytest.approx(node.time - raised_at, rel=0.15)


def test_an_alarm_that_came_and_went_in_an_outage_is_still_told(network):
    node = network.node("soil")
    node.advance(HOUR)
    network.command(Action.SET_REFILL_POINT, 20)
    moistures = [25 - hour / 100 for hour in range(12)]
    for hour, moisture in enumerate(moistures, 2):
        node.read_soil(hour * HOUR, moisture)
    network.up, episode = False, network.heard[-1].episode
    falling = [24.5 - step * 0.4 for step in range(20)]
    watered = [28 - step / 20 for step in range(12)]
    states = [node.read_soil(node.time + HOUR, moisture).state for moisture in [*falling, *watered]]
    assert "water_now" in states
    assert states[-1] != "water_now"
    network.up, heard_before = True, len(network.heard)
    node.advance(node.time + DAY)
    first, last = network.heard[heard_before], network.heard[-1]
    assert (first.missed_alarm, first.episode) == (True, episode + 1)
    assert first.age_s == pytest.approx((len(states) - states.index("water_now")) * HOUR, rel=0.2)
    assert (last.missed_alarm, last.episode) == (False, episode + 1)


@pytest.mark.parametrize("action", [Action.ACCEPT_NORMAL, Action.LEARN_AGAIN])
def test_an_answer_gets_through_a_lossy_link_and_ends_the_alarm(network, action):
    node = commission(network.node())
    raise_alarm(node)
    network.loss = 0.3
    network.command(action)
    assert feed(node, 120, gain=8).state == "normal"
    assert network.heard[-1].command_id == 1


@pytest.mark.sanitized
def test_this_is_normal_now_ends_only_the_alarm_that_it_names(network):
    node = commission(network.node())
    calm_episode = network.heard[-1].episode
    raise_alarm(node)
    for episode, state in ((calm_episode, "alarm"), (network.heard[-1].episode, "learning")):
        echoed = network.heard[-1].command_id
        network.command(Action.ACCEPT_NORMAL, episode)
        node.flush()
        node.flush()
        assert (network.heard[-1].state, network.heard[-1].command_id) == (state, echoed + 1)


def test_a_command_that_arrives_twice_is_carried_out_once(network):
    node = commission(network.node())
    network.believes_echoes = False
    network.command(Action.LEARN_AGAIN)
    states = [feed(node, 1).state for _ in range(60)]
    assert len(network.downlink_times) > 5
    assert (states[10], states[-1]) == ("learning", "normal")


@pytest.mark.sanitized
def test_a_new_interval_takes_effect_and_survives_a_power_cut(network):
    node = network.node()
    feed(node, 1)
    node.flush()
    network.command(Action.SET_INTERVAL, 1800)
    node.flush()
    node.power_on(node.time + 5)
    feed(node, 1)
    assert node.next_reading_at - node.time == pytest.approx(1800, abs=15)
    assert (network.reports[-1].command_id, network.reports[-1].health.interval_s) == (1, 1800)


@pytest.mark.sanitized
def test_a_plain_reply_that_is_forged_or_replayed_confirms_nothing():
    network = Network("plain")
    replies, honest = [], network.radio
    network.radio = lambda uplink: replies.append(honest(uplink)) or next(filter(None, replies), b"\x22" + bytes(12))
    node = commission(network.node())
    node.press_button(0.1)
    raised_at = raise_alarm(node)
    node.advance(raised_at + HOUR / 2)
    assert sum(report.state == "alarm" for report in network.reports) >= 4


def test_nodes_that_power_up_together_do_not_transmit_in_step():
    networks = [Network() for _ in range(12)]
    for number, network in enumerate(networks):
        node = network.node("soil", name=f"plot {number}")
        node.advance(HOUR / 2)
        network.uplinks.clear()
        node.power_on(HOUR)
        node.advance(HOUR + 200)
    times = sorted(network.uplinks[0].time for network in networks)
    assert times[-1] - times[0] > 60
    assert sum(later - earlier < 0.4 for earlier, later in pairwise(times)) <= 1


def test_timers_run_on_where_32_bits_of_milliseconds_end(network):
    node, days = network.node(), 2**32 / 1000 / DAY - 0.5
    node.advance(days * DAY)
    network.uplinks.clear()
    for step in range(150):
        node.read_burst(days * DAY + 600 * step, HEALTHY[step % len(HEALTHY)], PUMP.rate_hz)
    assert 24 <= len(network.uplinks) <= 28
    assert rising(network.counters())
    assert node.next_reading_at - node.time == pytest.approx(600, abs=15)
