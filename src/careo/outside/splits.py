"""The splits on which outside predictions were made, and where each prediction belongs in them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Ints
from careo.core.errors import InputError
from careo.core.names import examples, folded, quoted, shortened
from careo.core.splits import HOLDOUT, Split, SplitPlan
from careo.outside.sheet import Sheet, distinct, locate
from careo.store.run import Run

_N_SETS = 3
_TRAIN, _TEST, _UNUSED = range(_N_SETS)
_SETS = {"train": _TRAIN, "training": _TRAIN, "test": _TEST, "unused": _UNUSED}
_MOST_DENSE_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class SplitLayout:
    """A slot is one test row of one split. Slots go split by split, the holdout's last."""

    ids: Array
    """The id of each row."""
    labels: Array
    """What the tables call each split, the holdout last."""
    plan: SplitPlan

    @classmethod
    def of_run(cls, run: Run) -> Self:
        plan = run.plan.take([0]) if run.origin.seeds else run.plan
        labels = [*run.split_numbers[: len(plan)], *([HOLDOUT] if plan.holdout else [])]
        return cls(run.target.row_ids, np.array(labels), plan)

    @cached_property
    def whole(self) -> SplitPlan:
        """The plan's splits and the holdout, as one list."""
        return self.plan if self.plan.holdout is None else SplitPlan((*self.plan.splits, self.plan.holdout))

    @property
    def n_slots(self) -> int:
        return int(self.whole.offsets[-1])

    @cached_property
    def slot_splits(self) -> Ints:
        return np.repeat(np.arange(len(self.whole)), self.whole.test_sizes)

    def describe(self, slots: Ints) -> str:
        """Some of these slots, as the user's tables name them."""
        return self._describe(self.whole.test_rows[slots[:3]], self.slot_splits[slots[:3]], len(slots))

    def rows_of(self, sheet: Sheet, keys: tuple[Ints, Array]) -> Ints:
        """Each line's row, from the codes and ids of the sheet's row column."""
        codes, ids = keys
        found = locate(ids, self.ids)
        if found.min() < 0:
            raise InputError(
                f"{sheet.name} has rows that the splits do not: {examples(ids[found < 0])}. "
                "Use the ids in the row column of the splits; positions count from 0."
            )
        return codes if np.array_equal(found, np.arange(len(found))) else found[codes]

    def slots_of(self, sheet: Sheet, rows: Ints, culprit: Callable[[int], str]) -> Ints:
        """Each line's slot. `culprit` names the model on a line."""
        n, tested = len(self.ids), self.whole.test_rows
        if len(self.whole) > 1 and sheet.find("split"):
            splits = self._splits_of(sheet)
            slots = _positions(splits * n + rows, self.slot_splits * n + tested, len(self.whole) * n)
        else:
            if len(self.whole) > 1 and np.bincount(tested).max() > 1:
                raise InputError(f'the splits test some rows more than once, so {sheet.name} needs a "split" column.')
            if np.array_equal(tested, np.arange(n)):
                return rows
            splits, slots = np.zeros(len(rows), dtype=int), _positions(rows, tested, n)
        if slots.min() < 0:
            lines = np.flatnonzero(slots < 0)
            first = lines[0]
            kind = "training rows" if rows[first] in self.whole.splits[splits[first]].train else "not test rows"
            raise InputError(
                f"{culprit(first)} has predictions for rows that are {kind}: "
                f"{self._describe(rows[lines[:3]], splits[lines[:3]], len(lines))}. Give test rows only, and check "
                "that it was trained on these very splits, with rows counted from 0."
            )
        return slots

    def _splits_of(self, sheet: Sheet) -> Ints:
        codes, labels = sheet.keys("split")
        found = locate(labels, self.labels)
        if found.min() < 0:
            raise InputError(
                f"{sheet.name} names splits that do not exist: {examples(labels[found < 0])}. "
                f"The splits are {examples(self.labels)}."
            )
        return found[codes]

    def _describe(self, rows: Ints, splits: Ints, count: int) -> str:
        where = [f" in split {shortened(self.labels[i])}" if len(self.whole) > 1 else "" for i in splits]
        return examples([f"row {self.ids[row]}{text}" for row, text in zip(rows, where, strict=True)], count)


