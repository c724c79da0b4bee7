"""Exact 95% intervals for counts of successes among independent rows."""

import numpy as np
from scipy.special import bdtr, betainc, betaincinv, ndtr

from careo.inference.confidence import TAIL

_HALVINGS = 7


def rate_interval(successes: int, n: int) -> tuple[float, float]:
    """Clopper and Pearson (1934)."""
    low = betaincinv(successes, n - successes + 1, TAIL) if successes else 0.0
    high = betaincinv(successes + 1, n - successes, 1 - TAIL) if successes < n else 1.0
    return float(low), float(high)


def paired_rate_interval(only_a: int, only_b: int, n: int) -> tuple[float, float]:
    """For a's rate minus b's, from the rows on which just one succeeds (Fay and Lumbard, 2021).

    It leaves out zero exactly when `sign_test` rejects.
    """
    return _lower_limit(only_a, only_b, n), -_lower_limit(only_b, only_a, n)


def sign_test(only_a: int, only_b: int) -> float:
    """The two-sided p-value of the exact McNemar test."""
    return min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5))) if only_a != only_b else 1.0


def _lower_limit(only_a: int, only_b: int, n: int) -> float:
    """The difference is d·(2s - 1): d is the rate of disagreement, and s is a's share of it.

    The limit is a quantile of that product, each factor drawn from its cautious confidence distribution.
    """
    split = only_a + only_b
    if only_a == 0:
        return -rate_interval(split, n)[1]
    ahead = betainc(only_a, only_b + 1, 0.5) < TAIL
    shape = (split, n - split + 1) if ahead else (split + 1, n - split)
    # Where s is the more uncertain factor, the integrand over d is smooth, and a few nodes are enough.
    is_smooth = min(only_a, only_b) > 100 and (only_a - only_b) ** 2 < 4 * only_a * only_b
    nodes = np.linspace(-5, 5, 15 if is_smooth else 201)
    disagreement = betaincinv(*shape, ndtr(nodes)) if shape[1] else np.ones(len(nodes))
    density = np.exp(-(nodes**2) / 2)
    density /= density.sum()

    def beyond_tail(limit: float) -> float:
        share = np.clip((1 + limit / disagreement) / 2, 0, 1)
        return float(betainc(only_a, only_b + 1, share) @ density) - TAIL

    # Bisection, since importing scipy.optimize takes longer than the whole verdict.
    estimate = (only_a - only_b) / n
    low, high = estimate - 3 * (split**0.5 + 2) / n, estimate
    low, high = (max(low, 0), high) if ahead else (max(low, -1), min(high, 0))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if beyond_tail(middle) < 0 else (low, middle)
    below, above = beyond_tail(low), beyond_tail(high)
    return float(low + (high - low) * below / (below - above))
