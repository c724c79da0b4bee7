"""A copy of an estimator that is ready for one fit: seeded, quiet, and on one thread."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from careo.core.candidate import library_of
from careo.engines.fit_inputs import comes_from
from careo.models.copies import unfitted_copy

_OWN_THREAD_POOLS = ("lightgbm", "xgboost")
_NAMES_FOR_THREADS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads")


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A copy with every missing seed set, on one thread: the cores are divided among fits, not within them."""
    copy = unfitted_copy(estimator)
    parameters = copy.get_params(deep=True)
    parts = {"": copy} | {path: value for path, value in parameters.items() if hasattr(value, "get_params")}
    seeds = _seeds_of_parts(parts, seed)
    changes: dict[str, Any] = {}
    for path, value in parameters.items():
        owner, _, name = path.rpartition("__")
        if name == "random_state" and value is None and owner in seeds:
            changes[path] = seeds[owner]
        elif _counts_threads(name, value, parts.get(owner)):
            changes[path] = 1
        elif name == "boosting_type" and _would_chatter(parts.get(owner)):
            changes[path.removesuffix(name) + "verbose"] = -1
    for path, part in parts.items():
        if comes_from(part, "catboost") and not part.is_fitted():
            part.set_params(**_for_catboost(part.get_params(), seeds.get(path, seed)))
    if changes:
        copy.set_params(**changes)
    return copy


def _counts_threads(name: str, value: Any, owner: Any) -> bool:
    if name not in _NAMES_FOR_THREADS:
        return False
    has_own_pool = any(comes_from(owner, library) for library in _OWN_THREAD_POOLS)
    return has_own_pool or (name == "n_jobs" and value is not None)


def _for_catboost(given: dict[str, Any], seed: int) -> dict[str, Any]:
    """It lists only the parameters that were set. Left alone, it prints every round and leaves a folder of logs."""
    changes: dict[str, Any] = {"thread_count": 1}
    for name, value, *other_names in (
        ("random_seed", seed, "random_state"),
        ("verbose", False, "silent", "logging_level", "verbose_eval"),
        ("allow_writing_files", False, "train_dir"),
    ):
        if given.keys().isdisjoint([name, *other_names]):
            changes[name] = value
    return changes


def _seeds_of_parts(parts: dict[str, Any], seed: int) -> dict[str, int]:
    """Members that work side by side get distinct seeds, or an ensemble would hold one model many times.

    A pipeline's steps share its seed, so that an engine can fit each alone.
    """
    seeds, members = {"": seed}, Counter[str]()
    inside_own_class = set()
    for path in sorted(filter(None, parts), key=lambda each: each.count("__")):
        owner = path.rpartition("__")[0]
        container, owner_seed = parts.get(owner), seeds.get(owner, seed)
        position = 0 if isinstance(container, Pipeline) else members[owner]
        members[owner] += 1
        if position:
            owner_seed = int(np.random.SeedSequence([owner_seed, position]).generate_state(1)[0] >> 1)
        seeds[path] = owner_seed
        if owner in inside_own_class or library_of(container) != "sklearn":
            inside_own_class.add(path)
    # A user's class may copy its part many times. Left unseeded, the copies draw from the seeded global generator.
    drawing = {path for path in inside_own_class if library_of(parts[path]) == "sklearn"}
    return {path: own for path, own in seeds.items() if path not in drawing}


def _would_chatter(estimator: Any) -> bool:
    """Unless told otherwise, LightGBM writes several lines a fit to standard output, where results go."""
    return comes_from(estimator, "lightgbm") and not {"verbose", "verbosity"} & set(estimator.get_params())
