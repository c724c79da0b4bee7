"""From the arguments of `importance` to the losses and their intervals."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from careo.comparison.importance.fits import WHOLE, Refits
from careo.comparison.importance.losses import Loss
from careo.comparison.importance.stand_ins import stand_ins
from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.core.metrics import Metric
from careo.core.names import as_list, quoted
from careo.core.threads import leaving_no_trace
from careo.data.feature_sets import named_sets
from careo.data.features import with_columns
from careo.data.roles import USED
from careo.execution.experiment import Experiment
from careo.inference.confidence import ALPHA, Bounds
from careo.inference.evidence import shared_splits, weigh
from careo.inference.like_splits import has_score
from careo.inference.multiplicity import holm
from careo.models.estimators.chosen_columns import choice_of
from careo.store.run import Run

_MOST_COLUMNS = 2000
_MOST_NAMED = 3


@dataclass(frozen=True)
class _LeftOut:
    name: Hashable
    kind: Literal["column", "group", "cluster"]
    positions: tuple[int, ...]


@leaving_no_trace()
def losses_without(run: Run, experiment: Experiment | None, model: str, columns: Any, metric: Metric) -> list[Loss]:
    """The largest first."""
    candidate = next((each for each in (experiment.candidates if experiment else ()) if each.name == model), None)
    if experiment is None or candidate is None:
        raise InputError(
            f'a stored or imported run has the predictions of "{model}", but neither the model nor the data. Use careo '
            "importance; or call careo.compare again with the run's folder as its store, which refits nothing."
        )
    candidate, data = _on_own_columns(candidate, experiment.data)
    asked = _asked_for(columns, candidate, data)
    left_out = [*asked, *_clusters(asked, data, experiment.seed)]

    sets = list(dict.fromkeys(each.positions for each in left_out))
    runs = Refits(run, experiment, candidate, data, metric).runs(sets)
    gaps = [gap for some in runs for gap in _gaps(some, metric)]
    adjusted = holm(np.array([gap.p_value for gap, _, _ in gaps]))
    by_set = dict(zip(sets, zip(gaps, adjusted.tolist(), strict=True), strict=True))

    losses = []
    for each in left_out:
        ((loss, low, high, _), reason, failure), p_value = by_set[each.positions]
        names, matters = tuple(data.names[position] for position in each.positions), p_value < ALPHA and low > 0
        losses.append(Loss(each.name, each.kind, names, loss, low, high, p_value, matters, reason, failure))
    return sorted(losses, key=lambda each: math.inf if math.isnan(each.loss) else -each.loss)


def require_known(experiment: Experiment, model: str | None, columns: Any) -> None:
    """The checks that need no fit, for a caller that has yet to compare."""
    by_name = {candidate.name: candidate for candidate in experiment.candidates}
    if model is None:
        _asked_for(columns, Candidate("", None), experiment.data)
    elif model in by_name:
        _asked_for(columns, *_on_own_columns(by_name[model], experiment.data))
    else:
        raise unknown("model", model, by_name)


def _on_own_columns(candidate: Candidate, data: Dataset) -> tuple[Candidate, Dataset]:
    if (choice := choice_of(candidate.estimator)) is None:
        return candidate, data
    return replace(candidate, estimator=choice[1]), with_columns(data, choice[0])


def _asked_for(columns: Any, candidate: Candidate, data: Dataset) -> list[_LeftOut]:
    where = f"the set {quoted(candidate.feature_set)}" if candidate.feature_set else "the features"
    if not data.names:
        raise InputError("importance leaves out columns, but X is not a table.")
    if isinstance(columns, Mapping):
        sets = named_sets(columns, data.names, where)
        return [_LeftOut(name, "group", tuple(sorted(positions))) for name, positions in sets.items()]
    if columns is not None:
        if not (listed := as_list(columns)):
            raise InputError("columns is empty. List some, or leave it out for all of them.")
        (positions,) = named_sets({"columns": listed}, data.names, where).values()
    elif len(data.names) > _MOST_COLUMNS:
        raise InputError(f"{len(data.names):,} columns are too many to leave out one by one. Name some, or groups.")
    else:
        # Built-in models never see identifiers, free text or constants.
        unused = {i for i, column in enumerate(data.columns) if candidate.built_in and column.role not in USED}
        positions = tuple(i for i in range(len(data.names)) if i not in unused)
    return [_LeftOut(data.names[position], "column", (position,)) for position in positions]


def _clusters(asked: Sequence[_LeftOut], data: Dataset, seed: int) -> Iterator[_LeftOut]:
    """Those that hold a column which is left out alone. Its stand-ins count even if they were not asked about."""
    alone = {each.positions[0] for each in asked if each.kind == "column"}
    among = range(len(data.names)) if len(data.names) <= _MOST_COLUMNS else sorted(alone)
    taken = {each.name for each in asked}
    for positions in stand_ins(data, among, seed) if alone else ():
        if alone.intersection(positions):
            names = [str(data.names[position]) for position in positions]
            name = " + ".join(names if len(names) <= _MOST_NAMED else [names[0], f"… ({len(names)})"])
            yield _LeftOut(f"({name})" if name in taken else name, "cluster", positions)


def _gaps(run: Run, metric: Metric) -> Iterator[tuple[Bounds, str, str]]:
    """For each smaller model: its loss against the whole one, why that has no interval, and why it failed."""
    scored, failures = has_score(run, metric), {each.model: each.message for each in run.incidents("failure")}
    # One weighing serves all that were scored wherever the whole model was.
    alike = [name for name, own in zip(run.names, scored.T, strict=True) if (own >= scored[:, 0]).all()]
    common = shared_splits(run, metric, alike)
    together = None if common is None else weigh(common, metric, alike)
    for name in run.names[1:]:
        found = together
        if name not in alike:
            own = shared_splits(run, metric, [WHOLE, name])
            found = None if own is None else weigh(own, metric, [WHOLE, name])
        if found is None:
            yield Bounds(math.nan), "failed" if name in failures else "no_score", failures.get(name, "")
            continue
        smaller, whole = found.names.index(name), found.names.index(WHOLE)
        gap = found.difference(whole, smaller) if metric.higher_is_better else found.difference(smaller, whole)
        if found.identical(smaller, whole):
            gap = Bounds(0.0, min(gap.low, 0.0), max(gap.high, 0.0), 1.0)
        yield (
            Bounds(*map(float, gap)),
            (found.reason or "no_variance") if math.isnan(gap.low) else "",
            failures.get(name, ""),
        )
