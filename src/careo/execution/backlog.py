"""Tasks that wait for a worker, handed out in batches that are worth a message."""

import threading
from collections import Counter, deque
from collections.abc import Iterable

from careo.engines.registry import Family
from careo.execution.worker import Done, Task

_SECONDS_IN_A_BATCH = 0.05


class Pace:
    """How long each family's tasks have taken. It decides where and when tasks run, never what they are."""

    def __init__(self) -> None:
        self._totals: dict[Family, tuple[float, int]] = {}

    def note(self, task: Task, done: Done) -> None:
        seconds, count = self._totals.get(task.family, (0.0, 0))
        self._totals[task.family] = seconds + done.seconds, count + 1

    def of(self, family: Family, unknown: float = float("inf")) -> float:
        seconds, count = self._totals.get(family, (unknown, 1))
        return seconds / count


class Backlog:
    def __init__(self, tasks: Iterable[Task], pace: Pace) -> None:
        self._tasks, self._pace, self._lock = deque(tasks), pace, threading.Lock()
        self._waiting = Counter(task.family for task in self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)

    def seconds(self, unknown: float) -> float:
        """An estimate for all that waits, given one for tasks of a family that has not run yet."""
        return sum(count * self._pace.of(family, unknown) for family, count in self._waiting.items())

    def take(self, among: int | None = None) -> list[Task]:
        """One task, or a batch where so many workers share the backlog. Batches shrink towards its end."""
        with self._lock:
            most = 1 if among is None else max(1, len(self._tasks) // (2 * among))
            batch: list[Task] = []
            seconds = 0.0
            while self._tasks and len(batch) < most:
                seconds += self._pace.of(self._tasks[0].family)
                if batch and seconds > _SECONDS_IN_A_BATCH:
                    break
                batch.append(self._tasks.popleft())
                self._waiting[batch[-1].family] -= 1
            return batch

    def put_back(self, tasks: list[Task]) -> None:
        with self._lock:
            self._tasks.extendleft(reversed(tasks))
            self._waiting.update(task.family for task in tasks)
