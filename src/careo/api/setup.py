"""From a comparison's arguments to what will be run."""

from collections.abc import Iterable
from typing import Any

from careo.core.dataset import Dataset
from careo.core.metrics import BUILT_IN, Metric, resolve_metrics
from careo.execution.experiment import Experiment, Workers
from careo.lineup.candidates import make_candidates
from careo.planning.plans import make_plan


def make_experiment(
    models: Any,
    data: Dataset,
    *,
    cv: Any,
    metrics: str | Metric | Iterable[str | Metric] | None,
    gap: int | None,
    scale: bool,
    seed: int,
    workers: Workers,
) -> Experiment:
    candidates, target = make_candidates(models, data, scale=scale), data.target
    chosen = resolve_metrics(metrics, target)
    plan = make_plan(cv, data, seed=seed, gap=gap, metrics=chosen)
    if not metrics and target.is_imbalanced:
        # Error hardly tells such models apart. The second ranking needs what the fits give, so it is asked for now.
        ranks = BUILT_IN["auc"].is_defined_on(target, plan).any()
        chosen = (*chosen, BUILT_IN["auc" if ranks else "balanced_accuracy"])
    return Experiment(data, candidates, plan, chosen, seed, workers=workers)
