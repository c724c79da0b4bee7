"""The engine for least squares and ridge, alone or behind a StandardScaler."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from careo.core.arrays import Floats
from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.linear.fits import Fits, Fitter
from careo.engines.linear.moments import Gram
from careo.engines.linear.outputs import LinearModels, regression_outputs
from careo.engines.matching import behind_scaler, is_narrow_float
from careo.engines.protocol import Answer, Engine, Request
from careo.models.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor

_MOST_COLUMNS = 4000
_ROWS_WORTH_SPARING = 2000
_CELLS_GATHERED_AT_ONCE = 100_000


class LeastSquares(Engine):
    name = "least-squares"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if not LinearModels.takes(model, data.target) or data.matrix is None:
            return None
        is_own = isinstance(model, LeastSquaresClassifier | LeastSquaresRegressor)
        if is_narrow_float(data.matrix) and (scaled or not is_own):
            return None
        return (scaled,) if data.matrix.shape[1] < min(_MOST_COLUMNS, request.train_share * data.n_rows) else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        p = data.X.shape[1]
        return len(estimators) * (n_places + 8 * p) * max(1, data.target.n_classes // 4) + p * p // 3

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._models = LinearModels([behind_scaler(each)[0] for each in estimators], data.target, request)
        self._gram = Gram(data.matrix, regression_outputs(data.target), data.target.weights, request.threads)
        self._fitter = Fitter(
            self._gram, self._models, scaled=behind_scaler(estimators[0])[1], n_splits=request.n_splits
        )

    def predict(self, block: Block) -> Answer:
        if self._fitter.is_hopeless:
            return self.blank_answer(block)
        return self._answer(block, self._fitter.fit(list(block.splits)))

    def predict_with_training_mse(self, block: Block) -> tuple[Answer, Floats, Floats] | None:
        if self._fitter.is_hopeless or block.n_rows < _ROWS_WORTH_SPARING:
            return None
        fits = self._fitter.fit(list(block.splits))
        if np.isnan(fits.training_mse[np.isfinite(fits.slack)]).any():
            return None
        return self._answer(block, fits), fits.training_mse, fits.training_variance

    def _answer(self, block: Block, fits: Fits) -> Answer:
        target, table = self.data.target, self._gram.table
        coefficients = fits.coefficients.mT
        if block.is_dense:
            fitted = (coefficients.reshape(-1, table.shape[1]) @ table.T).reshape(*coefficients.shape[:3], -1)
        else:
            fitted = np.empty((*coefficients.shape[:3], block.rows.shape[1]))
            step = max(1, _CELLS_GATHERED_AT_ONCE // table.shape[1])
            for split, rows in enumerate(block.rows):
                own = coefficients[:, split].reshape(-1, table.shape[1])
                for start in range(0, len(rows), step):
                    some = own @ table.take(rows[start : start + step], axis=0).T
                    fitted[:, split, :, start : start + step] = some.reshape(len(fitted), self._gram.q, -1)
        predictions, served = self._models.predictions(fitted, fits.slack)
        return self.answer(predictions, served & block.trains_on_every_class(target))
