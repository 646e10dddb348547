"""Simulated plots, watered in a closed loop: `python -m benchmarks.watering`. docs/evidence.md has the result.

Each schedule decides at 06:00, with no forecast of rain and no lost report. The probe sees the root zone's true mean,
and the crop neither grows nor changes its tolerance. Choose constants on seeds under 100.
"""
