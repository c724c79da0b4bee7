"""Populations to draw data sets from. Each is called with a generator and a size, and gives `compare`'s arguments."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter


@dataclass(frozen=True)
class Gaussians:
    """Normal classes with unit variance. Two have means ±shift on each informative feature; more, an axis each."""

    shift: float
    features: int = 5
    shares: tuple = (0.5, 0.5)
    informative: int = 1
    stretch: float = 1.0
    """Standard deviation of the last class on the last feature, which bends the best boundary."""

    def __call__(self, rng, n):
        y = rng.choice(len(self.shares), n, p=self.shares)
        X = rng.standard_normal((n, self.features))
        X[y == len(self.shares) - 1, -1] *= self.stretch
        if len(self.shares) == 2:
            X[:, : self.informative] += self.shift * (2 * y[:, None] - 1)
        else:
            X[np.arange(n), y] += self.shift
        return {"X": X, "y": y}


@dataclass(frozen=True)
class Surface:
    """A plane, perhaps bent, plus noise."""

    features: int = 5
    bend: float = 0.0
    noise: str = "normal"
    weighted: bool = False

    def __call__(self, rng, n):
        X = rng.standard_normal((n, self.features))
        noise = {
            "normal": lambda: rng.standard_normal(n),
            "uneven": lambda: rng.standard_normal(n) * np.where(X[:, 0] > 0, 1.3, 0.6),
            "t3": lambda: rng.standard_t(3, n),
            "lognormal": lambda: rng.lognormal(0, 0.75, n),
        }[self.noise]()
        weights = {"sample_weight": rng.choice([1.0, 4.0], n, p=[0.8, 0.2])} if self.weighted else {}
        return {"X": X, "y": _signal(X, self.bend) + noise, **weights}


@dataclass(frozen=True)
class Echoes:
    """Every feature is the target plus noise of its own."""

    features: int

    def __call__(self, rng, n):
        y = rng.standard_normal(n)
        return {"X": y[:, None] + rng.standard_normal((n, self.features)), "y": y}


@dataclass(frozen=True)
class Clusters:
    """Groups that share part of their features and of their noise."""

    size: int
    uneven: bool = False
    classes: bool = False

    def __call__(self, rng, n):
        count = n // self.size
        sizes = rng.integers(1, 2 * self.size, count) if self.uneven else np.full(count, self.size)
        groups = np.repeat(np.arange(count), sizes)
        both = (rng.standard_normal((count, 5))[groups] + rng.standard_normal((len(groups), 5))) / np.sqrt(2)
        y = _signal(both[:, :4], 0.5) + both[:, 4]
        return {"X": both[:, :4], "y": (y > 0).astype(int) if self.classes else y, "groups": groups}


@dataclass(frozen=True)
class Series:
    """Features and noise that are stationary first-order autoregressions."""

    correlation: float
    classes: bool = False

    def __call__(self, rng, n):
        shocks = rng.standard_normal((n, 4))
        shocks[1:] *= np.sqrt(1 - self.correlation**2)
        both = lfilter([1], [1, -self.correlation], shocks, axis=0)
        y = _signal(both[:, :3], 0.5) + both[:, 3]
        return {"X": both[:, :3], "y": (y > 0).astype(int) if self.classes else y, "time": np.arange(n)}


def _signal(X, bend):
    return X[:, 0] + 0.5 * X[:, 1] + bend * 2 * np.sin(2 * X[:, 2])
