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
    if target.classes is None:
        if metric.name == "mae":
            return Predictions(np.quantile(y, [0.5], weights=weights, method="inverted_cdf"))
        return Predictions(np.array([np.average(y, weights=weights)]))
    shares = np.bincount(y, weights, target.n_classes)
    # Never naming the positive class scores an F1 of 0, which any model would beat.
    label = target.positive if metric.name == "f1" and target.n_classes == 2 else shares.argmax()
    return Predictions(np.array([label], target.value_type), shares[None] / shares.sum())
