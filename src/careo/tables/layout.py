"""Where the table lies among a file's rows: below titles and a header, above footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from careo.core.plain import Note
from careo.tables.dates import is_date
from careo.tables.dialect import Dialect
from careo.tables.numbers import MISSING_WORDS, is_number

Row: TypeAlias = Sequence[str]
"""Its cells, trimmed."""

HEAD = 200
"""How many rows at the top are looked at."""
_MOST_JUDGED = 40
_BRACKETED = re.compile(r"[(\[].*[)\]]|:?-{3,}:?")


@dataclass(frozen=True)
class Layout:
    header: int | None
    start: int
    """The first row of data."""
    guesses: tuple[Note, ...] = ()


def find_layout(rows: Sequence[Row], dialect: Dialect, *, above: int = 0, spaced: bool = False) -> Layout:
    """`rows` are the first ones, empty ones included, after the `above` that were passed over.

    `spaced` rows were cut at spaces, as the words of a title then are too.
    """
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        return Layout(None, len(rows))
    body = _Body([rows[i] for i in filled[len(filled) // 2 :][-_MOST_JUDGED:]], dialect)
    header, start = _guess(rows, filled, body, spaced)
    if dialect.skip is not None:
        header, start = (filled[0], filled[0] + 1) if header is not None else (None, filled[0])
    if dialect.header is not None and dialect.header != (header is not None):
        header, start = (start, start + 1) if header is None else (None, header)
    guesses = []
    if n_titles := sum(i < (start if header is None else header) for i in filled):
        guesses.append(Note("reading.guess.above", {"count": n_titles}))
    if header is None and dialect.header is None:
        guesses.append(Note("reading.guess.no_header"))
    if header is not None and start > header + 1:
        guesses.append(Note("reading.guess.units", {"line": above + start}))
    return Layout(header, start, tuple(guesses))


def is_footnote(row: Row, width: int) -> bool:
    """Whether a row at the end is empty, or a remark such as a source or a count of rows."""
    cells = [cell for cell in row if cell]
    if len(cells) != 1:
        return not cells
    remark = " " in cells[0] and not is_number(cells[0]) and not is_date(cells[0])
    return cells[0].startswith("```") or (remark and (width > 2 or len(row) < width))


class _Body:
    """What rows of data look like, learned from some that are well below the top."""

    def __init__(self, rows: Sequence[Row], dialect: Dialect) -> None:
        self.rows = rows
        self.missing = MISSING_WORDS | {each.lower() for each in dialect.na}
        self.width = Counter(map(len, rows)).most_common(1)[0][0]
        used = [j for j in range(self.width) if any(j < len(row) and row[j] for row in rows)] or [0]
        self.n_used, self.extent = len(used), used[-1] + 1
        self.judged = used if len(used) <= _MOST_JUDGED else [*used[: _MOST_JUDGED - 3], *used[-3:]]
        self.typed = []
        for j in self.judged:
            cells = [row[j] for row in rows if j < len(row) and row[j].lower() not in self.missing]
            if 2 * sum(map(_is_value, cells[:9])) > len(cells[:9]):
                self.typed.append(j)

    def values_and_words(self, row: Row) -> tuple[int, int]:
        """Of the row's cells in columns of numbers or dates, how many are such, and how many are not."""
        cells = [row[j] for j in self.typed if j < len(row) and row[j].lower() not in self.missing]
        values = sum(map(_is_value, cells))
        return values, len(cells) - values

    def echoes(self, row: Row) -> float:
        """The share of the row's words that other rows have in the same column."""
        wordy = [j for j in self.judged if j not in self.typed and j < len(row) and row[j]]
        others = [other for other in self.rows if other is not row]
        return sum(any(other[j : j + 1] == row[j : j + 1] for other in others) for j in wordy) / max(len(wordy), 1)

    def is_full(self, row: Row) -> bool:
        # R writes no name above its row names.
        return 2 * sum(map(bool, row)) >= self.n_used + (self.n_used == 2) and len(row) >= self.extent - 1


