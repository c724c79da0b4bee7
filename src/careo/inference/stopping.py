"""When more splits would no longer move the means."""

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.inference.evidence import evidence
from careo.inference.like_splits import like_splits
from careo.store.run import Run

_NOISE_TO_ERROR = 0.2


def settled(run: Run) -> bool:
    """Whether every model's split noise is small against its standard error."""
    metric, repeats = run.metric(), run.plan.repeats
    ranked, shared = like_splits(run, metric)
    if repeats is None or len(np.unique(repeats[shared])) < 2 or not ranked.any():
        return not ranked.any()
    scores = run.scores(metric)[shared][:, ranked]
    noise = split_noise(scores, repeats[shared])
    if run.pools(metric) is None:
        # The textbook variance: a little below that of the verdict, and known without reading a prediction.
        variance = scores.var(axis=0, ddof=1) * run.plan.test_to_train_ratio
    else:
        found = evidence(run, metric)
        if found.covariance is None:
            return True
        variance = found.covariance.diagonal()[[found.names.index(run.names[i]) for i in np.flatnonzero(ranked)]]
    return bool(np.all(noise <= _NOISE_TO_ERROR**2 * variance + (1e-12 * scores[0]) ** 2))


def split_noise(scores: Floats, rounds: Ints) -> Floats:
    """The variance that other splits of the same rows would give each column's mean. Rounds are independent."""
    _, starts, sizes = np.unique(rounds, return_index=True, return_counts=True)
    means = np.add.reduceat(scores, starts, axis=0) / sizes[:, None]
    return means.var(axis=0, ddof=1) / len(means)
