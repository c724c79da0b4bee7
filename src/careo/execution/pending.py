"""Which fits a run still needs, as tasks, and the queue in which those wait for a worker.

Tasks depend on the experiment and on what is stored, never on the workers, and a task's results are stored all or
none. So every sum is taken in the same order, and rounds the same way, however a run is divided or interrupted.
"""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from careo.engines.block import Block
from careo.engines.refit import Refit
from careo.engines.registry import Family
from careo.execution.experiment import Experiment
from careo.execution.forecast import Forecast
from careo.execution.redaction import Redactor
from careo.execution.worker import Done, Task
from careo.store.pieces import Remark, Store, remarks_only

# A block's predictions should stay near the size of a core's cache.
_CELLS_IN_A_BLOCK = 250_000

_SECONDS_IN_A_BATCH = 0.05


class PendingFits:
    def __init__(self, experiment: Experiment, store: Store, forecast: Forecast) -> None:
        self._experiment, self._store, self._forecast = experiment, store, forecast
        self._redact = Redactor(experiment)
        plan = experiment.plan
        self._places = int(plan.test_sizes.max() + experiment.with_train * plan.train_sizes.max())
        self._to_refit: list[tuple[int, int]] = []
        # For each candidate, the splits that an earlier call completed, and those that it left to be refitted.
        self._stored: list[set[int]] = []
        self._declined: list[set[int]] = []
        for candidate in experiment.candidates:
            records = store.records(candidate.name)
            self._stored.append({number for record in records for number in record.splits})
            declined = {remark.split for record in records for remark in record.remarks if remark.kind == "declined"}
            self._declined.append(declined - self._stored[-1])

    def tasks(self, families: list[Family], numbers: Sequence[int]) -> list[Task]:
        """In the order of the splits, so that an interrupted run has like splits for its models."""
        for member in (member for family in families for member in family.members):
            name = self._experiment.candidates[member].name
            self._forecast.skip(name, len(self._stored[member].intersection(numbers)))
            self._to_refit += [(member, number) for number in self._declined[member].intersection(numbers)]
        tasks = (task for family in families for task in self._blocks(family, numbers))
        return sorted(tasks, key=lambda task: task.block.numbers[0])

    def refits(self) -> list[Task]:
        """One task for each split that an engine has declined since the last call."""
        cells, self._to_refit = sorted(self._to_refit, key=lambda cell: cell[::-1]), []
        return [Task(Family(Refit, (member,)), self._block((number,))) for member, number in cells]

    def finish(self, done: Done) -> None:
        declined: dict[int, list[Remark]] = {}
        for member, number in done.declined:
            declined.setdefault(member, []).append(Remark(number, "declined"))
        candidates = self._experiment.candidates
        pieces = map(self._redact, done.pieces)
        self._store.write([*pieces, *(remarks_only(candidates[i].name, each) for i, each in declined.items())])
        self._to_refit += done.declined
        for piece in done.pieces:
            self._forecast.note(piece)

    def _blocks(self, family: Family, numbers: Sequence[int]) -> Iterator[Task]:
        engine = family.engine
        estimators = [self._experiment.candidates[i].estimator for i in family.members]
        cells = engine.cells_per_split(estimators, self._places, self._experiment.data)
        # Each block leaves a record for each model, so a large family is better served by larger blocks.
        size = max(1, _CELLS_IN_A_BLOCK * min(max(len(estimators) // 6, 1), 10) // cells) if engine.batched else 1
        settled = {i: self._stored[i] | self._declined[i] for i in family.members}
        is_fresh = not any(settled.values())
        for first in range(0, len(numbers), size):
            whole = tuple(numbers[first : first + size])
            if is_fresh:
                yield Task(family, self._block(whole), cells * len(whole))
                continue
            lacking: dict[tuple[int, ...], list[int]] = {}
            for member in family.members:
                lacking.setdefault(tuple(n for n in whole if n not in settled[member]), []).append(member)
            for own, members in lacking.items():
                if own:
                    yield Task(replace(family, members=tuple(members)), self._block(own), cells * len(own))

    def _block(self, numbers: tuple[int, ...]) -> Block:
        plan = self._experiment.plan
        return Block(tuple(plan.numbered(number) for number in numbers), numbers, self._experiment.with_train)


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


class TaskQueue:
    def __init__(self, tasks: Iterable[Task], pace: Pace) -> None:
        self._tasks, self._pace, self._lock = deque(tasks), pace, threading.Lock()
        self._waiting = Counter(task.family for task in self._tasks)

    def __len__(self) -> int:
        return len(self._tasks)

    def seconds(self, unknown: float) -> float:
        """An estimate for all that waits, given one for tasks of a family that has not run yet."""
        return sum(count * self._pace.of(family, unknown) for family, count in self._waiting.items())

    def take(self, among: int | None = None) -> list[Task]:
        """One task, or a batch where so many workers share the waiting. Batches shrink towards its end."""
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
