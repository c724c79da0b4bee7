"""One split's normal equations, and their solution without some columns.

With A the inverse of the penalised matrix and b the coefficients, the fit without the columns S has the coefficients
b - A[:, S] A[S, S]⁻¹ b[S].
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.splits import Split
from careo.engines.linear.moments import Gram

MOST_INFLATION = 1e9
"""Of a coefficient's variance. Up to here, it keeps seven digits."""


class Sets:
    """Sets of a design's columns. Those of one column, the usual kind, are all treated at once."""

    def __init__(self, sets: Sequence[Ints]) -> None:
        self.all = sets
        self.singles = np.array([i for i, each in enumerate(sets) if len(each) == 1], dtype=np.intp)
        self.single_columns = np.array([sets[i][0] for i in self.singles], dtype=np.intp)
        self.blocks = [i for i, each in enumerate(sets) if len(each) > 1]

    def left_out(self, inverse: Floats, coefficients: Floats) -> Floats:
        """Sets by columns by outputs."""
        without, at = np.repeat(coefficients[None], len(self.all), axis=0), self.single_columns
        without[self.singles] -= inverse[at, :, None] * (coefficients[at] / inverse[at, at, None])[:, None]
        for i in self.blocks:
            own = self.all[i]
            without[i] -= inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], coefficients[own])
        return without


@dataclass(frozen=True, eq=False)
class Problem:
    """One split's centred normal equations, in the units that the model sees."""

    gram: Gram
    split: Split
    matrix: Floats
    cross: Floats
    magnitude: Floats
    """The sums of squares that rounding errors are in proportion to."""
    mean: Floats
    units: Floats

    def training_rows(self) -> tuple[Floats, Floats, Floats]:
        """The features and the outputs, centred and multiplied by the roots of the weights; and the weights."""
        train, p = self.split.train, self.gram.p
        weights = np.ones(len(train)) if self.gram.weights is None else self.gram.weights[train]
        rows = self.gram.table.take(train, axis=0)[:, :-1]
        rows -= self.mean
        rows[:, :p] /= self.units
        if self.gram.weights is not None:
            rows *= np.sqrt(weights)[:, None]
        return rows[:, :p], rows[:, p:], weights

    def inverse(self, penalty: float) -> Floats | None:
        """Of the penalised matrix. None where columns depend on each other, exactly or nearly."""
        try:
            inverse = np.linalg.inv(self.matrix + penalty * np.eye(len(self.matrix)))
        except np.linalg.LinAlgError:
            return None
        own = inverse.diagonal()
        return inverse if (own > 0).all() and (own * self.magnitude).max() < MOST_INFLATION else None
