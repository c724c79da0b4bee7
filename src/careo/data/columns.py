"""One column of a user's features as numbers or categories, whatever type it is stored in."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from careo.core.arrays import Array, Floats, Ints
from careo.tables import dates
from careo.tables.numbers import missing_words, parse_numbers

_DAY = np.timedelta64(1, "D")
_SAMPLE = 50


def series_of(X: Any, position: int) -> "pd.Series[Any]":
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, position]
    if isinstance(X, np.ndarray):
        return pd.Series(X[:, position], copy=False)
    return X.to_series(position).to_pandas()


def numbers_of(X: Any, position: int) -> Floats:
    """NaN stands for what is missing or no number. Dates are days since 1970."""
    return as_numbers(series_of(X, position))


def categories_of(X: Any, position: int) -> tuple[Ints, Array]:
    """Each row's position among the sorted labels, or -1 if it has none; and those labels."""
    return as_categories(series_of(X, position))


def as_numbers(column: "pd.Series[Any]") -> Floats:
    column = typed(column)
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "M":
        return _days(pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy())
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan) / 86400
    codes, words = words_of(column)
    values = numbers_in(words)
    if np.isnan(values).all() and (found := dates_in(words)):
        values = _days(found[0])
    return np.append(np.where(np.isinf(values), np.nan, values), np.nan)[codes]


def as_categories(column: "pd.Series[Any]") -> tuple[Ints, Array]:
    column = typed(column)
    if column.dtype == object:
        # Mixed types do not sort, and lists do not hash.
        column = column.map(str, na_action="ignore")
    codes, labels = pd.factorize(column, sort=True)
    return codes, np.asarray(labels)


def typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """With numbers, truth values and dates taken out of the object or categorical type that hides them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype != object:
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(column)
    if kind in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True, errors="coerce").dt.tz_localize(None)
    return column.astype("boolean") if kind == "boolean" else column


def words_of(column: "pd.Series[Any]") -> tuple[Ints, "pd.Series[str]"]:
    """Each row's position among the distinct values, or -1; and those values as trimmed text."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    values = values.map(str) if values.dtype == object else values
    return codes, pd.Series(values).astype("string[pyarrow]").str.strip()


def numbers_in(words: "pd.Series[str]") -> Floats:
    """By the decimal mark that fits more of them, else by the point."""
    text = pa.array(words.to_numpy(object), pa.string())
    by_point = parse_numbers(text, ".")
    by_comma = parse_numbers(text, ",") if words.str.contains(",", regex=False).any() else by_point
    return by_comma if np.isnan(by_comma).sum() < np.isnan(by_point).sum() else by_point


def dates_in(words: "pd.Series[str]") -> list[Array]:
    """No reading if these are not dates, and two if day and month could be either way round."""
    sample = words.iloc[:_SAMPLE]
    if not dates.mostly_dates(sample[~blanks_in(sample)]):
        return []
    try:
        return list(dates.readings(words).values())
    except dates.UnclearCentury:
        return []


def blanks_in(words: "pd.Series[str]") -> Array:
    return missing_words(pa.array(words.to_numpy(object), pa.string()))


def _days(times: Array) -> Floats:
    return (times - np.datetime64(0, "D")) / _DAY
