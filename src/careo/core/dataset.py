"""Features beside their target."""

from collections.abc import Hashable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import narwhals as nw
import numpy as np

from careo.core.arrays import Array, Ints
from careo.core.plain import Note
from careo.core.target import Target

Role: TypeAlias = Literal["number", "category", "date", "text", "constant", "identifier"]


@dataclass(frozen=True)
class Column:
    name: Hashable
    """The frame's column name, or the position in an array."""
    role: Role = "number"


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Any
    """In the user's own type: NumPy, SciPy CSR, pandas or polars."""
    target: Target
    columns: tuple[Column, ...] = ()
    """One for each column of X, in order. Empty where X is not a user's table."""
    n_holdout: int = 0
    """How many rows at the end are the user's own test set."""
    notes: tuple[Note, ...] = field(default=())
    names: tuple[Hashable, ...] = ()
    """Where the features are in the user's X, by name or by position. With the next two, for reading new rows."""
    width: int = 0
    """How many columns that X had."""
    na: tuple[Any, ...] = ()
    """The user's own values that stand for missing."""
    feature_sets: Mapping[str, tuple[Hashable, ...]] = field(default_factory=dict)
    """Where every model is fitted on each of several named sets of columns: their `names`."""

    @property
    def n_rows(self) -> int:
        return self.target.n_rows

    def with_passed(self, **changes: Any) -> Self:
        return replace(self, target=replace(self.target, passed=replace(self.target.passed, **changes)))

    def copy(self) -> Self:
        """For a result to keep: the caller may go on to change X."""
        is_read_only_file = isinstance(self.X, np.memmap) and not self.X.flags.writeable
        return self if is_read_only_file else replace(self, X=copy_features(self.X))

    @cached_property
    def matrix(self) -> Array | None:
        """X as a dense array, if it holds finite numbers only. Its type is the one that scikit-learn sees."""
        values = self.X
        if not isinstance(values, np.ndarray):
            frame = nw.from_native(values, eager_only=True, pass_through=True)
            if not isinstance(frame, nw.DataFrame):
                return None
            if not all(kind.is_numeric() or kind == nw.Boolean for kind in frame.schema.dtypes()):
                return None
            values = frame.to_numpy()
            if values.dtype == object:
                values = frame.select(nw.all().cast(nw.Float64)).to_numpy()
        if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
            return None
        return values if np.isfinite(values.min()) and np.isfinite(values.max()) else None


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows, in the type of X. A fit may modify its input, so it never gets a view."""
    if hasattr(X, "iloc"):
        return X.take(rows)
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


def copy_features(X: Any) -> Any:
    """A copy of the same type, in the same layout."""
    if isinstance(X, np.ndarray):
        return X.copy(order="K")
    return X.copy() if hasattr(X, "tocsr") or hasattr(X, "iloc") else deepcopy(X)
