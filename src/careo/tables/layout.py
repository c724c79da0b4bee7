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
_MOST_REPEATED_IN_A_HEADER = 1 / 3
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
    top_of_table = start if header is None else header
    n_titles = sum(i < top_of_table for i in filled)
    if n_titles:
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
        used = [j for j in range(self.width) if any(_cell(row, j) for row in rows)] or [0]
        self.n_used, self.extent = len(used), used[-1] + 1
        self.judged = used if len(used) <= _MOST_JUDGED else [*used[: _MOST_JUDGED - 3], *used[-3:]]
        self.typed = [j for j in self.judged if self._holds_values(j)]
        """The columns of numbers, dates or truth values."""

    def _holds_values(self, column: int) -> bool:
        cells = (_cell(row, column) for row in self.rows)
        sample = [cell for cell in cells if cell.lower() not in self.missing][:9]
        return sum(map(_is_value, sample)) > len(sample) / 2

    def values_and_words(self, row: Row) -> tuple[int, int]:
        """Of the row's cells in columns of numbers or dates, how many are such, and how many are not."""
        cells = [row[j] for j in self.typed if j < len(row) and row[j].lower() not in self.missing]
        values = sum(map(_is_value, cells))
        return values, len(cells) - values

    def repeated_share(self, row: Row) -> float:
        """The share of the row's words that other rows have in the same column."""
        wordy = [j for j in self.judged if j not in self.typed and _cell(row, j)]
        others = [other for other in self.rows if other is not row]
        repeated = [j for j in wordy if any(_cell(other, j) == row[j] for other in others)]
        return len(repeated) / max(len(wordy), 1)

    def is_full(self, row: Row) -> bool:
        # In a table of two columns, one filled cell is a title.
        fewest_cells = 2 if self.n_used == 2 else self.n_used / 2
        # R writes no name above its row names.
        return _n_filled(row) >= fewest_cells and len(row) >= self.extent - 1


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _n_distinct(row: Row) -> int:
    return len(set(row) - {""})


def _below_preamble(rows: Sequence[Row], filled: list[int], full: list[int], body: _Body) -> list[int]:
    """Details of an export, as names and values, look like the rows of a narrow table until an empty line ends them."""
    if not body.typed:
        return full
    for i in full[1:20]:
        is_all_words = body.values_and_words(rows[i]) == (0, len(body.typed))
        follows_empty_line = not any(rows[i - 1])
        if is_all_words and follows_empty_line and all(_n_filled(rows[k]) <= 2 for k in filled if k < i):
            return full[full.index(i) :]
    return full


def _guess(rows: Sequence[Row], filled: list[int], body: _Body, spaced: bool) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    full = [i for i in filled if body.is_full(rows[i])] or filled
    full = _below_preamble(rows, filled, full, body)
    if body.typed:
        wide_enough = (i for i in full if len(rows[i]) >= body.extent)
        data = next((i for i in wide_enough if _holds_data(rows[i], body)), full[-1] + 1)
        if data < len(rows) and data == full[0] and _names_by_number(rows[data], body):
            return data, data + 1
        worded = [i for i in full if i < data and body.values_and_words(rows[i])[1]]
    else:
        # Among words alone, a header shows only by being unlike the rows below it.
        fullest = max(_n_distinct(rows[i]) for i in full[:3])
        enough = min(fullest, body.n_used)
        data = next(i for i in full if _n_distinct(rows[i]) >= enough or body.repeated_share(rows[i]))
        worded = [] if body.repeated_share(rows[data]) > _MOST_REPEATED_IN_A_HEADER else [data]
    if not worded:
        sparse = (i for i in filled if len(rows[i]) >= body.extent and _is_sparse_data(rows[i], body))
        return None, min(data, next(sparse, data))

    def merit(i: int) -> tuple[int, bool, bool, int]:
        row = rows[i]
        n_names = min(_n_distinct(row), body.n_used)
        fits = len(row) <= body.width
        is_remark = row[0].startswith("#") or any(cell.endswith(":") for cell in row)
        # Of equal rows the first is the header, unless spaces have cut a title into as many words.
        place = i if spaced else -i
        return n_names, fits, not is_remark, place

    header = max(worded, key=merit)
    last = rows[worded[-1]]
    if spaced and last[0] == "#" and len(last) == body.width + 1:
        header = worded[-1]
    has_units = header + 1 < len(rows) and _is_units(rows[header + 1], body)
    return header, header + 1 + has_units


def _holds_data(row: Row, body: _Body) -> bool:
    values, words = body.values_and_words(row)
    return values > words


def _is_sparse_data(row: Row, body: _Body) -> bool:
    return _holds_data(row, body) or (not body.values_and_words(row)[1] and body.repeated_share(row) > 0)


def _is_units(row: Row, body: _Body) -> bool:
    values, words = body.values_and_words(row)
    if values or body.repeated_share(row):
        return False
    only_above_values = all(j in body.typed or j not in body.judged for j, cell in enumerate(row) if cell)
    if only_above_values and any(row) and (words or "-" in row):
        return body.n_used > 1
    return words > 1 or (words > 0 and any(_BRACKETED.fullmatch(cell) for cell in row))


def _names_by_number(row: Row, body: _Body) -> bool:
    """Whether the row names its columns by number, as 0, 1, 2 or years or wavelengths do."""
    names, below = (_numbers_in(each, body.typed) for each in (row, body.rows[-1]))
    steps = _steps(names)
    goes_one_way = bool(steps) and min(steps) * max(steps) > 0
    if row is body.rows[-1] or not goes_one_way:
        return False
    if all(_could_be_a_year(name) and not name % 1 for name in names):
        return not any(map(_could_be_a_year, below))
    _, n_words = body.values_and_words(row)
    if n_words or not row[0]:
        return steps == {1} or len(names) >= 8
    is_evener_than_data = len(steps) == 1 and len(_steps(below)) > 1
    is_a_count = steps == {1} and names[0] in (0, 1) and len(names) >= 3
    # pandas calls columns 0, 1, 2, 3 when they have no names.
    is_like_pandas = names[0] == 0 and len(names) >= 4
    is_above_fractions = any(value % 1 for value in below)
    counts_columns = is_a_count and (is_like_pandas or is_above_fractions)
    return is_evener_than_data and (len(names) >= 6 or counts_columns)


def _steps(values: Sequence[float]) -> set[float]:
    return {round(after - before, 6) for before, after in pairwise(values)}


def _could_be_a_year(value: float) -> bool:
    return 1900 <= value <= 2100


def _numbers_in(row: Row, columns: Sequence[int]) -> list[float]:
    cells = (row[j].replace(",", ".") for j in columns[: _MOST_JUDGED - 3] if j < len(row))
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d*\.?\d+", cell)]


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or cell.lower() in ("true", "false")
