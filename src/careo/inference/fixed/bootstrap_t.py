"""The studentised bootstrap for a figure whose error is a sum over independent units."""

from functools import lru_cache

import numpy as np

from careo.core.arrays import Array, Floats
from careo.inference.confidence import TAIL, critical_t
from careo.inference.units import bundled

_RESAMPLES = 1999
_MOST_BUNDLES = 400
# The skewness of the total below which the bootstrap would move an end by less than its own Monte Carlo error.
_SYMMETRIC = 0.03


def critical_values(influence: Floats, *, open_tails: bool, one_tail: bool) -> Floats:
    """How many standard errors a 95% interval reaches below and above the estimate: never fewer than Student's.

    A bootstrap cannot draw values beyond those seen. `open_tails` allows for them by the sample's kurtosis; `one_tail`,
    for a figure with one long side such as a mean loss, also applies the bootstrap's correction for skew twice.
    """
    n, centred = len(influence), influence - influence.mean()
    student, size = float(critical_t(n - 1)), np.sqrt(np.square(centred).sum())
    if not size > 0:
        return np.full(2, student)
    centred /= size
    squares, stretch = np.square(centred), np.ones(2)
    if n <= _MOST_BUNDLES or abs(np.sum(squares * centred)) > _SYMMETRIC:
        stretch = np.maximum(_quantiles(np.bincount(bundled(np.arange(n), _MOST_BUNDLES), centred)) / student, 1)
    if open_tails:
        # Satterthwaite's degrees of freedom for a variance that a few units dominate.
        freedom = 1 / (1 / (n - 1) + max(np.square(squares).sum() - 3 / n, 0) / 2)
        student = float(critical_t(freedom))
    return student * stretch ** (2 if one_tail else 1)


def _quantiles(centred: Array) -> Floats:
    n = len(centred)
    total, squares = np.stack([centred, centred**2]) @ _counts(n)
    # Where few units differ from the rest, a resample may hold none of them and show no spread at all.
    variance = np.maximum(squares - total**2 / n, centred @ centred / 9) * n / (n - 1)
    ordered, tail = np.sort(total / np.sqrt(variance)), round((_RESAMPLES + 1) * TAIL)
    return np.array([ordered[-tail], -ordered[tail - 1]])


@lru_cache(maxsize=2)
def _counts(n: int) -> Floats:
    """Units by resamples. The seed is fixed, so that the same predictions always give the same interval."""
    drawn = np.random.default_rng(0).integers(n, size=(n, _RESAMPLES)) * _RESAMPLES + np.arange(_RESAMPLES)
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
