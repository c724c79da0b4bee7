"""From one model's columns to checked predictions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Floats, Ints
from careo.core.errors import InputError
from careo.core.names import examples, folded, quoted
from careo.core.predictions import Predictions, invalid_probabilities
from careo.core.target import Target
from careo.outside.models import BY_CLASS, ModelColumns
from careo.outside.sheet import numbers
from careo.tables.numbers import has_fractions

_DROP = "If the column is no model, leave it out with --drop (drop=), or name it as the ids with --id (row=)."


def label_positions(labels: Sequence[Any] | Array, classes: Array) -> Ints:
    """Each label's position among the classes, or -1. Other languages spell 1 as 1.0, and True as TRUE or 1."""
    written = {str(each): i for i, each in enumerate(classes.tolist())}
    meant: dict[Any, int] = {}
    for i, each in enumerate(classes.tolist()):
        meant[_meaning(each)] = -1 if _meaning(each) in meant else i
    return np.array([written.get(str(each), meant.get(_meaning(each), -1)) for each in labels], dtype=int)


def label_codes(column: "pd.Series[Any]", classes: Array) -> Ints:
    """Each line's position among the classes, or -1."""
    values, code_type = column.to_numpy() if column.dtype.kind in "biu" else None, np.min_scalar_type(-len(classes))
    counting = values is not None and values.dtype != object and np.array_equal(classes, np.arange(len(classes)))
    if values is not None and counting and values.min() >= 0 and values.max() < len(classes):
        return values.astype(code_type)
    codes, labels = pd.factorize(column)
    return np.append(label_positions(list(labels), classes), -1).astype(code_type)[codes]


def finite_numbers(entry: ModelColumns, column: str) -> Floats:
    values = numbers(entry.frame[column])
    entry.refuse(~np.isfinite(values), f"has a {column} that is missing or not a finite number", f"Correct it. {_DROP}")
    return values


def predictions_of(entry: ModelColumns, target: Target, *, ranks: bool) -> tuple[Predictions, bool]:
    """And whether a column of plain numbers was taken to be about the positive class.

    With `ranks`, the metric needs only an order, so those numbers need not be probabilities.
    """
    if target.classes is None:
        if "prediction" not in entry.frame:
            raise InputError('the task is regression, which needs a "prediction" column and no columns by class.')
        return Predictions(finite_numbers(entry, "prediction")), False
    probability, decision = (_by_class(entry, target.classes, kind) for kind in ("proba", "score"))
    column = entry.frame.get("prediction")
    scores = decision if probability is None else probability
    if scores is not None and (column is None or column.isna().all()):
        return Predictions(scores.argmax(axis=1).astype(target.value_type), probability, decision), False
    if column is None:
        raise InputError(f"{quoted(entry.name)} has neither labels nor probabilities. Fill in its lines.")
    if not _has_fractions(column.iloc[:1000]) or target.classes.dtype.kind == "U":
        codes = label_codes(column, target.classes)
        if codes.min() >= 0:
            return Predictions(codes, probability, decision), False
    if target.n_classes == 2 and scores is None and _has_fractions(column):
        return _of_positive(entry, target, ranks), True
    entry.refuse(column.isna().to_numpy(), "has missing predictions", "Fill them in.")
    strange = label_codes(column, target.classes) < 0
    entry.refuse(
        strange,
        f"predicts {quoted(column.iloc[strange.argmax()])}, which is not a class ({examples(target.classes)})",
        "Spell labels as the truth does. If it is a class that no test row has, list it with --classes (classes=). "
        + _DROP,
    )
    raise AssertionError("a column of known labels was handled above")


def scored_class(target: Target) -> int:
    """The class that a column of plain numbers is about: the one named as positive, else the one that sorts last.

    The latter is the column that scikit-learn's users take, whichever class is the rarer.
    """
    return 1 if target.positive_was_guessed else target.positive


def _of_positive(entry: ModelColumns, target: Target, ranks: bool) -> Predictions:
    values = numbers(entry.frame["prediction"])
    are_chances = values.min() >= 0 and values.max() <= 1
    values = values if are_chances else finite_numbers(entry, "prediction")
    if not are_chances and not ranks:
        remedy = 'For decision values, name the column "score_<label>"; for quantities, set the task to regression.'
        entry.refuse((values < 0) | (values > 1), "has numbers that are neither labels nor probabilities", remedy)
    pair, scored = np.empty((2, len(values))), scored_class(target)
    pair[scored] = values
    np.subtract(float(are_chances), values, out=pair[1 - scored])
    labels = (values > are_chances / 2 if scored else values < are_chances / 2).view(target.value_type)
    return Predictions(labels, pair.T) if are_chances else Predictions(labels, None, pair.T)


def _by_class(entry: ModelColumns, classes: Array, kind: str) -> Floats | None:
    """Columns are placed by the label in their name, never by their order."""
    matches = (BY_CLASS.fullmatch(name) for name in entry.frame.columns)
    of_kind = {match[0]: match[2] for match in matches if match and match[1].lower() == kind}
    labels = {name: label for name, label in of_kind.items() if entry.frame[name].notna().any()}
    if not labels:
        return None
    positions = label_positions(list(labels.values()), classes).tolist()
    for name, position in zip(labels, positions, strict=True):
        if position < 0 or positions.count(position) > 1:
            raise InputError(
                f"the column {quoted(name)} does not name a class of its own. The classes are {examples(classes)}: "
                f'name each column "{kind}_" and its label.'
            )
    values = np.full((len(entry.frame), len(classes)), 0.0 if kind == "proba" else -np.inf)
    for name, position in zip(labels, positions, strict=True):
        values[:, position] = own = numbers(entry.frame[name])
        entry.refuse(np.isnan(own), f"has a {name} that is missing or not a number", "Correct it.")
    if len(classes) == 2 and len(positions) == 1:
        given = values[:, positions[0]]
        total = 1 if kind == "proba" else 0
        values[:, 1 - positions[0]] = total - given
    if kind == "proba":
        remedy = 'Give one for every class. Name columns of logits or decision values "score_<label>".'
        for faulty, fault in invalid_probabilities(values):
            entry.refuse(faulty, f"has probabilities {fault}", remedy)
    return values


def _has_fractions(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind not in "biu" and has_fractions(numbers(column))


def _meaning(label: Any) -> Any:
    text = folded(label)
    with suppress(ValueError):
        number = float({"true": "1", "false": "0"}.get(text, text))
        return number if np.isfinite(number) else text
    return text
