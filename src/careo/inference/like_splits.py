"""Which models are ranked, and on which splits they have scores."""

from collections.abc import Sequence

import numpy as np

from careo.core.arrays import Bools, Ints
from careo.core.errors import LARGEST_SCORE
from careo.core.metrics import Metric
from careo.store.run import Run


def has_score(run: Run, metric: Metric) -> Bools:
    """Splits by models: where there is a score to reason with."""
    return np.abs(run.scores(metric)) < LARGEST_SCORE


def like_splits(run: Run, metric: Metric) -> tuple[Bools, Ints]:
    """Which models are ranked, and the splits that they share."""
    return common_ground(has_score(run, metric) & ~cut_short(run) & ~barred(run), run.names)


def common_ground(scored: Bools, names: Sequence[str]) -> tuple[Bools, Ints]:
    """The same from a splits-by-models table of what has a score.

    A model that would cost the others more than half of their splits is left out instead.
    """
    if scored.all():
        return np.ones(len(names), dtype=bool), np.arange(len(scored))
    counts = scored.sum(axis=0)
    ranked, shared = np.zeros(len(counts), dtype=bool), np.ones(len(scored), dtype=bool)
    for model in sorted(np.flatnonzero(counts).tolist(), key=lambda i: (-counts[i], names[i])):
        if 2 * (shared & scored[:, model]).sum() >= counts.max():
            ranked[model], shared = True, shared & scored[:, model]
    return ranked, np.flatnonzero(shared)


def cut_short(run: Run) -> Bools:
    """The models that were not given splits which others were given, as happens in a race."""
    if run.completed.all() or not run.has_predictions:
        return np.zeros(len(run.names), dtype=bool)
    tried = run.completed.copy()
    for failure in run.incidents("failure"):
        tried[np.isin(run.split_numbers, failure.splits), run.index(failure.model)] = True
    short = tried.sum(axis=0) < tried.any(axis=1).sum()
    # If those that went on have nothing to show, the others are all there is to compare.
    return short if run.completed[:, ~short].any() else np.zeros_like(short)


def barred(run: Run) -> Bools:
    """The models that were fitted beforehand, perhaps on their test rows, unless there are no others."""
    already_fitted = np.array([model.already_fitted for model in run.models])
    return already_fitted if run.completed[:, ~already_fitted].any() else np.zeros_like(already_fitted)
