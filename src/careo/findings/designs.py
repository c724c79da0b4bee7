"""The columns that a model's final step really sees."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline

from careo.core.candidate import Candidate, steps_of
from careo.core.dataset import take_rows
from careo.engines.seeding import seeded_clone
from careo.findings.evidence import Evidence
from careo.findings.follow_up import users_code

_MOST_ROWS = 2000


def design_of(evidence: Evidence, model: str) -> Any:
    """Some training rows after the model's preparation, dense or sparse; None if that fails."""
    data, seed = evidence.experiment.data, evidence.experiment.seed
    rows = evidence.run.plan.splits[0].train
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MOST_ROWS, replace=False))
    candidate = next((each for each in evidence.experiment.candidates if each.name == model), None)
    if candidate is None:
        return None
    *preparation, _ = steps_of(candidate.estimator)
    X, y = take_rows(data.X, rows), data.target.decode(data.target.y[rows])
    with users_code(seed):
        for step in preparation:
            X = seeded_clone(step, seed).fit_transform(X, y)
        return X if sparse.issparse(X) else np.asarray(X)
    return None


def ending_in(candidate: Candidate, name: str, *steps: Any) -> Candidate:
    """The candidate's own preparation, followed by these steps in place of its last."""
    *preparation, _ = steps_of(candidate.estimator)
    return Candidate(name, make_pipeline(*preparation, *steps))
