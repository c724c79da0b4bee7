"""When to stop spending splits: on all models once the means have settled, and on beaten ones in a race."""

import numpy as np
from scipy.special import stdtrit

from careo.core.arrays import Bools, Floats, Ints
from careo.core.splits import SplitPlan
from careo.inference.evidence import evidence
from careo.inference.like_splits import cut_short, like_splits
from careo.store.run import Run

_NOISE_TO_ERROR = 0.2

_FIRST_STOP = 5
_RACE_CONFIDENCE = 0.99


def settled(run: Run) -> bool:
    """Whether every model's split noise is small against its standard error."""
    metric, repeats = run.metric(), run.plan.repeats
    ranked, shared = like_splits(run, metric)
    if repeats is None or len(np.unique(repeats[shared])) < 2 or not ranked.any():
        return not ranked.any()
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
