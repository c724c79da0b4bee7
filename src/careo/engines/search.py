"""GridSearchCV or RandomizedSearchCV as a candidate: nested cross-validation, with the inner loop on the engines."""

import warnings
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler, RandomizedSearchCV, check_cv
from sklearn.neighbors import KNeighborsClassifier

from careo.core.arrays import Array, Floats, Ints
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset, take_rows
from careo.core.metrics import BUILT_IN, Metric, Sample, resolve_metric, task_of_metric
from careo.core.metrics.metric import MetricError
from careo.core.metrics.of_costs import take_cheapest
from careo.core.seeding import global_seed, split_seed
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.engines.block import Block
from careo.engines.fit_inputs import estimators_in_grid, splits_by_group
from careo.engines.fitting import describe_choice, guarded
from careo.engines.inner_splits import has_inner_splits, inner_splits
from careo.engines.matching import is_default
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.registry import Dispatch
from careo.models.tuned import Tuning

_FREE = (
    "estimator", "param_grid", "param_distributions", "n_iter", "random_state", "scoring", "cv", "n_jobs",
    "pre_dispatch", "error_score",
)  # fmt: skip
_SCORERS = (
    "accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "matthews_corrcoef", "neg_log_loss",
    "neg_mean_absolute_error", "neg_mean_absolute_percentage_error", "neg_mean_squared_error",
    "neg_root_mean_squared_error", "r2",
)  # fmt: skip
_TWO_CLASS_SCORERS = ("roc_auc",)
# On other labels, scikit-learn's positive class need not be ours.
_ZERO_ONE_SCORERS = ("average_precision", "f1", "neg_brier_score", "precision", "recall")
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
        if type(estimator) not in (GridSearchCV, RandomizedSearchCV) or data.target.weights is not None:
            return None
        if not is_default(estimator, but=_FREE) or _metric(estimator, data.target) is None:
            return None
        try:
            with warnings.catch_warnings(action="ignore"), global_seed(0):
                _candidates(estimator, _settings(estimator, 0))
        except Exception:
            return None  # The refit reports what is wrong with the grid.
        if has_inner_splits(estimator.estimator, data.target):
            return None  # A refit cannot hand the groups or times on that far, and engines would.
        if estimators_in_grid(estimator):
            return None  # They get no seed from us, so only a refit can reproduce them.
        return object() if isinstance(estimator.cv, int | None) or hasattr(estimator.cv, "split") else None

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        (self._search,) = estimators
        metric = _metric(self._search, data.target)
        assert metric is not None
        self._metric = metric
        # An unseeded random search draws other candidates on each split.
        self._tries: Dispatch | None = None
        if getattr(self._search, "random_state", 0) is not None:
            with warnings.catch_warnings(action="ignore"):
                self._tries = self._dispatch(_settings(self._search, 0), request.n_splits)

    def predict(self, block: Block) -> Answer:
        answer = self.blank_answer(block)
        for position, (split, number) in enumerate(zip(block.splits, block.numbers, strict=True)):
            inner, settings = self._inner_block(split.train, number), []
            if inner is None:
                continue
            seed = split_seed(self.request.seed, number)
            with guarded(answer, [0], position, seed):
                settings = _settings(self._search, seed)
            if not settings:
                continue
            tries = self._tries or self._dispatch(settings, 1)
            tried = tries.predict(inner)
            if (best := self._choose(inner, tried)) is None:
                continue
            outer = Block((split,), (number,), block.with_train)
            final, member = self._final(tries, best, outer)
            if final.engines[member, 0]:
                sides = zip(block.places(position), outer.places(0), strict=True)
                answer.put(0, position, self.name, *((to, final.predictions.at((member, 0, at))) for to, at in sides))
                if member in final.train_counts:
                    counts = answer.train_counts.setdefault(0, block.train_counts.copy())
                    counts[position, block.places(position)[0]] = final.train_counts[member][0, outer.places(0)[0]]
                texts = dict.fromkeys(text for *_, kind, text in tried.remarks + final.remarks if kind == "warning")
                answer.remarks += [(0, position, "warning", text) for text in texts]
                answer.remarks.append((0, position, "choice", describe_choice(self._search, settings[best], best)))
        return answer

    def _dispatch(self, settings: list[dict[str, Any]], n_splits: int) -> Dispatch:
        request, cv = self.request, self._search.cv
        folds = cv if isinstance(cv, int) and cv > 1 else 5
        inner = replace(
            request,
            needs=request.needs | {self._metric.needs},
            extras=request.extras - {self._metric.needs},
            n_splits=n_splits * folds,
            train_share=request.train_share * (1 - 1 / folds),
        )
        return Dispatch(_candidates(self._search, settings), self.data, inner)

    def _final(self, tries: Dispatch, best: int, outer: Block) -> tuple[Answer, int]:
        """The chosen candidate's fit on all the training rows, and its position in that answer."""
        if any(best in members and engine.name == "own-models" for members, engine in tries.families):
            # It would fit all the other candidates too.
            return Dispatch([tries.estimators[best]], self.data, self.request).predict(outer), 0
        return tries.predict(outer, only=best), best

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
        if isinstance(self._search.scoring, Tuning):
            take_cheapest(tried.predictions, target.costs)
        try:
            scores: Floats = self._metric.score(Sample(target, inner.rows, inner.test_mask), tried.predictions)
        except MetricError:
            return None
        if (tried.engines == "").any() or not np.isfinite(scores).all():
            return None
        if self._metric.needs != "prediction" and not inner.trains_on_every_class(target).all():
            return None
        losses = self._metric.sign * scores.mean(axis=1)
        best = int(losses.argmin())
        close = np.abs(losses - losses[best]) <= _TOO_CLOSE * np.abs(scores).max()
        # Accuracies are ratios of counts, which come out the same to the last bit.
        is_exact = self._metric in (BUILT_IN["accuracy"], BUILT_IN["error"])
        return best if is_exact or (scores[close] == scores[best]).all() else None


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


def _settings(search: Any, seed: int) -> list[dict[str, Any]]:
    """Those that a refit with this seed would try, in its order."""
    if type(search) is GridSearchCV:
        return list(ParameterGrid(search.param_grid))
    random_state = seed if search.random_state is None else deepcopy(search.random_state)
    return list(ParameterSampler(search.param_distributions, search.n_iter, random_state=random_state))


def _candidates(search: Any, settings: list[dict[str, Any]]) -> list[Any]:
    return [clone(search.estimator).set_params(**clone(setting, safe=False)) for setting in settings]


def _metric(search: Any, target: Target) -> Metric | None:
    """None unless it is sure to give the values that the search's own scorer would."""
    scoring = search.scoring
    if isinstance(scoring, Tuning):
        return scoring.metric
    if scoring is None:
        scoring = _DEFAULT_SCORES.get(getattr(type(steps_of(search.estimator)[-1]), "score", None))
    is_zero_one = target.classes is not None and target.classes.tolist() == [0, 1] and target.positive == 1
    is_known = (
        scoring in _SCORERS
        or (scoring in _TWO_CLASS_SCORERS and target.n_classes == 2)
        or (scoring in _ZERO_ONE_SCORERS and is_zero_one)
    )
    return resolve_metric(scoring, target) if is_known and task_of_metric(scoring) == target.task else None
