"""What the watering plan says of a replayed plot, at its last reading."""

from collections.abc import Mapping
from pathlib import Path

from qapla_device.results import SoilResult
from qapla_gateway.actions import Actions
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.irrigation import wording
from qapla_gateway.irrigation.amounts import Probe
from qapla_gateway.irrigation.plan import Advice, PlotFacts, advise
from qapla_gateway.irrigation.settings import PlotSettings
from qapla_gateway.text import printable


class Adviser:
    def __init__(self, described: Mapping[str, str]) -> None:
        """Any doubt about the plot's settings has been answered."""
        self._described, self._settings = described, PlotSettings().changed(described, confirmed=True)

    def note(self, time_s: float, result: SoilResult) -> None:
        """As the node has it, with tension negative."""
        self._last = time_s, result

    def sentence(self, node: Mapping[str, str], database: Path | None) -> str:
        """A database keeps the plot's settings, and adds those that it had already."""
        advice = self._stored(database, node["dev_eui"]) if database else self._advice(node["name"], node["depths_cm"])
        if advice is None:
            return "The watering plan leaves this plot out, since its node is paused or retired."
        return printable(wording.sentence(advice, advice.made_for))

    def _stored(self, database: Path, device: str) -> Advice | None:
        actions = Actions(database)
        actions.describe_plots([device], self._described, confirmed=True)
        (row,) = actions.select([device])
        plan = FleetDatabase(database).fleet(row["last_seen"]).plan
        return next((each for each in plan.advice if each.plot.id == row["id"]), None)

    def _advice(self, name: str, depths_cm: str) -> Advice:
        time_s, result = self._last
        levels = (result.moisture, *result.deeper_moisture)
        capacities = (result.field_capacity, *result.deeper_field_capacity)
        depths_m = [None if depth == "none" else float(depth) / 100 for depth in depths_cm.split("/")]
        layers = zip(levels, capacities, depths_m, strict=False) if result.moisture is not None else ()
        probes = [Probe(level, capacity, depth_m) for level, capacity, depth_m in layers if level is not None]
        plot = PlotFacts(
            name,
            result.state,
            result.unit,
            probes,
            time_s,
            result.water_in_h and result.water_in_h.p50,
            self._settings,
            refill_point=result.refill_point,
            refill_set_by_user=result.refill_set_by_user,
            has_seen_water=result.since_watering_h is not None,
        )
        return advise(plot, [], time_s)
