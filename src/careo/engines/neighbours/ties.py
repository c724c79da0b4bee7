"""Settling ties as scikit-learn does."""

import numpy as np
from sklearn.neighbors import KDTree
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import weighted_mode

from careo.core.arrays import Array, Floats, Ints
from careo.core.dataset import Dataset, take_rows

MOST_TREE_COLUMNS = 15


class TieBreaker:
    """Tied rows, settled by the same k-d tree that scikit-learn would build.

    A tree answers each row alone. scikit-learn's brute-force search does not: its ties move with the other rows
    in the batch, so there the whole split is refitted.
    """

    def __init__(self, data: Dataset, train: Ints, *, scaled: bool) -> None:
        assert data.matrix is not None
        self._matrix, self._y, self._n_classes = data.matrix, data.target.y[train], data.target.n_classes
        # Ties turn on the last bit, so the scaler sees the rows in the user's own type and layout.
        self._scaler = StandardScaler().fit(take_rows(data.X, train)) if scaled else None
        self._tree = KDTree(self._points(train), leaf_size=30, metric="euclidean")

    def predict(self, rows: Ints, k: int, *, by_distance: bool) -> tuple[Array, Floats | None]:
        """Predictions, and for classes probabilities."""
        distances, neighbours = self._tree.query(self._points(rows), k)
        y, weights = self._y[neighbours], np.ones(distances.shape)
        if by_distance:
            with np.errstate(divide="ignore"):
                weights = np.where(distances[:, :1] == 0, distances == 0, 1 / distances)
        if not self._n_classes:
            return (y * weights).sum(axis=1) / weights.sum(axis=1), None
        cells = np.arange(len(rows))[:, None] * self._n_classes + y
        tally = np.bincount(cells.ravel(), weights.ravel(), len(rows) * self._n_classes).reshape(len(rows), -1)
        labels = weighted_mode(y, weights, axis=1)[0].ravel() if by_distance else tally.argmax(axis=1)
        return labels, tally / tally.sum(axis=1, keepdims=True)

    def _points(self, rows: Ints) -> Floats:
        points = self._matrix[rows].astype(np.float64, copy=False)
        return points if self._scaler is None else (points - self._scaler.mean_) / self._scaler.scale_
