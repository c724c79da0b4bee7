"""Ensembles of several sizes: the largest is fitted once, and the smaller ones are read out of it."""

import copy
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import is_classifier

from careo.core.arrays import Array
from careo.core.candidate import library_of
from careo.core.dataset import Dataset, take_rows
from careo.core.predictions import Predictions
from careo.core.seeding import split_seed
from careo.engines.block import Block
from careo.engines.fitting import Fitted, fit, guarded
from careo.engines.matching import is_positive, likeness
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.seeding import seeded_clone

# LightGBM takes any keyword, and has a dozen other names for the number of rounds and for the kind of booster.
_LIGHTGBM_KEYWORDS = frozenset({
    "bagging_fraction", "bagging_freq", "cat_l2", "cat_smooth", "deterministic", "extra_trees", "feature_fraction",
    "feature_fraction_bynode", "force_col_wise", "force_row_wise", "is_unbalance", "lambda_l1", "lambda_l2", "max_bin",
    "metric", "min_data_in_bin", "min_data_in_leaf", "scale_pos_weight", "seed", "verbose", "verbosity",
})  # fmt: skip

Staged: TypeAlias = Callable[[str], list[Array]]
"""From the name of a predicting method to what it gives at each size."""

_METHODS = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True)
class Kind:
    size: str
    """The parameter that counts members."""
    stager: Callable[[Any, Any, list[int]], Staged]
    allows: Callable[[Any], bool]


def kind_of(estimator: Any) -> Kind | None:
    """By name, so that no library is imported just to find that a model is not from it."""
    library, name = library_of(estimator), type(estimator).__name__
    kind = _KINDS.get((library, name.removesuffix("Classifier").removesuffix("Regressor")))
    if kind is None or not is_positive(getattr(estimator, kind.size, None), whole=True):
        return None
    return kind if kind.allows(estimator) else None


def _plain_scikit_learn(estimator: Any) -> bool:
    # Too few trees for an out-of-bag score is a warning that only the small ensemble would give.
    return not getattr(estimator, "warm_start", False) and not getattr(estimator, "oob_score", False)


def _plain_lightgbm(estimator: Any) -> bool:
    """DART rescales earlier trees, and a forest averages them."""
    keywords = set(estimator.get_params()) - set(type(estimator)().get_params())
    return estimator.boosting_type == "gbdt" and keywords <= _LIGHTGBM_KEYWORDS and not callable(estimator.objective)


def _plain_xgboost(estimator: Any) -> bool:
    """DART rescales earlier trees, and the linear booster keeps no rounds."""
    extras = getattr(estimator, "kwargs", None) or estimator.callbacks or estimator.early_stopping_rounds
    return estimator.booster in (None, "gbtree") and not extras and not callable(estimator.objective)


def of_forest(forest: Any, X: Any, sizes: list[int]) -> Staged:
    X = forest._validate_X_predict(X)
    method = "predict_proba" if is_classifier(forest) else "predict"
    # Summed in the forest's own order, so that tied votes stay tied.
    totals = accumulate(getattr(tree, method)(X, check_input=False) for tree in forest.estimators_)
    means = [total / size for size, total in enumerate(totals, 1) if size in sizes]
    return lambda asked: means if asked == method else _likeliest(forest, means)


def of_bagging(bagging: Any, X: Any, sizes: list[int]) -> Staged:
    return _by_cutting(bagging, X, sizes, "estimators_features_")


def of_adaboost(booster: Any, X: Any, sizes: list[int]) -> Staged:
    # The regressor's own stages each start again from the first member.
    if is_classifier(booster):
        return of_booster(booster, X, sizes)
    return _by_cutting(booster, X, sizes, "estimator_weights_")


def of_booster(booster: Any, X: Any, sizes: list[int]) -> Staged:
    def staged(method: str) -> list[Array]:
        kept, latest = [], None
        for size, latest in enumerate(getattr(booster, f"staged_{method}")(X), 1):
            if size in sizes:
                kept.append(np.array(latest))
        # A booster that stopped early is the same at every larger size.
        return kept + [np.array(latest)] * (len(sizes) - len(kept))

    return staged


