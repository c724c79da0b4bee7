"""Running a job's fits in worker processes, so that a crash or a hang costs one fit."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from careo.engines.registry import Family
from careo.execution.processes.child import ProcessSettings
from careo.execution.processes.pickled_job import CannotSend, PickledJob, SharedJob
from careo.execution.processes.pool import POOL, Lost, Process
from careo.execution.worker import Done, Job, Task, lost

# With no timeout, a fit hangs if it has taken this long, and this many times the same model's slowest other fit.
_SECONDS_BEFORE_A_HANG = 300.0
_TIMES_THE_SLOWEST = 100
_FITS_TO_KNOW_THE_SLOWEST = 2
_SECONDS_BETWEEN_LOOKS = 0.05


class Watchdog:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._running: dict[Process, tuple[Family, float]] = {}
        self._causes: dict[Process, str] = {}
        self._slowest: dict[Family, tuple[float, int]] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def begin(self, process: Process, family: Family) -> None:
        with self._lock:
            self._running[process] = family, time.monotonic()

    def end(self, process: Process, *, completed: bool) -> str | None:
        """Why the process was ended, if it was for taking too long."""
        with self._lock:
            if (running := self._running.pop(process, None)) and completed:
                family, began = running
                slowest, count = self._slowest.get(family, (0.0, 0))
                self._slowest[family] = max(slowest, time.monotonic() - began), count + 1
            return self._causes.pop(process, None)

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock:
                for process, (family, began) in list(self._running.items()):
                    if time.monotonic() - began > self._limit(family):
                        del self._running[process]
                        self._causes[process] = self._cause()
                        process.end()

    def _limit(self, family: Family) -> float:
        if self._timeout is not None:
            return self._timeout
        slowest, count = self._slowest.get(family, (0.0, 0))
        if count < _FITS_TO_KNOW_THE_SLOWEST:
            return math.inf
        return max(_SECONDS_BEFORE_A_HANG, _TIMES_THE_SLOWEST * slowest)

    def _cause(self) -> str:
        if self._timeout is not None:
            return f"Timeout: the fit was stopped after {self._timeout:g} s"
        return (
            f"Timeout: the fit seemed to hang, and was stopped after {_TIMES_THE_SLOWEST} times as long as the "
            "model's other fits. Set a timeout to allow more"
        )


class IsolatedFits:
    """The processes that hold one job. Each thread that calls `run` has one to itself meanwhile."""

    def __init__(self, job: Job, pickled_job: PickledJob, timeout: float | None) -> None:
        self._job, self._settings, self._shared = job, ProcessSettings(), SharedJob(pickled_job)
        self._watchdog = Watchdog(timeout)
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._aborted = False

    def reserve(self, count: int) -> None:
        """Has the job loaded by so many processes. Raises CannotSend if they cannot load it."""
        while len(self._idle) + len(self._busy) < count and not self._aborted:
            self._idle.append(self._loaded())

    def run(self, tasks: Sequence[Task], deliver: Callable[[Task, Done], None]) -> None:
        while tasks and not self._aborted:
            try:
                process = self._idle.pop()
            except IndexError:
                process = self._loaded()
            self._busy.add(process)
            try:
                tasks = self._run_until_lost(process, tasks, deliver)
            except BaseException:
                process.end()
                raise
            finally:
                self._busy.discard(process)
                if process.was_ended:
                    process.close()
                else:
                    self._idle.append(process)

    def abort(self) -> None:
        """Ends the fits in flight, without counting them as failures."""
        self._aborted = True
        for process in self._busy.copy():
            process.end()

    def close(self) -> None:
        self.abort()
        self._watchdog.close()
        while self._idle:
            process, reusable = self._idle.pop(), False
            with suppress(Lost):
                process.send(None)
                reusable = process.receive()
            if reusable:
                POOL.give_back(process)
            else:
                process.close()
        self._shared.close()

    def _loaded(self) -> Process:
        problem = ""
        # A warm process may have died while it waited, or hold a library in a state that this job cannot use.
        for source in (POOL.borrow, POOL.new_process):
            process = None
            try:
                process = source()
                process.send((self._settings, self._shared.handle))
                if not (problem := process.receive()):
                    return process
            except Lost as error:
                problem = str(error)
            if process:
                process.close()
        raise CannotSend(problem)

    def _run_until_lost(
        self, process: Process, tasks: Sequence[Task], deliver: Callable[[Task, Done], None]
    ) -> Sequence[Task]:
        """Returns the tasks that the process did not reach."""
        if self._aborted:
            return ()
        try:
            process.send(tasks)
        except Lost:
            return tasks
        for finished, task in enumerate(tasks, 1):
            self._watchdog.begin(process, task.family)
            try:
                outcome = process.receive()
            except Lost as error:
                if self._aborted:
                    return ()
                outcome = lost(self._job, task, self._watchdog.end(process, completed=False) or f"Crash: {error}")
            if isinstance(outcome, BaseException):
                raise outcome
            self._watchdog.end(process, completed=any(piece.record.splits for piece in outcome.pieces))
            deliver(task, outcome)
            if process.was_ended:
                return tasks[finished:]
        return ()
