"""How much the mean scores would move with fresh data, as far as the rows and the splits of one run show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.metrics.of_rankings import ranks_within_fits
from careo.core.predictions import Predictions
from careo.core.threads import in_threads, threads_for
from careo.inference.repeated.class_mix import ClassMix
from careo.inference.units import Dependence, bundled
from careo.store.run import Run

_JACKKNIFE_BLOCKS = 30
_ROWS_TO_MEASURE_INSTABILITY = 20_000
# Where it cannot be measured, instability is taken to be that of one nearest neighbour.
_INSTABILITY_OF_ROWS, _INSTABILITY_OF_CLUSTERS = 1.2, 1.6
# From here on a block is large enough to be scored alone, which takes one pass over the predictions.
_ROWS_TO_SCORE_BLOCKS_ALONE = 60_000


@dataclass(frozen=True, eq=False)
class Spread:
    """Arrays run over models, matrices over models by models."""

    means: Floats
    pooled: Floats
    """A second estimate, free of the bias that small test sets give some scores; else the means."""
    by_units: Floats
    """Covariance of the means, from what each independent unit contributes as test data."""
    unit_freedom: float
    by_splits: Floats
    """The same covariance, from how the scores vary between splits. Zero where scores are pooled."""
    split_freedom: float
    instability: Floats
    """How much a row's loss varies with the training set, against how much it varies between rows."""
    timidity: Floats
    """1 for a classifier that never names the rarest class, 0 if it does so as often as that class occurs."""
    kurtosis: Floats
    """Excess kurtosis of each mean: near 1 if one unit holds all its variance, near 0 if many share it."""
    n_rows: float
    """How many rows the test sets amount to."""
    rarest_share: float
    """Of the rarest class among those rows, times the number of classes: 1 if they are balanced."""
    by_splits_alone: Floats
    """1 where a user's metric, such as a maximum, cannot be traced to units; `by_units` then repeats `by_splits`."""


class Weighing:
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
    def overlap(self) -> float:
        """The share of its rows that one test set has in common with any of them, itself included, on average."""
        each = self.sample.weights
        return float(self.row_shares @ self.row_shares / (len(self.run.plan) * (each @ each)))

    @cached_property
    def unweighted(self) -> Sample:
        return Sample(self.run.target, self.rows, np.ones(len(self.rows)))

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


