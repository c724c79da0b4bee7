"""Predictions without each set of columns. Like an engine, this gives what a refit would, or declines."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from careo.core.arrays import Bools, Floats
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset
from careo.core.predictions import Predictions
from careo.core.splits import Split
from careo.engines.fitting import is_fitted_alone
from careo.engines.linear.moments import Gram, full_moments
from careo.engines.linear.outputs import LinearModels, regression_outputs
from careo.engines.matching import is_narrow_float, is_plain_scaler
from careo.engines.pipeline.engine import is_plain_pipeline
from careo.engines.protocol import Request
from careo.engines.without_columns.equations import MOST_INFLATION, Problem, Sets
from careo.models.estimators.least_squares import RANK_TOLERANCE
from careo.models.estimators.preparation import Preparation

_TUNED = ("RidgeTunedRegressor", "RidgeTunedClassifier")
_MOST_COLUMNS = 2000
# LinearRegression drops singular values below a millionth of the largest.
_MOST_CONDITION_OF_SCIKIT_LEARN = 1e11
_NULL_EIGENVALUE = 1e-12


class WithoutColumns:
    def __init__(self, step: Any, model: Any, data: Dataset, request: Request, sets: Sequence[Sequence[int]]) -> None:
        self._data, self._model, self._outputs = data, model, regression_outputs(data.target)
        self._is_tuned, self._is_scaled = type(model).__name__ in _TUNED, is_plain_scaler(step)
        self._sets = [np.array(each, dtype=np.intp) for each in sets]
        like = (RidgeClassifier() if data.target.n_classes else Ridge()) if self._is_tuned else model
        self._models = LinearModels([like] * len(sets), data.target, request)
        self._preparation: Preparation | None = None
        if isinstance(step, Preparation):
            self._preparation, self._table = step.for_many_splits(data.X)
            self._positions = np.array([*step.numbers, *step.dates, *step.categories])
        else:
            assert data.matrix is not None
            self._gram, self._plain_sets = Gram(data.matrix, self._outputs, data.target.weights), Sets(self._sets)

    @classmethod
    def of(cls, estimator: Any, data: Dataset, request: Request, sets: Sequence[Sequence[int]]) -> Self | None:
        """None unless the estimator is one of these models. `sets` are positions of columns in the data."""
        *leading, model = steps_of(estimator)
        is_tuned = type(model).__name__ in _TUNED and type(model).__module__.startswith("careo.")
        if not (is_tuned or LinearModels.takes(model, data.target)) or is_fitted_alone(estimator, data.target, request):
            return None
        if len(leading) > 1 or (model is not estimator and not is_plain_pipeline(estimator)):
            return None
        step = leading[0] if leading else None
        if type(step) is not Preparation:
            if (leading and not is_plain_scaler(step)) or data.matrix is None or is_narrow_float(data.matrix):
                return None
            if data.matrix.shape[1] > _MOST_COLUMNS:
                return None
        return cls(step, model, data, request, sets)

    @np.errstate(all="ignore")
    def predict(self, split: Split) -> Predictions | None:
        """Sets by test rows. None where too few digits are left to stand in for a refit."""
        target = self._data.target
        if target.n_classes and not np.bincount(target.y[split.train], minlength=target.n_classes).all():
            return None
        gram, own_split, tested, sets = self._design(split)
        if (problem := self._problem(gram, own_split)) is None:
            return None
        try:
            coefficients = self._solved(problem, sets)
        except np.linalg.LinAlgError:
            return None
        if coefficients is None:
            return None
        p = gram.p
        slopes = coefficients.mT.reshape(-1, p) / problem.units
        fitted = (slopes @ (tested - problem.mean[:p]).T).reshape(len(coefficients), 1, gram.q, -1)
        fitted += (gram.origin[p:] + problem.mean[p:])[:, None]
        if not np.isfinite(fitted).all():
            return None
        return self._models.predictions(fitted, np.zeros(fitted.shape[:2]))[0].at(np.s_[:, 0])

    def _design(self, split: Split) -> tuple[Gram, Split, Floats, Sets]:
        """A Gram matrix, the split of its rows, the test rows measured from its origin, and the sets of its columns."""
        if self._preparation is None:
            return self._gram, split, self._gram.table[split.test, : self._gram.p], self._plain_sets
        target, train, preparation = self._data.target, split.train, copy(self._preparation)
        X = preparation.fit_transform(self._table[train], target.y[train])
        gram = Gram(X, self._outputs[train], None if target.weights is None else target.weights[train])
        sources = self._positions[preparation.sources()]
        sets = Sets([np.flatnonzero(np.isin(sources, each)) for each in self._sets])
        tested = preparation.transform(self._table[split.test]) - gram.origin[: gram.p]
        return gram, Split(len(train), np.empty(0, dtype=int)), tested, sets

    def _problem(self, gram: Gram, split: Split) -> Problem | None:
        p = gram.p
        if split.n_train <= p + 1 or p > _MOST_COLUMNS:
            return None
        moments = full_moments(gram, [split])
        if not (moments.sound[0] and moments.weight[0] > 0):
            return None
        varies, units = moments.squares[0, :p] > 0, np.ones(p)
        if self._is_scaled:
            # Weights reach a pipeline's last step, not its scaler.
            is_weighted = gram.weights is not None
            variance = (
                gram.table[split.train, :p].var(axis=0) if is_weighted else moments.squares[0, :p] / split.n_train
            )
            units = np.sqrt(np.where(varies, variance, 1))
        matrix, cross = moments.matrix[0] / units / units[:, None], moments.cross[0] / units[:, None]
        return Problem(gram, split, matrix, cross, moments.magnitude[0, :p] * varies / units**2, moments.mean[0], units)

    def _solved(self, problem: Problem, sets: Sets) -> Floats | None:
        if self._is_tuned:
            from careo.engines.without_columns.tuned import tuned_without  # Only this loads Numba.

            return tuned_without(problem, sets)
        penalty, is_scikit_learns = self._models.penalties[0], type(self._model) is LinearRegression
        inverse = problem.inverse(penalty)
        if inverse is None:
            return None if penalty or is_scikit_learns else _each_alone(problem, sets)
        if is_scikit_learns and np.trace(problem.matrix) * np.trace(inverse) > _MOST_CONDITION_OF_SCIKIT_LEARN:
            return None
        return sets.left_out(inverse, inverse @ problem.cross)


def _each_alone(problem: Problem, sets: Sets) -> Floats | None:
    """For exact dependence, as among a category's indicators: the shortest solution from each smaller matrix."""
    lengths = np.sqrt(problem.matrix.diagonal())
    correlations, cross = problem.matrix / lengths / lengths[:, None], problem.cross / lengths[:, None]
    if (whole := _spectrum(correlations)) is None:
        return None
    # A Gram matrix cannot tell a singular value of 1e-8 from zero. The rows can.
    _, directions, is_real = whole
    drift = np.linalg.norm(problem.training_rows()[0] @ (directions[:, ~is_real] / lengths[:, None]), axis=0)
    if (drift > RANK_TOLERANCE).any():
        return None
    without = np.zeros((len(sets.all), *cross.shape))
    for coefficients, gone in zip(without, sets.all, strict=True):
        kept = np.delete(np.arange(len(lengths)), gone)
        if (part := _spectrum(correlations[np.ix_(kept, kept)])) is None:
            return None
        values, directions, is_real = part
        real, null = directions[:, is_real], directions[:, ~is_real] / lengths[kept, None]
        solution = real @ (real.T @ cross[kept] / values[is_real, None]) / lengths[kept, None]
        coefficients[kept] = solution - null @ np.linalg.solve(null.T @ null, null.T @ solution)
    return without


def _spectrum(correlations: Floats) -> tuple[Floats, Floats, Bools] | None:
    """Eigenvalues, their vectors, and which are not zero. None if some are neither clearly so nor clearly not."""
    values, directions = np.linalg.eigh(correlations)
    is_real = values > _NULL_EIGENVALUE
    return None if (values[is_real] < 1 / MOST_INFLATION).any() else (values, directions, is_real)
