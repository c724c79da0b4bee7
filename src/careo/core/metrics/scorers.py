"""scikit-learn's scorers as metrics: by name, or from `make_scorer`.

Every value is scikit-learn's, with the sign of a loss restored. The library is imported only where a scorer is not
one of the built-in metrics, so that a stored run opens without it.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics.metric import OwnMetric
from careo.core.metrics.own import as_observed, is_scikit_learns, require_weights_taken
from careo.core.metrics.sample import Sample
from careo.core.names import as_list
from careo.core.predictions import Need, Predictions
from careo.core.target import Target, Task

SAME_AS = {
    "matthews_corrcoef": "mcc",
    "neg_brier_score": "brier",
    "neg_log_loss": "log_loss",
    "neg_mean_absolute_error": "mae",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "roc_auc": "auc",
}
"""The scorers that are built-in metrics under another name."""
_SAME_BEYOND_TWO_CLASSES = {
    "f1_macro": "f1",
    "precision_macro": "precision",
    "recall_macro": "recall",
    "roc_auc_ovr": "auc",
}
# Their value depends only on how often each class is taken for each other.
_OF_THE_CONFUSION_TABLE = {
    "accuracy_score", "balanced_accuracy_score", "cohen_kappa_score", "f1_score", "fbeta_score", "hamming_loss",
    "jaccard_score", "precision_score", "recall_score", "zero_one_loss",
}  # fmt: skip
_BINARY = ("average", repr("binary"))


def built_in_name(name: str, target: Target | None = None) -> str:
    """The built-in metric's name for a scorer's, else the name itself."""
    beyond_two = _SAME_BEYOND_TWO_CLASSES if target is not None and target.n_classes > 2 else {}
    return (SAME_AS | beyond_two).get(name, name)


def scorer_names(task: Task | None = None) -> list[str]:
    from sklearn.metrics import get_scorer_names

    return [name for name in get_scorer_names() if task is None or task == task_of_scorer(named_scorer(name))]


@cache
def named_scorer(name: str) -> Any:
    from sklearn.metrics import get_scorer

    return get_scorer(name)


def is_scorer_object(scorer: Any) -> bool:
    """One from `make_scorer`, whose class is private."""
    return all(hasattr(scorer, name) for name in ("_score_func", "_sign", "_kwargs", "_response_method"))


def task_of_scorer(scorer: Any) -> Task | None:
    """None if it could serve either."""
    if not is_scorer_object(scorer):
        return None
    if _methods(scorer) != ("predict",):
        return "classification"
    if not is_scikit_learns(scorer._score_func):
        return None
    return "regression" if scorer._score_func.__module__.endswith("_regression") else "classification"


def name_of_scorer(scorer: Any) -> str:
    """That of its function, with the settings that tell it from others."""
    function = scorer._score_func if is_scorer_object(scorer) else scorer
    while isinstance(function, partial):
        function = function.func
    own = getattr(function, "__name__", type(function).__name__).replace("<lambda>", "score")
    if not is_scorer_object(scorer):
        return own
    settings = ", ".join(f"{key}={value!s}" for key, value in _settings(scorer).items() if np.isscalar(value))
    return f"{own}({settings})" if settings else own


def known_name(scorer: Any) -> str | None:
    """The name of a scorer or a built-in metric that gives the same figure as this object."""
    if not is_scorer_object(scorer) or not is_scikit_learns(scorer._score_func):
        return None
    if _recipe(scorer)[1:] == (("predict",), "{}") and scorer._score_func.__name__ == "cohen_kappa_score":
        return "kappa"
    return next((name for name in scorer_names() if _recipe(named_scorer(name)) == _recipe(scorer)), None)


@dataclass(frozen=True, kw_only=True)
class ScorerMetric(OwnMetric):
    """The function inside a scorer, given just what the scorer would give it."""

    settings: tuple[tuple[str, Any], ...] = field(default=(), compare=False, repr=False)
    recipe: str = field(default="", repr=False)
    """Tells apart scorers of one function, since settings need not hash."""
    column: int = 1
    """Of two classes, the one whose probabilities or decision values the function gets."""
    only_decisions: bool = False
    """Whether probabilities cannot stand in for decision values."""

    @property
    def definition(self) -> tuple[Any, ...]:
        return (*super().definition, self.settings, self.column, self.only_decisions)

    def score(self, sample: Sample, predictions: Predictions, where: Bools | bool = True) -> Floats:
        usable = replace(predictions, probability=None) if self.only_decisions else predictions
        return super().score(sample, usable, where)

    def _call(self, target: Target, rows: Ints, predictions: Predictions) -> float:
        values = np.asarray(predictions.get(self.needs))
        if self.needs == "prediction":
            values = self._as_shown(values, target)
        elif target.n_classes == 2:
            values = values[:, self.column]
        weights = {} if target.weights is None else {"sample_weight": target.weights[rows]}
        return self.function(self._as_shown(target.y[rows], target), values, **dict(self.settings), **weights)


@dataclass(frozen=True, kw_only=True)
class TableScorer(ScorerMetric):
    """One that depends only on the confusion table. It gets a weighted row for each cell, and no table twice.

    A call takes most of a millisecond to check its labels, which is as long as a quick model takes to fit.
    """

    known: dict[tuple[bytes, bytes], float] = field(default_factory=dict, init=False, compare=False, repr=False)

    def scores_without(self, sample: Sample, predictions: Predictions, blocks: Ints) -> Floats | None:
        """To first order, from what the score loses with a block's share of each cell."""
        n_blocks = int(blocks.max()) + 1
        present, cells = np.unique(self._cells(sample.target, sample.rows, predictions), return_inverse=True)
        if self.traits.is_total or len(present) >= n_blocks:
            return None
        weights = np.bincount(blocks * len(present) + cells, sample.weights, n_blocks * len(present))
        by_block = weights.reshape(n_blocks, -1)
        table = by_block.sum(axis=0)
        whole = self._of_table(sample.target, present, table)
        lessened = [self._of_table(sample.target, present, table - part) for part in np.diag(table / n_blocks)]
        shares = by_block / np.where(table > 0, table, 1)
        # Once a whole block is gone, each remaining row weighs a little more.
        return whole + n_blocks * shares @ (np.array(lessened) - whole) * n_blocks / (n_blocks - 1)

    def _call(self, target: Target, rows: Ints, predictions: Predictions) -> float:
        cells = self._cells(target, rows, predictions)
        present = np.flatnonzero(np.bincount(cells))
        table = np.bincount(cells, None if target.weights is None else target.weights[rows])[present]
        return self._of_table(target, present, table.astype(np.float64))

    def _cells(self, target: Target, rows: Ints, predictions: Predictions) -> Ints:
        return target.y[rows].astype(np.intp) * target.n_classes + predictions.value

    def _of_table(self, target: Target, cells: Ints, weights: Array) -> float:
        key = cells.tobytes(), weights.tobytes()
        if key not in self.known:
            y, predicted = (target.decode(each) for each in np.divmod(cells, target.n_classes))
            self.known[key] = self.function(y, predicted, **dict(self.settings), sample_weight=weights)
        return self.known[key]


