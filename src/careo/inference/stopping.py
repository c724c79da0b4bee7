"""When more splits would no longer move the means."""

import numpy as np

from careo.inference.like_splits import like_splits
from careo.store.run import Run

_NOISE_TO_ERROR = 0.2


def settled(run: Run) -> bool:
    """Whether every model's split noise is small against its standard error."""
    ranked, shared = like_splits(run, run.metric())
    repeats = run.plan.repeats
    if repeats is None or len(shared) < len(run.plan):
        return not ranked.any()
    scores = run.scores(run.metric())[:, ranked]
    means = scores.reshape(repeats[-1] + 1, -1, scores.shape[1]).mean(axis=1)
    noise = means.var(axis=0, ddof=1) / len(means)
    return bool(np.all(noise <= _NOISE_TO_ERROR**2 * scores.var(axis=0, ddof=1) * run.plan.test_to_train_ratio))
