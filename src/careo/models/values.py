"""The values in a spec: `1,3,5`, `1..9`, `20..200/20`, `0.1`, `rbf`."""

import math
import re
from dataclasses import dataclass
from typing import Any

from careo.core.errors import InputError

MOST_MODELS = 1000
"""From one spec."""

_RANGE = re.compile(r"(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})(?:\s*/\s*(\d{1,9}))?")


@dataclass(frozen=True)
class Allowed:
    """What one parameter of a built-in model takes."""

    description: str
    low: float = math.inf
    high: float = math.inf
    whole: bool = False
    words: tuple[str, ...] = ()

    def read(self, text: str, name: str, spec: str) -> list[Any]:
        """One value or a range, checked."""
        if text.lower() in self.words:
            return [None if text.lower() == "none" else text.lower()]
        values = _numbers(text, spec)
        if not values or not all(self._admits(value) for value in values):
            raise InputError(f'in the spec "{spec}", {name} must be {self.description}; got "{text}".')
        return [int(value) for value in values] if self.whole else values

    def _admits(self, value: float) -> bool:
        return math.isfinite(value) and self.low <= value <= self.high and not (self.whole and value % 1)


def count(most: int, *words: str) -> Allowed:
    return Allowed(" or ".join([f"a whole number from 1 to {most:,}", *words]), 1, most, whole=True, words=words)


def one_of(*words: str) -> Allowed:
    return Allowed(f"one of {', '.join(words)}", words=words)


POSITIVE = Allowed("a number above 0", math.ulp(0))
NOT_NEGATIVE = Allowed("a number, 0 or more", 0)
PART = Allowed("a number above 0, up to 1", math.ulp(0), 1)
SHARE = Allowed("a number from 0 to 1", 0, 1)


def too_many(spec: str, n_models: int) -> InputError:
    return InputError(f'the spec "{spec}" makes {n_models:,} models, and the limit is {MOST_MODELS:,}. Ask for fewer.')


def _numbers(text: str, spec: str) -> list[float]:
    if bounds := _RANGE.fullmatch(text):
        first, last, step = (int(each) for each in bounds.groups("1"))
        if first > last or not step:
            raise InputError(f'the range "{text}" in the spec "{spec}" is empty. Write it like 1..9 or 20..200/20.')
        values = range(first, last + 1, step)
        if len(values) > MOST_MODELS:
            raise too_many(spec, len(values))
        return list(values)
    try:
        return [int(text) if re.fullmatch(r"\d{1,18}", text) else float(text)]
    except ValueError:
        return []
