"""From the `costs` argument to a checked table of true by predicted class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Floats
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.core.names import examples, quoted
from careo.core.target import Target
from careo.data.target import find_label

MISTAKES = ("false_positive", "false_negative")


def with_costs(data: Dataset, costs: Any) -> Dataset:
    if costs is None:
        return data
    target = data.target
    if target.classes is None:
        raise InputError("costs are for mistakes between classes, but the task is regression. Set the task.")
    if isinstance(costs, Mapping):
        table = _of_two_classes(costs, target)
    elif isinstance(costs, pd.DataFrame):
        table = _of_frame(costs, target)
    else:
        raise InputError(
            'costs is a dict like {"false_positive": 1, "false_negative": 5}, or a pandas frame of true by '
            f"predicted class; got a {type(costs).__name__}."
        )
    if not np.isfinite(table).all() or table.min() < 0:
        raise InputError("every cost is a finite number from 0 up. Write a gain as a cost that the other answers have.")
    for label, row, own in zip(target.classes.tolist(), table, table.diagonal(), strict=True):
        if row.min() < own or row.max() == own:
            raise InputError(
                f"for a row of the class {quoted(label)}, the right answer must cost least, and some mistake more. "
                "In a table of costs, rows are true classes and columns predicted ones."
            )
    return replace(data, target=replace(target, costs=table))


def _of_two_classes(costs: Mapping[Any, Any], target: Target) -> Floats:
    """A mistake that is not named costs 1."""
    for name in costs.keys() - MISTAKES:
        raise unknown("kind of mistake", name, MISTAKES)
    if target.n_classes != 2:
        raise InputError(
            f"false positives and negatives need two classes, but there are {target.n_classes}. "
            "Give a table of costs, with a row for each true class and a column for each predicted one."
        )
    no, yes, table = 1 - target.positive, target.positive, np.zeros((2, 2))
    table[no, yes], table[yes, no] = _numbers([costs.get(name, 1) for name in MISTAKES])
    return table


def _of_frame(costs: pd.DataFrame, target: Target) -> Floats:
    assert target.classes is not None
    places = []
    for side, labels in (("row", costs.index), ("column", costs.columns)):
        found = [find_label(label, target.classes) for label in labels]
        if sorted(found) != list(range(target.n_classes)):
            raise InputError(
                f"the table of costs needs one {side} for each of the classes {examples(target.classes, most=6)}; "
                f"it has {examples(labels, most=6)}."
            )
        places.append(np.argsort(found))
    return _numbers(costs.to_numpy())[np.ix_(*places)]


def _numbers(values: Any) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"every cost is a number: {error}.") from None
