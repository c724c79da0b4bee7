"""The variance of a gap, measured by comparing the models again on two halves of the rows.

The halves share no row, so the difference between their gaps holds all that rows do, as test and as training data.
It needs no allowance for training, and is the sharper for it.
"""

import math

import numpy as np

from careo.core.arrays import Floats
from careo.inference.confidence import Bounds
from careo.inference.evidence_kinds import FromPredictions


def half_sample_test(whole: FromPredictions, a: int, b: int, halves: Floats, folds: int) -> tuple[Bounds, float]:
    """`whole` is of rounds of folds on all rows. `halves` has the gaps: halvings by 2 halves by 2 rounds of folds."""
    first_round, second_round = ((halves[:, 0] - halves[:, 1]) / 2).T
    # The two rounds share their rows and not their luck, so their product holds the rows' variance alone.
    of_rows = max(float(np.mean(first_round * second_round)), 0.0)
    variance = whole.intervals.variances.guarded(a, b, of_rows + _split_noise(whole, a, b, folds))
    freedom = 1 / (1 / len(halves) + 1 / whole.spread.unit_freedom)
    bounds = whole.intervals.difference_with(a, b, variance, freedom)
    return bounds, bounds.estimate / math.sqrt(variance) if variance else 0.0


def _split_noise(whole: FromPredictions, a: int, b: int, folds: int) -> float:
    """What other folds of the same rows would add to the mean gap."""
    rounds = np.array(whole.run.split_numbers) // folds
    gaps = whole.scores[:, a] - whole.scores[:, b]
    by_round = [gaps[rounds == each].mean() for each in np.unique(rounds)]
    return float(np.var(by_round, ddof=1) / len(by_round))
