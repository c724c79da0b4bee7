"""What real data can tell: a loss as variance plus the rest, which is bias² and noise together."""

from dataclasses import dataclass

import numpy as np

from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.losses import Loss
from careo.analyses.shared.rounds import Partitioner, RoundAverager
from careo.analyses.shared.runner import Runner, completed_rounds
from careo.core.arrays import Floats
from careo.core.errors import InputError, whole_number
from careo.core.plain import Note


@dataclass(frozen=True, eq=False)
class Terms:
    """For each model, at one training size."""

    n_train: int
    parts: int
    loss: Estimate
    variance: Estimate
    """NaN where the training rows make too few parts."""
    rest: Estimate
    train: Floats


def size_and_parts(partitioner: Partitioner, loss: Loss, n_train: int | None) -> tuple[int, int]:
    """Units in a part, and parts in a round, for a variance at `n_train` rows or at as many as the loss allows."""
    most = partitioner.largest // loss.fewest_fits
    if most < 1 or most * partitioner.rows_in_a_unit < 2:
        raise InputError(
            f"{partitioner.largest} training {partitioner.noun} are too few to cut into the {loss.fewest_fits} "
            f"separate training sets that a variance needs. Use more {partitioner.noun}."
        )
    if n_train is None:
        size = max(partitioner.largest // loss.usual_fits, min(most, 2))
    elif (size := partitioner.size_for(whole_number(n_train, "the training size", 1))) > most:
        raise InputError(
            f"a variance needs {loss.fewest_fits} training sets that share no row, so the training size is at most "
            f"{int(most * partitioner.rows_in_a_unit)} here; got {n_train}. A learning curve goes further."
        )
    return size, min(partitioner.largest // size, loss.usual_fits)


def decompose(runner: Runner, partitioner: Partitioner, loss: Loss, size: int, parts: int) -> Terms:
    rounds, run = partitioner.rounds, runner.run(plan=partitioner.cut(size, parts))
    measured, kept = completed_rounds(run, parts)
    averager, has_variance = RoundAverager(loss.target, rounds, kept), parts >= loss.fewest_fits
    # The run has a round's parts one after another; this puts them side by side.
    starts, widths = (np.repeat(each, rounds.test_sizes) for each in (rounds.offsets[:-1], rounds.test_sizes))
    places = np.arange(len(starts)) + starts * (parts - 1) + np.arange(parts)[:, None] * widths
    losses, variances, rests = ([averager.unknown] * len(measured) for _ in range(3))
    train = np.full(len(measured), np.nan)
    for model in np.flatnonzero(measured):
        fits = loss.predicted(run, run.names[model])[places]
        train[model] = run.scores(loss.metric, "train")[np.repeat(kept, parts), model].mean()
        whole = averager.mean(loss.of_rows(rounds.test_rows, fits).mean(axis=0))
        losses[model] = averager.as_loss(whole, train[model])
        if has_variance:
            variance = averager.mean(loss.variance(rounds.test_rows, fits))
            # Chance can put the estimate above the whole loss, where the true figure never is.
            variance = Estimate(np.minimum(variance.value, whole.value), variance.deviations)
            variances[model], rests[model] = averager.with_training(variance, whole, variance.value), whole - variance
    if has_variance and partitioner.keeps_class_mix(size) and Note("analysis.class_mix") not in runner.log.notes:
        runner.log.notes.append(Note("analysis.class_mix"))
    n_train = round(run.plan.train_sizes.mean())
    return Terms(n_train, parts, Estimate.stack(losses), Estimate.stack(variances), Estimate.stack(rests), train)
