"""GridSearchCV as a candidate: nested cross-validation, with the inner loop on the engines."""

import warnings
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.neighbors import KNeighborsClassifier

from careo.core.arrays import Array, Floats, Ints
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset, take_rows
from careo.core.metrics import BUILT_IN, Metric, Sample
from careo.core.seeding import global_seed, split_seed
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.engines.block import Block
from careo.engines.fit_inputs import splits_by_group
from careo.engines.fitting import describe_choice
from careo.engines.inner_splits import has_inner_splits, inner_splits
from careo.engines.matching import is_default
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.registry import Dispatch

_SCORERS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "neg_log_loss": "log_loss",
    "neg_mean_absolute_error": "mae",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "r2": "r2",
}
_TWO_CLASS_SCORERS = {"roc_auc": "auc"}
_DEFAULT_SCORES = {
    ClassifierMixin.score: "accuracy",
    KNeighborsClassifier.score: "accuracy",
    RegressorMixin.score: "r2",
}
# Closer than this, two candidates' mean scores might be in the other order in scikit-learn's arithmetic.
_TOO_CLOSE = 1e-11


class Search(Engine):
    name = "search"

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        if type(estimator) is not GridSearchCV or data.target.weights is not None:
            return None
        free = ("estimator", "param_grid", "scoring", "cv", "n_jobs", "pre_dispatch", "error_score")
        if not is_default(estimator, but=free) or _metric(estimator, data.target) is None:
            return None
        try:
            _candidates(estimator)
        except (TypeError, ValueError):
            return None  # The refit reports what is wrong with the grid.
        if has_inner_splits(estimator.estimator, data.target):
            return None  # A refit cannot hand the groups or times on that far, and engines would.
        values = (value for setting in ParameterGrid(estimator.param_grid) for value in setting.values())
        # Estimators inside a grid get no seed from us, so only a refit can reproduce them.
        is_plain = not any(hasattr(value, "fit") for value in values)
        return (
            object() if is_plain and (isinstance(estimator.cv, int | None) or hasattr(estimator.cv, "split")) else None
        )

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        (self._search,) = estimators
        metric = _metric(self._search, data.target)
        assert metric is not None
        self._metric, self._grid = metric, list(ParameterGrid(self._search.param_grid))
        folds = self._search.cv if isinstance(self._search.cv, int) and self._search.cv > 1 else 5
        inner = replace(
            request,
            needs=request.needs | {metric.needs},
            n_splits=request.n_splits * folds,
            train_share=request.train_share * (1 - 1 / folds),
        )
        self._dispatch = Dispatch(_candidates(self._search), data, inner)

    def predict(self, block: Block) -> Answer:
        answer = self.blank_answer(block)
        for position, (split, number) in enumerate(zip(block.splits, block.numbers, strict=True)):
            inner = self._inner_block(split.train, number)
            if inner is None:
                continue
            tried = self._dispatch.predict(inner)
            best = self._choose(inner, tried)
            if best is None:
                continue
            outer = Block((split,), (number,), block.with_train)
            final = self._dispatch.predict(outer, only=best)
            if final.engines[best, 0]:
                sides = zip(block.places(position), outer.places(0), strict=True)
                answer.put(0, position, self.name, *((to, final.predictions.at((best, 0, at))) for to, at in sides))
                texts = dict.fromkeys(text for *_, kind, text in tried.remarks + final.remarks if kind == "warning")
                answer.remarks += [(0, position, "warning", text) for text in texts]
                answer.remarks.append((0, position, "choice", describe_choice(self._grid[best])))
        return answer

    def _inner_block(self, train: Ints, number: int) -> Block | None:
        """The search's own splits of these training rows, as rows of the whole data."""
        data = self.data
        try:
            splits = tuple(Split(data.n_rows, train[b], train[a]) for a, b in self._inner_pairs(train, number))
        except Exception:
            return None  # The refit reports it.
        plan, rows_alone = SplitPlan(splits), replace(data.target, groups=None, time=None)
        if (
            not splits
            or self._metric.must_pool(rows_alone, plan)
            or not self._metric.is_defined_on(rows_alone, plan).all()
        ):
            return None
        return Block(splits, (number,) * len(splits), with_train=False)

    def _inner_pairs(self, train: Ints, number: int) -> list[tuple[Array, Array]]:
        target, cv = self.data.target.take(train), self._search.cv
        if (bound := inner_splits(self._search, target)) is not None:
            return bound
        if is_classifier(self._search) and isinstance(cv, int | None):
            return _stratified_folds(target.y, 5 if cv is None else cv)
        y, groups = target.decode(target.y), target.groups if splits_by_group(self._search) else None
        with global_seed(split_seed(self.request.seed, number)), warnings.catch_warnings(action="error"):
            # A copy, which starts from the same random state each time, as a refit's clone would.
            splitter = check_cv(deepcopy(cv))
            # scikit-learn's splitters only count the rows of X.
            X = train if type(splitter).__module__.startswith("sklearn.") else take_rows(self.data.X, train)
            return list(splitter.split(X, y, groups))

    def _choose(self, inner: Block, tried: Answer) -> int | None:
        """The first of the best candidates, as scikit-learn ranks them; None if that is not certain."""
        target = self.data.target
        scores: Floats = self._metric.score(Sample(target, inner.rows, inner.test_mask), tried.predictions)
        if (tried.engines == "").any() or not np.isfinite(scores).all():
            return None
        if self._metric.needs != "prediction" and not inner.trains_on_every_class(target).all():
            return None
        losses = self._metric.sign * scores.mean(axis=1)
        best = int(losses.argmin())
        close = np.abs(losses - losses[best]) <= _TOO_CLOSE * np.abs(scores).max()
        # Accuracies are ratios of counts, which come out the same to the last bit.
        return best if self._metric == BUILT_IN["accuracy"] or (scores[close] == scores[best]).all() else None


def _stratified_folds(y: Ints, folds: int) -> list[tuple[Array, Array]]:
    """Those of an unshuffled StratifiedKFold, whose checks take longer than our fits.

    Classes queue in order of first appearance and are dealt to the folds in turn. That fixes how many rows of
    each class a fold gets, and the rows then fill the folds in their own order.
    """
    members = sorted((np.flatnonzero(y == label) for label in np.flatnonzero(np.bincount(y))), key=lambda at: at[0])
    if not 2 <= folds <= min(map(len, members)):
        raise ValueError("scikit-learn warns of this, or refuses it")
    fold_of, dealt = np.empty(len(y), dtype=int), 0
    for rows in members:
        fold_of[rows] = np.sort(np.arange(dealt, dealt + len(rows)) % folds)
        dealt += len(rows)
    return [(fold_of != fold, fold_of == fold) for fold in range(folds)]


def _candidates(search: Any) -> list[Any]:
    grid = ParameterGrid(search.param_grid)
    return [clone(search.estimator).set_params(**clone(setting, safe=False)) for setting in grid]


def _metric(search: Any, target: Target) -> Metric | None:
    if search.scoring is None:
        score = getattr(type(steps_of(search.estimator)[-1]), "score", None)
        name = _DEFAULT_SCORES.get(score)
    else:
        scorers = _SCORERS | (_TWO_CLASS_SCORERS if target.n_classes == 2 else {})
        name = scorers.get(search.scoring) if isinstance(search.scoring, str) else None
    return BUILT_IN[name] if name and BUILT_IN[name].task == target.task else None
