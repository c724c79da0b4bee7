"""A score that rests on a handful of rows."""

import numpy as np

from careo.core.metrics import BuiltInMetric
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording

_FEW = 10


def check(context: RuleContext) -> Finding | None:
    run, target, metric = context.opening, context.run.target, context.metric
    if target.classes is None:
        return None
    tested = np.bincount(context.run.plan.test_rows, minlength=target.n_rows) > 0
    errors = {}
    for row in context.learners:
        wrong = run.predictions(row.name).value != target.y[run.plan.test_rows]
        if np.count_nonzero(wrong) >= _FEW * len(run.plan) and run.completed[:, run.index(row.name)].all():
            break
        rates, seen = context.row_means(row.name, wrong.astype(np.float64))
        if not seen.any() or (count := rates[seen].mean() * tested.sum()) >= _FEW:
            break
        errors[row.name] = count
    if errors:
        values = {"case": "errors", "errors": next(iter(errors.values())), "rows": tested.sum(), "by_model": errors}
        return Finding("few-errors", "warning", list(errors), values=values)
    sizes = np.bincount(target.y[tested], minlength=target.n_classes)
    if rare := {str(target.classes[i]): sizes[i] for i in np.argsort(sizes, kind="stable") if sizes[i] < _FEW}:
        # Among many classes, a rare one hardly moves a metric that counts rows.
        matters = target.n_classes == 2 or not (isinstance(metric, BuiltInMetric) and metric.is_mean)
        return Finding("few-errors", "warning" if matters else "info", values={"case": "class", "classes": rare})
    return None


def _sentences(words: Wording) -> list[str]:
    if words.values["case"] == "class":
        sizes = [f"{label} ({size})" for label, size in words.values["classes"].items()]
        return [words("found", classes=words.few(sizes), count=len(sizes))]
    errors = round(words.values["errors"])
    return [words("found" if words.values["errors"] else "none", count=max(errors, 1)), *words.others()]


RULE = Rule("few-errors", "predictions", check, _sentences)
