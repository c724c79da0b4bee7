"""The rows that a metric scores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Floats, Ints
from careo.core.target import Target


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows are on the last axis. A count of 0 pads a short split or masks a row; above 1 it repeats the row."""

    target: Target
    rows: Ints
    counts: Array
    fits: Ints | None = None
    """Where several fits predicted these rows: each row's fit, numbered from 0."""

    @cached_property
    def y(self) -> Array:
        return self.target.y[self.rows].astype(self.target.value_type, copy=False)

    @cached_property
    def weights(self) -> Floats:
        counts = self.counts.astype(np.float64, copy=False)
        return counts if self.target.weights is None else counts * self.target.weights[self.rows]

    @cached_property
    def total(self) -> Floats:
        return self.weights.sum(axis=-1)

    @cached_property
    def _is_plain(self) -> bool:
        """One set of rows, each counting once: counting is then ten times quicker than weighing."""
        return self.weights.ndim == 1 and bool((self.weights == 1).all())

    def sum(self, values: Array) -> Floats:
        if values.dtype == bool and values.ndim == 1 and self._is_plain:
            return np.asarray(np.count_nonzero(values), dtype=np.float64)[()]
        return np.vecdot(values, self.weights)

    def mean(self, values: Array) -> Floats:
        return self.sum(values) / self.total

    def influence_on_mean(self, values: Array) -> Floats:
        """The derivative of `mean` in each row's weight. To spare memory, it may overwrite `values`."""
        centred = values.astype(np.float64, copy=False)
        centred -= self.mean(centred)
        centred /= self.total
        return centred

    def scored_classes(self) -> Iterator[int]:
        """The positive class of two, else each class against the rest."""
        yield from [self.target.positive] if self.target.n_classes == 2 else range(self.target.n_classes)


def mean_over_classes(values: Iterable[Floats]) -> Floats:
    """A class for which the figure is undefined (0/0) does not count."""
    stacked = np.array(list(values))
    return np.nansum(stacked, axis=0) / np.sum(~np.isnan(stacked), axis=0)


def influence_over_classes(influences: Iterable[Floats]) -> Floats:
    """The influence on `mean_over_classes`, holding one class's at a time."""
    total, count = np.zeros(1), 0
    for influence in influences:
        if np.isfinite(influence).all():
            total, count = total + influence, count + 1
    return total / count
