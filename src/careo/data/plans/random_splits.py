"""Shuffled folds and random test sets that keep groups whole and classes in proportion."""

import numpy as np

from careo.core.arrays import Floats, Ints
from careo.core.errors import InputError
from careo.core.splits import Split
from careo.core.target import Target

# With more groups than this for each fold, dealing them in turn evens the folds out well enough.
_GROUPS_PLACED_ONE_BY_ONE = 100


def count_units(target: Target) -> int:
    """Units are what a split never divides: groups, else rows."""
    return target.n_rows if target.groups is None else int(target.groups.max()) + 1


def shuffled_folds(target: Target, folds: int, rng: np.random.Generator, *, stratified: bool = True) -> list[Split]:
    units, noun = count_units(target), "rows" if target.groups is None else "groups"
    if not 2 <= folds <= units:
        remedy = f"Use from 2 to {units} folds." if units > 2 else "Use 2 folds."
        raise InputError(f"cannot make {folds} folds from {units} {noun}. {remedy}")
    classes = target.y.astype(target.value_type) if stratified and target.classes is not None else None
    if target.groups is None:
        fold_of = _deal_in_turn(units, classes, folds, rng)
    else:
        fold_of = _deal_groups(target.groups, classes, folds, rng)[target.groups]
    order = np.argsort(fold_of, kind="stable").astype(np.int32)
    ends = np.cumsum(np.bincount(fold_of)).tolist()
    return [Split(target.n_rows, order[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def random_split(target: Target, n_test: int, rng: np.random.Generator, *, stratified: bool) -> Split:
    if target.groups is not None:
        order = rng.permutation(count_units(target))
        reached = np.cumsum(np.bincount(target.groups)[order])[:-1]
        test = np.flatnonzero(np.isin(target.groups, order[: np.abs(reached - n_test).argmin() + 1]))
    elif stratified and target.classes is not None:
        evenly = ((np.arange(n_test) + rng.random()) * (target.n_rows / n_test)).astype(int)
        test = np.sort(_shuffled_by_class(target.n_rows, target.y.astype(target.value_type), rng)[evenly])
    else:
        test = np.sort(rng.choice(target.n_rows, n_test, replace=False, shuffle=False))
    return Split(target.n_rows, test.astype(np.int32))


def _shuffled_by_class(count: int, classes: Ints | None, rng: np.random.Generator) -> Ints:
    order = rng.permutation(count)
    return order if classes is None else order[np.argsort(classes[order], kind="stable")]


def _deal_in_turn(count: int, classes: Ints | None, folds: int, rng: np.random.Generator) -> Ints:
    fold_of = np.empty(count, dtype=np.min_scalar_type(folds))
    fold_of[_shuffled_by_class(count, classes, rng)] = np.arange(count) % folds
    return fold_of


def _deal_groups(groups: Ints, classes: Ints | None, folds: int, rng: np.random.Generator) -> Ints:
    """Each group, in random order, joins the fold that so far has least of its classes."""
    count = int(groups.max()) + 1
    classes = np.zeros(len(groups), dtype=np.int8) if classes is None else classes
    sizes = np.bincount(classes)
    if count > _GROUPS_PLACED_ONE_BY_ONE * folds:
        rarest_last = np.argsort(-sizes[classes], kind="stable")
        rarest_class = np.empty(count, dtype=classes.dtype)
        rarest_class[groups[rarest_last]] = classes[rarest_last]
        return _deal_in_turn(count, rarest_class, folds, rng)
    cells = np.bincount(groups.astype(np.intp) * len(sizes) + classes, minlength=count * len(sizes))
    shares: Floats = cells.reshape(count, -1) / np.maximum(sizes, 1)
    held, fold_of = np.zeros((folds, len(sizes))), np.empty(count, dtype=np.min_scalar_type(folds))
    # A small pull towards emptier folds breaks ties, so that every fold gets a group.
    pull = shares + 1e-6 / count
    for group in rng.permutation(count).tolist():
        fold = fold_of[group] = (held @ pull[group]).argmin()
        held[fold] += shares[group]
    return fold_of
