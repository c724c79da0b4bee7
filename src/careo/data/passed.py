"""From `params=`, and the form in which y came, to what the user's own estimators are handed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from careo.core.arrays import Array, Ints
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.names import quoted
from careo.core.passed import Passed
from careo.core.target import Target

_ALWAYS_PER_ROW = ("sample_weight", "init_score", "base_margin", "baseline", "groups")


def make_passed(params: Any, n_rows: int, kept: Ints | None, n_columns: int) -> Passed:
    """`n_rows` counts the user's rows, the holdout's included. `kept` are those that were not set aside."""
    if params is None:
        return Passed()
    if not isinstance(params, Mapping) or not all(isinstance(name, str) for name in params):
        raise InputError(f'params is a dict of arguments for fit, like {{"verbose": False}}; got {quoted(params)}.')
    values, per_row = dict(params), set()
    for name, value in params.items():
        length = _length(value)
        if length == n_rows:
            value = value.tocsr() if hasattr(value, "tocsr") else list(value) if isinstance(value, tuple) else value
            values[name] = take_rows(value, np.arange(n_rows) if kept is None else kept)
            per_row.add(name)
        elif length is not None and _is_meant_per_row(name, value, n_rows, n_columns):
            raise InputError(
                f"there are {n_rows:,} rows, but the fit parameter {quoted(name)} has {length:,} values. "
                "Give one for each row, with those of a holdout last."
            )
    return Passed(values, frozenset(per_row))


def with_params(data: Dataset, params: Any) -> Dataset:
    """The same data with these parameters in place of its own."""
    if data.target.ids is not None:
        raise InputError("some rows were set aside, so params must come with the data. Pass X and y again.")
    new = make_passed(params, data.n_rows, None, len(data.columns))
    return data.with_passed(params=new.params, per_row=new.per_row)


def type_of_y(y: Array, target: Target) -> np.dtype[Any] | None:
    """None where the target's own type is the user's, or theirs is no type of number."""
    own = target.y.dtype if target.classes is None else target.classes.dtype
    return y.dtype if y.dtype != own and {y.dtype.kind, own.kind} <= set("iuf") else None


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return value.shape[0] if getattr(value, "shape", ()) else None


def _is_meant_per_row(name: str, value: Any, n_rows: int, n_columns: int) -> bool:
    """`cross_validate` would pass it on whole, and the fit would pair it with the wrong rows or fail."""
    if name.rpartition("__")[2] in _ALWAYS_PER_ROW:
        return True
    is_vector = len(getattr(value, "shape", ())) == 1
    return is_vector and len(value) > n_rows / 2 and len(value) != n_columns
