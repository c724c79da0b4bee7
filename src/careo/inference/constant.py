"""The constant guess that ignores the features: what any model must beat to be worth using."""

from dataclasses import replace

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric, Sample
from careo.core.predictions import Predictions
from careo.core.target import Target
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Record
from careo.store.run import Run

MODEL, GUESS = "model", "guess"
"""The names in the run that `beside_guess` gives."""

_MOST_ROWS = 100_000
_MOST_LABELS_TRIED = 10


def guess(target: Target, rows: Ints, metric: Metric) -> Predictions:
    """The constant that suits the metric on these rows, as the prediction for one row."""
    y, weights = target.y[rows], None if target.weights is None else target.weights[rows]
    weights = weights if weights is not None and weights.any() else None
    best = metric.best_constant(target, y, weights)
    if not isinstance(metric, BuiltInMetric) and len(shortfalls := _shortfalls_of_labels(target, rows, metric)):
        # Only trying shows which label suits a function. One that is perfect sets no bar: see `metric_for_the_bar`.
        best = int(np.where(shortfalls > 0, shortfalls, np.inf).argmin())
    value = np.array([best], target.value_type)
    if target.classes is None:
        return Predictions(value)
    shares = np.bincount(y, weights, target.n_classes)
    return Predictions(value, shares[None] / shares.sum())


def metric_for_the_bar(run: Run, metric: Metric) -> Metric:
    """The metric on which a model must beat a constant to be worth using.

    Recall minds only one kind of mistake. One constant is then perfect, and noise would beat the other.
    """

    def choose(run: Run) -> Metric:
        shortfalls = _shortfalls_of_labels(run.target, _some_rows(run.target), metric)
        return BUILT_IN["balanced_accuracy"] if (shortfalls <= 0).any() else metric

    if not run.has_predictions or not run.origin.has_target:
        return metric
    return run.remembered(("metric for the bar", metric), choose)


def _shortfalls_of_labels(target: Target, rows: Ints, metric: Metric) -> Floats:
    """How much worse than right answers it is to always name each class. Empty where that cannot be told."""
    if metric.needs != "prediction" or not 2 <= target.n_classes <= _MOST_LABELS_TRIED:
        return np.empty(0)
    sample, truth = Sample(target, rows, np.ones(len(rows))), target.y[rows]
    answers = [truth, *(np.full_like(truth, label) for label in range(target.n_classes))]
    try:
        perfect, *constants = (metric.sign * float(metric.score(sample, Predictions(each))) for each in answers)
    except InputError:
        return np.empty(0)
    return np.array(constants) - perfect if np.isfinite([perfect, *constants]).all() else np.empty(0)


def _some_rows(target: Target) -> Ints:
    return np.arange(0, target.n_rows, 1 + target.n_rows // _MOST_ROWS)


def constant_score(run: Run, metric: Metric) -> float:
    """The score of one constant guess for all rows; NaN if the metric has none."""
    target = run.target
    if not run.has_predictions:
        return np.nan
    rows = _some_rows(target)
    guessed = guess(target, rows, metric).at(np.zeros(len(rows), dtype=int))
    try:
        return metric.score_at_size(Sample(target, rows, np.ones(len(rows))), guessed, run.scored_weight(metric))
    except InputError:
        return np.nan


def beside_guess(run: Run, model: str, metric: Metric) -> Run:
    """A run of the model and of guesses from each split's training rows, on the splits that the model completed."""

    def build(run: Run) -> Run:
        run = run.on_splits(np.flatnonzero(run.completed[:, run.index(model)]))
        # Predictions made elsewhere may come with no training rows.
        guesses = [guess(run.target, split.train if split.n_train else split.test, metric) for split in run.plan.splits]
        shares = [each.probability for each in guesses if each.probability is not None and metric.needs != "prediction"]
        guessed = Predictions(np.concatenate([each.value for each in guesses]), np.vstack(shares) if shares else None)
        return with_predictions(run, {MODEL: run.predictions(model), GUESS: guessed.at(run.plan.split_of_prediction)})

    return run.remembered(("beside guess", model, metric), build)


def with_predictions(run: Run, predictions: dict[str, Predictions]) -> Run:
    """A run on the same splits with these models alone. Their predictions are aligned with `plan.test_rows`."""
    record, store = Record(tuple(range(len(run.plan))), tuple(run.plan.offsets.tolist()), ""), MemoryStore(spill=False)
    store.write([Piece(name, record, own) for name, own in predictions.items()])
    models = tuple(map(ModelInfo, predictions))
    return replace(run, plan=replace(run.plan, holdout=None), models=models, store=store, selected=None)
