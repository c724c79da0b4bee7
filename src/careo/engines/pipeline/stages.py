"""One split's rows on their way through a pipeline."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import TransformerMixin

from careo.core.candidate import steps_of
from careo.core.dataset import copy_features
from careo.engines.matching import is_positive, likeness
from careo.models.estimators.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Stage:
    train: Any
    """What the next step is fitted on: it comes from `fit_transform`."""
    test: Any
    seen: Any = None
    """The training rows from `transform`, for predicting them, where that differs: as it does for TargetEncoder."""

    @property
    def is_array(self) -> bool:
        return all(type(part) is np.ndarray and part.ndim == 2 for part in self.parts)

    @property
    def parts(self) -> list[Any]:
        return [self.train, self.test] if self.seen is None else [self.train, self.test, self.seen]

    def own_seen(self) -> Any:
        return copy_features(self.train if self.seen is None else self.seen)

    def map(self, function: Callable[[Any], Any]) -> Self:
        return type(self)(*map(function, self.parts))

    def through(self, step: Any, y: Any, *, with_train: bool) -> Self:
        """Fit `step` itself, as a pipeline would. It gets copies: it may change its input, which other models need."""
        if hasattr(step, "fit_transform"):
            train = step.fit_transform(copy_features(self.train), y)
        else:
            X = copy_features(self.train)
            train = step.fit(X, y).transform(X)
        test, seen = step.transform(copy_features(self.test)), None
        if with_train and not (self.seen is None and _transforms_as_it_fitted(step)):
            seen = step.transform(self.own_seen())
        return type(self)(train, test, seen)


def _transforms_as_it_fitted(step: Any) -> bool:
    """Whether `transform` is known to repeat what `fit_transform` gave."""
    if type(step) is Preparation:
        return step.target_encoder_ is None
    if not type(step).__module__.startswith(("sklearn.", "careo.")):
        return False
    parts: Sequence[Any]
    match type(step).__name__:
        case "ColumnTransformer":
            parts = [part for _, part, _ in step.transformers_ if not isinstance(part, str)]
        case "Pipeline":
            parts = steps_of(step)
        case _:
            return _unwrapped(getattr(type(step), "fit_transform", None)) is _unwrapped(TransformerMixin.fit_transform)
    return all(map(_transforms_as_it_fitted, parts))


def _unwrapped(method: Any) -> Any:
    return getattr(method, "__wrapped__", method)


def is_ranked(step: Any) -> bool:
    is_pca = type(step).__name__ == "PCA" and type(step).__module__.startswith("sklearn.")
    return is_pca and is_positive(step.n_components, whole=True)


def likeness_but_for_rank(step: Any) -> Hashable:
    return likeness(step, but=["n_components"] if is_ranked(step) else [])


def is_nested(step: Any, stage: Stage) -> bool:
    """Whether scikit-learn takes these components from a full factorisation. Randomised ones are not nested."""
    gives_array = get_config()["transform_output"] == "default" and not hasattr(step, "_sklearn_output_config")
    if not (is_ranked(step) and stage.is_array and gives_array):
        return False
    n, p = stage.train.shape
    exact_by_default = (p <= 1000 and n >= 10 * p) or max(n, p) <= 500 or step.n_components >= 0.8 * min(n, p)
    exact = step.svd_solver in ("full", "covariance_eigh") or (step.svd_solver == "auto" and exact_by_default)
    return exact and step.n_components <= min(n, p)


def first_columns(stage: Stage, rank: int) -> Stage:
    return stage.map(lambda X: X[:, :rank])
