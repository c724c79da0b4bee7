"""Predictions of a fitted ensemble at several ascending sizes, where possible in one pass over its members."""

import copy
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import is_classifier

from careo.core.arrays import Array

Staged: TypeAlias = Callable[[str], list[Array]]
"""From the name of a predicting method to what it gives at each size."""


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
