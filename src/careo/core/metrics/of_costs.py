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
