"""The linear models that engines stand in for: what they regress on, and how fitted values become predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from careo.core.arrays import Array, Bools, Floats
from careo.core.predictions import Predictions
from careo.core.target import Target
from careo.engines.matching import is_default, is_positive
from careo.engines.protocol import Request
from careo.models.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor

_REGRESSORS = (LinearRegression, Ridge, LeastSquaresRegressor)
_CLASSIFIERS = (RidgeClassifier, LeastSquaresClassifier)
_TOLERANCE = 1e-6
# Labels alone need only a margin above the slack; up to here its first-order estimate holds.
_LABEL_TOLERANCE = 1e-3


def regression_outputs(target: Target) -> Floats:
    """Rows by outputs: the numbers, or -1 and 1 for each class. Two classes need one column."""
    if target.classes is None:
        return target.y[:, None]
    return np.where(target.y[:, None] == np.arange(target.n_classes == 2, target.n_classes), 1.0, -1.0)


class LinearModels:
    @staticmethod
    def takes(model: Any, target: Target) -> bool:
        return (
            type(model) in (_CLASSIFIERS if target.n_classes else _REGRESSORS)
            and is_default(model, but=("alpha", "solver", "n_jobs", "random_state", "copy_X"))
            and is_positive(getattr(model, "alpha", 1))
            and getattr(model, "solver", "auto") in ("auto", "cholesky")
        )

    def __init__(self, models: Sequence[Any], target: Target, request: Request) -> None:
        self._target, self._wants_decision = target, "score" in request.needs
        self.is_regression = target.classes is None
        self._regresses_on_0_and_1 = [type(model) is LeastSquaresClassifier for model in models]
        self.penalties = np.array([getattr(model, "alpha", 0.0) for model in models], dtype=np.float64)
        self.cutoffs = np.array([model.tol if type(model) is LinearRegression else 0.0 for model in models])
        """Singular values below this share of the largest are dropped."""
        is_scored_by_decision = "score" in request.without_extras.needs
        self.allowed_slack = _TOLERANCE / 2 if is_scored_by_decision else _LABEL_TOLERANCE
        if target.classes is None:
            self.allowed_slack = _TOLERANCE * float(target.y.std())

    def predictions(self, fitted: Floats, slack: Floats) -> tuple[Predictions, Bools]:
        """From models by splits by outputs by places. Also says where the slack can change nothing that matters."""
        n_classes, close_enough = self._target.n_classes, slack <= self.allowed_slack
        if not n_classes:
            return Predictions(fitted[:, :, 0]), close_enough
        decision = None
        if n_classes == 2:
            labels, margin = (fitted[:, :, 0] > 0).view(np.int8), np.abs(fitted[:, :, 0])
            if self._wants_decision:
                decision = np.stack([-fitted[:, :, 0], fitted[:, :, 0]], axis=-1)
        else:
            labels, margin = self._largest(fitted)
            if self._wants_decision:
                decision = np.moveaxis(fitted, 2, 3)
                decision[self._regresses_on_0_and_1] = (decision[self._regresses_on_0_and_1] + 1) / 2
        return Predictions(labels, None, decision), close_enough & (margin.min(axis=-1) > slack)

    def _largest(self, fitted: Floats) -> tuple[Array, Floats]:
        labels = np.zeros(fitted[:, :, 0].shape, self._target.value_type)
        first, second = fitted[:, :, 0].copy(), np.full(labels.shape, -np.inf)
        for label in range(1, self._target.n_classes):
            own = fitted[:, :, label]
            np.putmask(labels, own > first, label)
            np.maximum(second, np.minimum(first, own), out=second)
            np.maximum(first, own, out=first)
        return labels, (first - second) / 2
