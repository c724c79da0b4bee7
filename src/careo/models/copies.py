"""Unfitted copies of users' estimators."""

from copy import deepcopy
from typing import Any

from sklearn.base import clone

from careo.core.candidate import library_of, parts_of


def unfitted_copy(estimator: Any) -> Any:
    """As `clone`, which refuses a CatBoost model that has a list among its parameters, such as `cat_features`.

    It wants to get back the very object that it passed. CatBoost hands back copies, but a tuple's copy is itself.
    """
    if library_of(estimator) == "catboost":
        return type(estimator)(**_with_tuples(estimator.get_params()))
    if any(library_of(part) == "catboost" for part in parts_of(estimator)):
        estimator = deepcopy(estimator)
        for part in parts_of(estimator):
            if library_of(part) == "catboost" and not part.is_fitted():
                part.set_params(**_with_tuples(part.get_params()))
    return clone(estimator)


def _with_tuples(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in parameters.items()}
