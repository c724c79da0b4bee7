"""The splits that an estimator makes of its own training rows, as a search does, follow the groups and the time."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, TimeSeriesSplit

from careo.core.arrays import Array
from careo.core.candidate import library_of, steps_of
from careo.core.errors import InputError
from careo.core.target import Target
from careo.data.plans.choose import forward_splits
from careo.engines.fit_inputs import group_arguments, is_calibrated, is_group_splitter, is_search

Pairs = list[tuple[Array, Array]]

_DEFAULT_FOLDS = 5
# For these, no `cv` means a closed form for leave-one-out, and not five folds.
_LEAVING_ONE_OUT = ("RidgeCV", "RidgeClassifierCV")
# These predict every training row once, which splits that go forward in time cannot do.
_PREDICTING_EVERY_ROW = ("StackingClassifier", "StackingRegressor", "CalibratedClassifierCV", "TargetEncoder")
# Balancing the classes takes a Python loop over the groups, and with this many, chance does it well enough.
_MOST_GROUPS_TO_STRATIFY = 500


def bind_inner_splits(estimator: Any, target: Target) -> None:
    """Most estimators with a `cv` take no groups or times, but all take the splits themselves."""
    if target.groups is None and target.time is None:
        return
    for part in splitting_parts(estimator):
        if (pairs := inner_splits(part, target)) is not None:
            part.cv = pairs
    for search in calibrated_searches(estimator, target):
        search.cv = GroupKFold(plain_folds(search))


def calibrated_searches(estimator: Any, target: Target) -> list[Any]:
    """Those with a plain number of folds. They see other rows on each fold, so they get the groups as an argument."""
    if target.groups is None:
        return []
    inner = (steps_of(part.estimator)[-1] for part in splitting_parts(estimator) if is_calibrated(part))
    return [search for search in inner if is_search(search) and plain_folds(search)]


def last_fold(target: Target, folds: int) -> tuple[Array, Array]:
    """One division of the rows, with about one part in `folds` on its second side."""
    pairs = None
    if target.time is not None:
        pairs = _forward(target, max(folds - 1, 2))
    elif target.groups is not None:
        pairs = _by_group(target, folds, stratified=target.classes is not None)
    if pairs:
        return pairs[-1]
    order = np.random.default_rng(0).permutation(target.n_rows)
    if target.classes is not None:
        order = order[np.argsort(target.y[order], kind="stable")]
    second = np.sort(order[min(folds, target.n_rows) - 1 :: folds])
    return np.setdiff1d(order, second), second


def has_inner_splits(estimator: Any, target: Target) -> bool:
    """Whether a fit needs the rows' groups or times."""
    if target.groups is None and target.time is None:
        return False
    return bool(splitting_parts(estimator) or (target.groups is not None and group_arguments(estimator)))


def splitting_parts(estimator: Any) -> list[Any]:
    """scikit-learn's and Optuna's estimators with a `cv` that are fitted on the same rows as the whole."""
    parts = []
    for step in steps_of(estimator):
        if library_of(step) == "sklearn":
            parts += [step] if "cv" in vars(step) else []
            parts += [part for member in _members_on_the_same_rows(step) for part in splitting_parts(member)]
        elif type(step).__name__ == "OptunaSearchCV" and isinstance(step.subsample, float) and step.subsample == 1:
            parts.append(step)
    return parts


def inner_splits(part: Any, target: Target) -> Pairs | None:
    """Positions among the target's rows. None leaves the part's `cv` as it is."""
    if is_group_splitter(part.cv) and target.groups is not None:
        return list(part.cv.split(target.groups, target.y, target.groups))
    folds = plain_folds(part)
    if folds is None:
        return None
    if target.time is not None and can_go_forward(part):
        return _forward(target, folds)
    if target.groups is not None:
        return _by_group(target, folds, stratified=is_classifier(part))
    return None


def can_go_forward(part: Any) -> bool:
    return type(part).__name__ not in _PREDICTING_EVERY_ROW


def _members_on_the_same_rows(step: Any) -> list[Any]:
    match type(step).__name__:
        case "TransformedTargetRegressor":
            return [step.regressor]
        case "VotingClassifier" | "VotingRegressor":
            return [member for _, member in step.estimators]
    return []


def plain_folds(part: Any) -> int | None:
    if part.cv is None:
        return None if type(part).__name__ in _LEAVING_ONE_OUT else _DEFAULT_FOLDS
    return int(part.cv) if isinstance(part.cv, Integral) and int(part.cv) > 1 else None


def _by_group(target: Target, folds: int, *, stratified: bool) -> Pairs | None:
    n_groups = len(np.unique(np.asarray(target.groups)))
    if n_groups < 2:
        return None
    folds = min(folds, n_groups)
    stratified = stratified and n_groups <= _MOST_GROUPS_TO_STRATIFY and int(np.bincount(target.y).min()) >= folds
    splitter = StratifiedGroupKFold(folds) if stratified else GroupKFold(folds)
    return [(train, test) for train, test in splitter.split(target.y, target.y, target.groups) if len(test)]


def _forward(target: Target, folds: int) -> Pairs | None:
    """Rows with equal times are never parted."""
    times, ranks = np.unique(np.asarray(target.time), return_inverse=True)
    folds = min(folds, len(times) - 1)
    if folds < 2:
        return None
    if target.groups is None:
        windows = TimeSeriesSplit(folds).split(times)
        return [(np.flatnonzero(np.isin(ranks, past)), np.flatnonzero(np.isin(ranks, now))) for past, now in windows]
    groups = np.unique(target.groups, return_inverse=True)[1]
    try:
        splits = forward_splits(replace(target, groups=groups, time=ranks), folds, 0, np.random.default_rng(0))
    except InputError:  # Too few times or groups to follow both.
        return _forward(replace(target, groups=None), folds)
    return [(split.train, split.test) for split in splits]
