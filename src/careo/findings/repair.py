"""An experiment with its critical flaws mended, all together, as their findings' options would mend them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from careo.core.arrays import Floats
from careo.core.candidate import Candidate, library_of, parts_of
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.data.columns import numbers_of
from careo.data.derived_keys import DUPLICATES, PART, alone_if_missing, duplicate_groups, pattern_groups
from careo.data.features import take_columns
from careo.data.target import make_target
from careo.findings.finding import Finding
from careo.findings.pricing import joined_groups
from careo.findings.sample import FeatureSample, level_codes

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

_PICKING_COLUMNS = ("ColumnTransformer", "FunctionTransformer")


@dataclass(frozen=True)
class Repair:
    findings: list[Finding] = field(default_factory=list)
    """Those that were mended."""
    is_exact: bool = True
    """Whether their options alone would give the same run. Two groupings, or rows with no time, have no option."""

    @property
    def options(self) -> dict[str, Any]:
        """`drop`, `group` and `time`, as far as they are needed."""
        options: dict[str, Any] = {}
        for finding in self.findings:
            ((name, value),) = finding.values["option"].items()
            options[name] = list(dict.fromkeys([*options.get(name, ()), *value])) if name == "drop" else value
        return options

    def then(self, later: "Repair") -> "Repair":
        return Repair([*self.findings, *later.findings], self.is_exact and later.is_exact)


def mendable(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "critical" and "option" in finding.values]


def mended(experiment: "Experiment", findings: Sequence[Finding], *, scale: bool) -> tuple["Experiment", Repair]:
    """It still has the old splits. Columns that give the groups or the time are no longer features."""
    data, table = experiment.data, FeatureSample(experiment.data, experiment.seed)
    gone = sorted({position for finding in findings for position in table.positions(finding.columns)})
    left = _without_columns(data, gone)
    target, is_exact = data.target, True
    for finding in findings:
        option, positions = finding.values["option"], table.positions(finding.columns)
        if "group" in option:
            groups = _groups(option["group"], table, positions, left)
            is_exact &= target.groups is None
            target = replace(target, groups=joined_groups(target.groups, groups))
        elif "time" in option:
            times: Floats = numbers_of(data.X, positions[0]) if positions else np.arange(float(data.n_rows))
            is_exact &= target.time is None and not np.isnan(times).any()
            # Rows with no time count as the earliest, so that they are never tested.
            times = np.where(np.isnan(times), np.nanmin(times), times)
            target = replace(target, time=np.unique(times, return_inverse=True)[1])
    left = replace(left, target=target)
    candidates = tuple(_for_columns_left(each, experiment, left, gone, scale) for each in experiment.candidates)
    return replace(experiment, data=left, candidates=candidates), Repair(list(findings), bool(is_exact))


def _groups(option: Any, table: FeatureSample, positions: Sequence[int], left: Dataset) -> Any:
    if option == DUPLICATES and not positions:
        return duplicate_groups(left.X, left.columns)
    column, (name,) = table.column(positions[0]), table.names(positions)
    if str(option) != str(name):
        return pattern_groups(column, str(option).removeprefix(f"{name}{PART}"))
    if column.isna().any():
        return alone_if_missing(level_codes(column))
    # Numbered as `groups=` numbers them, so that the splits are the same.
    return make_target(np.arange(len(column)) / 2, task="regression", groups=column).groups


def _without_columns(data: Dataset, gone: Sequence[int]) -> Dataset:
    if not gone:
        return data
    kept = [position for position in range(data.X.shape[1]) if position not in gone]
    if not kept:
        raise InputError("no columns are left to predict from.")
    columns = tuple(data.columns[position] for position in kept) if data.columns else ()
    names = tuple(data.names[position] for position in kept) if data.names else ()
    notes = tuple(note for note in data.notes if note.key != "reading.roles")
    return replace(data, X=take_columns(data.X, kept), columns=columns, names=names, notes=notes)


def _for_columns_left(
    candidate: Candidate, experiment: "Experiment", left: Dataset, gone: Sequence[int], scale: bool
) -> Candidate:
    from sklearn.pipeline import make_pipeline

    from careo.models.candidates import make_candidates
    from careo.models.estimators.blank_columns import BlankColumns

    X = experiment.data.X
    if (
        gone
        and not candidate.spec
        and not sparse.issparse(X)
        and any(map(_may_pick_columns, parts_of(candidate.estimator)))
    ):
        return replace(
            candidate, estimator=make_pipeline(BlankColumns.like(experiment.data, gone), candidate.estimator)
        )
    # Anew, since the preparation goes by the columns.
    (built,) = make_candidates(candidate.spec or candidate.estimator, left, scale=scale, metric=experiment.metrics[0])
    return replace(candidate, estimator=built.estimator)


def _may_pick_columns(part: Any) -> bool:
    """By name or by position. It would then fail without one, or worse, take its neighbour."""
    if library_of(part) not in ("sklearn", "lightgbm", "xgboost", "careo") or type(part).__name__ in _PICKING_COLUMNS:
        return True
    settings = ("categorical_features", "categorical_feature", "monotonic_cst", "monotone_constraints", "categories")
    return any(not isinstance(getattr(part, name, None), str | None) for name in settings)
