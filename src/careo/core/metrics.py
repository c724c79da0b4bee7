"""Metrics: each knows its direction, what it needs from a model, and when one test set is too small for it."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, get_args

import numpy as np

from careo.core import formulas
from careo.core.arrays import Array, Bools, Floats
from careo.core.errors import InputError, unknown
from careo.core.formulas import Sample
from careo.core.predictions import Need, Predictions
from careo.core.splits import SplitPlan
from careo.core.target import Target, Task

# Below this, R² and RMSE of one test set are far off on average: R² has no finite mean up to three rows.
_FEWEST_ROWS_FOR_A_RATIO = 5
# On m rows, 1 - R² is too large by about m / (m - 3). Three or more repeats give enough pools to do without that.
_FEWEST_ROWS_FOR_REPEATED_R2 = 20


@dataclass(frozen=True)
class Metric:
    """A metric of your own.

    `function(y_true, y_pred)` returns a number. `needs` says what `y_pred` is: `"prediction"`,
    `"probability"`, or `"score"` (decision values, else probabilities). With two classes the last two are
    those of the positive class; with more they have a column for each class, in sorted order.
    With weights, the function also gets `sample_weight=`.
    """

    name: str
    function: Callable[..., Any]
    _: KW_ONLY
    higher_is_better: bool
    needs: Need = "prediction"

    def __post_init__(self) -> None:
        if self.needs not in get_args(Need):
            raise unknown("kind of prediction", self.needs, get_args(Need))

    @property
    def sign(self) -> int:
        """Multiplying by this turns the metric into a loss."""
        return -1 if self.higher_is_better else 1

    def score(self, sample: Sample, predictions: Predictions, where: Bools | bool = True) -> Floats:
        """One score for each set of rows; NaN outside `where`, or if the model lacks what the metric needs."""
        predicted = predictions.get(self.needs)
        shape = np.broadcast_shapes(predictions.value.shape, sample.counts.shape)
        if predicted is None or not np.any(where):
            return np.full(shape[:-1], np.nan)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self._evaluate(sample, predicted, np.broadcast_to(where, shape[:-1]))

    def must_pool(self, target: Target, plan: SplitPlan) -> bool:
        """Whether some test set cannot be scored alone."""
        return bool(plan.test_sizes.min() == 1)

    def _evaluate(self, sample: Sample, predicted: Array, where: Bools) -> Floats:
        target, shape = sample.target, (*where.shape, sample.counts.shape[-1])
        rows, counts = np.broadcast_to(sample.rows, shape), np.broadcast_to(sample.counts, shape)
        predicted = np.broadcast_to(predicted, shape + (() if self.needs == "prediction" else (target.n_classes,)))
        scores = np.full(shape[:-1], np.nan)
        for index in np.ndindex(scores.shape):
            at = np.repeat(np.arange(shape[-1]), counts[index].astype(int))
            scored, values = rows[index][at], predicted[index][at]
            if not where[index] or np.isnan(values).any():
                continue
            if self.needs == "prediction":
                values = target.decode(values)
            elif target.n_classes == 2:
                values = values[:, target.positive]
            weights = {} if target.weights is None else {"sample_weight": target.weights[scored]}
            try:
                scores[index] = self.function(target.decode(target.y[scored]), values, **weights)
            except Exception as error:
                raise InputError(f'the metric "{self.name}" raised {type(error).__name__}: {error}') from error
        return scores


@dataclass(frozen=True, kw_only=True)
class BuiltInMetric(Metric):
    """Here `function(sample, predicted)` is batched. With `is_mean` it gives each row's value."""

    task: Task
    is_mean: bool = False

    def must_pool(self, target: Target, plan: SplitPlan) -> bool:
        if self.is_mean and target.weights is None:
            return False
        y, starts = target.y[plan.test_rows], plan.offsets[:-1]
        counted = np.full(len(y), True) if target.weights is None else target.weights[plan.test_rows] > 0
        if self.is_mean:
            # A test set of one row would cancel its own weight.
            return super().must_pool(target, plan) or not np.logical_or.reduceat(counted, starts).all()
        if self.task == "classification":
            cells = np.repeat(np.arange(len(plan)), plan.test_sizes) * target.n_classes + y
            return not np.bincount(cells[counted], minlength=len(plan) * target.n_classes).all()
        constant = np.minimum.reduceat(y, starts) == np.maximum.reduceat(y, starts)
        fewest = np.add.reduceat(counted, starts).min()
        is_repeated = plan.repeats is not None and plan.repeats[-1] >= 2
        too_few = fewest < (
            _FEWEST_ROWS_FOR_REPEATED_R2 if self.name == "r2" and is_repeated else _FEWEST_ROWS_FOR_A_RATIO
        )
        return bool(too_few or (self.name == "r2" and constant.any()))

    def _evaluate(self, sample: Sample, predicted: Array, where: Bools) -> Floats:
        values = self.function(sample, predicted)
        return np.where(where, sample.mean(values) if self.is_mean else values, np.nan)


