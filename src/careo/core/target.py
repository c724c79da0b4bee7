"""What is known about each row apart from its features: all that reading a run needs."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from careo.core.arrays import Array, Floats, Ints
from careo.core.passed import Passed

Task: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True, eq=False)
class Target:
    y: Array
    """Numbers as float64, or each row's position in `classes`."""
    classes: Array | None = None
    """The sorted labels of the whole data set; None for numbers."""
    positive: int = 1
    """Position in `classes` of the positive label, where there are two."""
    weights: Floats | None = None
    groups: Ints | None = None
    """Codes from 0; rows with one code belong together."""
    time: Ints | None = None
    """Ranks from 0; equal times have equal ranks."""
    name: str = "y"
    ids: Array | None = None
    """Each row's position in the user's input, holdout rows last, where some rows were set aside; or its id in
    predictions made elsewhere. None stands for 0, 1, 2, ..."""
    is_series: bool = False
    """Whether the user gave it as a pandas Series or column."""
    positive_was_guessed: bool = False
    costs: Floats | None = None
    """True by predicted class. With them, a model that has probabilities takes the cheapest decision."""
    passed: Passed = field(default_factory=Passed)

    @property
    def row_ids(self) -> Array:
        """How rows are named to the user."""
        return np.arange(self.n_rows) if self.ids is None else self.ids

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def is_imbalanced(self) -> bool:
        """Whether always naming the commonest class is right nine times in ten."""
        if self.classes is None:
            return False
        sizes = np.bincount(self.y, self.weights)
        return bool(sizes.max() >= 0.9 * sizes.sum())

    @property
    def value_type(self) -> np.dtype[np.generic]:
        """The narrowest type that holds a prediction."""
        return np.dtype(np.float64) if self.classes is None else np.min_scalar_type(-self.n_classes)

    def decode(self, values: Array) -> Array:
        """Targets or predictions as the user wrote them."""
        return values if self.classes is None else self.classes[values]

    def take(self, rows: Ints) -> Self:
        optional: tuple[Array | None, ...] = (self.weights, self.groups, self.time, self.ids)
        weights, groups, time, ids = (None if values is None else values[rows] for values in optional)
        passed = self.passed.take(rows)
        return replace(self, y=self.y[rows], weights=weights, groups=groups, time=time, ids=ids, passed=passed)
