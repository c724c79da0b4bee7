"""Splits that train on the past and test on what follows."""

import numpy as np

from careo.core.errors import InputError
from careo.core.splits import Split
from careo.core.target import Target
from careo.planning.random_splits import count_units, shuffled_folds

_GROUP_FOLDS = 5


def forward_splits(target: Target, windows: int | None, gap: int, rng: np.random.Generator) -> list[Split]:
    """The later half of the rows is tested in consecutive windows. `gap` counts distinct times.

    With groups, each window is tested for some groups at a time, on the past of the other groups.
    """
    time = target.time
    assert time is not None
    if windows is not None and not 1 <= windows < target.n_rows:
        raise InputError(f"cannot make {windows} forward splits from {target.n_rows} rows. Use about 5 or 10.")
    # Training rows go in time order, for estimators that cut their own validation set from the end.
    in_order = np.argsort(time, kind="stable").astype(np.int32)
    ordered = time[in_order]
    cuts = np.linspace(target.n_rows / 2, target.n_rows, windows or 10, endpoint=False).astype(int)
    starts = np.unique(np.maximum(ordered[cuts], gap + 1))
    starts = starts[starts <= ordered[-1]]
    if not len(starts) or (windows and len(starts) < windows):
        raise InputError(
            f"{ordered[-1] + 1} distinct times are too few for {windows or 'any'} forward splits with a gap "
            f"of {gap}. Use fewer folds or a smaller gap."
        )
    splits = []
    for start, stop in zip(starts, [*starts[1:], ordered[-1] + 1], strict=True):
        past, window = time < start - gap, (time >= start) & (time < stop)
        sides = [(past, window)]
        if target.groups is not None:
            folds = shuffled_folds(target, min(_GROUP_FOLDS, count_units(target)), rng)
            held = (np.isin(np.arange(target.n_rows), fold.test) for fold in folds)
            sides = [(past & ~out, window & out) for out in held]
        for train, test in sides:
            if train.any() and test.any():
                splits.append(Split(target.n_rows, np.flatnonzero(test).astype(np.int32), in_order[train[in_order]]))
    if not splits:
        raise InputError("no group has rows later than another group's. Split by group or by time alone.")
    return splits
