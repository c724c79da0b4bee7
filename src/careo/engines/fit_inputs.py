"""What an estimator takes when it is fitted: which labels, weights and groups, and under which names."""

from typing import Any

import pandas as pd
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._split import GroupsConsumerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from careo.core.arrays import Array, Ints
from careo.core.candidate import steps_of
from careo.core.target import Target

_TAKING_ARRAYS = ("sklearn", "careo", "lightgbm", "xgboost")
_PASSING_KEYWORDS = ("TransformedTargetRegressor", "RFE")
_POOLING = ("VotingClassifier", "VotingRegressor", "StackingClassifier", "StackingRegressor")


def as_given(y: Array, estimator: Any, X: Any, target: Target) -> Any:
    """A user's own step may need the Series that the user gave. Libraries are quicker with an array."""
    if not target.is_series:
        return y
    parts = (estimator, *estimator.get_params(deep=True).values())
    if all(library_of(part) in _TAKING_ARRAYS for part in parts if hasattr(part, "fit")):
        return y
    return pd.Series(y, X.index if hasattr(X, "iloc") else None, name=target.name)


def takes_pairs(estimator: Any) -> bool:
    """Whether its features are a precomputed kernel or distances."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except Exception:  # A user's class need not have tags.
        return False


def weight_arguments(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return [f"{name}__{argument}" for argument in weight_arguments(last)]
    if isinstance(estimator, BaseSearchCV):
        return weight_arguments(estimator.estimator)
    if has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    name = type(estimator).__name__ if library_of(estimator) == "sklearn" else ""
    if name in _POOLING:
        members = [*dict(estimator.estimators).values(), getattr(estimator, "final_estimator", None)]
        weighted = (weight_arguments(each) == ["sample_weight"] for each in members if hasattr(each, "fit"))
        return ["sample_weight"] if all(weighted) else []
    # Other wrappers pass keywords on only under metadata routing.
    inner = getattr(estimator, "regressor", None) or getattr(estimator, "estimator", None)
    return weight_arguments(inner) if inner is not None and name in _PASSING_KEYWORDS else []


def wants_groups(estimator: Any) -> bool:
    return bool(group_arguments(estimator) or _grouped_parts(estimator))


def _grouped_parts(estimator: Any) -> list[Any]:
    """The parts with a grouped splitter that see the rows as they are."""
    steps = steps_of(estimator)
    wrapped = [step.regressor for step in steps if type(step).__name__ == "TransformedTargetRegressor"]
    inner = [part for regressor in wrapped for part in _grouped_parts(regressor)]
    return [step for step in steps if isinstance(getattr(step, "cv", None), GroupsConsumerMixin)] + inner


def bind_group_splits(estimator: Any, y: Array, groups: Ints) -> None:
    """Most estimators with a `cv` take no groups, but all take the splits themselves."""
    for part in _grouped_parts(estimator):
        if library_of(part) == "sklearn":
            part.cv = list(part.cv.split(groups, y, groups))


def group_arguments(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        return [f"{name}__{argument}" for name, step in estimator.steps for argument in group_arguments(step)]
    return ["groups"] if splits_by_group(estimator) or has_fit_parameter(estimator, "groups") else []


def splits_by_group(estimator: Any) -> bool:
    """Whether the estimator has a splitter of its own that wants the groups."""
    cv = getattr(estimator, "cv", None)
    own_splitter = hasattr(cv, "split") and not isinstance(cv, str) and library_of(cv) != "sklearn"
    return isinstance(cv, GroupsConsumerMixin) or (own_splitter and isinstance(estimator, BaseSearchCV))


def takes_labels(estimator: Any, classes: Array) -> bool:
    """Labels as written keep `class_weight` working. XGBoost wants 0, 1, ...; scikit-learn refuses fractions."""
    if classes.dtype.kind == "f" and (classes % 1).any():
        return False
    parts = (estimator, *estimator.get_params(deep=True).values())
    return all(library_of(part) != "xgboost" for part in parts)


def library_of(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]
