"""What stands between a user's table and a built-in model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from careo.core.dataset import Dataset, Role
from careo.core.errors import InputError
from careo.data.columns import numbers_of, series_of
from careo.models.estimators.preparation import Preparation, Readings

_MOST_COLUMNS_FOR_A_GRAM_MATRIX = 1000
_MOST_INDICATOR_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Features:
    """A table as the built-in models see it."""

    data: Dataset
    scale: bool

    @property
    def n_rows(self) -> int:
        return self.data.n_rows

    @property
    def for_classes(self) -> bool:
        return self.data.target.classes is not None

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.data.X)

    @property
    def is_ready(self) -> bool:
        """Whether estimators can take the table as it is."""
        return all(c.role in ("number", "constant") for c in self.data.columns) and self.data.matrix is not None

    @property
    def is_tall(self) -> bool:
        """Whether rows so outnumber columns that a Gram matrix is the quickest way to a linear fit."""
        return not self.is_sparse and self.width <= min(self.n_rows // 2, _MOST_COLUMNS_FOR_A_GRAM_MATRIX)

    @property
    def has_independent_rows(self) -> bool:
        return self.data.target.groups is None and self.data.target.time is None

    @cached_property
    def width(self) -> int:
        """How many columns a model gets, if its training rows have every level."""
        if self.is_sparse or self.is_ready:
            return self.data.X.shape[1]
        return self.steps()[0].fit_transform(self.data.X, self.data.target.y).shape[1]

    def positions(self, role: Role) -> tuple[int, ...]:
        if not self.data.columns and getattr(self.data.X, "ndim", None) == 2:
            return tuple(range(self.data.X.shape[1])) if role == "number" else ()
        return tuple(position for position, column in enumerate(self.data.columns) if column.role == role)

    def steps(self) -> list[Any]:
        """Fresh preparing steps. They are equal for all models, so each split is prepared once."""
        if self.is_sparse:
            from sklearn.impute import SimpleImputer

            imputing = [SimpleImputer(strategy="median")] if np.isnan(self.data.X.data).any() else []
            # Centring would fill in the zeros. Unclipped, a column with one small training value makes huge ones.
            return [*imputing, MaxAbsScaler(clip=True)] if self.scale else imputing
        if self.is_ready:
            return [StandardScaler()] if self.scale else []
        numbers, categories, dates = self.positions("number"), self.positions("category"), self.positions("date")
        if not (numbers or categories or dates):
            raise InputError(
                "the built-in models have no column to learn from: they leave out identifiers, free text and "
                "constants. Mark a column as categorical, or pass models of your own."
            )
        affordable = _MOST_INDICATOR_CELLS // (self.n_rows * max(len(categories), 1))
        most_levels = min(max(affordable, 10), 100)
        settings: dict[str, Any] = {"scale": self.scale, "most_levels": most_levels, "for_classes": self.for_classes}
        return [Preparation(numbers, categories, dates, readings=self._readings, **settings)]

    @cached_property
    def _readings(self) -> Readings | None:
        by_column = {}
        for position in (*self.positions("number"), *self.positions("date")):
            written = series_of(self.data.X, position)
            if written.dtype.kind not in "biufM" or getattr(self.data.X, "dtype", None) == np.dtype(object):
                present = written.notna().to_numpy()
                numbers = numbers_of(self.data.X, position)[present]
                by_column[position] = dict(zip(written[present].tolist(), numbers.tolist(), strict=True))
        return Readings(by_column) if by_column else None


def on_standard_target(regressor: Any) -> Any:
    from sklearn.compose import TransformedTargetRegressor

    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)
