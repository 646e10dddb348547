"""What reaches a phone, on a simulated clock."""

import random
import re
from collections import Counter
from datetime import timedelta

import pytest

from qapla_gateway import config
from qapla_gateway.clock import DAY_S, HOUR_S, MINUTE_S
from qapla_gateway.config import Recipient
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet import health
from qapla_gateway.fleet.times import local
from qapla_gateway.logic import alerts
from qapla_gateway.logic.alerts import ALL_CLEAR, clear_alert, open_alert
from qapla_gateway.notify.mailbox import Fate, Mailbox, Receipt
from qapla_gateway.notify.notice import Notice
from tests.support.farm import OTHER, PUMP, THIRD

URGENT = {"state": "alarm", "vibration": {"score": 3}}
DRY = {"kind": "soil", "state": "water_now"}
FAILURES = [Fate.UNREACHABLE, Fate.UNANSWERED]
OVER = re.compile("Cleared: |It has since cleared|It has stopped for now")


class Phone:
    def __init__(self, farm, **wishes):
        self.farm, self.wishes = farm, Recipient(**wishes)
        self.fate = lambda notice: Fate.TAKEN
        self.tried, self.taken = [], []
        self.restart()

    def restart(self):
        self.mailbox = Mailbox("notify.phone", self.wishes, self.farm.gateway.db, self.farm.clock)

    def deliver(self):
        self.mailbox.collect()
        while parcel := self.mailbox.next_parcel():
            fate = self.fate(parcel.notice)
            self.tried.append(parcel.notice)
            self.taken += [parcel.notice] * (fate is Fate.TAKEN)
            self.mailbox.record(parcel, Receipt(fate, None if fate is Fate.TAKEN else fate.name))
        with self.farm.gateway.batch() as tx:
            self.mailbox.save(tx)
        return [notice.title for notice in self.taken]

    def wait(self, seconds, step_s=5 * MINUTE_S):
        for _ in range(int(seconds / step_s)):
            self.farm.clock.now += step_s
            self.deliver()


def says_it_is_over(notice):
    return bool(OVER.search(notice.body))


def set_alert(farm, kind, stands, node=PUMP):
    """By a report that leaves the node's other alerts as they are."""
    if node is None:
        with farm.gateway.batch() as tx:
            return open_alert(tx, kind, "So it is.", tx.now) if stands else clear_alert(tx, kind, tx.now)
    kinds = set(farm.node(node)["open_alerts"].split()) - {kind} | ({kind} if stands else set())
    farm.gateway.db.execute("UPDATE nodes SET max_stopped_s = ?", [HOUR_S])
    return farm.report(
        node,
        state="alarm" if "alarm" in kinds else "normal",
        episode=farm.node(node)["episode"] + (kind == "alarm" and stands),
        vibration={"running": "stopped_too_long" not in kinds, "stretch_s": 2 * HOUR_S, "score": 3},
        battery_v=3.2 if "low_battery" in kinds else 3.9,
        health={"notices": ["storage_failed"] * ("storage_failed" in kinds)},
    )


def skip_to(farm, hour):
    now = local(farm.clock.now)
    then = now.replace(hour=hour, minute=0, second=0)
    farm.clock.now = (then if then > now else then + timedelta(days=1)).timestamp()


def test_the_worst_leads(farm):
    phone = Phone(farm)
    for number in range(8):
        farm.report(f"{number:016x}", **{4: URGENT, 6: DRY}.get(number, {"battery_v": 3.2}))
    assert phone.deliver() == [f"{4:016x}: unusual vibration, and 7 more"]
    lines = phone.taken[0].body.splitlines()
    assert (len(lines), "alarm" in lines[0], "water now" in lines[1]) == (8, True, True)
    assert phone.taken[0].urgency == "urgent"


