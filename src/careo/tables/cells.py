"""From columns of text to numbers, truth values, dates and labels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.errors import InputError
from careo.core.names import folded, quoted, shortened
from careo.core.plain import Note
from careo.core.threads import in_threads, threads_for
from careo.tables import dates
from careo.tables.dialect import Dialect
from careo.tables.grid import Grid
from careo.tables.limits import MOST_CLASSES
from careo.tables.numbers import (
    GAP_MARKS,
    MARKS,
    PROBE,
    Mark,
    are_strays,
    flags,
    has_fractions,
    is_number,
    missing_words,
    parse_numbers,
    plain_comma_numbers,
    plain_dates,
    plain_numbers,
)

_MOST_LABELS = 100
_EXACT = 2**53
_THOUSANDS_POINTS = r"^\s*[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)\s*$"
_DATE_NAME = re.compile(r"(?<![^\W_])(?:date|datetime|fecha)$|^(?:date|fecha)(?![^\W_])|^(?:day|d[ií]a)$")
_SERIAL_ZERO = np.datetime64("1899-12-30", "us")
_SERIALS = (18264, 54789)
"""The day numbers that spreadsheets give to the years from 1950 to 2049."""
_INITIALS = ({"y", "n"}, {"s", "n"}, {"m", "f"}, {"h", "m"}, {"t", "f"})
_TRUTHS = {"true": True, "false": False}


@dataclass(eq=False)
class _Column:
    name: str
    cells: pa.ChunkedArray
    readings: dict[Mark, Floats] = field(default_factory=dict)
    """Its numbers by each decimal mark that fits it best. Empty if it holds no numbers."""
    shows_mark: bool = False
    """Whether it shows which mark the file uses."""
    percents: Bools | None = None
    """The rows that are written with a per cent sign, if any are."""
    strays: Bools | None = None
    """Which of its words are no numbers."""

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.cells.combine_chunks().dictionary_encode()

    @cached_property
    def codes(self) -> Ints:
        """Each row's position in `words`, or -1."""
        return self._encoded.indices.fill_null(-1).to_numpy()

    @cached_property
    def words(self) -> pa.Array:
        words = pc.utf8_trim_whitespace(self._encoded.dictionary)
        if _is_composed(words):
            return words
        return pa.array(
            [unicodedata.normalize("NFC", word).replace("\xa0", " ") for word in words.to_pylist()], pa.string()
        )

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    @cached_property
    def missing(self) -> Bools:
        return missing_words(self.words)

    @cached_property
    def sample(self) -> list[str]:
        """The first words that stand for something."""
        words = self.words[:PROBE]
        return words.filter(~missing_words(words)).to_pylist()

    def by_row(self, values: Array, blank: object) -> Array:
        """From one value a word to one a row."""
        return np.append(values, np.array(blank, values.dtype))[self.codes]


