"""Which rows count as independent evidence, read from the splits themselves."""

from dataclasses import dataclass

import numpy as np

from careo.core.arrays import Ints
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target

_FEWEST_UNITS = 3
# Beyond this many units, random bundles of them give the same variance for less time and memory.
_MOST_UNITS = 10_000
_MOST_STRETCHES = 12


@dataclass(frozen=True, eq=False)
class Dependence:
    kind: str
    """`rows`, `groups`, `time` or `groups_and_time`."""
    units: tuple[Ints, ...] = ()
    """For each way in which rows belong together, every row's unit."""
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
        units["time"] = _stretches(time, plan)
    if not units:
        if target.groups is not None:
            return Dependence("groups", reason="cuts_groups")
        if target.time is not None:
            return Dependence("time", reason="trains_on_future")
        units["rows"] = bundled(np.arange(target.n_rows), _MOST_UNITS)
    kind = "_and_".join(units)
    if any(_too_few(each, plan) for each in units.values()):
        return Dependence(kind, reason="too_few")
    return Dependence(kind, tuple(units.values()))


def bundled(units: Ints, most: int) -> Ints:
    """The units dealt at random into at most so many."""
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


def _stretches(time: Ints, plan: SplitPlan) -> Ints:
    """A few long stretches of the tested times, so that most of the autocorrelation stays inside one."""
    tested = np.flatnonzero(np.bincount(time[plan.test_rows]))
    count = min(max(4, round(len(tested) ** (1 / 3))), _MOST_STRETCHES, len(tested))
    starts = tested[np.arange(1, count) * len(tested) // count]
    return np.searchsorted(starts, time, side="right")
