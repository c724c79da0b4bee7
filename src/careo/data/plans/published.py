"""The splits that published tests prescribe."""

from itertools import combinations

import numpy as np

from careo.core.errors import InputError
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.data.plans.random_splits import count_units, random_split, shuffled_folds

HALVINGS, SPLITS_OF_A_HALF = 10, 15
NESTED_ROUNDS, NESTED_FOLDS = 25, 5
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
            part = target.take(half.test)
            if part.groups is not None:
                part = Target(part.y, groups=np.unique(part.groups, return_inverse=True)[1])
            inside = (random_split(part, n_test, rng, stratified=False) for _ in range(SPLITS_OF_A_HALF))
            splits += [Split(n, half.test[split.test], half.test[split.train]) for split in inside]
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


def _require_shuffling(target: Target) -> None:
    if target.time is not None:
        raise InputError("this method shuffles the rows, so it would train on the future. Use the default method.")
    if count_units(target) < _FEWEST_UNITS:
        raise InputError(f"this method needs at least {_FEWEST_UNITS} rows or groups. Use the default method.")
