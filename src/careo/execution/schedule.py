"""From an experiment to a run: the one fitting loop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from careo.core.splits import HOLDOUT
from careo.engines.block import Block
from careo.engines.protocol import Request
from careo.engines.refit import Refit
from careo.engines.registry import Family, find_families
from careo.execution.experiment import Experiment
from careo.execution.local import LocalExecutor
from careo.execution.progress import progress_bar
from careo.execution.worker import Job, Task
from careo.store.memory import MemoryStore
from careo.store.pieces import Store
from careo.store.run import Run

# A block's predictions should stay near the size of a core's cache.
_CELLS_IN_A_BLOCK = 250_000


@dataclass(frozen=True)
class Steering:
    """Lets the scores so far decide which models go on, never the clock or the workers."""

    stops: tuple[int, ...]
    """Increasing numbers of splits, short of all, after which to ask."""
    continuing: Callable[[Run], Collection[str]]
    """Given the run so far, the models that need more splits. None of them ends the run."""


def execute(experiment: Experiment, *, store: Store | None = None, steering: Steering | None = None) -> Run:
    data, plan, candidates = experiment.data, experiment.plan, experiment.candidates
    cores = effective_n_jobs(experiment.workers.n_jobs)
    request = Request(
        frozenset(metric.needs for metric in experiment.metrics),
        experiment.seed,
        len(plan),
        float(np.median(plan.train_sizes)) / data.n_rows,
        cores,
    )
    estimators = [candidate.estimator for candidate in candidates]
    families = find_families(estimators, data, request, share=experiment.workers.engine == "auto")
    executor = LocalExecutor(Job(data, candidates, experiment.metrics, request), cores)
    models = tuple(candidate.info() for candidate in candidates)
    run = Run(data.target, plan, experiment.metrics, models, store or MemoryStore(), data.notes)

    start = HOLDOUT if plan.holdout else 0
    with progress_bar(experiment.workers.progress, (len(plan) - start) * len(candidates)) as advance:
        for stop in (*(steering.stops if steering else ()), len(plan)):
            tasks = [task for family in families for task in _tasks(experiment, family, range(start, stop))]
            while tasks:
                tasks.sort(key=lambda task: task.block.numbers[0])
                declined: list[tuple[int, int]] = []
                for done in executor.run(tasks):
                    run.store.write(done.pieces)
                    declined += done.declined
                    advance(sum(len(piece.record.splits) or 1 for piece in done.pieces))
                tasks = [t for i, number in declined for t in _tasks(experiment, Family(Refit, (i,)), [number])]
            run, start = replace(run, plan=plan.take(range(stop))), stop
            if steering and stop < len(plan):
                families = _narrowed(families, {run.index(name) for name in steering.continuing(run)})
                if not families:
                    break
    return run


def _tasks(experiment: Experiment, family: Family, numbers: Sequence[int]) -> Iterator[Task]:
    """Blocks depend on the experiment alone, so that rounding does not depend on the workers."""
    plan, size = experiment.plan, 1
    if family.engine.batched:
        places = int(plan.test_sizes.max() + experiment.with_train * plan.train_sizes.max())
        size = max(1, _CELLS_IN_A_BLOCK // (places * len(family.members)))
    for first in range(0, len(numbers), size):
        own = tuple(numbers[first : first + size])
        yield Task(family, Block(tuple(plan.numbered(number) for number in own), own, experiment.with_train))


def _narrowed(families: list[Family], continuing: set[int]) -> list[Family]:
    kept = (replace(family, members=tuple(i for i in family.members if i in continuing)) for family in families)
    return [family for family in kept if family.members]
