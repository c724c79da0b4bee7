"""An experiment with its critical flaws mended, all together, as their findings' options would mend them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.core.arrays import Floats
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.data.columns import numbers_of
from careo.data.derived_keys import DUPLICATES, PART, alone_if_missing, duplicate_groups, pattern_groups
from careo.data.features import with_columns
from careo.data.target import make_target
from careo.findings.finding import Finding
from careo.findings.pricing import joined_groups
from careo.findings.sample import FeatureSample, level_codes

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment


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
    from careo.models.fewer_columns import for_columns_left

    data, table = experiment.data, FeatureSample(experiment.data, experiment.seed)
    gone = sorted({position for finding in findings for position in table.positions(finding.columns)})
    left, kept = _without_columns(data, gone) if gone else (data, list(range(len(data.names))))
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
    metric = experiment.metrics[0]
    candidates = tuple(
        for_columns_left(each, data, left, kept, scale=scale, metric=metric) for each in experiment.candidates
    )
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


def _without_columns(data: Dataset, gone: Sequence[int]) -> tuple[Dataset, list[int]]:
    """With the positions that are left."""
    kept = [position for position in range(data.X.shape[1]) if position not in gone]
    if not kept:
        raise InputError("no columns are left to predict from.")
    left = with_columns(data, kept)
    sets = {label: tuple(name for name in own if name in left.names) for label, own in data.feature_sets.items()}
    notes = tuple(note for note in data.notes if note.key != "reading.roles")
    return replace(left, notes=notes, feature_sets={label: own for label, own in sets.items() if own}), kept