def from_scorer_object(name: str, scorer: Any, target: Target, *, is_named: bool) -> OwnMetric:
    function, settings, methods = scorer._score_func, dict(scorer._kwargs), _methods(scorer)
    if methods[0] not in ("predict", "predict_proba", "decision_function"):
        raise InputError(f'the scorer "{name}" asks for {methods[0]}, which a run does not keep. Use predict_proba.')
    require_weights_taken(name, partial(function, None, None), target)
    parameters = inspect.signature(function).parameters
    if is_scikit_learns(function) and "zero_division" in parameters:
        settings.setdefault("zero_division", 0.0)  # The default's value, without a warning for each split.
    column, takes_indicator = 1, False
    if target.classes is not None and target.n_classes == 2:
        labels = target.classes.tolist()
        if _wants_positive_label(parameters, settings):
            default = parameters["pos_label"].default
            keeps_default = target.positive_was_guessed and default in labels
            settings["pos_label"] = default if keeps_default else labels[target.positive]
        if settings.get("pos_label") in labels:
            column = labels.index(settings["pos_label"])
        elif is_named and "likelihood_ratio" in name and not target.positive_was_guessed:
            takes_indicator = True  # They have no way to be told of the positive class.
    is_of_table = _is_of_the_confusion_table(function) and methods == ("predict",)
    metric = (TableScorer if is_of_table else ScorerMetric)(
        name,
        function,
        higher_is_better=scorer._sign > 0,
        needs=_need(methods, target),
        settings=tuple(settings.items()),
        recipe=repr(settings),
        column=column,
        takes_indicator=takes_indicator,
    )
    observed = as_observed(metric, target, keep_direction=is_named)
    return replace(observed, only_decisions=methods == ("decision_function",) and not observed.traits.ranks)


def _methods(scorer: Any) -> tuple[str, ...]:
    """Those that it asks an estimator for, the preferred one first."""
    return tuple(as_list(scorer._response_method))


def _need(methods: tuple[str, ...], target: Target) -> Need:
    if methods[0] != "decision_function":
        return "prediction" if methods[0] == "predict" else "probability"
    return "score" if target.n_classes == 2 and len(methods) > 1 else "decision"


def _settings(scorer: Any) -> dict[str, Any]:
    return {name: value for name, value in sorted(scorer._kwargs.items()) if value is not None}


def _recipe(scorer: Any) -> tuple[Any, tuple[str, ...], str]:
    """Without the sign, which does not change the figure."""
    settings = {name: value for name, value in _settings(scorer).items() if (name, repr(value)) != _BINARY}
    return scorer._score_func, _methods(scorer), repr(settings)


def _wants_positive_label(parameters: Mapping[str, inspect.Parameter], settings: Mapping[str, Any]) -> bool:
    if "pos_label" not in parameters or "pos_label" in settings:
        return False
    return "zero_division" not in parameters or settings.get("average", "binary") == "binary"


def _is_of_the_confusion_table(function: Any) -> bool:
    return is_scikit_learns(function) and getattr(function, "__name__", "") in _OF_THE_CONFUSION_TABLE
