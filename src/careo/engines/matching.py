"""Recognising the estimators that an engine can stand in for. A subclass or an unknown option never matches."""

import inspect
import pickle
from collections.abc import Collection, Hashable
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler

from careo.core.arrays import Array
from careo.core.candidate import steps_of


def is_default(estimator: Any, *, but: Collection[str] = ()) -> bool:
    """Whether every parameter not named has its default value."""
    for name, default in _defaults(type(estimator)).items():  # type: ignore[arg-type]
        value = getattr(estimator, name)
        if name not in but and not (type(value) is type(default) and value == default):
            return False
    return True


def behind_scaler(estimator: Any) -> tuple[Any, bool]:
    """The estimator after a leading StandardScaler, and whether there was one. None for any other pipeline."""
    *leading, last = steps_of(estimator)
    if not leading:
        return last, False
    return (last, True) if len(leading) == 1 and is_plain_scaler(leading[0]) else (None, False)


def is_plain_scaler(step: Any) -> bool:
    return type(step) is StandardScaler and is_default(step)


def is_narrow_float(matrix: Array) -> bool:
    """scikit-learn often computes in the precision of such data, too coarsely for its answer to be matched."""
    return matrix.dtype.kind == "f" and matrix.dtype != np.float64


def is_positive(value: object, *, whole: bool = False) -> bool:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    return is_number and 0 < float(value) < float("inf")  # type: ignore[arg-type]


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}


def likeness(thing: Any, *, but: Collection[str] = ()) -> Hashable:
    """Equal for things of one class with equal parameters, apart from those named. In doubt, unequal."""
    kind: Any = type(thing)
    if thing is None or kind in (str, int, bool, float):
        return kind, repr(thing)
    if kind in (list, tuple):
        return kind, tuple(map(likeness, thing))
    if kind is dict:
        return kind, likeness(list(thing.items()))
    # A class with its own way of cloning, such as FrozenEstimator, may carry more than its parameters.
    if getattr(kind, "__sklearn_clone__", None) is BaseEstimator.__sklearn_clone__:
        parameters = {name: value for name, value in thing.get_params(deep=False).items() if name not in but}
        return kind, likeness(parameters), likeness(getattr(thing, "_sklearn_output_config", None))
    try:
        return kind, pickle.dumps(thing)
    except Exception:
        return kind, id(thing)
