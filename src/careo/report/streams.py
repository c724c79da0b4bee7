"""Writing to a stream whose reader may have gone, as after `| head`. That is no fault, and changes no exit code."""

import errno
import io
import os
import sys
from typing import IO

from careo.report.literal import printable

# Windows says EINVAL for a broken pipe.
_NOBODY_READS = (errno.EPIPE, errno.EBADF, errno.EINVAL)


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
