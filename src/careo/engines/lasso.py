"""Lasso and elastic net: scikit-learn's own solver, from a cold start, on each split's Gram matrix.

Starting from the last penalty's solution would be quicker still, but it stops at another point.
"""

import warnings
from collections.abc import Hashable, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso

from careo.core.arrays import Floats
from careo.core.dataset import Dataset
from careo.core.predictions import Predictions
from careo.engines.block import Block
from careo.engines.linear.moments import Gram, full_moments
from careo.engines.matching import behind_scaler, is_default, is_narrow_float, is_positive
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import scaler_is_unsure

_FREE = ("alpha", "l1_ratio", "max_iter", "tol", "positive", "precompute", "copy_X", "random_state")
_SOLVER = "sklearn.linear_model._cd_fast:enet_coordinate_descent_gram"
_MOST_COLUMNS = 1000
# Sums of squares that subtraction has shrunk by more than this have too few digits left.
_MOST_SHRINKING = 1e4
# The Gram matrix gives the duality gap less precisely than residuals do.
_FINEST_TOLERANCE = 1e-9
# The solver draws a seed even when it goes through the columns in turn.
_UNUSED = np.random.RandomState(0)


class Lassos(Engine):
    name = "lasso"
    # Not batched: the solver's warning can be held back safely only outside threads.

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if type(model) not in (Lasso, ElasticNet) or data.target.n_classes or data.matrix is None:
            return None
        known = (
            is_default(model, but=_FREE)
            and all(map(is_positive, (model.alpha, model.l1_ratio, model.tol)))
            and is_positive(model.max_iter, whole=True)
            and model.l1_ratio <= 1
            and model.tol >= _FINEST_TOLERANCE
            and isinstance(model.precompute, bool)
            and isinstance(model.positive, bool)
        )
        # The scaler takes no weights, so its spreads are not those of the weighted Gram matrix.
        if not known or is_narrow_float(data.matrix) or (scaled and data.target.weights is not None):
            return None
        if not _solver_works():
            return None
        return (scaled,) if data.matrix.shape[1] < min(_MOST_COLUMNS, request.train_share * data.n_rows) else None

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._models, self._scaled = [behind_scaler(each)[0] for each in estimators], behind_scaler(estimators[0])[1]
        self._gram = Gram(data.matrix, data.target.y[:, None], data.target.weights)

    def predict(self, block: Block) -> Answer:
        gram, p = self._gram, self._gram.p
        values = np.zeros((len(self._models), len(block), block.rows.shape[1]))
        served = np.zeros(values.shape[:2], dtype=bool)
        with np.errstate(all="ignore"):
            moments = full_moments(gram, list(block.splits))
            variance, mean = moments.squares / moments.weight[:, None], moments.mean + gram.origin
            precise = (moments.squares * _MOST_SHRINKING > moments.magnitude) | (variance == 0)
            usable = moments.sound & (precise & ~scaler_is_unsure(variance, mean, block.n_rows)).all(axis=1)
        for i in np.flatnonzero(usable & (variance[:, p] > 0)).tolist():
            scale = np.sqrt(np.where(self._scaled & (variance[i, :p] > 0), variance[i, :p], 1))
            matrix = moments.matrix[i] / np.outer(scale, scale)
            cross, coefficients = moments.cross[i, :, 0] / scale, np.zeros((len(self._models), p))
            for model, own in enumerate(coefficients):
                served[model, i] = _solve(
                    self._models[model], matrix, cross, moments.squares[i, p:], moments.weight[i], own
                )
            coefficients /= scale
            table = gram.table if block.is_dense else gram.table[block.rows[i]]
            intercepts = mean[i, p] - coefficients @ moments.mean[i, :p]
            values[:, i] = coefficients @ table[:, :p].T + intercepts[:, None]
            # Far from the origin, scikit-learn's own rounding is too coarse to be matched.
            rounding = np.finfo(np.float64).eps * np.abs(coefficients) @ np.abs(mean[i, :p])
            served[:, i] &= rounding < 1e-8 * np.sqrt(variance[i, p])
        return self.answer(Predictions(values), served)


@cache
def _solver_works() -> bool:
    """It is private to scikit-learn, so a release may move it or change its arguments."""
    coefficients = np.zeros(1)
    try:
        converged = _solve(ElasticNet(2.0), np.array([[4.0]]), np.array([-6.0]), np.array([16.0]), 1.0, coefficients)
    except Exception:
        return False
    return converged and bool(np.isclose(coefficients[0], (-6 + 1) / (4 + 1)))


def _solve(model: Any, matrix: Floats, cross: Floats, squares: Floats, weight: float, coefficients: Floats) -> bool:
    """Fills `coefficients`. False if the solver did not converge: the user must get that warning from a refit."""
    l1, l2 = model.alpha * model.l1_ratio * weight, model.alpha * (1 - model.l1_ratio) * weight
    # Of the target, the solver needs only the sum of squares.
    target = np.sqrt(squares)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, gap, allowed, _ = resolve_name(_SOLVER)(
            coefficients, l1, l2, matrix, cross, target, model.max_iter, model.tol, _UNUSED, False, model.positive
        )
    return bool(gap <= allowed)
