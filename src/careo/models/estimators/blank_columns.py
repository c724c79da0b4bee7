"""A step that puts columns back into a table, holding one value, for a model that counts on their being there."""

from collections.abc import Sequence
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from careo.core.dataset import Dataset, take_rows
from careo.data.column_names import is_identifying
from careo.data.columns import series_of

_NOBODY = "nobody"


class BlankColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`cells` has, for each position in the whole table, a column of one row that is repeated there."""

    def __init__(self, cells: dict[int, Any]) -> None:
        self.cells = cells

    @classmethod
    def like(cls, data: Dataset, positions: Sequence[int]) -> Self:
        """Each column's first value, which any step can read; but a name would end up in messages and saved models."""
        cells = {}
        for position in sorted(positions):
            row = take_rows(data.X, np.array([series_of(data.X, position).notna().argmax()]))
            cell = row.iloc[:, position] if isinstance(row, pd.DataFrame) else row[:, position]
            if is_identifying(data.columns[position]) and isinstance(next(iter(cell)), str):
                cell = _nameless(cell)
            cells[position] = cell
        return cls(cells)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.is_fitted_ = True
        return self

    def transform(self, X: Any) -> Any:
        again = np.zeros(X.shape[0], dtype=int)
        X = X.copy() if isinstance(X, pd.DataFrame) else X
        for position, cell in self.cells.items():
            if isinstance(X, np.ndarray):
                X = np.insert(X, position, cell[0], axis=1)
            elif isinstance(X, pd.DataFrame):
                X.insert(position, cell.name, cell.array.take(again))
            else:
                frame = nw.from_native(X, eager_only=True)
                order = [*frame.columns[:position], cell.name, *frame.columns[position:]]
                X = frame.with_columns(nw.from_native(cell[again], series_only=True)).select(order).to_native()
        return X


def _nameless(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return np.array([_NOBODY])
    if isinstance(cell, pd.Series):
        return pd.Series([_NOBODY], name=cell.name, dtype="category" if cell.dtype == "category" else cell.dtype)
    return type(cell)(cell.name, [_NOBODY])
