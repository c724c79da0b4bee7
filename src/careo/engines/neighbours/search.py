"""Each query's nearest points, in order."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from careo.core.arrays import Floats, Ints
from careo.core.threads import in_threads
from careo.engines.compiled import compiled

# A tile of distances stays in the cache between the product that makes it and the scan that reads it.
_QUERIES_IN_A_TILE = 200
_POINTS_IN_A_TILE = 2048


@dataclass(frozen=True, eq=False)
class Lists:
    """Queries by ranks."""

    points: Ints
    squared_distances: Floats


class Search:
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
