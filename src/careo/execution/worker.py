"""What a worker does with a task: predict, score, and hand back only what the run keeps."""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import config_context, get_config

from careo.core.arrays import Floats
from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.metrics.metric import MetricError
from careo.core.metrics.of_costs import take_cheapest
from careo.core.predictions import Predictions
from careo.engines.block import Block
from careo.engines.fit_params import without_params
from careo.engines.fit_threads import THREADS_OF_THIS_FIT
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.refit import Refit
from careo.engines.registry import Family
from careo.store.pieces import Piece, Record, Remark, Side, remarks_only

# A metric's temporary arrays are as large as what it scores.
_CELLS_SCORED_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Job:
    """What all tasks of a run have in common. It is sent to each worker once."""

    data: Dataset
    candidates: tuple[Candidate, ...]
    metrics: tuple[Metric, ...]
    request: Request
    config: dict[str, Any] = field(default_factory=get_config)
    """The caller's settings of scikit-learn, which other threads and processes would not see."""


@dataclass(frozen=True, eq=False)
class Task:
    family: Family
    block: Block
    cells: int = 0
    """Roughly how many numbers a batched engine will handle."""
    threads: int = 1
    """More than one for the last fits of a stage, when other cores would stand idle."""


@dataclass(frozen=True, eq=False)
class Done:
    pieces: list[Piece]
    declined: list[tuple[int, int]]
    """Positions of candidates, each with the number of a split that must be refitted."""
    seconds: float = 0.0


def lost(job: Job, task: Task, cause: str) -> Done:
    """The outcome of a task that never answered. Shared work is refitted model by model, to find the culprit."""
    members, numbers = task.family.members, task.block.numbers
    if task.family.engine is not Refit:
        return Done([], [(member, number) for member in members for number in numbers])
    failed = remarks_only(job.candidates[members[0]].name, [Remark(numbers[0], "failure", cause)])
    # As long as any: such tasks are not to be batched.
    return Done([failed], [], 1.0)