class TypeInferrer:
    """Types the columns of one table. Those that are not `needed` stay text where they would be refused."""

    def __init__(self, grids: Sequence[Grid], dialect: Dialect, needed: Callable[[str], bool]) -> None:
        self.grids, self.dialect, self.needed = grids, dialect, needed
        self.guesses: list[Note] = []
        self.maybe_gaps: list[str] = []
        self._written = {folded(name) for name in (*dialect.text, *grids[0].strings)}
        self._with_decimal_point = frozenset().union(*(grid.with_decimal_point for grid in grids))
        self._codes = [
            float(each.replace(",", ".")) for each in dialect.na if re.fullmatch(r"[+-]?(\d+([.,]\d+)?|(?i:inf))", each)
        ]

    def frame(self, cells: Mapping[str, pa.ChunkedArray]) -> pd.DataFrame:
        columns = [_Column(name, self._without_na(each)) for name, each in cells.items()]
        typed, maybe_numbers = {}, []
        for column in columns:
            if folded(column.name) in self._written or column.name in self.grids[0].declared:
                typed[column.name] = self._declared(column)
            elif (times := plain_dates(column.cells)) is not None:
                typed[column.name] = times
            else:
                maybe_numbers.append(column)
        n_rows = sum(len(grid.lines) for grid in self.grids)
        list(in_threads(self._find_numbers, maybe_numbers, threads_for(n_rows)))
        marks_shown = {mark for column in columns if column.shows_mark for mark in column.readings}
        mark = self.dialect.decimal
        if mark is None and len(marks_shown) == 1:
            [mark] = marks_shown
        untyped = [column for column in columns if column.name not in typed]
        has_words = any(not column.readings for column in untyped)
        gap_marks = _gap_marks(columns) if has_words else []
        for column in untyped:
            try:
                if column.readings:
                    typed[column.name] = self._numbers(column, mark)
                else:
                    typed[column.name] = self._other(self._without_gaps(column, gap_marks))
            except InputError:
                if self.needed(column.name):
                    raise
                typed[column.name] = _text(column, column.words)
        table = pa.table({column.name: typed[column.name] for column in columns})
        nullable = {pa.bool_(): pd.BooleanDtype()}.get if _has_unknown_truths(typed) else None
        return table.to_pandas(types_mapper=nullable, use_threads=False)

    def _without_na(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if not any(self.dialect.na):
            return cells
        return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(self.dialect.na, pa.string())), None, cells)

    def _without_gaps(self, column: _Column, marks: list[str]) -> _Column:
        """A file that writes NA for a missing number writes it for a missing word too."""
        if not marks or "" in self.dialect.na:
            return column
        is_mark = pc.is_in(column.words, pa.array(marks, pa.string()))
        found, others = column.words.filter(is_mark).to_pylist(), column.words.filter(pc.invert(is_mark))
        # Among the codes of countries or continents, NA is one of them.
        are_codes = len(others) > 2 and pc.all(pc.match_substring_regex(others, "^([A-Z]{2})?$")).as_py()
        if not found or (found == ["NA"] and are_codes):
            return column
        if (note := Note("reading.guess.gap_mark", {"mark": found[0]})) not in self.guesses:
            self.guesses.append(note)
        is_gap = column.by_row(flags(is_mark), False)
        return _Column(column.name, pc.if_else(is_gap, None, column.cells))

    def _declared(self, column: _Column) -> pa.Array:
        text = _text(column, column.words)
        return text.dictionary_encode() if column.name in self.grids[0].declared else text

    def _find_numbers(self, column: _Column) -> None:
        is_mark_open = column.name not in self._with_decimal_point
        values = plain_numbers(column.cells)
        if values is not None:
            column.readings["."] = values
            if is_mark_open and self._might_be_grouped(column):
                column.readings[","] = column.by_row(parse_numbers(column.words, ","), np.nan)
            column.shows_mark = is_mark_open and len(column.readings) == 1 and has_fractions(values)
            return
        if is_mark_open and (values := plain_comma_numbers(column.cells)) is not None:
            column.readings[","], column.shows_mark = values, True
            return
        if not any(map(is_number, column.sample)):
            return
        by_mark = {mark: parse_numbers(column.words, mark) for mark in MARKS}
        if not is_mark_open:
            del by_mark[","]
        counts = {mark: column.counts[~np.isnan(values)].sum() for mark, values in by_mark.items()}
        best = {mark: values for mark, values in by_mark.items() if counts[mark] == max(counts.values())}
        parsed = ~np.isnan(next(iter(best.values())))
        other = ~parsed & ~column.missing
        if parsed.any() and (not other.any() or are_strays(parsed, other, column.counts)):
            column.shows_mark = is_mark_open and len(best) == 1
            if len(best) == 2 and np.array_equal(best["."], best[","], equal_nan=True):
                del best[","]
            column.readings = {mark: column.by_row(values, np.nan) for mark, values in best.items()}
            column.strays = other
            if (percents := flags(pc.match_substring(column.words, "%"))).any():
                column.percents = column.by_row(percents, False)

    def _might_be_grouped(self, column: _Column) -> bool:
        """Whether each point in it could stand between thousands, as in 1.234."""
        if not _may_hold_a_point(column.cells):
            return False
        for cells in (column.cells[:PROBE], column.cells):
            fitting = pc.or_kleene(
                pc.match_substring_regex(cells, _THOUSANDS_POINTS), pc.invert(pc.match_substring(cells, "."))
            )
            if not pc.all(fitting, min_count=0).as_py():
                return False
        return bool(pc.any(pc.match_substring(column.cells, ".")).as_py())

    def _numbers(self, column: _Column, mark: Mark | None) -> pa.Array:
        self._refuse_strays(column, column.strays, "numbers")
        if len(column.readings) == 1:
            mark = next(iter(column.readings))
        else:
            mark = mark or self._likely_mark(column)
            if mark == "." and self.dialect.decimal is None and not has_fractions(column.readings["."]):
                self._guess("thousands_comma", when=pc.any(pc.match_substring(column.words, ",")).as_py())
        self._guess("decimal_comma", when=mark == "," and self.dialect.decimal is None)
        values = column.readings[mark]
        if column.percents is not None:
            self._refuse_bare_shares(column, values)
        if self._codes:
            values = np.where(np.isin(values, self._codes), np.nan, values)
        largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
        if _EXACT <= largest < np.inf and all(re.fullmatch(r"-?\d+", word) for word in column.sample):
            # Long identifiers would be rounded into one another.
            return _text(column, column.words)
        is_named_as_date = _DATE_NAME.search(folded(column.name))
        if is_named_as_date and _SERIALS[0] <= np.fmin.reduce(values) < largest <= _SERIALS[1]:
            self.guesses.append(Note("reading.guess.serial_dates", {"column": shortened(column.name)}))
            return pa.array(_SERIAL_ZERO + np.round(values * 86400).astype("timedelta64[s]"))
        whole = largest < _EXACT and not has_fractions(values) and not np.isnan(values).any()
        return pa.array(values.astype(np.int64) if whole else values)

    def _likely_mark(self, column: _Column) -> Mark:
        """For a column such as 1,234 or 1.234, in a file where nothing else tells."""
        row = int((np.nan_to_num(column.readings["."]) != np.nan_to_num(column.readings[","])).argmax())
        word, sep = column.cells[row].as_py().strip(), self.grids[0].sep
        if sep == "," or ("." in word and sep != ";"):
            return "."
        if "," in word and sep == ";":
            return ","
        raise InputError(
            f"{quoted(word)} in column {quoted(column.name)}, {self._place(row)}, may have three decimals or be in the "
            'thousands. Name the decimal mark: --decimal "." or --decimal ",".'
        )

    def _other(self, column: _Column) -> pa.Array:
        if column.sample and all(word.lower() in _TRUTHS for word in column.sample) and len(column.words) <= PROBE:
            truths = pa.array([_TRUTHS.get(word.lower()) for word in column.words.to_pylist()], pa.bool_())
            return truths.take(pa.array(column.codes, mask=column.codes < 0))
        if dates.mostly_dates(column.sample) and (times := self._dates(column)) is not None:
            return pa.array(column.by_row(times, "NaT"))
        if "" not in self.dialect.na and len(column.words) <= MOST_CLASSES:
            words = column.words.filter(column.missing).to_pylist()
            self.maybe_gaps += [column.name] if any(word.lower() in GAP_MARKS for word in words) else []
        return _text(column, self._one_case(column))

    def _dates(self, column: _Column) -> Array | None:
        words = column.words.filter(~column.missing)
        try:
            found = dates.readings(pd.Series(pd.arrays.ArrowStringArray(words)), self.dialect.dates)
        except dates.UnclearCentury as error:
            raise InputError(
                f"the years in column {quoted(column.name)} of {self.grids[0].source} have two digits, and {error}. "
                f"Save them with four, or use --drop or --text {quoted(column.name)}."
            ) from None
        (order, first), *others = found.items()
        times = np.full(len(column.words), np.datetime64("NaT", "us"))
        times[~column.missing] = first
        other = np.isnat(times) & ~column.missing
        if other.any() and not are_strays(~np.isnat(times), other, column.counts):
            return None
        self._refuse_strays(column, other, "dates")
        if others:
            word = words[int((first != others[0][1]).argmax())].as_py()
            raise InputError(
                f"{quoted(word)} in column {quoted(column.name)} of {self.grids[0].source} may have its day or its "
                "month first. Say which: --dates day-first or --dates month-first."
            )
        numeric = re.match(r"\d\d?[-/.]\d\d?[-/.]", column.sample[0])
        self._guess(order.replace("-", "_"), when=self.dialect.dates is None and numeric)
        return times

    def _one_case(self, column: _Column) -> pa.Array:
        """Yes, yes and YES become the commonest of them. Codes such as Aa and AA are left apart."""
        if len(column.words) > _MOST_LABELS:
            return column.words
        words = column.words.to_pylist()
        spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for word, count in zip(words, column.counts, strict=True):
            spellings[word.lower()][word] += count
        varied = {key: counts for key, counts in spellings.items() if len(counts) > 1}
        for key, counts in varied.items():
            is_word = len(set(key)) > 2 or key in ("no", "si", "sí", "ok") or set(spellings) - {""} in _INITIALS
            if not is_word or not set(counts) <= {key, key.upper(), key.title(), key.capitalize()}:
                return column.words
        if varied:
            self.guesses.append(Note("reading.guess.letter_case", {"column": shortened(column.name)}))
        usual = {key: max(counts, key=counts.__getitem__) for key, counts in spellings.items()}
        return pa.array([usual[word.lower()] for word in words], pa.string())

    def _refuse_bare_shares(self, column: _Column, values: Floats) -> None:
        assert column.percents is not None
        if (bare := ~column.percents & (values != 0) & (np.abs(values) < 1)).any():
            row = int(bare.argmax())
            raise InputError(
                f"column {quoted(column.name)} holds percentages, but {self._place(row)} has {values[row]:g} with no "
                f"sign, which may mean {values[row]:g}% or {100 * values[row]:g}%. Write the whole column one way."
            )

    def _refuse_strays(self, column: _Column, strays: Bools | None, kind: str) -> None:
        if strays is None or not strays.any():
            return
        row = int(column.by_row(strays, False).argmax())
        word, count = column.words[column.codes[row]].as_py(), column.counts[strays].sum()
        raise InputError(
            f"column {quoted(column.name)} holds {kind}, but {self._place(row)} has {quoted(word)}"
            f"{f', one of {count:,} such cells' if count > 1 else ''}. Correct it; or use --na {quoted(word)} if it "
            f"stands for missing, or --text {quoted(column.name)} if these are labels (na= or text= in Python)."
        )

    def _place(self, row: int) -> str:
        for grid in self.grids:
            if row < len(grid.lines):
                return grid.place(row)
            row -= len(grid.lines)
        return "a later row"

    def _guess(self, key: str, *, when: object) -> None:
        if when and (note := Note(f"reading.guess.{key}")) not in self.guesses:
            self.guesses.append(note)