def of_lightgbm(booster: Any, X: Any, sizes: list[int]) -> Staged:
    if booster.objective_ not in (("binary", "multiclass") if is_classifier(booster) else ("regression",)):
        return lambda method: [getattr(booster, method)(X, num_iteration=size) for size in sizes]
    stops = np.minimum([0, *sizes], booster.n_iter_).tolist()
    rounds = partial(booster.booster_.predict, X, raw_score=True, num_threads=1)
    parts = (rounds(start_iteration=a, num_iteration=b - a) if a < b else 0 for a, b in pairwise(stops))
    raw: list[Any] = list(accumulate(parts))

    @cache
    def staged(method: str) -> list[Array]:
        if method == "predict_proba":
            return [softmax(r, axis=1) if r.ndim == 2 else np.column_stack([1 - expit(r), expit(r)]) for r in raw]
        return _likeliest(booster, staged("predict_proba")) if method == "predict" and is_classifier(booster) else raw

    return staged


def of_xgboost(booster: Any, X: Any, sizes: list[int]) -> Staged:
    return lambda method: [getattr(booster, method)(X, iteration_range=(0, size)) for size in sizes]


def _by_cutting(ensemble: Any, X: Any, sizes: list[int], beside_members: str) -> Staged:
    smaller = [copy.copy(ensemble) for _ in sizes]
    for each, size in zip(smaller, sizes, strict=True):
        each.n_estimators = size
        for name in ("estimators_", beside_members):
            setattr(each, name, getattr(ensemble, name)[:size])
    return lambda method: [getattr(each, method)(X) for each in smaller]


def _likeliest(classifier: Any, probabilities: list[Array]) -> list[Array]:
    return [classifier.classes_[each.argmax(axis=1)] for each in probabilities]


class Ensembles(Engine):
    name = "ensemble"
    fewest_members = 2

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        kind = kind_of(estimator)
        return None if kind is None else likeness(estimator, but=(kind.size, "n_jobs"))

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        kind = kind_of(estimators[0])
        assert kind is not None
        self._kind: Kind = kind
        self._size_of_model = [int(getattr(estimator, kind.size)) for estimator in estimators]
        self._sizes = sorted(set(self._size_of_model))
        self._largest = estimators[self._size_of_model.index(self._sizes[-1])]

    def predict(self, block: Block) -> Answer:
        answer, models, X = self.blank_answer(block), range(len(self.estimators)), self.data.X
        for i, split in enumerate(block.splits):
            seed, train = split_seed(self.request.seed, block.numbers[i]), split.train
            train_places, test_places = block.places(i)
            sides = [(test_places, split.test), (train_places, train)][: 1 + block.with_train]
            with guarded(answer, models, i, seed):
                fitted = fit(seeded_clone(self._largest, seed), take_rows(X, train), self.data.target.take(train))
                parts = [(places, self._at_each_size(fitted, take_rows(X, rows))) for places, rows in sides]
                for model, size in enumerate(self._size_of_model):
                    answer.put(model, i, self.name, *((places, by_size[size]) for places, by_size in parts))
                    fitted.report(answer, model, i)
        # A smaller ensemble may succeed where the largest failed, so that split is declined.
        answer.remarks = [remark for remark in answer.remarks if answer.engines[remark[:2]]]
        return answer

    def _at_each_size(self, fitted: Fitted, X: Any) -> dict[int, Predictions]:
        staged = cache(self._kind.stager(fitted.estimator, X, self._sizes))
        return {
            size: replace(fitted, estimator=_Smaller(fitted.estimator, staged, stage)).predict(X, self.request)
            for stage, size in enumerate(self._sizes)
        }


class _Smaller:
    """Stands in for the ensemble at one size, on the one set of rows that were staged."""

    def __init__(self, ensemble: Any, staged: Any, stage: int) -> None:
        for method in _METHODS:
            if hasattr(ensemble, method):
                setattr(self, method, partial(lambda method, X: staged(method)[stage], method))
        if hasattr(ensemble, "classes_"):
            self.classes_ = ensemble.classes_


_KINDS = {
    ("sklearn", "RandomForest"): Kind("n_estimators", of_forest, _plain_scikit_learn),
    ("sklearn", "ExtraTrees"): Kind("n_estimators", of_forest, _plain_scikit_learn),
    ("sklearn", "Bagging"): Kind("n_estimators", of_bagging, _plain_scikit_learn),
    ("sklearn", "AdaBoost"): Kind("n_estimators", of_adaboost, _plain_scikit_learn),
    ("sklearn", "GradientBoosting"): Kind("n_estimators", of_booster, _plain_scikit_learn),
    ("sklearn", "HistGradientBoosting"): Kind("max_iter", of_booster, _plain_scikit_learn),
    ("lightgbm", "LGBM"): Kind("n_estimators", of_lightgbm, _plain_lightgbm),
    ("xgboost", "XGB"): Kind("n_estimators", of_xgboost, _plain_xgboost),
}
