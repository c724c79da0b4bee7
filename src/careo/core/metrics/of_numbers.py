"""Metrics of predicted numbers."""

import math

import numpy as np

from careo.core.arrays import Array, Floats
from careo.core.metrics.metric import BuiltInMetric, Traits, counted_rows
from careo.core.metrics.sample import Sample
from careo.core.splits import SplitPlan
from careo.core.target import Target

# Below this, R² and RMSE of one test set are far off on average: R² has no finite mean up to three rows.
_FEWEST_FOR_A_RATIO = 5
# On m rows, 1 - R² is too large by about m / (m - 3). Three or more repeats give enough pools to do without that.
_FEWEST_FOR_REPEATED_R2 = 20


def _squared_error(sample: Sample, predicted: Floats) -> Floats:
    residual = predicted - sample.y
    return np.square(residual, out=residual)


def _mse_itself(mse: Floats, variance: Floats) -> Floats:
    return mse


def _absolute_error(sample: Sample, predicted: Floats) -> Floats:
    return np.abs(predicted - sample.y)


def _median(y: Array, weights: Floats | None) -> float:
    return float(np.quantile(y, 0.5, weights=weights, method="inverted_cdf"))


def _relative_error(sample: Sample, predicted: Floats) -> Floats:
    return _absolute_error(sample, predicted) / _size(sample.y)


def _size(y: Array) -> Floats:
    """As in scikit-learn, a target of 0 gives a huge error rather than an infinite one."""
    return np.maximum(np.abs(y), np.finfo(np.float64).eps)


def _relative_median(y: Array, weights: Floats | None) -> float:
    return _median(y, (1 if weights is None else weights) / _size(y))


def _rmse(sample: Sample, predicted: Floats) -> Floats:
    return np.sqrt(sample.mean(_squared_error(sample, predicted)))


def _rmse_from_mse(mse: Floats, variance: Floats) -> Floats:
    return np.sqrt(mse)


def _rmse_derivative(sample: Sample, predicted: Floats) -> Floats:
    squared = _squared_error(sample, predicted)
    rmse = np.sqrt(sample.mean(squared))
    return sample.influence_on_mean(squared) / (2 * rmse or 1)


def _too_few_for_rmse(target: Target, plan: SplitPlan) -> bool:
    return bool(counted_rows(target, plan).min() < _FEWEST_FOR_A_RATIO)


def _r2(sample: Sample, predicted: Floats) -> Floats:
    variance = sample.mean(_squared_error(sample, sample.mean(sample.y)[..., None]))
    return _r2_from_mse(sample.mean(_squared_error(sample, predicted)), variance)


def _r2_from_mse(mse: Floats, variance: Floats) -> Floats:
    return 1 - mse / np.where(variance > 0, variance, np.nan)


def _r2_derivative(sample: Sample, predicted: Floats) -> Floats:
    squared, spread = _squared_error(sample, predicted), (sample.y - sample.mean(sample.y)) ** 2
    return (spread * (sample.sum(squared) / sample.sum(spread)) - squared) / sample.sum(spread)


def _too_narrow_for_r2(target: Target, plan: SplitPlan) -> bool:
    """R² divides by the spread of the test rows, of which one stretch of time, or a few groups, hold only a part."""
    if target.time is not None:
        return True
    y, starts = target.y[plan.test_rows], plan.offsets[:-1]
    if (np.minimum.reduceat(y, starts) == np.maximum.reduceat(y, starts)).any():
        return True
    fewest = counted_rows(target, plan).min()
    if target.groups is not None:
        fewest = min(fewest, *(len(np.unique(target.groups[split.test])) for split in plan.splits))
    # The default plan may stop after two repeats, which must not change what its scores mean.
    is_repeated = plan.repeats is not None and plan.repeats[-1] >= (1 if plan.kind == "k-fold" else 2)
    return bool(fewest < (_FEWEST_FOR_REPEATED_R2 if is_repeated else _FEWEST_FOR_A_RATIO))


METRICS = (
    BuiltInMetric(
        "mse",
        _squared_error,
        higher_is_better=False,
        task="regression",
        unbounded_loss=_squared_error,
        from_mse=_mse_itself,
        traits=Traits(title="mse", bounds=(0, math.inf), power_of_units=2),
    ),
    BuiltInMetric(
        "rmse",
        _rmse,
        higher_is_better=False,
        task="regression",
        derivative=_rmse_derivative,
        pooling=_too_few_for_rmse,
        unbounded_loss=_squared_error,
        from_mse=_rmse_from_mse,
        traits=Traits(title="rmse", bounds=(0, math.inf), power_of_units=1, biased_on_few_rows=True),
    ),
    BuiltInMetric(
        "mae",
        _absolute_error,
        higher_is_better=False,
        task="regression",
        unbounded_loss=_absolute_error,
        constant=_median,
        traits=Traits(title="mae", bounds=(0, math.inf), power_of_units=1),
    ),
    BuiltInMetric(
        "mape",
        _relative_error,
        higher_is_better=False,
        task="regression",
        unbounded_loss=_relative_error,
        constant=_relative_median,
        traits=Traits(title="mape", bounds=(0, math.inf)),
    ),
    BuiltInMetric(
        "r2",
        _r2,
        higher_is_better=True,
        task="regression",
        derivative=_r2_derivative,
        pooling=_too_narrow_for_r2,
        unbounded_loss=_squared_error,
        from_mse=_r2_from_mse,
        traits=Traits(title="r2", bounds=(-math.inf, 1), has_ratio=False, biased_on_few_rows=True),
    ),
)
