"""The energy budget of the role that is quick to count. `make bench-energy` has both."""

import re

import pytest

from benchmarks import energy
from benchmarks.xtensa import toolchain
from tests.support.needs import ROOT, program


def test_a_soil_node_meets_its_aim_and_the_manual_has_its_figure():
    for name in toolchain.PROGRAMS:
        program(name)
    budget = energy.budget(energy.DEFAULTS["soil_ma"])
    documented = re.search(r"\*\*Soil\*\*.*\*\*([\d.]+)\*\*", (ROOT / "docs/evidence.md").read_text())[1]
    assert budget["estimated_total_ma"] == pytest.approx(float(documented), abs=0.01)
    assert budget["estimated_total_ma"] <= 0.12
    assert budget["counted_instructions_per_waking"] > 0
