"""Reading a file of new rows as the training table was read.

A few rows show less than many: labels may all be digits, and dates may fit either order. The table settles that.
"""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from careo.core.errors import InputError
from careo.core.names import folded
from careo.tables.dialect import SEPARATORS, Dialect
from careo.tables.grid import Grid
from careo.tables.numbers import MARKS, PROBE, Mark, missing_words, parse_numbers
from careo.tables.read import Reading, open_table, type_grids
from careo.tables.source import Source, content_of, name_of

_LOG = logging.getLogger(__name__)


def read_like(source: Source, table: Reading, dialect: Dialect, target: str, needed: Collection[str]) -> Reading:
    """`dialect` is what the user said about the table. The new file may be laid out otherwise."""
    guessed = {note.key.removeprefix("reading.guess.") for note in table.guesses}
    has_header = dialect.header if dialect.header is not None else "no_header" not in guessed
    wanted = set(map(folded, needed))
    opened = _opened(source, replace(dialect, header=has_header), wanted)
    if isinstance(opened, Grid):
        grid = opened if has_header else _numbered_like(opened, list(table.frame.columns), target)
        order: Any = next((each for each in ("day-first", "month-first") if each.replace("-", "_") in guessed), None)
        labels = tuple(name for name, column in table.frame.items() if isinstance(name, str) and _has_labels(column))
        hints = replace(
            dialect, decimal=_mark(grid, table, dialect, guessed), dates=dialect.dates or order, text=labels
        )
        (opened,) = type_grids([grid], hints, lambda name: folded(name) in wanted)
    _LOG.info("read %s", opened.source, extra={"reading": opened})
    known = {folded(name): column for name, column in table.frame.items() if _has_labels(column)}
    respelled = {
        name: _spelled_like(column, known[folded(name)])
        for name, column in opened.frame.items()
        if folded(name) in known.keys() & wanted and _has_labels(column)
    }
    return replace(opened, frame=pd.DataFrame({**dict(opened.frame.items()), **respelled}))


def _opened(source: Source, dialect: Dialect, wanted: set[str]) -> Grid | Reading:
    """As the user described the table, unless guessing the layout finds more of its columns."""
    content, name = content_of(source), name_of(source)
    found: list[Grid | Reading] = []
    errors = []
    for layout in dict.fromkeys([dialect, replace(dialect, sep=None, skip=None, sheet=None)]):
        try:
            found.append(open_table(content, name, layout))
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[-1]
    return max(found, key=lambda each: len(wanted.intersection(map(folded, _names(each)))))


def _names(opened: Grid | Reading) -> list[str]:
    return list(opened.names if isinstance(opened, Grid) else opened.frame.columns)


def _numbered_like(grid: Grid, names: list[str], target: str) -> Grid:
    """Without a header, a file that lacks the target has its later columns one place early."""
    if not all(name.isdigit() for name in (*names, *grid.names)):
        return grid
    width, own = (int(each[-1]) + 1 for each in (names, grid.names))
    if own not in (width, width - 1):
        raise InputError(
            f"{grid.source} has {own} columns, and the table has {width}. With no header to tell them apart, give "
            "the same columns in the same order, with or without the target."
        )
    if own == width:
        return grid
    return replace(grid, names=[str(int(name) + (int(name) >= int(target))) for name in grid.names])


def _mark(grid: Grid, table: Reading, dialect: Dialect, guessed: set[str]) -> Mark | None:
    """The table's decimal mark, if the file is written like the table and shows no mark of its own."""
    numeric = {folded(name) for name, kind in table.frame.dtypes.items() if kind.kind in "iuf"}
    for name, column in zip(grid.names, grid.columns, strict=True):
        if folded(name) in numeric:
            cells = pa.array([cell.strip() for cell in column[:PROBE].drop_null().to_pylist()], pa.string())
            if len({np.isfinite(parse_numbers(cells, mark)).sum() for mark in MARKS}) > 1:
                return None
    separator = dialect.separator or next((SEPARATORS[name] for name in SEPARATORS if name in guessed), ",")
    if grid.sep == separator:
        return dialect.decimal or ("," if "decimal_comma" in guessed else None)
    return None if grid.sep == "," else dialect.decimal


def _has_labels(column: "pd.Series[Any]") -> bool:
    kind = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    return pd.api.types.is_string_dtype(kind)


def _spelled_like(column: "pd.Series[Any]", known: "pd.Series[Any]") -> "pd.Series[Any]":
    """A label that the table lacks may be one of its own in another letter case, or a word for missing."""
    labels = set(known.dropna().unique())
    spellings = Counter(map(folded, labels))
    unique = {folded(label): label for label in labels if spellings[folded(label)] == 1}
    unseen = [label for label in column.dropna().unique() if label not in labels and isinstance(label, str)]
    is_missing = missing_words(pa.array(unseen, pa.string()))
    changes = {
        label: unique.get(folded(label), None if missing else label)
        for label, missing in zip(unseen, is_missing, strict=True)
    }
    if not changes:
        return column
    return (
        column.astype(object)
        .map(lambda label: changes.get(label, label))
        .astype(object if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype)
    )
