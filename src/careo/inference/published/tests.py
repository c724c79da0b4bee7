"""Published tests, as published, for those who must cite them. Each takes the scores of its own splits."""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc, fdtrc

from careo.core.arrays import Bools, Floats
from careo.inference.confidence import Bounds, t_bounds
from careo.inference.fixed.exact_rates import paired_rate_interval, sign_test


def five_by_two_t(values: Floats) -> tuple[Bounds, float]:
    """Dietterich (1998), from ten values in pairs. As published, the first of them alone is the estimate."""
    error = float(np.sqrt(_within_pairs(values).mean()))
    return t_bounds(values[0], error, 5), _quotient(values[0], error)


def five_by_two_f(values: Floats) -> tuple[Bounds, float]:
    """Alpaydin (1999). It is a test only, with no interval."""
    statistic = _quotient(float(values @ values), 2 * float(_within_pairs(values).sum()))
    return Bounds(float(values.mean()), p_value=float(fdtrc(10, 5, statistic))), statistic


def conservative_z(whole: Floats, halves: Floats) -> tuple[Bounds, float]:
    """Nadeau and Bengio (2003). `halves` is halvings by 2 by splits, each half of the rows resampled alone."""
    first, second = halves.mean(axis=2).T
    error = float(np.sqrt(np.mean((first - second) ** 2) / 2))
    estimate = float(whole.mean())
    return t_bounds(estimate, error, np.inf), _quotient(estimate, error)


def nested_cv(rounds: list[list[tuple[Floats, Floats]]]) -> tuple[Bounds, float]:
    """Bates, Hastie and Tibshirani (2024). For each fold of each round: the rows' inner losses, and outer ones."""
    folds, pairs = len(rounds[0]), [pair for each in rounds for pair in each]
    n_rows = sum(len(outer) for _, outer in rounds[0])
    excess = np.mean([(inner.mean() - outer.mean()) ** 2 - outer.var(ddof=1) / len(outer) for inner, outer in pairs])
    inner, outer = (np.concatenate(side) for side in zip(*pairs, strict=True))
    naive = inner.std(ddof=1) / np.sqrt(n_rows)
    error = float(np.clip(np.sqrt(max(excess, 0) * (folds - 1) / folds), naive, naive * np.sqrt(folds)))
    estimate = inner.mean() - (1 + (folds - 2) / folds) * (inner.mean() - outer.mean())
    return t_bounds(estimate, error, np.inf), _quotient(estimate, error)


def nested_rounds(by_split: list[Floats], folds: int) -> list[list[tuple[Floats, Floats]]]:
    """What `nested_cv` takes, from the rows' losses on each split. A round tests each fold, then each pair of folds."""
    pairs, rounds = list(combinations(range(folds), 2)), []
    for first in range(0, len(by_split), folds + len(pairs)):
        outer = by_split[first : first + folds]
        inner: list[list[Floats]] = [[] for _ in range(folds)]
        for (a, b), losses in zip(pairs, by_split[first + folds :], strict=False):
            inner[a].append(losses[len(outer[a]) :])
            inner[b].append(losses[: len(outer[a])])
        rounds.append(list(zip(map(np.concatenate, inner), outer, strict=True)))
    return rounds


def mcnemar(first: Bools, second: Bools, *, exact: bool) -> tuple[Bounds, float]:
    """For two rates on one test set: exact, or chi-squared with Edwards' correction and then with no interval."""
    only_first, only_second = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    estimate = (only_first - only_second) / len(first)
    if exact:
        ends = paired_rate_interval(only_first, only_second, len(first))
        return Bounds(estimate, *ends, sign_test(only_first, only_second)), min(only_first, only_second)
    statistic = _quotient(max(abs(only_first - only_second) - 1, 0) ** 2, only_first + only_second)
    return Bounds(estimate, p_value=float(chdtrc(1, statistic))), statistic


def _within_pairs(values: Floats) -> Floats:
    return values.reshape(5, 2).var(axis=1, ddof=1)


def _quotient(top: float, bottom: float) -> float:
    return float(top / bottom if bottom else np.copysign(np.inf, top) if top else 0)
