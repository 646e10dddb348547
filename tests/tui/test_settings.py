from qapla_cli.radio_settings import pack_settings
from tests.support.command import json_lines, qapla
from tests.support.farm import OTHER
from tests.support.monitor import monitor

SOIL = {"kind": "soil", "soil": {"moisture": 0.3, "water_in_h": 40}}


async def test_the_monitor_checks_settings_and_shows_what_became_of_them(farm):
    farm.report()
    async with monitor(farm.path, farm.clock.time, notifications=True, pack_settings=pack_settings) as user:
        await user.sees("pump-1")
        await user.press("2", "e", "t")
        await user.type("rpm=14")
        await user.sees("rpm must be auto")
        await user.type("50")
        await user.sees("Settings sent", "“settings” pending")
        (downlink,) = farm.wait(1)
        farm.report(after_s=900, refusal={"refused_id": downlink.frame[0] & 15})
        await user.sees("The node refused “settings”")
    assert "rpm=1450 refused by the node" in qapla("node", "show", "pump-1", "--db", farm.path).stdout


def test_the_command_sends_to_the_nodes_of_a_block_that_it_suits_and_asks_first(farm):
    farm.report()
    farm.report(OTHER, **SOIL)
    for name in ("pump-1", "other"):
        farm.actions.set_location(name, "North")

    def send(*words):
        return qapla("node", "set", *words, "--db", farm.path)

    assert "KEY=VALUE" in send("pump-1").stderr
    assert "other: a soil node takes no 'rpm'" in send("pump-1", "other", "rpm=1450").stderr
    assert "add --yes" in send("other", "unit=vwc").stderr
    assert farm.column("SELECT id FROM commands") == []
    assert send("--block", "North", "rpm=1450").exit_code == send("other", "unit=vwc", "--yes").exit_code == 0
    shown = json_lines("node", "show", "pump-1", "other", "--json", "--db", farm.path)
    assert [node["commands"] for node in shown] == [
        [{"action": "change_settings", "value": {"rpm": "1450"}}],
        [{"action": "change_settings", "value": {"unit": "vwc"}}],
    ]
