"""What an estimator takes when it is fitted: which labels, weights and groups, and under which names."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from careo.core.arrays import Array
from careo.core.candidate import library_of, parts_of
from careo.core.target import Target

_TAKING_ARRAYS = ("sklearn", "careo", "lightgbm", "xgboost")
_PASSING_KEYWORDS = ("CalibratedClassifierCV", "TransformedTargetRegressor", "RFE")
_POOLING = ("VotingClassifier", "VotingRegressor", "StackingClassifier", "StackingRegressor")


def as_given(y: Array, estimator: Any, X: Any, target: Target) -> Any:
    """A user's own step may need the type and shape that the user gave. Libraries are quicker with a plain array."""
    passed = target.passed
    if not (target.is_series or passed.y_is_column or passed.y_type is not None) or takes_any_y(estimator):
        return y
    # An analysis may draw fractions for a target of counts.
    if passed.y_type is not None and (passed.y_type.kind == "f" or np.array_equal(y, y.astype(passed.y_type))):
        y = y.astype(passed.y_type)
    if not target.is_series:
        return y[:, None] if passed.y_is_column else y
    series = pd.Series(y, X.index if hasattr(X, "iloc") else None, name=target.name)
    return series.to_frame() if passed.y_is_column else series


def takes_any_y(estimator: Any) -> bool:
    return all(library_of(part) in _TAKING_ARRAYS for part in parts_of(estimator))


def comes_from(estimator: Any, library: str) -> bool:
    """Whether its class is the library's, or derives from one that is."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(estimator).__mro__)


def wrapped(estimator: Any) -> Any:
    """The estimator to which this one hands the keywords of `fit` that it does not know; else None."""
    is_wrapper = library_of(estimator) == "sklearn" and type(estimator).__name__ in _PASSING_KEYWORDS
    if not (is_wrapper or is_search(estimator)):
        return None
    return estimator.regressor if hasattr(estimator, "regressor") else estimator.estimator


def takes_pairs(estimator: Any) -> bool:
    """Whether its features are a precomputed kernel or distances."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except Exception:  # A user's class need not have tags.
        return False


def is_search(estimator: Any) -> bool:
    """By its parameters: the base class of scikit-learn's searches is private."""
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "refit", "error_score"))


def weight_arguments(estimator: Any) -> list[str]:
    """The keywords of `fit` that take the weights. By default only a pipeline's last step gets them."""
    if isinstance(estimator, Pipeline):
        *leading, last = estimator.steps
        if any(hasattr(step, "fit_resample") for _, step in leading):
            return []  # The rows that a sampler gives are not those that have the weights.
        weighted = [*((name, step) for name, step in leading if any(weight_requests(step))), last]
        return [f"{name}__{argument}" for name, step in weighted for argument in weight_arguments(step)]
    if is_search(estimator):
        return weight_arguments(estimator.estimator)
    if _own_weight_request(estimator) is False:
        return []
    if has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    name = type(estimator).__name__ if library_of(estimator) == "sklearn" else ""
    if name in _POOLING:
        members = [*dict(estimator.estimators).values(), getattr(estimator, "final_estimator", None)]
        weighted_members = (weight_arguments(each) == ["sample_weight"] for each in members if hasattr(each, "fit"))
        return ["sample_weight"] if all(weighted_members) else []
    # Other wrappers pass keywords on only under metadata routing.
    return [] if (inner := wrapped(estimator)) is None else weight_arguments(inner)


def weight_requests(estimator: Any) -> list[bool]:
    """What the estimator's parts have said with `set_fit_request(sample_weight=...)`, if routing is on."""
    if not get_config()["enable_metadata_routing"]:
        return []
    return [request for part in parts_of(estimator) if (request := _own_weight_request(part)) is not None]


def _own_weight_request(estimator: Any) -> bool | None:
    """None if it has made none. A request under an alias is for other weights than the rows'."""
    # The public interface cannot tell a refusal from silence.
    requests = getattr(estimator, "_metadata_request", None) if get_config()["enable_metadata_routing"] else None
    request = None if requests is None else requests.fit.requests.get("sample_weight")
    return None if request is None else request in (True, "sample_weight")


def group_arguments(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        return [f"{name}__{argument}" for name, step in estimator.steps for argument in group_arguments(step)]
    if is_calibrated(estimator):  # Its own splits are bound beforehand.
        return group_arguments(estimator.estimator)
    return ["groups"] if splits_by_group(estimator) or has_fit_parameter(estimator, "groups") else []


def is_calibrated(estimator: Any) -> bool:
    """Whether it calibrates a model that it fits itself, on parts of the rows."""
    return type(estimator).__name__ == "CalibratedClassifierCV" and estimator.estimator is not None


def splits_by_group(estimator: Any) -> bool:
    """Whether the estimator has a splitter of its own that wants the groups."""
    cv = getattr(estimator, "cv", None)
    is_own_splitter = is_splitter(cv) and library_of(cv) != "sklearn"
    return is_group_splitter(cv) or (is_own_splitter and is_search(estimator))


def is_splitter(cv: Any) -> bool:
    return hasattr(cv, "split") and not isinstance(cv, str)


def is_group_splitter(cv: Any) -> bool:
    routing = getattr(cv, "get_metadata_routing", None)
    return routing is not None and bool(routing().consumes("split", ["groups"]))


def takes_labels(estimator: Any, classes: Array) -> bool:
    """Labels as written keep `class_weight` working. XGBoost wants 0, 1, ...; scikit-learn refuses fractions."""
    if classes.dtype.kind == "f" and (classes % 1).any():
        return False
    parts = parts_of(estimator)
    choices = (choice for part in parts if is_search(part) for choice in estimators_in_grid(part))
    parts += [part for choice in choices for part in parts_of(choice)]
    return not any(comes_from(part, "xgboost") for part in parts)


def estimators_in_grid(search: Any) -> list[Any]:
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", None) or []
    every_grid = [grids] if isinstance(grids, Mapping) else grids
    listed = (values for grid in every_grid for values in grid.values() if isinstance(values, Iterable))
    return [value for values in listed for value in values if hasattr(value, "fit")]
