"""Whether two unfitted estimators would do the same."""

import pickle
from collections.abc import Collection, Hashable
from typing import Any

from sklearn.base import BaseEstimator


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
