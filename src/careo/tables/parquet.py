"""Parquet, whose columns already have their types."""

from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from careo.core.errors import InputError
from careo.core.names import folded
from careo.tables.dialect import Dialect
from careo.tables.limits import require_shape, require_size
from careo.tables.source import Source
from careo.tables.typed_files import finished

_MOST_BLOCKS = 100


def is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1") and b"\0" in start[:100]


def parquet_path(source: Source) -> Path | None:
    """The path, if it names a Parquet file, which can then be mapped instead of copied."""
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return path if is_parquet(file.read(100)) else None
    except OSError:
        return None


def read_parquet(source: Path | bytes, name: str, dialect: Dialect) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        with pa.BufferReader(source) if isinstance(source, bytes) else pa.memory_map(str(source)) as stream:
            about = parquet.read_metadata(stream)
            require_shape(about.num_rows, about.num_columns, name)
            require_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)), name)
            written = set(map(folded, dialect.text))
            labels = [each.path for each in about.schema if folded(each.path) in written]
            table = parquet.ParquetFile(stream, metadata=about, read_dictionary=labels).read()
        # Joining the columns into one block costs a copy, and pays only where there are many to take rows from.
        frame = table.to_pandas(date_as_object=False, split_blocks=about.num_columns < _MOST_BLOCKS)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Save or download it again.") from None
    return finished(frame, name, dialect)
