"""Each query's nearest points, in order."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from sklearn import neighbors
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import weighted_mode

from careo.core.arrays import Array, Floats, Ints
from careo.core.dataset import Dataset, take_rows
from careo.core.threads import in_threads
from careo.models.estimators.compiled import compiled

# A tile of distances stays in the cache between the product that makes it and the scan that reads it.
_QUERIES_IN_A_TILE = 200
_POINTS_IN_A_TILE = 2048

MOST_TREE_COLUMNS = 15


@dataclass(frozen=True, eq=False)
class Lists:
    """Queries by ranks."""

    points: Ints
    squared_distances: Floats


class NeighbourSearch:
    """The points should be centred: distances come from inner products, which an offset would swamp."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.norms = np.vecdot(points, points)
        n, p = points.shape
        self._tree = KDTree(points) if p <= 15 and n > 1000 * 2 ** (p / 2) else None

    def nearest(self, queries: Floats, depth: int, threads: int = 1) -> Lists:
        depth = min(depth, len(self.points))
        if self._tree is not None:
            distances, points = self._tree.query(queries, range(1, depth + 1), workers=threads)
            return Lists(points.astype(np.int32, order="C"), np.square(distances, order="C"))
        lists = Lists(np.zeros((len(queries), depth), np.int32), np.full((len(queries), depth), np.inf))

        def fill(first: int) -> None:
            own = slice(first, first + _QUERIES_IN_A_TILE)
            doubled, found = -2 * queries[own], lists.squared_distances[own]
            for start in range(0, len(self.points), _POINTS_IN_A_TILE):
                tile = slice(start, start + _POINTS_IN_A_TILE)
                _keep_nearest(doubled @ self.points[tile].T, self.norms[tile], start, lists.points[own], found)
            found += np.vecdot(doubled, doubled)[:, None] / 4

        list(in_threads(fill, range(0, len(queries), _QUERIES_IN_A_TILE), threads))
        return lists


@compiled
def _keep_nearest(products: Floats, norms: Floats, start: int, points: Ints, found: Floats) -> None:
    last = found.shape[1] - 1
    for query in range(len(products)):
        worst = found[query, last]
        for j in range(len(norms)):
            distance = products[query, j] + norms[j]
            if distance < worst:
                rank = last
                while rank > 0 and found[query, rank - 1] > distance:
                    found[query, rank], points[query, rank] = found[query, rank - 1], points[query, rank - 1]
                    rank -= 1
                found[query, rank], points[query, rank] = distance, start + j
                worst = found[query, last]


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
        self._tree = neighbors.KDTree(self._points(train), leaf_size=30, metric="euclidean")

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
