"""Room for the large losses that a sample happened not to hold.

A kind of row that a sample holds 3.7 times on average is missing from one in forty. Where such rows carry much of the
loss, that sample has both a low mean and a low variance, so its standard error cannot show what it lacks.
"""

import math

import numpy as np
from scipy.special import chdtri

from careo.core.arrays import Floats
from careo.core.metrics import BuiltInMetric, Sample
from careo.core.metrics.of_costs import COST, unseen_cost
from careo.core.predictions import Predictions
from careo.inference.confidence import TAIL
from careo.inference.repeated.out_of_fold import OutOfFold

_UNSEEN_ROWS = -math.log(TAIL)
_KURTOSIS_OF_NORMAL_ERRORS = 3
_FOR_A_SMALL_SAMPLE = 4
# A probability that reaches 0 by underflow passes through values below this on the way. A share of votes does not.
_SMALLEST_SHARE_OF_VOTES = 1e-8


def unseen_loss(metric: BuiltInMetric, tested: OutOfFold, predictions: Predictions, row_influence: Floats) -> float:
    """How much worse such rows would make the score. 0 for a rate, which allows for that itself."""
    sample, predicted = tested.sample, predictions.get(metric.needs)
    if metric == COST and predicted is not None:
        return _UNSEEN_ROWS * unseen_cost(sample, predicted)
    if metric.unbounded_loss is None or predicted is None:
        return 0.0
    shares = tested.row_shares
    if metric.needs == "probability":
        if not _rules_classes_out(predicted):
            return 0.0
        first_row = Sample(sample.target, sample.rows[:1], np.ones(1))
        sure_mistake = metric.unbounded_loss(first_row, np.zeros_like(predicted[:1])).item()
        return _UNSEEN_ROWS * sure_mistake * float(shares @ shares)
    losses = metric.unbounded_loss(sample, predicted)
    # In place, since there may be many millions.
    squared_errors = losses if metric.from_mse else np.square(losses, out=losses)
    squared_errors *= sample.weights
    of_rows = np.bincount(sample.rows, squared_errors, len(shares))
    np.divide(of_rows, shares, out=of_rows, where=shares > 0)
    mean = shares @ of_rows
    if not mean > 0:
        return 0.0
    excess_kurtosis = shares @ np.square(of_rows / mean) - _KURTOSIS_OF_NORMAL_ERRORS
    # Normal errors hide nothing. With heavier tails, rows like the worst one may be missing.
    rows = _UNSEEN_ROWS * np.clip(excess_kurtosis, 0, 1)
    if metric.from_mse:
        # Squared, they weigh far more: any sign of them counts, and a small sample's worst row falls far short of them.
        standard_error = math.sqrt(24 * (shares @ shares))
        rows = _UNSEEN_ROWS * np.clip(excess_kurtosis / standard_error, 0, 1)
        rows *= 1 + _FOR_A_SMALL_SAMPLE * standard_error
    return float(rows * (metric.sign * row_influence).max())


def group_factor(metric: BuiltInMetric, sample: Sample, predictions: Predictions) -> float:
    """How many times larger a loss on numbers may be, given how few groups show the errors that a group shares.

    The squares of the groups' mean errors add up to a chi-squared, whose upper limit is far beyond a t interval's.
    """
    groups = sample.target.groups
    if groups is None or metric.task != "regression":
        return 1.0
    errors, group = predictions.value - sample.y, groups[sample.rows]
    shares = np.bincount(group, sample.weights)
    group_means = np.bincount(group, errors * sample.weights) / np.where(shares > 0, shares, 1)
    mse = float(sample.mean(np.square(errors)))
    if not mse > 0:
        return 1.0
    freedom = max(1 / (shares @ shares) - 1, 1)
    growth = freedom / chdtri(freedom, 1 - TAIL) - 1
    of_squares = 1 + growth * (shares @ np.square(group_means)) / mse
    is_squared = metric.from_mse is not None and metric.traits.power_of_units != 1
    return float(of_squares if is_squared else np.sqrt(of_squares))


def _rules_classes_out(probabilities: Floats) -> bool:
    is_zero = probabilities == 0
    return bool(is_zero.any() and probabilities[~is_zero].min() > _SMALLEST_SHARE_OF_VOTES)
