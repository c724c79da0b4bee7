"""Truths that can be asked for by name. Each draws its inputs uniformly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Floats
from careo.core.errors import unknown


@dataclass(frozen=True)
class Truth:
    function: Callable[[Floats], Floats]
    columns: int = 1
    low: float = -1.0

    def inputs(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.uniform(self.low, 1, (n, self.columns))


def _friedman(X: Floats) -> Floats:
    """The first benchmark of Friedman (1991). The last five inputs play no part."""
    return 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]


TRUTHS = {
    "sine": Truth(lambda X: np.sin(np.pi * X[:, 0])),
    "bump": Truth(lambda X: np.exp(-8 * X[:, 0] ** 2)),
    "step": Truth(lambda X: np.sign(X[:, 0])),
    "line": Truth(lambda X: X[:, 0]),
    "flat": Truth(lambda X: np.zeros(len(X))),
    "friedman": Truth(_friedman, columns=10, low=0.0),
}


def named_truth(name: str) -> Truth:
    if name not in TRUTHS:
        raise unknown("truth", name, TRUTHS)
    return TRUTHS[name]