def _for_classes(name: str, function: Callable[..., Any], higher: bool, **rest: Any) -> BuiltInMetric:
    return BuiltInMetric(name, function, higher_is_better=higher, task="classification", **rest)


def _for_numbers(name: str, function: Callable[..., Any], higher: bool, **rest: Any) -> BuiltInMetric:
    return BuiltInMetric(name, function, higher_is_better=higher, task="regression", **rest)


BUILT_IN = {
    metric.name: metric
    for metric in (
        _for_classes("error", formulas.wrong, False, is_mean=True),
        _for_classes("accuracy", formulas.right, True, is_mean=True),
        _for_classes("balanced_accuracy", formulas.balanced_accuracy, True),
        _for_classes("auc", formulas.auc, True, needs="score"),
        _for_classes("average_precision", formulas.average_precision, True, needs="score"),
        _for_classes("f1", formulas.f1, True),
        _for_classes("log_loss", formulas.surprise, False, needs="probability", is_mean=True),
        _for_classes("brier", formulas.brier_loss, False, needs="probability", is_mean=True),
        _for_numbers("mse", formulas.squared_error, False, is_mean=True),
        _for_numbers("rmse", formulas.rmse, False),
        _for_numbers("mae", formulas.absolute_error, False, is_mean=True),
        _for_numbers("r2", formulas.r2, True),
    )
}


def resolve_metric(metric: str | Metric, target: Target) -> Metric:
    if isinstance(metric, Metric):
        if not isinstance(metric, BuiltInMetric):
            _check_own(metric, target)
        return metric
    suited = [name for name, each in BUILT_IN.items() if each.task == target.task]
    if not isinstance(metric, str):
        raise InputError(f"a metric is a name or a careo.Metric; got {metric!r}.")
    if metric.lower() not in BUILT_IN:
        raise unknown("metric", metric, suited)
    if metric.lower() not in suited:
        raise InputError(
            f'the metric "{metric}" does not suit {target.task}. Choose from {", ".join(suited)}, or set the task.'
        )
    return BUILT_IN[metric.lower()]


def resolve_metrics(metrics: str | Metric | Iterable[str | Metric] | None, target: Target) -> tuple[Metric, ...]:
    asked = [metrics] if isinstance(metrics, str | Metric) or callable(metrics) else list(metrics or ())
    default = "mse" if target.classes is None else "error"
    resolved = tuple(dict.fromkeys(resolve_metric(metric, target) for metric in asked or [default]))
    if len({metric.name for metric in resolved}) < len(resolved):
        raise InputError("two metrics have the same name. Rename one.")
    return resolved


def _check_own(metric: Metric, target: Target) -> None:
    if metric.needs != "prediction" and target.classes is None:
        raise InputError(f'the metric "{metric.name}" needs a {metric.needs}, which only classifiers give.')
    if target.weights is not None:
        try:
            inspect.signature(metric.function).bind(None, None, sample_weight=None)
        except TypeError:
            raise InputError(
                f'the rows have weights, but the metric "{metric.name}" takes none. '
                "Give its function a sample_weight argument."
            ) from None
