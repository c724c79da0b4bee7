"""The models of a run, ranked."""

from dataclasses import dataclass

import numpy as np

from careo.core.metrics import Metric
from careo.inference.corrected_t import corrected_t
from careo.inference.difference import Difference, difference
from careo.inference.like_splits import like_splits
from careo.store.run import Run


@dataclass(frozen=True)
class Standing:
    """One row of the summary. NaN marks what is not known."""

    name: str
    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan
    sd: float = np.nan
    train: float = np.nan
    best: bool = False
    engine: str = ""
    holdout: float = np.nan
    holdout_train: float = np.nan
    holdout_percentile: float = np.nan


def standings(run: Run, metric: Metric) -> list[Standing]:
    """Best first; models without a score come last."""
    ranked, shared = like_splits(run, metric)
    like = run.on_splits(shared)
    scores, train = like.scores(metric), like.scores(metric, "train")
    order = sorted(np.flatnonzero(ranked), key=lambda i: (metric.sign * scores[:, i].mean(), run.names[i]))
    rows = []
    for i in order:
        name, own = run.names[i], scores[:, i]
        low, high, _ = corrected_t(own, like.plan)
        best = difference(like, name, run.names[order[0]], metric).outcome != "worse"
        given = [np.nan] * 3
        if run.holdout:
            score = run.holdout.scores(metric)[0, i]
            percentile = 50 * (1 + np.sign(metric.sign * (score - own)).mean())
            given = [score, run.holdout.scores(metric, "train")[0, i], percentile]
        sd = own.std(ddof=1) if len(own) > 1 else np.nan
        rows.append(Standing(name, own.mean(), low, high, sd, train[:, i].mean(), best, run.engine(name), *given))
    return rows + [Standing(run.names[i], engine=run.engine(run.names[i])) for i in np.flatnonzero(~ranked)]


def against_leader(run: Run, metric: Metric) -> list[Difference]:
    """Each other ranked model minus the leader."""
    names = [row.name for row in standings(run, metric) if np.isfinite(row.mean)]
    return [difference(run, name, names[0], metric) for name in names[1:]]
