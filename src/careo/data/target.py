"""From what is known about each row to a checked target."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import LARGEST_VALUE, InputError, require_workable_size
from careo.core.names import examples, folded, position_of, quoted, shortened
from careo.core.plain import Note
from careo.core.target import Target, Task
from careo.data.columns import as_categories, as_numbers, blanks_in, dates_in, numbers_in, typed, words_of
from careo.tables.limits import MOST_CLASSES
from careo.tables.numbers import GAP_MARKS, MISSING_WORDS

MOST_WHOLE_CLASSES = 10
_RARE = 10

_YES = {"1", "1.0", "+1", "true", "yes", "sí", "si", "verdadero"}
_YES_AND_NO = {
    ("y", "n"),
    ("s", "n"),
    ("t", "f"),
    ("+", "-"),
    ("pos", "neg"),
    ("positive", "negative"),
    ("positivo", "negativo"),
}


def make_target(
    y: Any,
    *,
    task: Task | None = None,
    positive: Any = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    name: str = "y",
    rows: Ints | None = None,
) -> Target:
    """`rows` are the rows' positions in the user's input, where some were set aside before."""
    if task not in (None, "classification", "regression"):
        raise InputError(f'task is "classification" or "regression"; got {task!r}.')
    y = as_vector(y, "y")
    places = np.arange(len(y)) if rows is None else rows
    _refuse(blank(y), places, "the target is missing", "Fill it in or remove the row.")
    if y.dtype.kind == "f":
        remedy = "Correct it, or treat it as missing with --na inf (na= in Python)."
        _refuse(np.isinf(y), places, f"the target {quoted(name)} is infinite", remedy)
    if y.dtype.kind not in "biufOU":
        held = "dates" if y.dtype.kind == "M" else f"{y.dtype} values"
        raise InputError(f"the target {quoted(name)} holds {held}. Give numbers or class labels.")
    beside: dict[str, Any] = {"ids": rows}
    for key, values, convert in (("weights", weights, _weights), ("groups", groups, _groups), ("time", time, _ranks)):
        if values is not None:
            vector = as_vector(values, key)
            if len(vector) != len(y):
                raise InputError(f"y has {len(y):,} rows, but {key} has {len(vector):,}.")
            beside[key] = convert(vector, places)
    if (task or ("classification" if positive is not None else _task_of(y))) == "regression":
        if positive is not None:
            raise InputError("a positive label belongs to classification, but the task is regression.")
        return Target(_numbers(y, places, name), name=name, **beside)
    codes, labels = _classes(y, name)
    if positive is not None and len(labels) > 2:
        raise InputError(f"a positive label needs two classes, but there are {len(labels)}. Choose two with --classes.")
    return with_positive(Target(codes, labels, name=name, **beside), positive)


def with_positive(target: Target, label: Any) -> Target:
    """Unless a label is given: the one that means yes, else the rarer one, which is usually the one to be found."""
    if target.classes is None or target.n_classes != 2:
        return target
    if label is not None:
        return replace(target, positive=find_label(label, target.classes), positive_was_guessed=False)
    words = [folded(each) for each in target.classes.tolist()]
    means_yes = [word in _YES or (word, other) in _YES_AND_NO for word, other in (words, words[::-1])]
    first, last = np.bincount(target.y, minlength=2)
    is_first = means_yes[0] if means_yes[0] != means_yes[1] else first < last
    return replace(target, positive=int(not is_first), positive_was_guessed=True)


def as_vector(values: Any, argument: str) -> Array:
    """One value a row. Numbers, truth values and dates get their own types; the rest are objects or text."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    if not isinstance(values, np.ndarray | pd.Series):
        if hasattr(values, "to_pandas"):
            values = values.to_pandas()
        if not isinstance(values, pd.Series):
            values = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = np.asarray(values)[:, 0]
    if values.ndim != 1:
        got = f"shape {values.shape}" if values.ndim else f"a {type(values.item()).__name__}"
        raise InputError(f"{argument} must have one value for each row; got {got}.")
    if isinstance(values.dtype, np.dtype) and values.dtype.kind not in "OS":
        return np.asarray(values)
    column = typed(pd.Series(values.astype(str) if values.dtype.kind == "S" else values))
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
    if column.dtype.kind in "biuf" and not column.hasnans:
        return column.to_numpy(getattr(column.dtype, "numpy_dtype", None))
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype == object and any(isinstance(each, list | set | dict | np.ndarray) for each in column[:10]):
        raise InputError(f"{argument} must have one value for each row, but a row holds several.")
    return np.where(column.isna(), np.array(None), column.to_numpy(object))


