"""What a model says about rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from careo.core.arrays import Array, Bools, Floats

Need: TypeAlias = Literal["prediction", "probability", "score", "decision"]
"""A score is a decision value for two classes and a probability for more, if the model gives both. "decision" prefers
decision values for any number of classes."""

_SLACK = 1e-6
# Probabilities rounded to two decimals add up only this well, for each class.
_ROUNDING = 0.0051


@dataclass(frozen=True, eq=False)
class Predictions:
    """Rows are on the last axis of `value`. The other two add an axis for all of the target's classes."""

    value: Array
    """Numbers, or positions in the target's classes."""
    probability: Floats | None = None
    decision: Floats | None = None

    def get(self, need: Need) -> Array | None:
        if need == "prediction":
            return self.value
        if need == "probability" or self.decision is None:
            return self.probability
        if self.probability is None:
            return self.decision
        if need == "score" and self.decision.shape[-1] > 2:
            return np.where(np.isnan(self.probability), self.decision, self.probability)
        return np.where(np.isnan(self.decision), self.probability, self.decision)

    def at(self, index: Any) -> "Predictions":
        """The same index on the leading axes of each array."""
        probability, decision = (None if a is None else a[index] for a in (self.probability, self.decision))
        return Predictions(self.value[index], probability, decision)


def invalid_probabilities(values: Floats) -> Iterator[tuple[Bools, str]]:
    """For rows by classes: each way in which some rows are no probabilities, with those rows."""
    if values.min() < -_SLACK or values.max() > 1 + _SLACK:
        yield (np.abs(values - 0.5) > 0.5 + _SLACK).any(axis=1), "outside 0 to 1"
    n_classes = values.shape[1]
    unsummed = np.abs(values @ np.ones(n_classes) - 1) > min(0.1, _ROUNDING * n_classes)
    if unsummed.any():
        yield unsummed, "that do not add up to 1"
