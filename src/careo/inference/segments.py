"""Scores and gaps in segments of the rows, from the predictions that a run has already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric
from careo.core.splits import Split, SplitPlan
from careo.inference.confidence import Bounds
from careo.inference.evidence import shared_splits, weigh
from careo.inference.evidence_kinds import Evidence, FromPredictions, Withheld
from careo.inference.like_splits import like_splits
from careo.inference.repeated.variances import gap_variances, share
from careo.inference.units import dependence_of
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Record, Side
from careo.store.run import RecordedMetric, Run

FEWEST_ROWS = 20
"""For an interval."""
_FEWEST_GROUPS_OR_TIMES = 5


class _SegmentRun(Run):
    """A split may test only a row or two of a segment, so all its predictions are scored together."""

    def pools(self, metric: Metric) -> Ints | None:
        if len(self.plan) == 1 or metric.traits.ranks or self.origin.seeds:
            return None
        is_by_repeat = self.plan.repeats is not None and not (isinstance(metric, BuiltInMetric) and metric.is_mean)
        return self.plan.repeats if is_by_repeat else np.zeros(len(self.plan), dtype=int)


@dataclass(frozen=True, eq=False)
class Segment:
    """What the predictions for one segment's rows show. Models go by their position in `evidence.names`."""

    evidence: Evidence
    n_rows: int
    """How many of its rows were tested."""
    share: float
    """Of all tested rows."""
    optimism: dict[str, float]
    """For each model: the share of its test loss, on all rows, that its training rows do not show."""

    def gap(self, a: int, b: int) -> Bounds:
        """The score of a minus that of b."""
        found = self.evidence
        if found.identical(a, b):
            return Bounds(0.0) if found.reason else Bounds(0.0, 0.0, 0.0, 1.0)
        if not isinstance(found, FromPredictions) or found.method != "rows":
            return found.difference(a, b)
        variances = found.intervals.variances
        full, freedom = (float(each[a, b]) for each in variances.of_gaps)
        as_test_data = float(gap_variances(found.spread.by_units)[a, b])
        # An interval allows for what the rows do as training data. A stable model learns from all rows alike, so a
        # segment bears only its share of that allowance. One that follows single rows learns from the segment's own.
        borne = min(self.share + float(share(self._by_refitting(found)[a, b], np.array(as_test_data))), 1)
        if not borne < 1:
            return found.difference(a, b)
        variance = variances.guarded(a, b, as_test_data + borne * (full - as_test_data))
        return found.intervals.difference_with(a, b, min(variance, full), freedom)

    def _by_refitting(self, found: FromPredictions) -> Floats:
        """Each gap's variance from fit to fit. Where no row is tested twice, optimism stands in for instability."""
        measured = gap_variances(found.spread.by_refitting)
        own = found.spread.by_units.diagonal() * [self.optimism[name] for name in found.names]
        return np.where(np.isfinite(measured), measured, np.add.outer(own, own))


