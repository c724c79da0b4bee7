"""Checks of the numbers that analyses take."""

import math
from numbers import Integral, Real
from typing import Any

from careo.core.errors import InputError


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")
    return int(value)


def from_zero(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number from 0; got {value!r}.")
    return float(value)
