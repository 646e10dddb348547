"""The plan, as a controller gets it from a real broker."""

import json

import jinja2
import pytest
from paho.mqtt import publish, subscribe
from paho.mqtt.enums import MQTTProtocolVersion

from qapla_gateway.actions import Actions
from qapla_gateway.clock import DAY_S, HOUR_S, SimulatedClock
from tests.support.daemon import eventually, subscribed
from tests.support.farm import OTHER, PUMP, START, chirpstack
from tests.support.frames import encode

DRY = {"soil": {"moisture": 0.24, "water_in_h": 0}, "plot": {"field_capacity": 0.3}, "probe": {"unit": "vwc"}}


class Controller:
    def __init__(self, messages):
        self.messages, self.clock = messages, SimulatedClock(START)

    def line(self, node_id):
        return json.loads(dict(self.messages).get(f"qapla/nodes/{node_id}/plan") or "{}")

    def run_now(self):
        return [self.line(node_id).get("run_now_minutes") for node_id in (1, 2)]

    def shown(self, node_id):
        """What Home Assistant makes of it."""
        retained = dict(self.messages)
        configs = [json.loads(text) for topic, text in retained.items() if f"_{node_id}/plan_" in topic]
        line = retained[configs[0]["state_topic"]]
        values = {"value_json": json.loads(line)} if line else {}
        return {each["name"]: jinja2.Template(each["value_template"]).render(values) for each in configs}


@pytest.fixture
def controller(site, broker):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[republish]\nurl = "{broker.url}"\ncommands = true')
    with subscribed(broker, "#") as messages, site.running((controller := Controller(messages)).clock):
        site.wait_for_links()
        frame = encode(kind="soil", state="water_now", next_within_s=2 * HOUR_S, **DRY)
        broker.publish([chirpstack(frame, node) for node in (PUMP, OTHER)])
        site.wait_for_reports(2)
        described = {"root_depth": "40cm", "rate": "6mm/h", "supply": "Well"}
        Actions(site.path, controller.clock.time).describe_plots([PUMP, OTHER], described)
        eventually(lambda: controller.run_now() == [0, 240])
        yield controller


def test_a_controller_that_notes_its_run_is_given_the_next_plot_when_that_ends(controller, broker, caplog):
    assert (controller.shown(2)["Run now"], controller.shown(2)["Water needed"]) == ("240", "24.0")
    for payload in ("watered soon", "watered 0", "watered 240.0"):
        publish.single("qapla/nodes/2/command", payload, qos=1, hostname="127.0.0.1", port=broker.port)
    eventually(lambda: controller.run_now() == [0, 0])
    assert caplog.text.count("republish: refused") == 2
    controller.clock.now += 4.25 * HOUR_S
    eventually(lambda: controller.run_now() == [240, 0])


def test_a_retained_line_does_not_outlive_its_truth(controller, site, broker):
    address = {"hostname": "127.0.0.1", "port": broker.port, "protocol": MQTTProtocolVersion.MQTTv5}
    kept = subscribe.simple("qapla/nodes/2/plan", clean_session=None, **address)
    assert kept.retain
    assert 0 < kept.properties.MessageExpiryInterval <= 1800
    Actions(site.path, controller.clock.time).pause(OTHER, START + 9 * DAY_S)
    eventually(lambda: controller.run_now() == [240, None] and not controller.line(2))
    assert set(controller.shown(2).values()) == {"None"}
    controller.clock.now += DAY_S
    eventually(lambda: controller.line(1)["go_and_look"])
    assert [controller.line(1)[name] for name in ("water_mm", "run_minutes", "run_now_minutes")] == [None] * 3
