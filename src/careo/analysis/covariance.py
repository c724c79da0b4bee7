"""Optimism at the same inputs, for any model: how far its fitted values follow noise in y (Efron, 2004)."""

from dataclasses import dataclass, replace

import numpy as np

from careo.analysis.estimate import Estimate
from careo.analysis.losses import Loss
from careo.analysis.replicates import batches, run_stacked
from careo.analysis.runner import Runner, like_rounds
from careo.core.arrays import Array, Floats
from careo.core.dataset import take_rows
from careo.store.run import Run


@dataclass(frozen=True, eq=False)
class Source:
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
    runner: Runner, loss: Loss, source: Source, fitted: dict[int, Array], replicates: int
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
        measured, kept = like_rounds(run)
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
