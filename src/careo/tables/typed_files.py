"""Feather, Stata, SAS and SPSS: files whose columns already have their types. A library reads each."""

import io
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from careo.core.errors import InputError
from careo.core.names import examples, shortened
from careo.core.plain import Note
from careo.tables.dialect import Dialect
from careo.tables.limits import require_shape
from careo.tables.numbers import masked

Labels = Mapping[str, Mapping[Any, str]]
"""By column, what each of its codes stands for."""

# pandas reads a 0 in a transport file as the smallest number that the format has.
_TRANSPORT_ZERO = 16.0**-65


@dataclass(frozen=True)
class Format:
    name: str
    start: re.Pattern[bytes]
    read: Callable[[io.BytesIO, str | None], tuple[pd.DataFrame, Labels]]
    """From the content and the encoding that the user named."""
    has_blanks: bool = True
    """Whether it writes missing text as an empty one."""


def format_of(content: bytes) -> Format | None:
    return next((each for each in _FORMATS if each.start.match(content)), None)


def read_typed(kind: Format, content: bytes, name: str, dialect: Dialect) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, labels = kind.read(io.BytesIO(content), dialect.encoding)
    except InputError as error:
        raise InputError(f"{name} {error}") from None
    except Exception as error:  # These parsers answer a damaged file with errors of every kind.
        is_text = isinstance(error, UnicodeError)
        remedy = "Name its --encoding (encoding= in Python)." if is_text else "Save or download it again."
        raise InputError(f"{name} cannot be read as {kind.name} ({shortened(error)}). {remedy}") from None
    require_shape(*frame.shape, name)
    if not frame.columns.is_unique or "" in frame:
        raise InputError(f"the columns of {name} do not each have a name of their own. Save it as CSV or Parquet.")
    frame = finished(frame, name, dialect)
    if kind.has_blanks:
        for column in (column for column, dtype in frame.dtypes.items() if dtype.kind == "O"):
            frame[column] = frame[column].mask(frame[column] == "")
    partly = []
    for column, own in labels.items():
        labelled = frame[column].map(own)
        if labelled.count() == frame[column].count():
            frame[column] = pd.Categorical(labelled, pd.unique(labelled[frame[column].dropna().sort_values().index]))
        elif labelled.count():
            # As with an age whose 99 is "refused", or a scale that names only its ends: the numbers are quantities.
            partly.append(column)
    notes = (Note("formats.partly_labelled", {"columns": examples(partly)}),) if partly else ()
    # Again, since a label can stand for missing too.
    return _without_codes(frame, dialect), notes


def finished(frame: pd.DataFrame, name: str, dialect: Dialect) -> pd.DataFrame:
    """With a named index as columns, and without the values that the user called missing."""
    if not len(frame):
        raise InputError(f"{name} has no rows of data. Check that it was saved whole.")
    frame = frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame).rename(columns=str)
    return _without_codes(frame, dialect)


def _without_codes(frame: pd.DataFrame, dialect: Dialect) -> pd.DataFrame:
    return masked(frame, [each for each in dialect.na if each]) if any(dialect.na) else frame


def _feather(file: io.BytesIO, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    from pyarrow import feather

    return feather.read_table(file).to_pandas(date_as_object=False), {}


def _stata(file: io.BytesIO, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    # Left to apply the labels itself, pandas refuses two codes with one label, and makes a category of an age.
    reader: Any
    with pd.read_stata(file, convert_categoricals=False, iterator=True) as reader:
        frame, labels = reader.read(), reader.value_labels()
        names = zip(frame.columns, reader._lbllist, strict=True)
        return frame, {column: labels[own] for column, own in names if own in labels}


def _sas(file: io.BytesIO, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    return pd.read_sas(file, format="sas7bdat", encoding=encoding or "infer"), {}


def _sas_transport(file: io.BytesIO, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    return pd.read_sas(file, format="xport", encoding=encoding or "utf-8").replace(_TRANSPORT_ZERO, 0.0), {}


def _spss(file: io.BytesIO, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError('is an SPSS file, which needs one more package: pip install "careo[spss]".') from None
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.sav")
        path.write_bytes(file.getbuffer())
        frame, about = pyreadstat.read_sav(str(path), dates_as_pandas_datetime=True, encoding=encoding)
    return frame, about.variable_value_labels


_FORMATS = (
    Format("Feather", re.compile(rb"ARROW1\0\0|FEA1\0"), _feather, has_blanks=False),
    Format("Stata", re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"), _stata),
    Format("SAS", re.compile(rb"\0{12}\xc2\xea\x81\x60"), _sas),
    Format("a SAS transport file", re.compile(rb"HEADER RECORD\*{7}LIBRARY HEADER"), _sas_transport),
    Format("SPSS", re.compile(rb"\$FL[23]@\(#\)"), _spss),
)
