"""A run: the predictions that every model made on the same splits. Everything else is a reading of one."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError, unknown
from careo.core.metrics import Metric, OwnMetric, Sample, resolve_metric
from careo.core.metrics.metric import MetricError
from careo.core.plain import Note
from careo.core.predictions import Predictions
from careo.core.splits import HOLDOUT, SplitPlan
from careo.core.target import Target, Task
from careo.store.origin import Origin
from careo.store.pieces import Record, RemarkKind, Side, Store

_Reading = TypeVar("_Reading")

UNFINISHED = "runs.unfinished"
"""The key of the note that a stored run has until its last fit is done."""


@dataclass(frozen=True)
class RecordedMetric(OwnMetric):
    """Code is never stored, so it has its scores and can make no others."""

    function: Callable[..., Any] = field(default=NotImplementedError, repr=False)
    scores: Mapping[str, Mapping[int, float]] = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    """Test scores by model and split number."""

    def score(self, sample: Sample, predictions: Predictions, where: Bools | bool = True) -> Floats:
        raise self.unavailable()

    def unavailable(self) -> InputError:
        return InputError(
            f'a stored run has the scores of your metric "{self.name}", but not its function. Call careo.compare '
            "with that metric and this folder as its store: nothing is fitted twice."
        )


@dataclass(frozen=True)
class Incident:
    """Equal failures, warnings or choices of one model, counted once.

    Attributes
    ----------
    model : str
    splits : list of int
        The numbers of the splits on which it happened. The holdout's is -1.
    message : str
    """

    model: str
    splits: list[int]
    message: str

    @property
    def fits(self) -> int:
        """The number of fits in which it happened."""
        return len(self.splits)


@dataclass(frozen=True, eq=False)
class Run:
    target: Target
    plan: SplitPlan
    metrics: tuple[Metric, ...]
    models: tuple[ModelInfo, ...]
    store: Store
    notes: tuple[Note, ...] = ()
    origin: Origin = field(default_factory=Origin)
    selected: tuple[int, ...] | None = None
    """In a part of a run, the numbers that the store has for the plan's splits."""

    @cached_property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def task(self) -> Task | None:
        """None for scores of a metric that does not tell."""
        return self.origin.task if self.origin.source in ("scores", "item-scores") else self.target.task

    @property
    def split_numbers(self) -> Sequence[int]:
        return range(len(self.plan)) if self.selected is None else self.selected

    def index(self, model: str) -> int:
        if model not in self.names:
            raise unknown("model", model, self.names, "this run")
        return self.names.index(model)

    def metric(self, metric: str | Metric | None = None) -> Metric:
        """The deciding metric, another that the run scored, or one to compute from the predictions."""
        if metric is None:
            return self.metrics[0]
        named = next((own for own in self.metrics if metric in (own.name, *own.aliases)), None)
        return named or resolve_metric(metric, self.target)

    def on_splits(self, positions: Sequence[int] | Ints) -> Self:
        if np.array_equal(positions, np.arange(len(self.plan))):
            return self
        numbers = tuple(self.split_numbers[i] for i in positions)
        return replace(self, plan=self.plan.take(positions), selected=numbers)

    def so_far(self) -> Self | None:
        """An unfinished run on the splits that its models have reached, with a note that says so. None without any."""
        done = self.completed
        started = done.any(axis=0)
        if not started.any():
            return None
        reached = len(done) - int(done[::-1, started].argmax(axis=0).max())
        note = Note(UNFINISHED, {"splits": reached, "planned": len(done)})
        models = tuple(self.models[column] for column in np.flatnonzero(started).tolist())
        return replace(self, plan=self.plan.take(range(reached)), models=models, notes=(note, *self.notes))

    def seconds(self, model: str) -> float:
        """What one split of the model took, on average. NaN where that is not known."""
        records = [record for record in self.store.records(model) if record.splits and record.seconds]
        n_splits = sum(len(record.splits) for record in records)
        return sum(record.seconds for record in records) / n_splits if records else np.nan

    @cached_property
    def holdout(self) -> Self | None:
        """The user's own split, as a run of one split."""
        if self.plan.holdout is None:
            return None
        return replace(self, plan=SplitPlan((self.plan.holdout,)), selected=(HOLDOUT,))

    @cached_property
    def completed(self) -> Bools:
        """Splits by models. False where the model failed or was not run."""
        done = np.zeros((len(self.plan), len(self.models)), dtype=bool)
        for column, name in enumerate(self.names):
            for _, positions, _ in self._placed(name):
                done[positions, column] = True
        return done

    def scores(self, metric: Metric, on: Side = "test") -> Floats:
        """Splits by models, NaN where there is none. Where scores are pooled, each split has its pool's."""
        if (on, metric) not in self._scores:
            self._scores[on, metric] = self._read_scores(metric, on)
        return self._scores[on, metric]

    def pools(self, metric: Metric) -> Ints | None:
        """Each split's pool, if test sets are too small to score alone: its repeat, else one for all."""
        if len(self.plan) == 1 or not self.has_predictions or not metric.must_pool(self.target, self.plan):
            return None
        return np.zeros(len(self.plan), dtype=int) if self.plan.repeats is None else self.plan.repeats

    def scored_weight(self, metric: Metric) -> float:
        """The weight of the rows behind one score, on average. Without weights, their number."""
        plan, weights, pools = self.plan, self.target.weights, self.pools(metric)
        total = plan.offsets[-1] if weights is None else weights[plan.test_rows].sum()
        n_scores = len(plan) if pools is None else pools[-1] + 1
        return float(total / n_scores)

    def is_defined(self, metric: Metric) -> Bools:
        """For each split, whether its test rows allow a score."""
        if not self.has_predictions:
            return np.ones(len(self.plan), dtype=bool)
        return metric.is_defined_on(self.target, self.plan)

    @property
    def is_finished(self) -> bool:
        return all(note.key != UNFINISHED for note in self.notes)

    @cached_property
    def has_predictions(self) -> bool:
        return any(piece.predictions is not None for name in self.names for piece in self.store.pieces(name))

    def predictions(self, model: str) -> Predictions:
        """Aligned with `plan.test_rows`; zeros on splits that the model did not complete. Not to be written to."""
        self.index(model)
        if not self.has_predictions:
            raise InputError("this run was made from scores alone, so it has no predictions.")
        offsets = self.plan.offsets
        arrays = {"value": np.zeros(offsets[-1], self.target.value_type)}
        # Calls with other metrics keep other things. What only some splits have is left out.
        lacking: set[str] = set()
        for piece in self.store.pieces(model, self._positions):
            if piece.predictions is None:
                continue
            if piece.record.splits == tuple(self.split_numbers):
                return piece.predictions
            parts = {name: part for name, part in vars(piece.predictions).items() if part is not None}
            lacking |= vars(piece.predictions).keys() - parts.keys()
            for name, part in parts.items():
                if name not in arrays:
                    arrays[name] = np.zeros((offsets[-1], *part.shape[1:]))
            for start, stop, position in self._stretches(piece.record):
                for name, part in parts.items():
                    arrays[name][offsets[position] : offsets[position] + stop - start] = part[start:stop]
        return Predictions(**{name: array for name, array in arrays.items() if name not in lacking})

    def engine(self, model: str) -> str:
        """The engines that served the model, busiest first."""
        served: Counter[str] = Counter()
        for record, positions, _ in self._placed(model):
            served[record.engine] += len(positions)
        return "+".join(sorted(+served, key=lambda engine: (-served[engine], engine)))

    def incidents(self, kind: RemarkKind) -> list[Incident]:
        shown = {*self.split_numbers, *([HOLDOUT] if self.plan.holdout else [])}
        found: dict[tuple[str, str], set[int]] = {}
        for name in self.names:
            remarks = (remark for record in self.store.records(name) for remark in record.remarks)
            for remark in sorted((r for r in remarks if r.kind == kind), key=lambda r: (r.split, r.text)):
                if remark.split in shown:
                    found.setdefault((name, remark.text), set()).add(remark.split)
        return [Incident(name, sorted(splits), text) for (name, text), splits in found.items()]

    def remembered(self, key: Hashable, read: Callable[[Self], _Reading]) -> _Reading:
        """A costly reading of this run, worked out once."""
        if key not in self._readings:
            # It may hold on to its run. A copy avoids a cycle, which would keep large predictions alive for long.
            same = copy(self)
            object.__delattr__(same, "_readings")
            self._readings[key] = read(same)
        return self._readings[key]

    @cached_property
    def _readings(self) -> dict[Hashable, Any]:
        return {}

    @cached_property
    def _scores(self) -> dict[tuple[Side, Metric], Floats]:
        return {}

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {number: position for position, number in enumerate(self.split_numbers)}

    def _placed(self, model: str) -> Iterator[tuple[Record, list[int], list[int]]]:
        """Each record, the positions of its splits in this plan, and which of its own splits those are."""
        for record in self.store.records(model):
            own = [i for i, number in enumerate(record.splits) if number in self._positions]
            yield record, [self._positions[record.splits[i]] for i in own], own

    def _stretches(self, record: Record) -> Iterator[tuple[int, int, int]]:
        """For each of the record's splits in this plan: its range in the piece's predictions, and its position."""
        if self._is_one_stretch(record):
            yield 0, record.offsets[-1], record.splits[0]
            return
        for i, number in enumerate(record.splits):
            if number in self._positions:
                yield record.offsets[i], record.offsets[i + 1], self._positions[number]

    def _is_one_stretch(self, record: Record) -> bool:
        """Whether the record's splits follow each other in this plan, as an engine's block usually does."""
        splits = record.splits
        inside = self.selected is None and bool(splits) and splits[0] >= 0 and splits[-1] < len(self.plan)
        return inside and splits == tuple(range(splits[0], splits[-1] + 1))

    def _read_scores(self, metric: Metric, on: Side) -> Floats:
        scores = np.full((len(self.plan), len(self.models)), np.nan)
        pools = self.pools(metric) if on == "test" else None
        errors: list[MetricError] = []
        # Looking up the targets is most of the work, and models that completed the same splits share it.
        samples = lru_cache(1)(partial(self._samples, pools))
        for column, name in enumerate(self.names):
            placed = list(self._placed(name))
            known = metric in self.metrics and all((on, metric.name) in r.scores for r, at, _ in placed if at)
            if on == "test" and isinstance(metric, RecordedMetric) and name in metric.scores:
                scores[:, column] = [metric.scores[name].get(number, np.nan) for number in self.split_numbers]
            elif on == "test" and (pools is not None or not known):
                own_samples = samples(tuple(self.completed[:, column].tolist()))
                scores[:, column] = self._score_predictions(name, metric, own_samples, errors)
            elif metric in self.metrics:
                for record, positions, own in placed:
                    if (on, metric.name) in record.scores:
                        scores[positions, column] = record.scores[on, metric.name][own]
        if errors and np.isnan(scores).all():
            raise errors[0]
        if on == "test":
            scores[~self.is_defined(metric)] = np.nan
        return scores

    def _samples(self, pools: Ints | None, done: tuple[bool, ...]) -> dict[range, Sample]:
        """The rows behind each score, by the positions of its splits. Only the splits that are `done` count."""
        counts, offsets = np.repeat(done, self.plan.test_sizes), self.plan.offsets
        starts = range(len(self.plan)) if pools is None else np.unique(pools, return_index=True)[1].tolist()
        samples = {}
        for first, stop in pairwise([*starts, len(self.plan)]):
            if any(done[first:stop]):
                at = slice(offsets[first], offsets[stop])
                samples[range(first, stop)] = Sample(self.target, self.plan.test_rows[at], counts[at])
        return samples

    def _score_predictions(
        self, model: str, metric: Metric, samples: dict[range, Sample], errors: list[MetricError]
    ) -> Floats:
        """Where a user's function raises there is no score, and the error is added to `errors`."""
        predictions, offsets = self.predictions(model), self.plan.offsets
        scores = np.full(len(self.plan), np.nan)
        for splits, sample in samples.items():
            own = predictions.at(slice(offsets[splits.start], offsets[splits.stop]))
            try:
                scores[splits] = metric.score(sample, own)
            except MetricError as error:
                errors.append(error)
        return np.where(self.completed[:, self.index(model)], scores, np.nan)
