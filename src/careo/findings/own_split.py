"""The split that the user chose, and the random ones that it can be held against."""

import numpy as np

from careo.core.arrays import Floats
from careo.findings.evidence import Evidence
from careo.store.run import Run

_FEWEST_SPLITS = 20


def own_split(run: Run) -> Run | None:
    """The holdout, or the only split there is."""
    return run.holdout or (run if len(run.plan) == 1 else None)


def comparable_scores(evidence: Evidence, model: str) -> Floats | None:
    """The model's test scores, if there are enough splits of about the holdout's size to judge it by."""
    run = evidence.run
    if run.plan.holdout is None or run.pools(evidence.metric) is not None:
        return None
    if not 0.5 <= run.plan.test_sizes.mean() / len(run.plan.holdout.test) <= 2:
        return None
    scores = run.scores(evidence.metric)[:, run.index(model)]
    return scores if np.isfinite(scores).sum() >= _FEWEST_SPLITS else None
