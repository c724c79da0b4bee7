"""JSON Lines: one object a line. Its values are typed as those of delimited text are."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from careo.core.errors import InputError
from careo.tables.grid import Grid, tidy
from careo.tables.limits import require_shape

# Stray lines above the first objects are then refused by their number, and not taken for a table's titles.
_START = re.compile(rb'(?:[^\n\[]*\n){0,3}?\s*\{\s*"[^\n]*\}[ \t]*\n\s*\{')


class _Number(str):
    """A number as it was written, so that a long identifier keeps its digits."""


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)


def is_json_lines(data: bytes) -> bool:
    return _START.match(data) is not None


def read_json_lines(data: bytes, name: str) -> Grid:
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    numeric = set()
    for number, line in enumerate(data.split(b"\n"), 1):
        if not line.strip():
            continue
        for key, value in dict(_flattened(_record(line, f"line {number} of {name}"))).items():
            cells = columns.setdefault(key, [])
            cells += [None] * (len(lines) - len(cells))
            cells.append(_text(value))
            if isinstance(value, _Number):
                numeric.add(key)
        lines.append(number)
        require_shape(len(lines), len(columns), name)
    texts = [pa.chunked_array([cells + [None] * (len(lines) - len(cells))], pa.string()) for cells in columns.values()]
    grid = Grid(name, list(columns), texts, np.array(lines), sep=",", with_decimal_point=frozenset(numeric))
    return tidy(grid, has_header=True)


def _record(line: bytes, place: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line.decode())
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{place} is not a whole JSON object, as each line of JSON Lines is. Mend it or delete it.")
    return record


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        # JSON can escape half of a surrogate pair, which is no text.
        return value.encode(errors="replace").decode() if value else None
    return json.dumps(value)
