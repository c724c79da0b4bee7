"""The corrected resampled t-test (Nadeau and Bengio, 2003), and its Bayesian reading (Benavoli et al., 2017)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from careo.core.arrays import Floats
from careo.core.reprs import short_repr
from careo.core.splits import SplitPlan


@dataclass(frozen=True)
class Posterior:
    """How probable it is that the first of two models is worse, as good, or better.

    Attributes
    ----------
    worse, equivalent, better : float
        The probabilities that it is worse by more than the margin, within it, and better by more. They add up to 1.
    """

    worse: float
    equivalent: float
    better: float

    def __repr__(self) -> str:
        return short_repr(self)


def corrected_error(scores: Floats, plan: SplitPlan) -> float:
    # The second term does not shrink with more splits: only more rows can buy that precision.
    return float(np.sqrt(scores.var(ddof=1) * (1 / len(scores) + plan.test_to_train_ratio)))


def posterior(gains: Floats, plan: SplitPlan, margin: float) -> Posterior:
    """`gains` are positive where the first model is better. The posterior of their mean is Student's t."""
    ends, error = np.array([-margin, margin]) - gains.mean(), corrected_error(gains, plan)
    if not error:
        return Posterior(float(ends[0] > 0), float(ends[0] <= 0 <= ends[1]), float(ends[1] < 0))
    below, within = stdtr(len(gains) - 1, ends / error).tolist()
    return Posterior(below, within - below, 1 - within)
