"""From the argument of `by` to segments of a run's rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Ints
from careo.core.dataset import Column, Dataset
from careo.core.errors import InputError
from careo.core.names import examples, position_of, quoted
from careo.data.column_names import is_identifying
from careo.data.columns import series_of
from careo.data.roles import infer_roles
from careo.data.segments import Segments, segments_of
from careo.data.target import as_vector
from careo.store.run import Run

_SET_ASIDE = ("reading.no_target", "reading.other_classes")


def read_segments(given: Any, run: Run, data: Dataset | None) -> tuple[Hashable | None, Segments]:
    """The column's name, if it has one, and its segments. Rows that no split tests are in none."""
    if isinstance(given, str | int | np.integer):
        values, column = _named(given, data)
        name = column.name
    else:
        values, name = _for_each_row(given, run, data), getattr(given, "name", None)
        column = _described(values, name, is_categorical=isinstance(getattr(given, "dtype", None), pd.CategoricalDtype))
    tested = np.flatnonzero(np.bincount(run.plan.test_rows))
    found = segments_of(values if len(tested) == len(values) else values.iloc[tested], column)
    if all(label.key in ("segments.rare", "segments.missing") for label in found.labels) and len(found.labels) < 2:
        what = "the segments" if name is None else quoted(name)
        raise InputError(f"no value of {what} is shared by enough rows. Give a coarser one, such as a region.")
    codes = np.full(run.target.n_rows, -1)
    codes[tested] = found.codes
    return name, Segments(codes, found.labels, found.is_anonymous)


def _named(name: Any, data: Dataset | None) -> tuple["pd.Series[Any]", Column]:
    if data is None or not data.columns:
        cause = "a stored or imported run keeps no columns" if data is None else "X is not a dense table"
        raise InputError(f"{cause}, so {quoted(name)} cannot be looked up. Pass its values, one for each row.")
    try:
        position = position_of(name, [column.name for column in data.columns], where="the features")
    except InputError as error:
        raise InputError(f"{error} For a column that is no feature, pass its values, one for each row.") from None
    return series_of(data.X, position), data.columns[position]


def _described(values: "pd.Series[Any]", name: Hashable | None, *, is_categorical: bool) -> Column:
    """Nameless numbers are never taken for identifiers: they may be positions, to be cut into bands."""
    name = "" if name is None else name
    if is_categorical or values.dtype.kind == "b":
        return Column(name, "category")
    if values.dtype.kind in "iuf" and not is_identifying(Column(name)):
        return Column(name, "number")
    (column,), _ = infer_roles(values.to_frame(name), [name], categorical=set(), wanted=False)
    return column


def _for_each_row(given: Any, run: Run, data: Dataset | None) -> "pd.Series[Any]":
    values, target = pd.Series(as_vector(given, "segments"), copy=False), run.target
    index = given.index if isinstance(given, pd.Series) else None
    if run.origin.source != "fits":
        return values.iloc[_places_of_ids(index, len(values), run)]
    n_given = target.n_rows + sum(note.values["count"] for note in run.notes if note.key in _SET_ASIDE)
    if len(values) not in (n_given, target.n_rows):
        order = ", the holdout's last" if run.plan.holdout else ""
        raise InputError(
            f"the comparison was given {n_given:,} rows, but segments has {len(values):,}. "
            f"Give one value for each row{order}."
        )
    rows = target.row_ids if len(values) > target.n_rows else slice(None)
    is_indexed = index is not None and data is not None and isinstance(data.X, pd.DataFrame) and not data.n_holdout
    if is_indexed and index is not None and data is not None and not index[rows].equals(data.X.index):
        raise InputError(
            "X and segments have different pandas indexes, so their rows may be out of step. Align them with "
            "segments.loc[X.index], or pass segments.to_numpy() to pair them by position."
        )
    return values.iloc[rows]


def _places_of_ids(index: "pd.Index[Any] | None", count: int, run: Run) -> Ints:
    """Imported rows go by their ids: the labels of a Series, or else positions from 0."""
    ids = run.target.row_ids
    are_numbers, is_labelled = ids.dtype.kind in "iu", index is not None and not index.equals(pd.RangeIndex(count))
    if index is not None and is_labelled:
        if not index.is_unique:
            raise InputError("the row ids of segments repeat. Give one value for each row.")
        is_alike = are_numbers and index.dtype.kind in "iu"
        places = (
            index.get_indexer(pd.Index(ids)) if is_alike else index.astype(str).get_indexer(pd.Index(ids).astype(str))
        )
        if (places < 0).any():
            raise InputError(
                f"segments has no value for the rows {examples(ids[places < 0])}. Index it by the run's row ids, "
                "or pass segments.to_numpy() to go by position."
            )
        return places
    if count == len(ids) and run.target.ids is None:
        return np.arange(count)
    # Positions in a table of which only some rows were predicted. With no more values than ids, they may count from 1.
    if are_numbers and run.target.ids is not None and ids.min() >= 0 and count > ids.max():
        return ids
    if run.target.ids is None:
        raise InputError(f"the run has {len(ids):,} rows, but segments has {count:,}. Give one value for each row.")
    raise InputError(
        f"the run's {len(ids):,} rows have the ids {examples(ids)}, and segments has {count:,} values with none. "
        "Pass a pandas Series that is indexed by those ids (--row on the command line)."
    )
