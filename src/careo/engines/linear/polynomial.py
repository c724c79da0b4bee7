"""The engine for polynomial regression. Lower degrees are leading columns, so one QR a split serves them all."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyvander
from sklearn.preprocessing import PolynomialFeatures

from careo.core.arrays import Floats, Ints
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.linear.outputs import LinearModels, regression_outputs
from careo.engines.matching import is_default, is_narrow_float, is_plain_scaler, is_positive
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import scaler_is_unsure
from careo.models.estimators.polynomial import PolynomialTerms, chebyshev_terms, graded_products

_MOST_TERMS = 150
_LARGEST_OFFSET = 1e4

_EPS = np.finfo(np.float64).eps
_SAFETY = 100


def _parts(estimator: Any) -> tuple[bool, Any, bool, Any] | None:
    """Whether a scaler leads; the expansion; whether a scaler follows it; the model."""
    *steps, model = steps_of(estimator)
    before = bool(steps) and is_plain_scaler(steps[0])
    after = len(steps) > 1 and is_plain_scaler(steps[-1])
    if len(steps) != 1 + before + after or type(steps[before]) not in (PolynomialTerms, PolynomialFeatures):
        return None
    return before, steps[before], after, model


def _count_terms(n_features: int, degree: int) -> int:
    return math.comb(n_features + degree, degree) - 1


class Polynomial(Engine):
    name = "polynomial"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        if (parts := _parts(estimator)) is None or data.matrix is None or is_narrow_float(data.matrix):
            return None
        before, expansion, after, model = parts
        known = (
            LinearModels.takes(model, data.target)
            and is_default(expansion, but=("degree", "include_bias"))
            and is_positive(expansion.degree, whole=True)
            and _count_terms(data.matrix.shape[1], expansion.degree) <= _MOST_TERMS
        )
        return (before, type(expansion).__name__, after) if known else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        return n_places * max(len(estimators), 4 * data.X.shape[1])

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        parts = [part for estimator in estimators if (part := _parts(estimator))]
        self._scaled_before, expansion, self._scaled_after, _ = parts[0]
        self._is_chebyshev = type(expansion) is PolynomialTerms
        self._degree = max(expansion.degree for _, expansion, _, _ in parts)
        self._X = np.asarray(data.matrix, dtype=np.float64)
        self._widths = np.array([_count_terms(self._X.shape[1], expansion.degree) for _, expansion, _, _ in parts])
        self._models = LinearModels([model for *_, model in parts], data.target, request)
        self._outputs = regression_outputs(data.target)

    def predict(self, block: Block) -> Answer:
        mask, weights = block.train_mask.astype(np.float64), self.data.target.weights
        with np.errstate(all="ignore"):
            train, places = self._terms(block, mask)
            units = _scaler(train, mask)[1] if self._scaled_after else np.ones((len(block), train.shape[1]))
            units[units == 0] = 1
            fits = NestedFits(
                train,
                self._outputs[block.train_rows].mT,
                mask if weights is None else mask * weights[block.train_rows],
                units,
            )
            fitted, slack = fits.predict(places, self._widths, self._models.penalties, self._models.cutoffs)
        predictions, served = self._models.predictions(fitted, slack)
        return self.answer(predictions, served & block.trains_on_every_class(self.data.target))

    def _terms(self, block: Block, mask: Floats) -> tuple[Floats, Floats]:
        """Splits by terms by training rows, and by places."""
        train = self._X[block.train_rows]
        centre: Floats | float = 0.0
        scale: Floats | float = 1.0
        if self._scaled_before:
            centre, scale = (values[:, None] for values in _scaler(train.mT, mask))
            # Products spread the rounding in the scaler's mean, which we cannot reproduce. NaN declines the split.
            scale = np.where(np.abs(centre) < _LARGEST_OFFSET * scale, scale, np.nan)
        low, high = ((extreme(train, axis=1, keepdims=True) - centre) / scale for extreme in (np.min, np.max))

        def expand(rows: Ints) -> Floats:
            X = (self._X[rows] - centre) / scale
            if self._is_chebyshev:
                return chebyshev_terms(X, low, high, self._degree).mT
            return graded_products(polyvander(X, self._degree)).mT

        return expand(block.train_rows), expand(block.rows)


def _scaler(columns: Floats, mask: Floats) -> tuple[Floats, Floats]:
    """Means and scales over the last axis, as StandardScaler finds them; NaN where it might not, 0 if constant."""
    count, shifted = mask.sum(axis=1, keepdims=True), columns - columns[..., :1]
    shift = np.vecdot(shifted, mask[:, None]) / count
    variance, mean = np.vecdot((shifted - shift[..., None]) ** 2, mask[:, None]) / count, columns[..., 0] + shift
    return mean, np.where(scaler_is_unsure(variance, mean, count), np.nan, np.sqrt(variance))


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
