"""The covariance of mean scores, from what each row, group or time contributes to them."""

import numpy as np

from careo.core.arrays import Array, Floats, Ints
from careo.inference.repeated.out_of_fold import OutOfFold
from careo.inference.units import bundled, stretches

# More than 20 waves would narrow an interval by 6% at most, and be blind to seasons and other slow swings.
_FEWEST_WAVES, _MOST_WAVES = 3, 20
_ROUNDING = 1e-7


class Partition:
    """One division of the rows into independent units. `totals` are models by units: what each adds to each mean."""

    def __init__(self, tested: OutOfFold, units: Ints, most_blocks: int | None) -> None:
        self.n_units = _effective_number(np.bincount(units, tested.row_shares))
        self.of_rows = units if most_blocks is None else self._blocks(units, most_blocks)
        last_tested = self.of_rows[tested.times_tested > 0].max()
        self.shares: Array = np.bincount(self.of_rows, tested.row_shares)[: last_tested + 1]
        self.count = _effective_number(self.shares)

    @property
    def freedom(self) -> float:
        return self.count - 1

    def totals(self, row_influence: Floats) -> Array:
        return np.bincount(self.of_rows, row_influence)[: len(self.shares)]

    def covariance(self, totals: Floats) -> Floats:
        return totals @ totals.T * self.count / (self.count - 1)

    def kurtosis(self, totals: Floats) -> Floats:
        squares = np.square(totals)
        shares = squares / np.maximum(squares.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.vecdot(shares, shares) - 3 / self.count

    def skewness_of_gaps(self, totals: Floats) -> Floats:
        """Models by models: of the first one's mean minus the second's."""
        # Cubes of a huge loss would overflow.
        totals = totals / max(float(np.median(np.abs(totals).max(axis=1))), np.finfo(float).tiny ** 0.25)
        squares, cubes = totals @ totals.T, np.square(totals) @ totals.T
        variances = np.add.outer(squares.diagonal(), squares.diagonal())
        third = np.subtract.outer(cubes.diagonal(), cubes.diagonal()) - 3 * (cubes - cubes.T)
        # For models that are all but the same, the subtractions leave only rounding.
        second = np.maximum(variances - 2 * squares, _ROUNDING * variances)
        return np.clip(third / np.maximum(second**1.5, np.finfo(float).tiny), -1, 1)

    def autocorrelation(self, totals: Floats) -> Floats:
        return np.zeros(len(totals))

    def trend(self, totals: Floats) -> Floats:
        return np.full(len(totals), np.nan)

    def _blocks(self, units: Ints, most: int) -> Ints:
        return bundled(units, most)


class Timeline(Partition):
    """Units in time order, whose neighbours go together.

    The totals' slowest cosine waves are nearly independent, and each varies as much as the mean does. This is the
    equal-weighted cosine estimator of Lazarus, Lewis, Stock and Watson (2018), with their number of waves.
    """

    @property
    def freedom(self) -> int:
        return int(np.clip(0.4 * self.n_units ** (2 / 3), _FEWEST_WAVES, _MOST_WAVES))

    def covariance(self, totals: Floats) -> Floats:
        waves = self._waves(totals)
        return waves @ waves.T / self.freedom

    def kurtosis(self, totals: Floats) -> Floats:
        return np.zeros(len(totals))  # Each wave is a sum over many times.

    def autocorrelation(self, totals: Floats) -> Floats:
        with_next, with_itself = np.vecdot(totals[:, 1:], totals[:, :-1]), np.vecdot(totals, totals)
        return np.maximum(with_next, 0) / np.maximum(with_itself, np.finfo(float).tiny)

    def trend(self, totals: Floats) -> Floats:
        return -self._waves(totals)[:, 0]

    def _waves(self, totals: Floats) -> Floats:
        elapsed = self.shares.cumsum() - self.shares / 2
        return np.sqrt(2) * totals @ np.cos(np.pi * np.outer(elapsed, np.arange(1, self.freedom + 1)))

    def _blocks(self, units: Ints, most: int) -> Ints:
        return stretches(units, max(most, 2 * _MOST_WAVES))


def _effective_number(shares: Array) -> float:
    return max(1 / float(shares @ shares), 2)
