"""Groups and times that no single column holds: a part of a column, equal rows, the order of the rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from careo.core.arrays import Array, Ints
from careo.core.dataset import Column
from careo.core.errors import InputError
from careo.reading.columns import series_of

DUPLICATES = "duplicates"
"""As `groups`: rows with equal features belong together."""
ROW_ORDER = "rows"
"""As `time`: the rows are in order of time."""
PART = "~"
"""As `groups`, `COLUMN~PATTERN`: rows belong together if the pattern's first match in that column is the same."""


@dataclass(frozen=True)
class DerivedKeys:
    pattern: str | None = None
    duplicates: bool = False
    row_order: bool = False

    @classmethod
    def taken_from(cls, given: dict[str, Any], X: Any) -> Self:
        """Leaves in `given` only what names a real column. A column called `rows` or `a~b` is just that column."""
        groups, time = (given.get(key) if isinstance(given.get(key), str) else "" for key in ("groups", "time"))
        names = {str(name).casefold() for name in getattr(X, "columns", ())} if groups or time else set()
        groups, time = ("" if str(each).casefold() in names else str(each) for each in (groups, time))
        pattern = None
        if PART in groups:
            given["groups"], _, pattern = groups.partition(PART)
        if groups == DUPLICATES:
            del given["groups"]
        if time == ROW_ORDER:
            del given["time"]
        return cls(pattern, groups == DUPLICATES, time == ROW_ORDER)

    def vectors(self, known: Mapping[str, Array], X: Any, columns: Sequence[Column]) -> dict[str, Array]:
        derived = {}
        if self.pattern is not None:
            derived["groups"] = pattern_groups(pd.Series(known["groups"]), self.pattern)
        if self.duplicates:
            derived["groups"] = duplicate_groups(X, columns)
        if self.row_order:
            derived["time"] = np.arange(len(known["y"]))
        return derived


def pattern_groups(column: pd.Series, pattern: str) -> Ints:
    """Codes from 0. A value with no match is its own group, and so is each row that has no value."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise InputError(f'"{pattern}" is not a regular expression: {error}.') from None
    codes, labels = pd.factorize(column)
    parts = [match.group() if (match := search(text)) and match.group() else text for text in map(str, labels)]
    return alone_if_missing(np.append(pd.factorize(np.array(parts, dtype=object))[0], -1)[codes])


def alone_if_missing(codes: Ints) -> Ints:
    missing = codes < 0
    return np.where(missing, codes.max() + np.cumsum(missing), codes)


def duplicate_groups(X: Any, columns: Sequence[Column]) -> Ints:
    """Codes from 0, equal for rows that differ in nothing but their identifiers."""
    keys = np.zeros(len(X) if isinstance(X, list) else X.shape[0], dtype=np.uint64)
    if not columns:
        keys += column_hashes(X, [])[:, 0]
    for position, column in enumerate(columns):
        if column.role != "identifier":
            keys += column_hashes(X, [position])[:, 0]
    return pd.factorize(keys)[0]


def column_hashes(X: Any, positions: Sequence[int]) -> Array:
    """Rows by columns; the sum along a row is that row's hash. Where X is not a dense table, one column for it all."""
    if sparse.issparse(X):
        cells = pd.util.hash_array(_hashed(pd.Series(X.data)) + X.indices.astype(np.uint64)) * (X.data != 0)
        return np.diff(np.cumsum(np.append(np.uint64(0), cells))[X.indptr])[:, None]
    if not positions:
        return _hashed(pd.Series([row.tobytes() if isinstance(row, np.ndarray) else row for row in X]))[:, None]
    if isinstance(X, np.ndarray) and X.dtype.kind == "f":
        hashes = pd.util.hash_array((X[:, positions] + 0.0).ravel()).reshape(len(X), -1)
    else:
        hashes = np.column_stack([_hashed(series_of(X, position)) for position in positions])
    # Each column is scrambled in its own way, or rows with swapped cells would be equal.
    return hashes * (pd.util.hash_array(np.array(positions)) | np.uint64(1))


def _hashed(column: pd.Series) -> Array:
    if column.dtype.kind == "f":
        column = column + 0.0  # Minus zero equals zero, but has other bits.
    elif column.dtype == object:
        column = column.map(repr)
    return pd.util.hash_pandas_object(column, index=False).to_numpy()
