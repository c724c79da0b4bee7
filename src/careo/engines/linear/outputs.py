"""What linear models regress on, and how their fitted values become predictions."""

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from careo.core.arrays import Bools, Floats
from careo.core.predictions import Predictions
from careo.core.target import Target
from careo.engines.protocol import Request
from careo.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor

REGRESSORS = (LinearRegression, Ridge, LeastSquaresRegressor)
CLASSIFIERS = (RidgeClassifier, LeastSquaresClassifier)
_TOLERANCE = 1e-6
# Labels alone need only a margin above the slack; up to here its first-order estimate holds.
_LABEL_TOLERANCE = 1e-3


def regression_outputs(target: Target) -> Floats:
    """Rows by outputs: the numbers, or -1 and 1 for each class. Two classes need one column."""
    if target.classes is None:
        return target.y[:, None]
    return np.where(target.y[:, None] == np.arange(target.n_classes == 2, target.n_classes), 1.0, -1.0)


def allowed_slack(target: Target, request: Request) -> float:
    if target.classes is None:
        return _TOLERANCE * float(target.y.std())
    return _TOLERANCE / 2 if "score" in request.needs else _LABEL_TOLERANCE


def as_predictions(fitted: Floats, slack: Floats, target: Target, request: Request) -> tuple[Predictions, Bools]:
    """From models by splits by outputs by places. Also says where no label is within the slack of changing."""
    if target.classes is None:
        return Predictions(fitted[:, :, 0]), np.isfinite(slack)
    if target.n_classes == 2:
        labels, margin = (fitted[:, :, 0] > 0).view(np.int8), np.abs(fitted[:, :, 0])
    else:
        labels = np.zeros(fitted[:, :, 0].shape, target.value_type)
        first, second = fitted[:, :, 0].copy(), np.full(labels.shape, -np.inf)
        for label in range(1, target.n_classes):
            own = fitted[:, :, label]
            np.putmask(labels, own > first, label)
            np.maximum(second, np.minimum(first, own), out=second)
            np.maximum(first, own, out=first)
        margin = (first - second) / 2
    decision = None
    if "score" in request.needs:
        decision = np.moveaxis(fitted, 2, 3)
        decision = np.concatenate([-decision, decision], axis=3) if target.n_classes == 2 else decision
    return Predictions(labels, None, decision), margin.min(axis=-1) > slack
