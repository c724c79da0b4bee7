"""What a model says about rows."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from careo.core.arrays import Array, Floats

Need: TypeAlias = Literal["prediction", "probability", "score"]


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
        return np.where(np.isnan(self.decision), self.probability, self.decision)

    def at(self, index: Any) -> "Predictions":
        """The same index on the leading axes of each array."""
        probability, decision = (None if a is None else a[index] for a in (self.probability, self.decision))
        return Predictions(self.value[index], probability, decision)
