"""Weka's ARFF. SciPy's reader takes no text attributes, and liac-arff neither dates nor weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from careo.core.errors import InputError
from careo.core.names import quoted
from careo.tables.grid import Grid, columns_of, tidy
from careo.tables.limits import require_shape

WEIGHT_COLUMN = "instance_weight"

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data[^\n]*\n", re.IGNORECASE | re.MULTILINE)
# Commas and white space only part tokens. The last choice is a quote that never closes.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}]|[^\s,{}%'"][^\s,{}%]*|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d",
    "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "SSS": "%f",
    "a": "%p", "EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z", "%": "%%",
}  # fmt: skip


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    """`{` for a nominal one, else its keyword."""
    date_format: str | None


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(text: str, name: str) -> Grid:
    marker = _DATA.search(text)
    header = text[: marker.start()].split("\n") if marker else []
    attributes = [_attribute(line, name) for line in header if line.lstrip().lower().startswith("@attribute")]
    if marker is None or not attributes:
        raise InputError(f"{name} starts like ARFF but has no attributes or no @data. Check that it was saved whole.")
    require_shape(text.count("\n", marker.end()), len(attributes), name)

    line_numbers: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, line in enumerate(text[marker.end() :].split("\n"), len(header) + 1):
            if tokens := _tokens(line):
                line_numbers.append(number)
                yield _row(tokens, line, len(attributes), f"line {number} of {name}")

    *columns, weights = columns_of(rows(), len(attributes) + 1)
    for position, attribute in enumerate(attributes):
        if attribute.kind == "date" and attribute.date_format:
            columns[position] = _as_iso_dates(columns[position], attribute, name)
    names = [attribute.name for attribute in attributes]
    grid = Grid(
        name,
        names,
        columns,
        np.array(line_numbers),
        sep=",",
        with_decimal_point=frozenset(names),
        declared=frozenset(each.name for each in attributes if each.kind == "{"),
        strings=frozenset(each.name for each in attributes if each.kind == "string"),
    )
    if weights.null_count < len(weights):
        names, columns = [*names, WEIGHT_COLUMN], [*columns, weights.fill_null("1")]
        grid = replace(grid, names=names, columns=columns, with_decimal_point=frozenset(names), weights=WEIGHT_COLUMN)
    return tidy(grid, has_header=True)


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(line: str, source: str) -> _Attribute:
    _, *tokens = _tokens(line)
    if len(tokens) < 2 or tokens[1].lower() == "relational":
        raise InputError(f"{source} has an attribute that careo cannot read: {quoted(line.strip())}. Save it as CSV.")
    name, kind = " ".join(_unquoted(tokens[0]).split()), tokens[1].lower()
    has_date_format = kind == "date" and len(tokens) > 2
    return _Attribute(name, kind, _unquoted(tokens[2]) if has_date_format else None)


def _row(tokens: list[str], line: str, width: int, place: str) -> list[str]:
    """The values, then the weight. A missing one is empty."""
    if tokens[0] == "{":
        raise InputError(f"{place} is sparse ARFF, which careo does not read. Save it dense, or as CSV.")
    if "'" in tokens or '"' in tokens:
        raise InputError(f"a quote opens in {place} and does not close there. Close it or delete it.")
    weight = ""
    if tokens[-1] == "}" and tokens[-3:-2] == ["{"]:
        tokens, weight = tokens[:-3], tokens[-2]
    if len(tokens) != width and not {"'", '"'} & set(line):
        # Weka would refuse an empty value, or a space in a bare one, but the commas show what was meant.
        before_comment_or_weight = re.split("[%{]", line)[0]
        values = before_comment_or_weight.strip().removesuffix(",").split(",")
        tokens = [value.strip() or "?" for value in values]
    if len(tokens) != width:
        raise InputError(f"{place} has {len(tokens)} values for {width} attributes. Mend it.")
    return [*("" if token == "?" else _unquoted(token) for token in tokens), weight]


def _as_iso_dates(cells: pa.ChunkedArray, attribute: _Attribute, source: str) -> pa.ChunkedArray:
    """The declared format is Java's."""

    def directive(field: re.Match[str]) -> str:
        return field[0].strip("'") if field[0].startswith("'") else _DATE_FIELDS[field[0]]

    try:
        form = _JAVA_DATE_FIELD.sub(directive, str(attribute.date_format))
        times = pd.to_datetime(cells.to_pandas(), format=form, utc=True)
    except (KeyError, ValueError):
        raise InputError(
            f"the dates in column {quoted(attribute.name)} of {source} cannot be read by their declared format, "
            f"{quoted(attribute.date_format)}. Correct them, or write them like 2024-01-31."
        ) from None
    return pa.chunked_array([pa.array(times.dt.tz_localize(None)).cast(pa.timestamp("us")).cast(pa.string())])
