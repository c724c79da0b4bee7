"""Which models are still worth more splits."""

import numpy as np
from scipy.special import stdtrit

from careo.core.arrays import Bools, Floats
from careo.core.splits import SplitPlan
from careo.inference.like_splits import cut_short, like_splits
from careo.store.run import Run

_FIRST_STOP = 5
_LEVEL = 0.99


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
    beaten = gaps.mean(axis=0) > stdtrit(len(gaps) - 1, _LEVEL) * error
    beaten[np.argsort(gaps.mean(axis=0), kind="stable")[:2]] = False
    return beaten
