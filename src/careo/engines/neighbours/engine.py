"""The neighbours engine. A scaler changes the distances with each split, so behind one only k is shared."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.core.predictions import Predictions
from careo.engines.block import Block
from careo.engines.matching import behind_scaler, is_default, is_narrow_float, is_positive
from careo.engines.neighbours.ties import MOST_TREE_COLUMNS, TieBreaker
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import centred, standardised

if TYPE_CHECKING:
    from careo.models.estimators.neighbours import Lists, NeighbourSearch

_FREE = ("n_neighbors", "weights", "algorithm", "metric", "n_jobs")
_MOST_LISTED = 50_000_000
"""Entries in the shared lists, of 12 bytes each. Past this, each split is searched by itself."""
_PILOT_ROWS = 256
_CHEAP_SEARCH = 20_000_000
"""Multiplications up to which scikit-learn's time is mostly overhead, so that even an unshared search gains."""


@dataclass(frozen=True, eq=False)
class _Space:
    """Training points to search, and how to bring other rows to their centre and scale."""

    search: "NeighbourSearch"
    centre: Floats
    scale: Floats | None
    rounding_offset: float
    """How far from the origin scikit-learn's own arithmetic takes place."""

    def tolerances(self, queries: Floats) -> Floats:
        """For each query, the gap in squared distance below which scikit-learn's order may differ from ours."""
        own = np.sqrt(np.vecdot(queries, queries)) + self.rounding_offset
        largest = np.sqrt(self.search.norms.max()) + self.rounding_offset
        return 4 * (queries.shape[1] + 2) * np.finfo(np.float64).eps * (own**2 + largest**2)


@dataclass(frozen=True, eq=False)
class _Votes:
    """Distinct ks by splits by places."""

    value: Array
    probability: Floats
    tied: Bools
    short: Bools


