"""Random forests (Breiman, 2001)."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from careo.core.arrays import Array, Floats, Ints
from careo.core.errors import InputError, whole_number
from careo.core.threads import in_threads
from careo.models.estimators.design import Design, DesignEstimator, ProbabilityClassifier, Regressor
from careo.models.estimators.tree_kernels import ROW_BITS, add_leaves, grow, rank_sorted

_CELLS_RANKED_AT_ONCE = 50_000
_MOST_SPARSE_CELLS = 500_000_000
# One call of a kernel grows trees on about so many rows in all. Ctrl-C is heard between calls.
_ROWS_IN_A_BATCH = 200_000
# So many cells stay in the cache while every tree reads them.
_CELLS_PREDICTED_AT_ONCE = 100_000
_FEWEST_ROWS_PREDICTED_AT_ONCE = 256
# Weights become whole numbers that add up to about this, and their products with targets to less than the other.
_WHOLE_WEIGHT, _WHOLE_TOTAL = 2.0**30, 2.0**61


class RankedColumns(NamedTuple):
    ranks: Array
    """Columns by rows: each value's position among its column's distinct values. Missing ones come last."""
    distinct: Floats
    """Those values, column after column."""
    first_distinct: Ints
    """Where each column's values start, and where the last one's end."""
    indicators: Ints
    """For each row: a bit for each of the first 63 columns with two values."""
    bit_of_column: Ints
    """-1 for the other columns."""


class Trees(NamedTuple):
    """Some trees, end to end. Memory grows with their nodes and rows, not with the number of classes."""

    roots: Array
    links: Array
    """Each node's column and its left child, which the right one follows. For a leaf: `LEAF`, and its first share."""
    values: Floats
    """Each node's threshold. For a leaf: its mean or, with more than two classes, where its shares end."""
    labels: Array
    shares: Floats
    """With `labels`: the classes that occur in each leaf, and their shares of its weight."""


class Limits(NamedTuple):
    bootstrap: bool
    max_features: int
    max_depth: int
    min_samples_leaf: int


def rank_columns(design: Design) -> RankedColumns:
    n_rows, n_columns = design.X.shape
    ranks, counts, distinct = np.empty((n_columns, n_rows), np.uint32), np.zeros(n_columns + 1, np.int64), []
    size = 1 + _CELLS_RANKED_AT_ONCE // n_rows
    for first in range(0, n_columns, size):
        some, own_counts = design.X[:, first : first + size], counts[1:][first : first + size]
        columns = np.array((some if isinstance(some, np.ndarray) else some.toarray()).T, order="C")
        values = np.empty(columns.shape)
        rank_sorted(columns, _sorting_order(columns), ranks[first : first + size], values, own_counts)
        distinct.append(values[np.arange(n_rows) < own_counts[:, None]])
    indicators, bit_of_column = np.zeros(n_rows, np.int64), np.full(n_columns, -1, np.int64)
    for bit, column in enumerate(np.flatnonzero(counts[1:] == 2)[:63]):
        indicators |= ranks[column].astype(np.int64) << bit
        bit_of_column[column] = bit
    return RankedColumns(ranks, np.concatenate(distinct), counts.cumsum(), indicators, bit_of_column)


def _sorting_order(columns: Floats) -> Ints:
    """A general sort is slowest on indicators, which as truth values sort in one pass."""
    is_high = columns == columns.max(axis=1, keepdims=True)
    is_indicator = (is_high | (columns == columns.min(axis=1, keepdims=True))).all(axis=1)
    if not is_indicator.any():
        return columns.argsort(axis=1)
    order = np.empty(columns.shape, np.intp)
    order[is_indicator] = is_high[is_indicator].argsort(axis=1, kind="stable")
    order[~is_indicator] = columns[~is_indicator].argsort(axis=1)
    return order


