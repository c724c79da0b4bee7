"""A copy of an estimator that is ready for one fit: seeded, quiet, and on one thread."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from careo.core.candidate import library_of

_OWN_THREAD_POOLS = ("lightgbm", "xgboost")


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A copy with every missing seed set, on one thread: the cores are divided among fits, not within them."""
    copy = clone(estimator)
    parameters = copy.get_params(deep=True)
    parts = {"": copy} | {path: value for path, value in parameters.items() if hasattr(value, "get_params")}
    seeds = _seeds_of_parts(parts, seed)
    changes: dict[str, int] = {}
    for path, value in parameters.items():
        owner, _, name = path.rpartition("__")
        if name == "random_state" and value is None and owner in seeds:
            changes[path] = seeds[owner]
        elif name == "n_jobs" and (value is not None or library_of(parts.get(owner)) in _OWN_THREAD_POOLS):
            changes[path] = 1
        elif name == "boosting_type" and _would_chatter(parts.get(owner)):
            changes[path.removesuffix(name) + "verbose"] = -1
    return copy.set_params(**changes) if changes else copy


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
    return library_of(estimator) == "lightgbm" and not {"verbose", "verbosity"} & set(estimator.get_params())
