"""Penalised logistic regression, the same under every supported scikit-learn."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from careo.core.arrays import Array, Bools, Floats
from careo.models.estimators.weights import checked_weights

_MOST_NEWTON_STEPS, _MOST_HALVINGS = 100, 30
# A step that lowers the objective by less than this share ends the search.
_TOLERANCE = 1e-6
# A row that is fitted almost surely has next to no curvature, and would get an enormous working response.
_LEAST_CURVATURE = 1e-5
_MOST_COLUMNS_FOR_A_GRAM_MATRIX = 1000


def penalty_of(C: float) -> dict[str, float]:
    """The keyword that gives `LogisticRegression` this C. From scikit-learn 1.10 it takes the inverse, alpha."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}


class LassoLogistic(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression with an L1 penalty; with more than two classes, each against the rest.

    scikit-learn has no quick solver for this penalty that all supported releases offer without a warning.
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csc", dtype=np.float64, order="F")
        check_classification_targets(y)
        weights = checked_weights(sample_weight, len(y))
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the training rows hold only one class")
        labels = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        solutions = np.array([_proximal_newton(X, y == label, weights, self.alpha) for label in labels])
        self.coef_, self.intercept_ = solutions[:, :-1], solutions[:, -1]
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        log_odds = X @ self.coef_.T + self.intercept_
        return softmax(log_expit(np.hstack([-log_odds, log_odds]) if len(self.classes_) == 2 else log_odds), axis=1)

    def predict(self, X: Any) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _proximal_newton(X: Any, positive: Bools, weights: Floats, alpha: float) -> Floats:
    """The coefficients, then the intercept, that minimise the summed log loss plus alpha times the L1 norm.

    Each step solves a weighted lasso on the quadratic approximation of the loss.
    """
    signs = np.where(positive, 1.0, -1.0)

    def log_odds_of(solution: Floats) -> Floats:
        return X @ solution[:-1] + solution[-1]

    def objective(solution: Floats) -> float:
        return -weights @ log_expit(signs * log_odds_of(solution)) + alpha * np.abs(solution[:-1]).sum()

    n_rows, n_columns = X.shape
    use_gram = not sparse.issparse(X) and n_columns < min(n_rows, _MOST_COLUMNS_FOR_A_GRAM_MATRIX)
    lasso = Lasso(precompute=use_gram, warm_start=True, tol=1e-5, max_iter=300)
    solution = np.zeros(n_columns + 1)
    lowest = objective(solution)
    for _ in range(_MOST_NEWTON_STEPS):
        log_odds = log_odds_of(solution)
        probability = expit(log_odds)
        curvature = np.maximum(probability * (1 - probability), _LEAST_CURVATURE)
        response = log_odds + (positive - probability) / curvature
        lasso.alpha = alpha / (weights @ curvature)
        # An inexact step is still a step downhill, and the next one starts from it.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            lasso.fit(X, response, sample_weight=weights * curvature)
        step = np.append(lasso.coef_, lasso.intercept_) - solution
        for _ in range(_MOST_HALVINGS):
            if (reached := objective(solution + step)) <= lowest:
                break
            step /= 2
        solution += step
        if lowest - reached <= _TOLERANCE * lowest:
            break
        lowest = reached
    return solution
