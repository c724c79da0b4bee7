"""What a run shows about its models, by the method that its splits call for."""

from collections.abc import Sequence

import numpy as np

from careo.core.metrics import BuiltInMetric, Metric
from careo.core.plain import plain
from careo.core.threads import one_native_thread
from careo.inference.evidence_kinds import Evidence, FromPredictions, FromScores, OnFixedTest, UnevenSplits, Withheld
from careo.inference.fixed.intervals import is_fixed
from careo.inference.like_splits import barred, has_score, like_splits
from careo.inference.units import dependence_of
from careo.store.run import Run


def evidence(run: Run, metric: Metric) -> Evidence:
    """For the run's ranked models. Worked out once."""
    return run.remembered(("evidence", metric), lambda same: _of_ranked_models(same, metric))


def _of_ranked_models(run: Run, metric: Metric) -> Evidence:
    scored = has_score(run, metric)
    if is_fixed(run):
        ranked = scored.any(axis=0) & ~barred(run)
        return weigh(run, metric, [run.names[i] for i in np.flatnonzero(ranked)])
    ranked, shared = like_splits(run, metric)
    names, used = [run.names[i] for i in np.flatnonzero(ranked)], np.flatnonzero(scored[:, ranked].any(axis=1))
    if not names or len(used) == len(shared):
        return weigh(run.on_splits(shared), metric, names)

    def on_their_splits(some: list[str]) -> Evidence:
        return weigh(shared_splits(run, metric, some) or run, metric, some)

    return UnevenSplits(run.on_splits(used), metric, names, on_their_splits)


def evidence_on(run: Run, metric: Metric, names: Sequence[str]) -> Evidence | None:
    """From every split that these models share, if there is any."""
    found = evidence(run, metric)
    if set(names) <= set(found.names):
        return found.on_splits_of(names) if isinstance(found, UnevenSplits) else found
    shared = shared_splits(run, metric, names)
    return None if shared is None else weigh(shared, metric, list(dict.fromkeys(names)))


def shared_splits(run: Run, metric: Metric, names: Sequence[str]) -> Run | None:
    scored = has_score(run, metric)[:, [run.index(name) for name in names]].all(axis=1)
    return run.on_splits(np.flatnonzero(scored)) if scored.any() else None


@one_native_thread()
def weigh(run: Run, metric: Metric, names: Sequence[str]) -> Evidence:
    if not names:
        return Withheld(run, metric, names, "rows", "too_few")
    if not run.has_predictions:
        if len(run.plan) == 1:
            return Withheld(run, metric, names, "corrected_t", "no_variance")
        return FromScores(run, metric, names)
    fixed = is_fixed(run)
    if fixed and run.target.groups is None and run.target.time is None:
        return OnFixedTest(run, metric, names)
    dependence = dependence_of(run.target, run.plan)
    if fixed:
        if dependence.reason in ("cuts_groups", "trains_on_future"):
            return Withheld(run, metric, names, dependence.kind, dependence.reason)
        return OnFixedTest(run, metric, names)
    if dependence.reason:
        return Withheld(run, metric, names, dependence.kind, dependence.reason)
    found = FromPredictions(run, metric, names, dependence)
    if not np.isfinite(found.spread.by_units).any():
        return Withheld(run, metric, names, dependence.kind, "no_variance")
    return found


def keep_evidence(run: Run) -> None:
    """A stored run does not keep the functions of a user's metrics, so it keeps what they showed."""
    kept = {}
    for metric in run.metrics:
        found = None if isinstance(metric, BuiltInMetric) else evidence(run, metric)
        if isinstance(found, OnFixedTest):
            found.fixed.keep()
        parts = found.of_all_pairs() if isinstance(found, UnevenSplits) else [found]
        spreads = [
            {"names": each.names, "splits": len(each.scores), "spread": plain(each.spread)}
            for each in parts
            if isinstance(each, FromPredictions)
        ]
        if spreads:
            kept[metric.name] = spreads[0] | {"others": spreads[1:]}
    if kept:
        run.store.attach("spreads", kept)
