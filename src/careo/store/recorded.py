"""A user's own metric, as a stored run gives it back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from careo.core.arrays import Bools, Floats
from careo.core.errors import InputError
from careo.core.metrics import OwnMetric, Sample
from careo.core.predictions import Predictions


@dataclass(frozen=True)
class RecordedMetric(OwnMetric):
    """Code is never stored, so it has its scores and can make no others."""

    function: Callable[..., Any] = field(default=NotImplementedError, repr=False)
    scores: Mapping[str, Mapping[int, float]] = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    """Test scores by model and split number."""

    def score(self, sample: Sample, predictions: Predictions, where: Bools | bool = True) -> Floats:
        raise self.unavailable()

    def unavailable(self) -> InputError:
        return InputError(
            f'a stored run has the scores of your metric "{self.name}", but not its function. Call careo.compare '
            "with that metric and this folder as its store: nothing is fitted twice."
        )
