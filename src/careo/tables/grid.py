"""A table whose cells are still text, whichever kind of file it came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careo.core.arrays import Bools, Floats, Ints
from careo.core.errors import InputError
from careo.core.names import quoted
from careo.core.plain import Note
from careo.tables.layout import Row
from careo.tables.numbers import MARKS, flags, is_number, parse_numbers

_BATCH_CELLS = 500_000
_SUMMARY = re.compile(r"(?i)(?:grand |sub)?(total(?:s|es)?|suma?|mean|average|promedio|media)\b.{0,12}")


@dataclass(frozen=True, eq=False)
class Grid:
    source: str
    names: Sequence[str]
    columns: Sequence[pa.ChunkedArray]
    """Text; null where a cell is empty."""
    lines: Ints
    """Each row's line in the file, or row in the sheet, from 1."""
    guesses: tuple[Note, ...] = ()
    sep: str | None = None
    """None for a workbook."""
    with_decimal_point: frozenset[str] = frozenset()
    """Columns whose numbers are known to have a decimal point."""
    declared: frozenset[str] = frozenset()
    """Columns that the file declares to be categories."""
    strings: frozenset[str] = frozenset()
    """Columns that the file declares to be text."""
    weights: str | None = None
    """The column that holds the weights which the file gives its rows."""

    def place(self, row: int) -> str:
        if self.sep is None:
            return f"row {self.lines[row]} of {self.source}"
        return f"row {row + 1} (line {self.lines[row]}) of {self.source}"

    def keep(self, rows: Bools) -> "Grid":
        kept = pa.array(rows)
        return replace(self, columns=[column.filter(kept) for column in self.columns], lines=self.lines[rows])


def columns_of(rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """Rows of equal width, turned a batch at a time, since Python's strings take ten times the memory."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    remaining = iter(rows)
    while batch := list(islice(remaining, max(100, _BATCH_CELLS // width))):
        for parts, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            parts.append(pa.array([cell or None for cell in cells], pa.string()))
    return [pa.chunked_array(parts, pa.string()) for parts in chunks]


def tidy(grid: Grid, *, has_header: bool) -> Grid:
    """Without empty rows, unnamed empty columns or a row of totals, and with one name for each column."""
    empty = np.ones(len(grid.lines), bool)
    for column in sorted(grid.columns, key=lambda column: column.null_count):
        if not empty.any():
            break
        empty &= _blank(column)
    grid = grid.keep(~empty) if empty.any() else grid
    if not len(grid.lines):
        raise InputError(f"{grid.source} has no rows of data. Check that it was saved whole.")
    names = [" ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split()) for name in grid.names]
    kept = [j for j, column in enumerate(grid.columns) if (has_header and names[j]) or not _is_empty(column)]
    named = [names[j] or f"Unnamed: {j}" for j in kept]
    if len(set(named)) < len(named):
        name = Counter(named).most_common(1)[0][0]
        raise InputError(
            f"{grid.source} has more than one column named {quoted(name)}. Give each its own name, or use "
            "--no-header if the first row is data."
        )
    with_decimal_point = frozenset(
        new for j, new in zip(kept, named, strict=True) if grid.names[j] in grid.with_decimal_point
    )
    grid = replace(grid, names=named, columns=[grid.columns[j] for j in kept], with_decimal_point=with_decimal_point)
    if has_header:
        _require_one_header(grid, [names[j] for j in kept])
    while _ends_in_summary(grid):
        guess = Note("reading.guess.totals", {"line": int(grid.lines[-1])})
        grid = replace(
            grid, columns=[c[:-1] for c in grid.columns], lines=grid.lines[:-1], guesses=(*grid.guesses, guess)
        )
    return grid


def _blank(column: pa.ChunkedArray) -> Bools:
    return ~flags(pc.invert(pc.utf8_is_space(column)).combine_chunks())


def _is_empty(column: pa.ChunkedArray) -> bool:
    first = column[0].as_py() or ""
    return not first.strip() and bool(_blank(column).all())


def _require_one_header(grid: Grid, names: Sequence[str]) -> None:
    """Files that were joined end to end repeat their header."""
    again = np.ones(len(grid.lines), bool)
    worded = [(name, column) for name, column in zip(names, grid.columns, strict=True) if name and not is_number(name)]
    for name, column in worded:
        again &= flags(pc.equal(column, name).combine_chunks())
        if not again.any():
            return
    if len(worded) > 1:
        raise InputError(f"{grid.place(int(again.argmax()))} repeats the header. Delete that row.")


def _ends_in_summary(grid: Grid) -> bool:
    """Whether the last row sums up the others. A word alone does not say so: Total is also a company."""
    if len(grid.lines) < 4:
        return False
    last = [(column[-1].as_py() or "").strip() for column in grid.columns[:30]]
    label = next(filter(None, map(_SUMMARY.fullmatch, last)), None)
    words = [cell for cell in last if cell and not is_number(cell)]
    n_words_expected = 1 if label else 0
    if len(words) != n_words_expected or (last[0] and not label):
        return False
    if label and pc.any(pc.equal(grid.columns[last.index(label[0])][:-1], label[0])).as_py():
        # A label that other rows have too, as in "partial" and "total".
        return False
    if label and label[1].lower().startswith("total") and not all(last):
        return True
    matches = []
    for cell, column in zip(last, grid.columns, strict=False):
        if is_number(cell):
            cells = pc.utf8_trim_whitespace(column).combine_chunks()
            matches.append(any(_sums_up(parse_numbers(cells, mark), bool(label)) for mark in MARKS))
    if label:
        return sum(matches) > len(matches) / 2
    return bool(matches) and all(matches)


def _sums_up(values: Floats, labelled: bool) -> bool:
    rest = values[:-1][np.isfinite(values[:-1])]
    if np.count_nonzero(rest) < 3:
        return False
    summaries = [rest.sum(), rest.mean()] if labelled else [rest.sum()]
    return bool(np.isclose(values[-1], summaries, rtol=1e-3, atol=0).any())
