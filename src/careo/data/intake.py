"""From the arguments of a call to a checked dataset."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Ints
from careo.core.dataset import Column, Dataset, take_rows
from careo.core.errors import InputError
from careo.core.names import as_list, position_of, quoted
from careo.core.plain import Note
from careo.core.target import Task
from careo.core.threads import one_native_thread
from careo.data import features as containers
from careo.data.columns import series_of
from careo.data.derived_keys import DerivedKeys
from careo.data.feature_sets import all_columns, sets_left, sets_of_names
from careo.data.passed import make_passed, type_of_y
from careo.data.roles import infer_roles
from careo.data.target import (
    as_vector,
    blank,
    class_notes,
    find_label,
    make_target,
    require_no_missing_code,
    require_no_missing_label,
)
from careo.tables.dialect import MAYBE_GAPS, WEIGHTS
from careo.tables.limits import FEWEST_ROWS


# A threaded BLAS call here would leave a thread spinning for a tenth of a second, on a core that the fits need.
@one_native_thread()
def make_dataset(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    positive: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    features: Sequence[Any] | Mapping[str, Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    holdout: tuple[Any, Any] | None = None,
    na: Any = None,
    params: Any = None,
    for_numbers: bool = False,
    stored_positive: int | None = None,
) -> Dataset:
    """Everything about the data that can be checked before a fit is checked here.

    `na` lists values that stand for missing. Any `na`, even "", says that the target's other values are real.
    `for_numbers` says that the metric is one for numbers, which settles whether a few whole numbers are classes.
    `stored_positive` is the position of the positive class in a run that is being resumed, which keeps it.
    """
    if y is None:
        raise InputError("y is missing. Pass the target's values, or its column's name.")
    X = containers.as_features(X)
    if sample_weight is None and isinstance(X, pd.DataFrame) and X.attrs.get(WEIGHTS) in X.columns:
        sample_weight = X.attrs[WEIGHTS]
    y_is_column = getattr(y, "shape", ())[1:] == (1,)
    if y_is_column and isinstance(y, pd.DataFrame):
        y = y.iloc[:, 0]
    given = {"y": y, "groups": groups, "time": time, "sample_weight": sample_weight}
    given = {key: value for key, value in given.items() if value is not None}
    derived = DerivedKeys.taken_from(given, X)
    levels = {key: value for key, value in given.items() if _is_level(X, value)}
    given |= {key: _level(X, value) for key, value in levels.items()}
    y = given["y"]
    _require_one_index({"X": X, **given})
    named = {key: _named_column(X, key, value) for key, value in given.items() if _is_name(value)}
    vectors = {key: as_vector(series_of(X, named[key]) if key in named else given[key], key) for key in given}
    name = str(X.columns[named["y"]] if "y" in named else getattr(y, "name", None) or "y")
    n_given = containers.count_rows(X)
    _require_rows("y", vectors["y"], n_given)

    sets = sets_of_names(features, containers.names_of(X)) if isinstance(features, Mapping) else {}
    features = all_columns(sets) if sets else features
    chosen, names, marked = _choose(X, named, features, drop, categorical)
    sets = sets_left(sets, names)
    if holdout is not None:
        X_test = _add_holdout(holdout, vectors, levels | {key: X.columns[place] for key, place in named.items()})
        if chosen is not X and not containers.is_frame(X) and getattr(X_test, "shape", ())[1:] == X.shape[1:]:
            X_test = _choose(X_test, {}, features, drop, None)[0]
        chosen = containers.stack(chosen, X_test)
    for key, vector in vectors.items():
        _require_rows(key, vector, containers.count_rows(chosen), pooled=holdout is not None)
    if codes := [code for code in as_list(na) if code != ""]:
        chosen, vectors["y"] = (containers.without_codes(each, codes) for each in (chosen, vectors["y"]))

    rows, notes = _rows_to_keep(vectors["y"], classes, name)
    columns: tuple[Column, ...] = ()
    role_notes: list[Note] = []
    containers.require_finite_sparse(chosen)
    if containers.has_roles(chosen):
        # Before rows are set aside, which would leave gaps in a row counter.
        columns, role_notes = infer_roles(chosen, names, categorical=marked, wanted=features is not None)
    n_holdout = len(vectors["y"]) - n_given
    passed = make_passed(params, len(vectors["y"]), rows, len(names))
    if rows is not None:
        chosen, vectors = take_rows(chosen, rows), {key: vector[rows] for key, vector in vectors.items()}
        n_holdout = int(np.count_nonzero(rows >= n_given))

    vectors |= derived.vectors(vectors, chosen, columns)
    is_categorical = isinstance(
        getattr(series_of(X, named["y"]) if "y" in named else y, "dtype", None), pd.CategoricalDtype
    )
    task = task or ("classification" if classes is not None or is_categorical else None)
    if not task and for_numbers and positive is None and _could_be_counts(vectors["y"]):
        task = "regression"
    target = make_target(
        vectors["y"],
        task=task,
        positive=positive,
        groups=vectors.get("groups"),
        time=vectors.get("time"),
        weights=vectors.get("sample_weight"),
        name=name,
        rows=rows,
    )
    passed = replace(passed, y_type=type_of_y(vectors["y"], target), y_is_column=y_is_column)
    target = replace(target, is_series=hasattr(X if "y" in named else y, "iloc"), passed=passed)
    if stored_positive is not None and target.positive_was_guessed and stored_positive != target.positive:
        target = replace(target, positive=stored_positive, positive_was_guessed=False)
    if na is None and (target.classes is None or not task):
        require_no_missing_code(target)
    unsure = getattr(X if "y" in named else y, "attrs", {}).get(MAYBE_GAPS, ())
    if na is None and classes is None and not is_categorical and name in unsure:
        require_no_missing_label(target)
    if holdout is not None:
        _require_two_sides(target.y, n_holdout, target.classes)
    notes += class_notes(target, guessed=not task)
    width = len(containers.names_of(X) or ())
    return Dataset(chosen, target, columns, n_holdout, (*notes, *role_notes), tuple(names), width, tuple(codes), sets)


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | np.integer)


def _is_level(X: Any, name: Any) -> bool:
    """Whether it names a level of the frame's index, and no column."""
    return isinstance(X, pd.DataFrame) and isinstance(name, str) and name in X.index.names and name not in X.columns


