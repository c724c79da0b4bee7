"""Linear models on the leading columns of a design, for a stack of splits, from one QR each."""

import numpy as np

from careo.core.arrays import Floats, Ints

_EPS = np.finfo(np.float64).eps
_SAFETY = 100


class NestedFits:
    """`columns` is splits by columns by rows, `outputs` splits by outputs by rows; a weight of 0 pads."""

    def __init__(self, columns: Floats, outputs: Floats, weights: Floats, units: Floats) -> None:
        (n_splits, p, n), q = columns.shape, outputs.shape[1]
        table = np.zeros((n_splits, p + q, max(n, p + q)))
        filled = table[..., :n]
        filled[:, :p], filled[:, p:] = columns / units[..., None], outputs
        mean = np.vecdot(filled, weights[:, None]) / weights.sum(axis=1, keepdims=True)
        raw_lengths = np.sqrt(np.vecdot(filled[:, :p] ** 2, weights[:, None]))
        filled -= mean[..., None]
        filled *= np.sqrt(weights)[:, None]
        self._finite = np.isfinite(table).all(axis=(1, 2))
        table[~self._finite] = 0
        triangle = np.asarray(np.linalg.qr(table.mT, mode="r"))
        self._triangle, self._rotated = triangle[:, :p, :p], triangle[:, :p, p:]
        self._units, self._raw_lengths = units, raw_lengths
        self._column_mean, self._output_mean = mean[:, :p] * units, mean[:, p:]
        self._spread = np.sqrt((triangle[..., p:] ** 2).sum(axis=1).max(axis=1) / weights.sum(axis=1))

    def predict(self, at: Floats, widths: Ints, penalties: Floats, cutoffs: Floats) -> tuple[Floats, Floats]:
        """Fitted values as models by splits by outputs by places, and how far each model and split may be off."""
        coefficients, condition, plain_condition = self._by_inverse(widths)
        # LinearRegression drops small singular values, and ridge shrinks by them.
        needs_svd = (penalties[:, None] > 0) | ((cutoffs[:, None] > 0) & ~(2 * plain_condition * cutoffs[:, None] < 1))
        for width in np.unique(widths[needs_svd.any(axis=1)]):
            models = np.flatnonzero((widths == width) & needs_svd.any(axis=1))
            splits = np.flatnonzero(needs_svd[models].any(axis=0))
            cells = np.ix_(models, splits)
            coefficients[..., :width][cells], condition[cells] = self._by_svd(
                splits, width, penalties[models, None, None], cutoffs[models, None, None]
            )
        coefficients /= self._units[:, None]
        n_models, n_splits, q, p = coefficients.shape
        stacked = coefficients.transpose(1, 0, 2, 3).reshape(n_splits, -1, p)
        fitted = stacked @ at
        fitted += np.tile(self._output_mean, n_models)[..., None] - stacked @ self._column_mean[..., None]
        # The sizes of the terms that a prediction adds up: rounding is in proportion to them, not to their sum.
        largest = np.maximum(at.max(axis=-1), -at.min(axis=-1))
        terms = np.vecdot(np.abs(coefficients), largest[:, None]).max(axis=-1) + np.abs(self._output_mean).max(axis=-1)
        fitted = fitted.reshape(n_splits, n_models, q, -1).transpose(1, 0, 2, 3)
        reach = (fitted.max(axis=-1) - fitted.min(axis=-1)).max(axis=-1) + self._spread
        slack = _EPS * (_SAFETY * condition * reach + 8 * terms)
        return fitted, np.where(self._finite & ~np.isnan(slack), slack, np.inf)

    def _by_inverse(self, widths: Ints) -> tuple[Floats, Floats, Floats]:
        """Coefficients, and bounds on two condition numbers: with columns of equal length, and as they are."""
        triangle, diagonal = self._triangle.copy(), np.arange(self._triangle.shape[1])
        singular = ~(np.abs(triangle[:, diagonal, diagonal]) > 1e-14 * self._raw_lengths)
        triangle[:, diagonal, diagonal] = np.where(singular, 1, triangle[:, diagonal, diagonal])
        # The leading block of a triangle's inverse is the inverse of its leading block.
        inverse = np.linalg.inv(triangle)
        coefficients = (inverse[:, None] * self._rotated.mT[:, :, None]).cumsum(axis=-1)[..., widths - 1]

        def growing_norm(matrix: Floats) -> Floats:
            return np.sqrt(np.where(singular, np.inf, (matrix**2).sum(axis=1)).cumsum(axis=1)[:, widths - 1].T)

        condition = growing_norm(inverse * self._raw_lengths[..., None])
        return np.moveaxis(coefficients, -1, 0).copy(), condition, growing_norm(inverse) * growing_norm(triangle)

    def _by_svd(self, splits: Ints, width: int, penalties: Floats, cutoffs: Floats) -> tuple[Floats, Floats]:
        left, singular, right = np.linalg.svd(self._triangle[splits, :width, :width])
        threshold = cutoffs * singular[:, :1]
        gain = np.where(singular > threshold, singular / (singular**2 + penalties), 0)
        coefficients = ((self._rotated[splits, :width].mT @ left) * gain[:, :, None]) @ right
        smallest = np.where(singular >= threshold, singular**2 + penalties, np.inf).min(axis=-1)
        size = np.maximum(singular[:, 0], self._raw_lengths[splits, :width].max(axis=1))
        # Ridge solves the normal equations, which square the condition number.
        condition = np.where(penalties[..., 0] > 0, singular[:, 0] * size / smallest, size / np.sqrt(smallest))
        # What is dropped must be clearly below the cut, and what is kept clearly above it.
        unclear = np.abs(singular - threshold) <= 1e-3 * threshold + (cutoffs > 0) * _SAFETY * _EPS * size[:, None]
        return coefficients, np.where(unclear.any(axis=-1) & (penalties[..., 0] == 0), np.inf, condition)
