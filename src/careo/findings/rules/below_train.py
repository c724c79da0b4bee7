"""On the user's own split, a model scored better on rows that it had never seen."""

import numpy as np
from scipy.special import ndtr

from careo.core.metrics import Sample
from careo.findings.context import Rule, RuleContext, comparable_scores, own_split
from careo.findings.finding import Finding, Severity
from careo.findings.wording import Wording
from careo.inference.confidence import ALPHA
from careo.store.run import Run

_RESAMPLES, _MOST_ROWS = 200, 2000


def check(context: RuleContext) -> Finding | None:
    own, metric = own_split(context.run), context.metric
    # A total over the training rows is larger only because they are more.
    if own is None or metric.traits.is_total:
        return None
    cases = {}
    for row in context.learners:
        test, train = (own.scores(metric, side)[0, own.index(row.name)] for side in ("test", "train"))
        if context.loss(test) < context.loss(train) and not context.is_perfect(train):
            cases[row.name] = {"test": test, "train": train, "chance": _chance(context, own, row.name, train - test)}
    if not cases:
        return None
    first = next(iter(cases.values()))
    severity: Severity = "warning" if first["chance"] < ALPHA else "info"
    return Finding("test-below-train", severity, list(cases), values={**first, "by_model": cases})


def _chance(context: RuleContext, own: Run, model: str, lead: float) -> float:
    """How often the luck of a split alone puts the test score ahead by at least this much."""
    metric = context.metric
    if (test := comparable_scores(context, model)) is not None:
        leads = metric.sign * (context.run.scores(metric, "train")[:, own.index(model)] - test)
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


def _sentences(words: Wording) -> list[str]:
    chance = words.values["chance"]
    shown = words.say.percent(max(chance or 0, 0.01))
    luck = [] if chance is None else [words("chance" if chance >= ALPHA else "no-chance", chance=shown)]
    return [words("found", **words.scores("test", "train")), *luck, *words.others()]


RULE = Rule("test-below-train", "scores", check, _sentences)