def grow_trees(design: Design, limits: Limits, seeds: Array) -> Trees:
    """A tree for each seed."""
    n_rows, n_columns = design.X.shape
    cumulative_weights, times = np.empty(0), np.ones(n_rows, np.int64)
    if (weights := design.given_weights) is not None:
        if limits.bootstrap:
            cumulative_weights = np.cumsum(weights)
        else:
            times = np.ceil(weights / weights.sum() * _WHOLE_WEIGHT).astype(np.int64)
    y = design.y.astype(np.float64)
    whole_y = design.y.astype(np.int64) if design.n_classes else _as_whole(y, _WHOLE_TOTAL / times.sum())
    target = y, whole_y, design.n_classes, cumulative_weights, times

    scratch = (
        np.empty(n_rows + 1, np.uint32),  # The rows in the bag, each node's together.
        np.empty(n_rows, np.uint32),  # One node's rows.
        np.empty((3, n_rows), np.int64),  # Their weighted targets or their classes, their loads and indicators.
        np.empty(64, np.int32),  # Keys, for sorting a few rows.
        np.empty(2 * n_rows + 2, np.int64),  # The rows in order.
        np.empty(2048, np.uint32),  # Where each digit starts, for sorting many.
        np.zeros(2 * n_rows, np.int64),  # Sums by rank.
        np.zeros((2, design.n_classes), np.int64),  # Weights by class: in the node, and on its left.
        np.empty(n_columns, np.uint32),  # The columns, in the order drawn.
        np.empty((n_rows + 1, 4), np.int64),  # Nodes still to split.
        np.empty(3),  # The best split so far.
    )
    most_leaves = len(seeds) * n_rows
    most_shares = most_leaves if design.n_classes > 2 else 0
    roots, links = np.empty(len(seeds), np.uint32), np.empty((2 * most_leaves, 2), np.int32)
    values, labels, shares = np.empty(2 * most_leaves), np.empty(most_shares, np.uint32), np.empty(most_shares)
    grown = roots, links, values, labels, shares
    n_nodes, n_shares = grow(tuple(design.shared(rank_columns)), target, tuple(limits), seeds, scratch, grown)
    nodes, used = slice(n_nodes), slice(n_shares)
    return Trees(roots, links[nodes].copy(), values[nodes].copy(), labels[used].copy(), shares[used].copy())


def _as_whole(y: Floats, largest: float) -> Array:
    shifted = y - y.min()
    return (shifted / (shifted.max() or 1) * largest).astype(np.int64)


