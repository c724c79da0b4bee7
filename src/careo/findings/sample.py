"""The features as the rules see them: a sample of rows, whatever the type of X, and measurements on it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import fdtrc

from careo.core.arrays import Array, Floats, Ints
from careo.core.dataset import Column, Dataset, Role, take_rows
from careo.data.columns import numbers_of, series_of

_MOST_ROWS, _FEWEST_ROWS = 4000, 500
_MOST_CELLS = 4_000_000
_MOST_NUMBERS = 400
_MOST_CLASSES = 30

# Many columns and orders are tried on every table, so chance must be very unlikely.
_CHANCE = 1e-4

_DEPENDENT = 1e-10


@dataclass(frozen=True, eq=False)
class FeatureSample:
    """Columns go by their position in X."""

    data: Dataset
    seed: int

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Empty where X is not a table, such as a list of texts."""
        X = self.data.X
        return tuple(map(Column, range(X.shape[1]))) if sparse.issparse(X) else self.data.columns

    @cached_property
    def rows(self) -> Ints:
        """In random order, so that nothing computed from the sample depends on how the file was sorted."""
        width = 1 if sparse.issparse(self.data.X) else max(len(self.data.columns), 1)
        size = min(self.data.n_rows, _MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // width))
        return np.random.default_rng(self.seed).choice(self.data.n_rows, size, replace=False)

    @cached_property
    def y(self) -> Array:
        return self.data.target.y[self.rows]

    @cached_property
    def outputs(self) -> Floats:
        return as_outputs(self.y, classes=self.data.target.classes is not None)

    def with_role(self, *roles: Role) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.role in roles]

    def names(self, positions: Sequence[int] | Ints) -> list[Hashable]:
        return [self.columns[position].name for position in positions]

    def positions(self, names: Sequence[Hashable]) -> list[int]:
        wanted = {str(name) for name in names}
        return [position for position, column in enumerate(self.columns) if str(column.name) in wanted]

    def column(self, position: int, rows: Ints | None = None) -> pd.Series:
        """As the user gave it: all of it, unless rows are given."""
        X = self.data.X
        column = pd.Series(X[:, [position]].toarray().ravel()) if sparse.issparse(X) else series_of(X, position)
        return column if rows is None else column.iloc[rows]

    @property
    def numeric(self) -> list[int]:
        """The number columns that vary; of very many, those most correlated with the target."""
        return self._numbers[0]

    @property
    def numbers(self) -> Floats:
        """The sample of those columns, NaN where a value is missing."""
        return self._numbers[1]

    @cached_property
    def standardised(self) -> Floats:
        return standardise(self.numbers)

    def floats(self, positions: Sequence[int], rows: Ints) -> Floats:
        if not positions:
            return np.zeros((len(rows), 0))
        X = take_rows(self.data.X, rows)
        if sparse.issparse(X):
            return X[:, positions].toarray().astype(np.float64)
        if isinstance(X, pd.DataFrame) and all(kind.kind in "biuf" for kind in set(X.dtypes.iloc[list(positions)])):
            return X.iloc[:, list(positions)].to_numpy(dtype=np.float64, na_value=np.nan)
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
            return X[:, positions].astype(np.float64)
        return np.column_stack([numbers_of(X, position) for position in positions])

    @cached_property
    def _numbers(self) -> tuple[list[int], Floats]:
        positions = np.array(self.with_role("number"), dtype=int)
        if sparse.issparse(self.data.X) and len(positions) > _MOST_NUMBERS:
            sample = sparse.csr_array(self.data.X[self.rows][:, positions], dtype=np.float64)
            squares = sample.power(2).sum(axis=0) - sample.sum(axis=0) ** 2 / len(self.rows)
            positions = positions[self._most_related(sample.T @ self.outputs, squares)]
        values = self.floats(positions.tolist(), self.rows)
        kept = np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values))
        if len(kept) > _MOST_NUMBERS:
            scaled = standardise(values[:, kept])
            kept = kept[self._most_related(scaled.T @ self.outputs, np.square(scaled).sum(axis=0))]
        return positions[kept].tolist(), values[:, kept]

    @staticmethod
    def _most_related(products: Floats, squares: Floats) -> Ints:
        explained = np.square(products).sum(axis=1) / np.where(squares > 0, squares, np.inf)
        return np.sort(np.argsort(-explained, kind="stable")[:_MOST_NUMBERS])


def as_outputs(y: Array, *, classes: bool) -> Floats:
    """The target as centred columns: itself, or an indicator for each of the commonest classes."""
    if classes:
        labels, counts = np.unique(y, return_counts=True)
        y = y[:, None] == labels[np.argsort(-counts, kind="stable")[: 1 if len(labels) == 2 else _MOST_CLASSES]]
    columns = y.reshape(len(y), -1).astype(np.float64)
    return columns - columns.mean(axis=0)


def standardise(values: Floats) -> Floats:
    """Mean 0 and variance 1 in each column that varies, with missing values at the mean."""
    known = ~np.isnan(values)
    mean = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - mean, 0)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return centred / np.where(varies, np.sqrt(np.square(centred).mean(axis=0)), np.inf)


def level_codes(column: pd.Series) -> Ints:
    """Equal values get equal codes, from 0; missing ones get -1."""
    try:
        return pd.factorize(column)[0]
    except TypeError:  # Cells that hold lists cannot be hashed.
        return pd.factorize(column.map(repr))[0]


def within_groups(outputs: Floats, codes: Ints) -> tuple[float, bool]:
    """The intraclass correlation by one-way analysis of variance, and whether chance cannot explain it."""
    sizes, rows = np.bincount(codes), len(codes)
    groups = np.count_nonzero(sizes)
    outputs = outputs - outputs.mean(axis=0)
    total = np.square(outputs).sum()
    if not 1 < groups < rows or total == 0:
        return 0.0, False
    between = sum(np.sum(np.bincount(codes, column) ** 2 / np.maximum(sizes, 1)) for column in outputs.T)
    ratio = between / (groups - 1) / (max(total - between, 1e-12 * total) / (rows - groups))
    size = (rows - np.square(sizes).sum() / rows) / (groups - 1)
    return float((ratio - 1) / (ratio - 1 + size)), bool(fdtrc(groups - 1, rows - groups, ratio) < _CHANCE)


def forward_steps(X: Floats, Y: Floats) -> Iterator[tuple[int, float]]:
    """The next column that explains most of Y, and the share of Y then left. Both are centred.

    A pivoted Cholesky factorisation of X'X, one column a step, so that a few steps on a wide table stay cheap.
    """
    lengths, products = np.square(X).sum(axis=0), X.T @ Y
    floor, total = _DEPENDENT * lengths, np.square(Y).sum()
    left, factor = total, np.zeros((0, X.shape[1]))
    while total > 0 and (usable := lengths > floor).any():
        gains = np.where(usable, np.square(products).sum(axis=1) / np.where(usable, lengths, 1), -1)
        chosen = int(gains.argmax())
        root = np.sqrt(lengths[chosen])
        row = (X[:, chosen] @ X - factor[:, chosen] @ factor) / root
        products = products - np.outer(row, products[chosen] / root)
        lengths, left, factor = lengths - np.square(row), left - gains[chosen], np.vstack([factor, row])
        lengths[chosen] = 0
        yield chosen, float(max(left / total, 0))
