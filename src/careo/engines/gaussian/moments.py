"""Each class's count, mean and covariance in the training rows of several splits."""

from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.splits import Split
from careo.engines.linear.moments import Gram, full_moments
from careo.engines.scaling import scaler_is_unsure


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """The axes are splits, classes, then columns. Everything is in the model's units: after its scaler, if any."""

    counts: Floats
    means: Floats
    """Measured from the mean of all training rows."""
    covariances: Floats
    centre: Floats
    """Splits by columns: that mean, in the table's own units."""
    scale: Floats
    """Splits by columns: what the scaler divides by, or 1."""
    shrinking: Floats
    """For each split, the most that subtraction shrank a sum of squares: its rounding errors grew by as much."""
    sound: Bools

    @property
    def priors(self) -> Floats:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariances, axis1=2, axis2=3)

    @property
    def total_variances(self) -> Floats:
        return np.einsum("sc,scp->sp", self.priors, self.variances + self.means**2)


class ClassSums:
    def __init__(self, X: Floats, y: Ints, n_classes: int) -> None:
        self._y, self._position = y, np.empty(len(y), dtype=np.intp)
        self.grams = []
        for label in range(n_classes):
            rows = np.flatnonzero(y == label)
            self._position[rows] = np.arange(len(rows))
            self.grams.append(Gram(X[rows], np.empty((len(rows), 0)), None))

    def moments(self, splits: tuple[Split, ...], *, scaled: bool) -> ClassMoments:
        each = [full_moments(gram, [self._within(s, label) for s in splits]) for label, gram in enumerate(self.grams)]
        counts, means, squares, magnitudes, scatter, sound = (
            np.stack([getattr(moments, name) for moments in each], axis=1)
            for name in ("weight", "mean", "squares", "magnitude", "matrix", "sound")
        )
        columns = np.arange(squares.shape[2])
        scatter[:, :, columns, columns] = squares
        means += np.array([gram.origin for gram in self.grams])
        priors = counts / counts.sum(axis=1, keepdims=True)
        centre = np.einsum("sc,scp->sp", priors, means)
        means -= centre[:, None]
        # A column that is constant in every class, at one value but for rounding, is constant.
        sizes = np.max([gram.size for gram in self.grams], axis=0)
        constant = ~squares.any(axis=1) & (np.abs(means).max(axis=1) <= 1e-14 * sizes)
        means = np.where(constant[:, None], 0, means)
        variance = np.einsum("sc,scp->sp", priors, squares / counts[..., None] + means**2)
        scale = np.sqrt(np.where(scaled & (variance > 0), variance, 1))
        return ClassMoments(
            counts,
            means / scale[:, None],
            scatter / (counts[..., None, None] * scale[:, None, :, None] * scale[:, None, None, :]),
            centre,
            scale,
            np.where(squares > 0, magnitudes / squares, 1).max(axis=(1, 2)),
            (sound & (counts > 1)).all(axis=1) & ~scaler_is_unsure(variance, centre, len(self._y)).any(axis=1),
        )

    def _within(self, split: Split, label: int) -> Split:
        test, train = (
            None if rows is None else self._position[rows[self._y[rows] == label]]
            for rows in (split.test, split.listed_train)
        )
        assert test is not None
        return Split(len(self.grams[label].table), test, train)
