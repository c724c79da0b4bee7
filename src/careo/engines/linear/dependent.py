"""Least squares where features depend on each other, exactly or nearly.

A Gram matrix squares the singular values, so it cannot tell 1e-8 from zero. Here it only picks features that are
safely independent. The others, and the outputs, are regressed on those, and their residuals in the rows themselves
decide the rest. The answer is worked out twice, and the difference shows how much rounding is left in it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from careo.core.arrays import Bools, Floats
from careo.engines.linear.lapack import pivoted_cholesky
from careo.engines.linear.moments import Gram
from careo.estimators.least_squares import RANK_TOLERANCE

_SMALLEST_PIVOT = 1e-9


@dataclass(frozen=True, eq=False)
class Solved:
    coefficients: Floats
    """Features by outputs: of equally good solutions, the shortest in the model's units."""
    rounding: Floats
    n_null: int


def solve_dependent(
    gram: Gram, matrix: Floats, cross: Floats, weights: Floats, units: Floats, varies: Bools
) -> Solved | None:
    """None if a singular value is too near the tolerance to know what a refit would make of it."""
    p, q, pivoted = gram.p, gram.q, _Pivoted(matrix)
    regressed = np.concatenate([p + np.arange(q), pivoted.dependent])
    combinations = np.zeros((gram.table.shape[1], len(regressed)))
    combinations[:p] = pivoted.solve(np.hstack([cross, matrix[:, pivoted.dependent]]))
    combinations[regressed, np.arange(len(regressed))] = -1
    total = weights.sum()

    def centred_residuals() -> Floats:
        residuals = combinations.T @ gram.table.T
        return residuals - (residuals @ weights / total)[:, None]

    residuals, trials = centred_residuals(), []
    for _ in range(2):
        combinations[:p] -= pivoted.solve((((residuals * weights) @ gram.table)[:, :p] * varies).T)
        residuals = centred_residuals()
        if not np.isfinite(residuals).all():
            return None
        solution, null, singular = _use_dependent(combinations[:p], residuals * np.sqrt(weights), q, pivoted.lengths)
        if null.size:
            solution = solution - null @ np.linalg.lstsq(null * units[:, None], solution * units[:, None], rcond=0)[0]
        trials.append(solution)
    # A refit also sees the rounding that an offset brings to the stored features.
    blur = np.finfo(np.float64).eps / 4 * np.sqrt(total) * (np.abs(gram.origin[:p]) @ np.abs(null)).max(initial=0)
    if np.any((singular + blur > RANK_TOLERANCE / 3) & (singular < RANK_TOLERANCE * 3 * np.sqrt(p))):
        return None
    return Solved(trials[1], trials[1] - trials[0], null.shape[1])


def _use_dependent(combinations: Floats, residuals: Floats, q: int, lengths: Floats) -> tuple[Floats, Floats, Floats]:
    """Adds what the nearly dependent features explain. Also gives the null directions and the singular values."""
    solution, directions = combinations[:, :q].copy(), combinations[:, q:]
    if not directions.size:
        return solution, directions, np.empty(0)
    to_unit = np.linalg.inv(np.linalg.qr(directions * lengths, mode="r"))
    left, singular, right = np.linalg.svd(residuals[q:].T @ to_unit, full_matrices=False)
    directions, real = directions @ (to_unit @ right.T), singular > RANK_TOLERANCE
    solution -= directions[:, real] @ (residuals[:q] @ left[:, real] / singular[real]).T
    return solution, directions[:, ~real], singular


class _Pivoted:
    def __init__(self, matrix: Floats) -> None:
        self.lengths = np.sqrt(np.diagonal(matrix))[:, None]
        self._triangle, order = pivoted_cholesky(matrix / (self.lengths * self.lengths.T), _SMALLEST_PIVOT)
        self._free, self.dependent = np.split(order, [len(self._triangle)])

    def solve(self, sides: Floats) -> Floats:
        """With zeros for the dependent features."""
        solution = np.zeros(sides.shape)
        solution[self._free] = lapack.dpotrs(self._triangle, (sides / self.lengths)[self._free])[0]
        return solution / self.lengths
