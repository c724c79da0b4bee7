"""A family of models from one estimator."""

from collections.abc import Iterable, Mapping
from inspect import getfullargspec
from itertools import product
from typing import Any

from sklearn.base import clone

from careo.core.candidate import steps_of
from careo.core.errors import InputError, unknown
from careo.core.privacy import value_text
from careo.models.copies import unfitted_copy


def vary(estimator: Any, **grid: Any) -> dict[str, Any]:
    """Make one copy of an estimator for each combination of values.

    Parameters
    ----------
    estimator : estimator
        It is cloned, never changed.
    **grid : list
        The values of each parameter, named as `set_params` takes them.

    Returns
    -------
    dict
        Name to estimator, to pass as `models`.

    Examples
    --------
    >>> import careo
    >>> from sklearn.linear_model import Ridge
    >>> list(careo.vary(Ridge(), alpha=[0.1, 10]))
    ['Ridge(alpha=0.1)', 'Ridge(alpha=10)']
    """
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(f"vary takes an instance of an estimator, like Ridge(); got {estimator!r}.")
    known = estimator.get_params(deep=True)
    # LightGBM and XGBoost take further settings as keywords.
    signature = getfullargspec(type(estimator).__init__)
    takes_any = signature.varkw is not None
    known |= dict.fromkeys(signature.args[1:])  # CatBoost lists only those that were set.
    for name in grid:
        if name not in known and not takes_any:
            raise unknown("parameter", name, known, type(estimator).__name__)
    listed = {name: list(values) if _are_several(values) else [values] for name, values in grid.items()}
    if empty := [name for name, values in listed.items() if not values]:
        raise InputError(f"{empty[0]} was given no values.")
    kind = type(steps_of(estimator)[-1]).__name__
    return {
        name: unfitted_copy(estimator).set_params(**clone(values, safe=False))
        for name, values in named_combinations(kind, listed).items()
    }


def named_combinations(kind: str, grid: Mapping[str, list[Any]]) -> dict[str, dict[str, Any]]:
    short = [name.rpartition("__")[2] for name in grid]
    labels = short if len(set(short)) == len(short) else list(grid)
    shown = [list(zip(_texts(name, values), values, strict=True)) for name, values in grid.items()]
    combinations = {}
    for choice in product(*shown):
        inside = ", ".join(f"{label}={text}" for label, (text, _) in zip(labels, choice, strict=True))
        combinations[f"{kind}({inside})" if inside else kind] = {k: v for k, (_, v) in zip(grid, choice, strict=True)}
    return combinations


def _are_several(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | dict) and not hasattr(values, "get_params")


def _texts(parameter: str, values: list[Any]) -> list[str]:
    """Short forms, unless shortening would give two values one name."""
    short = [value_text(parameter, value) for value in values]
    if len(set(short)) == len(short):
        return short
    full = [value_text(parameter, value, short=False) for value in values]
    return [text if full.index(text) == i else f"{text} #{i + 1}" for i, text in enumerate(full)]
