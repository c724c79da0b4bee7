"""From the arguments of a call to a checked dataset."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from careo.core.dataset import Column, Dataset
from careo.core.errors import InputError, unknown
from careo.core.target import Target, Task


def make_dataset(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    positive: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    features: Sequence[Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    holdout: tuple[Any, Any] | None = None,
) -> Dataset:
    n_holdout = 0
    if holdout is not None:
        n_holdout = holdout[0].shape[0]
        X = pd.concat([X, holdout[0]], ignore_index=True) if hasattr(X, "iloc") else np.vstack([X, holdout[0]])
        y = y if isinstance(y, str) else np.concatenate([y, holdout[1]])
    given = {"y": y, "groups": groups, "time": time, "weights": sample_weight}
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        named = [value for value in given.values() if isinstance(value, str)]
        for name in (*named, *(features or ()), *(drop or ()), *(categorical or ())):
            if name not in frame.columns:
                raise unknown("column", name, frame.columns)
        given = {key: frame[value].to_numpy() if isinstance(value, str) else value for key, value in given.items()}
        frame = frame[:, [c for c in features or frame.columns if c not in (*named, *(drop or ()))]]
        X = frame.to_native()
        columns = tuple(
            Column(name, "number" if kind.is_numeric() and name not in (categorical or ()) else "category")
            for name, kind in frame.schema.items()
        )
    else:
        X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        columns = tuple(Column(position) for position in range(X.shape[1]))
    values = {key: np.asarray(value) for key, value in given.items() if value is not None}
    for key, value in values.items():
        if len(value) != X.shape[0]:
            raise InputError(f"X has {X.shape[0]} rows, but {key} has {len(value)}.")
    if classes is not None:
        kept = np.isin(values["y"].astype(str), [str(label) for label in classes])
        n_holdout = int(kept[len(kept) - n_holdout :].sum())
        X, values = X[kept], {key: value[kept] for key, value in values.items()}
    target = make_target(**values, task=task, positive=positive, name=y if isinstance(y, str) else "y")
    return Dataset(X, target, columns, n_holdout)


def make_target(
    y: Any,
    *,
    task: Task | None = None,
    positive: Any = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    name: str = "y",
) -> Target:
    y = np.asarray(y)
    if task is None:
        few_whole = y.dtype.kind not in "iuf" or (not (y % 1).any() and len(np.unique(y)) <= 10)
        task = "classification" if few_whole else "regression"
    groups, time = (None if v is None else np.unique(v, return_inverse=True)[1] for v in (groups, time))
    weights = None if weights is None else np.asarray(weights, dtype=np.float64)
    if task == "regression":
        return Target(y.astype(np.float64), None, 1, weights, groups, time, name)
    classes, codes = np.unique(y, return_inverse=True)
    labels = classes.tolist()
    if len(labels) < 2:
        raise InputError(f"the target has only one class, {labels[0]!r}.")
    if positive is not None and positive not in labels:
        raise unknown("class", positive, labels)
    return Target(
        codes,
        np.array(labels),
        1 if positive is None else labels.index(positive),
        weights,
        groups,
        time,
        name,
    )
