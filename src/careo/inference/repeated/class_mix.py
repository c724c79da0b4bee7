"""The handicap that a model gets from the class mix of its training rows.

Holding out rows of one class leaves fewer of them to train on, so a model that leans on the mix is wrong on just those
rows. Under leave-one-out with equal classes, the commonest-class guess is always wrong, and noise would beat it.
"""

from dataclasses import replace
from typing import Self

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics import Metric, Sample
from careo.core.predictions import Predictions
from careo.store.run import Run

_MOST_CLASSES = 30
_NEGLIGIBLE_SHARE = 0.002
# A user's metric takes rows, so a table of true by predicted class is written out as this many.
_ROWS_IN_A_TABLE = 20_000


class ClassMix:
    """Splits' class mixes, for a metric of predicted labels."""

    def __init__(self, run: Run, metric: Metric) -> None:
        self._run, self._metric = run, metric
        rows, weights = run.plan.test_rows, run.target.weights
        self._split, self._y = run.plan.split_of_prediction, run.target.y[rows]
        self._weights = None if weights is None else weights[rows]
        true = self._by_split(self._y)
        mixes = true / np.maximum(true.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        self._departures = mixes - true.sum(axis=0) / true.sum()

    @classmethod
    def of(cls, run: Run, metric: Metric) -> Self | None:
        """None where there can be no handicap."""
        if metric.needs != "prediction" or not 2 <= run.target.n_classes <= _MOST_CLASSES:
            return None
        mix = cls(run, metric)
        return mix if np.abs(mix._departures).max() > _NEGLIGIBLE_SHARE else None

    def bias(self, predictions: Predictions) -> float:
        """What the score owes to naming a class less often in the very splits that test more of it."""
        between_splits = self._departures.T @ self._by_split(predictions.value)
        if np.trace(between_splits) > -_NEGLIGIBLE_SHARE:
            return 0.0
        confusion = self._shares(self._y, self._run.target.n_classes, predictions.value)
        try:
            return float(np.nan_to_num(self._score(confusion) - self._score(confusion - between_splits)))
        except InputError:  # The user's function served the real test sets; these rows are a choice of ours.
            return 0.0

    def _by_split(self, classes: Ints) -> Floats:
        return self._shares(self._split, len(self._run.plan), classes)

    def _shares(self, lines: Ints, n_lines: int, classes: Ints) -> Floats:
        """Lines by classes: the share of all predictions in each cell."""
        n_classes = self._run.target.n_classes
        cells = np.bincount(lines.astype(np.intp) * n_classes + classes, self._weights, n_lines * n_classes)
        return cells.reshape(n_lines, n_classes) / cells.sum()

    def _score(self, confusion: Floats) -> float:
        target = self._run.target
        true, predicted = np.indices(confusion.shape).reshape(2, -1)
        counts = np.maximum(confusion.ravel() * _ROWS_IN_A_TABLE, 0).round()
        weights = None if target.weights is None else np.ones(target.n_classes)
        one_row_a_class = replace(target, y=np.arange(target.n_classes), weights=weights)
        size = self._run.scored_weight(self._metric)
        return self._metric.score_at_size(Sample(one_row_a_class, true, counts), Predictions(predicted), size)
