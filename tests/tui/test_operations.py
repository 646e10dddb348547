import threading

from qapla_gateway.errors import GatewayError
from qapla_tui.operations import NodeAction
from tests.support.farm import OTHER, PUMP, THIRD
from tests.support.monitor import monitor

ALARM = {"state": "alarm", "episode": 1, "vibration": {"running": True, "score": 3}}
SOIL = {"kind": "soil", "soil": {"moisture": 0.3, "water_in_h": 40}}


async def test_an_answer_asks_first_then_is_pending_then_confirmed(farm):
    farm.report(**ALARM)
    async with monitor(farm.path, farm.clock.time, notifications=True) as user:
        await user.press("4", "n")
        await user.sees("This is normal now · pump-1")
        await user.press("escape")
        assert farm.column("SELECT action FROM commands") == []
        await user.press("n", "y")
        await user.until(lambda: "answer pending" in user.selected_row)
        (downlink,) = farm.wait(1)
        farm.report(after_s=900, episode=1, command_id=downlink.frame[0] & 15)
        await user.sees("answer confirmed", "Confirmed “normal now”")
        await user.press("1")
        await user.sees("Go and look at the gateway", "no gateway has run")
        farm.gateway.beat(10)
        await user.sees("No fault seen, but nobody is notified", "gateway running")
        farm.gateway.db.execute("UPDATE gateway SET heard_blocks = ?", ['{"vibration": null, "soil": null}'])
        await user.sees("Nothing needs you")
    assert farm.column("SELECT action FROM commands") == ["accept_normal"]


async def test_acknowledging_keeps_the_note_and_the_alarm(farm):
    farm.report(**ALARM)
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("Alerts (1)")
        await user.press("4", "a")
        await user.type("qd oil")
        await user.sees("acknowledged", "Note: “qd oil”", "[4 Alerts]")
        await user.press("escape")
        await user.sees("1 of 1 needs you")


async def test_a_mistake_keeps_the_dialog_and_the_text(farm):
    farm.report(**SOIL)
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("e", "f")
        await user.type("0.2x")
        await user.sees("'0.2x' is neither a number")
        await user.press("backspace", "5", "enter")
        await user.sees("“refill point” pending")
    assert farm.node()["wanted_refill_point"] == 0.25


async def test_pause_resume_retire_and_limits(farm):
    farm.report()
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("e", "p", "enter")
        await user.sees("‖ paused")
        assert farm.node()["paused_until"] == farm.clock.now + 7 * 86400
        await user.press("e", "u", "y")
        await user.sees("● normal")
        await user.press("e", "l")
        await user.type("6h")
        await user.until(lambda: user.app.feed.fleet.nodes[0].max_running_s == 6 * 3600)
        await user.press("e", "x", "y")
        await user.no_longer_sees("pump-1")
        await user.press("f", "7")
        await user.until(lambda: "pump-1" in user.selected_row and "retired" in user.selected_row)


async def test_a_replacement_keeps_the_name_and_the_history(farm):
    farm.report(PUMP, **ALARM)
    farm.report(OTHER, after_s=900, state="learning")
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("e", "c")
        await user.type("other")
        await user.until(lambda: "pump-1" in user.selected_row and "learning" in user.selected_row)
        await user.press("enter")
        await user.sees("▲ alarm cleared")
        await user.press("3")
        await user.sees(OTHER)


async def test_extra_actions_apply_to_their_kinds_and_run_off_the_interface_thread(farm):
    farm.report(PUMP, **ALARM)
    farm.report(OTHER, **SOIL)
    calls = []

    def water(node):
        calls.append((node.node, threading.current_thread() is threading.main_thread()))
        return "[Watered]"

    def fail(node):
        raise GatewayError("It will not break.")

    extras = [NodeAction("w", "Water it", {"soil"}, water), NodeAction("b", "Break it", {"vibration"}, fail)]
    options = {"extras": extras, "guidance": lambda: f"{len(calls)} so far", "notifications": True}
    async with monitor(farm.path, farm.clock.time, **options) as user:
        await user.sees("b Break it", "0 so far")
        assert "Water it" not in user.screen
        await user.press("w", "b")
        await user.sees("It will not break.")
        await user.press("escape", "down", "w")
        await user.sees("w Water it", "[Watered]", "1 so far")
    assert calls == [(OTHER, False)]


def miss_routines(farm, *nodes):
    for node in nodes:
        farm.report(node, vibration={"running": False})
    farm.gateway.db.execute(
        "UPDATE nodes SET routine = 'every day', routine_due_at = ?1, routine_late_at = ?1", [farm.clock.now - 60]
    )


async def test_one_key_ends_the_season_of_the_node_that_a_person_lands_on(farm):
    miss_routines(farm, PUMP)
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("w The season is over")
        await user.press("w", "y")
        await user.sees("‖ resting")


async def test_one_key_ends_the_whole_farms_season_whatever_is_selected(farm):
    miss_routines(farm, PUMP, OTHER)
    farm.report(THIRD, **ALARM)
    farm.gateway.db.execute(
        "INSERT INTO alerts (kind, headline, detail, raised_at) VALUES ('season_over', 'most have stopped', '', 1)"
    )
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("Most have stopped", "w The season is over")
        assert "third" in user.selected_row
        await user.press("w")
        await user.sees("The season is over · the farm")
        await user.press("y")
        await user.sees("2 resting", "1 alarm")
        await user.no_longer_sees("w The season is over")
