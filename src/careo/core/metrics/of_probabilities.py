"""Metrics of predicted probabilities."""

import math

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.core.metrics.metric import BuiltInMetric, Traits
from careo.core.metrics.sample import Sample

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
"""A sure mistake costs much, but not infinitely much.

scikit-learn clips at the precision that a model answers in, and so charges float32 less than half as much for it.
"""


def _log_loss(sample: Sample, probability: Floats) -> Floats:
    of_the_truth = np.vecdot(probability, _indicators(sample))
    return -np.log(np.clip(of_the_truth, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _brier(sample: Sample, probability: Floats) -> Floats:
    """Summed over classes, and halved for two, where it is then (p - y)²."""
    gap = probability - _indicators(sample)
    return np.vecdot(gap, gap) / (2 if sample.target.n_classes == 2 else 1)


def _indicators(sample: Sample) -> Bools:
    return sample.y[..., None] == np.arange(sample.target.n_classes)


METRICS = (
    BuiltInMetric(
        "log_loss",
        _log_loss,
        higher_is_better=False,
        needs="probability",
        task="classification",
        unbounded_loss=_log_loss,
        traits=Traits(title="log_loss", bounds=(0, math.inf)),
    ),
    BuiltInMetric(
        "brier",
        _brier,
        higher_is_better=False,
        needs="probability",
        task="classification",
        traits=Traits(title="brier", bounds=(0, 2)),
    ),
)
