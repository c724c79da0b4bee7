"""A small seeded part of the study of one test set and of the gate."""

import pytest

from benchmarks.calibration.outside import FIXED, measure

CELLS = [cell for cell in FIXED if (cell.name, cell.metric) in {("normal errors", "mae"), ("3 seeds", "score")}]
REPLICATES = 150


@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: cell.name)
def test_intervals_cover_and_the_gate_holds(cell):
    one_model, difference, passed = measure(cell, REPLICATES)
    allowance = 2 * (0.07 * 0.93 / REPLICATES) ** 0.5
    assert min(one_model, difference) >= 0.93 - allowance and passed <= 0.05 + allowance
