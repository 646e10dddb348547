import random

from qapla_gateway.clock import DAY_S
from tests.support.farm import INTERVAL_S, OTHER, PUMP, START, THIRD, chirpstack


def carry_on(farm, rounds, *nodes):
    for _ in range(rounds):
        farm.wait(INTERVAL_S / 2)
        farm.wait(INTERVAL_S / 2)
        for node in nodes:
            farm.report(node)


def test_four_misses_on_a_clean_link_are_one_alert_for_that_node_only(farm, monkeypatch):
    monkeypatch.setattr("qapla_gateway.assessment.kinds.local_time", lambda unix_s: f"at {unix_s - START:.0f}")
    carry_on(farm, 3, PUMP, OTHER)
    carry_on(farm, 4, OTHER)
    assert farm.alerts() == []
    farm.wait(INTERVAL_S / 2)
    assert farm.alerts() == [("pump-1", "silent", "raised")]
    assert farm.column("SELECT detail FROM alerts") == [f"It was last heard at {3 * INTERVAL_S}."]

    carry_on(farm, 20, OTHER)
    farm.report(PUMP)
    assert farm.alerts() == [("pump-1", "silent", "cleared")]
    assert farm.told() == ["pump-1: silent", "pump-1: heard again"]


def test_silence_stands_beside_an_alarm(farm):
    farm.report(state="alarm")
    farm.wait(DAY_S)
    node = farm.node()
    assert (node["state"], node["silent"], node["open_alerts"]) == ("alarm", 1, "alarm silent")


def test_old_reports_that_arrive_in_one_go_keep_their_state_and_are_not_silent(farm):
    for number in range(5):
        farm.gateway.take_mqtt(*chirpstack(farm.frame(state="alarm"), time=START - 90 * DAY_S + number * INTERVAL_S))
    farm.wait(5)
    assert farm.alerts() == [("pump-1", "alarm", "raised")]


def test_a_link_that_loses_three_in_ten_is_rarely_called_silent_and_a_death_still_is(farm):
    chance, nodes = random.Random(1), [f"{number:016x}" for number in range(8)]
    with farm.gateway.batch():
        for _ in range(1100):  # A node-year of hourly reports in all.
            for node in nodes:
                message = farm.message(node)
                if chance.random() >= 0.3:
                    farm.gateway.take_mqtt(*message)
            farm.wait(INTERVAL_S)
    false_alerts = len(farm.alerts())
    assert false_alerts <= 1
    carry_on(farm, 14, *nodes[1:])
    assert farm.alerts()[false_alerts:] == [(nodes[0], "silent", "raised")]


def test_a_link_that_is_down_is_one_alert_and_counts_against_no_node(farm):
    carry_on(farm, 3, PUMP, OTHER, THIRD)
    farm.gateway.set_link("mqtt", "connection refused")
    farm.wait(60)
    assert farm.alerts() == []
    carry_on(farm, 50)
    farm.gateway.set_link("mqtt", None)
    carry_on(farm, 3, PUMP, OTHER)
    assert farm.told() == ["mqtt: link down", "mqtt: the link is back"]
    carry_on(farm, 2, PUMP, OTHER)
    assert farm.told()[2:] == ["third: silent"]


def test_a_connected_link_that_hears_nobody_is_one_alert_even_across_a_restart(farm):
    carry_on(farm, 3, PUMP, OTHER, THIRD)
    carry_on(farm, 20)
    farm.restart()
    carry_on(farm, 20)
    assert farm.alerts() == [("mqtt", "link_down", "raised")]
    carry_on(farm, 1, PUMP)
    carry_on(farm, 5, PUMP, OTHER, THIRD)
    assert farm.told() == ["mqtt: link down", "mqtt: the link is back"]


def test_a_quiet_link_is_no_alert_once_all_its_nodes_are_paused(farm):
    carry_on(farm, 3, PUMP, OTHER)
    carry_on(farm, 5)
    for node in (PUMP, OTHER):
        farm.actions.pause(node, until=START + 100 * DAY_S)
    carry_on(farm, 5)
    assert farm.alerts() == [("mqtt", "link_down", "cleared")]


def test_the_nodes_of_a_link_that_left_the_settings_go_silent(farm):
    carry_on(farm, 3, PUMP, OTHER)
    farm.gateway.declare_links([])
    carry_on(farm, 5)
    assert farm.told() == ["pump-1: silent", "other: silent"]


def test_time_in_which_the_gateway_was_off_silences_nobody_but_earlier_misses_still_count(farm):
    carry_on(farm, 3, PUMP)
    carry_on(farm, 3)
    farm.restart(off_s=7 * DAY_S)
    carry_on(farm, 1)
    assert farm.alerts() == []
    carry_on(farm, 1)
    assert farm.alerts() == [("pump-1", "silent", "raised")]


def test_a_frame_of_mac_commands_shows_that_a_node_is_alive(farm):
    farm.report()
    for _ in range(10):
        farm.wait(INTERVAL_S)
        farm.gateway.take_mqtt(*chirpstack(b"", time=farm.clock.now, fPort=0))
    assert farm.alerts() == []
    assert (farm.node()["last_seen"], farm.node()["received"]) == (farm.clock.now, 1)


def test_a_paused_node_is_watched_afresh_when_the_pause_ends(farm):
    farm.report()
    farm.actions.pause(PUMP, until=START + 100 * DAY_S)
    farm.wait(99 * DAY_S)
    farm.wait(DAY_S)
    carry_on(farm, 4)
    assert farm.alerts() == []
    carry_on(farm, 1)
    assert farm.alerts() == [("pump-1", "silent", "raised")]
