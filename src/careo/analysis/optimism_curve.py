"""Least squares' expected errors with new y at the same inputs. They need no data."""

import math
from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Floats, Ints

_MOST_LISTED = 100_000


@dataclass(frozen=True)
class ExactCurves:
    n: int
    noise: float
    """σ²."""

    def listed(self, most: int = _MOST_LISTED) -> Ints:
        """Numbers of parameters from 0 to n: all, or `most` evenly spaced steps."""
        return np.unique(np.linspace(0, self.n, min(self.n, most) + 1).round().astype(np.int64))

    def errors(self, parameters: Ints) -> dict[str, Floats]:
        share = parameters / self.n
        return {"train": self.noise * (1 - share), "test": self.noise * (1 + share), "gap": 2 * self.noise * share}

    def affordable(self, gap: float) -> int:
        if gap >= 2 * self.noise:
            return self.n
        # A gap that is met exactly must not be lost to rounding.
        return math.floor(gap * self.n / (2 * self.noise) * (1 + 1e-12))
