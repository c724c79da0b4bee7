"""Columns that can stand in for each other, and so may each look useless alone. The target plays no part."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from careo.core.arrays import Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.findings.sample import FeatureSample, level_codes, standardise

_MOST_ROWS = 1000
_MOST_LEVELS = 12
_CLOSE = 0.8**2
"""The share of variance in common."""
_FEWEST_ROWS, _FEWEST_ROWS_OF_A_COLUMN = 20, 4
_RIDGE = 1e-9


def stand_ins(data: Dataset, positions: Sequence[int], seed: int) -> list[tuple[int, ...]]:
    """Clusters of two or more of these columns, in which each is close to some other."""
    table = FeatureSample(data, seed)
    rows = np.sort(table.rows[:_MOST_ROWS])
    if len(rows) < _FEWEST_ROWS or len(positions) < 2:
        return []
    numeric = [position for position in positions if table.columns[position].role in ("number", "date")]
    categorical = [position for position in positions if table.columns[position].role == "category"]
    numbers = standardise(table.floats(numeric, rows)) / np.sqrt(len(rows))
    # By ranks too, since a column and its logarithm say the same.
    bases = [_ranks(numbers), *(_indicators(level_codes(table.column(position, rows))) for position in categorical)]
    widths = np.array([*[1] * len(numeric), *(basis.shape[1] for basis in bases[1:])])
    if len(widths) < 2:
        return []
    whole, starts = np.hstack(bases), widths.cumsum() - widths
    shared = np.add.reduceat(np.add.reduceat(np.square(whole.T @ whole), starts, axis=0), starts, axis=1)
    # This is r² for two numbers, and Cramér's V² for two categories. Many levels explain much by chance.
    by_chance = np.maximum.outer(widths, widths) / len(rows)
    is_close = shared / np.minimum.outer(widths, widths) - by_chance >= _CLOSE
    is_close[: len(numeric), : len(numeric)] |= _in_a_sum(numbers)
    count, cluster = connected_components(sparse.csr_array(is_close), directed=False)
    columns = np.array([*numeric, *categorical])
    clusters = (tuple(sorted(columns[cluster == each].tolist())) for each in range(count))
    return sorted(each for each in clusters if len(each) > 1)


def _ranks(numbers: Floats) -> Floats:
    """Centred, and of unit length. Equal values share the lowest of their ranks."""
    columns = np.ascontiguousarray(numbers.T)
    order = columns.argsort(axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    is_new = np.diff(ordered, axis=1, prepend=-np.inf) > 0
    ranks = np.empty(columns.shape)
    np.put_along_axis(ranks, order, np.maximum.accumulate(is_new * np.arange(len(numbers)), axis=1), axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    return ranks.T / np.maximum(np.linalg.norm(ranks, axis=1), 1e-300)


def _indicators(codes: Ints) -> Floats:
    """Orthonormal contrasts of the commonest levels."""
    levels, counts = np.unique(codes, return_counts=True)
    marked = levels[np.argsort(-counts, kind="stable")][: min(len(levels) - 1, _MOST_LEVELS)]
    if not len(marked):
        return np.zeros((len(codes), 1))
    indicators = codes[:, None] == marked
    return np.linalg.qr(indicators - indicators.mean(axis=0))[0]


def _in_a_sum(numbers: Floats) -> Bools:
    """Pairs that are close outright, or once the other columns are held fixed, as the parts of a total are."""
    correlations = numbers.T @ numbers
    is_close = np.square(correlations) >= _CLOSE
    if len(numbers) < _FEWEST_ROWS_OF_A_COLUMN * len(correlations):
        return is_close
    inverse = np.linalg.inv(correlations + _RIDGE * np.eye(len(correlations)))
    return is_close | (np.square(inverse) >= _CLOSE * np.outer(inverse.diagonal(), inverse.diagonal()))
