"""When to stop spending splits: on all models once the means have settled, and on beaten ones in a race."""

from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from careo.core.arrays import Bools, Floats, Ints
from careo.core.metrics import BuiltInMetric
from careo.core.splits import SplitPlan
from careo.inference.evidence import evidence
from careo.inference.like_splits import cut_short, like_splits
from careo.inference.repeated.out_of_fold import OutOfFold
from careo.store.run import Run

# Of the rows' part of an interval. Its other allowances owe nothing to the splits, so the whole widens by under 7%.
_TOLERATED_WIDENING, _MOST_REPEATS = 1.1, 10
_MODELS_LOOKED_AT = 10
_NOISE_TO_ERROR = 0.2

_FIRST_STOP = 5
_RACE_CONFIDENCE = 0.99


def settled(run: Run) -> bool:
    """Whether more repeats would hardly narrow the intervals."""
    metric, repeats = run.metric(), run.plan.repeats
    ranked, shared = like_splits(run, metric)
    if repeats is None or len(np.unique(repeats[shared])) < 2 or not ranked.any():
        return not ranked.any()
    if isinstance(metric, BuiltInMetric) and len(shared) == len(run.plan):
        return _settled_by_rows(run, metric, [run.names[i] for i in np.flatnonzero(ranked)], repeats)
    return len(np.unique(repeats[shared])) > 2 and _settled_by_scores(run, ranked, shared, repeats)


def _settled_by_rows(run: Run, metric: BuiltInMetric, names: list[str], repeats: Ints) -> bool:
    """How each row's loss varies between repeats shows the split noise far more steadily than a few means do."""
    tested, n_repeats = OutOfFold(run, metric), int(repeats[-1]) + 1
    units = tested.rows if run.target.groups is None else run.target.groups[tested.rows]
    n_units = int(units.max()) + 1
    cells = repeats[run.plan.split_of_prediction] * n_units + units

    def by_repeat_and_unit(name: str) -> Floats:
        influence = metric.influence(tested.sample, run.predictions(name))
        return np.bincount(cells, influence, n_repeats * n_units).reshape(n_repeats, n_units)

    def widening(influence: Floats) -> float:
        """The interval's width now, over what it would be after all the repeats that a plan can have."""
        variance = np.square(influence.sum(axis=0)).sum()
        removable = n_repeats * influence.var(axis=0, ddof=1).sum() * (1 - n_repeats / _MOST_REPEATS)
        return float(np.sqrt(variance / max(variance - removable, variance / 100))) if variance > 0 else 1.0

    means = run.scores(metric)[:, [run.index(name) for name in names]].mean(axis=0)
    leading = [by_repeat_and_unit(names[i]) for i in np.argsort(metric.sign * means, kind="stable")[:_MODELS_LOOKED_AT]]
    of_scores = [widening(each) for each in leading]
    of_gaps = [widening(a - b) for a, b in combinations(leading, 2)]
    return bool(np.median(of_scores) <= _TOLERATED_WIDENING and np.median(of_gaps or [1]) <= _TOLERATED_WIDENING)


def _settled_by_scores(run: Run, ranked: Bools, shared: Ints, repeats: Ints) -> bool:
    """Where losses cannot be traced to rows: whether every model's split noise is small against its standard error."""
    metric = run.metric()
    scores = run.scores(metric)[shared][:, ranked]
    noise = split_noise(scores, repeats[shared])
    if run.pools(metric) is None:
        # The textbook variance: a little below that of the verdict, and known without reading a prediction.
        variance = scores.var(axis=0, ddof=1) * run.plan.test_to_train_ratio
    else:
        found = evidence(run, metric)
        if found.covariance is None:
            return True
        variance = found.covariance.diagonal()[[found.names.index(run.names[i]) for i in np.flatnonzero(ranked)]]
    return bool(np.all(noise <= _NOISE_TO_ERROR**2 * variance + (1e-12 * scores[0]) ** 2))


def split_noise(scores: Floats, rounds: Ints) -> Floats:
    """The variance that other splits of the same rows would give each column's mean. Rounds are independent."""
    _, starts, sizes = np.unique(rounds, return_index=True, return_counts=True)
    means = np.add.reduceat(scores, starts, axis=0) / sizes[:, None]
    return means.var(axis=0, ddof=1) / len(means)


def race_stops(plan: SplitPlan) -> list[int]:
    """After 5, 10, 20, ... splits, where the splits so far are a fair sample of all."""
    if np.ptp(plan.train_sizes) > plan.train_sizes.max() / 4:
        return []  # As with forward splits: a model that loses on few rows may win on many.
    stops = [_FIRST_STOP * 2**i for i in range(len(plan).bit_length())]
    if plan.kind not in ("k-fold", "monte-carlo") and plan.repeats is not None:
        # Folds that we did not shuffle may follow the order of the file, so only whole repeats are judged.
        stops = np.searchsorted(plan.repeats, 2 ** np.arange(len(stops))).tolist()
    return [stop for stop in stops if _FIRST_STOP <= stop < len(plan)]


def contenders(run: Run) -> list[str]:
    """The two best, and every model that a corrected t test at 1% does not put behind the leader."""
    metric = run.metric()
    ranked, shared = like_splits(run, metric)
    dropped = cut_short(run).copy()
    if len(shared) >= _FIRST_STOP and run.pools(metric) is None:
        dropped[ranked] = _beaten(metric.sign * run.scores(metric)[shared][:, ranked], run.plan)
    return [name for name, is_out in zip(run.names, dropped, strict=True) if not is_out]


def _beaten(losses: Floats, plan: SplitPlan) -> Bools:
    gaps = losses - losses[:, [losses.mean(axis=0).argmin()]]
    # The error includes the part that more splits cannot remove, so a dropped model is beaten on these rows.
    error = gaps.std(axis=0, ddof=1) * np.sqrt(1 / len(gaps) + plan.test_to_train_ratio)
    beaten = gaps.mean(axis=0) > stdtrit(len(gaps) - 1, _RACE_CONFIDENCE) * error
    beaten[np.argsort(gaps.mean(axis=0), kind="stable")[:2]] = False
    return beaten