@pytest.mark.parametrize("fate", FAILURES)
@pytest.mark.parametrize("outage_s", [80 * MINUTE_S, 30 * HOUR_S])
def test_an_urgent_alarm_comes_within_minutes_of_the_services_return(farm, fate, outage_s):
    phone = Phone(farm)
    phone.fate = lambda notice: fate
    farm.report(OTHER, **DRY)
    farm.report(**URGENT)
    phone.wait(outage_s, step_s=MINUTE_S)
    phone.fate = lambda notice: Fate.TAKEN
    phone.wait(10 * MINUTE_S, step_s=MINUTE_S)
    assert sorted(title.split(":")[0] for title in phone.deliver()) == ["other", "pump-1"]
    assert phone.mailbox.problem is None


@pytest.mark.parametrize("fate", FAILURES)
def test_a_message_that_is_never_taken_holds_back_no_other(farm, fate):
    phone = Phone(farm)
    phone.fate = lambda notice: fate
    farm.report(**URGENT)
    farm.report(OTHER, **DRY)
    phone.wait(HOUR_S)
    phone.fate = lambda notice: fate if "pump-1" in notice.title else Fate.TAKEN
    phone.wait(20 * MINUTE_S)
    assert phone.deliver() == ["other: water now"]
    phone.wait(15 * DAY_S, step_s=6 * HOUR_S)
    assert phone.mailbox.position == max(farm.column("SELECT id FROM outbox"))


def test_a_service_that_delivers_without_saying_so_repeats_little_but_an_unacknowledged_urgent_alarm(farm):
    phone = Phone(farm)
    phone.fate = lambda notice: Fate.UNANSWERED
    farm.report(OTHER, **DRY)
    phone.wait(DAY_S)
    assert len(phone.tried) <= 9
    farm.report(**URGENT)
    phone.tried.clear()
    phone.wait(HOUR_S, step_s=MINUTE_S)
    assert len(phone.tried) == 6
    farm.gateway.db.execute("UPDATE alerts SET acknowledged_at = ?", [farm.clock.now])
    phone.tried.clear()
    phone.wait(DAY_S)
    assert len(phone.tried) <= 7


def test_after_a_weeks_outage_each_alert_arrives_once_as_it_stands(farm):
    phone = Phone(farm)
    phone.fate = lambda notice: Fate.UNREACHABLE
    for _ in range(7):
        farm.report(**URGENT, next_within_s=DAY_S)
        farm.report(OTHER, **DRY, next_within_s=DAY_S)
        farm.wait(0)
        phone.wait(DAY_S, step_s=HOUR_S)
    farm.report(OTHER, kind="soil")
    phone.fate = lambda notice: Fate.TAKEN
    phone.wait(5 * MINUTE_S)
    plot, pump = sorted(phone.taken, key=lambda notice: notice.title)
    assert (says_it_is_over(plot), says_it_is_over(pump)) == (True, False)


def test_good_news_that_was_overtaken_in_the_night_is_dropped(farm):
    phone = Phone(farm, quiet_hours="21:00-06:00")
    skip_to(farm, 22)
    farm.report()
    for stands in (True, False, True):
        set_alert(farm, "stopped_too_long", stands)
        phone.wait(HOUR_S)
    phone.wait(8 * HOUR_S)
    assert [says_it_is_over(notice) for notice in phone.taken] == [False, False]


def test_an_all_clear_names_what_still_stands(farm):
    phone = Phone(farm)
    farm.report(**URGENT)
    for stands in (True, False):
        set_alert(farm, "stopped_too_long", stands)
        phone.deliver()
    (headline,) = farm.column("SELECT headline FROM alerts WHERE cleared_at IS NULL")
    assert phone.taken[-1].title.endswith(f". Still open: {headline}")
    assert phone.taken[-1].severity != ALL_CLEAR


@pytest.mark.parametrize("fails_again", [False, True])
def test_the_newest_word_on_saving_is_the_one_that_is_sent(farm, fails_again):
    phone = Phone(farm, kinds=[])
    began = farm.clock.now
    for stands in (True, False):
        farm.clock.now += MINUTE_S
        set_alert(farm, "not_saving", stands, node=None)
    time = farm.clock.now + MINUTE_S if fails_again else began
    phone.mailbox.add_not_saving(Notice("failure", "gateway: not saving", "The disk is full.", time=time))
    phone.deliver()
    assert [says_it_is_over(notice) for notice in phone.taken] == [not fails_again]


