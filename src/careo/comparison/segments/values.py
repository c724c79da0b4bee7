"""From the argument of `by` to segments of a run's rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Ints
from careo.core.dataset import Column, Dataset, copy_features
from careo.core.errors import InputError
from careo.core.names import examples, position_of, quoted
from careo.data.column_names import is_identifying
from careo.data.columns import series_of
from careo.data.features import as_features, is_frame, take_columns
from careo.data.roles import infer_roles
from careo.data.segments import Segments, segments_of
from careo.data.target import as_vector
from careo.store.run import Run

_SET_ASIDE = ("reading.no_target", "reading.other_classes")


@dataclass(frozen=True, eq=False)
class OtherColumns:
    """A copy of the columns of the user's frame that are no features, such as the groups or those that were dropped."""

    frames: tuple[Any, ...] = ()
    """Of the table, and of the holdout if there is one."""

    @classmethod
    def of(cls, X: Any, holdout: tuple[Any, Any] | None, data: Dataset) -> Self:
        frames, features = [as_features(each) for each in (X, *(holdout or ())[:1])], set(data.names)
        if not all(map(is_frame, frames)):
            return cls()
        others = ([i for i, name in enumerate(frame.columns) if name not in features] for frame in frames)
        return cls(tuple(copy_features(take_columns(*each)) for each in zip(frames, others, strict=True)))

    def looked_up(self, given: Any, data: Dataset | None) -> Any:
        """The values, if `given` names one of these columns. Else it stays as it is."""
        if not (self.frames and data is not None and isinstance(given, str | int | np.integer)):
            return given
        position = position_of(given, [*data.names, *self.frames[0].columns], where="X") - len(data.names)
        if position < 0:
            return given
        name = self.frames[0].columns[position]
        parts = [series_of(each, position_of(name, list(each.columns), where="the holdout")) for each in self.frames]
        return parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)


def read_segments(given: Any, run: Run, data: Dataset | None) -> tuple[Hashable | None, Segments]:
    """The column's name, if it has one, and its segments. Rows that no split tests are in none."""
    if isinstance(given, str | int | np.integer):
        values, column = _named(given, data)
        name = column.name
    else:
        values, name = _for_each_row(given, run, data), getattr(given, "name", None)
        column = _described(values, name)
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


def _described(values: "pd.Series[Any]", name: Hashable | None) -> Column:
    """Nameless numbers are never taken for identifiers: they may be positions, to be cut into bands."""
    name = "" if name is None else name
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype.kind == "b":
        return Column(name, "category")
    if values.dtype.kind in "iuf" and not is_identifying(Column(name)):
        return Column(name, "number")
    (column,), _ = infer_roles(values.to_frame(name), [name], categorical=set(), wanted=False)
    return column


def _for_each_row(given: Any, run: Run, data: Dataset | None) -> "pd.Series[Any]":
    # Categories keep their own order, as the bands of `pandas.cut` should.
    is_categorical = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
    values, target = pd.Series(given if is_categorical else as_vector(given, "segments"), copy=False), run.target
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
    own_index = data.X.index if data and isinstance(data.X, pd.DataFrame) and not data.n_holdout else None
    if index is not None and own_index is not None and not index[rows].equals(own_index):
        raise InputError(
            "X and segments have different pandas indexes, so their rows may be out of step. Align them with "
            "segments.loc[X.index], or pass segments.to_numpy() to pair them by position."
        )
    return values.iloc[rows]


def _places_of_ids(index: "pd.Index[Any] | None", count: int, run: Run) -> Ints:
    """Imported rows go by their ids: the labels of a Series, or else positions."""
    ids, has_own_ids = run.target.row_ids, run.target.ids is not None
    if index is not None and not index.equals(pd.RangeIndex(count)):
        if has_own_ids:
            return _labelled(index, ids)
        if index.dtype.kind in "iu" and np.array_equal(np.sort(index), ids):
            raise InputError(
                "the index of segments is shuffled, and the run's rows may go by those labels or by position. Pass "
                "segments.sort_index() if the labels are the imported row ids, else segments.to_numpy()."
            )
    are_numbers = ids.dtype.kind in "iu"
    if are_numbers and ids[0] in (0, 1) and (np.diff(ids) == 1).all():
        if count != len(ids):
            raise InputError(f"the run has {len(ids):,} rows, but segments has {count:,}. Give one value for each row.")
        return np.arange(count)
    if are_numbers and ids.min() >= 0 and count > ids.max():  # Only some rows of a table were predicted.
        return ids
    raise InputError(
        f"the run's {len(ids):,} rows have the ids {examples(ids)}, and segments has {count:,} values with none. "
        "Pass a pandas Series that is indexed by those ids (--row on the command line)."
    )


def _labelled(index: "pd.Index[Any]", ids: Array) -> Ints:
    if not index.is_unique:
        raise InputError("the row ids of segments repeat. Give one value for each row.")
    wanted = pd.Index(ids)
    if not {index.dtype.kind, ids.dtype.kind} <= set("iu"):
        index, wanted = index.astype(str), wanted.astype(str)
    places = index.get_indexer(wanted)
    if (places < 0).any():
        raise InputError(
            f"segments has no value for the rows {examples(ids[places < 0])}. Index it by the run's row ids, "
            "or give one value for each row, in their order."
        )
    return places


def in_order_of_ids(values: "pd.Series[Any]", run: Run) -> "pd.Series[Any]":
    """For values whose index is known to hold the row ids."""
    ids = run.target.row_ids
    return values.iloc[_labelled(values.index, ids)].set_axis(pd.Index(ids))