class Worker:
    """Runs a job's tasks, and keeps each family's prepared work between them."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._engines: dict[Family, Engine] = {}
        self._locks: dict[Family, Any] = {}
        self._seconds_preparing: dict[Family, float] = {}

    @property
    def seconds_preparing(self) -> float:
        """For the families whose tasks are fits. Infinite while one is being prepared."""
        return sum(self._seconds_preparing.copy().values())

    def prepare(self, family: Family) -> Engine:
        with self._locks.setdefault(family, threading.Lock()):
            if family not in self._engines:
                estimators = [self.job.candidates[i].estimator for i in family.members]
                started, self._seconds_preparing[family] = time.perf_counter(), np.inf
                with config_context(**self.job.config):
                    data = self.job.data if family.engine is Refit else without_params(self.job.data)
                    self._engines[family] = family.engine(estimators, data, self.job.request)
                self._seconds_preparing[family] = 0.0 if family.engine.batched else time.perf_counter() - started
            return self._engines[family]

    def run(self, task: Task) -> Done:
        engine = self.prepare(task.family)
        THREADS_OF_THIS_FIT.set(task.threads)
        with config_context(**self.job.config):
            # A copy of the block, so that its arrays go when the task is done.
            return self._run(engine, replace(task.block), task.family.members)

    def _run(self, engine: Engine, block: Block, members: tuple[int, ...]) -> Done:
        started = time.perf_counter()
        block, answer, training_scores = self._predict(engine, block)
        in_common = max(time.perf_counter() - started - sum(answer.seconds.values()), 0) / len(members)
        tested = _at_test_places(answer.predictions, block)
        scores = self._score(block, answer, tested) | training_scores
        numbers, sizes = np.array(block.numbers), block.test_mask.sum(axis=1)
        remarks: dict[int, list[Remark]] = {}
        for model, split, kind, text in answer.remarks:
            remarks.setdefault(model, []).append(Remark(block.numbers[split], kind, text))
        pieces = []
        for model, position in enumerate(members):
            name, own_remarks = self.job.candidates[position].name, tuple(remarks.get(model, ()))
            for served_by in sorted(set(answer.engines[model]) - {""}):
                served = answer.engines[model] == served_by
                record = Record(
                    tuple(numbers[served].tolist()),
                    (0, *sizes[served].cumsum().tolist()),
                    served_by,
                    {key: values[model, served] for key, values in scores.items()},
                    own_remarks,
                    (in_common + answer.seconds[model]) * float(served.mean()),
                )
                kept = tested.at(model).at(block.test_mask & served[:, None])
                pieces.append(Piece(name, record, _without_missing(kept)))
                own_remarks = ()
            if own_remarks:
                pieces.append(remarks_only(name, own_remarks))
        declined = [(members[model], block.numbers[split]) for model, split in answer.declined()]
        return Done(pieces, declined, time.perf_counter() - started)

    def _predict(self, engine: Engine, block: Block) -> tuple[Block, Answer, dict[tuple[Side, str], Floats]]:
        """Training rows are most of the rows, and are not predicted where the engine knows their scores without."""
        from_mse = {m.name: m.from_mse for m in self.job.metrics if isinstance(m, BuiltInMetric) and m.from_mse}
        if block.with_train and len(from_mse) == len(self.job.metrics):
            tests = replace(block, with_train=False)
            if found := engine.predict_with_training_mse(tests):
                answer, mse, variance = found
                return tests, answer, {("train", name): score(mse, variance) for name, score in from_mse.items()}
        answer = engine.predict(block)
        take_cheapest(answer.predictions, self.job.data.target.costs)
        return block, answer, {}

    def _score(self, block: Block, answer: Answer, tested: Predictions) -> dict[tuple[Side, str], Floats]:
        target, answered = self.job.data.target, answer.engines != ""
        sides: list[tuple[Side, Sample, Predictions]] = [
            ("test", Sample(target, block.test_rows, block.test_mask), tested)
        ]
        if block.is_dense:
            sides.append(("train", Sample(target, block.rows, block.train_counts), answer.predictions))
        elif block.with_train:
            trained = answer.predictions.at(np.s_[:, :, block.test_rows.shape[1] :])
            sides.append(("train", Sample(target, block.train_rows, block.train_mask), trained))
        step = max(1, _CELLS_SCORED_AT_ONCE // answer.predictions.value[0].size)
        some_models = [slice(first, first + step) for first in range(0, len(answered), step)]

        def score(metric: Metric, side: Side, sample: Sample, predicted: Predictions, models: slice) -> Floats:
            try:
                return metric.score(sample, predicted.at(models), answered[models])
            except MetricError as error:
                # It is undefined for these predictions, as a deviance is below 0. Other models keep their scores.
                for (model, split), cause in error.causes.items() if side == "test" else ():
                    answer.remarks.append((models.start + model, split, "warning", cause))
                return error.scores

        scores = {
            (side, metric.name): np.vstack([score(metric, side, sample, predicted, models) for models in some_models])
            for side, sample, predicted in sides
            for metric in self.job.metrics
        }
        for model, counts in answer.train_counts.items():
            sampled, own = Sample(target, block.rows, counts), slice(model, model + 1)
            for metric in self.job.metrics:
                scores["train", metric.name][own] = score(metric, "train", sampled, answer.predictions, own)
        return scores


def _at_test_places(predictions: Predictions, block: Block) -> Predictions:
    if not block.is_dense:  # Then the test rows come first.
        return predictions.at(np.s_[:, :, : block.test_rows.shape[1]])
    places = block.test_places + block.n_rows * np.arange(len(block))[:, None]
    arrays = {name: array for name, array in vars(predictions).items() if array is not None}
    return Predictions(**{name: a.reshape(len(a), -1, *a.shape[3:]).take(places, axis=1) for name, a in arrays.items()})


def _without_missing(predictions: Predictions) -> Predictions:
    probability, decision = (
        None if a is None or np.isnan(a[0, 0]) else a for a in (predictions.probability, predictions.decision)
    )
    return Predictions(predictions.value, probability, decision)
