"""Digests of data and splits, the same in every process."""

import hashlib
import zlib
from typing import Any

import numpy as np

from careo.core.arrays import Array
from careo.core.splits import HOLDOUT, Split, SplitPlan
from careo.core.target import Target

_CELLS_AT_ONCE = 1_000_000


def digest_of_values(values: Any) -> str:
    """Of an array, a sparse matrix, a frame, a series or a list, whatever its layout in memory."""
    digest = hashlib.sha256()
    if hasattr(values, "tocsr"):
        matrix = values.tocsr()
        matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
        digest.update(repr(matrix.shape).encode())
        for part in (matrix.data, matrix.indices, matrix.indptr):
            _update(digest, part)
    elif hasattr(values, "columns"):
        for position, name in enumerate(values.columns):
            column = values.iloc[:, position] if hasattr(values, "iloc") else values.to_series(position)
            # The order of categories is their code, which some estimators learn from.
            digest.update(repr((str(name), list(getattr(column.dtype, "categories", ())))).encode())
            _update(digest, column.to_numpy())
    else:
        _update(digest, np.fromiter(values, object) if isinstance(values, list) else np.asarray(values))
    return digest.hexdigest()


def digest_of_target(target: Target) -> str:
    labels = None if target.classes is None else [str(label) for label in target.classes.tolist()]
    digest = hashlib.sha256(repr((labels, int(target.positive))).encode())
    for values in (target.y, target.weights, target.groups, target.time):
        _update(digest, np.empty(0) if values is None else values.astype(np.float64, copy=False))
    return digest.hexdigest()


def digests_of_splits(plan: SplitPlan) -> dict[int, int]:
    numbers = range(HOLDOUT if plan.holdout else 0, len(plan))
    return {number: _digest_of_split(plan.numbered(number)) for number in numbers}


def _digest_of_split(split: Split) -> int:
    digest = zlib.crc32(np.ascontiguousarray(split.test, "<i4").data, split.n_train)
    if split.listed_train is None:
        return digest
    return zlib.crc32(np.ascontiguousarray(split.listed_train, "<i4").data, digest)


def _update(digest: "hashlib._Hash", values: Array) -> None:
    values = np.atleast_1d(values)
    digest.update(f"{values.dtype.str}{values.shape}".encode())
    step = max(1, _CELLS_AT_ONCE * len(values) // max(values.size, 1))
    for start in range(0, len(values), step):
        part = np.ascontiguousarray(values[start : start + step]).ravel()
        if part.dtype.hasobject:
            # The repr of a long array leaves out its middle.
            items = [digest_of_values(each) if isinstance(each, np.ndarray) else each for each in part.tolist()]
            digest.update(repr(items).encode())
        else:
            digest.update(part.view(np.uint8).data)
