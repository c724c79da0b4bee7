"""Features in the user's own container: NumPy, SciPy sparse, pandas, polars, or a list of texts or sequences."""

import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.names import position_of, quoted
from careo.tables.numbers import masked, split_codes


def as_features(X: Any, argument: str = "X") -> Any:
    """X itself wherever its rows can be taken; else the nearest container whose rows can."""
    if isinstance(X, str | PathLike):
        raise InputError(f"{argument} is a table, not a file name. Read the file with careo.read_table first.")
    if _is_sparse(X):
        return X.tocsr()
    if isinstance(X, dict):
        raise InputError(f"{argument} is a dict. Make it a table first: pandas.DataFrame({argument}).")
    if isinstance(X, list | tuple) and X and isinstance(X[0], str | bytes | dict):
        return list(X)
    if not isinstance(X, np.ndarray | pd.DataFrame | pd.Series):
        X = _from_other(X, argument)
    if isinstance(X, list):
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    X = np.asarray(X) if isinstance(X, np.matrix) else X
    if not len(X.shape):
        raise InputError(f"{argument} must be an array or a frame with one row for each case; got {quoted(X)}.")
    if isinstance(X, np.ndarray) and X.dtype.kind == "c":
        raise InputError(f"{argument} holds complex numbers. Pass their real and imaginary parts as columns.")
    if len(X.shape) == 1 and np.asarray(X[:1]).dtype.kind in "biuf":
        return np.asarray(X)[:, None] if isinstance(X, np.ndarray) else X.to_frame()
    if isinstance(X, pd.DataFrame) and not X.columns.is_unique:
        name = Counter(X.columns).most_common(1)[0][0]
        raise InputError(f"{argument} has more than one column named {quoted(name)}. Give each its own name.")
    return X


def _from_other(X: Any, argument: str) -> Any:
    other = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(other, nw.LazyFrame):
        raise InputError(f"{argument} is a lazy frame. Collect it first.")
    if isinstance(other, nw.DataFrame | nw.Series):
        return X if other.implementation.is_polars() else other.to_pandas()
    try:
        values = np.asarray(X)
    except ValueError:
        return list(X)  # Sequences of unequal length, for an estimator that takes those.
    # NumPy would turn the numbers beside a word into text.
    return np.asarray(X, dtype=object) if values.dtype.kind == "U" else values


def count_rows(X: Any) -> int:
    return len(X) if isinstance(X, list) else X.shape[0]


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def names_of(X: Any) -> Sequence[Hashable] | None:
    """A frame's column names or a matrix's positions; None for what has no columns."""
    if is_frame(X):
        return X.columns.tolist() if isinstance(X, pd.DataFrame) else X.columns
    return range(X.shape[1]) if len(getattr(X, "shape", ())) == 2 else None


def has_roles(X: Any) -> bool:
    return names_of(X) is not None and not _is_sparse(X)


def take_columns(X: Any, positions: Sequence[int]) -> Any:
    if list(positions) == list(range(X.shape[1])):
        return X
    return X.iloc[:, list(positions)] if isinstance(X, pd.DataFrame) else X[:, list(positions)]


def with_columns(data: Dataset, positions: Sequence[int]) -> Dataset:
    """The same rows, with only these columns."""
    columns = tuple(data.columns[position] for position in positions) if data.columns else ()
    names = tuple(data.names[position] for position in positions) if data.names else ()
    return replace(data, X=take_columns(data.X, positions), columns=columns, names=names, feature_sets={})


def require_finite_sparse(X: Any) -> None:
    if _is_sparse(X) and np.isinf(X.data).any():
        entry = int(np.isinf(X.data).argmax())
        row = np.searchsorted(X.indptr, entry, side="right") - 1
        raise InputError(f"column {X.indices[entry]} of X is infinite in row {row} (counting from 0). Correct it.")


