"""The error that bad input raises, and the commonest checks."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

LARGEST_SCORE = 1e70
LARGEST_VALUE = 1e30
"""Of a target or a weight. Its square is still a score."""


class InputError(ValueError):
    """The data or the arguments cannot be used.

    The message names the cause and the remedy. It is a `ValueError`.

    Examples
    --------
    >>> import careo
    >>> try:
    ...     careo.compare("linear", [[1], [2], [3], [4], [5]], [1.5, 2.5])
    ... except careo.InputError:
    ...     print("refused before any fit")
    refused before any fit
    """


def unknown(kind: str, name: object, known: Iterable[object], where: str = "") -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        remedy = f'Did you mean "{by_folded[nearest[0]]}"?'
    else:
        remedy = f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
    return InputError(f'no {kind} "{name}"{f" in {where}" if where else ""}. {remedy}')


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")
    return int(value)


def from_zero(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number from 0; got {value!r}.")
    return float(value)


def require_workable_size(size: float, what: str, largest: float) -> None:
    if size and not 1 / largest < size < largest:
        raise InputError(
            f"{what} has values of about {size:.0e}, too {'large' if size > 1 else 'small'} to compute intervals "
            f"with. Rescale it to between {1 / largest:.0e} and {largest:.0e}."
        )
