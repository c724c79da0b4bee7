"""Learners that see only their own columns, in plain NumPy, since the study fits them millions of times."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin


class Blinkered(BaseEstimator):
    """One nearest neighbour, or least squares. On equally informative columns, two are exactly equally good."""

    def __init__(self, first=0, width=2, nearest=True, classes=True):
        self.first, self.width, self.nearest, self.classes = first, width, nearest, classes

    def fit(self, X, y):
        self.X_, self.y_ = self._own(X), y
        if self.classes:
            self.classes_ = np.unique(y)
        if not self.nearest:
            design = np.column_stack([self.X_, np.ones(len(y))])
            self.coef_ = np.linalg.solve(design.T @ design, design.T @ y)
        return self

    def predict(self, X):
        X = self._own(X)
        if self.nearest:
            return self.y_[(np.vecdot(self.X_, self.X_) - 2 * X @ self.X_.T).argmin(axis=1)]
        fitted = X @ self.coef_[:-1] + self.coef_[-1]
        return (fitted > 0.5).astype(int) if self.classes else fitted

    def _own(self, X):
        return X[:, self.first : self.first + self.width]


class Logistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on the first `width` columns, with scikit-learn's default penalty, by Newton's method."""

    def __init__(self, width=None):
        self.width = width

    def fit(self, X, y):
        design = self._design(X)
        penalties = np.append(np.ones(design.shape[1] - 1), 1e-6)
        self.classes_, self.coef_ = np.arange(2), np.zeros(design.shape[1])
        for _ in range(25):
            p = expit(design @ self.coef_)
            hessian = (design.T * (p * (1 - p))) @ design + np.diag(penalties)
            step = np.linalg.solve(hessian, design.T @ (y - p) - penalties * self.coef_)
            self.coef_ += step
            if step @ step < 1e-8:
                break
        return self

    def predict_proba(self, X):
        p = expit(self._design(X) @ self.coef_)
        return np.column_stack([1 - p, p])

    def predict(self, X):
        return (self._design(X) @ self.coef_ > 0).astype(int)

    def _design(self, X):
        return np.column_stack([X[:, : self.width], np.ones(len(X))])


def nested(features, *, classes=False):
    """A linear model without the last column, and with it."""
    widths = {"without": features - 1, "with": features}
    if classes:
        return {name: Logistic(width) for name, width in widths.items()}
    return {name: Blinkered(0, width, nearest=False, classes=False) for name, width in widths.items()}


def equals(count, **kind):
    return {f"model {i + 1}": Blinkered(2 * i, **kind) for i in range(count)}
