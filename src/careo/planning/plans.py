"""The plan that a `cv` argument stands for."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.planning.forward import forward_splits
from careo.planning.given import from_indices, from_splitter
from careo.planning.random_splits import count_units, random_split, shuffled_folds

_FOLDS = 10
_FEWEST_REPEATS = 3
_MOST_REPEATS = 10


@dataclass(frozen=True)
class MonteCarlo:
    """Random splits. `test_size` is a share or a number of rows: by default the holdout's, else a fifth."""

    splits: int = 100
    test_size: float | None = None


def make_plan(cv: Any, data: Dataset, *, seed: int, gap: int | None = None) -> SplitPlan:
    target, n = data.target, data.n_rows
    if gap and (target.time is None or gap < 0 or not (cv is None or isinstance(cv, int))):
        raise InputError("a gap is a number of distinct times, from 0, and needs time and forward splits.")
    if count_units(target) < 2:
        raise InputError(f"at least 2 {'rows' if target.groups is None else 'groups'} are needed to split.")
    if cv is None and data.n_holdout and target.time is None:
        cv = MonteCarlo()
    plan = _repeated_splits(cv, data, seed, gap or 0)
    return replace(plan, holdout=Split(n, np.arange(n - data.n_holdout, n))) if data.n_holdout else plan


def _repeated_splits(cv: Any, data: Dataset, seed: int, gap: int) -> SplitPlan:
    target, rng = data.target, np.random.default_rng(seed)
    is_count = isinstance(cv, int | np.integer)
    if target.time is not None and (cv is None or is_count):
        return SplitPlan(tuple(forward_splits(target, cv, gap, rng)), "forward")
    if cv is None:
        return _default_plan(target, rng)
    if is_count:
        return SplitPlan(tuple(shuffled_folds(target, int(cv), rng)), "k-fold")
    if isinstance(cv, MonteCarlo | str) and target.time is not None:
        raise InputError("these splits would train on the future. With time, give a number of folds or none.")
    if isinstance(cv, MonteCarlo):
        return _monte_carlo(cv, data, rng)
    if isinstance(cv, str):
        if cv != "loo":
            raise InputError(f'the only plan with a name is "loo" (leave one out); got {cv!r}.')
        return _leave_one_out(target)
    if type(cv).__name__ == "LeaveOneOut" and target.groups is None:
        return _leave_one_out(target)
    if hasattr(cv, "split"):
        return SplitPlan(tuple(from_splitter(cv, data, seed)))
    if isinstance(cv, Iterable):
        return SplitPlan(tuple(from_indices(cv, data.n_rows)))
    raise InputError(f"cv takes a number of folds, a splitter or (train, test) pairs; got {cv!r}.")


def _default_plan(target: Target, rng: np.random.Generator) -> SplitPlan:
    if count_units(target) <= _FOLDS:
        return _leave_one_out(target)
    splits = tuple(split for _ in range(_MOST_REPEATS) for split in shuffled_folds(target, _FOLDS, rng))
    return SplitPlan(splits, "k-fold", stops=tuple(range(_FEWEST_REPEATS * _FOLDS, len(splits), _FOLDS)))


def _leave_one_out(target: Target) -> SplitPlan:
    units = np.arange(target.n_rows) if target.groups is None else target.groups
    tests = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    return SplitPlan(tuple(Split(target.n_rows, test) for test in tests), "leave-one-out")


def _monte_carlo(cv: MonteCarlo, data: Dataset, rng: np.random.Generator) -> SplitPlan:
    size = (data.n_holdout or 0.2) if cv.test_size is None else cv.test_size
    n_test = math.ceil(round(size * data.n_rows, 6)) if 0 < size < 1 else size
    if not 1 <= n_test < data.n_rows or n_test % 1:
        raise InputError(f"the test size must be a share below 1, or 1 to {data.n_rows - 1} rows; got {size}.")
    if cv.splits < 1:
        raise InputError(f"the number of splits must be at least 1; got {cv.splits}.")
    # The user's split is judged against splits left wholly to chance, class mix included.
    stratified = not data.n_holdout
    splits = (random_split(data.target, int(n_test), rng, stratified=stratified) for _ in range(cv.splits))
    return SplitPlan(tuple(splits), "monte-carlo")
