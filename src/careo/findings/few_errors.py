"""A score that rests on a handful of rows."""

import numpy as np

from careo.core.metrics import BuiltInMetric
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding

_FEW = 10


def check(evidence: Evidence) -> Finding | None:
    run, target, metric = evidence.opening, evidence.run.target, evidence.metric
    if target.classes is None:
        return None
    tested = np.bincount(evidence.run.plan.test_rows, minlength=target.n_rows) > 0
    errors = {}
    for row in evidence.learners:
        wrong = run.predictions(row.name).value != target.y[run.plan.test_rows]
        if np.count_nonzero(wrong) >= _FEW * len(run.plan) and run.completed[:, run.index(row.name)].all():
            break
        rates, seen = evidence.row_means(row.name, wrong.astype(np.float64))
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
