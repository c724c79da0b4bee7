"""What the caller passed for their own code's sake. It follows the rows through every subset, and is never stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from careo.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Passed:
    params: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for `fit`."""
    per_row: frozenset[str] = frozenset()
    """Those of them that have a value for each row."""
    y_type: np.dtype[Any] | None = None
    """The type of the target's numbers, where it is narrower than ours or its classes were floats."""
    y_is_column: bool = False
    """Whether the target had the shape (n, 1)."""
    features: Any = None
    """Only where a scorer reads them."""
    rows: Ints | None = None
    """The position of each of the target's rows in `params` and `features`. None stands for 0, 1, 2, ..."""

    def positions(self, rows: Ints) -> Ints:
        return rows if self.rows is None else self.rows[rows]

    def updated(self, later: "Passed") -> Self:
        """With the parameters of a later call on the same rows."""
        per_row = (self.per_row - later.params.keys()) | later.per_row
        return replace(self, params={**self.params, **later.params}, per_row=frozenset(per_row))

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=self.positions(rows)) if self.per_row or self.features is not None else self
