"""Splits that the user chose: a scikit-learn splitter, or pairs of indices."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from careo.core.arrays import Ints
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.seeding import global_seed
from careo.core.splits import Split


def from_splitter(splitter: Any, data: Dataset, seed: int) -> list[Split]:
    X, target, order = data.X, data.target, None
    if target.time is not None:
        # Splitters such as TimeSeriesSplit take the order of the rows for their order in time.
        order = np.argsort(target.time, kind="stable")
        X, target = take_rows(X, order), target.take(order)
    try:
        with global_seed(seed):
            pairs = splitter.split(X, target.decode(target.y), target.groups)
            return from_indices(pairs if order is None else ((order[a], order[b]) for a, b in pairs), data.n_rows)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these {data.n_rows} rows: {error}") from error


def from_indices(pairs: Iterable[Any], n_rows: int) -> list[Split]:
    splits = []
    for number, pair in enumerate(pairs):
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise InputError(f"split {number} is not a (train, test) pair of row positions.") from None
        train, test = _rows(train, n_rows, number, "training"), _rows(test, n_rows, number, "test")
        untested = np.ones(n_rows, dtype=bool)
        untested[test] = False
        if not untested[train].all():
            shared = train[~untested[train]][0]
            raise InputError(f"split {number} has row {shared} in both its training and its test set.")
        is_the_rest = len(train) + len(test) == n_rows and np.array_equal(train, np.flatnonzero(untested))
        splits.append(Split(n_rows, test, None if is_the_rest else train))
    if not splits:
        raise InputError("cv gave no splits. A generator can be used only once: pass a list or a splitter.")
    return splits


def _rows(given: Any, n_rows: int, number: int, side: str) -> Ints:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise InputError(f"split {number} has no {side} rows.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(f"the {side} rows of split {number} must be positions from 0 to {n_rows - 1}.")
    return rows.astype(np.int32)
