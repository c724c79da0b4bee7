"""A family of models from one estimator."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from careo.core.candidate import steps_of
from careo.core.errors import InputError, unknown


def vary(estimator: Any, **grid: Any) -> dict[str, Any]:
    """One copy of `estimator` for each combination of values, named like `Ridge(alpha=0.1)`."""
    known = estimator.get_params(deep=True)
    for name in grid:
        if name not in known:
            raise unknown("parameter", name, known, type(estimator).__name__)
    listed = {k: list(v) if isinstance(v, Iterable) and not isinstance(v, str | dict) else [v] for k, v in grid.items()}
    if empty := [name for name, values in listed.items() if not values]:
        raise InputError(f"{empty[0]} was given no values.")
    kind = type(steps_of(estimator)[-1]).__name__
    return {
        name: clone(estimator).set_params(**clone(values, safe=False))
        for name, values in named_combinations(kind, listed).items()
    }


def named_combinations(kind: str, grid: Mapping[str, list[Any]]) -> dict[str, dict[str, Any]]:
    short = [name.rpartition("__")[2] for name in grid]
    labels = short if len(set(short)) == len(short) else list(grid)
    shown = [list(zip(_texts(values), values, strict=True)) for values in grid.values()]
    combinations = {}
    for choice in product(*shown):
        inside = ", ".join(f"{label}={text}" for label, (text, _) in zip(labels, choice, strict=True))
        combinations[f"{kind}({inside})" if inside else kind] = {k: v for k, (_, v) in zip(grid, choice, strict=True)}
    return combinations


def _texts(values: list[Any]) -> list[str]:
    """Short forms, unless shortening would give two values one name."""
    short = [str(float(f"{v:.6g}")) if isinstance(v, float | np.floating) else str(v) for v in values]
    return short if len(set(short)) == len(short) else [str(value) for value in values]
