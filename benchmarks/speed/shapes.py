"""Ridge and k-NN families on shapes of table that nothing was tuned on."""

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.speed.families import grid_row


def _tables():
    def table(rows, columns, classes=2):
        informative = min(columns, 10)
        return make_classification(
            rows, columns, n_informative=informative, n_redundant=0, n_classes=classes, random_state=1
        )

    X, y = table(3000, 12)
    words, topics = table(2000, 2000)
    yield "tiny, 60 x 4", *table(60, 4), 30
    yield "usual, 3,000 x 25", *table(3000, 25), 10
    yield "ten times, 30,000 x 25", *table(30_000, 25), 2
    yield "wide, 200 x 5,000", *table(200, 5000), 10
    yield "sparse, 2,000 x 2,000", sparse.csr_array(words * (np.abs(words) > 2.5)), topics, 4
    yield "40 classes, 4,000 x 30", *table(4000, 30, 40), 4
    yield "tie-heavy, 3,000 x 12", (X / 2).round(), y, 4
    yield "float32, 3,000 x 12", X.astype(np.float32), y, 4


def _rows(name, model, grid):
    for shape, X, y, timed_splits in _tables():
        yield grid_row(f"{name}; {shape}", model, grid, X, y, "1x", n_splits=30, timed_splits=timed_splits)


CASES = {
    "ridge": lambda: _rows("10 ridge penalties", RidgeClassifier(), {"alpha": np.logspace(-2, 3, 10)}),
    "neighbours": lambda: _rows("4 values of k", KNeighborsClassifier(), {"n_neighbors": [1, 4, 9, 20]}),
}
