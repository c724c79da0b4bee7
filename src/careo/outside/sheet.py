"""A table of results made elsewhere, whose lines are found by id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Ints
from careo.core.errors import InputError
from careo.core.names import folded, listed_names, position_of, possible_names, quoted, shortened
from careo.data.columns import typed
from careo.tables.dialect import Dialect
from careo.tables.read import read

UNNAMED = re.compile(r"(unnamed:? ?0?)?")
"""R and pandas write their row numbers into a first column without a name."""
ID = re.compile(r"(.*[ _])?id")

_KEYS = ("row", "model", "split", "seed", "set", "failure", "dataset")
# R writes the number 100000 as 1e+05, and a column that once held a blank comes back as 7.0.
_WHOLE = r"-?(0|[1-9]\d{0,17})"
_WHOLE_AS_FLOAT = r"-?(0|[1-9]\d{0,14})(\.0+)?|[1-9](\.\d{1,3})?e\+0[5-9]"
# What spreadsheet_text guards: an apostrophe before something that would start a formula.
_GUARD = r"^'('*(?:\s*[=+\-@]|[\t\r]))"


@dataclass(frozen=True, eq=False)
class Sheet:
    frame: pd.DataFrame
    name: str
    """For messages: the file's name, or what the table is."""

    def find(self, column: str | None) -> str | None:
        """The column of that name, whatever its letter case."""
        if column is None or column in self.frame.columns:
            return column
        return next((name for name in self.frame.columns if folded(name) == folded(column)), None)

    def require(self, column: str) -> str:
        return self.frame.columns[position_of(column, list(self.frame.columns), where=self.name)]

    def keys(self, column: str, *, numbers: bool = True) -> tuple[Ints, Array]:
        """Each line's position among the column's sorted distinct values, and those: whole numbers, or text."""
        values = self.frame[self.require(column)]
        if numbers and isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
            return distinct(values.to_numpy())
        codes, found = _factorized(values)
        words = pd.Series(found).astype(str).str.strip()
        if codes.min() < 0 or (words == "").any():
            line = np.append(words == "", True)[codes].argmax()
            raise InputError(f"line {line + 1} of {self.name}, not counting the header, has no {column}. Fill it in.")
        merged, keys = pd.factorize(_as_whole(words) if numbers else words, sort=True)
        in_order = np.array_equal(merged, np.arange(len(merged)))
        return codes if in_order else merged[codes], np.asarray(keys)


@dataclass(frozen=True)
class SheetOptions:
    dialect: Dialect = field(default_factory=Dialect)
    drop: tuple[str, ...] = ()
    """Columns to leave out."""


def open_sheet(source: Any, what: str, keys: Iterable[str] = (), options: SheetOptions | None = None) -> Sheet:
    """From a frame of any library, a dict of columns, or a file. Its `keys` are kept as written."""
    options = options or SheetOptions()
    dialect, drop = options.dialect, options.drop
    if isinstance(source, str | PathLike):
        text = (*_KEYS, *keys, *possible_names(drop), *dialect.text)
        [reading] = read([source], replace(dialect, text=text))
        frame, what = reading.frame, shortened(Path(source).name)
        if Path(source).suffix.lower() not in (".parquet", ".pq"):
            frame = _unguarded(frame)
    elif given := [name for name, value in vars(dialect).items() if value not in (None, ())]:
        raise InputError(f"{given[0]}= is not an argument for a table that has been read already.")
    elif isinstance(source, dict):
        try:
            frame = pd.DataFrame(source)
        except ValueError as error:
            raise InputError(f"{what} cannot be made a table: {error}.") from error
    else:
        frame = source.to_pandas() if hasattr(source, "to_pandas") else source
        # A result must not change when the user later edits the frame.
        frame = frame.copy() if frame is source and isinstance(frame, pd.DataFrame) else frame
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{what} must be a data frame or a file's name; got a {type(source).__name__}.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index([name for name in frame.index.names if name not in (None, *frame.columns)])
    frame = frame.set_axis(pd.Index([str(name) for name in frame.columns]), axis=1)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{what} has two columns named {quoted(repeated)}. Rename one.")
    if frame.empty:
        raise InputError(f"{what} has no lines.")
    dropped = [Sheet(frame, what).require(name) for name in listed_names(drop, frame.columns)]
    return Sheet(frame.drop(columns=dropped) if dropped else frame, what)


def distinct(values: Ints) -> tuple[Ints, Ints]:
    """Codes and sorted distinct values. Ids that count rows need neither a sort nor a hash."""
    low, high = int(values.min()), int(values.max())
    if high - low > 4 * len(values):
        codes, found = pd.factorize(values, sort=True)
        return codes, np.asarray(found)
    offsets, present = values.astype(np.intp, copy=False), np.zeros(high - low + 1, dtype=bool)
    offsets = offsets - low if low else offsets
    present[offsets] = True
    codes = offsets if present.all() else (present.cumsum() - 1)[offsets]
    return codes, np.flatnonzero(present) + low


def locate(keys: Array, known: Array) -> Ints:
    """Each key's position among the known ones, or -1."""
    if (keys.dtype.kind in "iu") != (known.dtype.kind in "iu"):
        keys, known = keys.astype(str), known.astype(str)
    if np.array_equal(keys, known):
        return np.arange(len(keys))
    return pd.Index(known).get_indexer(pd.Index(keys))


def numbers(column: "pd.Series[Any]") -> Array:
    """As floats, with NaN for whatever is not a number."""
    column = typed(column)
    if column.dtype.kind not in "biuf":
        column = pd.to_numeric(column.astype(object), errors="coerce")
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(np.float64)
    return column.to_numpy(np.float64, na_value=np.nan)


def _factorized(values: "pd.Series[Any]") -> tuple[Ints, Any]:
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.hasnans:
        codes, used = distinct(values.cat.codes.to_numpy())
        return codes, values.cat.categories[used]
    return pd.factorize(values)


def _as_whole(words: "pd.Series[str]") -> "pd.Series[Any]":
    if words.str.fullmatch(_WHOLE).all():
        return words.astype(np.int64)
    return words.astype(np.float64).astype(np.int64) if words.str.fullmatch(_WHOLE_AS_FLOAT).all() else words


def _unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the apostrophes that keep exported text from becoming a formula."""
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) == "string" and column.str.startswith("'", na=False).any():
            frame[name] = column.str.replace(_GUARD, r"\1", regex=True)
    return frame.set_axis(frame.columns.str.replace(_GUARD, r"\1", regex=True), axis=1)
