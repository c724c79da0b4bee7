"""Along a family, training error keeps falling after test error has begun to rise."""

from typing import Any

import numpy as np

from careo.core.model_kinds import Ladder, ladders, start_of_overfitting
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording
from careo.inference.standings import Standing


def check(context: RuleContext) -> Finding | None:
    rows = {row.name: row for row in context.learners}
    models = [model for model in context.run.models if model.name in rows]
    found = (_overfit(context, ladder, [rows[name] for name in ladder.names]) for ladder in ladders(models, fewest=2))
    families = [family for family in found if family]
    if not families:
        return None
    overfit = list(dict.fromkeys(name for family in families for name in family["overfit"]))
    return Finding("overfitting", "warning", overfit, values={**families[0], "families": families})


def _overfit(context: RuleContext, ladder: Ladder, rungs: list[Standing]) -> dict[str, Any] | None:
    test = np.array([context.loss(row.mean) for row in rungs])
    train = np.array([context.loss(row.train) for row in rungs])
    best = rungs[int(test.argmin())]
    start = start_of_overfitting(test, train, lambda rung, _: context.is_worse(rungs[rung].name, best.name))
    if start is None or context.is_perfect(best.train):
        return None
    overfit = [row for row in rungs[start:] if context.loss(row.train) <= context.loss(best.train)]
    last = max(overfit[-1], overfit[0], key=lambda row: context.loss(row.mean))
    return {
        "parameter": ladder.parameter,
        "best": best.name,
        "last": last.name,
        "train": [best.train, last.train],
        "test": [best.mean, last.mean],
        "overfit": [row.name for row in overfit],
    }


def _sentences(words: Wording) -> list[str]:
    train, test = ([words.score(value) for value in words.values[side]] for side in ("train", "test"))
    found = words("found", train_from=train[0], train_to=train[1], test_from=test[0], test_to=test[1])
    rest = [family["best"] for family in words.values["families"][1:]]
    return [found, *([words("others", models=words.few(dict.fromkeys(rest)))] if rest else [])]


RULE = Rule("overfitting", "scores", check, _sentences)
