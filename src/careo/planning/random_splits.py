"""Shuffled folds and random test sets that keep groups whole and classes in proportion."""

import numpy as np

from careo.core.arrays import Ints
from careo.core.errors import InputError
from careo.core.splits import Split
from careo.core.target import Target


def count_units(target: Target) -> int:
    """Units are what a split never divides: groups, else rows."""
    return target.n_rows if target.groups is None else int(target.groups.max()) + 1


def shuffled_folds(target: Target, folds: int, rng: np.random.Generator) -> list[Split]:
    units, noun = count_units(target), "rows" if target.groups is None else "groups"
    if not 2 <= folds <= units:
        raise InputError(f"cannot make {folds} folds from {units} {noun}. Use from 2 to {units} folds.")
    fold_of = _deal_rows(target, folds, rng) if target.groups is None else _deal_groups(target, folds, rng)
    order = np.argsort(fold_of.astype(np.min_scalar_type(folds)), kind="stable").astype(np.int32)
    ends = np.cumsum(np.bincount(fold_of)).tolist()
    return [Split(target.n_rows, order[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def random_split(target: Target, n_test: int, rng: np.random.Generator, *, stratified: bool) -> Split:
    if target.groups is not None:
        order = rng.permutation(count_units(target))
        reached = np.cumsum(np.bincount(target.groups)[order])[:-1]
        test = np.flatnonzero(np.isin(target.groups, order[: np.abs(reached - n_test).argmin() + 1]))
    elif stratified and target.classes is not None:
        evenly = ((np.arange(n_test) + rng.random()) * (target.n_rows / n_test)).astype(int)
        test = np.sort(_shuffled_by_class(target, rng)[evenly])
    else:
        test = np.sort(rng.choice(target.n_rows, n_test, replace=False, shuffle=False))
    return Split(target.n_rows, test.astype(np.int32))


def _shuffled_by_class(target: Target, rng: np.random.Generator) -> Ints:
    order = rng.permutation(target.n_rows)
    if target.classes is None:
        return order
    return order[np.argsort(target.y[order].astype(target.value_type), kind="stable")]


def _deal_rows(target: Target, folds: int, rng: np.random.Generator) -> Ints:
    fold_of = np.empty(target.n_rows, dtype=int)
    fold_of[_shuffled_by_class(target, rng)] = np.arange(target.n_rows) % folds
    return fold_of


def _deal_groups(target: Target, folds: int, rng: np.random.Generator) -> Ints:
    """Each group, in random order, joins the fold that so far has least of its classes."""
    assert target.groups is not None
    shares = np.zeros((count_units(target), max(target.n_classes, 1)))
    np.add.at(shares, (target.groups, target.y if target.n_classes else np.zeros_like(target.groups)), 1)
    shares /= np.maximum(shares.sum(axis=0), 1)
    held, fold_of = np.zeros((folds, shares.shape[1])), np.empty(len(shares), dtype=int)
    for dealt, group in enumerate(rng.permutation(len(shares))):
        fold_of[group] = dealt if dealt < folds else (held @ shares[group]).argmin()
        held[fold_of[group]] += shares[group]
    return fold_of[target.groups]
