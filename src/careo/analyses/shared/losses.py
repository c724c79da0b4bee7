"""The four losses that can be taken apart, and what differs between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from careo.core.arrays import Array, Floats, Ints
from careo.core.errors import InputError, unknown
from careo.core.metrics import BUILT_IN, Metric, Sample
from careo.core.metrics.of_probabilities import SMALLEST_PROBABILITY
from careo.core.target import Target, Task
from careo.store.run import Run

_METRICS = {
    "mse": "mse", "squared": "mse", "error": "error", "0-1": "error", "brier": "brier",
    "log_loss": "log_loss", "log": "log_loss",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Loss:
    """Predictions are numbers, class positions or probabilities, as the metric needs. Leading axes broadcast."""

    metric: Metric
    target: Target

    @property
    def is_quadratic(self) -> bool:
        return self.metric.name in ("mse", "brier")

    @property
    def usual_fits(self) -> int:
        """Independent fits that make a centre. Two give a mean's spread without bias; the others need more."""
        return 2 if self.is_quadratic else 5

    @property
    def fewest_fits(self) -> int:
        return 3 if self.metric.name == "error" else 2

    @property
    def rounding(self) -> float:
        """A loss this small is no error at all."""
        return rounding_in(self.as_vectors(self.target.y))

    def predicted(self, run: Run, model: str) -> Array:
        values = run.predictions(model).get(self.metric.needs)
        assert values is not None
        return values

    def of_rows(self, rows: Ints, predicted: Array) -> Floats:
        sample = Sample(self.target, rows, np.ones(len(rows)))
        return self.metric.function(sample, predicted).astype(np.float64, copy=False)

    def variance(self, rows: Ints, fits: Array) -> Floats:
        """For each row, the mean loss of independent fits (the first axis) minus the loss of their centre.

        The centre is the mean; for log loss the normalised geometric mean (Heskes, 1998); for 0-1 loss the vote,
        and then the term is negative where the vote is wrong and some fit is right (Domingos, 2000).
        """
        count = len(fits)
        if self.is_quadratic:
            spread = fits.var(axis=0, ddof=1)
            return spread if spread.ndim == 1 else spread.sum(axis=-1) / self._brier_divisor
        mean_loss = self.of_rows(rows, fits).mean(axis=0)
        if self.metric.name == "log_loss":
            centre = softmax(_log(fits).mean(axis=0), axis=-1)
            # The centre of so few fits keeps that share of their variance, as with the divisor of a mean's.
            return (mean_loss - self.of_rows(rows, centre)) * count / (count - 1)
        support = (fits[:, None] == fits[None]).sum(axis=1)
        winning = support == support.max(axis=0)
        return mean_loss - (self.of_rows(rows, fits) * winning).sum(axis=0) / winning.sum(axis=0)

    def slope(self, predicted: Array) -> Floats:
        """How much the loss falls for a unit rise in `as_vectors(y)`, apart from what all predictions share."""
        if self.metric.name == "error":
            return self.as_vectors(predicted)
        if self.metric.name == "log_loss":
            return _log(predicted)
        return 2 * predicted[..., None] if self.metric.name == "mse" else 2 * predicted / self._brier_divisor

    def as_vectors(self, y: Array) -> Floats:
        """One more axis: the number itself, or an indicator for each class."""
        if self.target.classes is None:
            return y[..., None]
        return (y[..., None] == np.arange(self.target.n_classes)).astype(np.float64)

    def without_information(self, predicted: Array) -> float:
        """The mean loss over all pairs of one row's prediction and any row's target, without forming the pairs."""
        y, weights = self.target.y, self.target.weights
        if self.target.classes is None:
            centre = np.average(y, weights=weights)
            return float(np.average((y - centre) ** 2 + (predicted - centre) ** 2, weights=weights))
        # The loss is linear in the indicators of y, so it is known everywhere from its value at each row's own y.
        vectors = self.as_vectors(y)
        moved = np.vecdot(self.slope(predicted), vectors - np.average(vectors, axis=0, weights=weights))
        return float(np.average(self.of_rows(np.arange(len(y)), predicted) + moved, weights=weights))

    @property
    def _brier_divisor(self) -> int:
        return 2 if self.target.n_classes == 2 else 1


def rounding_in(y: Floats) -> float:
    return 1e-26 * float(np.square(y).mean())


def task_of_loss(name: Any) -> Task | None:
    chosen = _METRICS.get(str(name).lower())
    return None if chosen is None else BUILT_IN[chosen].task


def resolve_loss(name: Any, target: Target) -> Loss:
    suited = ["mse"] if target.classes is None else ["error", "brier", "log_loss"]
    chosen = suited[0] if name is None else _METRICS.get(str(name).lower())
    if chosen is None:
        raise unknown("loss", name, suited)
    if chosen not in suited:
        raise InputError(f'the loss "{name}" does not suit {target.task}. Use {" or ".join(suited)}, or set the task.')
    return Loss(BUILT_IN[chosen], target)


def _log(probability: Floats) -> Floats:
    return np.log(np.maximum(probability, SMALLEST_PROBABILITY))
