"""How much the mean scores would move with fresh data, as far as the rows and the splits of one run show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.candidate import ModelInfo
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.model_kinds import LEAST_SQUARES, final_step, setting
from careo.core.predictions import Predictions
from careo.core.threads import in_threads, threads_for
from careo.inference.repeated.class_mix import ClassMix
from careo.inference.repeated.out_of_fold import OutOfFold, Retests
from careo.inference.repeated.partitions import Partition, Timeline
from careo.inference.repeated.tails import group_factor, unseen_loss
from careo.inference.units import Dependence
from careo.store.run import Run

_JACKKNIFE_BLOCKS = 30
_SMOOTH_MODELS = (*LEAST_SQUARES, "Ridge", "RidgeClassifier", "LogisticRegression", "LogisticRegressionByNewton")
_SELECTORS = ("Select", "RFE", "SequentialFeatureSelector", "GenericUnivariateSelect")
# Where it cannot be measured, instability is taken to be that of one nearest neighbour. In time order it does not
# count: no row is predicted by a fit that a later row has moved.
_ASSUMED_INSTABILITY = {"rows": 1.2, "groups": 1.6, "time": 0.0, "groups_and_time": 1.6}
# From here on a block is large enough to be scored alone, which takes one pass over the predictions.
_ROWS_TO_SCORE_BLOCKS_ALONE = 60_000


@dataclass(frozen=True, eq=False)
class Spread:
    """Arrays run over models, matrices over models by models."""

    means: Floats
    pooled: Floats
    """A second estimate, free of the bias that small test sets give some scores; else the means."""
    pooled_across_fits: Floats
    """The same, except that a ranking metric ranks all fits' scores together. That suits one model, but no gap."""
    by_units: Floats
    """Covariance of the means, from what each independent unit contributes as test data."""
    unit_freedom: float
    by_splits: Floats
    """The same covariance, from how the scores vary between splits. Zero where scores are pooled."""
    split_freedom: float
    instability: Floats
    """How much a row's loss varies with the training set, against how much it varies between rows."""
    rare_class_shortfall: Floats
    """1 for a classifier that never names the rarest class, 0 if it does so as often as that class occurs."""
    kurtosis: Floats
    """Excess kurtosis of each mean: near 1 if one unit holds all its variance, near 0 if many share it."""
    skewness_of_gaps: Floats
    """0 where it is not measured."""
    n_rows: float
    """How many rows the test sets amount to."""
    rarest_share: float
    """Of the rarest class among those rows, times the number of classes: 1 if they are balanced."""
    by_splits_alone: Floats
    """1 where a user's metric, such as a maximum, cannot be traced to units; `by_units` then repeats `by_splits`."""
    by_refitting: Floats
    """The part of the covariance that comes from how each row's loss varies between fits. NaN if not measured."""
    by_training_scores: Floats
    """Covariance of the training scores over fresh data, by a jackknife over the splits. NaN unless smooth."""
    training_means: Floats
    n_units: float
    """How many independent units the test sets amount to."""
    train_to_test: float
    """Rows in a training set for each row in a test set."""
    tests_of_a_row: float
    """On average."""
    unevenness: float
    """0 if all rows count equally as test data, and near 1 if few of them do."""
    autocorrelation: Floats
    """Of the losses at one time and the next. 0 without time order."""
    trend: Floats
    """How the score rises over time, as the size of the slowest wave. NaN without time order."""
    unseen_loss: Floats
    """How much worse the score could be through large losses that these rows happened not to hold."""
    group_factor: Floats
    """By how much a loss could be larger through groups whose errors lean further to one side than those seen."""

    @property
    def is_in_time(self) -> bool:
        return bool(np.isfinite(self.trend).any())

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Older runs kept fewer figures. They get the intervals that those allow."""
        n_models = len(stored["means"])
        unknown = np.full((n_models, n_models), np.nan)
        older = {
            "pooled_across_fits": stored["pooled"],
            "rare_class_shortfall": stored.get("timidity"),
            "by_splits_alone": np.zeros(n_models),
            "skewness_of_gaps": np.zeros_like(unknown),
            "by_refitting": unknown,
            "by_training_scores": unknown,
            "training_means": unknown[0],
            "n_units": stored["n_rows"],
            "train_to_test": 0,
            "tests_of_a_row": 1,
            "unevenness": 0,
            "autocorrelation": np.zeros(n_models),
            "trend": unknown[0],
            "unseen_loss": np.zeros(n_models),
            "group_factor": np.ones(n_models),
        }
        figures = older | dict(stored)
        values: Any = (np.array(figures[field.name], dtype=float)[()] for field in fields(cls))
        return cls(*values)


class _Reading(NamedTuple):
    """What one model's predictions show, or all models' side by side. Most are fields of the spread."""

    totals: Any
    """For each partition, what each unit adds to the error of the mean."""
    deviations: Any
    pooled: Any
    pooled_across_fits: Any
    class_mix_bias: Any
    rare_class_shortfall: Any
    unseen_loss: Any
    group_factor: Any


class _Reader:
    def __init__(self, tested: OutOfFold, dependence: Dependence) -> None:
        self._tested, self._dependence = tested, dependence
        run, metric = tested.run, tested.metric
        built_in = isinstance(metric, BuiltInMetric)
        self.partitions = [
            (Timeline if kind == "time" else Partition)(tested, units, None if built_in else _JACKKNIFE_BLOCKS)
            for kind, units in dependence.units.items()
        ]
        self.trusts_pooled = dependence.kind == "rows" or metric.traits.ranks
        self._wants_pooled = not built_in or (self.trusts_pooled and _biased_by_small_test_sets(tested))
        self._retests = Retests(tested) if built_in and dependence.kind == "rows" else None
        self._class_mix = None if "time" in dependence.kind else ClassMix.of(run, metric)

    def __call__(self, name: str) -> _Reading:
        tested, metric = self._tested, self._tested.metric
        predictions = tested.run.predictions(name)
        poolable = tested.poolable(predictions) if self._wants_pooled else predictions
        pooled = across_fits = tested.score(tested.unweighted, poolable) if self._wants_pooled else np.nan
        deviations, unseen, factor = None, 0.0, 1.0
        if isinstance(metric, BuiltInMetric):
            influence = metric.influence(tested.sample, predictions)
            if metric.traits.ranks and self._dependence.kind != "rows":
                influence = tested.matched_to_splits(influence, tested.run.scores(metric)[:, tested.run.index(name)])
            deviations = self._deviations(metric, predictions, influence)
            influence = np.bincount(tested.rows, influence, tested.run.target.n_rows)
            totals: list[Array] = [each.totals(influence) for each in self.partitions]
            unseen = unseen_loss(metric, tested, predictions, influence)
            if "groups" in self._dependence.units:
                factor = group_factor(metric, tested.sample, predictions)
            if metric.traits.ranks and self._wants_pooled:
                across_fits = tested.score(tested.unweighted, predictions)
        else:
            totals = [_jackknife(tested, poolable, each.of_rows[tested.rows], each.shares) for each in self.partitions]
        return _Reading(
            totals=totals,
            deviations=[np.nan] if deviations is None else deviations,
            pooled=pooled,
            pooled_across_fits=across_fits,
            class_mix_bias=self._class_mix.bias(predictions) if self._class_mix else 0.0,
            rare_class_shortfall=_rare_class_shortfall(tested, predictions),
            unseen_loss=unseen,
            group_factor=factor,
        )

    def _deviations(self, metric: BuiltInMetric, predictions: Predictions, influence: Floats) -> Floats | None:
        if self._retests is None or not self._retests.are_enough:
            return None
        if metric.traits.ranks:
            # A rank among the few rows of one test set varies with those rows, even if the fit does not.
            influence = metric.influence(replace(self._tested.sample, fits=None), predictions)
        return self._retests.deviations(influence)


def spread_of(run: Run, metric: Metric, names: Sequence[str], dependence: Dependence) -> Spread:
    """For models that completed every split of the run. Holds the predictions of two models at most.

    No model's figures depend on which others are named.
    """
    tested, built_in = OutOfFold(run, metric), isinstance(metric, BuiltInMetric)
    columns = [run.index(name) for name in names]
    scores, training_scores = (run.scores(metric, side)[:, columns] for side in ("test", "train"))
    training_scores[:, [not _is_smooth(run.models[column]) for column in columns]] = np.nan
    reader = _Reader(tested, dependence)
    by_model, *figures = zip(*in_threads(reader, names, threads_for(len(tested.rows)) if built_in else 1), strict=True)
    read = _Reading([np.array(each) for each in zip(*by_model, strict=True)], *map(np.array, figures))
    del by_model  # As large as its stacked copy.
    partitions, totals = reader.partitions, read.totals
    by_units = np.sum([each.covariance(own) for each, own in zip(partitions, totals, strict=True)], axis=0)
    by_refitting = read.deviations @ read.deviations.T

    means = scores.mean(axis=0)
    if metric.traits.is_total and not tested.is_pooled:
        # A larger test set has a larger total, which says nothing about the model.
        scores = scores * (tested.scored_weight / tested.test_weights)[:, None]
    by_splits = _by_splits(tested, scores)
    by_splits_alone = np.zeros(len(names), dtype=bool)
    if not built_in:
        by_splits_alone = ~_holds_when_pooled(tested, scores, read.pooled, by_units.diagonal())
    either = np.logical_or.outer(by_splits_alone, by_splits_alone)
    by_units = np.where(either, np.nan if tested.is_pooled else by_splits, by_units)
    if "time" in dependence.kind:
        # Windows are stretches of time, whose variation the waves have measured already.
        by_splits = np.where(either, by_splits, 0)

    assumed = _ASSUMED_INSTABILITY[dependence.kind]
    instability = by_refitting.diagonal() / np.maximum(by_units.diagonal(), np.finfo(float).tiny ** 0.5)
    if built_in and tested.is_pooled and metric.traits.bounds[0] < 0:
        # In R², the two sums of squares cancel in a row's part as test data, but not in its part as training data.
        instability = np.fmax(instability, assumed)

    def where_trusted(pooled: Floats) -> Floats:
        is_trusted = np.isfinite(pooled) & reader.trusts_pooled & ~by_splits_alone
        return np.where(is_trusted, pooled, means) - read.class_mix_bias

    has_many_units = built_in and dependence.kind == "rows"
    train_to_test = 1 / run.plan.test_to_train_ratio
    return Spread(
        means=means,
        pooled=where_trusted(read.pooled),
        pooled_across_fits=where_trusted(read.pooled_across_fits),
        by_units=by_units,
        unit_freedom=min(each.freedom for each in partitions),
        by_splits=by_splits,
        split_freedom=len(scores) - 1,
        instability=np.nan_to_num(instability, nan=assumed),
        rare_class_shortfall=read.rare_class_shortfall,
        kurtosis=np.where(by_splits_alone, 0, partitions[0].kurtosis(totals[0])),
        skewness_of_gaps=partitions[0].skewness_of_gaps(totals[0]) if has_many_units else np.zeros_like(by_units),
        n_rows=tested.n_rows,
        rarest_share=_rarest_share(tested),
        by_splits_alone=by_splits_alone.astype(float),
        by_refitting=by_refitting,
        by_training_scores=_covariance(training_scores) * train_to_test,
        training_means=training_scores.mean(axis=0),
        n_units=tested.n_rows if dependence.kind == "rows" else min(each.n_units for each in partitions),
        train_to_test=train_to_test,
        tests_of_a_row=len(run.plan) * tested.overlap,
        unevenness=max(1 - tested.n_rows / run.plan.n_rows, 0),
        autocorrelation=partitions[-1].autocorrelation(totals[-1]),
        trend=partitions[-1].trend(totals[-1]),
        unseen_loss=read.unseen_loss,
        group_factor=read.group_factor,
    )


def _is_smooth(model: ModelInfo) -> bool:
    """Whether it is known to change smoothly with its rows, so that the fits at hand show how others would differ.

    A lasso that keeps every column in this sample gives no sign that it would drop one in the next.
    """
    is_sparse = setting(model, "l1_ratio") or setting(model, "penalty") == "l1" or setting(model, "positive")
    selects = any(step.startswith(_SELECTORS) for step in model.steps)
    return final_step(model) in _SMOOTH_MODELS and not is_sparse and not selects


def _covariance(scores: Floats) -> Floats:
    centred = scores - scores.mean(axis=0)
    return centred.T @ centred / len(scores)


def _by_splits(tested: OutOfFold, scores: Floats) -> Floats:
    """For random splits this is Nadeau and Bengio's correction; for disjoint test sets, the usual variance over J."""
    if tested.is_pooled or tested.overlap > 1 - 1e-9:
        return np.zeros((scores.shape[1],) * 2)
    return _covariance(scores) * tested.overlap / (1 - tested.overlap)