def test_a_late_morning_message_outlasts_a_restart_and_is_up_to_date(farm):
    skip_to(farm, 6)
    phone = Phone(farm, morning="06:00", kinds=[])
    phone.fate = lambda notice: Fate.UNREACHABLE
    phone.wait(7 * HOUR_S)
    phone.restart()
    phone.deliver()
    farm.report(**URGENT)
    phone.fate = lambda notice: Fate.TAKEN
    phone.wait(HOUR_S)
    assert ["pump-1" in notice.body for notice in phone.taken] == [True]


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_every_alert_is_told_and_the_last_word_is_true(farm, seed):
    rng = random.Random(seed)
    phone = Phone(farm, **rng.choice([{}, {"quiet_hours": "21:00-06:00"}, {"quiet_hours": "13:00-11:00"}]))
    nodes, held, fate, passes_on = [PUMP, OTHER, THIRD], [], Fate.TAKEN, True
    kinds = ["stopped_too_long", "alarm", "low_battery", "storage_failed"]

    def service(notice):
        if fate is Fate.TAKEN or (fate is Fate.UNANSWERED and passes_on):
            lines = notice.body.splitlines() if notice.title.endswith(" more") else [notice.line]
            held.extend((farm.clock.now, line) for line in lines)
        return fate

    def pass_time(seconds):
        farm.clock.now += seconds
        with farm.gateway.batch() as tx:
            alerts.pass_time(tx)
        phone.deliver()

    phone.fate = service
    for node in nodes:
        farm.report(node)
    phone.deliver()
    for _ in range(rng.randint(5, 80)):
        set_alert(farm, rng.choice(kinds), rng.random() < 0.5, rng.choice(nodes))
        if rng.random() < 0.2:
            fate, passes_on = rng.choice(list(Fate)), rng.random() < 0.5
        if rng.random() < 0.1:
            farm.restart()
            phone.restart()
        pass_time(rng.choice([1, MINUTE_S, HOUR_S, 7 * HOUR_S]))
    fate = Fate.TAKEN
    farm.gateway.db.execute("UPDATE alerts SET remind_at = NULL")  # A reminder would cover up a false last word.
    for _ in range(60):
        pass_time(HOUR_S)

    for node in map(farm.node, nodes):
        lines = [(time, line) for time, line in held if line.startswith(f"{node['name']}:")]
        raised = farm.gateway.db.execute("SELECT * FROM alerts WHERE node_id = ?", [node["id"]]).fetchall()
        for alert in raised:
            assert any(time >= alert["raised_at"] and alert["headline"] in line for time, line in lines)
        assert not raised or is_true(lines[-1][1], {each["headline"] for each in raised if not each["cleared_at"]})


def is_true(line, standing):
    if not OVER.search(line):
        return line.split(": ", 1)[1].startswith(tuple(standing))
    listed = re.search(r"Still open: ([^.]*)", line)
    return set(listed[1].split("; ") if listed else []) == standing


