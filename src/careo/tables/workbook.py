"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from careo.core.errors import InputError
from careo.core.names import position_of, shortened
from careo.core.plain import Note
from careo.tables.dialect import Dialect
from careo.tables.grid import Grid, columns_of, tidy
from careo.tables.layout import HEAD, find_layout, is_footnote
from careo.tables.limits import MOST_SHEET_CELLS, require_shape

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_DECLARED_END = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(content: bytes, name: str, dialect: Dialect) -> Grid:
    merges = b"opendocument" not in content[:100]
    try:
        _require_modest_sheets(content, name)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet, guesses = _choose_sheet(book, name, dialect.sheet, merges)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again, with no password.") from None
    require_shape(sheet.height, sheet.width, name, MOST_SHEET_CELLS)
    top, left = sheet.start or (0, 0)
    skipped = max((dialect.skip or 0) - top, 0)
    cells = sheet.to_python()
    # A value in cells merged down a column belongs to each of their rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges if merges else ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]
    cells = cells[skipped:]
    head = [_trimmed(row) for row in islice(cells, HEAD)]
    layout = find_layout(head, dialect, above=top + skipped)
    end = len(cells)
    while end > layout.start + 1 and is_footnote(_trimmed(cells[end - 1]), sheet.width):
        end -= 1
    n_footnotes = sum(any(cell != "" for cell in row) for row in cells[end:])
    if n_footnotes:
        guesses.append(Note("reading.guess.below", {"count": n_footnotes}))
    body: list[list[Any]] = cells[layout.start : end]
    names = [str(j) for j in range(sheet.width)] if layout.header is None else head[layout.header]
    with_decimal_point = (name for j, name in enumerate(names) if any(_is_fraction(row[j]) for row in body))
    columns = columns_of(([_text(cell) for cell in row] for row in body), max(sheet.width, 1))
    lines = np.arange(len(body)) + top + skipped + layout.start + 1
    grid = Grid(name, names, columns, lines, with_decimal_point=frozenset(with_decimal_point))
    grid = tidy(grid, has_header=layout.header is not None)
    return replace(grid, guesses=(*guesses, *layout.guesses, *grid.guesses))


def _choose_sheet(
    book: CalamineWorkbook, name: str, wanted: str | int | None, merges: bool
) -> tuple[CalamineSheet, list[Note]]:
    """The first visible sheet of a size with the largest, which passes over notes and keys to the columns."""
    titles = book.sheet_names
    if wanted is not None:
        by_number = str(wanted) not in titles and str(wanted) in map(str, range(len(titles)))
        title = titles[int(wanted) if by_number else position_of(wanted, titles, "sheet", name)]
        return book.get_sheet_by_name(title, load_merged_cells=merges), []
    sheets = [
        book.get_sheet_by_name(each.name, load_merged_cells=merges)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    sizes = [sheet.height * sheet.width for sheet in sheets]
    if not any(sizes):
        raise InputError(f"{name} is empty: no visible sheet has a value. Check that it was saved whole.")
    sheet = next(sheet for sheet, size in zip(sheets, sizes, strict=True) if 2 * size >= max(sizes))
    return sheet, [Note("reading.guess.sheet", {"sheet": shortened(sheet.name)})] if np.count_nonzero(sizes) > 1 else []


def _require_modest_sheets(content: bytes, name: str) -> None:
    """A sheet is loaded as one block, so one stray cell far from the rest would ask for all the memory there is."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                xml = archive.read(member)
                n_rows, n_columns = _extent(_DECLARED_END.finditer(xml, 0, 4096))
                if not 0 < n_rows * n_columns <= MOST_SHEET_CELLS:
                    require_shape(*_extent(_FILLED_CELL.finditer(xml)), name, MOST_SHEET_CELLS)


def _extent(cells: Iterator[re.Match[bytes]]) -> tuple[int, int]:
    n_rows, columns = 0, {b""}
    for cell in cells:
        n_rows = max(n_rows, int(cell[2]))
        columns.add(cell[1])
    return n_rows, max(map(_column_number, columns))


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _is_fraction(cell: Any) -> bool:
    return type(cell) is float and cell % 1 != 0


def _trimmed(row: list[Any]) -> list[str]:
    return [_text(cell).strip() for cell in row]


def _text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
