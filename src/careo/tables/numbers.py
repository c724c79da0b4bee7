"""Numbers as people write them: decimal commas, thousands, currency signs and words for missing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careo.core.arrays import Bools, Floats, Ints

Mark: TypeAlias = Literal[".", ","]
MARKS: tuple[Mark, ...] = (".", ",")

# These count as missing only among numbers, dates and truth values. Among words, NA may be Namibia.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "?", ".", "-", "--", "–", "—", "\\n"}
    | {"nd", "n/d", "s/d", "#n/a", "#n/d", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#¡div/0!", "#¡valor!", "#¡ref!", "#¿nombre?", "#¡num!", "#¡nulo!"}
)

GAP_MARKS = frozenset({"na", "n/a", "<na>", "nan", "null", "?", "\\n", "#n/a"})
"""Those that a program writes for every gap in a file, in columns of words too."""
_UNIT = r"(?:[$€£¥%] ?)?"
_FORMS = {
    mark: rf"[+-]?{_UNIT}-?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    rf"(?:[eE][+-]?\d+)?(?: ?[$€£¥%])?|[+-]?(?i:inf|infinity)"
    for mark, other in (".,", ",.")
}
_ANY_FORM = re.compile("|".join(_FORMS.values()))

PROBE = 64
"""So many cells are tried first, since a cast that fails is slow."""


def is_number(text: str) -> bool:
    return _ANY_FORM.fullmatch(text) is not None


def missing_words(words: pa.Array) -> Bools:
    return flags(pc.is_in(pc.utf8_lower(words), pa.array(sorted(MISSING_WORDS), words.type)))


def parse_numbers(words: pa.Array, mark: Mark) -> Floats:
    """Each trimmed word's value with this decimal mark; NaN where it is no such number."""
    if not pc.all(pc.string_is_ascii(words)).as_py():
        words = pc.replace_substring(pc.utf8_normalize(words, "NFKC"), "−", "-")
    # Accountants bracket a negative amount.
    words = pc.replace_substring_regex(words, r"^\((.*[$€£¥.,].*)\)$", r"-\1")
    fitting = pc.match_substring_regex(words, f"^(?:{_FORMS[mark]})$")
    bare = pc.replace_substring_regex(words.filter(fitting), f"[$€£¥% '’+{',' if mark == '.' else '.'}]", "")
    bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), "--", "-")
    values = np.full(len(words), np.nan)
    values[flags(fitting)] = bare.cast(pa.float64()).to_numpy()
    return values


def are_strays(parsed: Bools, other: Bools, counts: Ints) -> bool:
    """Whether the `other` distinct words are slips in a column of values, rather than labels beside numeric ones."""
    n_parsed, n_other = counts[parsed].sum(), counts[other].sum()
    few = n_other <= 0.05 * n_parsed or (n_other <= 2 and n_parsed >= 4 * n_other)
    one_remark = other.sum() <= 3 and parsed.sum() > 20 and n_other <= n_parsed
    return bool(n_other and (few or one_remark))


def has_fractions(values: Floats) -> bool:
    """The first few settle most cases."""
    return any((np.floor(part) < part).any() for part in (values[:1000], values))


def flags(values: pa.Array) -> Bools:
    return values.fill_null(False).to_numpy(zero_copy_only=False)


def plain_numbers(cells: pa.ChunkedArray) -> Floats | None:
    for prepare in (pa.chunked_array, _without_missing_words):
        with suppress(pa.ArrowInvalid):
            prepare(cells[:PROBE]).cast(pa.float64())
            return prepare(cells).cast(pa.float64()).to_numpy()
    return None


def plain_comma_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """Where an early cell such as 2,5 shows that commas are decimal, and no cell has a point."""
    telling = pc.match_substring_regex(cells[:PROBE], r"^-?(\d+,(\d\d?|\d{4,})|0,\d+)$")
    if not pc.any(telling).as_py() or pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return plain_numbers(pc.replace_substring(cells, ",", "."))


def plain_dates(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if re.match(r"\d{4}-\d\d-", cells[0].as_py() or ""):
        with suppress(pa.ArrowInvalid):
            cells[:PROBE].cast(pa.timestamp("us"))
            return cells.cast(pa.timestamp("us"))
    return None


def _without_missing_words(cells: pa.ChunkedArray) -> pa.Array:
    words = pc.utf8_trim_whitespace(cells).combine_chunks()
    return pc.if_else(missing_words(words), None, words)


def split_codes(codes: Sequence[Any]) -> tuple[list[float], list[str]]:
    """The values that stand for missing: those that are numbers, and those that are words."""
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    return numbers, [code for code in codes if isinstance(code, str)]


def masked(values: Any, codes: Sequence[Any]) -> Any:
    """A copy of a pandas frame or column in which these values are missing."""
    numbers, words = split_codes(codes)
    return values.mask(values.isin([*numbers, *words]).to_numpy())
