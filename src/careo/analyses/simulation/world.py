"""A known truth: where inputs come from, the function behind the target, and the noise around it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from careo.core.arrays import Floats
from careo.core.errors import InputError, from_zero, unknown, whole_number
from careo.core.seeding import resolve_seed

_POINTS_ON_A_LINE, _POINTS_IN_SPACE = 200, 500
_CELLS_IN_A_POOL = 1_000_000
_MOST_DRAWS_A_POINT = 200
_N = "with random inputs, n (the rows in each sample)"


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


@dataclass(frozen=True, eq=False)
class Rows:
    X: Floats
    truth: Floats
    noise_sd: Floats


@dataclass(frozen=True, eq=False)
class World:
    truth: Callable[[Floats], Any]
    noise_sd: float | Callable[[Floats], Any]
    inputs: Rows | Callable[[np.random.Generator, int], Any]
    """A fixed design, or the function that draws fresh inputs."""
    n: int
    points: Rows
    """Where every fit is evaluated."""
    pool: int = 0
    """From how many draws the points were thinned; 0 if the user chose them."""

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.inputs, Rows)

    def samples(self, rng: np.random.Generator, count: int) -> Rows:
        """So many training sets end to end, still without noise."""
        if isinstance(fixed := self.inputs, Rows):
            return Rows(np.tile(fixed.X, (count, 1)), np.tile(fixed.truth, count), np.tile(fixed.noise_sd, count))
        X = _draw(self.inputs, rng, self.n, count)
        _require_columns(self.points.X, X)
        return _rows(X, self.truth, self.noise_sd)


def make_world(truth: Any, inputs: Any, noise_sd: Any, n: Any, at: Any, rng: np.random.Generator) -> World:
    if isinstance(truth, str):
        named = named_truth(truth)
        truth, inputs = named.function, named.inputs if inputs is None else inputs
    if not callable(truth):
        raise InputError(f"truth is a function of the inputs X, or the name of a built-in truth; got {truth!r}.")
    if inputs is None:
        raise InputError("inputs is missing. Give an array of fixed inputs, or a function inputs(rng, n) and n.")
    if not callable(noise_sd):
        from_zero(noise_sd, "noise_sd")
    chosen = None if at is None else _matrix(at, "at")
    if not callable(inputs):
        design = _rows(_matrix(inputs, "inputs"), truth, noise_sd)
        if n not in (None, len(design.X)):
            raise InputError(f"the fixed inputs have {len(design.X)} rows, but n is {n}. Leave n out.")
        points = design if chosen is None else _rows(_require_columns(chosen, design.X), truth, noise_sd)
        return World(truth, noise_sd, design, len(design.X), points)
    n = whole_number(n, _N, 1)
    sample = _rows(_draw(inputs, rng, n, 2), truth, noise_sd)
    again = _values(truth, sample.X[:n], "truth")
    if not np.allclose(again, sample.truth[:n], rtol=1e-6, atol=1e-6 * np.abs(again).max()):
        raise InputError(
            "truth gave two values for one input. It must depend on each row alone and add no noise: use noise_sd."
        )
    if chosen is not None:
        return World(truth, noise_sd, inputs, n, _rows(_require_columns(chosen, sample.X), truth, noise_sd))
    count = _POINTS_ON_A_LINE if sample.X.shape[1] == 1 else _POINTS_IN_SPACE
    spread, pool = _spread_points(inputs, rng, count, n)
    return World(truth, noise_sd, inputs, n, _rows(spread, truth, noise_sd), pool)


def fixed_inputs(inputs: Any, n: Any, random_state: Any) -> Floats:
    """One design of `n` rows that is spread as the random `inputs` are."""
    n = whole_number(n, _N, 1)
    return _spread_points(inputs, np.random.default_rng(resolve_seed(random_state)), n, n)[0]


def width_of(inputs: Any, n: Any) -> int:
    if not callable(inputs):
        return _matrix(inputs, "inputs").shape[1]
    return _draw(inputs, np.random.default_rng(0), whole_number(n, _N, 1), 1).shape[1]


def _spread_points(inputs: Any, rng: np.random.Generator, count: int, n: int) -> tuple[Floats, int]:
    """A systematic sample of the inputs, and the size of the pool that it was taken from.

    The pool is in order of the one input, else of distance from the centre, along which errors change most.
    Means over such points are unbiased, and far steadier than over as many independent draws.
    """
    width = width_of(inputs, n)
    wanted = count * min(max(1, _CELLS_IN_A_POOL // (count * width)), _MOST_DRAWS_A_POINT)
    pool = _draw(inputs, rng, n, -(-wanted // n))
    spread = np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), 1)
    key = pool[:, 0] if width == 1 else np.linalg.norm((pool - pool.mean(axis=0)) / spread, axis=1)
    ranks = ((np.arange(count) + rng.random()) * (len(pool) / count)).astype(int)
    return pool[np.argsort(key, kind="stable")[ranks]], len(pool)


def _draw(inputs: Any, rng: np.random.Generator, n: int, count: int) -> Floats:
    """One call for each sample: the user's rows may depend on each other, as on a jittered grid."""
    try:
        samples = np.array([inputs(rng, n) for _ in range(count)])
    except Exception as error:
        raise InputError(f"inputs(rng, n) raised {type(error).__name__}: {error}") from error
    if samples.shape[1:2] != (n,):
        raise InputError(f"inputs(rng, {n}) must give {n} rows; got shape {samples.shape[1:]}.")
    return _matrix(samples.reshape(count * n, *samples.shape[2:]), "inputs(rng, n)")


def _matrix(values: Any, name: str) -> Floats:
    try:
        matrix = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers, with one row for each input.") from None
    if matrix.ndim not in (1, 2) or not matrix.size or not np.isfinite(matrix).all():
        raise InputError(f"{name} must be finite numbers, with one row for each input; got shape {matrix.shape}.")
    return matrix.reshape(len(matrix), -1)


def _require_columns(points: Floats, X: Floats) -> Floats:
    if points.shape[1] != X.shape[1]:
        raise InputError(f"the inputs have {X.shape[1]} columns, but the points in `at` have {points.shape[1]}.")
    return points


def _rows(X: Floats, truth: Any, noise_sd: Any) -> Rows:
    spread = _values(noise_sd, X, "noise_sd") if callable(noise_sd) else np.full(len(X), float(noise_sd))
    if spread.min() < 0:
        raise InputError(f"noise_sd(X) must not be negative; got {spread.min():g}.")
    return Rows(X, _values(truth, X, "truth"), spread)


def _values(function: Callable[[Floats], Any], X: Floats, name: str) -> Floats:
    try:
        values = np.asarray(function(X.copy()), dtype=np.float64)
    except Exception as error:
        raise InputError(
            f"{name}(X) raised {type(error).__name__}: {error}. X is a NumPy array of shape {X.shape}."
        ) from error
    if values.shape not in ((), (len(X),), (len(X), 1)):
        raise InputError(f"{name}(X) must give one number for each of the {len(X)} rows; got shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name}(X) must be finite at every input; got {values[~np.isfinite(values)].flat[0]}.")
    return np.broadcast_to(values.ravel(), len(X))
