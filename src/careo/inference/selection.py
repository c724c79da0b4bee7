"""Choosing a model: what the choice does to its score, and the one-standard-error rule."""

from collections.abc import Sequence

import numpy as np

from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.threads import one_native_thread
from careo.inference.evidence import evidence, evidence_on
from careo.inference.evidence_kinds import Evidence
from careo.inference.multiplicity import normal_draws
from careo.store.run import Run

_DRAWS = 2000


@one_native_thread()
def corrected_winner(found: Evidence) -> float:
    """The score to expect of the leader, allowing for the luck that helped it lead. NaN without intervals.

    Choosing on a bootstrap sample and scoring on the rows left out (Tsamardinos et al., 2018), in its
    normal limit: choose on the means plus noise, and score on the means minus the same noise.
    """
    metric, covariance = found.metric, found.covariance
    if covariance is None or not np.isfinite(covariance).all():
        return np.nan
    # A rival that varies far more than the leader owes that to a few huge losses, which never make it the winner.
    sizes = np.sqrt(covariance.diagonal())
    noise = normal_draws(covariance, _DRAWS) * np.minimum(1, 2 * sizes[0] / np.where(sizes > 0, sizes, 1))
    # In opposite pairs, so that a clear leader keeps exactly its score.
    noise, losses = np.vstack([noise, -noise]), metric.sign * found.means
    chosen = (losses + noise).argmin(axis=1)
    corrected = metric.sign * (losses[chosen] - noise[np.arange(len(noise)), chosen]).mean()
    leader = found.score(0)
    return float(np.clip(corrected, leader.low, leader.high))


def one_standard_error(run: Run, metric: Metric, simplest_first: Sequence[str]) -> str:
    """The first model within one standard error of the best of these (Breiman et al., 1984).

    The standard error is the customary one: that of the best model's scores over the folds of one round.
    """
    ranked = set(evidence(run, metric).names)
    names = [name for name in simplest_first if run.names[run.index(name)] in ranked]
    found = evidence_on(run, metric, names)
    if found is None or not names or len(found.scores) < 2 or found.method == "fixed_test":
        raise InputError("the one-standard-error rule needs models with scores on at least 2 test sets.")
    best, plan = min(map(found.names.index, names)), found.run.plan
    if found.run.pools(metric) is None:
        folds = min(len(plan), plan.n_rows / plan.test_sizes.mean())
        error = found.scores[:, best].std(ddof=1) / np.sqrt(folds)
    else:
        error = 0.0 if found.covariance is None else np.sqrt(found.covariance[best, best])
    behind = metric.sign * (found.means - found.means[best])
    return next(name for name in names if behind[found.names.index(name)] <= error)
