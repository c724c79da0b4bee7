"""Variance, the rest, and the noise floor, on real data."""

from dataclasses import dataclass

import numpy as np

from careo.analyses.bias_variance.noise_floor import Bound, noise_bounds, of_most_rows, tightest
from careo.analyses.shared.decomposition import Terms, decompose, size_and_parts
from careo.analyses.shared.losses import Loss
from careo.analyses.shared.rounds import Partitioner
from careo.analyses.shared.runner import FitLog, running
from careo.execution.experiment import Experiment

_FITS = 100


@dataclass(frozen=True, eq=False)
class Decomposed:
    log: FitLog
    loss: Loss
    rounds: int
    terms: Terms
    bounds: list[Bound]

    @property
    def ceiling(self) -> Bound:
        """The noise floor is at most this."""
        return tightest(self.bounds, self.loss.target.n_rows)

    @property
    def floor(self) -> float:
        """The noise floor is about this or more; 0 where nothing shows it."""
        general = of_most_rows(self.bounds, self.loss.target.n_rows)
        return max((float(bound.low) for bound in general if not np.isnan(bound.low)), default=0.0)


def rounds_for(loss: Loss) -> int:
    return _FITS // loss.usual_fits


def take_apart(experiment: Experiment, loss: Loss, n_train: int | None) -> Decomposed:
    rounds = experiment.plan
    partitioner = Partitioner(loss.target, rounds, experiment.seed)
    size, parts = size_and_parts(partitioner, loss, n_train)
    with running(experiment, len(rounds) * parts) as runner:
        terms = decompose(runner, partitioner, loss, size, parts)
        runner.log.require(np.isfinite(terms.loss.value))
        return Decomposed(runner.log, loss, len(rounds), terms, noise_bounds(runner, loss, rounds, terms))
