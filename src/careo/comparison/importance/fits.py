"""The fits of one model without each of some sets of columns, on a run's own splits."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from careo import __version__
from careo.core.candidate import Candidate, ModelInfo
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.predictions import Predictions
from careo.core.splits import SplitPlan
from careo.core.threads import one_native_thread
from careo.data.features import with_columns
from careo.data.roles import USED
from careo.engines.protocol import Request
from careo.engines.without_columns.linear import WithoutColumns
from careo.execution.experiment import Experiment
from careo.execution.identity import metric_key
from careo.execution.schedule import execute
from careo.models.fewer_columns import constant_in_place_of, for_columns_left
from careo.render.progress import Bar
from careo.store.disk import DiskStore, Keys
from careo.store.folder import write_run
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Record, Remark, Store, remarks_only
from careo.store.run import Run

FOLDER = "importance"
"""Within a stored run's folder."""
WHOLE = "whole"
"""The name of the model with all its columns. The others are named by their position."""
_PREDICTIONS_AT_ONCE = 10_000_000
_MOST_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Refits:
    run: Run
    experiment: Experiment
    candidate: Candidate
    data: Dataset
    """The candidate's own columns."""
    metric: Metric

    def runs(self, sets: Sequence[tuple[int, ...]]) -> Iterator[Run]:
        """A few sets at a time, so that memory does not grow with their number. Each run has the whole model first."""
        plan = self._outline.plan
        cells = int(plan.offsets[-1]) * max(self.data.target.n_classes, 1)
        size = int(np.clip(_PREDICTIONS_AT_ONCE // cells, 1, _MOST_AT_ONCE))
        whole = [replace(piece, model=WHOLE) for piece in self.run.store.pieces(self.candidate.name)]
        with self.experiment.workers.progress.bar(len(sets) * len(plan)) as bar, self._folder(sets) as folder:
            for first in range(0, len(sets), size):
                some = {str(i): sets[i] for i in range(first, min(first + size, len(sets)))}
                store = MemoryStore(spill=False)
                self._fit(some, folder or store, bar)
                store.write([*whole, *(piece for name in some for piece in (folder.pieces(name) if folder else ()))])
                yield replace(self._outline, models=tuple(map(ModelInfo, [WHOLE, *some])), store=store)

    @property
    def _outline(self) -> Run:
        return replace(self.run, plan=self._plan, metrics=(self.metric,), notes=())

    @cached_property
    def _plan(self) -> SplitPlan:
        """Without the splits that the model never reached, as in a race."""
        reached = np.flatnonzero(self.run.completed[:, self.run.index(self.candidate.name)])
        if not len(reached):
            raise InputError(f'"{self.candidate.name}" failed on every split. Choose another model.')
        return replace(self.run.plan.take(range(reached[-1] + 1)), holdout=None)

    @contextmanager
    def _folder(self, sets: Sequence[tuple[int, ...]]) -> Iterator[Store | None]:
        """For a stored run, a run of its own. A fit goes by the whole model's key and the columns that it lacks."""
        stored = self.run.store
        if not isinstance(stored, DiskStore):
            yield None
            return
        texts = (repr((stored.keys.models[self.candidate.name], each, __version__)) for each in sets)
        models = {str(i): hashlib.sha256(text.encode()).hexdigest()[:24] for i, text in enumerate(texts)}
        keys = Keys(models, {self.metric.name: metric_key(self.metric)}, stored.keys.features)
        with write_run(stored.folder / FOLDER) as writer:
            run = writer.begin(replace(self._outline, models=tuple(map(ModelInfo, models))), keys, retried=models)
            yield run.store
            writer.finish(run)

    def _fit(self, sets: dict[str, tuple[int, ...]], store: Store, bar: Bar) -> None:
        def is_lacking(name: str) -> bool:
            done = {number for record in store.records(name) for number in record.splits}
            return not done.issuperset(range(len(self._plan)))

        fresh = {name: gone for name, gone in sets.items() if not store.records(name)}
        if fresh and self.experiment.workers.engine == "auto":
            store.write(self._by_shared_work(fresh))
        for name, gone in sets.items():
            if is_lacking(name):
                self._refit(name, gone, store, bar)
            else:
                bar.advance(len(self._plan))

    @one_native_thread()
    def _by_shared_work(self, sets: dict[str, tuple[int, ...]]) -> list[Piece]:
        """Only the splits that it can answer."""
        plan, metric = self._plan, self.metric
        request = Request(frozenset({metric.needs}))
        shared = WithoutColumns.of(self.candidate.estimator, self.data, request, list(sets.values()))
        answers = {number: shared.predict(split) for number, split in enumerate(plan.splits)} if shared else {}
        answered = {number: answer for number, answer in answers.items() if answer is not None}
        if not answered:
            return []
        tests = [plan.splits[number].test for number in answered]
        scores = None
        if isinstance(metric, BuiltInMetric):  # A user's own is scored later, where its errors are expected.
            samples = (Sample(self.data.target, rows, np.ones(len(rows))) for rows in tests)
            scores = np.column_stack(list(map(metric.score, samples, answered.values())))
        parts = zip(*((answer.value, answer.decision) for answer in answered.values()), strict=True)
        values, decisions = (None if each[0] is None else np.concatenate(each, axis=1) for each in parts)
        assert values is not None
        predictions, offsets = Predictions(values, None, decisions), (0, *np.cumsum(list(map(len, tests))).tolist())
        pieces = []
        for i, name in enumerate(sets):
            record = Record(
                tuple(answered), offsets, "least-squares", {} if scores is None else {("test", metric.name): scores[i]}
            )
            pieces.append(Piece(name, record, predictions.at(i)))
        return pieces

    def _refit(self, name: str, gone: tuple[int, ...], store: Store, bar: Bar) -> None:
        kept = sorted(set(range(self.data.X.shape[1])) - set(gone))
        candidate, left = replace(self.candidate, name=name), with_columns(self.data, kept or gone[:1])
        is_blind = not kept or (candidate.built_in and left.columns and all(c.role not in USED for c in left.columns))
        try:
            if is_blind:
                candidate = constant_in_place_of(candidate, left)
            else:
                scale, tuned_for = self.run.origin.scale, self.experiment.metrics[0]
                candidate = for_columns_left(candidate, self.data, left, kept, scale=scale, metric=tuned_for)
        except InputError as error:  # As for more components than there are columns left.
            store.write([remarks_only(name, [Remark(0, "failure", str(error))])])
            bar.advance(len(self._plan))
            return
        experiment = replace(self.experiment, data=left, candidates=(candidate,), plan=self._plan)
        experiment = replace(experiment, metrics=(self.metric,), with_train=False, keeps_probabilities=False)
        execute(experiment, store=store, bar=bar)
