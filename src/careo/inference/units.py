"""Which rows count as independent evidence: single rows, groups, or stretches of time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from careo.core.arrays import Ints
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target

# Three units give a variance too rough to hold a skewed loss.
_FEWEST_UNITS = 4
# Beyond this many units, random bundles of them give the same variance for less time and memory.
_MOST_UNITS = 10_000
_FEWEST_STRETCHES_OF_A_TEST_SET = 8
_STRETCHES_OF_AN_ANALYSIS = 20


@dataclass(frozen=True, eq=False)
class Dependence:
    kind: str
    """`rows`, `groups`, `time` or `groups_and_time`."""
    units: Mapping[str, Ints] = field(default_factory=dict)
    """For `rows`, `groups` or `time`: every row's unit. Units of time are in order, and neighbours go together."""
    reason: str = ""
    """Why these splits allow no interval: `cuts_groups`, `trains_on_future` or `too_few`."""


def dependence_of(target: Target, plan: SplitPlan) -> Dependence:
    """Groups and time count where the splits respect them. Splits that respect neither measure something else."""
    units = {}
    if target.groups is not None and _keeps_groups_whole(plan, target.groups):
        units["groups"] = bundled(target.groups, _MOST_UNITS)
    # Splits that all train on earlier rows than they test were made for rows in time order, declared or not.
    time = np.arange(target.n_rows) if target.time is None else target.time
    if all(_looks_forward(split, time, declared=target.time is not None) for split in plan.splits):
        units["time"] = _tested_times(time, plan)
    if not units:
        if target.groups is not None:
            return Dependence("groups", reason="cuts_groups")
        if target.time is not None:
            return Dependence("time", reason="trains_on_future")
        units["rows"] = bundled(np.arange(target.n_rows), _MOST_UNITS)
    kind = "_and_".join(units)
    if any(_too_few(each, plan) for each in units.values()):
        return Dependence(kind, reason="too_few")
    return Dependence(kind, units)


def units_of_test_set(target: Target, rows: Ints) -> Ints | None:
    """For one fixed test set: each of these rows' unit, or None where every row is its own."""
    if target.groups is not None:
        distinct, group = np.unique(target.groups[rows], return_inverse=True)
        return group if len(distinct) < len(rows) else None
    if target.time is None:
        return None
    distinct, moment = np.unique(target.time[rows], return_inverse=True)
    return stretches(moment, max(_FEWEST_STRETCHES_OF_A_TEST_SET, round(len(distinct) ** (1 / 3))))


def independent_units(target: Target) -> Ints:
    """For an analysis: each row's group, its stretch of time, or itself."""
    if target.groups is not None:
        return target.groups
    if target.time is not None:
        return stretches(target.time, _STRETCHES_OF_AN_ANALYSIS)
    return np.arange(target.n_rows)


def stretches(moments: Ints, count: int) -> Ints:
    """Times, numbered from 0, cut into at most so many stretches of equal length.

    Errors close in time go together, while a few long stretches are nearly independent.
    """
    n_moments = int(moments.max()) + 1
    return moments.astype(np.int64) * min(count, n_moments) // n_moments


def bundled(units: Ints, most: int) -> Ints:
    """The units dealt at random into at most so many. Their sums are independent too, and their total is as skewed."""
    count = int(units.max()) + 1
    return units if count <= most else (np.random.default_rng(0).permutation(count) % most)[units]


def _too_few(units: Ints, plan: SplitPlan) -> bool:
    seen: set[int] = set()
    for split in plan.splits:
        seen.update(np.unique(units[split.test]).tolist())
        if len(seen) >= _FEWEST_UNITS:
            return False
    return True


def _keeps_groups_whole(plan: SplitPlan, groups: Ints) -> bool:
    sizes = np.bincount(groups)

    def whole(split: Split) -> bool:
        tested = np.unique(groups[split.test])
        if split.listed_train is None:
            return bool(sizes[tested].sum() == len(split.test))
        return not np.isin(groups[split.listed_train], tested).any()

    return all(whole(split) for split in plan.splits)


def _looks_forward(split: Split, time: Ints, *, declared: bool) -> bool:
    return bool(time[split.train].max() <= time[split.test].min()) if split.n_train else declared


def _tested_times(time: Ints, plan: SplitPlan) -> Ints:
    """Each row's place among the times that are tested. Earlier rows count with the first."""
    tested = np.flatnonzero(np.bincount(time[plan.test_rows]))
    return stretches(np.maximum(np.searchsorted(tested, time, side="right") - 1, 0), _MOST_UNITS)
