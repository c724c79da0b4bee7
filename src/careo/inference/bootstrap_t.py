"""The studentised bootstrap for a figure whose error is a sum over independent units."""

from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from careo.core.arrays import Floats, Ints

_RESAMPLES = 1999
_MOST_BUNDLES = 400


def bundles_of(n_units: int) -> Ints:
    """Deals units at random into bundles. Their sums are independent too, and their total is as skewed."""
    if n_units <= _MOST_BUNDLES:
        return np.arange(n_units)
    return np.random.default_rng(0).integers(_MOST_BUNDLES, size=n_units)


def critical_values(influence: Floats) -> tuple[float, float]:
    """How many standard errors a 95% interval reaches below and above the estimate: never fewer than Student's."""
    n = len(influence)
    student, centred = float(stdtrit(n - 1, 0.975)), influence - influence.mean()
    observed = centred @ centred
    if not observed > 0:
        return student, student
    total, squares = np.stack([centred, centred**2]) @ _counts(n)
    # Where few units differ from the rest, a resample may hold none of them and show no spread at all.
    variance = np.maximum(squares - total**2 / n, observed / 9) * n / (n - 1)
    ordered, tail = np.sort(total / np.sqrt(variance)), (_RESAMPLES + 1) // 40
    return max(student, float(ordered[-tail])), max(student, -float(ordered[tail - 1]))


@lru_cache(maxsize=2)
def _counts(n: int) -> Floats:
    """Units by resamples. The seed is fixed, so that the same predictions always give the same interval."""
    drawn = np.random.default_rng(0).integers(n, size=(n, _RESAMPLES)) * _RESAMPLES + np.arange(_RESAMPLES)
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
