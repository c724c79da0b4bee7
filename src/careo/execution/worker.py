"""What a worker does with a task: predict, score, and hand back only what the run keeps."""

import threading
import time
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any
from uuid import uuid4

import numpy as np

from careo.core.arrays import Floats
from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.formulas import Sample
from careo.core.metrics import Metric
from careo.core.predictions import Predictions
from careo.engines.block import Block
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.registry import Family
from careo.store.pieces import Piece, Record, Remark, Side


@dataclass(frozen=True, eq=False)
class Job:
    """What all tasks of a run have in common. It is sent to each worker once."""

    data: Dataset
    candidates: tuple[Candidate, ...]
    metrics: tuple[Metric, ...]
    request: Request
    token: str = field(default_factory=lambda: uuid4().hex)


@dataclass(frozen=True, eq=False)
class Task:
    family: Family
    block: Block


@dataclass(frozen=True, eq=False)
class Done:
    pieces: list[Piece]
    declined: list[tuple[int, int]]
    """Positions of candidates, each with the number of a split that must be refitted."""


class Worker:
    """Runs a job's tasks, and keeps each family's prepared work between them."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._engines: dict[Family, Engine] = {}
        self._locks: dict[Family, Any] = {}

    def prepare(self, family: Family) -> Engine:
        with self._locks.setdefault(family, threading.Lock()):
            if family not in self._engines:
                estimators = [self.job.candidates[i].estimator for i in family.members]
                self._engines[family] = family.engine(estimators, self.job.data, self.job.request)
            return self._engines[family]

    def run(self, task: Task) -> Done:
        # A copy, so that the layout's arrays go when the task is done.
        block, members = (
            Block(task.block.splits, task.block.numbers, task.block.with_train),
            task.family.members,
        )
        engine = self.prepare(task.family)
        started = time.perf_counter()
        answer = engine.predict(block)
        seconds = (time.perf_counter() - started) / answer.engines.size
        tested = answer.predictions.at((slice(None), np.arange(len(block))[:, None], block.test_places))
        scores = self._score(block, answer, tested)
        remarks: dict[int, list[Remark]] = {}
        for model, split, kind, text in answer.remarks:
            remarks.setdefault(model, []).append(Remark(block.numbers[split], kind, text))
        pieces = []
        for model, position in enumerate(members):
            name, own_remarks = self.job.candidates[position].name, tuple(remarks.get(model, ()))
            for served_by in sorted(set(answer.engines[model]) - {""}):
                served = answer.engines[model] == served_by
                at = np.flatnonzero(served).tolist()
                record = Record(
                    tuple(block.numbers[i] for i in at),
                    tuple(accumulate((len(block.splits[i].test) for i in at), initial=0)),
                    served_by,
                    {key: values[model, served] for key, values in scores.items()},
                    own_remarks,
                    seconds * len(at),
                )
                kept = tested.at(model).at(block.test_mask & served[:, None])
                pieces.append(Piece(name, record, _without_missing(kept)))
                own_remarks = ()
            if own_remarks:
                pieces.append(Piece(name, Record((), (0,), "", remarks=own_remarks), None))
        return Done(pieces, [(members[model], block.numbers[split]) for model, split in answer.declined()])

    def _score(self, block: Block, answer: Answer, tested: Predictions) -> dict[tuple[Side, str], Floats]:
        target, answered = self.job.data.target, answer.engines != ""
        sides: list[tuple[Side, Sample, Predictions]] = [
            ("test", Sample(target, block.test_rows, block.test_mask), tested)
        ]
        if block.with_train:
            sides.append(("train", Sample(target, block.rows, block.train_counts), answer.predictions))
        return {
            (side, metric.name): metric.score(sample, predictions, where=answered)
            for side, sample, predictions in sides
            for metric in self.job.metrics
        }


def _without_missing(predictions: Predictions) -> Predictions:
    probability, decision = (
        None if a is None or np.isnan(a[0, 0]) else a for a in (predictions.probability, predictions.decision)
    )
    return Predictions(predictions.value, probability, decision)
