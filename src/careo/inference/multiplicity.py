"""Correcting p-values for their number."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from careo.core.arrays import Floats

_DRAWS = 4000


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. NaN stands for a test that was not made, and does not count."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * remaining))
    return adjusted


def max_t(p_values: Floats, covariance: Floats, contrasts: Floats) -> Floats:
    """Westfall and Young's step-down adjustment, which is milder than Holm's where tests are correlated.

    Test i's statistic is `contrasts[i]` times a normal vector with this covariance.
    """
    weakest_first = np.argsort(-p_values)[: np.isfinite(p_values).sum()]
    statistics = np.abs(contrasts[weakest_first] @ normal_draws(covariance, _DRAWS).T)
    for weaker, row in pairwise(statistics):
        np.maximum(weaker, row, out=row)
    exceeded = np.count_nonzero(statistics >= -ndtri(p_values[weakest_first, None] / 2), axis=1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[weakest_first[::-1]] = np.maximum.accumulate((exceeded[::-1] + 1) / (_DRAWS + 1))
    # Draws cannot resolve a very small p-value, and Holm's is an upper bound.
    return np.clip(adjusted, p_values, holm(p_values))


def normal_draws(covariance: Floats, count: int) -> Floats:
    """Always the same ones. The symmetric root changes little when the covariance does, unlike its eigenvectors."""
    sizes = np.sqrt(covariance.diagonal())
    scales = np.where(sizes > 0, sizes, 1)
    values, vectors = np.linalg.eigh(covariance / scales / scales[:, None])
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T * sizes
    return _standard_draws(count, len(root)) @ root


@lru_cache(maxsize=2)
def _standard_draws(count: int, size: int) -> Floats:
    return np.random.default_rng(0).standard_normal((count, size))
