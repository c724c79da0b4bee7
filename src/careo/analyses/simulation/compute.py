"""Bias, variance and noise under a known truth, from running moments of fits to fresh samples."""

from dataclasses import dataclass

import numpy as np

from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.runner import FitLog, Runner, batches, completed_rounds, run_stacked, running
from careo.analyses.simulation.world import Rows, World
from careo.core.arrays import Bools, Floats, Ints
from careo.core.target import Target
from careo.execution.experiment import Experiment

# Sums are kept for so many groups of replicates. Leaving out one group at a time gives the standard errors.
_GROUPS = 50
# Where points are few, each gets several fresh targets: a fit is tested on about this many.
_FRESH_TARGETS = 300


@dataclass(frozen=True, eq=False)
class Simulated:
    log: FitLog
    points: Rows
    n: int
    is_fixed: bool
    replicates: int
    overall: dict[str, Estimate]
    """`bias2`, `variance`, `noise`, `total`, `test` and `train`, by model."""
    at_points: dict[str, Floats]
    """Models by points: `mean_prediction`, and the same terms but `train`, each with its `_se`."""


def simulate_world(experiment: Experiment, world: World, replicates: int, rng: np.random.Generator) -> Simulated:
    points = world.points
    moments = _Moments(len(experiment.candidates), points, replicates)
    input_rng, train_rng, test_rng = rng.spawn(3)
    with running(experiment, replicates) as runner:
        # A point weighs more than a cell of the inputs, since every model has a prediction there.
        for batch in batches(replicates, world.n * points.X.shape[1] + 20 * len(points.X)):
            samples = world.samples(input_rng, len(batch))
            y = samples.truth + samples.noise_sd * train_rng.standard_normal(len(samples.X))
            fresh = _fresh_targets(points, len(batch), test_rng)
            _fit_batch(runner, batch, samples.X, y, fresh, moments)
            runner.log.require(moments.measured)
    overall, at_points = moments.terms(world.pool)
    return Simulated(runner.log, points, world.n, world.is_fixed, int(moments.counts.sum()), overall, at_points)


def _fresh_targets(points: Rows, count: int, rng: np.random.Generator) -> Floats:
    """Replicates by draws by points."""
    draws = max(1, _FRESH_TARGETS // len(points.X))
    return points.truth + points.noise_sd * rng.standard_normal((count, draws, len(points.X)))


def _fit_batch(runner: Runner, batch: range, X: Floats, y: Floats, fresh: Floats, moments: "_Moments") -> None:
    points = moments.points
    target = Target(np.concatenate([points.truth, y]))
    run = run_stacked(runner, batch, np.vstack([points.X, X]), target, len(points.X))
    measured, kept = completed_rounds(run)
    moments.measured &= measured
    train, stretches = run.scores(run.metric(), "train"), moments.enrol(batch, kept)
    for model in np.flatnonzero(moments.measured).tolist():
        predicted = run.predictions(run.names[model]).value.reshape(len(batch), -1)
        for group, at in stretches:
            moments.add(model, group, predicted[at], fresh[at], train[at, model])


class _Moments:
    """Sums over the replicates of each group. Their size does not depend on the number of replicates."""

    def __init__(self, n_models: int, points: Rows, replicates: int) -> None:
        self.points, self.replicates = points, replicates
        self.measured: Bools = np.ones(n_models, dtype=bool)
        self.counts = np.zeros(min(_GROUPS, replicates))
        # Measured from a first prediction, a variance loses no digits to a large mean.
        self.origin: dict[int, Floats] = {}
        self.first, self.second, self.test = np.zeros((3, n_models, len(self.counts), len(points.X)))
        self.train = np.zeros((n_models, len(self.counts)))

    def enrol(self, batch: range, kept: Bools) -> list[tuple[int, Ints]]:
        """Counts the batch's kept replicates, and says which of them go to each group."""
        positions = np.flatnonzero(kept)
        groups = (batch.start + positions) * len(self.counts) // self.replicates
        self.counts += np.bincount(groups, minlength=len(self.counts))
        return [(group, positions[groups == group]) for group in np.unique(groups).tolist()]

    def add(self, model: int, group: int, predicted: Floats, fresh: Floats, train: Floats) -> None:
        shifted = predicted - self.origin.setdefault(model, predicted[0])
        missed = predicted[:, None] - fresh
        self.first[model, group] += shifted.sum(axis=0)
        self.second[model, group] += np.einsum("rp,rp->p", shifted, shifted)
        self.test[model, group] += np.einsum("rdp,rdp->p", missed, missed) / fresh.shape[1]
        self.train[model, group] += train.sum()

    def terms(self, pool: int) -> tuple[dict[str, Estimate], dict[str, Floats]]:
        origin = np.array([self.origin.get(model, self.points.truth) for model in range(len(self.measured))])
        count = _with_and_without(self.counts[None, :, None])
        with np.errstate(divide="ignore", invalid="ignore"):
            shift = _with_and_without(self.first) / count
            variance = np.maximum(_with_and_without(self.second) - count * shift**2, 0) / (count - 1)
            # The mean of so many fits still varies, and that is not bias.
            bias2 = (shift + (origin - self.points.truth)[:, None]) ** 2 - variance / count
        noise = np.broadcast_to(self.points.noise_sd**2, shift.shape)
        test = _with_and_without(self.test) / count
        terms = {"bias2": bias2, "variance": variance, "noise": noise, "total": bias2 + variance + noise, "test": test}
        overall, at_points = {}, {"mean_prediction": origin + shift[:, 0]}
        for name, values in terms.items():
            at_points |= {name: values[:, 0], f"{name}_se": np.linalg.norm(_jackknife(values), axis=1)}
            means = values.mean(axis=-1)
            overall[name] = Estimate(means[:, 0], np.hstack([_jackknife(means), _of_points(values[:, 0], pool)]))
        train = _with_and_without(self.train) / count[..., 0]
        overall["train"] = Estimate(train[:, 0], _jackknife(train))
        return (
            {name: each.where(self.measured) for name, each in overall.items()},
            {name: np.where(self.measured[:, None], each, np.nan) for name, each in at_points.items()},
        )


def _with_and_without(sums: Floats) -> Floats:
    """On the axis of groups: the sum of all, then the sum without each."""
    whole = sums.sum(axis=1, keepdims=True)
    return np.concatenate([whole, whole - sums], axis=1)


def _jackknife(values: Floats) -> Floats:
    without = values[:, 1:] - values[:, :1]
    return (without - without.mean(axis=1, keepdims=True)) * np.sqrt(1 - 1 / without.shape[1])


def _of_points(values: Floats, pool: int) -> Floats:
    """Where the points were drawn, chance in the pool and in its thinning adds to the error of a mean over them."""
    if not pool:
        return values[:, :0]
    count = values.shape[1]
    thinning = np.diff(values, axis=1) / np.sqrt(2 * count * (count - 1))
    return np.hstack([thinning, (values - values.mean(axis=1, keepdims=True)) / np.sqrt(count * pool)])
