"""Least squares that keeps every real direction, whatever the scales of the columns."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from sklearn.linear_model import LinearRegression

from careo.core.arrays import Floats
from careo.models.estimators.design import DecisionClassifier, Design, LinearOutputs, Regressor

RANK_TOLERANCE = 1e-11
"""Singular values below this share of the largest count as zero, once every column has unit length."""


def solve_least_squares(X: Any, Y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Coefficients (columns by outputs) and intercepts. Of equally good solutions, the shortest."""
    if sparse.issparse(X):
        model = LinearRegression(tol=1e-12).fit(X, Y, sample_weight=weights)
        return model.coef_.T, model.intercept_
    X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
    # Measured from a row of the data, a constant column is exactly zero and a large offset costs no digits.
    origin = X[0].copy()
    X -= origin
    x_mean, y_mean = np.average(X, axis=0, weights=weights), np.average(Y, axis=0, weights=weights)
    root = np.sqrt(weights)[:, None]
    varies = X.any(axis=0)
    design = (X - x_mean)[:, varies] * root
    coefficients = np.zeros((X.shape[1], Y.shape[1]))
    if varies.any():
        coefficients[varies] = _shortest_solution(design, (Y - y_mean) * root)
    return coefficients, y_mean - (origin + x_mean) @ coefficients


def _shortest_solution(design: Floats, Y: Floats) -> Floats:
    lengths = np.linalg.norm(design, axis=0)
    design = design / lengths
    if len(design) > design.shape[1]:
        rotated, design = linalg.qr_multiply(design, Y.T, mode="right")
        Y = rotated.T
        if lapack.dtrcon(design)[0] > RANK_TOLERANCE * 100 * len(design):
            return linalg.solve_triangular(design, Y, check_finite=False) / lengths[:, None]
    left, singular, right = linalg.svd(design, full_matrices=False, check_finite=False)
    kept = singular > RANK_TOLERANCE * singular[0]
    reach = (left[:, kept].T @ Y) / singular[kept, None]
    if kept.sum() == len(lengths):
        return right.T @ reach / lengths[:, None]
    # The rank was found on equal scales; the shortest solution is meant in the user's own units.
    order = np.argsort(-lengths)
    basis, triangle = linalg.qr((right[kept] * lengths).T[order], mode="economic")
    return (basis @ linalg.solve_triangular(triangle, reach, trans="T"))[np.argsort(order)]


class _LeastSquares(LinearOutputs):
    _takes_sparse = True

    def _learn(self, design: Design) -> None:
        self._keep(*solve_least_squares(design.X, design.targets, design.weights), design)


class LeastSquaresRegressor(_LeastSquares, Regressor):
    """Ordinary least squares with an intercept."""


class LeastSquaresClassifier(_LeastSquares, DecisionClassifier):
    """Linear regression on each class's indicator; the largest fitted value wins.

    With two classes this is least squares on the 0/1 label, cut at the midpoint.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    coef_ : ndarray of shape (n_classes, n_features)
        The coefficients. With two classes there is one row, for the second class against the first.
    intercept_ : ndarray
        One for each row of `coef_`.

    Examples
    --------
    >>> import careo
    >>> model = careo.LeastSquaresClassifier().fit([[0], [1], [4], [5]], ["low", "low", "high", "high"])
    >>> model.predict([[2], [3]]).tolist()
    ['low', 'high']
    """
