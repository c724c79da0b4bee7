"""Error along a flexibility parameter: its minimum, and where overfitting starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from careo.analyses.shared.estimate import Estimate
from careo.core.arrays import Floats
from careo.core.candidate import ModelInfo
from careo.core.model_kinds import Ladder, ladders, start_of_overfitting


@dataclass(frozen=True, eq=False)
class UCurve:
    ladder: Ladder
    models: list[int]
    """For each rung, the model's position in the analysis."""
    best: int
    still_falling: bool
    """Whether the last rung is the best, and better than the one before beyond chance."""
    overfits: int | None
    """The first rung past the best from which test error stays higher beyond chance, while training error does not."""


def u_curves(models: Sequence[ModelInfo], test: Estimate, train: Floats) -> list[UCurve]:
    """One for each ladder among the measured models; that with the lowest minimum first."""
    position = {model.name: i for i, model in enumerate(models)}
    curves = []
    for ladder in ladders([model for model, value in zip(models, test.value, strict=True) if np.isfinite(value)]):
        rungs = [position[name] for name in ladder.names]
        best = int(test.value[rungs].argmin())
        last_gain = test[rungs[-2]] - test[rungs[-1]]
        falling = best == len(rungs) - 1 and bool(last_gain.low > 0)
        curves.append(UCurve(ladder, rungs, best, falling, _start_of_overfitting(test[rungs], train[rungs])))
    return sorted(curves, key=lambda curve: (test.value[curve.models[curve.best]], -len(curve.models)))


def _start_of_overfitting(test: Estimate, train: Floats) -> int | None:
    def is_shown_worse(rung: int, best: int) -> bool:
        # A few wild fits swell the standard error as much as the error itself, so a doubled error counts in any case.
        has_doubled = test.value[rung] > 2 * test.value[best]
        rise = test[rung] - test[best]
        return bool(rise.low > 0 or has_doubled)

    return start_of_overfitting(test.value, train, is_shown_worse)
