"""Weka's ARFF. SciPy's reader takes no text attributes, so the rows go through the csv module."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from careo.core.errors import InputError
from careo.reading.delimited import long_fields
from careo.reading.grid import Grid, columns_of, tidy
from careo.reading.limits import require_shape

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data[^\n]*\n", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(\{|\w+)""", re.IGNORECASE | re.MULTILINE
)


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(text: str, name: str) -> Grid:
    marker = _DATA.search(text)
    attributes = _ATTRIBUTE.findall(text, 0, marker.start()) if marker else []
    if marker is None or not attributes:
        raise InputError(f"{name} starts like ARFF but has no attributes or no @data. Check that it was saved whole.")
    names = [" ".join(re.sub(r"\\(.)", r"\1", each.strip("'\"")).split()) for each, _ in attributes]
    require_shape(text.count("\n", marker.end()), len(names), name)
    numbers: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, raw in enumerate(io.StringIO(text[marker.end() :]), text.count("\n", 0, marker.end()) + 1):
            line = raw.strip()
            if not line or line.startswith("%"):
                continue
            if line.startswith("{"):
                raise InputError(f"{name} is sparse ARFF, which careo does not read. Save it dense, or as CSV.")
            quote = '"' if re.search(r'(?:^|,)\s*"', line) else "'"
            row = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
            if len(row) < len(names) or any(row[len(names) :]):
                raise InputError(f"line {number} of {name} has {len(row)} values for {len(names)} attributes. Mend it.")
            numbers.append(number)
            yield ["" if cell.strip() == "?" else cell for cell in row[: len(names)]]

    with long_fields():
        columns = columns_of(rows(), len(names))
    nominal = frozenset(each for each, (_, kind) in zip(names, attributes, strict=True) if kind == "{")
    grid = Grid(name, names, columns, np.array(numbers), sep=",", pointed=frozenset(names), declared=nominal)
    return tidy(grid, has_header=True)
