"""Least squares and ridge with more columns than rows: one matrix of the rows' inner products serves every penalty."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.linear.outputs import LinearModels, regression_outputs
from careo.engines.matching import behind_scaler, is_narrow_float
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import centred, standardised

_EPS = np.finfo(np.float64).eps
_SAFETY = 30
_MOST_ROWS = 5000


class WideLeastSquares(Engine):
    name = "least-squares"
    batched = True
    # One eigendecomposition costs about as much as two or three fits.
    fewest_members = 3

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        (model, scaled), matrix = behind_scaler(estimator), data.matrix
        if not LinearModels.takes(model, data.target) or matrix is None or is_narrow_float(matrix):
            return None
        is_wide = matrix.shape[1] >= request.train_share * data.n_rows
        return (scaled,) if is_wide and data.n_rows <= _MOST_ROWS and data.target.weights is None else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        return n_places * (len(estimators) + n_places)

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        self._models = LinearModels([behind_scaler(each)[0] for each in estimators], data.target, request)
        self._outputs, self._X = regression_outputs(data.target), np.asarray(data.matrix, dtype=np.float64)
        self._products, self._offset = None, 0.0
        if not behind_scaler(estimators[0])[1]:
            points, centre = centred(self._X)
            self._products, self._offset = points @ points.T, float(np.linalg.norm(centre))

    def predict(self, block: Block) -> Answer:
        shape = (len(self.estimators), len(block))
        fitted, slack = np.zeros((*shape, self._outputs.shape[1], block.rows.shape[1])), np.full(shape, np.inf)
        for position, split in enumerate(block.splits):
            with np.errstate(all="ignore"):
                products, offset = self._products_with(split.train)
                if np.isfinite(products).all():
                    every_row, slack[:, position] = self._fit(products, split.train, offset)
                    fitted[:, position] = every_row[..., block.rows[0 if block.is_dense else position]]
        predictions, served = self._models.predictions(fitted, slack)
        return self.answer(predictions, served & block.trains_on_every_class(self.data.target))

    def _products_with(self, train: Ints) -> tuple[Floats, float]:
        """Training rows by all rows, and how far from the origin scikit-learn's own arithmetic takes place."""
        if self._products is not None:
            return self._products[train], self._offset
        points, centre, scale = standardised(self._X[train])
        return points @ ((self._X - centre) / scale).T, float(np.linalg.norm(centre / scale))

    def _fit(self, products: Floats, train: Ints, offset: float) -> tuple[Floats, Floats]:
        n, penalties, outputs = len(train), self._models.penalties, self._outputs[train]
        size = np.trace(products[:, train])
        products = products - products.mean(axis=0)
        products -= products[:, train].mean(axis=1, keepdims=True)
        # Centring leaves the constant direction empty. Filling it changes no fit and keeps the matrix regular.
        values, vectors = np.linalg.eigh(products[:, train] + size / n**2)
        rotated = vectors.T @ (outputs - outputs.mean(axis=0))
        shrunk = rotated.T / (values + penalties[:, None, None])
        deviations = shrunk @ (vectors.T @ products)
        # Errors in the matrix reach a row's prediction through that row's weights on the training targets.
        leverage = np.linalg.norm(products, axis=0).max() / (values[0] + penalties)
        reach = np.linalg.norm(shrunk, axis=-1).max(axis=-1) * (size + offset * np.sqrt(size))
        slack = _SAFETY * _EPS * (reach * (1 + leverage) + np.abs(outputs).max())
        regular = values[0] + penalties > 1e-9 * size
        return deviations + outputs.mean(axis=0)[:, None], np.where(regular, slack, np.inf)
