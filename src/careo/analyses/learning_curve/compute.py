"""Loss, variance and the rest against the number of training rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from careo.analyses.shared.decomposition import Terms, decompose
from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.losses import Loss
from careo.analyses.shared.rounds import Partitioner
from careo.analyses.shared.runner import FitLog, running
from careo.core.errors import InputError, whole_number
from careo.execution.experiment import Experiment

Outlook: TypeAlias = Literal["helps", "little", "undecided"]

ROUNDS = 20
_DIVISORS = (20, 10, 5, 2, 1)
_FEWEST_ROWS = 10
_MOST_PARTS = 5
# As shares of the loss: a gain worth having, and one that must be ruled out to call the curve flat.
_WORTHWHILE, _LARGE = 0.02, 0.05


@dataclass(frozen=True, eq=False)
class Learned:
    log: FitLog
    loss: Loss
    rounds: int
    steps: list[Terms]
    """By increasing size."""

    @property
    def earlier(self) -> Terms:
        """The step nearest to half of the last one's size."""
        return min(self.steps[:-1], key=lambda step: abs(np.log(2 * step.n_train / self.steps[-1].n_train)))

    @property
    def gain(self) -> Estimate:
        """How much the loss fell from `earlier` to the last step."""
        return self.earlier.loss - self.steps[-1].loss

    def outlook(self, model: int) -> Outlook:
        """Learning curves flatten, so the next doubling of the rows seldom gains more than the last did."""
        gain, loss = self.gain[model], self.steps[-1].loss.value[model]
        if loss <= self.loss.rounding:
            return "little"
        if gain.low > 0 and gain.value > _WORTHWHILE * loss:
            return "helps"
        return "little" if gain.value <= _WORTHWHILE * loss and gain.high <= _LARGE * loss else "undecided"


def learn(experiment: Experiment, loss: Loss, sizes: Any) -> Learned:
    rounds = experiment.plan
    partitioner = Partitioner(loss.target, rounds, experiment.seed)
    parts = {}
    for size in _usual_sizes(partitioner) if sizes is None else _given_sizes(partitioner, sizes):
        parts[size] = min(partitioner.largest // size, _MOST_PARTS)
    if len(parts) < 2:
        raise InputError(
            f"a learning curve needs at least two different sizes. Use more {partitioner.noun} or more sizes."
        )
    with running(experiment, len(rounds) * sum(parts.values())) as runner:
        steps = [decompose(runner, partitioner, loss, size, count) for size, count in parts.items()]
    runner.log.require(np.isfinite(steps[-1].loss.value))
    return Learned(runner.log, loss, len(rounds), steps)


def _usual_sizes(partitioner: Partitioner) -> list[int]:
    sizes = {partitioner.largest // divisor for divisor in _DIVISORS}
    enough = {size for size in sizes if size * partitioner.rows_in_a_unit >= _FEWEST_ROWS}
    return sorted((enough | {partitioner.largest // 2, partitioner.largest}) - {0})


def _given_sizes(partitioner: Partitioner, sizes: Any) -> list[int]:
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        raise InputError(f"sizes is a list of numbers of rows; got {sizes!r}.")
    units = sorted({partitioner.size_for(whole_number(size, "each size", 1)) for size in sizes})
    if units and units[-1] > partitioner.largest:
        most = int(partitioner.largest * partitioner.rows_in_a_unit)
        raise InputError(f"some rows are held out for testing, so the largest size is {most} here. Use smaller sizes.")
    return units
