"""Running a job's fits in worker processes, so that a crash or a hang costs one fit."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from careo.execution.child import Surroundings
from careo.execution.parcel import CannotSend, Parcel, SharedParcel
from careo.execution.pool import POOL, Lost, Process
from careo.execution.watchdog import Watchdog
from careo.execution.worker import Done, Job, Task, lost


class Isolation:
    """The processes that hold one job. Each thread that calls `run` has one to itself meanwhile."""

    def __init__(self, job: Job, parcel: Parcel, timeout: float | None) -> None:
        self._job, self._surroundings, self._shared = job, Surroundings(), SharedParcel(parcel)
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
                process.send((self._surroundings, self._shared.ticket))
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
