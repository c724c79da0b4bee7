"""New rows, brought into the form of the features that a model was fitted on."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.names import examples, folded, quoted
from careo.data import features as containers
from careo.data.columns import as_numbers, blanks_in, dates_in, words_of


@dataclass(frozen=True, eq=False)
class Form:
    empty: Any
    """The features with no rows: their container, names and types."""
    names: tuple[Hashable, ...]
    """Of the features in the user's X; positions, where that is no frame. Empty if it has no columns."""
    width: int
    """How many columns that X had."""
    unused: tuple[Hashable, ...]
    """Those that the model ignores, so that new rows may lack them."""
    na: tuple[Any, ...]

    @classmethod
    def of(cls, data: Dataset, *, built_in: bool) -> Self:
        names = data.names or tuple(column.name for column in data.columns)
        # A built-in model on a table of numbers takes it whole, constants too.
        ignored = ("identifier", "text", "constant") if built_in and data.matrix is None else ()
        unused = tuple(column.name for column in data.columns if column.role in ignored)
        return cls(take_rows(data.X, np.zeros(0, dtype=int)), names, data.width or len(names), unused, data.na)

    def fitted_to(self, X: Any, where: str = "X") -> Any:
        """Other columns, such as the target and those that were dropped, are left out."""
        X = containers.as_features(X)
        if not containers.count_rows(X):
            raise InputError(f"{where} has no rows to predict.")
        if self.na:
            X = containers.without_codes(X, self.na)
        if not self.names:
            return X
        if not containers.is_frame(self.empty):
            return self._by_position(X.to_numpy() if containers.is_frame(X) else X, where)
        frame = self._by_name(X, where)
        if isinstance(self.empty, pd.DataFrame):
            return frame
        import polars

        return polars.from_pandas(frame)

    def _by_position(self, X: Any, where: str) -> Any:
        positions: Any = self.names
        width = X.shape[1] if containers.names_of(X) is not None else 0
        if width == self.width:
            return containers.take_columns(X, positions)
        if width == len(positions):  # The caller has chosen the columns already.
            return X
        raise InputError(f"{where} has {width} columns, but the model was fitted on {self.width}. Give the same.")

    def _by_name(self, X: Any, where: str) -> pd.DataFrame:
        known = self.empty if isinstance(self.empty, pd.DataFrame) else self.empty.to_pandas()
        if not containers.is_frame(X):
            if containers.names_of(X) is None or X.shape[1] != len(self.names):
                raise InputError(f"the model was fitted on the columns {examples(self.names)}. Pass a frame with them.")
            X = pd.DataFrame(X, columns=known.columns).infer_objects()
        frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        alike = {folded(name): name for name in frame.columns}
        found = {name: name if name in frame.columns else alike.get(folded(name)) for name in known.columns}
        if missing := [name for name, own in found.items() if own is None and name not in self.unused]:
            raise InputError(
                f"{where} lacks the column{'s' * (len(missing) > 1)} {examples(list(map(quoted, missing)), most=10)}, "
                "which the model needs. Add what is missing, or fit without it, with --drop (drop= in Python)."
            )
        blank = pd.Series(None, frame.index, dtype=object)
        columns = {
            name: blank if own is None else _as_type(frame[own], known[name].dtype, where, name in self.unused)
            for name, own in found.items()
        }
        return pd.DataFrame(columns).set_axis(known.columns, axis=1)


def _as_type(column: "pd.Series[Any]", kind: Any, where: str, is_unused: bool) -> "pd.Series[Any]":
    """A few rows may be typed otherwise than many were: all empty, or with labels that happen to be digits."""
    if not is_unused and column.dtype.kind == "f" and (infinite := column.isin([np.inf, -np.inf])).any():
        raise InputError(
            f"column {quoted(column.name)} is infinite in row {infinite.argmax() + 1} of {where}. Correct it, or "
            "treat it as missing with --na inf (na= in Python)."
        )
    if is_unused or (column.dtype == kind and not isinstance(kind, pd.CategoricalDtype)):
        return column
    if isinstance(kind, pd.CategoricalDtype):
        # Codes must mean what they meant in training. An unseen level has none.
        values = _as_type(column.astype(object).infer_objects(), kind.categories.dtype, where, False)
        return values.where(values.isin(kind.categories)).astype(kind)
    if kind.kind in "biufM" and column.dtype.kind not in ("M" if kind.kind == "M" else "biuf"):
        return _parsed(column, where, as_dates=kind.kind == "M")
    if isinstance(kind, pd.StringDtype) and column.dtype.kind in "iuf":
        return column.map(lambda value: f"{value:.15g}", na_action="ignore").astype(kind)
    return column


def _parsed(column: "pd.Series[Any]", where: str, *, as_dates: bool) -> "pd.Series[Any]":
    codes, words = words_of(column)
    values: Any = as_numbers(column)
    if as_dates:
        readings = dates_in(words)
        if len(readings) > 1:
            raise InputError(f"the dates in column {quoted(column.name)} of {where} may have their day or month first.")
        values = np.append(readings[0] if readings else np.full(len(words), "NaT", "M8[us]"), np.datetime64("NaT"))[
            codes
        ]
    if (stray := pd.isna(values) & ~np.append(blanks_in(words), True)[codes]).any():
        row = int(stray.argmax())
        raise InputError(
            f"column {quoted(column.name)} held {'dates' if as_dates else 'numbers'} in training, but row {row + 1} of "
            f"{where} has {quoted(column.iloc[row])}. Correct it, or name it as missing with --na (na= in Python)."
        )
    return pd.Series(values, column.index, name=column.name)
