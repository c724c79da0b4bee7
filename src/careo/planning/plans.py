"""The plan that a `cv` argument stands for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.metrics.metric import nothing_to_rank
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.planning.forward import forward_splits
from careo.planning.given import from_input_positions, from_splitter
from careo.planning.random_splits import count_units, random_split, shuffled_folds

# Up to so many rows: the folds, and the fewest and most repeats. On a large table each fit is dear,
# a fifth of the rows less changes a model little, and intervals are narrow anyway.
_DEFAULTS = ((20_000, 10, 3, 10), (200_000, 5, 2, 4), (math.inf, 5, 2, 2))
_MOST_SPLITS = 100_000

_FEWEST_FOLDS_FOR_MANY_CLASSES = 5
_MOST_PREDICTIONS = 500_000_000


@dataclass(frozen=True)
class MonteCarlo:
    """Random splits. `test_size` is a share or a number of rows: by default the holdout's, else a fifth."""

    splits: int = 100
    test_size: float | None = None


def make_plan(
    cv: Any, data: Dataset, *, seed: int, gap: int | None = None, metrics: Sequence[Metric] = ()
) -> SplitPlan:
    """The default plan suits the `metrics`. Another plan is refused if the first of them is defined on no split."""
    target, n = data.target, data.n_rows
    if gap is not None and not (_is_count(gap) and gap >= 0):
        raise InputError(f"the gap is a whole number of distinct times, from 0; got {gap!r}.")
    if gap and (target.time is None or not (cv is None or _is_count(cv))):
        raise InputError("a gap needs forward splits: give the time, and a number of folds or none.")
    if count_units(target) < 2:
        raise InputError(f"at least 2 {'rows' if target.groups is None else 'groups'} are needed to split.")
    if cv is None and data.n_holdout and target.time is None:
        cv = MonteCarlo()
    if cv is None and target.time is None:
        plan = _default_plan(target, np.random.default_rng(seed), ranks=any(each.traits.ranks for each in metrics))
    else:
        plan = _repeated_splits(cv, data, seed, gap or 0)
    if metrics and not metrics[0].is_defined_on(target, plan).any():
        raise nothing_to_rank(metrics[0])
    return replace(plan, holdout=Split(n, np.arange(n - data.n_holdout, n))) if data.n_holdout else plan


def _repeated_splits(cv: Any, data: Dataset, seed: int, gap: int) -> SplitPlan:
    target, rng = data.target, np.random.default_rng(seed)
    is_count = _is_count(cv)
    if target.time is not None and (cv is None or is_count):
        return SplitPlan(tuple(forward_splits(target, cv, gap, rng)), "forward")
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
        # The same splits, without a list of training rows for each.
        return _leave_one_out(target)
    if hasattr(cv, "split"):
        return SplitPlan(tuple(from_splitter(cv, data, seed)))
    if isinstance(cv, Iterable):
        return SplitPlan(tuple(from_input_positions(cv, target)))
    raise InputError(f"cv takes a number of folds, a splitter or (train, test) pairs; got {cv!r}.")


def _default_plan(target: Target, rng: np.random.Generator, *, ranks: bool) -> SplitPlan:
    """Repeats come from one seeded sequence, so a run that stops early is a prefix of one that goes on."""
    folds, fewest, most = next(rest for rows, *rest in _DEFAULTS if target.n_rows <= rows)
    if ranks:
        folds = min(folds, max(_most_folds_with_each_class(target), 2))
    if count_units(target) <= folds:
        return _leave_one_out(target)
    splits = tuple(split for _ in range(most) for split in shuffled_folds(target, folds, rng))
    return SplitPlan(splits, "k-fold", stops=tuple(range(fewest * folds, len(splits), folds)))


def _most_folds_with_each_class(target: Target) -> int:
    """As many as there are rows, or groups, with the rarest class. Of three or more, the rarest may go short."""
    labels = target.y
    if target.groups is not None:
        labels = np.unique(target.groups.astype(np.int64) * target.n_classes + target.y) % target.n_classes
    holders = np.sort(np.bincount(labels))
    return int(max(holders[0], min(holders[-2], _FEWEST_FOLDS_FOR_MANY_CLASSES)))


def _leave_one_out(target: Target) -> SplitPlan:
    units = np.arange(target.n_rows) if target.groups is None else target.groups
    tests = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    return SplitPlan(tuple(Split(target.n_rows, test) for test in tests), "leave-one-out")


def _monte_carlo(cv: MonteCarlo, data: Dataset, rng: np.random.Generator) -> SplitPlan:
    size = (data.n_holdout or 0.2) if cv.test_size is None else cv.test_size
    if not isinstance(size, Real):
        raise InputError(f"the test size is a share or a number of rows; got {size!r}.")
    n_test = math.ceil(round(size * data.n_rows, 6)) if 0 < size < 1 else size
    if not 1 <= n_test < data.n_rows or n_test % 1:
        raise InputError(f"the test size must be a share below 1, or 1 to {data.n_rows - 1} rows; got {size}.")
    if not _is_count(cv.splits) or not 1 <= cv.splits <= _MOST_SPLITS:
        raise InputError(f"the number of splits is a whole number from 1 to {_MOST_SPLITS:,}; got {cv.splits!r}.")
    if cv.splits * n_test > _MOST_PREDICTIONS:
        raise InputError(
            f"{cv.splits:,} splits of {int(n_test):,} test rows are more than {_MOST_PREDICTIONS:,} predictions for "
            "each model. Use fewer splits or a smaller test size."
        )
    # The user's split is judged against splits left wholly to chance, class mix included.
    stratified = not data.n_holdout
    splits = (random_split(data.target, int(n_test), rng, stratified=stratified) for _ in range(cv.splits))
    return SplitPlan(tuple(splits), "monte-carlo")


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
