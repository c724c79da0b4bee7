"""On the user's own split, a model scored better on rows that it had never seen."""

import numpy as np
from scipy.special import ndtr

from careo.core.metrics import Sample
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding, Severity
from careo.findings.own_split import comparable_scores, own_split
from careo.store.run import Run

_UNLIKELY = 0.05
_RESAMPLES, _MOST_ROWS = 200, 2000


def check(evidence: Evidence) -> Finding | None:
    own, metric = own_split(evidence.run), evidence.metric
    # A total over the training rows is larger only because they are more.
    if own is None or metric.traits.is_total:
        return None
    cases = {}
    for row in evidence.learners:
        test, train = (own.scores(metric, side)[0, own.index(row.name)] for side in ("test", "train"))
        if evidence.loss(test) < evidence.loss(train) and not evidence.is_perfect(train):
            cases[row.name] = {"test": test, "train": train, "chance": _chance(evidence, own, row.name, train - test)}
    if not cases:
        return None
    first = next(iter(cases.values()))
    severity: Severity = "warning" if first["chance"] < _UNLIKELY else "info"
    return Finding("test-below-train", severity, list(cases), values={**first, "by_model": cases})


def _chance(evidence: Evidence, own: Run, model: str, lead: float) -> float:
    """How often the luck of a split alone puts the test score ahead by at least this much."""
    metric = evidence.metric
    if (test := comparable_scores(evidence, model)) is not None:
        leads = metric.sign * (evidence.run.scores(metric, "train")[:, own.index(model)] - test)
        leads = leads[np.isfinite(leads)]
        return (1 + np.sum(leads >= abs(lead) * (1 - 1e-9))) / (1 + len(leads))
    # With no other splits to count, both sides are taken for samples of rows that are equally hard.
    split = own.plan.splits[0]
    size = min(len(split.test), _MOST_ROWS)
    picks = np.random.default_rng(0).integers(len(split.test), size=(_RESAMPLES, size))
    sample = Sample(own.target, split.test[picks], np.ones(picks.shape))
    scores = metric.score(sample, own.predictions(model).at(picks))
    scores = scores[np.isfinite(scores)]
    variance = scores.var() * size * (1 / len(split.test) + 1 / split.n_train) if len(scores) else 0
    return ndtr(-abs(lead) / np.sqrt(variance)) if variance > 0 else np.nan
