"""Where classifiers go wrong."""

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.store.run import Run


def confusion(run: Run, model: str, most_classes: int) -> tuple[Ints, Floats]:
    """The classes most involved in mistakes, and the share of each one's rows that was predicted as each."""
    target, rows = run.target, run.plan.test_rows
    truth, predicted = target.y[rows], run.predictions(model).value
    weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
    wrong = weights * (truth != predicted)
    involved = np.bincount(truth, wrong, target.n_classes) + np.bincount(predicted, wrong, target.n_classes)
    shown = np.sort(np.argsort(-involved, kind="stable")[:most_classes])
    side = len(shown) + 1
    place = np.full(target.n_classes, len(shown))
    place[shown] = np.arange(len(shown))
    counts = np.bincount(place[truth] * side + place[predicted], weights, side**2).reshape(side, side)[:-1]
    with np.errstate(invalid="ignore"):
        return shown, counts[:, :-1] / counts.sum(axis=1, keepdims=True)


def hard_rows(run: Run, models: list[str]) -> tuple[Ints, Floats]:
    """Rows that each model gets wrong in most of their tests, worst first, with the share of wrong predictions."""
    rows, n = run.plan.test_rows, run.target.n_rows
    truth, tests = run.target.y[rows], np.bincount(rows, minlength=n)
    hard, total = tests > 0, np.zeros(n)
    for model in models:
        wrong = np.bincount(rows[run.predictions(model).value != truth], minlength=n)
        hard, total = hard & (2 * wrong > tests), total + wrong
    found = np.flatnonzero(hard)
    shares = total[found] / (tests[found] * len(models))
    order = np.lexsort((found, -tests[found], -shares))
    return found[order], shares[order]