def blank(values: Array) -> Bools:
    if values.dtype.kind in "OU":
        codes, distinct = pd.factorize(values.astype(object))
        is_blank = [isinstance(each, str) and not each.strip() for each in distinct]
        # A missing value has the code -1, and so takes the last entry.
        return np.array([*is_blank, True])[codes]
    return pd.isna(values)


def find_label(label: Any, labels: Sequence[Any] | Array) -> int:
    """Where a label is, as it was typed: 5 finds 5.0, and "yes" finds "Yes"."""
    known = np.asarray(labels, dtype=object).tolist()
    if label in known:
        return known.index(label)
    with suppress(ValueError, TypeError):
        return known.index(float(label))
    return position_of(label, known, "class")


def require_no_missing_code(target: Target) -> None:
    """Stops at a frequent whole number far outside the target's other values, such as -200 or 9999."""
    y = target.decode(target.y)
    if y.dtype.kind not in "iuf":
        return
    for side, code in ((-1, float(y.min())), (1, float(y.max()))):
        if code % 1 or code == 0:
            continue
        count = np.count_nonzero(y == code)
        is_frequent = count >= max(3, len(y) / 200)
        if not is_frequent:
            continue
        rest = y[y != code]
        low, high = rest.min(), rest.max()
        gap = low - code if side < 0 else code - high
        spread = high - low
        is_all_nines = set(f"{abs(code):.0f}") == {"9"} and abs(code) > 9
        # The only negative value beside a measured quantity needs less distance to be suspect.
        is_lone_negative = code <= -9 and low >= 0 and gap > 0.05 * spread
        spreads_away = 0.5 if is_all_nines else 3
        is_far = is_lone_negative or gap > spreads_away * spread
        # Among a few values, only one that looks like a code is suspect.
        fewest_other_values = 2 if is_lone_negative or is_all_nines else 5
        if is_far and len(np.unique(rest[:10000])) >= fewest_other_values:
            raise InputError(
                f"{code:.0f} fills {count:,} rows of the target {quoted(target.name)}, whose other values lie from "
                f"{low:g} to {high:g}. If it stands for missing, add --na {code:.0f}; if it is a real value, add "
                f'--na "" (in Python, na={code:.0f} or na="").'
            )


def require_no_missing_label(target: Target) -> None:
    """Stops at a class such as NA, which may be a gap or North America."""
    labels = [] if target.classes is None or target.classes.dtype.kind != "U" else target.classes.tolist()
    for position, label in enumerate(labels):
        if label.strip().lower() in GAP_MARKS:
            raise InputError(
                f"{quoted(label)} fills {np.count_nonzero(target.y == position):,} rows of the target "
                f"{quoted(target.name)}. If it stands for missing, add --na {quoted(label)}; if it is a class, add "
                f'--na "" (in Python, na={quoted(label)} or na="").'
            )


def class_notes(target: Target, *, guessed: bool) -> list[Note]:
    if target.classes is None:
        return []
    labels, counts = target.classes.tolist(), np.bincount(target.y)
    name, notes = shortened(target.name), []
    if len(labels) == 2 and (labels != [0, 1] or target.positive != 1):
        positive, negative = (shortened(labels[i]) for i in (target.positive, 1 - target.positive))
        values = {"positive": positive, "negative": negative, "count": int(counts[target.positive])}
        notes.append(Note("reading.positive", {**values, "rows": target.n_rows}))
    if guessed and len(labels) > 2 and target.classes.dtype.kind in "iu":
        notes.append(Note("reading.whole_classes", {"target": name, "count": len(labels)}))
    rare = [f"{shortened(labels[i])} ({counts[i]})" for i in np.argsort(counts, kind="stable") if counts[i] < _RARE]
    if rare:
        notes.append(
            Note("reading.rare_classes", {"classes": examples(rare, most=6), "count": len(rare), "least": _RARE})
        )
    if target.classes.dtype.kind == "U":
        notes += [Note("reading.missing_class", {"label": x}) for x in labels if x.lower() in MISSING_WORDS - {"-"}]
        some_differ_in_case_alone = len(set(map(folded, labels))) < len(labels)
        are_words = all(len(label) > 1 for label in labels)
        if some_differ_in_case_alone and are_words:
            notes.append(Note("reading.like_classes"))
    return notes


def _task_of(y: Array) -> Task:
    if y.dtype.kind in "iuf":
        # The first rows settle most cases without sorting them all.
        for part in (y[:100], y):
            if (part % 1).any() or len(np.unique(part)) > MOST_WHOLE_CLASSES:
                return "regression"
    return "classification"


def _numbers(y: Array, places: Ints, name: str) -> Floats:
    values = y.astype(np.float64) if y.dtype.kind in "biuf" else _parsed(y, places, f"the target {quoted(name)}")
    if values.min() == values.max():
        raise InputError(f"the target {quoted(name)} is {values[0]:g} in every row, so there is nothing to predict.")
    require_workable_size(float(np.abs(values).max()), f"the target {quoted(name)}", LARGEST_VALUE)
    return values


