"""Splits, drawn once, so that every model sees the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from careo.core.arrays import Ints

HOLDOUT = -1
"""The number of the user's own split. The plan's splits count from 0."""


@dataclass(frozen=True, eq=False)
class Split:
    n_rows: int
    test: Ints
    listed_train: Ints | None = None
    """None stands for all other rows in order, which takes no memory. A user's order is kept: fits depend on it."""

    @property
    def train(self) -> Ints:
        if self.listed_train is not None:
            return self.listed_train
        kept = np.ones(self.n_rows, dtype=bool)
        kept[self.test] = False
        return np.flatnonzero(kept)

    @property
    def n_train(self) -> int:
        return self.n_rows - len(self.test) if self.listed_train is None else len(self.listed_train)


@dataclass(frozen=True, eq=False)
class SplitPlan:
    splits: tuple[Split, ...]
    kind: str = "given"
    """For descriptions only: `k-fold`, `monte-carlo`, `leave-one-out`, `forward` or `given`."""
    holdout: Split | None = None
    stops: tuple[int, ...] = ()
    """Numbers of splits, short of all, after which a run may end if its means have settled."""

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def n_rows(self) -> int:
        return self.splits[0].n_rows

    @cached_property
    def test_sizes(self) -> Ints:
        return np.array([len(split.test) for split in self.splits])

    @cached_property
    def train_sizes(self) -> Ints:
        return np.array([split.n_train for split in self.splits])

    @cached_property
    def test_rows(self) -> Ints:
        """Every split's test rows, end to end. A model's predictions are in this order."""
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def offsets(self) -> Ints:
        """Split i has `test_rows[offsets[i]:offsets[i + 1]]`."""
        return np.concatenate([[0], np.cumsum(self.test_sizes)])

    @property
    def split_of_prediction(self) -> Ints:
        """For each of `test_rows`, the position of its split."""
        return np.repeat(np.arange(len(self)), self.test_sizes)

    @property
    def test_to_train_ratio(self) -> float:
        return float(self.test_sizes.mean() / self.train_sizes.mean())

    @cached_property
    def repeats(self) -> Ints | None:
        """Each split's repeat, if the splits come in runs that test every row exactly once."""
        n = self.n_rows
        if self.offsets[-1] % n or np.count_nonzero(self.offsets % n == 0) != self.offsets[-1] // n + 1:
            return None
        if any(np.bincount(rows, minlength=n).min() != 1 for rows in self.test_rows.reshape(-1, n)):
            return None
        return self.offsets[:-1] // n

    def numbered(self, number: int) -> Split:
        if number == HOLDOUT and self.holdout is not None:
            return self.holdout
        return self.splits[number]

    def take(self, positions: Sequence[int] | Ints) -> Self:
        return replace(self, splits=tuple(self.splits[i] for i in positions), stops=())
