"""Figures that carry their own uncertainty, so that sums and paired differences have standard errors too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.inference.confidence import BAND


@dataclass(frozen=True, eq=False)
class Estimate:
    """Usually one figure for each model. NaN marks what was not measured."""

    value: Floats
    deviations: Floats
    """One more axis than `value`: what each independent source of chance adds to the figure's error."""

    @property
    def se(self) -> Floats:
        return np.sqrt(np.vecdot(self.deviations, self.deviations))

    @property
    def low(self) -> Floats:
        return self.value - BAND * self.se

    @property
    def high(self) -> Floats:
        return self.value + BAND * self.se

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.deviations[index])

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.deviations - other.deviations)

    def where(self, known: Bools) -> "Estimate":
        return Estimate(np.where(known, self.value, np.nan), np.where(known[..., None], self.deviations, np.nan))

    @classmethod
    def stack(cls, estimates: Sequence["Estimate"]) -> Self:
        return cls(np.array([each.value for each in estimates]), np.array([each.deviations for each in estimates]))


def columns(**estimates: Estimate) -> dict[str, Floats]:
    """`name` and `name_se` for each, as a summary shows them."""
    pairs = (((name, each.value), (f"{name}_se", each.se)) for name, each in estimates.items())
    return {name: values for pair in pairs for name, values in pair}
