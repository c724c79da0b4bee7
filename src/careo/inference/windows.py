"""How the models fare from one window of time to the next."""

from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Floats
from careo.core.metrics import BuiltInMetric, Sample
from careo.inference.evidence_kinds import Evidence

_TIE = 1e-9


@dataclass(frozen=True)
class Windows:
    count: int
    wins: dict[str, int]
    """The windows in which each model is best alone, most first. A model that is identical to a better one has none."""
    rival: str
    """The runner-up."""
    ahead_of_rival: int
    """In how many windows the leader is."""
    drift: int
    """1 if the leader is shown to gain on that rival over time, -1 if to lose ground, else 0."""


def windows_of(found: Evidence) -> Windows | None:
    """None without time order, two distinct models, or a score for each window."""
    found = found.on_common_splits
    if "time" not in found.method or found.reason:
        return None
    distinct = [b for b in range(len(found.names)) if not any(found.identical(a, b) for a in range(b))]
    losses = found.metric.sign * _window_scores(found)[:, distinct]
    losses = losses[np.isfinite(losses).all(axis=1)]
    if min(losses.shape) < 2:
        return None
    slack = _TIE * np.abs(losses)
    is_best = losses - slack <= losses.min(axis=1, keepdims=True)
    wins = is_best[is_best.sum(axis=1) == 1].sum(axis=0)
    return Windows(
        count=len(losses),
        wins={found.names[distinct[i]]: int(wins[i]) for i in np.argsort(-wins, kind="stable") if wins[i]},
        rival=found.names[distinct[1]],
        ahead_of_rival=int(np.count_nonzero(losses[:, 0] < losses[:, 1] - slack[:, 1])),
        drift=found.metric.sign * found.drift(distinct[1], 0),
    )


def _window_scores(found: Evidence) -> Floats:
    run, metric, plan = found.run, found.metric, found.run.plan
    if run.pools(metric) is None:
        return found.scores
    scores = np.full(found.scores.shape, np.nan)
    if isinstance(metric, BuiltInMetric):
        # One window's R² says little, but it still puts the models in order.
        for column, name in enumerate(found.names):
            predictions = run.predictions(name)
            for i, split in enumerate(plan.splits):
                sample = Sample(run.target, split.test, np.ones(len(split.test)))
                scores[i, column] = metric.score(sample, predictions.at(slice(*plan.offsets[i : i + 2])))
    return scores
