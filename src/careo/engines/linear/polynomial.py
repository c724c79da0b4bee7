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
from careo.engines.linear.nested import NestedFits
from careo.engines.linear.outputs import LinearModels, regression_outputs
from careo.engines.matching import is_default, is_narrow_float, is_plain_scaler, is_positive
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import scaler_is_unsure
from careo.estimators.polynomial import PolynomialTerms, chebyshev_terms, graded_products

_MOST_TERMS = 150
_LARGEST_OFFSET = 1e4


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
