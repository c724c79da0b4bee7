"""Several splits laid out as arrays, so that engines and metrics can treat them at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.splits import Split
from careo.core.target import Target


@dataclass(frozen=True, eq=False)
class Block:
    """An engine predicts at `rows` for every split. A position on that axis is called a place."""

    splits: tuple[Split, ...]
    numbers: tuple[int, ...]
    """The splits' numbers in their plan, from which fits are seeded."""
    with_train: bool = True
    """Whether the training rows are predicted too."""

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def n_rows(self) -> int:
        return self.splits[0].n_rows

    @cached_property
    def is_dense(self) -> bool:
        """Whether the places are simply all rows, which spares gathering them split by split."""
        return self.with_train and 2 * max(s.n_train + len(s.test) for s in self.splits) > self.n_rows

    @cached_property
    def rows(self) -> Ints:
        """1 by all rows if dense. Else splits by places: test rows, then training rows, each padded."""
        if self.is_dense:
            return np.arange(self.n_rows)[None]
        return np.hstack([self.test_rows, self.train_rows]) if self.with_train else self.test_rows

    @cached_property
    def test_rows(self) -> Ints:
        return _padded([split.test for split in self.splits], self.test_mask)

    @cached_property
    def test_mask(self) -> Bools:
        return _mask([len(split.test) for split in self.splits])

    @cached_property
    def train_rows(self) -> Ints:
        return _padded([split.train for split in self.splits], self.train_mask)

    @cached_property
    def train_mask(self) -> Bools:
        return _mask([split.n_train for split in self.splits])

    @cached_property
    def test_places(self) -> Ints:
        if self.is_dense:
            return self.test_rows
        return np.broadcast_to(np.arange(self.test_rows.shape[1]), self.test_rows.shape)

    @cached_property
    def times_in_train(self) -> Floats:
        """Splits by all rows: how often each row is in the training set."""
        counts = np.ones((len(self), self.n_rows))
        counts[np.arange(len(self))[:, None], self.test_rows] = 0
        for i, split in enumerate(self.splits):
            if split.listed_train is not None:
                counts[i] = np.bincount(split.listed_train, minlength=self.n_rows)
        return counts

    @cached_property
    def train_counts(self) -> Floats:
        """Splits by places: how much each place counts in the training score."""
        if self.is_dense:
            return self.times_in_train
        return np.hstack([np.zeros(self.test_rows.shape), self.train_mask])

    def trains_on_every_class(self, target: Target) -> Bools:
        """For each split. An estimator that never saw a class has no column for it."""
        if target.classes is None:
            return np.ones(len(self), dtype=bool)
        if any(split.listed_train is not None for split in self.splits):
            return np.array([np.bincount(target.y[s.train], minlength=target.n_classes).all() for s in self.splits])
        cells = (np.arange(len(self))[:, None] * target.n_classes + target.y[self.test_rows])[self.test_mask]
        tested = np.bincount(cells, minlength=len(self) * target.n_classes).reshape(len(self), -1)
        return (np.bincount(target.y, minlength=target.n_classes) - tested).min(axis=1) > 0

    def places(self, i: int) -> tuple[Ints, Ints]:
        """Where split i's training rows and test rows are, each in the split's own order."""
        split = self.splits[i]
        if self.is_dense:
            return split.train, split.test
        n_train = split.n_train if self.with_train else 0
        return self.test_rows.shape[1] + np.arange(n_train), np.arange(len(split.test))


def _mask(sizes: list[int]) -> Bools:
    return np.arange(max(sizes)) < np.array(sizes)[:, None]


def _padded(lists: list[Ints], mask: Bools) -> Ints:
    """Short lists are filled up with their own first row, which is as safe to predict as the row itself."""
    rows = np.empty(mask.shape, dtype=np.intp)
    rows[mask] = np.concatenate(lists)
    return np.where(mask, rows, rows[:, :1])
