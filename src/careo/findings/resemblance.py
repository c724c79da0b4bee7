"""How much the targets of rows that lie together resemble each other."""

import numpy as np
from scipy.special import fdtrc

from careo.core.arrays import Floats, Ints

# Many columns and orders are tried on every table, so chance must be very unlikely.
_CHANCE = 1e-4


def within_groups(outputs: Floats, codes: Ints) -> tuple[float, bool]:
    """The intraclass correlation by one-way analysis of variance, and whether chance cannot explain it."""
    sizes, rows = np.bincount(codes), len(codes)
    groups = np.count_nonzero(sizes)
    outputs = outputs - outputs.mean(axis=0)
    total = np.square(outputs).sum()
    if not 1 < groups < rows or total == 0:
        return 0.0, False
    between = sum(np.sum(np.bincount(codes, column) ** 2 / np.maximum(sizes, 1)) for column in outputs.T)
    ratio = between / (groups - 1) / (max(total - between, 1e-12 * total) / (rows - groups))
    size = (rows - np.square(sizes).sum() / rows) / (groups - 1)
    return float((ratio - 1) / (ratio - 1 + size)), bool(fdtrc(groups - 1, rows - groups, ratio) < _CHANCE)
