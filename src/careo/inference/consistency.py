"""How much scores and predictions vary from split to split, and what one split alone would have said."""

from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.metrics import BuiltInMetric, Metric
from careo.core.predictions import Predictions
from careo.core.threads import one_native_thread
from careo.inference.evidence import evidence
from careo.inference.evidence_kinds import Evidence
from careo.inference.repeated.out_of_fold import OutOfFold
from careo.store.run import Run

# In a stratified plan a class's count differs between test sets by rounding alone.
_ROUNDING_OF_STRATA = 2


@dataclass(frozen=True)
class Consistency:
    """One model. NaN marks what this run cannot show."""

    name: str
    variance: float
    """Of its score over the splits."""
    variance_from_test_size: float
    """What test sets of this size would give a model that never changed."""
    prediction_change: float
    """For classes, how often two fits disagree on a row that both test. For numbers, the standard deviation."""
    wins: float
    """The share of splits on which it is best; ties are shared."""
    gap_low: float
    gap_high: float
    """The extremes, over the splits, of its score minus the leader's."""


@one_native_thread()
def consistency(run: Run, metric: Metric) -> list[Consistency]:
    """For the ranked models, best first."""
    found = evidence(run, metric).on_common_splits
    like, table = found.run, np.full((6, len(found.names)), np.nan)
    if has_split_scores(found):
        gaps, winners = found.scores - found.scores[:, :1], _winners(found)
        table[0] = found.scores.var(axis=0, ddof=1)
        table[3:] = (winners / winners.sum(axis=1, keepdims=True)).mean(axis=0), gaps.min(axis=0), gaps.max(axis=0)
    if like.has_predictions and found.method != "fixed_test":
        tested = OutOfFold(like, metric)
        cells = _cells(like) if has_split_scores(found) and isinstance(metric, BuiltInMetric) else None
        for model, name in enumerate(found.names):
            predictions = like.predictions(name)
            table[2, model] = _prediction_change(tested, predictions)
            if cells is not None:
                table[1, model] = _variance_from_test_size(tested, predictions, *cells)
    return [Consistency(name, *figures) for name, figures in zip(found.names, table.T.tolist(), strict=True)]


def has_split_scores(found: Evidence) -> bool:
    """Whether each of several test sets is a comparison in its own right."""
    plan = found.run.plan
    several = len(plan) > 1 and found.method != "fixed_test" and bool(found.names)
    return several and int(plan.test_sizes.min()) > 1 and found.run.pools(found.metric) is None


def other_winner(found: Evidence) -> float:
    """The share of splits on which some model does strictly better than the leader."""
    return float(1 - _winners(found)[:, 0].mean())


def shared_lead(found: Evidence) -> float:
    """The share of splits on which the leader is best together with another model."""
    winners = _winners(found)
    return float((winners[:, 0] & winners[:, 1:].any(axis=1)).mean())


def _winners(found: Evidence) -> Bools:
    losses = found.metric.sign * found.scores
    return np.isclose(losses, losses.min(axis=1, keepdims=True), rtol=1e-9, atol=0)


def _cells(run: Run) -> tuple[Ints, Ints | None]:
    """For each prediction: its unit within its split, and its stratum if the test sets keep the class mix."""
    plan, target = run.plan, run.target
    split = plan.split_of_prediction
    if target.groups is not None:
        return np.unique(split * plan.n_rows + target.groups[plan.test_rows], return_inverse=True)[1], None
    if target.classes is None:
        return np.arange(len(split)), None
    y = target.y[plan.test_rows]
    counts = np.bincount(split * target.n_classes + y, minlength=len(plan) * target.n_classes).reshape(len(plan), -1)
    return np.arange(len(split)), y if np.ptp(counts, axis=0).max() <= _ROUNDING_OF_STRATA else None


def _variance_from_test_size(tested: OutOfFold, predictions: Predictions, cells: Ints, strata: Ints | None) -> float:
    """For an error rate e on m of n rows drawn at random, this is e(1 - e)/m · (1 - m/n)."""
    assert isinstance(tested.metric, BuiltInMetric)
    influence: Floats = tested.metric.influence(tested.sample, predictions)
    if strata is not None:
        influence = influence - (np.bincount(strata, influence) / np.maximum(np.bincount(strata), 1))[strata]
    totals, n_splits = np.bincount(cells, influence), len(tested.run.plan)
    return float(totals @ totals * n_splits**2 / (n_splits - 1) * (1 - tested.overlap))


def _prediction_change(tested: OutOfFold, predictions: Predictions) -> float:
    rows, value, target = tested.rows, predictions.value, tested.run.target
    times = np.bincount(rows)
    if times.max() < 2:
        return np.nan
    if target.classes is None:
        deviations = value - (np.bincount(rows, value) / np.maximum(times, 1))[rows]
        return float(np.sqrt(deviations @ deviations / (len(rows) - np.count_nonzero(times))))
    alike = np.unique(rows * target.n_classes + value, return_counts=True)[1]
    return float(1 - alike @ (alike - 1) / (times @ (times - 1)))
