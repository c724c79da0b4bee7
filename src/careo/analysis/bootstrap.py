"""The .632+ estimate of test error (Efron and Tibshirani, 1997), in memory that is linear in the rows."""

import numpy as np

from careo.analysis.losses import Loss
from careo.analysis.runner import Runner, like_rounds
from careo.core.arrays import Array, Floats
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target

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
    measured, kept = like_rounds(run)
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
