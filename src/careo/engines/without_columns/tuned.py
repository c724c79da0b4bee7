"""Tuned ridge without each set of columns. Each smaller model chooses its own penalty, as its refit would."""

import numpy as np

from careo.core.arrays import Floats
from careo.engines.without_columns.equations import Problem, Sets
from careo.models.estimators.compiled import compiled
from careo.models.estimators.penalised import RIDGE_PENALTIES

# Up to this share of the least eigenvalue, the error is a cubic in the penalty to six digits of its change.
_TINY_PENALTY = 1e-2
_LEAST_ROOM = 1e-12


def tuned_without(problem: Problem, sets: Sets) -> Floats | None:
    """Sets by columns by outputs."""
    if problem.inverse(RIDGE_PENALTIES[0]) is None:
        return None
    path = _Path(problem, sets)
    errors = np.full((len(RIDGE_PENALTIES), len(sets.all)), np.inf)
    n_tiny = int(np.count_nonzero(_TINY_PENALTY * path.spectrum.min() >= RIDGE_PENALTIES))
    first = 0
    if n_tiny > 4:
        nodes, first = [0, n_tiny - 3, n_tiny - 2, n_tiny - 1], n_tiny
        cubics = np.polyfit(RIDGE_PENALTIES[nodes], [path.one_out_errors(node) for node in nodes], 3)
        errors[:n_tiny] = np.vander(RIDGE_PENALTIES[:n_tiny], 4) @ cubics
    for step in range(first, len(RIDGE_PENALTIES)):
        # The training error is below the leave-one-out error, and only grows with the penalty.
        if (path.training_errors(step) > errors.min(axis=0)).all():
            break
        errors[step] = path.one_out_errors(step)
    chosen = errors.argmin(axis=0)
    without = np.empty((len(sets.all), *problem.cross.shape))
    for step in np.unique(chosen).tolist():
        without[chosen == step] = path.without(step)[chosen == step]
    return without


class _Path:
    """The fits for each of the penalties, which go by their position."""

    def __init__(self, problem: Problem, sets: Sets) -> None:
        self._problem, self._sets = problem, sets
        self._X, self._Y, weights = problem.training_rows()
        self._squares = np.square(self._Y).sum()
        self.spectrum, directions = np.linalg.eigh(problem.matrix)
        shrinkage = 1 / (np.maximum(self.spectrum, 0) + RIDGE_PENALTIES[:, None])
        self._inverses = (directions * shrinkage[:, None]) @ directions.T
        self._coefficients = self._inverses @ problem.cross
        # One buffer serves every pass over the rows: fresh memory would cost as much as the products.
        scratch = np.empty(len(weights) * max(len(directions), len(sets.singles)))
        rotated = np.matmul(self._X, directions, out=scratch[: self._X.size].reshape(self._X.shape))
        leverages = shrinkage @ np.square(rotated, out=rotated).T + weights / weights.sum()
        self._added = scratch[: len(weights) * len(sets.singles)].reshape(len(weights), len(sets.singles))
        self._room = np.maximum(1 - leverages, _LEAST_ROOM)

    def without(self, step: int) -> Floats:
        return self._sets.left_out(self._inverses[step], self._coefficients[step])

    def training_errors(self, step: int) -> Floats:
        slopes = self.without(step)
        return self._squares + (slopes * (self._problem.matrix @ slopes - 2 * self._problem.cross)).sum(axis=(1, 2))

    def one_out_errors(self, step: int) -> Floats:
        """For each set. What its columns add to the others is a few directions.

        Without those, the rows have less leverage, and the residuals get back what the directions explained.
        """
        sets, inverse, coefficients = self._sets, self._inverses[step], self._coefficients[step]
        residuals, room = self._Y.T - coefficients.T @ self._X.T, self._room[step]
        errors = np.full(len(sets.all), np.square(residuals / room).sum())
        roots = np.sqrt(inverse.diagonal()[sets.single_columns, None])
        added = np.matmul(self._X, (inverse[sets.single_columns] / roots).T, out=self._added)
        explained = coefficients[sets.single_columns] / roots
        errors[sets.singles] = _errors_without_each(added, np.ascontiguousarray(explained.T), residuals, room)
        for i in sets.blocks:
            own = sets.all[i]
            whitening = np.linalg.inv(np.linalg.cholesky(inverse[np.ix_(own, own)]))
            added = whitening @ inverse[own] @ self._X.T
            left = residuals + (whitening @ coefficients[own]).T @ added
            errors[i] = np.square(left / (room + np.square(added).sum(axis=0))).sum()
        return errors


@compiled
def _errors_without_each(added: Floats, explained: Floats, residuals: Floats, room: Floats) -> Floats:
    """The leave-one-out squared error without each direction. `added` is rows by directions."""
    errors = np.zeros(added.shape[1])
    for output in range(len(residuals)):
        for row in range(len(added)):
            residual, own_room = residuals[output, row], room[row]
            for j in range(added.shape[1]):
                error = (residual + added[row, j] * explained[output, j]) / (own_room + added[row, j] * added[row, j])
                errors[j] += error * error
    return errors
