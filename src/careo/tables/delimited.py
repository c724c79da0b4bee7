"""Text with a separator between values. Arrow parses regular files, and Python's csv module the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from careo.core.arrays import Ints
from careo.core.errors import InputError
from careo.core.names import shortened
from careo.core.plain import Note
from careo.tables.dialect import SEPARATORS, Dialect
from careo.tables.grid import Grid, columns_of, tidy
from careo.tables.layout import HEAD, Row, find_layout, is_footnote
from careo.tables.limits import MOST_BYTES, MOST_COLUMNS, require_shape
from careo.tables.numbers import is_number

_HEAD_BYTES = 2**15
_FEWEST_HEAD_LINES = 24
_MOST_FOOTNOTES = 20
_UNCUT = re.compile(r"[,;\t|]|  |^[\d.+-]+ [\d.+-]+$")

_QUOTE_FIRST = re.compile(rb'(?<![^\t\n])"[^\t\n]*')
_QUOTED_VALUES = re.compile(rb'(?:(?:"(?:[^"\n]|"")*+" *|[^"\t\n][^\t\n]*+|)(?:\t|$))++')


class _SeparatorPrior(NamedTuple):
    least_even_share: float
    """It must cut more than this share of the rows into the same number of cells."""
    weight: float


_PUNCTUATION = _SeparatorPrior(least_even_share=0.3, weight=1)
# Spaces also stand inside values, and they cut a column of sentences, which is no table.
_SPACE_AMONG_NUMBERS = _SeparatorPrior(least_even_share=0.3, weight=0.9)
_SPACE_AMONG_WORDS = _SeparatorPrior(least_even_share=0.8, weight=0.6)
# A clean cell holds no other separator. Values may hold one, so a cut with no clean cell still counts.
_MERIT_WITH_NO_CLEAN_CELL = 0.5


def read_delimited(data: bytes, name: str, dialect: Dialect) -> Grid:
    """`data` is UTF-8 whose lines end in a line feed."""
    with long_fields():
        return _read(data, name, dialect)


def split_lone_column(grid: Grid, dialect: Dialect) -> Grid:
    """A spreadsheet that opens a file with the wrong separator puts each line in one cell, and saves it so."""
    if len(grid.names) > 1 or dialect.sep or not re.search("[,;]", grid.names[0]):
        return grid
    lines = [*[""] * (int(grid.lines[0]) - 2), grid.names[0], *grid.columns[0].to_pylist()]
    inner = read_delimited("\n".join(lines).encode(), grid.source, replace(dialect, skip=None))
    return replace(inner, guesses=(*grid.guesses, Note("reading.guess.lone_column"), *inner.guesses))


@contextmanager
def long_fields() -> Iterator[None]:
    """The csv module's limit on one value is a setting of the whole process, so it is put back."""
    before = csv.field_size_limit(MOST_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _read(data: bytes, name: str, dialect: Dialect) -> Grid:
    stream = io.BytesIO(data)
    skipped = sum(1 for _ in islice(stream, dialect.skip or 0))
    top = stream.tell()
    head = _head(stream, name)
    sep = dialect.separator or _guess_separator([line.decode() for line in head])
    if sep == "\t" and b'"' in data and _has_bare_quote(data):
        data = _QUOTE_FIRST.sub(lambda value: b'"%s"' % value[0].replace(b'"', b'""'), data)
        return _read(data, name, dialect)
    records = list(_records((line.decode() for line in head), sep))
    rows = [row for _, row in records]
    layout = find_layout(rows, dialect, spaced=sep == " ")
    data_rows = [row for row in rows[layout.start :] if any(row)]
    if not data_rows:
        raise InputError(f"{name} has no rows of data. Check that it was saved whole.")
    before = records[layout.start - 1][0] if layout.start else 0
    start = top + sum(map(len, head[:before]))
    width = mode(map(len, data_rows))
    names = [str(j) for j in range(width)]
    if layout.header is not None:
        names = _names(rows[layout.header], data_rows, width, sep)
    end, n_footnotes = _end_of_table(data, start, sep, len(names))
    n_lines = data.count(b"\n", start, end) + 1
    require_shape(n_lines, len(names), name)

    body, first_line = pa.py_buffer(data)[start:end], skipped + before + 1
    columns = None
    if width >= len(names) and not _misleads_arrow(data, start, sep):
        columns = _parse_regular(body, sep, width, len(names), n_lines)
    lines: Ints = np.arange(first_line, first_line + n_lines)
    if columns is None:
        columns, lines = _parse_any(body, sep, len(names), first_line, name)
    guesses = list(layout.guesses)
    if dialect.sep is None and sep != ",":
        sep_name = next(word for word, each in SEPARATORS.items() if each == sep)
        guesses.insert(0, Note(f"reading.guess.{sep_name}"))
    if n_footnotes:
        guesses.append(Note("reading.guess.below", {"count": n_footnotes}))
    return tidy(Grid(name, names, columns, lines, tuple(guesses), sep), has_header=layout.header is not None)


def _misleads_arrow(data: bytes, start: int, sep: str) -> bool:
    """Arrow does not take a tab for a space, and takes a quote after a space for part of the value."""
    if sep == " ":
        return data.find(b"\t", start) >= 0
    return data.find(b'"', start) >= 0 and data.find(f'{sep} "'.encode(), start) >= 0


def _head(stream: io.BytesIO, name: str) -> list[bytes]:
    """The first lines: many short ones, or a few long ones."""
    head: list[bytes] = []
    size = n_filled = 0
    for line in islice(stream, 50 * HEAD):
        if len(line) > MOST_COLUMNS:
            require_shape(1, max(map(line.count, b",;\t|")) + 1, name)
        head.append(line)
        size, n_filled = size + len(line), n_filled + bool(line.strip())
        if n_filled >= HEAD or (size > _HEAD_BYTES and n_filled >= _FEWEST_HEAD_LINES):
            break
    return head


def _has_bare_quote(data: bytes) -> bool:
    """Many programs write tabs with no quoting at all, and a text may then open with a quote that is part of it.

    A quoted value with a line break in it looks the same, but leaves its lines short of tabs.
    """
    position = 0
    while opening := _QUOTE_FIRST.search(data, position):
        start = data.rfind(b"\n", 0, opening.start()) + 1
        position = _end_of_line(data, start)
        if not _QUOTED_VALUES.fullmatch(data, start, position):
            before = data[data.rfind(b"\n", 0, max(start - 1, 0)) + 1 : start]
            line, after = data[start:position], data[position + 1 : _end_of_line(data, position + 1)]
            return len({each.count(b"\t") for each in (before, line, after) if each.strip()}) == 1
    return False


def _end_of_line(data: bytes, start: int) -> int:
    end = data.find(b"\n", start)
    return len(data) if end < 0 else end


def _records(lines: Iterable[str], sep: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row's trimmed cells, after the number of lines read up to its end."""
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _guess_separator(lines: Sequence[str]) -> str:
    """The one that cuts the most rows into the same number of cells, and leaves the fewest cells uncut."""
    present = [sep for sep in SEPARATORS.values() if any(sep in line for line in lines)]
    merits = {sep: _merit_as_separator(sep, lines) for sep in present}
    plausible = [sep for sep in present if merits[sep] > 0]
    return max(plausible, key=merits.__getitem__, default=",")


def _merit_as_separator(sep: str, lines: Sequence[str]) -> float:
    """0 if it does not make a table of these lines."""
    rows = [row for _, row in _records(lines, sep) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width = max(widths, key=lambda each: (widths[each], each))
    even_rows = [row for row in rows if len(row) >= width and not any(row[width:])]
    even_share = len(even_rows) / len(rows)

    cells = [cell for row in even_rows[-10:] for cell in row[:50]]
    clean_cells = [cell for cell in cells if not _UNCUT.search(cell) or is_number(cell)]
    clean_share = len(clean_cells) / len(cells)

    if sep != " ":
        prior = _PUNCTUATION
    elif any(map(is_number, cells)):
        prior = _SPACE_AMONG_NUMBERS
    else:
        prior = _SPACE_AMONG_WORDS
    if even_share <= prior.least_even_share:
        return 0
    return even_share * (_MERIT_WITH_NO_CLEAN_CELL + clean_share) * prior.weight


def _names(header: Row, rows: Sequence[Row], width: int, sep: str) -> list[str]:
    names = list(header)
    if sep == " " and names[0] == "#" and len(names) > width:
        names = names[1:]
    elif names[0].startswith("# ") and not names[0].startswith(("# of", "# de")):
        names[0] = names[0][2:]
    is_last_column_used = any(len(row) >= width and row[width - 1] for row in rows)
    if len(names) == width - 1 and is_last_column_used:
        # R writes no name above its row names, which are all different. Anything else is refused as ragged.
        first_cells = [row[0] for row in rows]
        are_counts_or_words = all(re.fullmatch(r"\d+|\D.*", cell) for cell in first_cells)
        are_distinct = len(set(first_cells)) == len(first_cells)
        has_row_names = sep != "," and are_counts_or_words and are_distinct
        return ["", *names] if has_row_names else names
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _end_of_table(data: bytes, start: int, sep: str, width: int) -> tuple[int, int]:
    """Where the last row of data ends, and how many footnotes follow."""
    end, n_footnotes = len(data), 0
    for _ in range(100 * HEAD):
        cut = data.rfind(b"\n", start, end)
        if cut < 0 or n_footnotes == _MOST_FOOTNOTES:
            break
        line = data[cut + 1 : end].decode()
        if sep == " " and line.startswith(("#", "(", "```")):
            row = [line.strip()]
        else:
            _, row = next(_records([line], sep))
        ends_a_quoted_value = line.count('"') % 2 == 1
        if ends_a_quoted_value or not is_footnote(row, width):
            break
        end, n_footnotes = cut, n_footnotes + any(row)
    return end, n_footnotes


def _parse_regular(body: pa.Buffer, sep: str, width: int, n_named: int, n_lines: int) -> list[pa.ChunkedArray] | None:
    """None unless every line is one row of this width."""
    keys = [str(j) for j in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                column_names=keys, block_size=max(2**22, 2**13 * width), use_threads=len(body) > 2**23
            ),
            arrow_csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    if table.num_rows != n_lines or any(column.null_count < n_lines for column in columns[n_named:]):
        return None
    # Arrow takes a run of spaces for empty values.
    if sep == " " and any(column.null_count for column in columns):
        return None
    return columns[:n_named]


def _parse_any(body: pa.Buffer, sep: str, width: int, first_line: int, name: str) -> tuple[list[pa.ChunkedArray], Ints]:
    numbers: list[int] = []
    pending: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(pa.BufferReader(body), "utf-8", newline="\n"):
            pending.append(line)
            yield line

    def rows() -> Iterator[Row]:
        for last, row in _records(lines(), sep):
            number = first_line + last - len(pending)
            if len(pending) > 1:
                _require_closed_quotes(pending, sep, f"line {number} of {name}")
            is_empty = not any(row)
            is_comment = not is_empty and len(row) != width and row[0].startswith("#")
            if not is_empty and not is_comment:
                if len(row) < width or any(row[width:]):
                    raise InputError(
                        f"line {number} of {name} has {len(row)} values where {width} were expected: "
                        f"{shortened(pending[0].strip())}. Give every row one value for each column, with quotes "
                        "around a value that holds the separator; or set --sep or --skip."
                    )
                numbers.append(number)
                yield row[:width]
            pending.clear()

    return columns_of(rows(), width), np.array(numbers)


def _require_closed_quotes(lines: Sequence[str], sep: str, place: str) -> None:
    """A stray quote would swallow the rows after it without a word."""
    try:
        list(_records(lines, sep, strict=True))
    except csv.Error:
        raise InputError(f"a quote opens in {place} and does not close there. Close it or delete it.") from None
