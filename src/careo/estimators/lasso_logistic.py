"""The lasso for classes."""

from typing import Any, Self

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from careo.core.arrays import Array, Floats


class LassoLogistic(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression with an L1 penalty; with more than two classes, each against the rest.

    scikit-learn's quick solver for this penalty takes two classes only, and its wrapper for more drops weights.
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        # liblinear penalises the intercept too; a larger constant column spares it most of that.
        model = LogisticRegression(
            C=1 / self.alpha, l1_ratio=1, solver="liblinear", intercept_scaling=3, tol=1e-3, random_state=0
        )
        rows = []
        for label in self.classes_[1:] if len(self.classes_) == 2 else self.classes_:
            model.fit(X, y == label, sample_weight=sample_weight)
            rows.append(np.append(model.coef_, model.intercept_))
        self.coef_, self.intercept_ = np.array(rows)[:, :-1], np.array(rows)[:, -1]
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        log_odds = X @ self.coef_.T + self.intercept_
        return softmax(log_expit(np.hstack([-log_odds, log_odds]) if len(self.classes_) == 2 else log_odds), axis=1)

    def predict(self, X: Any) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
