"""The demo under the monitor: the farm runs in a thread, and keys reach into it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qapla_cli.farm import layout
from qapla_cli.farm.demo import DemoFarm
from qapla_cli.radio_settings import pack_settings
from qapla_datasets.simulated.calendar import DAY_S, HOUR_S
from qapla_tui.app import Monitor
from qapla_tui.operations import NodeAction

STEP_S = HOUR_S / 2
# Quick until the first alarm is due, then slow enough to follow an answer to its node and back.
HURRY_UNTIL = layout.WEAR_STARTS + layout.WEAR_ONSET_S
QUICK_S_PER_S, SLOW_S_PER_S = 5 * HOUR_S, 1.5 * HOUR_S


def _guidance(now: float) -> str:
    day = f"Day {int((now - layout.START) // DAY_S) + 1}, simulated."
    if now < layout.WEAR_STARTS:
        return f"{day} Each node is learning its pump or plot from nothing."
    if now < HURRY_UNTIL:
        return f"{day} A bearing in well-pump has begun to wear."
    if now < HURRY_UNTIL + DAY_S:
        return f"{day} Press 4, then enter, to see the alarm and why."
    return f"{day} Select a pump and break it, or a plot and water it."


def monitor_of(farm: DemoFarm, path: Path) -> Monitor:
    actions = [
        NodeAction("b", "Break it", ["vibration"], lambda node: farm.break_pump(node.node)),
        NodeAction("m", "Mend it", ["vibration"], lambda node: farm.mend_pump(node.node)),
        NodeAction("v", "Change speed", ["vibration"], lambda node: farm.change_speed(node.node)),
        NodeAction("l", "Change load", ["vibration"], lambda node: farm.move_valve(node.node)),
        NodeAction("h", "Water it", ["soil"], lambda node: farm.water_plot(node.node)),
    ]
    return Monitor(path, farm.clock.time, actions, lambda: _guidance(farm.clock.now), pack_settings)


def _keep_pace(farm: DemoFarm, stopping: threading.Event) -> None:
    while not stopping.is_set():
        step_ends = time.monotonic() + STEP_S / (QUICK_S_PER_S if farm.clock.now < HURRY_UNTIL else SLOW_S_PER_S)
        farm.run_for(STEP_S)
        stopping.wait(max(0.001, step_ends - time.monotonic()))  # Always a moment for a key to reach into the farm.


def watch(farm: DemoFarm, path: Path) -> int:
    """Until the user quits, or the farm fails. Returns the monitor's exit status."""
    monitor, stopping = monitor_of(farm, path), threading.Event()
    farm.run_for(STEP_S)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(_keep_pace, farm, stopping)
        running.add_done_callback(lambda _: stopping.is_set() or monitor.call_from_thread(monitor.exit))
        try:
            monitor.run()
        finally:
            stopping.set()
        running.result()
    return monitor.return_code or 0
