"""From a file to a frame."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from careo.core.errors import InputError
from careo.core.note import Note
from careo.reading.arff import is_arff, read_arff
from careo.reading.bulk import head_of, read_bulk
from careo.reading.cells import Typist
from careo.reading.dates import Order
from careo.reading.delimited import read_delimited
from careo.reading.dialect import Dialect
from careo.reading.features import without_codes
from careo.reading.grid import Grid
from careo.reading.limits import require_shape, require_size
from careo.reading.names import as_list, folded
from careo.reading.numbers import Mark
from careo.reading.source import Source, as_utf8, content_of, name_of

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb'\s*(?:\[\s*[{\[]|\{\s*"|<(?i:\?xml|!doctype|html|table))')


@dataclass(frozen=True, eq=False)
class Reading:
    source: str
    frame: pd.DataFrame
    guesses: tuple[Note, ...]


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
    """Read delimited text, a workbook, Parquet or ARFF, as the command line does. `"-"` is standard input.

    Each keyword overrides a guess. `skip` counts the lines above the header, `dates` is `"day-first"`,
    `"month-first"` or `"year-first"`, `na` lists more values that stand for missing, and `text` names columns to
    keep as written. With no header, the columns are named "0", "1" and so on.
    """
    listed = (tuple(map(str, as_list(each))) for each in (na, text))
    return read([path], Dialect(sep, decimal, header, skip, sheet, dates, encoding, *listed))[0].frame


def read(
    sources: Sequence[Source], dialect: Dialect, needed: Callable[[str], bool] = lambda name: True
) -> list[Reading]:
    """Files with the same columns are typed as one, so that a holdout is read the way its training file is."""
    if len(sources) == 1 and (quick := _read_quickly(sources[0], dialect, needed)):
        return [quick]
    opened = [_open(content_of(source), name_of(source), dialect) for source in sources]
    grids = [each for each in opened if isinstance(each, Grid)]
    if len(grids) == len(opened) and len({tuple(sorted(map(folded, grid.names))) for grid in grids}) == 1:
        return _typed(grids, dialect, needed)
    return [_typed([each], dialect, needed)[0] if isinstance(each, Grid) else each for each in opened]


def _read_quickly(source: Source, dialect: Dialect, needed: Callable[[str], bool]) -> Reading | None:
    head = head_of(source)
    if head is None or dialect.encoding or is_arff(head):
        return None
    try:
        grid = _open(head, name_of(source), dialect)
    except InputError:
        # The first lines alone may end inside a quoted value.
        return None
    found = read_bulk(source, head, grid, dialect, needed) if isinstance(grid, Grid) else None
    return None if found is None else Reading(name_of(source), *found)


def _open(content: bytes, name: str, dialect: Dialect) -> Grid | Reading:
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:100]):
        return Reading(name, _read_parquet(content, name, dialect), ())
    if content.startswith(_WORKBOOKS):
        from careo.reading.workbook import read_workbook

        return read_workbook(content, name, dialect)
    data, encoding = as_utf8(content, name, dialect.encoding)
    del content
    data = data.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\x1a")
    for old, new in ((b"\0", b""), (b"\r\n", b"\n"), (b"\r", b"\n")):
        data = data.replace(old, new) if old[:1] in data else data
    if not data or data.isspace():
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    if _MARKUP.match(data):
        raise InputError(f"{name} is JSON, XML or HTML. Save it as CSV, a workbook, Parquet or ARFF.")
    grid = read_arff(data.decode(), name) if is_arff(data) else read_delimited(data, name, dialect)
    if dialect.encoding is None and encoding != "utf_8":
        return replace(grid, guesses=(Note(f"reading.guess.{encoding}"), *grid.guesses))
    return grid


def _typed(grids: Sequence[Grid], dialect: Dialect, needed: Callable[[str], bool]) -> list[Reading]:
    first, *others = grids
    cells = list(first.columns)
    for grid in others:
        exact = dict(zip(grid.names, grid.columns, strict=True))
        alike = {folded(name): column for name, column in exact.items()}
        more = (exact[name] if name in exact else alike[folded(name)] for name in first.names)
        cells = [pa.chunked_array([*a.chunks, *b.chunks], pa.string()) for a, b in zip(cells, more, strict=True)]
    typist = Typist(grids, dialect, needed)
    frame = typist.frame(dict(zip(first.names, cells, strict=True)))
    readings, start = [], 0
    for grid in grids:
        part = frame.iloc[start : start + len(grid.lines)].reset_index(drop=True) if others else frame
        readings.append(Reading(grid.source, part, (*grid.guesses, *typist.guesses)))
        start += len(grid.lines)
    return readings


def _read_parquet(content: bytes, name: str, dialect: Dialect) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        require_shape(about.num_rows, about.num_columns, name)
        require_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)), name)
        frame = file.read().to_pandas(date_as_object=False, self_destruct=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Save or download it again.") from None
    if not len(frame):
        raise InputError(f"{name} has no rows of data. Check that it was saved whole.")
    frame = frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame).rename(columns=str)
    return without_codes(frame, [each for each in dialect.na if each]) if any(dialect.na) else frame