def _level(X: pd.DataFrame, name: Any) -> "pd.Series[Any]":
    return X.index.get_level_values(name).to_series(index=X.index)


def _could_be_counts(y: Array) -> bool:
    return y.dtype.kind in "iuf" and len(np.unique(y)) > 2


def _named_column(X: Any, argument: str, name: Any, where: str = "") -> int:
    if not containers.is_frame(X):
        raise InputError(f"{argument}={name!r} names a column, but {where or 'X'} is not a frame. Pass the values.")
    return position_of(name, list(X.columns), where=where)


def _require_one_index(arguments: dict[str, Any]) -> None:
    """Rows are paired by position, so pandas objects that label them differently are probably out of step."""
    indexed = [(key, each.index) for key, each in arguments.items() if isinstance(each, pd.Series | pd.DataFrame)]
    for key, index in indexed[1:]:
        first_key, first = indexed[0]
        if len(index) == len(first) and not index.equals(first):
            raise InputError(
                f"{first_key} and {key} have different pandas indexes, so their rows may be out of step. Align them "
                f"with {key}.loc[{first_key}.index], or pass {key}.to_numpy() to pair them by position."
            )


def _require_rows(key: str, vector: Array, n_rows: int, *, pooled: bool = False) -> None:
    if len(vector) != n_rows:
        if pooled:
            raise InputError(
                f"X and the holdout have {n_rows:,} rows together, but {key} has {len(vector):,}. Give one value for "
                "each, the holdout's last, or name a column of both."
            )
        raise InputError(f"X has {n_rows:,} rows, but {key} has {len(vector):,}. Give one value for each row.")


