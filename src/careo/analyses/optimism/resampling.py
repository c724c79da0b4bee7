"""Optimism of any model, by refitting: .632+ (Efron and Tibshirani, 1997) and the covariance penalty (Efron, 2004)."""

from dataclasses import dataclass, replace

import numpy as np

from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.losses import Loss
from careo.analyses.shared.runner import Runner, batches, completed_rounds, run_stacked
from careo.core.arrays import Array, Floats
from careo.core.dataset import take_rows
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.store.run import Run

_IN_THE_BAG = 0.632


def bootstrap_plan(target: Target, count: int, seed: int) -> SplitPlan:
    """Groups, else rows, drawn with replacement. Those left out are the test set."""
    rng, rows = np.random.default_rng([seed, 4]), np.arange(target.n_rows, dtype=np.int32)
    units = rows if target.groups is None else target.groups
    n_units = int(units.max()) + 1
    splits: list[Split] = []
    while len(splits) < count:
        times = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)[units]
        if not times.all():
            splits.append(Split(target.n_rows, rows[times == 0], np.repeat(rows, times)))
    return SplitPlan(tuple(splits))


def point632_plus(runner: Runner, loss: Loss, fitted: dict[int, Array], count: int) -> Floats:
    """`fitted` holds, by position, each model's predictions for the rows that it was fitted on: all of them."""
    target = loss.target
    plan = bootstrap_plan(target, count, runner.experiment.seed)
    run = runner.run(plan=plan, with_train=False)
    measured, kept = completed_rounds(run)
    counted = np.repeat(kept, plan.test_sizes)
    rows = plan.test_rows[counted]
    times = np.bincount(rows, minlength=target.n_rows)
    weights = (1 if target.weights is None else target.weights[rows]) / times[rows]
    estimates = np.full(len(measured), np.nan)
    for model in (model for model in fitted if measured[model]):
        left_out = np.average(loss.of_rows(rows, loss.predicted(run, run.names[model])[counted]), weights=weights)
        apparent = np.average(loss.of_rows(np.arange(target.n_rows), fitted[model]), weights=target.weights)
        estimates[model] = blend(float(apparent), float(left_out), loss.without_information(fitted[model]))
    return estimates


def blend(apparent: float, left_out: float, no_information: float) -> float:
    """The .632 estimate, moved towards the left-out error as far as the model overfits."""
    capped = min(left_out, no_information)
    overfit = (capped - apparent) / (no_information - apparent) if capped > apparent else 0.0
    weight = _IN_THE_BAG / (1 - (1 - _IN_THE_BAG) * overfit)
    return apparent + _IN_THE_BAG * (left_out - apparent) + (weight - _IN_THE_BAG) * (capped - apparent)


@dataclass(frozen=True, eq=False)
class NoiseSource:
    """Where fresh targets come from."""

    expected: Floats
    """Rows by classes: probabilities. For numbers, one column of means."""
    noise_sd: float | None
    """None for classes."""

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        if self.noise_sd is not None:
            return self.expected[:, 0] + self.noise_sd * rng.standard_normal((count, len(self.expected)))
        edges = self.expected.cumsum(axis=1)[:, :-1]
        return (rng.random((count, len(self.expected), 1)) >= edges).sum(axis=-1)


def fit_to_targets(runner: Runner, batch: range, targets: Array) -> Run:
    """One fit on all rows for each row of `targets`, predicting those same rows."""
    data = runner.experiment.data
    rows = np.tile(np.arange(data.n_rows), len(targets) + 1)
    target = replace(data.target.take(rows), y=np.concatenate([data.target.y, *targets]))
    return run_stacked(runner, batch, take_rows(data.X, rows), target, data.n_rows, with_train=False)


def covariance_penalty(
    runner: Runner, loss: Loss, source: NoiseSource, fitted: dict[int, Array], replicates: int
) -> Estimate:
    """`fitted` holds, by position, the predictions of the models that could be fitted to the real targets."""
    data, rng = runner.experiment.data, np.random.default_rng([runner.experiment.seed, 3])
    penalties = np.full((len(runner.log.models), replicates), np.nan)
    # Any centre that does not know the coming noise leaves the mean as it is; the running mean is the steadiest.
    sums = {model: loss.slope(predicted).astype(np.float64) for model, predicted in fitted.items()}
    counts = dict.fromkeys(fitted, 1)
    width = max(len(data.columns), 1) + 10 * source.expected.shape[1]
    for batch in batches(replicates, data.n_rows * width):
        targets = source.draw(rng, len(batch))
        run = fit_to_targets(runner, range(batch.start + 1, batch.stop + 1), targets)
        measured, kept = completed_rounds(run)
        for model in (model for model in fitted if measured[model]):
            predicted = loss.predicted(run, run.names[model]).reshape(len(batch), *fitted[model].shape)
            for i in np.flatnonzero(kept):
                slope, noise = loss.slope(predicted[i]), loss.as_vectors(targets[i]) - source.expected
                followed = np.vecdot(slope - sums[model] / counts[model], noise)
                penalties[model, batch[i]] = np.average(followed, weights=data.target.weights)
                sums[model] += slope
                counts[model] += 1
    done = np.isfinite(penalties).sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(penalties, axis=1, keepdims=True) / done
        deviations = np.nan_to_num(penalties - mean) / np.sqrt(done * (done - 1))
    return Estimate(mean[:, 0], deviations).where(2 * done[:, 0] > replicates)
