"""Splits that the user chose: a scikit-learn splitter, or pairs of indices."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from careo.core.arrays import Ints
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.seeding import global_seed
from careo.core.splits import Split
from careo.core.target import Target


def from_splitter(splitter: Any, data: Dataset, seed: int) -> list[Split]:
    X, target, order = data.X, data.target, None
    if type(splitter).__name__ == "PredefinedSplit":
        return from_input_positions(splitter.split(), target)
    if target.time is not None:
        # Splitters such as TimeSeriesSplit take the order of the rows for their order in time.
        order = np.argsort(target.time, kind="stable")
        X, target = take_rows(X, order), target.take(order)
    try:
        with global_seed(seed), warnings.catch_warnings():
            # The verdict itself says when splits cut through groups, or when a class is too rare for them.
            warnings.filterwarnings("ignore", "The groups parameter is ignored|The least populated class")
            pairs = splitter.split(X, target.decode(target.y), target.groups)
            return from_indices(pairs if order is None else ((order[a], order[b]) for a, b in pairs), data.n_rows)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these {data.n_rows} rows: {error}") from error


def from_input_positions(pairs: Iterable[Any], target: Target) -> list[Split]:
    """The positions are those of the user's input, in which some rows may have been set aside since."""
    if target.ids is None:
        return from_indices(pairs, target.n_rows)
    ids = target.ids

    def kept(given: Any) -> Ints:
        rows = np.asarray(given)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or (rows < 0).any():
            return rows
        return np.searchsorted(ids, rows[np.isin(rows, ids)])

    return from_indices(((kept(train), kept(test)) for _, train, test in _numbered(pairs)), target.n_rows)


def from_indices(pairs: Iterable[Any], n_rows: int) -> list[Split]:
    splits = []
    for number, train, test in _numbered(pairs):
        train, test = _rows(train, n_rows, number, "training"), _rows(test, n_rows, number, "test")
        untested = np.ones(n_rows, dtype=bool)
        untested[test] = False
        if n_rows - np.count_nonzero(untested) < len(test):
            raise InputError(f"split {number} lists row {np.bincount(test).argmax()} twice in its test set.")
        if not untested[train].all():
            shared = train[~untested[train]][0]
            raise InputError(f"split {number} has row {shared} in both its training and its test set.")
        is_the_rest = len(train) + len(test) == n_rows and np.array_equal(train, np.flatnonzero(untested))
        splits.append(Split(n_rows, test, None if is_the_rest else train))
    if not splits:
        raise InputError("cv gave no splits. A generator can be used only once: pass a list or a splitter.")
    return splits


def _numbered(pairs: Iterable[Any]) -> Iterator[tuple[int, Any, Any]]:
    for number, pair in enumerate(pairs):
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise InputError(f"split {number} is not a (train, test) pair of row positions.") from None
        yield number, train, test


def _rows(given: Any, n_rows: int, number: int, side: str) -> Ints:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise InputError(f"split {number} has no {side} rows.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(f"the {side} rows of split {number} must be positions from 0 to {n_rows - 1}.")
    return rows.astype(np.int32)