def _gap_marks(columns: Sequence[_Column]) -> list[str]:
    """The words, as they are spelled, that stand for a gap in the columns of numbers."""
    marks = set()
    for column in columns:
        gaps = np.isnan(next(iter(column.readings.values()))) if column.readings else np.zeros(0, dtype=bool)
        if np.count_nonzero(gaps) > column.cells.null_count:
            marks.update(pc.unique(column.cells.filter(gaps).drop_null()).to_pylist())
    return sorted({mark.strip() for mark in marks if mark.strip().lower() in GAP_MARKS})


def _may_hold_a_point(cells: pa.ChunkedArray) -> bool:
    """Searching the bytes is far quicker than searching each cell. They may include cells that were sliced off."""
    texts = (chunk.buffers()[-1] for chunk in cells.chunks)
    return any(b"." in text.to_pybytes() for text in texts if text is not None)


def _is_composed(words: pa.Array) -> bool:
    """Whether no word has a no-break space, or an accent stored apart from its letter as macOS does."""
    if pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        return True
    return not pc.any(pc.match_substring_regex(words, r"[\p{M}\x{a0}\x{1100}-\x{11ff}]")).as_py()


def _has_unknown_truths(columns: dict[str, pa.Array]) -> bool:
    return any(column.type == pa.bool_() and column.null_count for column in columns.values())


def _text(column: _Column, words: pa.Array) -> pa.Array:
    empty = np.append(flags(pc.equal(words, "")), True)
    return words.take(pa.array(column.codes, mask=empty[column.codes]))
