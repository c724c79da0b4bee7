"""Users' text stays text, wherever it is shown or written."""

import errno
import io
import os
import re
import sys
from typing import IO, TYPE_CHECKING, Any

from careo.core.names import printable

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")

# Windows says EINVAL for a broken pipe.
_NOBODY_READS = (errno.EPIPE, errno.EBADF, errno.EINVAL)


def spreadsheet_text(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    if isinstance(value, str) and _FORMULA.match(value.lstrip("'")) and not _NUMBER.fullmatch(value.lstrip("'")):
        return f"'{value}"
    return value


def spreadsheet_frame(frame: "pd.DataFrame") -> "pd.DataFrame":
    """A copy whose cells and column names cannot become formulas, nor steer a terminal. The index is not looked at."""

    def literal(value: Any) -> Any:
        return printable(spreadsheet_text(value)) if isinstance(value, str) else value

    safe = frame.rename(columns=literal)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, column.astype(object).map(literal).to_numpy())
    return safe


def write_to(stream: IO[str] | None, text: str) -> None:
    if stream is None:
        return
    if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
        # The C locale, or a pipe on Windows, may lack σ or a letter of a name, which should not cost the result.
        stream.reconfigure(errors="backslashreplace")
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in _NOBODY_READS:
            raise
        # Python would flush it again as it exits, and fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(text: str) -> None:
    """A line for standard error."""
    write_to(sys.stderr, f"{printable(text)}\n")
