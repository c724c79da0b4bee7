"""The mean cost of a row, by the target's table of costs."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from careo.core.arrays import Array, Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics.metric import BuiltInMetric, Traits
from careo.core.metrics.sample import Sample
from careo.core.predictions import Predictions
from careo.core.target import Target


def cheapest(probability: Floats, costs: Floats) -> Ints:
    """The class of least expected cost. Rounded, so that the order of a sum does not break a tie."""
    return (probability @ (costs / costs.max())).round(12).argmin(axis=-1)


def take_cheapest(predictions: Predictions, costs: Floats | None) -> None:
    """In place, wherever there are probabilities."""
    if costs is not None and predictions.probability is not None:
        known = ~np.isnan(predictions.probability[..., 0])
        predictions.value[known] = cheapest(predictions.probability[known], costs)


def unseen_cost(sample: Sample, predicted: Array) -> float:
    """What one row adds to the mean by the dearest mistake that the model could make, but never made here."""
    costs, size = np.asarray(sample.target.costs), sample.target.n_classes
    seen = np.bincount(sample.y.astype(np.int64) * size + predicted, sample.weights, size**2).reshape(size, size) > 0
    possible = np.outer(seen.any(axis=1), seen.any(axis=0))
    shares = np.bincount(sample.rows, sample.weights) / sample.total
    return float(costs[possible & ~seen].max(initial=0) * (shares @ shares))


def _cost(sample: Sample, predicted: Array) -> Floats:
    assert sample.target.costs is not None
    return sample.target.costs[sample.y, predicted]


@dataclass(frozen=True, kw_only=True)
class _Cost(BuiltInMetric):
    def on(self, target: Target) -> Self:
        if target.costs is None:
            raise InputError(
                'the metric "cost" needs the costs of mistakes. Compare with --cost false_negative=5, '
                'or in Python costs={"false_positive": 1, "false_negative": 5}.'
            )
        return self

    def best_constant(self, target: Target, y: Array, weights: Floats | None) -> float:
        assert target.costs is not None
        sizes = np.bincount(y, weights, target.n_classes)
        return int(cheapest(sizes / sizes.sum(), target.costs))


COST = _Cost(
    "cost", _cost, higher_is_better=False, task="classification", traits=Traits(title="cost", bounds=(0, math.inf))
)
"""Not among `BUILT_IN`, whose metrics any target of their task has."""