def _guess(rows: Sequence[Row], filled: list[int], body: _Body, spaced: bool) -> tuple[int | None, int]:
    full = [i for i in filled if body.is_full(rows[i])] or filled
    # Details of an export, as names and values, look like the rows of a narrow table until an empty line ends them.
    for i in full[1:20]:
        above = (rows[k] for k in filled if k < i)
        titled = body.values_and_words(rows[i]) == (0, len(body.typed)) and body.typed
        if titled and not any(rows[i - 1]) and all(sum(map(bool, row)) <= 2 for row in above):
            full = full[full.index(i) :]
            break
    if body.typed:
        data = next((i for i in full if len(rows[i]) >= body.extent and _holds_data(rows[i], body)), full[-1] + 1)
        if data < len(rows) and data == full[0] and _names_by_number(rows[data], body):
            return data, data + 1
        worded = [i for i in full if i < data and body.values_and_words(rows[i])[1]]
    else:
        fullest = max(len(set(rows[i]) - {""}) for i in full[:3])
        data = next(i for i in full if len(set(rows[i]) - {""}) >= min(fullest, body.n_used) or body.echoes(rows[i]))
        worded = [] if body.echoes(rows[data]) > 1 / 3 else [data]
    if not worded:
        sparse = (i for i in filled if len(rows[i]) >= body.extent and _is_sparse_data(rows[i], body))
        return None, min(data, next(sparse, data))

    def merit(i: int) -> tuple[int, bool, bool, int]:
        row = rows[i]
        remark = row[0].startswith("#") or any(cell.endswith(":") for cell in row)
        return min(len(set(row) - {""}), body.n_used), len(row) <= body.width, not remark, i if spaced else -i

    header = max(worded, key=merit)
    if spaced and rows[worded[-1]][0] == "#" and len(rows[worded[-1]]) == body.width + 1:
        header = worded[-1]
    has_units = header + 1 < len(rows) and _is_units(rows[header + 1], body)
    return header, header + 1 + has_units


def _holds_data(row: Row, body: _Body) -> bool:
    values, words = body.values_and_words(row)
    return values > words


def _is_sparse_data(row: Row, body: _Body) -> bool:
    return _holds_data(row, body) or (not body.values_and_words(row)[1] and body.echoes(row) > 0)


def _is_units(row: Row, body: _Body) -> bool:
    values, words = body.values_and_words(row)
    if values or body.echoes(row):
        return False
    only_above_values = all(j in body.typed or j not in body.judged for j, cell in enumerate(row) if cell)
    if only_above_values and any(row) and (words or "-" in row):
        return body.n_used > 1
    return words > 1 or (words > 0 and any(_BRACKETED.fullmatch(cell) for cell in row))


def _names_by_number(row: Row, body: _Body) -> bool:
    """Whether the row names its columns by number, as 0, 1, 2 or years or wavelengths do."""
    names, below = (_numbers_in(each, body.typed) for each in (row, body.rows[-1]))
    steps = {round(b - a, 6) for a, b in pairwise(names)}
    if row is body.rows[-1] or not steps or min(steps) * max(steps) <= 0:
        return False
    if all(1900 <= name <= 2100 and not name % 1 for name in names):
        return not any(1900 <= value <= 2100 for value in below)
    even = len(steps) == 1 and len({round(b - a, 6) for a, b in pairwise(below)}) > 1
    if body.values_and_words(row)[1] or not row[0]:
        return steps == {1} or len(names) >= 8
    # pandas calls columns 0, 1, 2, 3 when they have no names.
    unlike_data = any(value % 1 for value in below) or (names[0] == 0 and len(names) >= 4)
    counted = steps == {1} and names[0] in (0, 1) and len(names) >= 3 and unlike_data
    return even and (len(names) >= 6 or counted)


def _numbers_in(row: Row, columns: Sequence[int]) -> list[float]:
    cells = (row[j].replace(",", ".") for j in columns[: _MOST_JUDGED - 3] if j < len(row))
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d*\.?\d+", cell)]


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or cell.lower() in ("true", "false")