def layout_of_splits(sheet: Sheet, keys: tuple[Ints, Array]) -> SplitLayout:
    """From lines of `split`, `row` and `set`. Where no training rows are listed, they are the other rows."""
    rows, ids = keys
    if sheet.find("split"):
        codes, labels = sheet.keys("split")
    else:
        codes, labels = np.zeros(len(rows), dtype=int), np.zeros(1, dtype=int)
    sets = _sets(sheet) if sheet.find("set") else np.full(len(rows), _TEST)
    # One sort puts the lines in order of split, set and row.
    cells = np.sort((codes * _N_SETS + sets) * len(ids) + rows)
    starts = np.searchsorted(cells, np.arange(_N_SETS * len(labels) + 1) * len(ids))

    def rows_in(split: int, side: int) -> Ints:
        part = split * _N_SETS + side
        return (cells[starts[part] : starts[part + 1]] % len(ids)).astype(np.int32)

    listed, splits = bool((sets == _TRAIN).any()), []
    for i, label in enumerate(labels):
        train, test = rows_in(i, _TRAIN), rows_in(i, _TEST)
        where = f"split {shortened(label)} of {sheet.name}"
        if not len(test) or (listed and not len(train)):
            raise InputError(f"{where} has no {'training' if len(test) else 'test'} rows.")
        if len(twice := test[1:][np.diff(test) == 0]):
            raise InputError(f"{where} lists test rows twice: {examples(ids[twice])}. List each once.")
        if len(both := test[np.isin(test, train)]):
            raise InputError(f"{where} has rows in both its training and its test set: {examples(ids[both])}.")
        has_each_row_once = len(train) + len(test) == len(ids) and np.diff(train).all()
        is_the_rest = not listed or has_each_row_once
        splits.append(Split(len(ids), test, None if is_the_rest else train))
    return _arranged(ids, labels, splits)


def layout_of_predictions(sheet: Sheet, keys: tuple[Ints, Array]) -> SplitLayout:
    """Each split tests the rows that any model predicted in it, and trains on the others."""
    rows, ids = keys
    if sheet.find("set"):
        _require_test_rows(sheet, "set", sheet.keys("set")[1])
    if not sheet.find("split"):
        return _arranged(ids, np.zeros(1, dtype=int), [Split(len(ids), np.arange(len(ids)))])
    codes, labels = sheet.keys("split")
    _require_test_rows(sheet, "split", labels)
    cells = distinct(codes * len(ids) + rows)[1]
    tests = np.split(cells % len(ids), np.searchsorted(cells, np.arange(1, len(labels)) * len(ids)))
    return _arranged(ids, labels, [Split(len(ids), test) for test in tests])


def sheet_of_pairs(pairs: Iterable[Any]) -> Sheet:
    """(train, test) pairs of row ids, as the table that `careo splits` would write."""
    parts = []
    for number, pair in enumerate(pairs):
        try:
            train, test = map(np.asarray, pair)
        except (TypeError, ValueError):
            raise InputError(f"split {number} is not a (train, test) pair of row ids.") from None
        for side, rows in (("train", train), ("test", test)):
            if rows.ndim != 1 or (side == "test" and not rows.size):
                raise InputError(f"the {side} rows of split {number} must be a list of row ids.")
            if rows.size:
                ids = np.flatnonzero(rows) if rows.dtype == bool else rows
                parts.append(pd.DataFrame({"split": number, "row": ids, "set": side}))
    if not parts:
        raise InputError("splits is empty. A generator can be used only once: pass a list.")
    return Sheet(pd.concat(parts, ignore_index=True), "the splits")


def _require_test_rows(sheet: Sheet, column: str, labels: Array) -> None:
    """Many tools mean by "split" the training, validation or test part of one data set."""
    words = set() if labels.dtype.kind in "iu" else set(map(folded, labels))
    if words & {"train", "training"} or ("test" in words and len(words) > 1):
        raise InputError(
            f"the {column} column of {sheet.name} holds {examples(labels)}, so it has training rows or others that "
            "are not test rows. Keep the test rows only."
        )


def _sets(sheet: Sheet) -> Ints:
    codes, words = sheet.keys("set", numbers=False)
    if strange := [word for word in words if folded(word) not in _SETS]:
        raise InputError(f'the set column of {sheet.name} holds {quoted(strange[0])}. Write "train" or "test".')
    return np.array([_SETS[folded(word)] for word in words])[codes]


def _arranged(ids: Array, labels: Array, splits: list[Split]) -> SplitLayout:
    if len(splits) > 1 and labels[0] == HOLDOUT:
        return SplitLayout(ids, np.roll(labels, -1), SplitPlan(tuple(splits[1:]), holdout=splits[0]))
    order, plan = np.arange(len(splits)), SplitPlan(tuple(splits))
    if labels.dtype.kind not in "iu":
        # "Fold2" comes before "Fold10", and "Fold2.Rep1" before "Fold1.Rep2" if that keeps each repeat together.
        counts = [[int(digits) for digits in re.findall(r"[0-9]{1,9}", label)] for label in labels]
        forward = sorted(range(len(splits)), key=lambda i: counts[i])
        backward = sorted(range(len(splits)), key=lambda i: counts[i][::-1])
        order = np.array(backward if plan.take(backward).repeats is not None else forward)
    return SplitLayout(ids, labels[order], plan.take(order))


def _positions(cells: Ints, known: Ints, n_cells: int) -> Ints:
    """Each cell's position among the known ones, or -1."""
    if n_cells > _MOST_DENSE_CELLS:
        order = np.argsort(known)
        found = order[np.searchsorted(known, cells, sorter=order) % len(known)]
        return np.where(known[found] == cells, found, -1)
    position = np.full(n_cells, -1, dtype=np.int32)
    position[known] = np.arange(len(known))
    return position[cells]