class _Forest(DesignEstimator):
    _takes_sparse = _takes_missing = True

    def _learn(self, design: Design) -> None:
        n_rows, n_columns = design.X.shape
        if n_rows >= 2**ROW_BITS:
            raise InputError(f"a forest takes up to {2**ROW_BITS - 1:,} rows; got {n_rows:,}. Use a sample of them.")
        if not isinstance(design.X, np.ndarray) and n_rows * n_columns > _MOST_SPARSE_CELLS:
            raise InputError("this sparse table is too large to rank. Use scikit-learn's random forest for it.")
        n_trees, limits = whole_number(self.n_estimators, "n_estimators", 1), self._limits(n_rows, n_columns)
        seeds = check_random_state(self.random_state).randint(2**63, size=n_trees, dtype=np.uint64)
        threads = effective_n_jobs(self.n_jobs)
        size = max(1, min(_ROWS_IN_A_BATCH // n_rows, n_trees // threads))
        batches = [seeds[first : first + size] for first in range(0, n_trees, size)]
        design.shared(rank_columns)  # Once, before the threads ask for it.
        self.trees_ = list(in_threads(lambda own: grow_trees(design, limits, own), batches, threads))
        self._n_classes = design.n_classes

    def _limits(self, n_rows: int, n_columns: int) -> Limits:
        rules = {"sqrt": int(math.sqrt(n_columns)), "log2": int(math.log2(n_columns)), None: n_columns}
        features, leaf = self.max_features, self.min_samples_leaf
        if _is_share(features):
            features = max(1, int(features * n_columns))
        elif isinstance(features, str | None) and features in rules:
            features = max(1, rules[features])
        return Limits(
            bool(self.bootstrap),
            whole_number(features, "max_features", 1),
            n_rows if self.max_depth is None else whole_number(self.max_depth, "max_depth", 1),
            math.ceil(leaf * n_rows) if _is_share(leaf) else whole_number(leaf, "min_samples_leaf", 1),
        )

    def _outputs(self, X: Any) -> Floats:
        n_rows, n_columns = X.shape
        totals = np.zeros((n_rows, self._n_classes if self._n_classes > 2 else 1))
        size = max(_FEWEST_ROWS_PREDICTED_AT_ONCE, _CELLS_PREDICTED_AT_ONCE // n_columns)

        def add_up(first: int) -> None:
            rows = X[first : first + size]
            columns = np.array((rows if isinstance(rows, np.ndarray) else rows.toarray()).T, order="C")
            walking = np.empty((3, rows.shape[0]), np.uint32)
            for trees in self.trees_:
                add_leaves(columns, tuple(trees), walking, totals[first : first + size])

        list(in_threads(add_up, range(0, n_rows, size), effective_n_jobs(self.n_jobs)))
        means = totals / sum(len(trees.roots) for trees in self.trees_)
        if self._n_classes in (1, 2):  # Then the trees took the classes for the numbers 0 and 1.
            return np.hstack([1 - means, means])[:, : self._n_classes]
        return means if self._n_classes else means[:, 0]


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


class ForestClassifier(_Forest, ProbabilityClassifier):
    """A random forest for classes: scikit-learn's method, several times faster.

    Trees split by Gini's impurity, and the forest averages the class shares in their leaves.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        How many columns a node draws to look for its split: a rule, a number or a share. None means all.
    max_depth : int, optional
        By default trees grow until their leaves are pure.
    min_samples_leaf : int or float, default=1
        The fewest distinct training rows in a leaf, as a number or a share.
    bootstrap : bool, default=True
        Whether each tree gets rows drawn with replacement, in proportion to their weights. If not, it gets all rows.
    random_state : int, RandomState or None, default=None
    n_jobs : int, optional
        Threads to use; -1 means all cores. They do not change the result.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int

    Notes
    -----
    The splits are exact, with no binning. A missing value counts as larger than any other. Sparse input is ranked
    into a dense table of 4 bytes a cell, up to 500 million cells. There can be up to 33 million rows.

    Examples
    --------
    >>> import careo
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> careo.ForestClassifier(random_state=0).fit(X, y).predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: str | int | float | None = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: int | float = 1,
        bootstrap: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs


class ForestRegressor(_Forest, Regressor):
    """A random forest for numbers: scikit-learn's method, several times faster.

    Trees split by squared error, and the forest averages the means in their leaves.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : {"sqrt", "log2"}, int, float or None, default=1.0
        How many columns a node draws to look for its split: a rule, a number or a share. None means all.
    max_depth : int, optional
        By default trees grow until their leaves are pure.
    min_samples_leaf : int or float, default=1
        The fewest distinct training rows in a leaf, as a number or a share.
    bootstrap : bool, default=True
        Whether each tree gets rows drawn with replacement, in proportion to their weights. If not, it gets all rows.
    random_state : int, RandomState or None, default=None
    n_jobs : int, optional
        Threads to use; -1 means all cores. They do not change the result.

    Attributes
    ----------
    n_features_in_ : int

    Notes
    -----
    The splits are exact, with no binning. A missing value counts as larger than any other. Sparse input is ranked
    into a dense table of 4 bytes a cell, up to 500 million cells. There can be up to 33 million rows.

    Examples
    --------
    >>> import careo
    >>> X, y = [[x] for x in range(100)], [0.0] * 50 + [10.0] * 50
    >>> careo.ForestRegressor(random_state=0).fit(X, y).predict([[10], [90]]).tolist()
    [0.0, 10.0]
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: str | int | float | None = 1.0,
        max_depth: int | None = None,
        min_samples_leaf: int | float = 1,
        bootstrap: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs


class _Tree(_Forest):
    """One tree on all rows and columns. The seed only settles ties."""

    n_estimators, max_features, bootstrap, n_jobs = 1, None, False, None

    def __init__(self, max_depth: int | None = None, min_samples_leaf: int = 1, random_state: Any = None) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state


class TreeClassifier(_Tree, ProbabilityClassifier):
    pass


class TreeRegressor(_Tree, Regressor):
    pass
