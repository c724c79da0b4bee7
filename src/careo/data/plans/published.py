"""The splits that the methods chosen by name prescribe."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from careo.core.arrays import Ints
from careo.core.errors import InputError
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.data.plans.random_splits import count_units, random_split, shuffled_folds

HALVINGS, SPLITS_OF_A_HALF = 10, 15
NESTED_ROUNDS, NESTED_FOLDS = 25, 5
HALF_SAMPLES, FOLDS, ROUNDS_OF_ALL_ROWS, ROUNDS_OF_A_HALF = 25, 10, 10, 2
_FEWEST_UNITS = 10


def five_by_two(target: Target, rng: np.random.Generator) -> SplitPlan:
    _require_shuffling(target)
    return SplitPlan(tuple(split for _ in range(5) for split in shuffled_folds(target, 2, rng, stratified=False)))


def is_five_by_two(plan: SplitPlan) -> bool:
    return plan.repeats is not None and np.array_equal(plan.repeats, np.arange(10) // 2)


def halvings(target: Target, rng: np.random.Generator) -> SplitPlan:
    """Random splits of all rows, then of each half of each halving, all with a tenth of the rows as test set."""
    _require_shuffling(target)
    n, n_test = target.n_rows, round(target.n_rows / 10)
    splits = [random_split(target, n_test, rng, stratified=False) for _ in range(SPLITS_OF_A_HALF)]
    for _ in range(HALVINGS):
        for half in shuffled_folds(target, 2, rng, stratified=False):
            part = _part(target, half.test)
            inside = (random_split(part, n_test, rng, stratified=False) for _ in range(SPLITS_OF_A_HALF))
            splits += [Split(n, half.test[split.test], half.test[split.train]) for split in inside]
    return SplitPlan(tuple(splits))


def half_samples(target: Target, rng: np.random.Generator) -> SplitPlan:
    """Rounds of folds of all rows, then of each half of each halving. Halves leave their class mix to chance."""
    _require_shuffling(target, fewest=2 * FOLDS)
    splits = [split for _ in range(ROUNDS_OF_ALL_ROWS) for split in shuffled_folds(target, FOLDS, rng)]
    units = np.arange(target.n_rows) if target.groups is None else target.groups
    for _ in range(HALF_SAMPLES):
        side = rng.permutation(count_units(target))[units] % 2
        for rows in (np.flatnonzero(side == each).astype(np.int32) for each in (0, 1)):
            part = _part(target, rows)
            inside = (split for _ in range(ROUNDS_OF_A_HALF) for split in shuffled_folds(part, FOLDS, rng))
            splits += [Split(target.n_rows, rows[split.test], rows[split.train]) for split in inside]
    return SplitPlan(tuple(splits))


def nested_folds(target: Target, rng: np.random.Generator) -> SplitPlan:
    """In each round: every fold, then every pair of folds, whose one fit serves the inner loops of both."""
    _require_shuffling(target)
    if target.groups is not None:
        raise InputError("nested cross-validation assumes independent rows. With groups, use the default method.")
    splits = []
    for _ in range(NESTED_ROUNDS):
        folds = shuffled_folds(target, NESTED_FOLDS, rng, stratified=False)
        splits += folds + [Split(target.n_rows, np.concatenate([a.test, b.test])) for a, b in combinations(folds, 2)]
    return SplitPlan(tuple(splits))


def _part(target: Target, rows: Ints) -> Target:
    """These rows, with their groups numbered from 0 again."""
    part = target.take(rows)
    return part if part.groups is None else replace(part, groups=np.unique(part.groups, return_inverse=True)[1])


def _require_shuffling(target: Target, fewest: int = _FEWEST_UNITS) -> None:
    if target.time is not None:
        raise InputError("this method shuffles the rows, so it would train on the future. Use the default method.")
    if count_units(target) < fewest:
        raise InputError(f"this method needs at least {fewest} rows or groups. Use the default method.")
