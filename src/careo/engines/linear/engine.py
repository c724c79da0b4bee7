"""The engine for least squares and ridge, alone or behind a StandardScaler."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from careo.core.dataset import Dataset
from careo.engines.block import Block
from careo.engines.linear.fits import Fitter
from careo.engines.linear.moments import Gram
from careo.engines.linear.outputs import CLASSIFIERS, REGRESSORS, allowed_slack, as_predictions, regression_outputs
from careo.engines.matching import behind_scaler, is_default, is_positive
from careo.engines.protocol import Answer, Engine, Request
from careo.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor

_MOST_COLUMNS = 4000


class LeastSquares(Engine):
    name = "least-squares"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if type(model) not in (CLASSIFIERS if data.target.n_classes else REGRESSORS):
            return None
        known = (
            is_default(model, but=("alpha", "solver", "n_jobs", "random_state", "copy_X"))
            and is_positive(getattr(model, "alpha", 1))
            and getattr(model, "solver", "auto") in ("auto", "cholesky")
        )
        if not known or data.matrix is None:
            return None
        # scikit-learn computes in the precision of narrow floats, too coarsely for its answer to be matched.
        narrow = data.matrix.dtype.kind == "f" and data.matrix.dtype != np.float64
        if narrow and (scaled or not isinstance(model, LeastSquaresClassifier | LeastSquaresRegressor)):
            return None
        return (scaled,) if data.matrix.shape[1] < min(_MOST_COLUMNS, request.train_share * data.n_rows) else None

    @classmethod
    def cells_per_split(cls, n_models: int, n_places: int, data: Dataset) -> int:
        p = data.X.shape[1]
        return n_models * (n_places + 8 * p) * max(1, data.target.n_classes // 4) + p * p // 3

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._models = [behind_scaler(estimator)[0] for estimator in estimators]
        self._gram = Gram(data.matrix, regression_outputs(data.target), data.target.weights)
        self._fitter = Fitter(
            self._gram,
            np.array([getattr(model, "alpha", 0.0) for model in self._models], dtype=np.float64),
            # LinearRegression drops singular values below this share of the largest.
            np.array([model.tol if type(model) is LinearRegression else 0.0 for model in self._models]),
            scaled=behind_scaler(estimators[0])[1],
            limit=allowed_slack(data.target, request),
        )

    def predict(self, block: Block) -> Answer:
        target, table = self.data.target, self._gram.table
        with np.errstate(all="ignore"):
            fits = self._fitter.fit(list(block.splits))
        coefficients = fits.coefficients.mT
        if block.is_dense:
            fitted = (coefficients.reshape(-1, table.shape[1]) @ table.T).reshape(*coefficients.shape[:3], -1)
        else:
            fitted = np.empty((*coefficients.shape[:3], block.rows.shape[1]))
            for split, rows in enumerate(block.rows):
                fitted[:, split] = coefficients[:, split] @ table.take(rows, axis=0).T
        predictions, served = as_predictions(fitted, fits.slack, target, self.request)
        if target.n_classes > 2 and predictions.decision is not None:
            # It regresses on 0 and 1, where ridge uses -1 and 1.
            own = [type(model) is LeastSquaresClassifier for model in self._models]
            predictions.decision[own] = (predictions.decision[own] + 1) / 2
        return self.answer(predictions, served & block.trains_on_every_class(target))
