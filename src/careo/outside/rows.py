"""What the tables say about each row: its truth, group, time and weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import InputError
from careo.core.names import examples, quoted, shortened
from careo.core.target import Target, Task
from careo.data.target import MOST_WHOLE_CLASSES, as_vector, make_target, with_positive
from careo.outside.models import BY_CLASS, Lines
from careo.outside.sheet import Sheet, numbers
from careo.outside.values import label_codes, label_positions
from careo.tables.numbers import has_fractions

EXPORTED = {"groups": "row_group", "time": "row_time", "weights": "row_weight"}
"""The columns that careo writes for these, and reads without being told."""

# Single precision, which a truth that went through a neural network's tensors has.
_SAME_NUMBER = 1e-6


@dataclass(frozen=True, eq=False)
class RowSource:
    """A table, and the row that each of its lines is about."""

    sheet: Sheet
    rows: Ints


def by_row(sources: Sequence[RowSource], column: str, ids: Array) -> "pd.Series[Any]":
    """From the first table that has the column. Rows that it leaves out are missing."""
    source = next((each for each in sources if each.sheet.find(column)), sources[-1])
    values = source.sheet.frame[source.sheet.require(column)]
    if len(values) == len(ids) and np.array_equal(source.rows, np.arange(len(ids))):
        return values.reset_index(drop=True)
    is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
    codes = values.to_numpy() if is_plain else pd.factorize(values)[0]
    given = ~np.isnan(codes) if is_plain else codes >= 0
    line = np.full(len(ids), -1)
    if given.all():
        line[source.rows] = np.arange(len(values))
    else:
        line[source.rows[given]] = np.flatnonzero(given)
    expected = codes[line][source.rows]
    lines = np.flatnonzero(given & (expected != codes))
    if values.dtype.kind == "f" and is_plain:
        lines = lines[~np.isclose(codes[lines], expected[lines], rtol=_SAME_NUMBER, atol=0)]
    if len(lines):
        raise InputError(
            f"the lines of {source.sheet.name} disagree on {quoted(column)} for rows "
            f"{examples(ids[np.unique(source.rows[lines])])}. An id must stand for the same row in every split and "
            "for every model, so it cannot be a position within a test set."
        )
    described = np.flatnonzero(line >= 0)
    by_position = values.iloc[line[described]].set_axis(described)
    return by_position.reindex(range(len(ids)))


def require_same_truth(source: RowSource, column: str, target: Target, known: Bools) -> None:
    """A truth that differs from the splits' shows that the ids do not stand for the same rows."""
    if not source.sheet.find(column):
        return
    values = by_row([source], column, target.row_ids)
    if target.classes is None:
        # Near zero, a number written with fixed decimals keeps few significant digits.
        same = np.isclose(numbers(values), target.y, rtol=_SAME_NUMBER, atol=1e-4 * target.y.std())
    else:
        same = label_codes(values, target.classes) == target.y
    known_to_both = known & values.notna().to_numpy()
    rows = np.flatnonzero(known_to_both & ~same)
    if len(rows):
        raise InputError(
            f"{source.sheet.name} has another truth than expected for rows {examples(target.row_ids[rows])}: "
            f"{quoted(values.iloc[rows[0]])} instead of {quoted(target.decode(target.y[rows[0]]))} in the first. "
            "Its ids stand for other rows, or the data has changed. Positions count from 0."
        )


def describe_rows(
    sources: Sequence[RowSource], named: dict[str, str | None], ids: Array, tested: Ints
) -> dict[str, Any]:
    """`y`, `groups`, `time` and `weights`, as far as they are given, and `known`: the rows whose truth is.

    Rows that are only trained on may be in no table. They count towards the training size, so they get stand-ins.
    """
    described: dict[str, Any] = {"known": np.ones(len(ids), dtype=bool)}
    for key, name in named.items():
        if name is None and not any(source.sheet.find(EXPORTED.get(key)) for source in sources):
            continue
        values = by_row(sources, name or EXPORTED[key], ids)
        missing = values.isna().to_numpy()
        if missing.any():
            if len(rows := np.unique(tested[missing[tested]])):
                raise InputError(f"{quoted(values.name)} is missing for test rows {examples(ids[rows])}. Fill it in.")
            values = _with_stand_ins(values, missing, key)
            described["known"] &= ~missing
        described[key] = as_vector(values, key)
    return described


