"""The digits experiment as a scikit-learn user would write it: `python digits_script.py FOLDER N_JOBS`."""

import sys
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier

ODD_KS = (1, 3, 5, 7, 9, 11, 13, 15)


class IndicatorRegression(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.model_ = LinearRegression().fit(X, y[:, None] == self.classes_)
        return self

    def predict(self, X):
        return self.classes_[self.model_.predict(X).argmax(axis=1)]


def load(folder, digits):
    table = np.vstack([np.loadtxt(Path(folder) / f"zip.{part}.gz") for part in ("train", "test")])
    table = table[np.isin(table[:, 0], digits)]
    return np.ascontiguousarray(table[:, 1:]), table[:, 0].astype(int)


def error_rates(X, y, cv, n_jobs, ks=ODD_KS):
    """Test and training errors, each splits by models: least squares, then each k."""
    options = {"cv": cv, "n_jobs": n_jobs, "return_train_score": True}
    grid = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, refit=False, **options).fit(X, y)
    linear = cross_validate(IndicatorRegression(), X, y, **options)
    return [
        1 - np.c_[linear[f"{side}_score"], [grid.cv_results_[f"split{i}_{side}_score"] for i in range(grid.n_splits_)]]
        for side in ("test", "train")
    ]


if __name__ == "__main__":
    splits = ShuffleSplit(100, test_size=330, random_state=0)
    print(error_rates(*load(sys.argv[1], (5, 6)), splits, int(sys.argv[2]))[0].mean(axis=0))
