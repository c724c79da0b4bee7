"""The confidence level, and the shapes of intervals that respect the range of a score."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from careo.core.arrays import Bools, Floats
from careo.core.metrics import BuiltInMetric, Metric

ALPHA = 0.05
"""Every interval is meant to miss the truth, and every test to find what is not there, at most this often."""
TAIL = ALPHA / 2
BAND = 2.0
"""Standard errors on each side of a band of about that confidence, where only a standard error is known."""


class Bounds(NamedTuple):
    """A 95% interval and, for a difference, the two-sided p-value that agrees with it."""

    estimate: float
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def critical_t(freedom: Any) -> Any:
    """How many standard errors an interval reaches to each side."""
    return stdtrit(freedom, 1 - TAIL)


def t_bounds(estimate: float, error: float, freedom: float) -> Bounds:
    """The 95% interval, and the two-sided p-value against zero."""
    reach = float(critical_t(freedom)) * error
    p_value = 2 * stdtr(freedom, -abs(estimate) / error) if error else estimate == 0
    return Bounds(float(estimate), float(estimate - reach), float(estimate + reach), float(p_value))


def positive_loss(metric: Metric, scores: Floats) -> Floats:
    """The scores as distances from the best one, for a loss that has such a floor and is no rate; else zeros."""
    best = metric.traits.bounds[metric.higher_is_better]
    return metric.sign * (scores - best) if _has_positive_loss(metric) else scores * 0


def _has_positive_loss(metric: Metric) -> bool:
    best = metric.traits.bounds[metric.higher_is_better]
    return math.isfinite(best) and not metric.traits.is_rate


def is_rounding(metric: Metric, scores: Floats, y: Floats) -> Bools:
    """Which scores of predicted numbers are those of a perfect fit, as far as floating point can tell."""
    is_of_numbers = isinstance(metric, BuiltInMetric) and metric.task == "regression"
    if not is_of_numbers or not _has_positive_loss(metric):
        return np.zeros(len(scores), dtype=bool)
    power = metric.traits.power_of_units
    return positive_loss(metric, scores) <= ((1e-12 * np.abs(y).max()) ** power if power else 1e-14)


def step_of(metric: Metric, n_rows: float, rarest_share: float) -> float:
    """How far one more mistake moves a rate, or an agreement such as kappa; 0 for other metrics."""
    if not metric.traits.is_rate and metric.traits.bounds != (-1, 1):
        return 0.0
    return 1 / (n_rows * rarest_share) if metric.traits.by_class else 1 / n_rows


def wilson(rate: float, variance: float, step: float, critical: float) -> tuple[float, float]:
    """Wilson's interval on the number of trials that this variance implies, with one unseen mistake added."""
    rate = min(max(rate, 0.0), 1.0)
    per_trial = critical**2 * (variance + step**2) / (rate * (1 - rate) + step)
    reach = math.sqrt(per_trial * rate * (1 - rate) + per_trial**2 / 4)
    centre = rate + per_trial / 2
    return min(rate, max(0.0, (centre - reach) / (1 + per_trial))), max(
        rate, min(1.0, (centre + reach) / (1 + per_trial))
    )


def logarithmic(loss: float, below: float, above: float) -> tuple[float, float]:
    """For a positive loss. The reaches apply on the log scale, so the interval is longer towards large losses."""
    if loss <= 0:
        return loss, loss + above
    return loss * math.exp(-below / loss), loss * math.exp(min(above / loss, 50))


def fieller(
    top: float, bottom: float, variances: tuple[float, float], gap_variance: float, critical: float
) -> tuple[float, float]:
    """Fieller's interval for a ratio of positive means. It leaves out 1 just when their gap's leaves out 0."""
    covariance = (sum(variances) - gap_variance) / 2
    a = bottom**2 - critical**2 * variances[1]
    b = top * bottom - critical**2 * covariance
    c = top**2 - critical**2 * variances[0]
    root = math.sqrt(max(b * b - a * c, 0.0))
    low = c / (b + root) if c > 0 and b + root > 0 else 0.0
    return min(low, top / bottom), max((b + root) / a, top / bottom) if a > 0 else math.inf