class Neighbours(Engine):
    name = "neighbours"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if type(model) is not (KNeighborsClassifier if data.target.n_classes else KNeighborsRegressor):
            return None
        known = (
            is_default(model, but=_FREE)
            and is_positive(model.n_neighbors, whole=True)
            and model.weights in ("uniform", "distance")
            and model.metric in ("minkowski", "euclidean")
            and model.algorithm in ("auto", "brute", "kd_tree", "ball_tree")
        )
        if not known or data.matrix is None or (scaled and is_narrow_float(data.matrix)):
            return None
        return scaled, model.weights, model.algorithm

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        own_search = n_places * min(n_places, 5000) * (data.X.shape[1] + 50) // 2000
        return len(estimators) * n_places + (own_search if behind_scaler(estimators[0])[1] else 0)

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._matrix = data.matrix
        first, self._scaled = behind_scaler(estimators[0])
        self._by_distance, self._algorithm = first.weights == "distance", first.algorithm
        ks = [behind_scaler(estimator)[0].n_neighbors for estimator in estimators]
        self._ks, self._k_of_model = np.unique(np.array(ks, dtype=np.intp), return_inverse=True)
        self._y = data.target.y.astype(data.target.value_type)
        self._shared = self._search_once()

    def predict(self, block: Block) -> Answer:
        target, n_models = self.data.target, len(self.estimators)
        votes = self._blank_votes(len(block), block.rows.shape[1])
        is_train = block.train_counts > 0 if block.with_train else np.zeros(votes.short.shape, dtype=bool)
        if self._shared is None:
            votes.short[:] = True
        else:
            times = block.times_in_train.astype(np.int32)
            self._vote(*self._shared, block.rows, times, is_train, self._y, votes)
        served = np.ones((len(self._ks), len(block)), dtype=bool)
        unsettled = votes.short.any(axis=1) | votes.tied.any(axis=(0, 2))
        for split in np.flatnonzero(unsettled).tolist():
            served[:, split] = self._settle(block, split, is_train[split], votes)

        order = slice(None) if np.array_equal(self._k_of_model, np.arange(n_models)) else self._k_of_model
        probability = votes.probability[order] if votes.probability.size else None
        answer = self.answer(Predictions(votes.value[order], probability), served[order])
        if target.weights is not None:
            answer.remarks += [(model, split, "unweighted", "") for model, split in np.argwhere(served[order]).tolist()]
        return answer

    def _search_once(self) -> "tuple[Lists, Floats] | None":
        """Lists long enough that nearly every row finds its k nearest training rows in them, on any split."""
        n, most, share = self.data.n_rows, int(self._ks[-1]), self.request.train_share
        depth = int((most + 4 + 4 * np.sqrt(most * max(1 - share, 0))) / min(share, 1))
        if self._scaled or self.request.n_splits * share**2 < 1.5 or n * min(depth, n) > _MOST_LISTED or most >= n:
            return None
        space = self._space(slice(None), int(share * n))
        assert space is not None
        points, tolerances = space.search.points, space.tolerances(space.search.points)
        if self.request.n_splits < 30 and n > 4 * _PILOT_ROWS and not self._uses_tree(int(share * n)):
            pilot = self._vote_among(space, self._y, points[:: n // _PILOT_ROWS], True)
            if pilot.tied.any(axis=(1, 2)).all():
                return None
        return space.search.nearest(points, depth, self.request.threads), tolerances

    def _settle(self, block: Block, split: int, is_train: Bools, votes: _Votes) -> Bools:
        """Finish the rows that ran short or are tied. Returns which ks could be answered."""
        train, rows = block.splits[split].train, block.rows[0 if block.is_dense else split]
        tied, nothing = votes.tied[:, split], np.zeros(len(self._ks), dtype=bool)
        needed = is_train.copy()
        needed[block.test_places[split, block.test_mask[split]]] = True
        tied &= needed
        pending = np.flatnonzero(votes.short[split] & needed)
        is_lone = self._shared is None and len(self._ks) == 1
        cost = len(pending) * len(train) * (self._matrix.shape[1] + 30)
        if self._ks[-1] > len(train) or (is_lone and cost > _CHEAP_SEARCH and not self._uses_tree(len(train))):
            return nothing
        if len(pending) and not self._search_split(train, rows, pending, is_train, split, votes):
            return nothing
        if not tied.any() or not self._uses_tree(len(train)):
            return np.logical_not(tied.any(axis=1))
        breaker = TieBreaker(self.data, train, scaled=self._scaled)
        for position in np.flatnonzero(tied.any(axis=1)):
            at = np.flatnonzero(tied[position])
            value, probability = breaker.predict(rows[at], self._ks[position], by_distance=self._by_distance)
            votes.value[position, split, at] = value
            if votes.probability.size:
                votes.probability[position, split, at] = probability
        return ~nothing

    def _search_split(self, train: Ints, rows: Ints, pending: Ints, is_train: Bools, split: int, votes: _Votes) -> bool:
        """Search the training rows themselves, in growing batches, so that a search lost to ties ends early."""
        space, tied = self._space(train, len(train)), votes.tied[:, split]
        if space is None:
            return False
        y, start, stop = self._y[train], 0, _PILOT_ROWS if len(train) < 1000 else _PILOT_ROWS // 4
        while start < len(pending):
            at = pending[start:stop]
            queries = self._matrix[rows[at]] - space.centre
            part = self._vote_among(space, y, queries if space.scale is None else queries / space.scale, is_train[at])
            votes.value[:, split, at], tied[:, at] = part.value[:, 0], part.tied[:, 0]
            if votes.probability.size:
                votes.probability[:, split, at] = part.probability[:, 0]
            if part.tied.mean() > 0.3 if self._uses_tree(len(train)) else tied.any(axis=1).all():
                tied[:, pending[stop:]] = True
                break
            start, stop = stop, stop + min(2 * stop, 20_000)
        return True

    def _vote_among(self, space: _Space, y: Array, queries: Floats, is_train: Bools | bool) -> _Votes:
        votes, everyone = self._blank_votes(1, len(queries)), np.ones((1, len(y)), np.int32)
        lists = space.search.nearest(queries, int(self._ks[-1]) + 3)
        own = np.full(votes.short.shape, is_train)
        self._vote(lists, space.tolerances(queries), np.arange(len(queries))[None], everyone, own, y, votes)
        votes.tied[:] |= votes.short
        return votes

    def _vote(
        self, lists: "Lists", tolerances: Floats, rows: Ints, times: Ints, is_train: Bools, y: Array, votes: _Votes
    ) -> None:
        from careo.engines.neighbours.vote import vote

        setting = (y, self.data.target.n_classes, self._ks, self._by_distance)
        outputs = (votes.value, votes.probability, votes.tied, votes.short)
        vote(lists.points, lists.squared_distances, tolerances, rows, times, is_train, *setting, *outputs)

    def _space(self, train: Ints | slice, n_train: int) -> _Space | None:
        # Imported here, so that only runs with neighbours wait for Numba.
        from careo.models.estimators.neighbours import NeighbourSearch

        if not self._scaled:
            points, centre = centred(self._matrix[train])
            offset = 0.0 if self._uses_tree(n_train) else float(np.linalg.norm(centre))
            return _Space(NeighbourSearch(points), centre, None, offset)
        points, centre, scale = standardised(self._matrix[train])
        if np.isnan(scale).any():
            return None
        return _Space(NeighbourSearch(points), centre, scale, np.sqrt(np.abs(centre / scale).max()))

    def _uses_tree(self, n_train: int) -> bool:
        by_default = self._matrix.shape[1] <= MOST_TREE_COLUMNS and self._ks[-1] < n_train // 2
        return self._algorithm == "kd_tree" or (self._algorithm == "auto" and bool(by_default))

    def _blank_votes(self, n_splits: int, n_places: int) -> _Votes:
        shape, target = (len(self._ks), n_splits, n_places), self.data.target
        probability = np.zeros((*shape, target.n_classes if self.request.wants_probability else 0))
        return _Votes(np.zeros(shape, target.value_type), probability, np.zeros(shape, bool), np.zeros(shape[1:], bool))
