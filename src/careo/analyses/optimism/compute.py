"""How far training error understates test error: measured, in closed form, and by simulation."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from careo.analyses.optimism.resampling import NoiseSource, covariance_penalty, fit_to_targets, point632_plus
from careo.analyses.optimism.smoothers import Hat, hat_of
from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.losses import Loss, rounding_in
from careo.analyses.shared.rounds import RoundAverager
from careo.analyses.shared.runner import FitLog, completed_rounds, running
from careo.core.arrays import Array, Bools, Floats
from careo.core.metrics import BUILT_IN
from careo.core.plain import Note
from careo.execution.experiment import Experiment
from careo.store.run import Run

ROUNDS = 30
_MOST_BOOTSTRAPS = 50
# With fewer residual degrees of freedom than this share of the rows, the smallest estimate of σ² is mostly luck.
_LEAST_FREEDOM = 0.25


@dataclass(frozen=True, eq=False)
class Measured:
    log: FitLog
    loss: Loss
    rounds: int
    n_train: int
    replicates: int
    test: Estimate
    train: Estimate
    apparent: Floats
    """Training error of one fit on all rows."""
    parameters: Floats
    noise: float
    """σ², given or estimated; NaN for classes."""
    covariance_penalty: Estimate
    point632_plus: Floats

    @property
    def gap(self) -> Estimate:
        return self.test - self.train

    @property
    def closed_form_gap(self) -> Floats:
        return 2 * self.noise * self.parameters / self.loss.target.n_rows

    @property
    def cp(self) -> Floats:
        return self.apparent + self.closed_form_gap


def measure_optimism(experiment: Experiment, loss: Loss, noise_sd: float | None, replicates: int) -> Measured:
    target, rounds, n_models = loss.target, experiment.plan, len(experiment.candidates)
    # A bootstrap sample mixes past and future.
    bootstraps = min(replicates, _MOST_BOOTSTRAPS) if target.time is None else 0
    with running(experiment, len(rounds) + 1 + replicates + bootstraps) as runner:
        also = () if target.classes is None else (BUILT_IN["brier"],)
        run = runner.run(metrics=tuple(dict.fromkeys((loss.metric, *also))))
        measured, kept = completed_rounds(run)
        runner.log.require(measured)
        whole = fit_to_targets(runner, range(1), target.y[None])
        measured = measured & completed_rounds(whole)[0]
        runner.log.require(measured)
        fitted = {int(model): loss.predicted(whole, run.names[model]) for model in np.flatnonzero(measured)}
        test, train, apparent = _errors(run, kept, loss, fitted)

        hats: dict[int, Hat] = {}
        if target.classes is None:
            hats = _hats(experiment, fitted)
            noise = noise_sd**2 if noise_sd is not None else _noise(test.value, apparent, hats, runner.log, run)
            best = int(np.nanargmin(test.value))
            source = NoiseSource(_out_of_fold(run, kept, loss.predicted(run, run.names[best])[:, None]), np.sqrt(noise))
        else:
            noise, source = np.nan, _label_source(run, kept, loss, list(fitted))

        nothing = np.full(n_models, np.nan)
        penalty = Estimate(nothing, nothing[:, None])
        if replicates:
            penalty = covariance_penalty(runner, loss, source, fitted, replicates)
        blended = point632_plus(runner, loss, fitted, bootstraps) if bootstraps else nothing
    if target.groups is not None or target.time is not None:
        runner.log.notes.append(Note("optimism.dependent_rows"))
    parameters = np.array([hats[model].trace if model in hats else np.nan for model in range(n_models)])
    n_train = round(rounds.train_sizes.mean())
    return Measured(
        runner.log, loss, len(rounds), n_train, replicates, test, train, apparent, parameters, noise, penalty, blended
    )


def _errors(run: Run, kept: Bools, loss: Loss, fitted: dict[int, Array]) -> tuple[Estimate, Estimate, Floats]:
    averager, n_models = RoundAverager(loss.target, run.plan, kept), len(run.models)
    tests, trains, apparent = [averager.unknown] * n_models, [averager.unknown] * n_models, np.full(n_models, np.nan)
    for model, predicted in fitted.items():
        train = run.scores(loss.metric, "train")[kept, model].mean()
        test = averager.mean(loss.of_rows(run.plan.test_rows, loss.predicted(run, run.names[model])))
        tests[model] = averager.as_loss(test, float(train))
        # A hard row raises both errors. The fit on all rows shows how much it raises the training error.
        on_all = averager.mean_of_all_rows(loss.of_rows(np.arange(loss.target.n_rows), predicted))
        trains[model] = Estimate(np.asarray(train), on_all.deviations)
        apparent[model] = on_all.value
    return Estimate.stack(tests), Estimate.stack(trains), apparent


def _hats(experiment: Experiment, fitted: dict[int, Array]) -> dict[int, Hat]:
    with warnings.catch_warnings():
        # The same steps were just fitted on the same rows, and their warnings are in the log.
        warnings.simplefilter("ignore")
        hats = {i: hat_of(experiment.candidates[i].estimator, experiment.data, experiment.seed) for i in fitted}
    return {model: hat for model, hat in hats.items() if hat is not None}


def _noise(test: Floats, apparent: Floats, hats: dict[int, Hat], log: FitLog, run: Run) -> float:
    """Bias only adds to a model's test error and to its residual variance, so the smallest of them is nearest σ²."""
    n_rows = run.target.n_rows
    estimates = [(test[model], model) for model in np.flatnonzero(np.isfinite(test)).tolist()]
    for model, hat in hats.items():
        if hat.residual_freedom(n_rows) >= _LEAST_FREEDOM * n_rows:
            estimates.append((apparent[model] * n_rows / hat.residual_freedom(n_rows), model))
    noise, model = min(estimates)
    shown = float(noise) if noise > rounding_in(run.target.y) else 0
    log.notes.append(Note("optimism.noise_from", {"noise": shown, "model": run.names[model]}))
    return float(noise)


def _out_of_fold(run: Run, kept: Bools, values: Floats) -> Floats:
    """Each row's mean of `values` (test rows by columns). Rows that were never tested get the mean of all."""
    counted = np.repeat(kept, run.plan.test_sizes)
    rows, values, n_rows = run.plan.test_rows[counted], values[counted], run.target.n_rows
    times = np.bincount(rows, minlength=n_rows)[:, None]
    sums = np.column_stack([np.bincount(rows, column, minlength=n_rows) for column in values.T])
    return np.where(times > 0, sums / np.maximum(times, 1), values.mean(axis=0))


def _label_source(run: Run, kept: Bools, loss: Loss, models: list[int]) -> NoiseSource:
    """Of all that the models say out of fold, the probabilities with the lowest Brier score."""
    counted = np.repeat(kept, run.plan.test_sizes)
    truth = loss.as_vectors(run.target.y[run.plan.test_rows])

    def offers() -> Iterator[Floats]:
        for model in models:
            predicted = run.predictions(run.names[model])
            # What the labels were where the model said each class: calibrated, even if it has no probabilities.
            seen = loss.as_vectors(predicted.value[counted]).T @ truth[counted]
            yield (seen / np.maximum(seen.sum(axis=1, keepdims=True), 1))[predicted.value]
            if predicted.probability is not None:
                yield predicted.probability

    best = min(offers(), key=lambda probability: np.square(probability - truth)[counted].sum())
    return NoiseSource(_out_of_fold(run, kept, best), None)
