"""Running tasks on this machine: batched engines in threads, fits in worker processes once that pays."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from careo.core.candidate import KNOWN_LIBRARIES
from careo.core.errors import InputError
from careo.core.threads import ThreadGroup, one_native_thread
from careo.engines.registry import Family
from careo.execution.experiment import Workers
from careo.execution.own_code import modules_behind, package_of
from careo.execution.pending import Pace, TaskQueue
from careo.execution.processes.isolation import IsolatedFits
from careo.execution.processes.pickled_job import CannotSend, can_travel, pack
from careo.execution.processes.pool import POOL
from careo.execution.worker import Done, Job, Task, Worker

# What importing scikit-learn costs. Fits go on here meanwhile, so only an idle core pays it.
_SECONDS_TO_START_A_POOL = 1.5
# Until then the pace is mostly that of first calls, which load code.
_SECONDS_TO_KNOW_THE_PACE = 0.25
# Less work than this is done sooner here than by sending it to workers that are running already.
_SECONDS_TO_HAND_OVER = 0.1
_SECONDS_BETWEEN_LOOKS = 0.01
# Below this many cells, starting threads and passing the GIL cost more than they gain.
_CELLS_WORTH_THREADS = 400_000
_CELLS_WORTH_THREADS_IN_A_FIT = 50_000
# Each thread holds a block, so on a large table more cores would mostly cost memory.
_CELLS_IN_FLIGHT = 50_000_000
# Above these sizes even a library's fit may be killed for memory: any fit, and one that squares the rows.
_CELLS_SAFE_HERE = 10_000_000
_ROWS_SAFE_TO_SQUARE = 5_000
_SQUARING = ("sklearn.gaussian_process", "sklearn.kernel_ridge", "sklearn.manifold", "sklearn.semi_supervised")


class LocalExecutor:
    def __init__(self, job: Job, workers: Workers, deliver: Callable[[Done], None]) -> None:
        self._job, self._workers, self._cores = job, workers, job.request.threads
        self._worker, self._pace = Worker(job), Pace()
        self._deliver, self._lock = deliver, threading.Lock()
        self._isolation: IsolatedFits | None = None
        self._stays_here = workers.n_jobs in (1, None) and workers.timeout is None
        self._risky: dict[Family, bool] = {}
        self._is_closed = False

    def run(self, tasks: list[Task]) -> None:
        fits = [task for task in tasks if not task.family.engine.batched]
        # Longest first, so that no core waits long for the last one. The order is kept until the pace is known.
        fits.sort(key=lambda task: -self._pace.of(task.family))
        if (last := len(fits) % self._cores) and self._cells >= _CELLS_WORTH_THREADS_IN_A_FIT:
            fits[-last:] = [replace(task, threads=self._cores // last) for task in fits[-last:]]
        for family in {task.family for task in fits} - self._risky.keys():
            self._risky[family] = self._is_risky(family)
        batched = [task for task in tasks if task.family.engine.batched]
        batched_first, batched_last = self._enough_to_time(batched) if fits else (batched, [])
        with one_native_thread():
            self._in_threads(batched_first)
            risky = TaskQueue((task for task in fits if self._risky[task.family] and self._travels(task)), self._pace)
            safe = TaskQueue((task for task in fits if not self._risky[task.family]), self._pace)
            if not self._stays_here and (risky or (self._cores > 1 and len(safe) > 1)):
                self._with_processes(risky, safe)
            self._here(safe)
            self._here(risky)
            self._here(TaskQueue((t for t in fits if self._risky[t.family] and not self._travels(t)), self._pace))
            self._in_threads(batched_last)

    def _enough_to_time(self, tasks: list[Task]) -> tuple[list[Task], list[Task]]:
        """Each family's first few tasks, and the rest. The time left is known only once every model has started."""
        counts = Counter[Family]()
        first, rest = list[Task](), list[Task]()
        for task in tasks:
            counts[task.family] += 1
            (first if counts[task.family] <= self._cores else rest).append(task)
        return first, rest

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._isolation:
            self._isolation.close()

    def _finish(self, task: Task, done: Done) -> None:
        with self._lock:
            if not self._is_closed:
                self._pace.note(task, done)
                self._deliver(done)

    def _here(self, waiting: TaskQueue, until: Callable[[], bool] = lambda: False) -> None:
        while not until() and (taken := waiting.take()):
            self._finish(taken[0], self._worker.run(taken[0]))

    def _in_threads(self, tasks: list[Task]) -> None:
        waiting, count = TaskQueue(tasks, self._pace), min(self._cores, len(tasks))
        count = min(count, max(2, _CELLS_IN_FLIGHT // max([1, *(task.cells for task in tasks)])))
        if count < 2 or sum(task.cells for task in tasks) < _CELLS_WORTH_THREADS:
            self._here(waiting)
            return
        # One family at a time, since each may use all cores to prepare.
        for family in dict.fromkeys(task.family for task in tasks):
            self._worker.prepare(family)

        def work() -> None:
            with one_native_thread():  # OpenMP keeps its limit for each thread.
                self._here(waiting, until=lambda: threads.has_failed)

        # A task may take many seconds. One that ends after Ctrl-C finds the executor closed.
        with ThreadGroup(waits_after_interrupt=False) as threads:
            for _ in range(count - 1):
                threads.start(work)
            work()

    def _with_processes(self, risky: TaskQueue, safe: TaskQueue) -> None:
        """Safe fits start here at once. Processes take over when they are ready, if they are worth starting."""
        started, handed_over, done_here = time.perf_counter(), threading.Event(), threading.Event()
        free_cores = threading.Semaphore(self._cores - 1)

        def start_processes() -> None:
            while not (self._pool_pays(risky, safe, time.perf_counter() - started) and POOL.warm_up()):
                if threads.has_failed or (not risky and not safe):
                    return
                (time.sleep if risky else done_here.wait)(_SECONDS_BETWEEN_LOOKS)
            if self._isolation is None:
                self._isolation = IsolatedFits(self._job, pack(self._job, self._unpicklable), self._workers.timeout)
            self._isolation.reserve(1)
            handed_over.set()
            for _ in range(min(self._cores, len(risky) + len(safe))):
                threads.start(feed_a_process)

        def feed_a_process() -> None:
            assert self._isolation
            with free_cores:
                while not threads.has_failed and (batch := risky.take(self._cores) or safe.take(self._cores)):
                    self._isolation.run(batch, self._finish)

        def try_processes() -> None:
            try:
                start_processes()
            except (CannotSend, OSError) as error:
                if self._workers.timeout is not None:
                    raise InputError(
                        f"a timeout needs fits in other processes, but the models cannot be sent there ({error}). "
                        "Keep locks and open files out of them, or leave out the timeout."
                    ) from error
                self._stays_here = True

        with ThreadGroup(on_failure=lambda: self._isolation.abort() if self._isolation else None) as threads:
            threads.start(try_processes)
            try:
                if not self._isolation:
                    self._here(safe, until=lambda: handed_over.is_set() or threads.has_failed)
            finally:
                POOL.seconds_without += time.perf_counter() - started
                done_here.set()
                free_cores.release()

    def _pool_pays(self, risky: TaskQueue, safe: TaskQueue, elapsed: float) -> bool:
        if risky or self._isolation:
            return True
        if POOL.is_started:
            # Each process would prepare the shared work again, and on one thread.
            return safe.seconds(elapsed) > _SECONDS_TO_HAND_OVER + 4 * self._worker.seconds_preparing
        spent = POOL.seconds_without + elapsed
        return spent > _SECONDS_TO_KNOW_THE_PACE and spent + safe.seconds(elapsed) > _SECONDS_TO_START_A_POOL

    def _is_risky(self, family: Family) -> bool:
        """Whether the family's fits could take this process down, or may have to be stopped."""
        if self._stays_here:
            return False
        if self._workers.timeout is not None or self._cells > _CELLS_SAFE_HERE:
            return True
        modules = modules_behind([self._job.candidates[i].estimator for i in family.members])
        if modules is None or {*map(package_of, modules)} - KNOWN_LIBRARIES - sys.stdlib_module_names:
            return True
        return self._job.data.n_rows > _ROWS_SAFE_TO_SQUARE and any(name.startswith(_SQUARING) for name in modules)

    def _travels(self, task: Task) -> bool:
        return self._unpicklable.isdisjoint(task.family.members)

    @cached_property
    def _unpicklable(self) -> set[int]:
        """The candidates that cannot be pickled. With a timeout none may stay, and packing says why."""
        if self._workers.timeout is not None:
            return set()
        estimators = [candidate.estimator for candidate in self._job.candidates]
        return set() if can_travel(estimators) else {i for i, each in enumerate(estimators) if not can_travel(each)}

    @property
    def _cells(self) -> int:
        X = self._job.data.X
        return X.nnz if hasattr(X, "tocsr") else self._job.data.n_rows * getattr(X, "shape", (0, 1))[-1]
