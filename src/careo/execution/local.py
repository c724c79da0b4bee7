"""Running tasks on this machine: batched engines in threads, fits in processes once that pays."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from joblib import Parallel, delayed

from careo.engines.threads import one_native_thread
from careo.execution.worker import Done, Job, Task, Worker

# Each worker process must import scikit-learn before its first fit.
_SECONDS_TO_START_A_POOL = 1.5
# Below this many cells, starting threads and passing the GIL cost more than they gain.
_CELLS_WORTH_THREADS = 100_000


class LocalExecutor:
    def __init__(self, job: Job, cores: int) -> None:
        self._worker, self._cores = Worker(job), cores
        self._seconds = 0.0

    def run(self, tasks: list[Task]) -> Iterator[Done]:
        with one_native_thread():
            yield from self._in_threads([task for task in tasks if task.family.engine.batched])
            yield from self._fits(deque(task for task in tasks if not task.family.engine.batched))

    def _in_threads(self, tasks: list[Task]) -> Iterator[Done]:
        matrix = self._worker.job.data.matrix
        if self._cores == 1 or len(tasks) < 2 or matrix is None or matrix.size < _CELLS_WORTH_THREADS:
            yield from map(self._worker.run, tasks)
            return
        for family in dict.fromkeys(task.family for task in tasks):
            self._worker.prepare(family)
        pool = ThreadPoolExecutor(self._cores)
        try:
            yield from pool.map(self._worker.run, tasks)
        finally:
            pool.shutdown(cancel_futures=True)

    def _fits(self, tasks: deque[Task]) -> Iterator[Done]:
        finished, spent = 0, 0.0
        while tasks and not (finished and self._pool_pays(spent / finished * len(tasks))):
            started = time.perf_counter()
            done = self._worker.run(tasks.popleft())
            finished, spent = finished + 1, spent + time.perf_counter() - started
            yield done
        self._seconds += spent
        if tasks:
            pool = Parallel(self._cores, return_as="generator_unordered")
            yield from pool(delayed(_run_in_process)(self._worker.job, task) for task in tasks)

    def _pool_pays(self, seconds_left: float) -> bool:
        return (self._seconds + seconds_left) * (1 - 1 / self._cores) > _SECONDS_TO_START_A_POOL


def _run_in_process(job: Job, task: Task) -> Done:
    with one_native_thread():
        return Worker(job).run(task)
