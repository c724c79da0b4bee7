"""What each column of features is: a number, a category, a date, free text, a constant or an identifier."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Array, Bools, Ints
from careo.core.dataset import Column, Role
from careo.core.errors import InputError
from careo.core.names import examples, quoted, shortened
from careo.core.plain import Note
from careo.data.column_names import words_in
from careo.data.columns import blanks_in, dates_in, numbers_in, series_of, typed, words_of
from careo.tables.numbers import MISSING_WORDS, are_strays, is_number

USED: tuple[Role, ...] = ("number", "category", "date")
"""The roles that built-in models take."""
_FEWEST_TO_TELL = 8
_PROBES = 16
_NEARLY_ALL = 0.9
_KEY = re.compile(r"(?:.* )?(?:id|uuid|guid)|id [^\W\d].*")
_COUNTER = re.compile(r"|unnamed.*|(?:.* )?(?:index|idx|key|row|rownames?|no|nr|nro|code|c[oó]digo|folio)|row .*")


def infer_roles(
    X: Any, names: Sequence[Hashable], *, categorical: Collection[int] = (), wanted: bool = False
) -> tuple[tuple[Column, ...], list[Note]]:
    """`wanted` says that the user chose these columns by name, so none is left out as an identifier or text."""
    notes: list[Note] = []
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        roles = _matrix_roles(X, names)
    else:
        roles = [
            "category" if position in categorical else _role(names[position], column, notes)
            for position, column in enumerate(_each_column(X))
        ]
    for position in categorical:
        roles[position] = "category"
    if wanted or not any(role in USED for role in roles):
        for position, role in enumerate(roles):
            if role == "identifier" and typed(series_of(X, position)).dtype.kind in "iuf":
                roles[position] = "number"
            elif role in ("identifier", "text") and wanted:
                roles[position] = "category"
    columns = tuple(map(Column, names, roles))
    return columns, [*_role_notes(columns), *notes]


def _each_column(X: Any) -> Iterator["pd.Series[Any]"]:
    if isinstance(X, pd.DataFrame):
        return (column for _, column in X.items())
    return (series_of(X, position) for position in range(X.shape[1]))


def _matrix_roles(X: Array, names: Sequence[Hashable]) -> list[Role]:
    """A few rows clear nearly every column, which spares a pass over each."""
    suspect = np.zeros(X.shape[1], bool)
    if X.dtype.kind == "f":
        # One product shows which columns hold a NaN or an infinity.
        with np.errstate(all="ignore"):
            column_sums = np.ones(len(X), X.dtype) @ X
        suspect = ~np.isfinite(column_sums)
    probes = X[:: max(1, len(X) // _PROBES)]
    flat = np.flatnonzero((probes == X[0]).all(axis=0) & ~suspect)
    if X.dtype.kind != "b" and len(X) >= _FEWEST_TO_TELL:
        starts_as_counter = (X[0] == 0) | (X[0] == 1)
        counts_up = (X[1] == X[0] + 1) & (X[2] == X[0] + 2)
        suspect |= starts_as_counter & counts_up
    roles: list[Role] = ["number"] * X.shape[1]
    for position in _still_constant(X, flat):
        roles[position] = "constant"
    for position in np.flatnonzero(suspect).tolist():
        roles[position] = _number_role(names[position], X[:, position])
    return roles


def _still_constant(X: Array, positions: Ints) -> Ints:
    start, step = 0, 256
    while len(positions) and start < len(X):
        positions = positions[(X[start : start + step, positions] == X[0, positions]).all(axis=0)]
        start, step = start + step, min(4 * step, 16384)
    return positions


def _role(name: Hashable, column: "pd.Series[Any]", notes: list[Note]) -> Role:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return _number_role(name, column.to_numpy())
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    column = column if declared else typed(column)
    if column.dtype.kind in "biuf":
        return _number_role(name, column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind in "Mm":
        if column.isna().all() or column.min() == column.max():
            return "constant"
        return "date" if column.dtype.kind == "M" else "number"
    codes, words = words_of(column)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)
    # One label beside gaps, such as a tick, still tells rows apart.
    if np.count_nonzero(counts) < 2:
        return "constant"
    word_counts = counts[1:]
    hidden = None if declared else _hidden_role(name, codes, words, word_counts, notes)
    return hidden or _word_role(words, word_counts)


def _number_role(name: Hashable, values: Array) -> Role:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if values.dtype.kind == "f" and (low == -np.inf or high == np.inf):
        row = int(np.isinf(values).argmax())
        raise InputError(
            f"column {quoted(name)} holds {values[row]} in row {row} (counting from 0). Correct it, or treat it as "
            f"missing with --na={values[row]} (na= in Python)."
        )
    if not low < high:
        ticked = values.dtype.kind == "f" and low == high and np.isnan(values).any()
        return "category" if ticked else "constant"
    n = len(values)
    if n < _FEWEST_TO_TELL or values.dtype.kind == "b" or low % 1 or high % 1:
        return "number"
    words = " ".join(words_in(name, digits=True))
    is_named_as_key = bool(_KEY.fullmatch(words))
    has_telling_name = is_named_as_key or bool(_COUNTER.fullmatch(words))
    span = float(high) - float(low) + 1
    # A holdout file may number its rows afresh, so a counter need not reach the number of rows.
    is_wide_enough, is_narrow_enough = span >= n / 2, span <= 1.1 * n
    could_identify = has_telling_name or (is_wide_enough and is_narrow_enough)
    if not could_identify or (values[~np.isnan(values)] % 1).any():
        return "number"
    if has_telling_name and len(pd.unique(values)) >= _NEARLY_ALL * n:
        return "identifier"
    could_be_years = 1800 <= low < high <= 2100
    if could_be_years and not has_telling_name:
        return "number"
    counts_up = np.count_nonzero(np.diff(values) == 1) >= _NEARLY_ALL * (n - 1)
    if counts_up and is_wide_enough:
        return "identifier"
    could_be_shuffled_counter = low in (0, 1) and n >= 30 and is_narrow_enough
    if could_be_shuffled_counter and len(pd.unique(values)) == n:
        return "identifier"
    return "category" if is_named_as_key else "number"


def _hidden_role(name: Hashable, codes: Ints, words: "pd.Series[str]", counts: Ints, notes: list[Note]) -> Role | None:
    """The role of numbers or dates that are stored as text."""
    sample = [word for word in words.iloc[:50] if word.lower() not in MISSING_WORDS]
    role: Role
    # Someone who keeps 02134 as text means a code.
    if any(re.fullmatch(r"0\d+", word) for word in sample):
        return None
    if sample and 2 * sum(map(is_number, sample)) >= len(sample):
        values = numbers_in(words)
        values[np.isinf(values)] = np.nan
        parsed = ~np.isnan(values)
        if not parsed.any() or np.nanmax(np.abs(values)) > 2**53:
            return None
        role = _number_role(name, np.append(values, np.nan)[codes])
    elif _could_be_dates(sample) and len(found := dates_in(words)) == 1:
        role, parsed = "date", ~np.isnat(found[0])
    else:
        return None
    other: Bools = ~parsed & ~blanks_in(words)
    if not other.any():
        return role
    if not are_strays(parsed, other, counts):
        return None
    row = int(np.append(other, False)[codes].argmax())
    values_shown = {"column": shortened(name), "row": row, "value": shortened(words[codes[row]])}
    notes.append(Note("reading.strays", {**values_shown, "count": int(counts[other].sum())}))
    return role


def _could_be_dates(sample: Sequence[str]) -> bool:
    return bool(sample and sample[0]) and any(map(str.isdigit, "".join(sample)))


def _word_role(words: "pd.Series[str]", counts: Ints) -> Role:
    distinct = len(words) / counts.sum()
    if counts.sum() < _FEWEST_TO_TELL or distinct <= 0.5:
        return "category"
    spaces = words.iloc[:200].str.count(" ").mean()
    if distinct >= 0.95:
        return "text" if spaces >= 2 else "identifier"
    return "text" if spaces >= 1.5 and len(words) > 30 else "category"


def _role_notes(columns: Sequence[Column]) -> list[Note]:
    names: dict[Role, list[Hashable]] = {}
    for column in columns:
        names.setdefault(column.role, []).append(column.name)
    notes = []
    if "category" in names or "date" in names:
        notes.append(Note("reading.roles", {role: len(names.get(role, ())) for role in USED}))
    for role in ("identifier", "text", "constant"):
        if role in names:
            shown = examples(names[role], most=6)
            notes.append(Note(f"reading.left_out.{role}", {"columns": shown, "count": len(names[role])}))
    return notes