def _jackknife(tested: OutOfFold, predictions: Predictions, blocks: Ints, shares: Floats) -> Floats:
    """The same for a metric known only as a function: score again without each block."""
    present = np.flatnonzero(shares)
    scores, alone = tested.metric.scores_without(tested.unweighted, predictions, blocks), False
    if scores is None:
        scores, alone = np.empty(len(shares)), tested.run.target.n_rows >= _ROWS_TO_SCORE_BLOCKS_ALONE
        for block in present:
            kept = np.flatnonzero((blocks == block) == alone)
            sample = Sample(tested.run.target, tested.rows[kept], np.ones(len(kept)))
            scores[block] = tested.score(sample, predictions.at(kept))
    scores = scores[present]
    totals = np.zeros(len(shares))
    totals[present] = (scores - scores.mean()) * (shares[present] if alone else shares[present] - 1)
    return totals


def _biased_by_small_test_sets(tested: OutOfFold) -> bool:
    traits = tested.metric.traits
    is_weighted_mean = tested.run.target.weights is not None and not traits.ranks
    return not tested.is_pooled and (traits.biased_on_few_rows or is_weighted_mean)


def _holds_when_pooled(tested: OutOfFold, scores: Floats, pooled: Floats, variances: Floats) -> Bools:
    """For each model. False where a user's metric, such as a maximum, is another thing on more rows."""
    low, high = scores.min(axis=0), scores.max(axis=0)
    among = ((low < pooled) & (pooled < high)) | (np.isclose(low, high) & np.isclose(low, pooled))
    return np.isfinite(variances) & (tested.is_pooled | among)


def _rare_class_shortfall(tested: OutOfFold, predictions: Predictions) -> float:
    target = tested.run.target
    if target.classes is None or not tested.metric.traits.feels_class_mix:
        return 0.0
    shares = np.bincount(target.y, tested.row_shares)
    rarest = np.where(shares > 0, shares, np.inf).argmin()
    return max(0.0, float(1 - tested.sample.sum(predictions.value == rarest) / shares[rarest]))


def _rarest_share(tested: OutOfFold) -> float:
    target = tested.run.target
    if target.classes is None:
        return 1.0
    shares = tested.row_shares
    totals, squares = np.bincount(target.y, shares), np.bincount(target.y, shares * shares)
    sizes = totals[totals > 0] ** 2 / squares[totals > 0]
    return float(sizes.min() * len(sizes) * (shares @ shares))
