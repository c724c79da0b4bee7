"""The best that can be said without looking at the features."""

import numpy as np

from careo.core.arrays import Ints
from careo.core.metrics import Metric
from careo.core.predictions import Predictions
from careo.core.target import Target


def guess(target: Target, rows: Ints, metric: Metric) -> Predictions:
    """The constant that suits the metric on these rows, as the prediction for one row."""
    y, weights = target.y[rows], None if target.weights is None else target.weights[rows]
    weights = weights if weights is not None and weights.any() else None
    value = np.array([metric.best_constant(target, y, weights)], target.value_type)
    if target.classes is None:
        return Predictions(value)
    shares = np.bincount(y, weights, target.n_classes)
    return Predictions(value, shares[None] / shares.sum())