class _Partition:
    """One division of the rows into independent units."""

    def __init__(self, weighing: Weighing, units: Ints) -> None:
        self.of_predictions = units[weighing.rows]
        self.shares: Array = np.bincount(units, weighing.row_shares)[: self.of_predictions.max() + 1]
        self.count = max(1 / float(self.shares @ self.shares), 2)

    def covariance(self, totals: Floats) -> Floats:
        """`totals` is models by units: what each unit adds to the error of each mean."""
        return totals @ totals.T * self.count / (self.count - 1)

    def kurtosis(self, totals: Floats) -> Floats:
        squares = np.square(totals)
        shares = squares / np.maximum(squares.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.vecdot(shares, shares) - 3 / self.count


class _Retests:
    """Rows that several splits test show how much a loss depends on the training set."""

    def __init__(self, weighing: Weighing) -> None:
        plan, weights = weighing.run.plan, weighing.sample.weights
        chosen = weights > 0
        if plan.n_rows > _ROWS_TO_MEASURE_INSTABILITY:
            drawn = np.random.default_rng(0).random(plan.n_rows) < _ROWS_TO_MEASURE_INSTABILITY / plan.n_rows
            chosen &= drawn[weighing.rows]
        self._at = slice(None) if chosen.all() else np.flatnonzero(chosen)
        self._rows, self._weights = weighing.rows[self._at], weights[self._at]
        if plan.n_rows > _ROWS_TO_MEASURE_INSTABILITY:
            self._rows = np.unique(self._rows, return_inverse=True)[1]
        shares = np.bincount(self._rows, self._weights)
        self._inverse_shares = 1 / np.where(shares > 0, shares, 1)
        retested = 1 - np.count_nonzero(shares) / max(len(self._rows), 1)
        # Two training sets differ in only a few of their rows: scale up to sets that share none.
        self._scale = (
            len(plan) * plan.train_sizes.mean() / plan.n_rows / self._weights.sum() / retested
            if retested > 0.3
            else np.nan
        )

    def variance(self, influence: Floats) -> float:
        own = influence[self._at]
        residuals = own - (np.bincount(self._rows, own) * self._inverse_shares)[self._rows] * self._weights
        return float(residuals @ residuals * self._scale)


def spread_of(run: Run, metric: Metric, names: Sequence[str], dependence: Dependence) -> Spread:
    """For models that completed every split of the run. Holds the predictions of two models at most.

    No model's figures depend on which others are named.
    """
    weighing, built_in = Weighing(run, metric), isinstance(metric, BuiltInMetric)
    scores = run.scores(metric)[:, [run.index(name) for name in names]]
    partitions = [_Partition(weighing, u if built_in else bundled(u, _JACKKNIFE_BLOCKS)) for u in dependence.units]
    retests = _Retests(weighing) if built_in and dependence.kind == "rows" else None
    trusts_pooled = dependence.kind == "rows" or metric.traits.ranks
    wants_pooled = not built_in or (trusts_pooled and _biased_by_small_test_sets(weighing))
    class_mix = None if "time" in dependence.kind else ClassMix.of(run, metric)

    def read(name: str) -> tuple[list[Array], tuple[float, ...]]:
        predictions, by_training = run.predictions(name), np.nan
        poolable = weighing.poolable(predictions) if wants_pooled else predictions
        if isinstance(metric, BuiltInMetric):
            influence = metric.influence(weighing.sample, predictions)
            totals: list[Array] = [np.bincount(each.of_predictions, influence) for each in partitions]
            by_training = retests.variance(influence) if retests else np.nan
        else:
            totals = [_jackknife(weighing, poolable, each.of_predictions, each.shares) for each in partitions]
        pooled = weighing.score(weighing.unweighted, poolable) if wants_pooled else np.nan
        bias = class_mix.bias(predictions) if class_mix else 0.0
        return totals, (by_training, pooled, bias, _timidity(weighing, predictions))

    readings = list(in_threads(read, names, threads_for(len(weighing.rows)) if built_in else 1))
    totals = [np.array(each) for each in zip(*(own for own, _ in readings), strict=True)]
    by_training, pooled, class_mix_bias, timidity = np.array([figures for _, figures in readings]).T
    by_units = np.sum([each.covariance(own) for each, own in zip(partitions, totals, strict=True)], axis=0)

    means = scores.mean(axis=0)
    if metric.traits.is_total and not weighing.is_pooled:
        # A larger test set has a larger total, which says nothing about the model.
        scores = scores * (weighing.scored_weight / weighing.test_weights)[:, None]
    by_splits = _by_splits(weighing, scores)
    by_splits_alone = np.zeros(len(names), dtype=bool)
    if not built_in:
        by_splits_alone = ~_holds_when_pooled(weighing, scores, pooled, by_units.diagonal())
        either = np.logical_or.outer(by_splits_alone, by_splits_alone)
        by_units = np.where(either, np.nan if weighing.is_pooled else by_splits, by_units)

    assumed = _INSTABILITY_OF_ROWS if dependence.kind == "rows" else _INSTABILITY_OF_CLUSTERS
    instability = by_training / np.maximum(by_units.diagonal(), np.finfo(float).tiny ** 0.5)
    if built_in and weighing.is_pooled and metric.traits.bounds[0] < 0:
        # In R², the two sums of squares cancel in a row's part as test data, but not in its part as training data.
        instability = np.fmax(instability, assumed)
    return Spread(
        means=means,
        pooled=np.where(np.isfinite(pooled) & trusts_pooled & ~by_splits_alone, pooled, means) - class_mix_bias,
        by_units=by_units,
        unit_freedom=min(each.count for each in partitions) - 1,
        by_splits=by_splits,
        split_freedom=len(scores) - 1,
        instability=np.nan_to_num(instability, nan=assumed),
        timidity=timidity,
        kurtosis=np.where(by_splits_alone, 0, partitions[0].kurtosis(totals[0])),
        n_rows=1 / float(weighing.row_shares @ weighing.row_shares),
        rarest_share=_rarest_share(weighing),
        by_splits_alone=by_splits_alone.astype(float),
    )


def _by_splits(weighing: Weighing, scores: Floats) -> Floats:
    """For random splits this is Nadeau and Bengio's correction; for disjoint test sets, the usual variance over J."""
    if weighing.is_pooled or weighing.overlap > 1 - 1e-9:
        return np.zeros((scores.shape[1],) * 2)
    centred = scores - scores.mean(axis=0)
    return centred.T @ centred / len(scores) * weighing.overlap / (1 - weighing.overlap)


def _jackknife(weighing: Weighing, predictions: Predictions, blocks: Ints, shares: Floats) -> Floats:
    """The same for a metric known only as a function: score again without each block."""
    present = np.flatnonzero(shares)
    alone = weighing.run.target.n_rows >= _ROWS_TO_SCORE_BLOCKS_ALONE
    scores = np.empty(len(present))
    for position, block in enumerate(present):
        kept = np.flatnonzero((blocks == block) == alone)
        sample = Sample(weighing.run.target, weighing.rows[kept], np.ones(len(kept)))
        scores[position] = weighing.score(sample, predictions.at(kept))
    totals = np.zeros(len(shares))
    totals[present] = (scores - scores.mean()) * (shares[present] if alone else shares[present] - 1)
    return totals


def _biased_by_small_test_sets(weighing: Weighing) -> bool:
    traits = weighing.metric.traits
    is_weighted_mean = weighing.run.target.weights is not None and not traits.ranks
    return not weighing.is_pooled and (traits.biased_on_few_rows or is_weighted_mean)


def _holds_when_pooled(weighing: Weighing, scores: Floats, pooled: Floats, variances: Floats) -> Bools:
    """For each model. False where a user's metric, such as a maximum, is another thing on more rows."""
    low, high = scores.min(axis=0), scores.max(axis=0)
    among = ((low < pooled) & (pooled < high)) | (np.isclose(low, high) & np.isclose(low, pooled))
    return np.isfinite(variances) & (weighing.is_pooled | among)


def _timidity(weighing: Weighing, predictions: Predictions) -> float:
    target = weighing.run.target
    if target.classes is None or not weighing.metric.traits.feels_class_mix:
        return 0.0
    shares = np.bincount(target.y, weighing.row_shares)
    rarest = np.where(shares > 0, shares, np.inf).argmin()
    return max(0.0, float(1 - weighing.sample.sum(predictions.value == rarest) / shares[rarest]))


def _rarest_share(weighing: Weighing) -> float:
    target = weighing.run.target
    if target.classes is None:
        return 1.0
    shares = weighing.row_shares
    totals, squares = np.bincount(target.y, shares), np.bincount(target.y, shares * shares)
    sizes = totals[totals > 0] ** 2 / squares[totals > 0]
    return float(sizes.min() * len(sizes) * (shares @ shares))
