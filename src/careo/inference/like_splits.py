"""Models are compared only on splits that all of them completed."""

import numpy as np

from careo.core.arrays import Bools, Ints
from careo.core.metrics import Metric
from careo.store.run import Run


def like_splits(run: Run, metric: Metric) -> tuple[Bools, Ints]:
    """Which models are ranked, and the splits that they share.

    A model that would cost the others more than half of their splits is left out instead.
    """
    scored = np.isfinite(run.scores(metric))
    counts = scored.sum(axis=0)
    ranked, shared = np.zeros(len(counts), dtype=bool), np.ones(len(scored), dtype=bool)
    for model in sorted(np.flatnonzero(counts), key=lambda i: (-counts[i], run.names[i])):
        if 2 * (shared & scored[:, model]).sum() >= counts.max():
            ranked[model], shared = True, shared & scored[:, model]
    return ranked, np.flatnonzero(shared)
