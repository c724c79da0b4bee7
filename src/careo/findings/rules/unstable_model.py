"""A model's predictions depend much on which rows it happened to be trained on."""

from typing import Any

import numpy as np

from careo.core.arrays import Ints
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording

# Training sets that overlap show only a part of a model's variance, so this much is already a lot.
_SHARE_OF_ERROR = 0.25
_FEWEST_CHANGES = 0.05
_FEWEST_ROWS = 20
_MOST_MODELS = 30


def check(context: RuleContext) -> Finding | None:
    run = context.opening
    if len(run.plan) == 1 or np.bincount(run.plan.test_rows).max() < 2:
        return None
    order = np.argsort(run.plan.test_rows, kind="stable")
    cases = {}
    for row in context.learners[:_MOST_MODELS]:
        if not context.is_perfect(row.mean) and (case := _instability(context, row.name, order)):
            cases[row.name] = case
    if not cases:
        return None
    contends = any(row.best and row.name in cases for row in context.learners)
    values: dict[str, Any] = {"case": run.target.task, **next(iter(cases.values())), "by_model": cases}
    steadier = [row for row in context.learners[:_MOST_MODELS] if row.name not in cases]
    first = next(row for row in context.learners if row.name in cases)
    if steadier and context.loss(steadier[0].mean) <= context.loss(first.mean):
        values |= {"advice": "switch", "steadier": steadier[0].name}
    elif len(context.learners) > 1:
        values["advice"] = "keep"
    return Finding("unstable-model", "warning" if contends else "info", list(cases), values=values)


def _instability(context: RuleContext, model: str, order: Ints) -> dict[str, float] | None:
    """Compares pairs of predictions for one row, made from different training sets."""
    run = context.opening
    order = order[np.repeat(run.completed[:, run.index(model)], run.plan.test_sizes)[order]]
    rows, predicted = run.plan.test_rows[order], run.predictions(model).value[order]
    again = rows[1:] == rows[:-1]
    if again.sum() < _FEWEST_ROWS:
        return None
    first, second, truth = predicted[:-1][again], predicted[1:][again], run.target.y[rows[1:][again]]
    if run.target.classes is None:
        changes, error = np.mean(np.square(first - second)), np.mean(np.square(second - truth))
        notable = changes > _FEWEST_CHANGES * truth.var()
    else:
        changes, error = np.mean(first != second), np.mean(second != truth)
        notable = changes > _FEWEST_CHANGES
    # Half the expected squared difference of two fits is the variance of one.
    if not notable or changes / 2 < _SHARE_OF_ERROR * error:
        return None
    return {"changes": changes if run.target.classes is not None else np.sqrt(changes), "share": changes / 2 / error}


def _sentences(words: Wording) -> list[str]:
    changes, say = words.values["changes"], words.say
    shown = say.percent(changes) if words.values["case"] == "classification" else say.number(changes)
    return [words("found", changes=shown, share=say.percent(min(words.values["share"], 1))), *words.others()]


RULE = Rule("unstable-model", "predictions", check, _sentences)
