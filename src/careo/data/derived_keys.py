"""Groups and times that no single column holds: a part of a column, equal rows, the order of the rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from careo.core.arrays import Array, Ints
from careo.core.dataset import Column
from careo.core.errors import InputError

DUPLICATES = "duplicates"
"""As `groups`: rows with equal features belong together."""
ROW_ORDER = "rows"
"""As `time`: the rows are in order of time."""
PART = "~"
"""As `groups`, `COLUMN~PATTERN`: rows belong together if the pattern's first match in that column is the same."""
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class DerivedKeys:
    pattern: str | None = None
    duplicates: bool = False
    row_order: bool = False

    @classmethod
    def taken_from(cls, given: dict[str, Any], X: Any) -> Self:
        """Leaves in `given` only what names a real column. A column called `rows` or `a~b` is just that column."""
        groups = _text_that_is_no_column(given.get("groups"), X)
        time = _text_that_is_no_column(given.get("time"), X)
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


def _text_that_is_no_column(argument: Any, X: Any) -> str:
    """Empty for any other argument."""
    if not isinstance(argument, str):
        return ""
    names = {str(name).casefold() for name in getattr(X, "columns", ())}
    return "" if argument.casefold() in names else str(argument)


def pattern_groups(column: pd.Series, pattern: str) -> Ints:
    """Codes from 0. A value with no match is its own group, and so is each row that has no value."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise InputError(f'"{pattern}" is not a regular expression: {error}.') from None

    def matched_part(text: str) -> str:
        match = search(text)
        return match.group() if match and match.group() else text

    codes, labels = pd.factorize(column)
    parts = np.array([matched_part(str(label)) for label in labels], dtype=object)
    group_of_label, _ = pd.factorize(parts)
    # A missing value has the code -1, and so takes the last entry.
    return alone_if_missing(np.append(group_of_label, -1)[codes])


def alone_if_missing(codes: Ints) -> Ints:
    missing = codes < 0
    return np.where(missing, codes.max() + np.cumsum(missing), codes)


def duplicate_groups(X: Any, columns: Sequence[Column]) -> Ints:
    """Codes from 0, equal for rows that differ in nothing but their identifiers."""
    positions = [position for position, column in enumerate(columns) if column.role != "identifier"]
    few = max(1, _CELLS_AT_ONCE // X.shape[0]) if positions else 1
    parts = [positions[first : first + few] for first in range(0, len(positions), few)]
    keys = reduce(np.add, (column_hashes(X, part).sum(axis=1) for part in parts or [[]]))
    return pd.factorize(keys)[0]


def column_hashes(X: Any, positions: Sequence[int]) -> Array:
    """Rows by columns; the sum along a row is that row's hash. Where X is not a dense table, one column for it all."""
    if sparse.issparse(X):
        cells = pd.util.hash_array(_hashed(pd.Series(X.data)) + X.indices.astype(np.uint64)) * (X.data != 0)
        return np.diff(np.cumsum(np.append(np.uint64(0), cells))[X.indptr])[:, None]
    if not positions:
        whole_rows = [row.tobytes() if isinstance(row, np.ndarray) else row for row in X]
        return _hashed(pd.Series(whole_rows))[:, None]
    if isinstance(X, np.ndarray):
        part = pd.DataFrame(X[:, positions])
    else:
        part = X.iloc[:, list(positions)] if isinstance(X, pd.DataFrame) else X[:, list(positions)].to_pandas()
    hashes, types = np.empty(part.shape, dtype=np.uint64), part.dtypes.to_numpy()
    for kind in set(types):
        places = np.flatnonzero([each == kind for each in types])
        # Columns of one plain type are hashed at once, or a wide table would take seconds.
        if isinstance(kind, np.dtype):
            hashes[:, places] = _hashed(pd.Series(part.iloc[:, places].to_numpy().ravel())).reshape(len(part), -1)
        else:
            hashes[:, places] = np.column_stack([_hashed(part.iloc[:, place]) for place in places.tolist()])
    # Each column is scrambled in its own way, or rows with swapped cells would be equal.
    return hashes * (pd.util.hash_array(np.array(positions)) | np.uint64(1))


def _hashed(column: pd.Series) -> Array:
    if column.dtype.kind == "f":
        column = column + 0.0  # Minus zero equals zero, but has other bits.
    elif column.dtype == object:
        column = column.map(repr)
    return pd.util.hash_pandas_object(column, index=False).to_numpy()
