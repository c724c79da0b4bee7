"""A ColumnTransformer's own steps, run on arrays that were taken out of the frame once.

On a small table, most of its time goes to selecting and checking pandas columns and to comparing strings.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer

from careo.core.arrays import Floats, Ints
from careo.core.candidate import steps_of
from careo.engines.pipeline.stages import Stage

_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder)
_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_ROWS_IN_THE_TRIAL = 200


class _Unsuited(Exception):
    """The transformer must be run as it is."""


@dataclass(frozen=True, eq=False)
class DirectColumns:
    branches: list[tuple[Floats, list[Any]]]
    """All rows of some columns, and their steps. Text is replaced by its rank, which sorts and ties as it does."""
    sparse_threshold: float

    @classmethod
    def of(cls, step: Any, X: Any) -> Self | None:
        """None unless every part is known, and a trial gives the transformer's own output to the last bit."""
        if type(step) is not ColumnTransformer or type(X) is not pd.DataFrame or step.transformer_weights:
            return None
        if any(callable(columns) and type(columns) is not make_column_selector for *_, columns in step.transformers):
            return None
        parts = {name: part for name, part, _ in step.transformers} | {"remainder": step.remainder}
        if not all(isinstance(each, str) or _is_known(each) for part in parts.values() for each in steps_of(part)):
            return None
        rows = np.arange(min(len(X), _ROWS_IN_THE_TRIAL))
        try:
            with warnings.catch_warnings(action="error"):
                tried = clone(step).set_params(n_jobs=None)
                expected = tried.fit_transform(X.take(rows))
                branches = [
                    _branch(X.iloc[:, positions], parts[name])
                    for name, positions in tried._transformer_to_input_indices.items()
                    if len(positions) and parts[name] != "drop"
                ]
        except Exception:
            return None
        direct = cls(branches, step.sparse_threshold)
        stage = direct.through(rows, rows)
        return direct if stage and _are_identical(stage.train, expected) else None

    def through(self, train: Ints, test: Ints) -> Stage | None:
        """None at any error or warning: the user should get those in the words of their own columns and levels."""
        try:
            with warnings.catch_warnings(action="error"):
                stages = []
                for values, steps in self.branches:
                    stage = Stage(np.asfortranarray(values[train]), np.asfortranarray(values[test]))
                    for step in steps:
                        stage = stage.through(clone(step), None, with_train=False)
                    stages.append(stage)
                return self._joined([stage.train for stage in stages], [stage.test for stage in stages])
        except Exception:
            return None

    def _joined(self, train: list[Any], test: list[Any]) -> Stage:
        # The size of a sparse matrix counts its stored values only.
        density = sum(part.size for part in train) / sum(part.shape[0] * part.shape[1] for part in train)
        if any(map(sparse.issparse, train)) and density < self.sparse_threshold:
            return Stage(sparse.hstack(train).tocsr(), sparse.hstack(test).tocsr())
        return Stage(*(np.hstack([p.toarray() if sparse.issparse(p) else p for p in parts]) for parts in (train, test)))


def _branch(frame: pd.DataFrame, transformer: Any) -> tuple[Floats, list[Any]]:
    steps = [] if transformer == "passthrough" else [clone(step) for step in steps_of(transformer)]
    if all(kind in (np.float64, np.int64, np.bool_) for kind in frame.dtypes):
        values = frame.to_numpy(np.float64)
        if (np.abs(values) >= 2**53).any():
            raise _Unsuited
        return values, steps
    imputer = steps[0] if steps and type(steps[0]) is SimpleImputer else None
    encoders = [step for step in steps if step is not imputer][:1]
    if not encoders or type(encoders[0]) not in _ENCODERS:
        raise _Unsuited
    cells, fill = frame.to_numpy(object), []
    if imputer is not None and imputer.strategy == "constant":
        fill = ["missing_value" if imputer.fill_value is None else imputer.fill_value]
    elif imputer is not None and imputer.strategy != "most_frequent":
        raise _Unsuited
    if not fill:
        return np.column_stack([_ranks(column) for column in cells.T]), steps
    # One ranking for all columns, since one value fills them all.
    ranks = _ranks(np.append(cells.ravel(), np.array(fill, dtype=object)))
    steps[0].set_params(fill_value=ranks[-1])
    return ranks[:-1].reshape(cells.shape), steps


def _ranks(cells: Any) -> Floats:
    """NaN stays NaN. None and pandas' NA are not the same to scikit-learn, and mixed types do not sort."""
    missing = pd.isna(cells)
    if not all(isinstance(cell, float) for cell in cells[missing]):
        raise _Unsuited
    if pd.api.types.infer_dtype(cells[~missing]) not in ("string", "integer", "floating", "boolean"):
        raise _Unsuited
    return np.where(missing, np.nan, pd.factorize(cells, sort=True)[0])


def _is_known(step: Any) -> bool:
    if hasattr(step, "_sklearn_output_config"):
        return False
    if type(step) is SimpleImputer:
        missing = step.missing_values
        return isinstance(step.strategy, str) and isinstance(missing, float) and np.isnan(missing)
    if type(step) in _ENCODERS:
        # Any option that names a level would have to be translated into ranks.
        return isinstance(step.categories, str) and isinstance(getattr(step, "drop", None), str | None)
    return type(step) in _SCALERS


def _are_identical(ours: Any, theirs: Any) -> bool:
    if type(ours) is not type(theirs) or ours.dtype != theirs.dtype or ours.shape != theirs.shape:
        return False
    if sparse.issparse(ours):
        return not (ours != theirs).nnz
    return ours.flags.c_contiguous == theirs.flags.c_contiguous and np.array_equal(ours, theirs, equal_nan=True)