@pytest.mark.parametrize("seed", range(8))
def test_whatever_a_service_refuses_the_rest_arrives_once(farm, seed):
    rng, phone = random.Random(seed), Phone(farm)
    nodes = [f"{number:016x}" for number in range(rng.randint(1, 60))]
    poison, longest = set(rng.sample(nodes, len(nodes) // 10)), rng.choice([200, 1000, 100_000])

    def fate(notice):
        refused = len(notice.body) > longest or any(node in notice.line for node in poison)
        return Fate.UNREACHABLE if refused else Fate.TAKEN

    phone.fate = fate
    for node in nodes:
        farm.report(node, **rng.choice([URGENT, DRY]))
        if rng.random() < 0.1:
            phone.deliver()
            phone.restart()
    phone.wait(HOUR_S, step_s=10)
    arrived = Counter(node for notice in phone.taken for node in nodes if node in notice.line)
    assert arrived == Counter(set(nodes) - poison)


@pytest.mark.parametrize(
    ("wishes", "titles"),
    [
        ({"blocks": ["north"]}, ["other: water now", "mqtt: link down"]),
        ({"kinds": ["alarm", "low_battery"]}, ["pump-1: unusual vibration", "third: low battery"]),
        ({"least_urgency": "high"}, ["pump-1: unusual vibration", "other: water now", "mqtt: link down"]),
    ],
)
def test_a_recipient_gets_what_they_chose(farm, wishes, titles):
    phone = Phone(farm, **wishes)
    farm.report(THIRD, battery_v=3.2)
    farm.report(OTHER, **DRY)
    farm.report(PUMP, **URGENT)
    farm.gateway.db.execute("UPDATE nodes SET block = 'North' WHERE node = ?", [OTHER])
    farm.gateway.set_link("mqtt", "refused")
    farm.wait(10 * MINUTE_S)
    assert phone.deliver() == titles


def test_only_urgent_news_breaks_the_quiet_hours_and_the_rest_outlasts_a_restart(farm):
    phone = Phone(farm, quiet_hours="21:00-06:00")
    skip_to(farm, 22)
    farm.report(OTHER, **DRY)
    farm.report(**URGENT)
    assert phone.deliver() == ["pump-1: unusual vibration"]
    phone.restart()
    skip_to(farm, 5)
    assert len(phone.deliver()) == 1
    farm.gateway.beat(60)
    assert health.problems(farm.gateway.db, farm.clock.now) == []
    skip_to(farm, 6)
    assert phone.deliver() == ["pump-1: unusual vibration", "other: water now"]


def test_the_morning_message_comes_once_a_day_and_lists_the_work(farm):
    phone = Phone(farm, morning="06:00", kinds=[])
    skip_to(farm, 5)
    farm.report(state="alarm", vibration={"score": 4}, battery_v=3.2)
    farm.report(OTHER, kind="soil", state="water_soon", soil={"water_in_h": 16})
    farm.report(THIRD, **DRY)
    assert phone.deliver() == []
    skip_to(farm, 6)
    phone.deliver()
    phone.restart()
    phone.wait(HOUR_S)
    (notice,) = phone.taken
    plots, others = notice.body.split("\n\n", 1)
    assert [line.split(".")[0] for line in plots.splitlines()] == [
        "Plots to water:",
        "- third: water now",
        "- other: water today",
    ]
    assert others == (
        "Machines to look at:\n- pump-1: Unusual vibration. Act now: go and look at it. The change is at 4 times the "
        "alarm level.\n\nBatteries to change:\n- pump-1: Low battery. Act soon: change or charge the battery. "
        "It is at 3.20 V."
    )
    for node in (PUMP, OTHER, THIRD):
        farm.actions.retire(node)
    phone.wait(DAY_S, step_s=HOUR_S)
    assert [notice.body for notice in phone.taken[1:]] == ["Nothing needs doing."]


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ('quiet_hours = "9pm to 6am"', "quiet_hours: must be two times of day"),
        ('quiet_hours = "06:00-06:00"', "quiet_hours: must not end when it begins"),
        ('morning = "25:00"', "morning: must be a time of day"),
        ('kinds = ["alarms"]', "kinds.0: should be one of alarm"),
        ('least_urgency = "max"', "least_urgency: should be 'low', 'normal', 'high' or 'urgent'"),
        ('[alerts]\nweb_url = "farm.local"', "web_url: must look like https://HOST"),
    ],
)
def test_a_wrong_wish_is_named(site, setting, complaint):
    site.configure(f'[notify.phone]\nurl = "json://localhost"\n{setting}')
    with pytest.raises(GatewayError, match=complaint):
        config.load(site.file)
