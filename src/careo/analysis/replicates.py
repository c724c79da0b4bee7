"""Many training sets as one data set with one split each, so that engines can fit them in batches."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from careo.analysis.runner import Runner
from careo.core.seeding import split_seed
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.store.run import Run

_CELLS_IN_A_BATCH = 4_000_000
_LARGEST_BATCH = 500


def batches(replicates: int, cells_each: int) -> Iterator[range]:
    """Sizes depend on the data alone: fits are seeded by batch, and workers must not change a result."""
    size = min(max(2, _CELLS_IN_A_BATCH // cells_each), _LARGEST_BATCH)
    return (range(first, min(first + size, replicates)) for first in range(0, replicates, size))


def run_stacked(runner: Runner, batch: range, X: Any, target: Target, n_points: int, **changes: Any) -> Run:
    """The first `n_points` rows are predicted by every fit. The training sets follow, all of one size."""
    rows = np.arange(target.n_rows, dtype=np.int32)
    points, training_sets = rows[:n_points], rows[n_points:].reshape(len(batch), -1)
    return runner.run(
        data=replace(runner.experiment.data, X=X, target=target, n_holdout=0),
        plan=SplitPlan(tuple(Split(target.n_rows, points, train) for train in training_sets)),
        # Split numbers start again in each batch, and with them the seeds of the fits would.
        seed=split_seed(runner.experiment.seed, batch.start),
        **changes,
    )
