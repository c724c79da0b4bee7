"""From a file to a frame."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from careo.core.errors import InputError
from careo.core.names import as_texts, folded
from careo.core.plain import Note
from careo.tables.arff import is_arff, read_arff
from careo.tables.cells import TypeInferrer
from careo.tables.dates import Order
from careo.tables.delimited import read_delimited, split_lone_column
from careo.tables.dialect import MAYBE_GAPS, WEIGHTS, Dialect
from careo.tables.grid import Grid
from careo.tables.json_lines import is_json_lines, read_json_lines
from careo.tables.numbers import Mark
from careo.tables.parquet import is_parquet, parquet_path, read_parquet
from careo.tables.source import Source, as_utf8, content_of, name_of, refuse_other_formats
from careo.tables.typed_files import format_of, read_typed

_LOG = logging.getLogger(__name__)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'\s*(?:\[\s*[{\[]|\{\s*")')
_MARKUP = re.compile(rb"\s*<(?i:\?xml|!doctype|html|table)")


@dataclass(frozen=True, eq=False)
class Reading:
    source: str
    frame: pd.DataFrame
    guesses: tuple[Note, ...]
    read_only: bool = False
    """Whether the frame still lies in Arrow's memory, which spares a copy."""


def read_table(
    path: Source,
    *,
    sep: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dates: Order | None = None,
    encoding: str | None = None,
    na: Any = None,
    text: Any = None,
) -> pd.DataFrame:
    r"""Read a table from a file, as the commands do.

    The format, separator, header, decimal mark, dates and encoding are worked out from the content. Each keyword
    overrides one guess.

    Parameters
    ----------
    path : str, path or file object
        Delimited text, a workbook, JSON Lines, Parquet, Feather, ARFF, Stata, SAS or SPSS, compressed or not.
        "-" is standard input.
    sep : str, optional
        The separator: one character, "tab" or "space".
    decimal : "." or ",", optional
        The decimal mark.
    header : bool, optional
        Whether the first row names the columns. Without one, they are named "0", "1" and so on.
    skip : int, optional
        The number of lines above the header.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    dates : "day-first", "month-first" or "year-first", optional
        The order of the numbers in a date.
    encoding : str, optional
        Such as "cp1251".
    na : value or list, optional
        More values that stand for missing. "" keeps all words as they are.
    text : str or list of str, optional
        Columns to keep as written.

    Returns
    -------
    pandas.DataFrame
        The table, with numbers and dates converted.

    Raises
    ------
    InputError
        If the file is malformed, or a wrong guess could change the answer unseen. The message names the keyword
        that settles it.

    Examples
    --------
    >>> import io
    >>> import careo
    >>> table = careo.read_table(io.StringIO("city;spend\nLima;1,5\nQuito;2,25\n"))
    >>> table["spend"].tolist()
    [1.5, 2.25]
    """
    dialect = Dialect(sep, decimal, header, skip, sheet, dates, encoding, as_texts(na), as_texts(text))
    [reading] = read([path], dialect)
    return reading.frame.copy() if reading.read_only else reading.frame


def read(
    sources: Sequence[Source], dialect: Dialect, needed: Callable[[str], bool] = lambda name: True
) -> list[Reading]:
    """Files with the same columns are typed as one, so that a holdout is read the way its training file is."""
    readings = _read_all(sources, dialect, needed)
    for each in readings:
        _LOG.info("read %s", each.source, extra={"reading": each})
    return readings


def _read_all(sources: Sequence[Source], dialect: Dialect, needed: Callable[[str], bool]) -> list[Reading]:
    if len(sources) == 1 and (path := parquet_path(sources[0])):
        name = name_of(sources[0])
        return [Reading(name, read_parquet(path, name, dialect), (), read_only=True)]
    opened = [open_table(content_of(source), name_of(source), dialect) for source in sources]
    grids = [each for each in opened if isinstance(each, Grid)]
    if len(grids) == len(opened) and len({tuple(sorted(map(folded, grid.names))) for grid in grids}) == 1:
        return type_grids(grids, dialect, needed)
    return [type_grids([each], dialect, needed)[0] if isinstance(each, Grid) else each for each in opened]


def open_table(content: bytes, name: str, dialect: Dialect) -> Grid | Reading:
    if is_parquet(content):
        return Reading(name, read_parquet(content, name, dialect), (), read_only=True)
    if content.startswith(_WORKBOOKS):
        from careo.tables.workbook import read_workbook

        return split_lone_column(read_workbook(content, name, dialect), dialect)
    if kind := format_of(content):
        return Reading(name, *read_typed(kind, content, name, dialect))
    refuse_other_formats(content, name)
    data, encoding = as_utf8(content, name, dialect.encoding)
    del content
    data = data.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\x1a")
    for old, new in ((b"\0", b""), (b"\r\n", b"\n"), (b"\r", b"\n")):
        data = data.replace(old, new) if old[:1] in data else data
    if not data or data.isspace():
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    if is_json_lines(data):
        grid = read_json_lines(data, name)
    elif _JSON.match(data):
        raise InputError(f"{name} is JSON, but not with one object on each line. Save it as JSON Lines, or as CSV.")
    elif _MARKUP.match(data):
        raise InputError(f"{name} is XML or HTML, which careo does not read. Save it as CSV or as a workbook.")
    elif is_arff(data):
        grid = read_arff(data.decode(), name)
    else:
        grid = split_lone_column(read_delimited(data, name, dialect), dialect)
    if dialect.encoding is None and encoding != "utf_8":
        return replace(grid, guesses=(Note(f"reading.guess.{encoding}"), *grid.guesses))
    return grid


def type_grids(grids: Sequence[Grid], dialect: Dialect, needed: Callable[[str], bool]) -> list[Reading]:
    first, *others = grids
    cells = list(first.columns)
    for grid in others:
        exact = dict(zip(grid.names, grid.columns, strict=True))
        alike = {folded(name): column for name, column in exact.items()}
        more = (exact[name] if name in exact else alike[folded(name)] for name in first.names)
        cells = [pa.chunked_array([*a.chunks, *b.chunks], pa.string()) for a, b in zip(cells, more, strict=True)]
    inferrer = TypeInferrer(grids, dialect, needed)
    frame = inferrer.frame(dict(zip(first.names, cells, strict=True)))
    readings, start = [], 0
    for grid in grids:
        part = frame.iloc[start : start + len(grid.lines)].reset_index(drop=True) if others else frame
        if inferrer.maybe_gaps:
            part.attrs[MAYBE_GAPS] = inferrer.maybe_gaps
        if grid.weights:
            part.attrs[WEIGHTS] = grid.weights
        readings.append(Reading(grid.source, part, (*grid.guesses, *inferrer.guesses)))
        start += len(grid.lines)
    return readings
