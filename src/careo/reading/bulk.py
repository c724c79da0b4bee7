"""A large, clean file at the speed of pandas' parallel parser, which reads from the disk without a copy.

The careful reader works out the form from the first rows. Whatever the rest does not bear out is declined,
and the careful reader then takes the whole file, so the result is the same either way.
"""

import mmap
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careo.core.errors import InputError
from careo.core.note import Note
from careo.reading.cells import EXACT, MOST_LABELS, Typist, is_composed
from careo.reading.dates import is_date
from careo.reading.dialect import SEPARATORS, Dialect
from careo.reading.grid import SUMMARY, Grid
from careo.reading.limits import MOST_CELLS, require_size
from careo.reading.numbers import has_fractions, is_number
from careo.reading.source import Source, name_of

SMALLEST = 2**22
"""Bytes. Below this there is little time to save."""
_HEAD_BYTES = 2**16
_MISSING = ["", "NA", "NaN", "nan", "?"]
_HARMLESS = {*SEPARATORS, "above", "units", "no_header", "day_first", "month_first", "letter_case"}
# Before 3.1, pandas parses on one thread and is off by a last digit now and then.
_IS_FAST = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


def head_of(source: Source) -> bytes | None:
    """The first whole lines, if this is a large file of plain text."""
    if not (_IS_FAST and isinstance(source, str | PathLike)):
        return None
    try:
        size = Path(source).stat().st_size
        if size < SMALLEST:
            return None
        with Path(source).open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return None
    require_size(size, name_of(source))
    n_lines = head.count(b"\n")
    if b"\0" in head or n_lines < 30 or head.count(b",") * (size / len(head)) > MOST_CELLS / 2:
        return None
    return head[: head.rindex(b"\n") + 1]


def read_bulk(
    path: Any, head: bytes, grid: Grid, dialect: Dialect, needed: Callable[[str], bool]
) -> tuple[pd.DataFrame, tuple[Note, ...]] | None:
    """The table and what was guessed, given the `grid` of its `head`. None declines."""
    probe, typist = Typist([grid], dialect, lambda name: False), Typist([grid], dialect, needed)
    sample = probe.frame(dict(zip(grid.names, grid.columns, strict=True)))
    if (
        any(dialect.na)
        or dialect.decimal == ","
        or not _HARMLESS.issuperset(g.key.split(".")[-1] for g in (*grid.guesses, *probe.guesses))
    ):
        return None
    frame = _parse(path, grid, sample, spaced=f"{grid.sep} ".encode() in head)
    try:
        frame = None if frame is None else _typed_words(frame, sample, typist)
    except InputError:
        # The careful reader knows the line.
        return None
    return None if frame is None else (frame, (*grid.guesses, *typist.guesses))


def _parse(path: Any, grid: Grid, sample: pd.DataFrame, *, spaced: bool) -> pd.DataFrame | None:
    """Numbers where the `sample` of first rows has numbers, and text elsewhere."""
    numeric = [j for j, kind in enumerate(sample.dtypes) if kind.kind in "if"]
    if not numeric or grid.sep is None:
        return None
    # Naming a type slows pandas down, so it is told only of text that it would take for something else.
    others = [j for j in range(len(grid.names)) if j not in numeric]
    told: dict[Any, Any] = {j: "str" for j in others if _may_mislead(sample.iloc[:, j])}
    missing: dict[Any, Any] = dict.fromkeys(numeric, _MISSING) | {j: [""] for j in others}
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                path,
                sep=r"\s+" if grid.sep == " " else grid.sep,
                header=None,
                skiprows=int(grid.lines[0]) - 1,
                dtype=told or None,
                na_values=missing,
                keep_default_na=False,
                skipinitialspace=spaced,
                compression=None,
            )
    except (ValueError, IndexError, pd.errors.DtypeWarning):
        return None
    if frame.shape[1] != len(grid.names):
        return None
    if any(frame.dtypes[j] not in ("str", "bool" if sample.dtypes.iloc[j] == "bool" else "str") for j in others):
        return None
    frame.columns = sample.columns
    for name in sample.columns[numeric]:
        values, first = frame[name].to_numpy(), sample[name].to_numpy()
        if values.dtype.kind not in "if" or not np.array_equal(values[: len(first)], first, equal_nan=True):
            return None
        if values.dtype.kind == "i" or not has_fractions(first):
            # Later rows may turn whole numbers into long identifiers, or into 1.234 for a thousand and more.
            if max(np.fmax.reduce(values), -float(np.fmin.reduce(values))) >= EXACT:
                return None
            if values.dtype.kind == "f" and has_fractions(values):
                if grid.sep != ",":
                    return None
            elif values.dtype.kind == "f" and not np.isnan(values).any():
                frame[name] = values.astype(np.int64)
    return frame if _rows_are_whole(frame, path, grid) else None


def _may_mislead(sample: "pd.Series[Any]") -> bool:
    return sample.dtype == "boolean" or (sample.dtype == "str" and all(map(is_number, sample.dropna()[:8])))


def _typed_words(frame: pd.DataFrame, sample: pd.DataFrame, typist: Typist) -> pd.DataFrame | None:
    """Dates, truth values and untidy labels go through the careful reader's own steps."""
    names = [str(name) for name, kind in frame.dtypes.items() if kind == "str"]
    cells = {name: pa.chunked_array(pa.array(frame[name])) for name in names}
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        states = dict(zip(names, pool.map(lambda name: _state(cells[name], sample.loc[:, name]), names), strict=True))
    if "broken" in states.values():
        return None
    if untidy := {name: cells[name].cast(pa.string()) for name in names if states[name] == "untidy"}:
        for name, column in typist.frame(untidy).items():
            if column.dtype.kind in "if":
                return None
            frame[str(name)] = column
    return frame


def _state(cells: pa.ChunkedArray, sample: "pd.Series[Any]") -> Literal["tidy", "untidy", "broken"]:
    seen = sample.dropna().unique()
    few = len(seen) <= MOST_LABELS
    words = pc.unique(cells).drop_null() if few else cells
    for chunk in getattr(words, "chunks", [words]):
        # A line break in a value may come of a stray quote, which the careful reader tells apart.
        if len(chunk) and (np.frombuffer(chunk.buffers()[2], np.uint8) == ord("\n")).any():
            return "broken"
    if sample.dtype != "str" or any(is_number(word) or is_date(word) for word in seen[:3]):
        return "untidy"
    if few and len(pc.unique(pc.utf8_lower(words))) < len(words):
        return "untidy"
    return "tidy" if is_composed(words) and pc.utf8_trim_whitespace(words).equals(words) else "untidy"


def _rows_are_whole(frame: pd.DataFrame, path: Any, grid: Grid) -> bool:
    """pandas fills up a short row without a word, and keeps empty rows and totals."""
    last = frame.iloc[-1].tolist()
    if pd.isna(last[0]) or any(isinstance(cell, str) and SUMMARY.fullmatch(cell.strip()) for cell in last):
        return False
    open_ended = frame.iloc[:, -1].isna()
    if not open_ended.any():
        return True
    if open_ended.iloc[-1] or frame[open_ended].isna().all(axis=1).any():
        return False
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for _ in range(grid.lines[0] - 1):
            data.readline()
        start, sep = data.tell(), ord(str(grid.sep))
        if grid.sep == " " or data.find(b'"', start) >= 0:
            return False
        pieces = (np.frombuffer(data[at : at + 2**18], np.uint8) for at in range(start, len(data), 2**18))
        return sum(np.count_nonzero(piece == sep) for piece in pieces) == len(frame) * (frame.shape[1] - 1)
