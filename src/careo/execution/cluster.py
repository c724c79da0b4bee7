"""Running tasks on a Dask cluster, as futures."""

import queue
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from distributed import KilledWorker, get_worker

from careo import __version__
from careo.core.errors import InputError
from careo.core.threads import one_native_thread
from careo.execution.pending import Pace, TaskQueue
from careo.execution.processes.isolation import IsolatedFits
from careo.execution.processes.pickled_job import CannotSend, PickledJob, pack
from careo.execution.worker import Done, Job, Task, Worker, lost

# One runs while the next travels.
_BATCHES_A_THREAD = 2
_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_TO_WAIT_FOR_WORKERS = 300
_MOST_LOSSES_IN_A_ROW = 5


class DaskJob:
    """A job as Dask holds it. What a worker prepares hangs on this object, and so goes when Dask drops the job."""

    def __init__(self, pickled_job: PickledJob, timeout: float | None, version: str) -> None:
        self._pickled_job, self._timeout, self._version = pickled_job, timeout, version
        self._lock, self._held = threading.Lock(), ExitStack()
        self._worker: Worker | None = None
        self._isolation: IsolatedFits | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return DaskJob, (self._pickled_job, self._timeout, self._version)

    def run(self, tasks: list[Task]) -> list[Done]:
        """Fits go to processes of the worker's own: there they can be stopped, and have a random state each."""
        with self._lock:
            worker = self._worker = self._worker or self._open()
            if not tasks[0].family.engine.batched and self._isolation is None:
                self._isolation = IsolatedFits(worker.job, self._pickled_job, self._timeout)
                self._held.callback(self._isolation.close)
        if tasks[0].family.engine.batched:
            with one_native_thread():
                return [worker.run(task) for task in tasks]
        assert self._isolation
        finished: list[Done] = []
        self._isolation.run(tasks, lambda _, done: finished.append(done))
        return finished

    def _open(self) -> Worker:
        if self._version != __version__:
            raise CannotSend(f"they have careo {__version__}, not {self._version}")
        try:
            job = self._pickled_job.unpack()
        except Exception as error:
            raise CannotSend(f"{type(error).__name__}: {error}") from error
        # Held for the whole job, since BLAS has one limit for all of the worker's threads.
        self._held.enter_context(one_native_thread())
        weakref.finalize(self, self._held.close)
        return Worker(replace(job, request=replace(job.request, threads=get_worker().state.nthreads)))


class ClusterExecutor:
    def __init__(self, job: Job, client: Any, timeout: float | None, deliver: Callable[[Done], None]) -> None:
        self._job, self._client, self._timeout, self._deliver = job, client, timeout, deliver
        self._pace = Pace()
        self._sent: Any = None
        self._placeholder_task: Any = None
        self._in_flight: dict[Any, tuple[list[Task], str]] = {}
        self._load: Counter[str] = Counter()
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads: dict[str, int] = {}
        self._next_look, self._losses = 0.0, 0

    def run(self, tasks: list[Task]) -> None:
        batched, fits = ([task for task in tasks if task.family.engine.batched == kind] for kind in (True, False))
        fits.sort(key=lambda task: -self._pace.of(task.family))
        queues = {True: TaskQueue(batched, self._pace), False: TaskQueue(fits, self._pace)}
        try:
            while self._in_flight or any(queues.values()):
                self._find_workers()
                for waiting in queues.values():
                    self._submit(waiting)
                if unfinished := self._collect():
                    queues[unfinished[0].family.engine.batched].put_back(unfinished)
        except CannotSend as error:
            raise InputError(
                f"the models cannot be sent to the Dask workers ({error}). Install the same packages there as here, "
                "and keep locks and open files out of the models."
            ) from error

    def close(self) -> None:
        if self._in_flight and self._client.status == "running":
            self._client.cancel(list(self._in_flight))
        self._in_flight, self._sent, self._placeholder_task = {}, None, None

    def _find_workers(self) -> None:
        """Workers may come and go during a run."""
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_WORKERS
        while time.monotonic() >= self._next_look:
            if self._client.status != "running":
                raise InputError("the connection to the Dask scheduler was lost. Run again: a stored run resumes.")
            self._threads = self._client.nthreads()
            if self._threads:
                self._placeholder_task = None
                self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            elif time.monotonic() < deadline:
                # An adaptive cluster starts a worker only for a task that waits.
                self._placeholder_task = self._placeholder_task or self._client.submit(int, pure=False)
                time.sleep(0.2)
            else:
                raise InputError("the Dask cluster has no workers. Start some with: dask worker ADDRESS")

    def _submit(self, waiting: TaskQueue) -> None:
        total = sum(self._threads.values())
        # The last tasks wait here for whichever thread is free first, not behind a slow one.
        while waiting and len(self._in_flight) < total * (_BATCHES_A_THREAD if len(waiting) >= total else 1):
            if self._sent is None:
                # In a list of one, so that Dask sends it whole. Workers fetch it from each other, once each.
                dask_job = DaskJob(pack(self._job), self._timeout, __version__)
                (self._sent,) = self._client.scatter([dask_job], hash=False)
            # Left to itself, Dask would pile the tasks on the workers that have the data already.
            address = min(self._threads, key=lambda each: self._load[each] / self._threads[each])
            batch = waiting.take(total)
            future = self._client.submit(
                _run_batch, self._sent, _Batch(batch), pure=False, workers=[address], allow_other_workers=True
            )
            self._in_flight[future] = batch, address
            self._load[address] += 1
            future.add_done_callback(self._finished.put)

    def _collect(self) -> list[Task]:
        """Waits a while for a batch to end. Returns its tasks if they must be run again."""
        try:
            future = self._finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except queue.Empty:
            return []
        batch, address = self._in_flight.pop(future)
        self._load[address] -= 1
        try:
            outcomes = future.result()
        except KilledWorker:
            outcomes = [lost(self._job, task, "Crash: Dask's workers kept dying during this fit") for task in batch]
        except CancelledError:
            self._replace_lost_job()
            return batch
        self._losses = 0
        for task, done in zip(batch, outcomes, strict=True):
            self._pace.note(task, done)
            self._deliver(done)
        return []

    def _replace_lost_job(self) -> None:
        """Dask reruns a dead worker's tasks, but cancels them all if it had the only copy of the data."""
        self._next_look = 0.0
        if self._sent is not None and self._sent.status != "finished":
            self._sent, self._losses = None, self._losses + 1
        if self._losses > _MOST_LOSSES_IN_A_ROW:
            raise InputError("Dask's workers keep dying before any work is done. Give them more memory.")


class _Batch:
    """Dask looks through lists and dataclasses for its own objects, which is slow. It does not open this."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks


def _run_batch(dask_job: DaskJob, batch: _Batch) -> list[Done]:
    return dask_job.run(batch.tasks)
