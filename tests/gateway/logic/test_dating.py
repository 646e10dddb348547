"""A date is believed only if it can be true, and no wrong clock loses a report or makes a node look stale."""

import random

import pytest

from qapla_gateway.actions import register_key
from qapla_gateway.clock import DAY_S, HOUR_S
from tests.support.farm import KEY, PUMP, START, chirpstack, sealed

ERRORS_S = [10 * DAY_S, -3 * DAY_S, 5 * HOUR_S, -5 * HOUR_S, 3650 * DAY_S, 100 - START]
YEAR_1980 = 315_964_800
SOURCES = ["gateway", "server", "both", "plain LoRa"]


class Hourly:
    """One node, and the true time of each of its reports that was heard."""

    def __init__(self, farm, wrong="both"):
        self.farm, self.wrong, self.counter, self.times = farm, wrong, 0, []
        self.id = "00000007" if wrong == "plain LoRa" else PUMP
        register_key(farm.path, 7, KEY)

    def lose(self, reports):
        self.counter += reports
        self.farm.clock.now += reports * HOUR_S

    def send(self, reports=1, error_s=0, **fields):
        clock = self.farm.clock
        clock.wall_error_s = error_s * (self.wrong != "server")
        for _ in range(reports):
            self.lose(1)
            self.times.append(clock.now)
            frame = self.farm.frame(sequence=self.counter, next_within_s=HOUR_S, **fields)
            if self.wrong == "plain LoRa":
                self.farm.gateway.take_serial(sealed(frame, self.counter))
            else:
                dated = clock.now + error_s * (self.wrong != "gateway")
                self.farm.gateway.take_mqtt(*chirpstack(frame, time=dated, fCnt=self.counter))


def dates(farm):
    return farm.column("SELECT time FROM reports ORDER BY id")


def doubts(farm):
    return farm.column("SELECT doubtful FROM reports ORDER BY id")


@pytest.mark.parametrize("wrong", SOURCES)
@pytest.mark.parametrize("error_s", ERRORS_S)
@pytest.mark.parametrize(("before", "during"), [(5, 1), (5, 30), (0, 1)])
def test_a_node_is_fresh_as_soon_as_the_clock_is_right_and_nothing_stored_moves(farm, wrong, error_s, before, during):
    node = Hourly(farm, wrong)
    node.send(before)
    node.send(during, error_s)
    stored = dates(farm)
    node.send(1)
    assert (farm.node(node.id)["last_seen"], farm.node(node.id)["lost"]) == (farm.clock.now, 0)
    with farm.gateway.batch():
        node.send(11 * 24)
    assert dates(farm)[: len(stored)] == stored
    assert (dates(farm)[-1], doubts(farm)[-1]) == (farm.clock.now, 0)
    assert farm.node(node.id)["state_since"] <= farm.clock.now


@pytest.mark.parametrize("before", [0, 3])
@pytest.mark.parametrize("error_s", [YEAR_1980 - START, YEAR_1980 + 30 * 365 * DAY_S - START, 400 * DAY_S])
def test_a_server_date_that_cannot_be_true_gives_way_to_the_arrival_and_is_marked(farm, before, error_s):
    node = Hourly(farm, "server")
    node.send(before)
    node.send(3, error_s)
    assert farm.node(node.id)["last_seen"] == farm.clock.now
    node.send(2)
    assert farm.column("SELECT ts FROM readings ORDER BY id") == node.times
    assert farm.column("SELECT doubtful FROM readings ORDER BY id") == [0] * before + [1, 1, 1, 0, 0]


@pytest.mark.parametrize("wrong", ["both", "plain LoRa"])
@pytest.mark.parametrize(("before", "error_s"), [(0, YEAR_1980 - START), (3, -START), (600, -20 * DAY_S)])
def test_with_no_clock_to_trust_reports_are_marked_and_keep_their_order(farm, wrong, before, error_s):
    node = Hourly(farm, wrong)
    with farm.gateway.batch():
        node.send(before)
    node.send(3, error_s)
    node.send(1)
    assert (doubts(farm)[before:], dates(farm)) == ([1, 1, 1, 0], sorted(dates(farm)))


