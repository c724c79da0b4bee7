"""Ways to solve (matrix + penalty * diag(units²)) x = sides, for models by splits.

None of them proves its answer: the engine judges that by how far random probes among the sides are
amplified. NaN marks a failure.
"""

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.engines.linear.lapack import solve_positive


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