def _parsed(words: Array, places: Ints, what: str) -> Floats:
    codes, distinct = words_of(pd.Series(words))
    values = np.append(numbers_in(distinct), np.nan)[codes]
    if not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        raise InputError(
            f"{what} must hold numbers, but row {places[row]} (counting from 0) has {quoted(words[row])}. "
            "Correct it, or choose another column or task."
        )
    return values


def _classes(y: Array, name: str) -> tuple[Ints, Array]:
    if y.dtype.kind in "OU":
        codes, labels = as_categories(pd.Series(y, dtype=object))
        labels = labels.astype(str) if labels.dtype == object else labels
    else:
        labels, codes = np.unique(y, return_inverse=True)
    if len(labels) < 2:
        raise InputError(
            f"the target {quoted(name)} has only one class, {quoted(labels[0])}. A comparison needs at least two."
        )
    if len(labels) > MOST_CLASSES or len(labels) > max(20, len(y) / 2):
        raise InputError(
            f"the target {quoted(name)} has {len(labels):,} distinct values in {len(y):,} rows, too many for classes "
            f"(at most {MOST_CLASSES:,}, with two rows each on average). Choose another target; if these are "
            "quantities, make them numbers and use regression."
        )
    if labels.dtype.kind == "f":
        # scikit-learn takes whole numbers and text as labels, but no fractions.
        are_exact_integers = not (labels % 1).any() and np.abs(labels).max() <= 2**53
        labels = labels.astype(np.int64 if are_exact_integers else str)
        if labels.dtype.kind == "U":
            labels, order = np.unique(labels, return_inverse=True)
            codes = order[codes]
    return codes, labels


def _weights(values: Array, places: Ints) -> Floats:
    _refuse(blank(values), places, "the weight is missing", "Fill it in or remove the row.")
    weights = values.astype(np.float64) if values.dtype.kind in "biuf" else _parsed(values, places, "the weights")
    _refuse(np.isinf(weights) | (weights < 0), places, "the weight is negative or infinite", "Correct it.")
    if not weights.any():
        raise InputError("every weight is 0. Give some rows a weight above 0.")
    require_workable_size(float(weights.max()), "the weight", LARGEST_VALUE)
    return weights


def _groups(values: Array, places: Ints) -> Ints:
    _refuse(blank(values), places, "the group is missing", "Give every row a group, its own if it stands alone.")
    if values.dtype.kind in "OU":
        codes, labels = as_categories(pd.Series(values))
        numbers = as_numbers(pd.Series(labels))
        # Sorted by value, so that a file's numbers or dates give the same splits whether or not they are kept as text.
        return codes if np.isnan(numbers).any() else np.argsort(np.argsort(numbers, kind="stable"))[codes]
    return np.unique(values, return_inverse=True)[1]


def _ranks(values: Array, places: Ints) -> Ints:
    remedy = "Fill it in or remove the row."
    _refuse(blank(values), places, "the time is missing", remedy)
    if values.dtype.kind in "OU":
        if hasattr(values[0], "to_timestamp"):
            return pd.factorize(values, sort=True)[0]
        codes, words = words_of(pd.Series(values))
        _refuse(blanks_in(words)[codes], places, "the time is missing", remedy)
        found = dates_in(words)
        if len(found) > 1:
            raise InputError(
                f"the time {quoted(words[(found[0] != found[1]).argmax()])} may have its day or its month first. "
                "Say which with --dates day-first or --dates month-first (dates= in read_table), or pass dates."
            )
        times = found[0][codes] if found else as_numbers(pd.Series(values))
        # Quarters, weeks and hours of one fixed width, largest unit first, sort as they are written.
        if pd.isna(times).all() and words.str.fullmatch(r"\d{4}[- ]?[QWT]\d+|\d\d:\d\d(:\d\d)?").all():
            times = words.to_numpy(str)[codes] if words.str.len().nunique() == 1 else times
        if pd.isna(times).any():
            row = pd.isna(times).argmax()
            raise InputError(
                f"the time in row {places[row]} (counting from 0), {quoted(values[row])}, is not a date or a number. "
                "Write dates like 2024-01-31."
            )
        values = times
    return np.unique(values, return_inverse=True)[1]


def _refuse(faulty: Bools, places: Ints, cause: str, remedy: str) -> None:
    if faulty.any():
        others = f" and {faulty.sum() - 1:,} more" if faulty.sum() > 1 else ""
        raise InputError(f"{cause} in row {places[faulty.argmax()]} (counting from 0){others}. {remedy}")
