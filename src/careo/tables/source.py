"""From a path or a stream to its content, unpacked."""

import bz2
import gzip
import io
import lzma
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

import charset_normalizer
import pyarrow as pa

from careo.core.errors import InputError, unknown
from careo.core.names import quoted, shortened
from careo.tables.limits import require_size

Source: TypeAlias = str | PathLike[str] | IO[Any]

_CHUNK = 2**23
_UNPACKERS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
    (b"\x28\xb5\x2f\xfd",): lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OTHER_FORMATS = {
    rb"\x80[\x02-\x05][\x95c}\](]": "a pickle",
    rb"\x89HDF\r\n": "an HDF5 file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"(?s).{8}DUCK[^\0]\0\0": "a DuckDB database",
    rb"(?s)\0\x01\0\0Standard (Jet|ACE) DB": "an Access database",
    rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]": "an R data file",
    rb"\x93NUMPY": "a NumPy array",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"ORC[^\x20-\x7e]+\0": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"HEADER RECORD\*{7}LIBV8": "a SAS transport file of version 8",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
}


def name_of(source: Source) -> str:
    if source == "-":
        return "standard input"
    return shortened(Path(source).name or source) if isinstance(source, str | PathLike) else "the stream"


def content_of(source: Source) -> bytes:
    """Packing is told by the content, since files get renamed and a pipe has no name."""
    name = name_of(source)
    content = _load(source, name)
    try:
        for starts, unpacker in _UNPACKERS.items():
            if content.startswith(starts):
                packed = io.BytesIO(content)
                return _drain(unpacker(packed), name, packed)
        return _unzip(content, name) if content.startswith(b"PK\x03\x04") else content
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Save or download it again.") from None


def refuse_other_formats(content: bytes, name: str) -> None:
    for start, kind in _OTHER_FORMATS.items():
        if re.match(start, content[:100]):
            raise InputError(f"{name} is {kind}, which careo does not read. Save the table as CSV or Parquet.")


def as_utf8(content: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text in the form that the parsers take, and the encoding that it was in."""
    encodings = [encoding.lower().removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "cp1252"]
    # Left to judge how much the text is like prose, it refuses tables with many signs such as € or º. Shown one
    # character, it takes the first encoding in which all the bytes are valid.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if match is None and b"\0" in content and not encoding:
        raise InputError(f"{name} is not text, nor a table that careo reads. Save it as CSV, or name its --encoding.")
    if match is None:
        raise InputError(
            f"the encoding of {name} is not {quoted(encoding) if encoding else 'UTF-8, UTF-16 or Windows-1252'}, or "
            "some of its characters are damaged. Name its --encoding (encoding= in Python); latin-1 reads any bytes."
        )
    return content if match.encoding == "utf_8" else str(match).encode(), match.encoding


def _load(source: Source, name: str) -> bytes:
    if source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped to standard input. Pipe a table in, or name a file.")
        return _drain(getattr(sys.stdin, "buffer", sys.stdin), name)
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "read"):
            raise InputError(f"a table is read from a path or an open file; got a {type(source).__name__}.")
        return _drain(source, name)
    path = Path(source).expanduser()
    try:
        require_size(path.stat().st_size, name)
        with path.open("rb") as file:
            return file.read() if path.is_file() else _drain(file, name)
    except FileNotFoundError:
        tables = [each.name for each in path.parent.glob(f"{path.stem[:1]}*.*")] if path.stem[:1].isalnum() else []
        error = unknown("file", path.name, tables)
        raise (error if "Did you" in str(error) else InputError(f'no file "{source}". Check the path.')) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Name a file that you can open.") from None


def _drain(stream: IO[Any], name: str, packed: IO[bytes] | None = None) -> bytes:
    """Checks the limits as it goes, so that content past them is never held."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk.encode() if isinstance(chunk, str) else chunk)
        require_size(content.tell(), name, packed.tell() if packed else None)
    return content.getvalue()


def _unzip(content: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        require_size(sum(member.file_size for member in members), name, len(content))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return content
        files = [m for m in members if not m.is_dir() and not Path(m.filename).name.startswith(".")]
        if len(files) != 1:
            raise InputError(f"{name} holds {len(files)} files. Unpack it, and name the one with the table.")
        with archive.open(files[0]) as member:
            return _drain(member, name)
