"""The engine for classifiers that model each class as a Gaussian, alone or behind a StandardScaler."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit

from careo.core.arrays import Bools, Floats
from careo.core.dataset import Dataset
from careo.core.predictions import Predictions
from careo.engines.block import Block
from careo.engines.gaussian import scores
from careo.engines.gaussian.moments import ClassSums
from careo.engines.matching import behind_scaler, is_default, is_narrow_float
from careo.engines.protocol import Answer, Engine, Request

_SCORERS = {
    "LinearDiscriminantAnalysis": scores.linear,
    "QuadraticDiscriminantAnalysis": scores.quadratic,
    "GaussianNB": scores.naive,
}
_MOST_COVARIANCE_CELLS = 10_000_000
# Naive Bayes needs no covariances, so on wider tables a refit is quicker than forming them.
_MOST_COLUMNS_FOR_NAIVE_BAYES = 100
_TOLERANCE = 1e-7


class Gaussians(Engine):
    name = "class-moments"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if not data.target.n_classes or not _is_known(model) or data.matrix is None or is_narrow_float(data.matrix):
            return None
        p = data.matrix.shape[1]
        if _scorer(model) is scores.naive and (data.target.weights is not None or p > _MOST_COLUMNS_FOR_NAIVE_BAYES):
            return None
        fits = p < request.train_share * data.n_rows and data.target.n_classes * p * p <= _MOST_COVARIANCE_CELLS
        return (scaled,) if fits and np.bincount(data.target.y, minlength=data.target.n_classes).all() else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        return data.target.n_classes * (len(estimators) * n_places + data.X.shape[1] ** 2) // 2

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._models, self._scaled = [behind_scaler(each)[0] for each in estimators], behind_scaler(estimators[0])[1]
        self._matrix = data.matrix.astype(np.float64, copy=False)
        self._sums = ClassSums(self._matrix, data.target.y, data.target.n_classes)

    def predict(self, block: Block) -> Answer:
        predictions = self.blank_answer(block).predictions
        served = np.zeros((len(self._models), len(block)), dtype=bool)
        X = self._matrix[None] if block.is_dense else self._matrix[block.rows]
        with np.errstate(all="ignore"):
            moments = self._sums.moments(block.splits, scaled=self._scaled)
            # A split that is declined anyway must not stop the factorisation of the others.
            moments = replace(
                moments,
                **{
                    k: np.nan_to_num(getattr(moments, k), posinf=0, neginf=0)
                    for k in ("means", "covariances", "centre")
                },
            )
            for i, model in enumerate(self._models):
                try:
                    scored = _scorer(model)(model, moments, X)
                except np.linalg.LinAlgError:
                    continue
                served[i] = moments.sound & self._fill(model, scored, predictions.at(i))
        answer = self.answer(predictions, served)
        if self.data.target.weights is not None:
            answer.remarks += [(model, split, "unweighted", "") for model, split in np.argwhere(served).tolist()]
        return answer

    def _fill(self, model: Any, scored: scores.Scores, predictions: Predictions) -> Bools:
        """Returns the splits in which rounding cannot have changed a label, nor a probability by much."""
        values = scored.values
        first, second = values[:, 0].copy(), np.full(predictions.value.shape, -np.inf)
        for label in range(1, values.shape[1]):
            np.putmask(predictions.value, values[:, label] > first, label)
            np.maximum(second, np.minimum(first, values[:, label]), out=second)
            np.maximum(first, values[:, label], out=first)
        margin = first - second
        slack = scored.error[:, None] * (1 + np.abs(first) + margin)
        sure = slack < margin
        if predictions.probability is not None:
            sure &= slack < _TOLERANCE * np.maximum(margin, 1)
            predictions.probability[:] = _probabilities(model, values, first).mT
        if predictions.decision is not None and values.shape[1] == 2 and _scorer(model) is not scores.naive:
            predictions.decision[..., 1] = values[:, 1] - values[:, 0]
            predictions.decision[..., 0] = -predictions.decision[..., 1]
        return sure.all(axis=1)


def _probabilities(model: Any, values: Floats, largest: Floats) -> Floats:
    """Each in scikit-learn's order of steps: that decides which probabilities round to 0 or 1, and so tie."""
    if _scorer(model) is scores.linear and values.shape[1] == 2:
        second = expit(values[:, 1] - values[:, 0])
        return np.stack([1 - second, second], axis=1)
    below = values - largest[:, None]
    if _scorer(model) is scores.naive:
        others = np.where(below < 0, np.exp(below), 0).sum(axis=1)
        return np.exp(values - (np.log1p(others) + largest)[:, None])
    return np.exp(below - np.log(np.exp(below).sum(axis=1, keepdims=True)))


def _scorer(model: Any) -> Any:
    return _SCORERS.get(type(model).__name__) if type(model).__module__.startswith("sklearn.") else None


def _is_known(model: Any) -> bool:
    scorer = _scorer(model)
    if scorer is scores.naive:
        return is_default(model, but=["var_smoothing"]) and _is_share(model.var_smoothing)
    if scorer is scores.quadratic:
        own = {"svd": "reg_param", "eigen": "shrinkage"}.get(model.solver, "")
        known = own and is_default(model, but=["solver", own, "tol", "store_covariance"])
        return bool(known) and _is_share(getattr(model, own) or 0) and _is_share(model.tol)
    return scorer is scores.linear and is_default(model, but=["store_covariance"])


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1
