"""Populations to draw data sets from. Each is called with a generator and a size, and gives `compare`'s arguments."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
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
            "t5": lambda: rng.standard_t(5, n),
            "lognormal": lambda: rng.lognormal(0, 0.75, n),
        }[self.noise]()
        weights = {"sample_weight": rng.choice([1.0, 4.0], n, p=[0.8, 0.2])} if self.weighted else {}
        return {"X": X, "y": _signal(X, self.bend) + noise, **weights}

    def luck_of_the_noise(self, data):
        """How much the mean squared noise of these rows exceeds its expectation, where the tails are heavy."""
        expected = {"t3": 3, "t5": 5 / 3}.get(self.noise)
        if expected is None:
            return 0.0
        return np.mean((data["y"] - _signal(data["X"], self.bend)) ** 2) - expected


@dataclass(frozen=True)
class WeakTerm:
    """A linear model whose last column is about `strength` standard errors from useless on `rows` rows."""

    strength: float
    rows: int
    features: int = 3
    signal: float = 1.0
    classes: bool = False
    squared: bool = False
    """Whether the last column is the square of the first, as in a polynomial of degree 2."""

    def __call__(self, rng, n):
        X = rng.standard_normal((n, self.features))
        if self.squared:
            X[:, -1] = (X[:, 0] ** 2 - 1) / np.sqrt(2)
        weak = self.strength / np.sqrt(self.rows) * X[:, -1]
        if self.classes:
            # A label tells about a fifth as much about its log-odds as a number with unit noise does about its mean.
            return {"X": X, "y": (self.signal * X[:, 0] + np.sqrt(5) * weak > rng.logistic(size=n)).astype(int)}
        return {"X": X, "y": self.signal * X[:, 0] + weak + rng.standard_normal(n)}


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
    shared: float = 0.5
    """The share of each variance that lies between groups."""

    def __call__(self, rng, n):
        count = n // self.size
        sizes = rng.integers(1, 2 * self.size, count) if self.uneven else np.full(count, self.size)
        groups = np.repeat(np.arange(count), sizes)
        both = np.sqrt(self.shared) * rng.standard_normal((count, 5))[groups]
        both += np.sqrt(1 - self.shared) * rng.standard_normal((len(groups), 5))
        y = _signal(both[:, :4], 0.5) + both[:, 4]
        return {"X": both[:, :4], "y": (y > 0).astype(int) if self.classes else y, "groups": groups}


@dataclass(frozen=True)
class Series:
    """Features and noise that are stationary first-order autoregressions. The target may drift besides."""

    correlation: float
    classes: bool = False
    trend: float = 0.0
    """How far the target rises from the first row to the last."""
    change: float = 0.0
    """How much the first coefficient grows for the last quarter of the rows."""

    def __call__(self, rng, n):
        shocks = rng.standard_normal((n, 4))
        shocks[1:] *= np.sqrt(1 - self.correlation**2)
        both = lfilter([1], [1, -self.correlation], shocks, axis=0)
        elapsed = np.arange(n) / n
        drift = self.trend * elapsed + self.change * (elapsed >= 0.75) * both[:, 0]
        y = _signal(both[:, :3], 0.5) + drift + both[:, 3]
        return {"X": both[:, :3], "y": (y > 0).astype(int) if self.classes else y, "time": np.arange(n)}


@dataclass(frozen=True)
class Table:
    """The rows of a real table, drawn with replacement. It lies under the folder that CAREO_DATA names."""

    file: str
    target: str
    columns: tuple = ()
    """The features, if not all other columns."""

    @property
    def is_there(self):
        return "CAREO_DATA" in os.environ and self._path.exists()

    @property
    def _path(self):
        return Path(os.environ["CAREO_DATA"], "tables", self.file)

    @cached_property
    def _rows(self):
        frame = pd.read_csv(self._path, sep=None, engine="python")
        y = frame.pop(self.target)
        X = pd.get_dummies(frame[list(self.columns or frame)], drop_first=True).to_numpy(float)
        y = y.to_numpy(float) if pd.api.types.is_numeric_dtype(y) else (y == "Yes").to_numpy(int)
        return (X - X.mean(axis=0)) / X.std(axis=0), y

    def __call__(self, rng, n):
        X, y = self._rows
        drawn = rng.integers(len(y), size=n)
        return {"X": X[drawn], "y": y[drawn]}


@dataclass(frozen=True)
class InOrder:
    """Another population's independent rows, declared to be in time order."""

    world: Callable

    def __call__(self, rng, n):
        return self.world(rng, n) | {"time": np.arange(n)}


def positive_numbers(rng, n):
    data = Surface(3, 0.4)(rng, n)
    return data | {"y": np.exp(data["y"] / 4)}


def task_of(data):
    return "classification" if data["y"].dtype.kind == "i" else "regression"


def _signal(X, bend):
    return X[:, 0] + 0.5 * X[:, 1] + bend * 2 * np.sin(2 * X[:, 2])
