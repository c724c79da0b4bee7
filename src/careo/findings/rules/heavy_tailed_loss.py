"""A few rows carry much of the loss."""

import math

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.metrics import BuiltInMetric, Sample
from careo.core.metrics.metric import Formula
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording

_WORST = 0.01
_MUCH = 1 / 3
# With normal errors the worst 1% of rows carry 8.5 times their share, and by chance up to about twice that.
_TIMES_THEIR_SHARE = 17
_MOST_MODELS, _MOST_PREDICTIONS = 10, 1_000_000


def check(context: RuleContext) -> Finding | None:
    metric = context.metric
    if not isinstance(metric, BuiltInMetric) or metric.unbounded_loss is None:
        return None
    # Sampling rows would miss the few that matter, so a large run has fewer models looked at instead.
    most = int(np.clip(_MOST_PREDICTIONS // context.opening.plan.offsets[-1], 1, _MOST_MODELS))
    cases = {}
    for row in [row for row in context.learners if row.best and not context.is_perfect(row.mean)][:most]:
        rows, losses = _row_losses(context, row.name, metric.unbounded_loss)
        count = math.ceil(_WORST * len(rows))
        if not losses.any():
            continue
        worst = np.argpartition(-losses, count - 1)[:count]
        if (share := losses[worst].sum() / losses.sum()) > _bound(count, len(rows)):
            named = context.run.target.row_ids[rows[worst[np.argsort(-losses[worst])[:5]]]]
            cases[row.name] = {"share": share, "count": count, "of": len(rows), "rows": named}
    if not cases:
        return None
    values = {**next(iter(cases.values())), "by_model": cases}
    return Finding("heavy-tailed-loss", "warning", list(cases), values=values)


def _bound(count: int, rows: int) -> float:
    return max(_MUCH, _TIMES_THEIR_SHARE * count / rows)


def _row_losses(context: RuleContext, model: str, loss: Formula) -> tuple[Ints, Floats]:
    run, metric = context.opening, context.metric
    sample = Sample(run.target, run.plan.test_rows, np.ones(len(run.plan.test_rows)))
    predicted = run.predictions(model).get(metric.needs)
    if predicted is None:
        return np.zeros(0, dtype=int), np.zeros(0)
    losses, seen = context.row_means(model, loss(sample, predicted) * sample.weights)
    return np.flatnonzero(seen), losses[seen]


def _sentences(words: Wording) -> list[str]:
    values = words.values
    rows = words.say.listing(map(str, values["rows"]))
    return [words("found", count=values["count"], share=words.say.percent(values["share"]), rows=rows), *words.others()]


RULE = Rule("heavy-tailed-loss", "predictions", check, _sentences)
