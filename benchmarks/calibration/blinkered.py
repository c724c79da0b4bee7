"""Learners that see only their own columns. With equally informative columns, they are exactly equally good."""

import numpy as np
from sklearn.base import BaseEstimator


class Blinkered(BaseEstimator):
    """One nearest neighbour, or least squares. Plain NumPy, since the study fits them millions of times."""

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


def equals(count, **kind):
    return {f"model {i + 1}": Blinkered(2 * i, **kind) for i in range(count)}