class Segmented:
    """A run whose rows are parted into segments."""

    def __init__(self, run: Run, metric: Metric, codes: Ints, names: Sequence[str] | None = None) -> None:
        """`codes` has each row's segment from 0, or -1 for none. By default the ranked models take part."""
        require_rescoring(run, metric)
        ranked, shared = like_splits(run, metric)
        self.names = list(names or (run.names[i] for i in np.flatnonzero(ranked)))
        self._run, self._metric, self._codes = run.on_splits(shared), metric, codes
        self._predictions = [self._run.predictions(name) for name in self.names]
        plan, count = self._run.plan, int(codes.max()) + 1
        self._rows = _by_code(codes, count)
        self._places = _by_code(codes[plan.test_rows], count)
        self._position = np.zeros(len(codes), dtype=np.intp)
        for rows in self._rows:
            self._position[rows] = np.arange(len(rows))
        self._is_tested = np.bincount(plan.test_rows, minlength=len(codes)) > 0
        self._n_tested = int(np.count_nonzero(self._is_tested))

    def segment(self, code: int) -> Segment | None:
        """None if no row of it was tested."""
        rows, metric = self._rows[code], self._metric
        tested = rows[self._is_tested[rows]]
        if not len(tested):
            return None
        run = self._run_of(code)
        scored = _scored_part(run, metric)
        found: Evidence
        if scored is None:
            found = _Unscored(run, metric, self.names)
        elif reason := self._reason or ("too_few" if self._is_small(tested) else ""):
            found = Withheld(scored, metric, self.names, "rows", reason)
        else:
            found = weigh(scored, metric, self.names)
        return Segment(found, len(tested), len(tested) / self._n_tested, self._optimism)

    @cached_property
    def _reason(self) -> str:
        """Splits that cut groups, or train on the future, do so for every segment."""
        target = self._run.target
        if target.groups is None and target.time is None:
            return ""
        reason = dependence_of(target, self._run.plan).reason
        return "" if reason == "too_few" else reason

    @cached_property
    def _optimism(self) -> dict[str, float]:
        """NaN without training scores."""
        metric, columns = self._metric, [self._run.index(name) for name in self.names]
        test, train = (self._run.scores(metric, side)[:, columns].mean(axis=0) for side in ("test", "train"))
        perfect = metric.traits.bounds[metric.higher_is_better]
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.abs((test - train) / (test - perfect)) if np.isfinite(perfect) else test * np.nan
        return dict(zip(self.names, shares.tolist(), strict=True))

    def _is_small(self, tested: Ints) -> bool:
        target = self._run.target
        counted = len(tested) if target.weights is None else int(np.count_nonzero(target.weights[tested]))
        ties = (each[tested] for each in (target.groups, target.time) if each is not None)
        return counted < FEWEST_ROWS or any(len(np.unique(each)) < _FEWEST_GROUPS_OR_TIMES for each in ties)

    @cached_property
    def _training_rows(self) -> list[list[Ints] | None]:
        """For each split that lists its training rows: those of each segment."""
        listed = (split.listed_train for split in self._run.plan.splits)
        count = len(self._rows)
        return [None if rows is None else [rows[at] for at in _by_code(self._codes[rows], count)] for rows in listed]

    def _run_of(self, code: int) -> Run:
        """The run as it would be if the table had only this segment's rows, but the fits were the same."""
        whole, rows, places = self._run, self._rows[code], self._places[code]
        tests = self._position[whole.plan.test_rows[places]]
        offsets = np.searchsorted(places, whole.plan.offsets)
        splits = []
        for number in np.flatnonzero(np.diff(offsets)).tolist():
            listed = self._training_rows[number]
            train = None if listed is None else self._position[listed[code]]
            splits.append(Split(len(rows), tests[offsets[number] : offsets[number + 1]], train))
        plan, target = SplitPlan(tuple(splits), whole.plan.kind), whole.target.take(rows)
        target = replace(target, groups=_renumbered(target.groups), time=_renumbered(target.time))

        store, metric = MemoryStore(spill=False), self._metric
        for name, predictions in zip(self.names, self._predictions, strict=True):
            own = predictions.at(places)
            scores: dict[tuple[Side, str], Floats] = {}
            if whole.origin.source == "item-scores":
                scores["test", metric.name] = _means_of_items(own.value, plan, target.weights)
            store.write([Piece(name, Record(tuple(range(len(plan))), tuple(plan.offsets.tolist()), "", scores), own)])
        models = tuple(whole.models[whole.index(name)] for name in self.names)
        return _SegmentRun(target, plan, (_without_scores(metric),), models, store, origin=whole.origin)


class _Unscored(Withheld):
    """The metric is not defined on these rows, as AUC is not on one class."""

    def __init__(self, run: Run, metric: Metric, names: Sequence[str]) -> None:
        self.run, self.metric, self.names = run, metric, list(names)
        self.scores, self.means = np.empty((0, len(names))), np.full(len(names), np.nan)
        self.method, self.reason = "rows", "no_score"


def require_rescoring(run: Run, metric: Metric) -> None:
    if not run.has_predictions:
        raise InputError("this run was made from scores alone. Segments need a prediction or a score for each row.")
    if isinstance(metric, RecordedMetric) and run.origin.source != "item-scores":
        raise metric.unavailable()


def _scored_part(run: Run, metric: Metric) -> Run | None:
    try:
        return shared_splits(run, _without_scores(metric), run.names)
    except InputError:  # A user's function served the real test sets; these rows are a choice of ours.
        return None


def _without_scores(metric: Metric) -> Metric:
    """An equal metric. A stored one brings the scores of all rows along."""
    return replace(metric, scores={}) if isinstance(metric, RecordedMetric) else metric


def _means_of_items(scores: Floats, plan: SplitPlan, weights: Floats | None) -> Floats:
    own = np.ones(len(scores)) if weights is None else weights[plan.test_rows]
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(scores * own, plan.offsets[:-1]) / np.add.reduceat(own, plan.offsets[:-1])


def _by_code(codes: Ints, count: int) -> list[Ints]:
    """For each code from 0, the positions that have it."""
    # NumPy sorts types of up to 16 bits in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(-count - 1)), kind="stable")
    ends = np.bincount(codes + 1, minlength=count + 1).cumsum()
    return list(np.split(order, ends[:-1])[1:])


def _renumbered(codes: Ints | None) -> Ints | None:
    return None if codes is None else np.unique(codes, return_inverse=True)[1]