def _choose(
    X: Any, named: dict[str, int], features: Any, drop: Any, categorical: Any
) -> tuple[Any, Sequence[Hashable], set[int]]:
    """The feature columns, their names, and the positions among them that were declared categories."""
    names = containers.names_of(X)
    if names is None:
        if not (features is None and drop is None and categorical is None):
            raise InputError("features, drop and categorical choose columns, but X is not a table.")
        return X, (), set()
    wanted, dropped, marked = (_positions(each, names) for each in (features, drop, categorical))
    for key, position in named.items():
        if key == "y" and position in wanted:
            raise InputError(f"the target {quoted(names[position])} cannot be a feature as well.")
        if key != "y" and position == named.get("y"):
            raise InputError(f"the target {quoted(names[position])} cannot be the {key} column as well.")
    if features is not None or dropped or named:
        out = {*dropped, *(named.values() if features is None else ())}
        kept = [position for position in (range(len(names)) if features is None else wanted) if position not in out]
        X, names = containers.take_columns(X, kept), [names[position] for position in kept]
        marked = [place for place, position in enumerate(kept) if position in marked]
    if not names:
        raise InputError("no columns are left to predict from. The table needs at least one beside the target.")
    return X, names, set(marked)


def _positions(wanted: Any, names: Sequence[Hashable]) -> list[int]:
    listed = as_list(wanted)
    places = {name: position for position, name in enumerate(names)} if listed else {}
    return list(dict.fromkeys(places[name] if name in places else position_of(name, names) for name in listed))


def _add_holdout(holdout: Any, vectors: dict[str, Array], named: dict[str, Hashable]) -> Any:
    """Adds the holdout's values to `vectors`, and gives its features."""
    if not isinstance(holdout, tuple | list) or len(holdout) != 2:
        raise InputError("holdout is a pair: (X_test, y_test).")
    X_test, y_test = containers.as_features(holdout[0], "the holdout"), holdout[1]
    _require_one_index({"X_test": X_test, "y_test": y_test})
    for key, value in {**named, "y": named.get("y") if y_test is None else y_test}.items():
        if _is_level(X_test, value):
            value = _level(X_test, value)
        elif key != "y" or _is_name(value):
            value = series_of(X_test, _named_column(X_test, key, value, "the holdout"))
        more = as_vector(value, f"the holdout's {key}")
        if len(more) != containers.count_rows(X_test):
            raise InputError(f"the holdout has {containers.count_rows(X_test):,} rows, but {len(more):,} targets.")
        alike = more.dtype.kind == vectors[key].dtype.kind or {more.dtype.kind, vectors[key].dtype.kind} <= set("biuf")
        vectors[key] = np.concatenate([vectors[key], more], dtype=None if alike else object)
    return X_test


def _rows_to_keep(y: Array, classes: Any, name: str) -> tuple[Ints | None, list[Note]]:
    kept = ~blank(y)
    notes = []
    if len(y) and not kept.any():
        raise InputError(f"the target {quoted(name)} is empty in every row. Choose another column.")
    if not kept.all():
        notes.append(Note("reading.no_target", {"count": int(len(y) - kept.sum())}))
    if classes is not None:
        codes, labels = pd.factorize(y)
        known = [int(each) if isinstance(each, float) and each.is_integer() else each for each in labels.tolist()]
        wanted = {find_label(label, known) for label in as_list(classes)}
        if len(wanted) < 2:
            raise InputError("classes must name at least two labels, such as --classes 5,6.")
        n_labelled = int(kept.sum())
        kept &= np.isin(codes, list(wanted))
        if kept.sum() < n_labelled:
            notes.append(Note("reading.other_classes", {"count": int(n_labelled - kept.sum())}))
    if kept.sum() < FEWEST_ROWS:
        raise InputError(f"too few rows: {kept.sum()} with a target, and a comparison needs at least {FEWEST_ROWS}.")
    return None if kept.all() else np.flatnonzero(kept), notes


def _require_two_sides(y: Array, n_holdout: int, classes: Array | None) -> None:
    if not 0 < n_holdout < len(y):
        raise InputError(f"the {'training side' if n_holdout else 'holdout'} has no usable row with a target.")
    if classes is not None and not np.isin(y[-n_holdout:], y[:-n_holdout]).any():
        raise InputError(
            f"the holdout shares no class with the training rows: it has {quoted(classes[y[-1]])}, they have "
            f"{quoted(classes[y[0]])}. Spell the labels the same way in both."
        )
