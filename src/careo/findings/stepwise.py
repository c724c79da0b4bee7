"""Forward selection of columns for least squares."""

from collections.abc import Iterator

import numpy as np

from careo.core.arrays import Floats

_DEPENDENT = 1e-10


def forward_steps(X: Floats, Y: Floats) -> Iterator[tuple[int, float]]:
    """The next column that explains most of Y, and the share of Y then left. Both are centred.

    A pivoted Cholesky factorisation of X'X, one column a step, so that a few steps on a wide table stay cheap.
    """
    lengths, products = np.square(X).sum(axis=0), X.T @ Y
    floor, total = _DEPENDENT * lengths, np.square(Y).sum()
    left, factor = total, np.zeros((0, X.shape[1]))
    while total > 0 and (usable := lengths > floor).any():
        gains = np.where(usable, np.square(products).sum(axis=1) / np.where(usable, lengths, 1), -1)
        chosen = int(gains.argmax())
        root = np.sqrt(lengths[chosen])
        row = (X[:, chosen] @ X - factor[:, chosen] @ factor) / root
        products = products - np.outer(row, products[chosen] / root)
        lengths, left, factor = lengths - np.square(row), left - gains[chosen], np.vstack([factor, row])
        lengths[chosen] = 0
        yield chosen, float(max(left / total, 0))
