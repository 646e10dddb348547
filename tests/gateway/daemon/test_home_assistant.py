"""Discovery and the buttons, over a real broker."""

import json

import jinja2
import pytest
from paho.mqtt import publish

from qapla_gateway.actions import Actions
from qapla_gateway.clock import DAY_S, SimulatedClock
from qapla_gateway.fleet.database import FleetDatabase
from tests.support.daemon import eventually, subscribed
from tests.support.farm import OTHER, PUMP, START, chirpstack
from tests.support.frames import encode

COMMAND = "qapla/nodes/1/command"


@pytest.fixture
def say(broker):
    return lambda topic, payload, **options: publish.single(
        topic, payload, qos=1, hostname="127.0.0.1", port=broker.port, **options
    )


def configure(site, broker, more=""):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[republish]\nurl = "{broker.url}"\n{more}')


def entities(messages, node_id=1):
    newest = {topic: payload for topic, payload in list(messages) if f"_{node_id}/" in topic}
    return {config["name"]: config for config in map(json.loads, filter(None, newest.values()))}


def test_buttons_answer_and_a_retained_press_is_not_obeyed(site, broker, say, caplog):
    configure(site, broker, "commands = true")
    say(COMMAND, "learn_again", retain=True)
    with subscribed(broker, "homeassistant/#") as discovery, site.running():
        site.wait_for_links()
        broker.publish([chirpstack(encode(state="alarm"))])
        eventually(lambda: "Learn again" in entities(discovery))
        say(COMMAND, "learn_again", retain=True)
        for topic, payload in [
            (COMMAND, "set_interval"),
            (COMMAND, b"\xff\n"),
            ("qapla/nodes/9/command", "learn_again"),
            ("qapla/nodes/pump/command", "acknowledge"),
        ]:
            say(topic, payload)
        for name in ("Acknowledge", "This is normal now"):
            say(entities(discovery)[name]["command_topic"], entities(discovery)[name]["payload_press"])
        eventually(lambda: site.column("SELECT action FROM commands") == ["accept_normal"])
    assert site.column("SELECT status FROM alert_log") == ["acknowledged"]
    assert caplog.text.count("republish: refused") == 4


def test_commands_are_off_unless_asked_for(site, broker, say):
    configure(site, broker)
    with subscribed(broker, "homeassistant/#") as discovery, site.running():
        site.wait_for_links()
        broker.publish([chirpstack(encode(state="alarm"))])
        eventually(lambda: "Zone" in entities(discovery))
        say(COMMAND, "learn_again")
        broker.publish([chirpstack(encode(), OTHER)])
        eventually(lambda: entities(discovery, 2))
    assert site.column("SELECT action FROM commands") == []
    assert "Learn again" not in entities(discovery)
    assert entities(discovery)["Battery"]["suggested_display_precision"] == 2


def test_a_board_moved_to_a_plot_loses_its_machine_entities(site, broker):
    configure(site, broker)
    with subscribed(broker, "homeassistant/#") as discovery, site.running():
        site.wait_for_links()
        broker.publish([chirpstack(encode())])
        eventually(lambda: "Score" in entities(discovery))
        broker.publish([chirpstack(encode(kind="soil", sequence=1, probe={"unit": "kpa"}), time=START + 60)])
        eventually(lambda: "Moisture" in entities(discovery) and not {"Score", "Zone"} & entities(discovery).keys())
    assert entities(discovery)["Moisture"]["unit_of_measurement"] == "kPa"


def test_a_retired_node_is_removed_again_when_home_assistant_starts(site, broker, say):
    configure(site, broker)
    with subscribed(broker, "qapla/nodes/1/state") as states, site.running():
        site.wait_for_links()
        broker.publish([chirpstack(encode())])
        eventually(lambda: states)
        Actions(site.path).retire(PUMP)
        eventually(lambda: states[-1][1] == b"")
        with subscribed(broker, "homeassistant/sensor/+/score/config") as score:
            say("homeassistant/status", "online")
            eventually(lambda: [bool(payload) for _, payload in score] == [True, False])


def test_the_entities_show_the_assessment_as_it_changes_with_time_alone(site, broker):
    def shown():
        states, names = dict(messages), ("Needs attention", "Headline", "Advice")
        configs = entities(each for each in list(messages) if each[0].endswith("/config"))
        if not (states.get("qapla/nodes/1/state") and configs.keys() >= set(names)):
            return None
        values = {"value_json": json.loads(states[configs["Advice"]["state_topic"]])}
        return [jinja2.Template(configs[name]["value_template"]).render(values) for name in names]

    def assessed():
        fields = FleetDatabase(site.path).fleet(clock.now).by_id[1].assessment.fields()
        return ["ON" if fields["needs_attention"] else "OFF", fields["headline"], fields["advice"]]

    configure(site, broker)
    clock = SimulatedClock(START)
    with subscribed(broker, "#") as messages, site.running(clock):
        site.wait_for_links()
        broker.publish([chirpstack(encode(state="normal"))])
        fresh = eventually(shown)
        assert fresh == assessed()
        clock.now += DAY_S
        eventually(lambda: fresh != shown() == assessed())
        assert (fresh[0], shown()[0]) == ("OFF", "ON")
