"""Ways to solve (matrix + penalty * diag(units²)) x = sides, for models by splits.

None of them proves its answer: the engine judges that by how far random probes among the sides are
amplified. NaN marks a failure.

Features may depend on each other, exactly or nearly. A Gram matrix squares the singular values, so it cannot tell
1e-8 from zero. There it only picks features that are safely independent. The others, and the outputs, are regressed on
those, and their residuals in the rows themselves decide the rest. The answer is worked out twice, and the difference
shows how much rounding is left in it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from careo.core.arrays import Bools, Floats
from careo.engines.linear.lapack import pivoted_cholesky, solve_positive
from careo.engines.linear.moments import Gram
from careo.models.estimators.least_squares import RANK_TOLERANCE

_SMALLEST_PIVOT = 1e-9


def each_by_cholesky(matrices: Floats, units: Floats, penalties: Floats, sides: Floats, wanted: Bools) -> Floats:
    solutions = np.full((len(penalties), *sides.shape), np.nan)
    for model, split in np.argwhere(wanted).tolist():
        ridge = penalties[model] * units[split] ** 2 if penalties[model] else None
        solutions[model, split] = solve_positive(matrices[split], ridge, sides[split])
    return solutions


def all_by_eigenvalues(matrices: Floats, units: Floats, penalties: Floats, sides: Floats) -> Floats:
    """One decomposition a split serves every penalty."""
    values, vectors = np.linalg.eigh(matrices / (units[:, :, None] * units[:, None, :]))
    vectors /= units[:, :, None]
    shifted = values[:, :, None] + penalties
    shrunk = (vectors.mT @ sides)[:, :, None, :] / np.where(shifted > 0, shifted, np.nan)[..., None]
    return (vectors @ shrunk.reshape(*values.shape, -1)).reshape(shrunk.shape).transpose(2, 0, 1, 3)


def one_row_out(matrix: Floats, removed: Floats, penalties: Floats, sides: Floats) -> Floats:
    """The Sherman-Morrison formula: one factorisation of all rows serves each split that lacks one of them."""
    n_splits, p, _ = sides.shape
    stacked = np.concatenate([sides, removed[:, :, None]], axis=2).transpose(1, 0, 2).reshape(p, -1)
    solved = np.array([solve_positive(matrix, np.full(p, penalty), stacked) for penalty in penalties])
    solved = solved.reshape(len(penalties), p, n_splits, -1).transpose(0, 2, 1, 3)
    along = removed[:, None, :] @ solved
    return solved[..., :-1] + solved[..., -1:] * along[..., :-1] / (1 - along[..., -1:])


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