def without_codes(X: Any, codes: Sequence[Any]) -> Any:
    """A copy in which these values are missing."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return masked(X, codes)
    if isinstance(X, np.ndarray):
        return without_codes(pd.Series(X.ravel()), codes).to_numpy().reshape(X.shape)
    if not is_frame(X):
        return X
    numbers, words = split_codes(codes)
    frame = nw.from_native(X, eager_only=True)
    found = {name: nw.col(name).is_in(words) for name, kind in frame.schema.items() if kind == nw.String and words}
    for name, kind in frame.schema.items():
        if kind.is_numeric() and numbers:
            found[name] = nw.col(name).cast(nw.Float64).is_in([float(number) for number in numbers])
    blanked = [nw.when(~coded).then(nw.col(name)).alias(name) for name, coded in found.items()]
    return frame.with_columns(blanked).to_native()


def stack(X: Any, holdout: Any) -> Any:
    """The holdout's rows under those of X, in the container and with the columns of X."""
    if is_frame(X):
        return _stack_frames(X, _like_frame(X, holdout))
    if isinstance(X, list):
        return X + list(holdout)
    holdout = holdout.to_numpy() if is_frame(holdout) else holdout
    _require_same_shape(X, holdout)
    if _is_sparse(X):
        from scipy import sparse

        return sparse.vstack([X, type(X)(holdout)], format="csr")
    rows = holdout.toarray() if _is_sparse(holdout) else np.asarray(holdout)
    joined = np.concatenate([X, rows])
    return pd.Series(joined, name=X.name) if isinstance(X, pd.Series) else joined


def _like_frame(X: Any, holdout: Any) -> Any:
    names = list(X.columns)
    if is_frame(holdout):
        known = list(holdout.columns)
        places = {name: position for position, name in enumerate(known)}
        wanted = [places[n] if n in places else position_of(n, known, where="the holdout") for n in names]
        holdout = take_columns(holdout, wanted)
        if type(holdout) is type(X) and list(holdout.columns) == names:
            return holdout
        holdout = (holdout if isinstance(holdout, pd.DataFrame) else holdout.to_pandas()).set_axis(names, axis=1)
    else:
        _require_same_shape(X, holdout)
        holdout = pd.DataFrame(holdout.toarray() if _is_sparse(holdout) else holdout, columns=names).infer_objects()
    return holdout if isinstance(X, pd.DataFrame) else sys.modules["polars"].from_pandas(holdout)


def _stack_frames(X: Any, holdout: Any) -> Any:
    is_pandas = isinstance(X, pd.DataFrame)
    for name, ours, theirs in zip(X.columns, X.dtypes, holdout.dtypes, strict=True):
        if ours != theirs and _is_numeric(ours) != _is_numeric(theirs):
            sides = [nw.from_native(frame[name], series_only=True) for frame in (X, holdout)]
            if not any(side.is_null().all() for side in sides):
                raise InputError(
                    f"column {quoted(name)} is {ours} in the training rows but {theirs} in the holdout. "
                    "Store it the same way in both."
                )
    if not is_pandas:
        return sys.modules["polars"].concat([X, holdout], how="vertical_relaxed")
    joined = pd.concat([X, holdout], ignore_index=True)
    # pandas forgets that a column is categorical when the two sides list other categories.
    declared = [name for name, kind in X.dtypes.items() if isinstance(kind, pd.CategoricalDtype)]
    return joined.astype(dict.fromkeys(declared, "category")) if declared else joined


def _is_numeric(kind: Any) -> bool:
    return kind.is_numeric() if hasattr(kind, "is_numeric") else kind.kind in "iuf"


def _require_same_shape(X: Any, holdout: Any) -> None:
    ours, theirs = X.shape[1:], getattr(holdout, "shape", ())[1:]
    if ours != theirs:
        sizes = [" x ".join(map(str, shape)) or "1" for shape in (ours, theirs)]
        raise InputError(f"X has {sizes[0]} columns, but the holdout has {sizes[1]}. Give both the same columns.")


def _is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")
