"""Least squares that keeps every real direction, whatever the scales of the columns."""

from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from careo.core.arrays import Array, Floats
from careo.models.estimators.weights import checked_weights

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


class _LeastSquares(BaseEstimator):  # type: ignore[misc]
    def _solve(self, X: Any, Y: Floats, sample_weight: Any) -> tuple[Floats, Floats]:
        return solve_least_squares(X, Y, checked_weights(sample_weight, X.shape[0]))

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return X @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LeastSquaresRegressor(RegressorMixin, _LeastSquares):  # type: ignore[misc]
    """Ordinary least squares with an intercept."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        coefficients, intercepts = self._solve(X, y[:, None].astype(np.float64), sample_weight)
        self.coef_, self.intercept_ = coefficients[:, 0], intercepts[0]
        return self

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)


class LeastSquaresClassifier(ClassifierMixin, _LeastSquares):  # type: ignore[misc]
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            A weight for each row.

        Returns
        -------
        LeastSquaresClassifier
            This estimator.
        """
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        indicators = np.eye(len(self.classes_))[codes]
        if len(self.classes_) == 2:
            indicators = indicators[:, 1:] - indicators[:, :1]
        coefficients, self.intercept_ = self._solve(X, indicators, sample_weight)
        self.coef_ = coefficients.T
        return self

    def decision_function(self, X: Any) -> Floats:
        """Give each class's fitted indicator.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes, the second's indicator minus the first's.
        """
        outputs = self._outputs(X)
        return outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: Any) -> Array:
        """Predict the class with the largest fitted indicator.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        values = self.decision_function(X)
        return self.classes_[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]
