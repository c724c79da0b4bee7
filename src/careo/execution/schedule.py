"""From an experiment to a run: the one fitting loop."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from joblib import cpu_count

from careo.core.plain import Note
from careo.core.predictions import Need
from careo.core.splits import HOLDOUT
from careo.engines.protocol import Request
from careo.engines.registry import Family, find_families
from careo.execution.experiment import Experiment, Workers
from careo.execution.forecast import Forecast
from careo.execution.local import LocalExecutor
from careo.execution.pending import PendingFits
from careo.execution.worker import Done, Job
from careo.render.progress import Bar, Progress
from careo.store.memory import MemoryStore
from careo.store.origin import Origin, library_versions
from careo.store.pieces import Store
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.cluster import ClusterExecutor
MOST_PROBABILITIES_KEPT = 25_000_000
"""Unasked: over all classes, models and test rows of the planned splits."""


@dataclass(frozen=True)
class Steering:
    """Lets the scores so far decide which models go on, never the clock or the workers."""

    stops: tuple[int, ...]
    """Increasing numbers of splits, short of all, after which to ask."""
    continuing: Callable[[Run], Collection[str]]
    """Given the run so far, the models that need more splits. None of them ends the run."""


def execute(
    experiment: Experiment,
    *,
    store: Store | None = None,
    steering: Steering | None = None,
    bar: Bar | None = None,
    on_interrupt: Callable[[Run], None] | None = None,
) -> Run:
    """Fits whatever the store lacks.

    A caller with several runs may bring one `bar` for them all. After Ctrl-C, `on_interrupt` gets the run so far.
    """
    data, plan, candidates, workers = experiment.data, experiment.plan, experiment.candidates, experiment.workers
    needs = frozenset(metric.needs for metric in experiment.metrics)
    if data.target.costs is not None:
        needs |= {"probability"}  # To take the cheapest decision.
    extras = _extras(experiment) - needs
    request = Request(
        needs | extras,
        experiment.seed,
        len(plan),
        float(np.median(plan.train_sizes)) / data.n_rows,
        count_cores(workers.n_jobs),
        extras=extras,
        has_timeout=workers.timeout is not None,
    )
    estimators = [candidate.estimator for candidate in candidates]
    families = find_families(estimators, data, request, share=workers.engine == "auto")
    models = tuple(candidate.info() for candidate in candidates)
    origin = Origin(seed=experiment.seed, versions=library_versions())
    run = Run(data.target, plan, experiment.metrics, models, store or MemoryStore(), data.notes, origin)

    start = HOLDOUT if plan.holdout else 0
    with ExitStack() as stack:
        stack.enter_context(_telling_of_compilation(workers.progress))
        stack.enter_context(_handing_over_if_interrupted(run, on_interrupt))
        own_bar = bar or stack.enter_context(workers.progress.bar((len(plan) - start) * len(models)))
        forecast = Forecast(experiment, own_bar, request.threads, only_counts=bar is not None)
        pending = PendingFits(experiment, run.store, forecast)
        job = Job(data, candidates, experiment.metrics, request)
        executor = stack.enter_context(closing(_executor(job, workers, pending.finish)))
        for stop in (*(steering.stops if steering else ()), len(plan)):
            going_on = [run.names[member] for family in families for member in family.members]
            forecast.expect(going_on, stop - start, may_go_on=stop < len(plan))
            executor.run(pending.tasks(families, range(start, stop)))
            while refits := pending.refits():
                executor.run(refits)
            run, start = replace(run, plan=plan.take(range(stop))), stop
            if steering and stop < len(plan):
                families = _narrowed(families, {run.index(name) for name in steering.continuing(run)})
                if not families:
                    break
    return run


@contextmanager
def _handing_over_if_interrupted(run: Run, take: Callable[[Run], None] | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if take and (so_far := replace(run).so_far()):
            take(so_far)
        raise


@contextmanager
def _telling_of_compilation(progress: Progress) -> Iterator[None]:
    """Numba compiles a kernel when it is first called, unless an earlier process has left it on disk."""
    if "careo.models.estimators.compiled" not in sys.modules:
        yield
        return
    from careo.models.estimators.compiled import on_first_compilation

    with on_first_compilation(lambda: progress.tell(Note("running.compiling"))):
        yield


def _extras(experiment: Experiment) -> frozenset[Need]:
    n_classes, n_predictions = experiment.data.target.n_classes, int(experiment.plan.offsets[-1])
    size = n_classes * n_predictions * len(experiment.candidates)
    return frozenset(["score"] if experiment.keeps_probabilities and 0 < size <= MOST_PROBABILITIES_KEPT else [])


def _executor(job: Job, workers: Workers, deliver: Callable[[Done], None]) -> "LocalExecutor | ClusterExecutor":
    # Findings and added models may be asked for after the client that ran the comparison was closed.
    if workers.executor is None or workers.executor.status == "closed":
        return LocalExecutor(job, workers, deliver)
    from careo.execution.cluster import ClusterExecutor

    return ClusterExecutor(job, workers.executor, workers.timeout, deliver)


@cache
def count_cores(n_jobs: int | None) -> int:
    """As in scikit-learn: -1 is all that this process may use, -2 all but one."""
    wanted = int(n_jobs or 1)
    return wanted if wanted > 0 else max(1, cpu_count() + 1 + wanted)


def _narrowed(families: list[Family], continuing: set[int]) -> list[Family]:
    kept = (replace(family, members=tuple(i for i in family.members if i in continuing)) for family in families)
    return [family for family in kept if family.members]
