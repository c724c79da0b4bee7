"""Intervals that respect the range of a score, and that errors may be too rare to have shown their variance."""

import math

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.core.metrics import BuiltInMetric, Metric

_RATES = ("error", "accuracy")
_RATES_BY_CLASS = ("balanced_accuracy", "auc", "average_precision", "f1")


def is_rate(metric: Metric) -> bool:
    return isinstance(metric, BuiltInMetric) and metric.name in _RATES + _RATES_BY_CLASS


def feels_class_mix(metric: Metric) -> bool:
    """A user's metric of predicted labels is taken to be of this kind, as most are."""
    if isinstance(metric, BuiltInMetric):
        return metric.name in ("f1", "balanced_accuracy")
    return metric.needs == "prediction"


def has_ratio(metric: Metric) -> bool:
    """Whether zero is a true zero, so that "twice as much" means something."""
    return metric.name not in ("r2", "auc")


def positive_loss(metric: Metric, scores: Floats) -> Floats:
    """The scores as losses that cannot be negative and have no upper limit; zeros for other kinds of metric."""
    if is_rate(metric) or not isinstance(metric, BuiltInMetric):
        return scores * 0
    return 1 - scores if metric.name == "r2" else scores


def is_rounding(metric: Metric, scores: Floats, y: Floats) -> Bools:
    """Which scores of predicted numbers are those of a perfect fit, as far as floating point can tell."""
    if not isinstance(metric, BuiltInMetric) or metric.task != "regression":
        return np.zeros(len(scores), dtype=bool)
    error = 1e-12 * np.abs(y).max()
    return positive_loss(metric, scores) <= {"mse": error**2, "r2": 1e-14}.get(metric.name, error)


def step_of(metric: Metric, n_rows: float, rarest_share: float) -> float:
    """How far one more mistake moves a rate; 0 for other metrics."""
    if not is_rate(metric):
        return 0.0
    return 1 / n_rows if metric.name in _RATES else 1 / (n_rows * rarest_share)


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
