"""The quick way to type a column that a program wrote: one cast by Arrow, or None if that fails."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from careo.core.arrays import Floats
from careo.reading.numbers import missing_words

PROBE = 64
"""So many cells are tried first, since a cast that fails is slow."""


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