def test_a_date_that_every_clock_put_far_ahead_is_shown_as_doubtful(farm):
    Hourly(farm).send(1, 36500 * DAY_S)
    assert farm.column("SELECT doubtful FROM readings") == [1]


@pytest.mark.parametrize("lag_s", [0, 3 * DAY_S, START])
def test_a_backlog_keeps_its_dates_though_the_gateways_clock_is_behind_and_one_date_is_bad(farm, lag_s):
    Hourly(farm).send(3)
    backlog = [farm.clock.now + hour * HOUR_S for hour in range(1, 73)]
    bad = [] if lag_s else [30]
    dated = [YEAR_1980 if index in bad else time for index, time in enumerate(backlog)]
    messages = [chirpstack(farm.frame(next_within_s=HOUR_S), time=time) for time in dated]
    farm.clock.wall_error_s = -lag_s
    farm.restart(off_s=3 * DAY_S)
    farm.gateway.take_mqtt_burst(messages + messages[::7], "mqtt")
    assert [index for index, time in enumerate(dates(farm)[3:]) if time != backlog[index]] == bad
    assert [index for index, doubtful in enumerate(doubts(farm)[3:]) if doubtful] == bad


@pytest.mark.parametrize("sequence", [0, 3000])
def test_an_alarm_dated_1980_is_current_after_an_erasure_or_a_long_gap(farm, sequence):
    farm.report(sequence=500)
    farm.clock.now += 30 * DAY_S
    farm.gateway.take_mqtt(*chirpstack(farm.frame(sequence=sequence, state="alarm"), time=YEAR_1980))
    assert (farm.node()["state"], farm.node()["last_seen"], doubts(farm)) == ("alarm", farm.clock.now, [0, 1])


def test_a_replay_of_an_old_recording_is_believed(farm):
    farm.clock.now = 1_076_581_959  # 2004
    node = Hourly(farm)
    node.send(3)
    assert (dates(farm), doubts(farm)) == (node.times, [0, 0, 0])


def test_a_server_whose_date_is_stuck_is_not_believed(farm):
    for _ in range(5):
        farm.gateway.take_mqtt(*chirpstack(farm.frame(next_within_s=HOUR_S), time=START))
        farm.clock.now += HOUR_S
    assert dates(farm) == [START + hour * HOUR_S for hour in range(5)]
    assert doubts(farm) == [0, 1, 1, 1, 1]


@pytest.mark.parametrize("wrong", SOURCES)
@pytest.mark.parametrize("missed", [70, 5000])
def test_an_alarm_after_many_missed_reports_is_raised_though_the_clock_is_behind(farm, wrong, missed):
    node = Hourly(farm, wrong)
    node.send(3)
    node.lose(missed)
    node.send(1, -(missed + 48) * HOUR_S, state="alarm", episode=1)
    assert farm.column("SELECT state || ' ' || lost FROM nodes") == [f"alarm {missed}"]
    assert farm.told() == [f"{farm.column('SELECT name FROM nodes')[0]}: unusual vibration"]


@pytest.mark.parametrize("wrong", SOURCES)
@pytest.mark.parametrize("seed", range(4))
def test_several_wrong_clocks_among_losses_and_restarts_lose_nothing(farm, wrong, seed):
    chance, node = random.Random(seed), Hourly(farm, wrong)
    node.send(3)
    for _ in range(4):
        missed = chance.choice([0, 0, 2, 100])
        if chance.random() < 0.3:
            farm.restart()
            farm.gateway.set_link("serial", None)
        node.lose(missed)
        node.send(chance.randint(1, 6), chance.choice([0, *ERRORS_S]))
    node.send(3, state="warning")
    assert farm.column("SELECT state || ' ' || (received + lost) FROM nodes") == [f"warning {node.counter}"]
    node.send(1)
    assert farm.node(node.id)["last_seen"] == farm.clock.now
