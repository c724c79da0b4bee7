"""Each query's nearest points, and the estimators that average over them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from careo.core.arrays import Array, Floats, Ints
from careo.core.threads import in_threads
from careo.models.estimators.compiled import compiled
from careo.models.estimators.design import Design, DesignEstimator, ProbabilityClassifier, Regressor

# A tile of distances stays in the cache between the product that makes it and the scan that reads it.
_QUERIES_IN_A_TILE = 200
_POINTS_IN_A_TILE = 2048
_POINTS_IN_A_GLANCE = 32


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
        self.tree = KDTree(points) if p <= 15 and n > 1000 * 2 ** (p / 2) else None

    def nearest(self, queries: Floats, depth: int, threads: int = 1) -> Lists:
        depth = min(depth, len(self.points))
        if self.tree is not None:
            distances, points = self.tree.query(queries, range(1, depth + 1), workers=threads)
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
    last, n_points = found.shape[1] - 1, len(norms)
    for query in range(len(products)):
        worst = found[query, last]
        for first in range(0, n_points, _POINTS_IN_A_GLANCE):
            # Hardly any point is nearer than those found, and vector instructions see that for many at once.
            nearer = first + _POINTS_IN_A_GLANCE > n_points
            if not nearer:
                for offset in range(_POINTS_IN_A_GLANCE):
                    at = np.uint64(first + offset)
                    nearer |= products[query, at] + norms[at] < worst
            if not nearer:
                continue
            for j in range(first, min(first + _POINTS_IN_A_GLANCE, n_points)):
                distance = products[query, j] + norms[j]
                if distance < worst:
                    rank = last
                    while rank > 0 and found[query, rank - 1] > distance:
                        found[query, rank], points[query, rank] = found[query, rank - 1], points[query, rank - 1]
                        rank -= 1
                    found[query, rank], points[query, rank] = distance, start + j
                    worst = found[query, last]


class TrainingPoints:
    """A design's rows, shuffled: of equally near ones the first are taken, which must not be those of one class."""

    def __init__(self, design: Design) -> None:
        order = np.random.default_rng(0).permutation(len(design.y))
        self._centre = design.X.mean(axis=0)
        self._search = NeighbourSearch(np.ascontiguousarray(design.X[order] - self._centre))
        self.y: Array = design.y[order]

    @property
    def lists_are_nested(self) -> bool:
        """Whether a shorter list is the start of a longer one, even among ties."""
        return self._search.tree is None

    def nearest(self, X: Floats, k: int) -> Ints:
        if k > len(self.y):
            raise ValueError(f"{k} neighbours were asked for, but there are only {len(self.y)} training rows")
        return self._search.nearest(np.ascontiguousarray(X - self._centre), k).points

    def distances(self, X: Floats, lists: Ints) -> Floats:
        """From differences, so that a row's copy is at exactly zero."""
        queries = X - self._centre
        return np.column_stack([np.linalg.norm(queries - self._search.points[each], axis=1) for each in lists.T])


class KNeighbors(DesignEstimator):
    """scikit-learn's nearest neighbours under the Euclidean distance, but for how ties are settled."""

    def __init__(self, n_neighbors: int = 5, weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        return super().fit(X, y)

    def _learn(self, design: Design) -> None:
        self.points_, self._n_classes = design.shared(TrainingPoints), design.n_classes

    def _outputs(self, X: Floats) -> Floats:
        return self.average(X, self.points_.nearest(X, self.n_neighbors))

    def average(self, X: Floats, lists: Ints) -> Floats:
        """The outputs from lists of at least `n_neighbors` points."""
        lists = lists[:, : self.n_neighbors]
        y, shares = self.points_.y[lists], np.ones(lists.shape)
        if self.weights == "distance":
            distances = self.points_.distances(X, lists)
            is_copy = distances == 0
            shares = np.where(is_copy.any(axis=1, keepdims=True), is_copy, 1 / np.where(is_copy, 1, distances))
        totals = shares.sum(axis=1)
        if not self._n_classes:
            return np.vecdot(shares, y) / totals
        cells = np.arange(len(y))[:, None] * self._n_classes + y
        votes = np.bincount(cells.ravel(), shares.ravel(), len(y) * self._n_classes)
        return votes.reshape(len(y), -1) / totals[:, None]


class KNeighborsVote(KNeighbors, ProbabilityClassifier):
    pass


class KNeighborsMean(KNeighbors, Regressor):
    pass
