"""Each split's centred sums of squares and products, from one Gram matrix of all rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.splits import Split
from careo.core.threads import in_threads
from careo.engines.linear.lapack import add_products

_CELLS_AT_ONCE = 200_000
# A sum of squares this far below the sums that it was subtracted from may be nothing but rounding.
_LOST_IN_ROUNDING = 1e-10


class Gram:
    """The table is the features, then the outputs, each centred once, then a column of ones."""

    def __init__(self, X: Floats, outputs: Floats, weights: Floats | None, threads: int = 1) -> None:
        (n, self.p), self.q, self.weights = X.shape, outputs.shape[1], weights
        self.table = np.empty((n, self.p + self.q + 1))
        self.origin = np.concatenate([X.mean(axis=0, dtype=np.float64), outputs.mean(axis=0)])
        self._rows_at_once = max(_CELLS_AT_ONCE // self.table.shape[1], 2 * self.table.shape[1])

        def fill(start: int) -> tuple[Floats, Floats]:
            rows = slice(start, start + self._rows_at_once)
            part = self.table[rows]
            np.subtract(X[rows], self.origin[: self.p], out=part[:, : self.p])
            part[:, self.p : -1], part[:, -1] = outputs[rows] - self.origin[self.p :], 1
            weighted = part if weights is None else part * np.sqrt(weights[rows, None])
            return np.abs(part).max(axis=0)[: self.p], weighted.T @ weighted

        self.reach, self.total = np.zeros(self.p), np.zeros((self.table.shape[1],) * 2)
        for reach, product in in_threads(fill, range(0, n, self._rows_at_once), threads):
            self.reach = np.maximum(self.reach, reach)
            self.total += product
        self.size = np.abs(self.origin[: self.p]) + self.reach

    def add_rows(self, products: Floats, rows: Ints, sign: float) -> None:
        """Add or subtract these rows' weighted products, in the upper triangle."""
        for start in range(0, len(rows), self._rows_at_once):
            some = rows[start : start + self._rows_at_once]
            part = self.table.take(some, axis=0)
            if self.weights is not None:
                part *= np.sqrt(self.weights[some, None])
            add_products(products, part, sign)

    def training_weights(self, split: Split) -> Floats:
        counts = np.bincount(split.train, minlength=split.n_rows).astype(np.float64)
        return counts if self.weights is None else counts * self.weights


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the training rows. The first axis is the split; columns are the features, then the outputs."""

    weight: Floats
    mean: Floats
    squares: Floats
    """Centred sums of squares; exactly 0 for a feature that is constant in training."""
    cross: Floats
    """Features by outputs."""
    magnitude: Floats
    """The sums of squares before anything was subtracted: rounding errors are in proportion to them."""
    sound: Bools
    """False where subtraction left too few digits, as when the test rows hold a huge outlier."""


@dataclass(frozen=True, eq=False)
class FullMoments(Moments):
    upper: Floats
    """Features by features, right from the diagonal up. A constant feature has a row and column of the identity."""

    @cached_property
    def matrix(self) -> Floats:
        return np.where(np.tri(self.upper.shape[-1], dtype=bool), self.upper.mT, self.upper)


@dataclass(frozen=True, eq=False)
class OneOutMoments(Moments):
    removed: Floats
    """The split's matrix is that of all rows, less the outer product of this."""


def full_moments(gram: Gram, splits: list[Split]) -> FullMoments:
    p, products = gram.p, np.empty((len(splits), *gram.total.shape))
    magnitude, sums = np.empty((2, len(splits), len(gram.total)))
    for i, (split, own) in enumerate(zip(splits, products, strict=True)):
        if (left_out := _left_out(split)) is None:
            own[:] = 0
            gram.add_rows(own, split.train, 1.0)
        else:
            own[:] = gram.total
            gram.add_rows(own, left_out, -1.0)
        magnitude[i], sums[i] = (own if left_out is None else gram.total).diagonal(), own[:, -1]
        add_products(own, sums[i : i + 1], -1 / sums[i, -1])
    weight, magnitude = sums[:, -1], magnitude[:, :-1]
    mean = sums / weight[:, None]
    squares = np.diagonal(products, axis1=1, axis2=2)[:, :-1].copy()
    sound = _zero_the_constant(gram, splits, squares, magnitude)
    at, column = np.nonzero(squares[:, :p] == 0)
    products[at, column], products[at, :, column] = 0, 0
    products[at, column, column] = 1
    return FullMoments(weight, mean[:, :-1], squares, products[:, :p, p:-1], magnitude, sound, products[:, :p, :p])


def one_out_moments(gram: Gram, whole: FullMoments, splits: list[Split]) -> OneOutMoments:
    """For splits that each leave out one row, without forming their matrices."""
    p, rows = gram.p, np.concatenate([split.test for split in splits])
    own = np.ones(len(rows)) if gram.weights is None else gram.weights[rows]
    weight = whole.weight - own
    centred = np.where(whole.squares > 0, gram.table[rows, :-1] - whole.mean, 0)
    removed = centred * np.sqrt(own * whole.weight / weight)[:, None]
    squares = whole.squares - removed**2
    sound = whole.sound & ((squares > _LOST_IN_ROUNDING * whole.magnitude) | (whole.squares == 0))[:, :p].all(axis=1)
    mean = whole.mean - centred * (own / weight)[:, None]
    cross = whole.cross - removed[:, :p, None] * removed[:, None, p:]
    magnitude = np.broadcast_to(whole.magnitude, squares.shape)
    return OneOutMoments(weight, mean, np.maximum(squares, 0), cross, magnitude, sound, removed[:, :p])


def _left_out(split: Split) -> Ints | None:
    """The rows to subtract from the whole, or None where summing the training rows is simpler."""
    if not split.n_rows / 2 < split.n_train <= split.n_rows:
        return None
    if split.listed_train is None:
        return split.test
    unused = np.ones(split.n_rows, dtype=bool)
    unused[split.listed_train] = False
    rows = np.flatnonzero(unused)
    return rows if len(rows) + split.n_train == split.n_rows else None


def _zero_the_constant(gram: Gram, splits: list[Split], squares: Floats, magnitude: Floats) -> Bools:
    """Sums that are lost in rounding are checked against the rows: they are exactly constant, or unsound."""
    lost = ~(squares > _LOST_IN_ROUNDING * magnitude)[:, : gram.p]
    sound = np.ones(len(splits), dtype=bool)
    for i in np.flatnonzero(lost.any(axis=1)):
        values = gram.table[:, np.flatnonzero(lost[i])][gram.training_weights(splits[i]) > 0]
        sound[i] = len(values) > 0 and (values == values[0]).all()
    squares[:, : gram.p][lost] = 0
    return sound