def task_of(truth: Array, lines: Lines) -> Task:
    """As in `compare`, the models decide before the truth does."""
    if truth.dtype.kind not in "iuf" or any(map(BY_CLASS.fullmatch, lines.columns.values())):
        return "classification"
    if truth.dtype.kind == "f" and has_fractions(truth):
        return "regression"
    labels = pd.unique(truth)
    columns = (lines.sheet.frame[name] for name in lines.columns)
    floats = (numbers(column) for column in columns if column.dtype.kind == "f")
    if len(labels) <= 2:
        return "regression" if any(_are_quantities(each, labels) for each in floats) else "classification"
    if any(map(has_fractions, floats)):
        return "regression"
    if len(labels) <= MOST_WHOLE_CLASSES:
        return "classification"
    if len(labels) > len(truth) / 2:
        return "regression"
    raise InputError(
        f"the truth has {len(labels):,} distinct whole numbers and the predictions are whole too, so they could be "
        "classes or quantities. Say which with --task classification or --task regression (task= in Python)."
    )


def _are_quantities(predictions: Floats, labels: Array) -> bool:
    """Rather than probabilities of two classes, or their labels."""
    if predictions.min() >= 0 and predictions.max() <= 1:
        return False
    others = predictions[~np.isin(predictions, labels)]
    is_no_probability = (others < 0) | (others > 1)
    return has_fractions(others) and bool(is_no_probability.any())


def outside_target(
    described: dict[str, Any],
    ids: Array,
    name: str,
    task: Task,
    listed: list[Any],
    in_columns: list[str],
    positive: Any,
) -> Target:
    """Labels that the user `listed`, or that are `in_columns`' names, are classes even if no row has them."""
    beside = {key: described.get(key) for key in EXPORTED}
    target = make_target(described["y"], task=task, name=shortened(name), **beside)
    target = replace(target, ids=None if np.array_equal(ids, np.arange(len(ids))) else ids)
    if target.classes is None:
        return target
    classes = target.classes
    covers_truth = np.isin(np.arange(len(classes)), label_positions(in_columns, classes)).all()
    more_classes = [*listed, *(in_columns if covers_truth else ())]
    if absent := [more_classes[i] for i in np.flatnonzero(label_positions(more_classes, classes) < 0)]:
        whole = classes.dtype.kind in "iu" and all(str(label).lstrip("-").isdecimal() for label in absent)
        kind = int if whole else str
        classes, codes = np.unique([kind(each) for each in (*classes.tolist(), *absent)], return_inverse=True)
        target = replace(target, y=codes[target.y], classes=classes)
    if positive is not None and len(classes) > 2:
        raise InputError(f"a positive label needs two classes, but there are {len(classes)}.")
    return with_positive(replace(target, positive=1), positive)


def _with_stand_ins(values: "pd.Series[Any]", missing: Bools, key: str) -> "pd.Series[Any]":
    known, count = values[~missing], np.count_nonzero(missing)
    if key == "groups":
        codes = pd.factorize(values, sort=True)[0]
        n_groups = codes.max() + 1
        # New groups, as large as the known ones are on average.
        codes[missing] = n_groups + np.arange(count) * n_groups // len(known)
        return pd.Series(codes)
    if key == "time":
        ranks = np.zeros(len(values), dtype=int)
        ranks[~missing] = 1 + make_target(np.arange(len(known)), task="regression", time=known).time  # type: ignore[operator]
        return pd.Series(ranks)
    source = np.cumsum(~missing) - 1
    # Evenly spaced quantiles of the known values, so that their distribution stays as it is.
    ranks = (2 * np.arange(count) + 1) * len(known) // (2 * count)
    source[missing] = np.argsort(known.to_numpy(), kind="stable")[ranks]
    return known.iloc[source]
