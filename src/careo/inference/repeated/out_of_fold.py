"""The test predictions of a run: the weight of each in a mean score, and the rows that several splits test."""

from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Floats
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.metrics.of_rankings import ranks_within_fits
from careo.core.predictions import Predictions
from careo.store.run import Run

_PREDICTIONS_TO_MEASURE_INSTABILITY = 60_000
_LEAST_SHARE_RETESTED = 0.3


class OutOfFold:
    """The part that each test prediction plays in a mean score."""

    def __init__(self, run: Run, metric: Metric) -> None:
        self.run, self.metric = run, metric
        self.is_pooled = run.pools(metric) is not None
        plan, weights = run.plan, run.target.weights
        self.rows = plan.test_rows.astype(np.intp)
        totals = plan.test_sizes if weights is None else np.add.reduceat(weights[self.rows], plan.offsets[:-1])
        per_split = np.full(len(plan), 1 / totals.sum()) if self.is_pooled else 1 / (len(plan) * totals)
        fits = plan.split_of_prediction if metric.traits.ranks else None
        self.sample = Sample(run.target, self.rows, np.repeat(per_split, plan.test_sizes), fits)
        self.test_weights, self.scored_weight = totals, run.scored_weight(metric)

    @cached_property
    def row_shares(self) -> Array:
        return np.bincount(self.rows, self.sample.weights, self.run.target.n_rows)

    @cached_property
    def times_tested(self) -> Array:
        return np.bincount(self.rows, minlength=self.run.target.n_rows)

    @cached_property
    def n_rows(self) -> float:
        """How many rows of equal weight the test sets amount to."""
        return 1 / float(self.row_shares @ self.row_shares)

    @cached_property
    def overlap(self) -> float:
        """The share of its rows that one test set has in common with any of them, itself included, on average."""
        each = self.sample.weights
        return float(self.row_shares @ self.row_shares / (len(self.run.plan) * (each @ each)))

    @cached_property
    def unweighted(self) -> Sample:
        return Sample(self.run.target, self.rows, np.ones(len(self.rows)))

    def matched_to_splits(self, influence: Floats, scores: Floats) -> Floats:
        """The influences, shifted so that each split's add up to what its score adds to the mean.

        A pair of ranked rows counts in the influence of both. A group that holds both would count it twice.
        """
        split, weights = self.run.plan.split_of_prediction, self.sample.weights
        excess = np.bincount(split, influence) - (scores - scores.mean()) / len(scores)
        return influence - weights * (excess / np.bincount(split, weights))[split]

    def poolable(self, predictions: Predictions) -> Predictions:
        """The predictions in a form in which those of different fits can be scored together."""
        scores = predictions.get(self.metric.needs)
        if not self.metric.traits.ranks or scores is None:
            return predictions
        ranks = ranks_within_fits(self.sample, scores)
        if self.run.target.n_classes > 2 and not isinstance(self.metric, BuiltInMetric):
            ranks /= ranks.sum(axis=1, keepdims=True)  # A user's function may insist on probabilities.
        return Predictions(predictions.value, ranks)

    def score(self, sample: Sample, predictions: Predictions) -> float:
        try:
            return self.metric.score_at_size(sample, predictions, self.scored_weight)
        except InputError:
            # The user's function served the real test sets; these rows are a choice of ours.
            return np.nan


class Retests:
    """Rows that several splits test show how much a loss depends on the training set."""

    def __init__(self, tested: OutOfFold) -> None:
        plan, weights = tested.run.plan, tested.sample.weights
        chosen = weights > 0
        if len(weights) > _PREDICTIONS_TO_MEASURE_INSTABILITY:
            drawn = np.random.default_rng(0).random(plan.n_rows) < _PREDICTIONS_TO_MEASURE_INSTABILITY / len(weights)
            chosen &= drawn[tested.rows]
        self._at = slice(None) if chosen.all() else np.flatnonzero(chosen)
        distinct, self._rows = np.unique(tested.rows[self._at], return_inverse=True)
        self._weights = weights[self._at]
        self._share_of_row = self._weights / np.bincount(self._rows, self._weights)[self._rows]
        retested = 1 - len(distinct) / max(len(self._rows), 1)
        self.are_enough = retested > _LEAST_SHARE_RETESTED
        if self.are_enough:
            # Two training sets differ in only a few of their rows: scale up to sets that share none.
            self._scale = np.sqrt(len(plan) * plan.train_sizes.mean() / plan.n_rows / self._weights.sum() / retested)

    def deviations(self, influence: Floats) -> Floats:
        """Of each prediction's influence from its row's mean. Their sum of squares is the variance from refitting."""
        own = influence[self._at]
        return (own - np.bincount(self._rows, own)[self._rows] * self._share_of_row) * self._scale
