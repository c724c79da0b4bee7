"""The plan that a `cv` argument stands for."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from careo.core.arrays import Ints
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.metrics.metric import nothing_to_rank
from careo.core.seeding import global_seed
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.data.plans.random_splits import count_units, random_split, shuffled_folds

# Up to so many rows: the folds, and the fewest and most repeats. On a large table each fit is dear,
# a fifth of the rows less changes a model little, and intervals are narrow anyway.
_DEFAULTS = ((10_000, 10, 2, 10), (200_000, 5, 2, 4), (math.inf, 5, 2, 2))
_MOST_SPLITS = 100_000

_FEWEST_FOLDS_FOR_MANY_CLASSES = 5
_MOST_PREDICTIONS = 500_000_000

_GROUP_FOLDS = 5


@dataclass(frozen=True)
class MonteCarlo:
    """Random splits into training and test rows, to pass as `cv`.

    Parameters
    ----------
    splits : int, default=100
        The number of splits.
    test_size : float or int, optional
        A share or a number of rows. By default the holdout's size, else a fifth.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> cv = careo.MonteCarlo(20, test_size=0.3)
    >>> len(careo.compare("linear", *load_diabetes(return_X_y=True), cv=cv).scores())
    20
    """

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


def from_splitter(splitter: Any, data: Dataset, seed: int) -> list[Split]:
    X, target, order = data.X, data.target, None
    if type(splitter).__name__ == "PredefinedSplit":
        return from_input_positions(splitter.split(), target)
    if target.time is not None:
        # Splitters such as TimeSeriesSplit take the order of the rows for their order in time.
        order = np.argsort(target.time, kind="stable")
        X, target = take_rows(X, order), target.take(order)
    try:
        with global_seed(seed), warnings.catch_warnings():
            # The verdict itself says when splits cut through groups, or when a class is too rare for them.
            warnings.filterwarnings("ignore", "The groups parameter is ignored|The least populated class")
            pairs = splitter.split(X, target.decode(target.y), target.groups)
            return from_indices(pairs if order is None else ((order[a], order[b]) for a, b in pairs), data.n_rows)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these {data.n_rows} rows: {error}") from error


def from_input_positions(pairs: Iterable[Any], target: Target) -> list[Split]:
    """The positions are those of the user's input, in which some rows may have been set aside since."""
    if target.ids is None:
        return from_indices(pairs, target.n_rows)
    ids = target.ids

    def kept(given: Any) -> Ints:
        rows = np.asarray(given)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or (rows < 0).any():
            return rows
        return np.searchsorted(ids, rows[np.isin(rows, ids)])

    return from_indices(((kept(train), kept(test)) for _, train, test in _numbered(pairs)), target.n_rows)


def from_indices(pairs: Iterable[Any], n_rows: int) -> list[Split]:
    splits = []
    for number, train, test in _numbered(pairs):
        train, test = _rows(train, n_rows, number, "training"), _rows(test, n_rows, number, "test")
        untested = np.ones(n_rows, dtype=bool)
        untested[test] = False
        if n_rows - np.count_nonzero(untested) < len(test):
            raise InputError(f"split {number} lists row {np.bincount(test).argmax()} twice in its test set.")
        if not untested[train].all():
            shared = train[~untested[train]][0]
            raise InputError(f"split {number} has row {shared} in both its training and its test set.")
        is_the_rest = len(train) + len(test) == n_rows and np.array_equal(train, np.flatnonzero(untested))
        splits.append(Split(n_rows, test, None if is_the_rest else train))
    if not splits:
        raise InputError("cv gave no splits. A generator can be used only once: pass a list or a splitter.")
    return splits


def _numbered(pairs: Iterable[Any]) -> Iterator[tuple[int, Any, Any]]:
    for number, pair in enumerate(pairs):
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise InputError(f"split {number} is not a (train, test) pair of row positions.") from None
        yield number, train, test


def _rows(given: Any, n_rows: int, number: int, side: str) -> Ints:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise InputError(f"split {number} has no {side} rows.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(f"the {side} rows of split {number} must be positions from 0 to {n_rows - 1}.")
    return rows.astype(np.int32)
