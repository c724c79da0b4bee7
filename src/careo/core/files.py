"""Writing a file so that readers see the old one or the new one, never a part."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

# Windows replaces no file that is open. A reader, an indexer or a virus scanner soon lets go.
_SECONDS_TO_WAIT_FOR_READERS = 5.0 if sys.platform == "win32" else 0.0


@contextmanager
def replacing(path: Path, *, alone: bool = False) -> Iterator[Path]:
    """A temporary name to write to. It becomes `path` on success, so a failure leaves the earlier file as it was.

    A writer that is `alone` in its folder uses one name every time, so that a killed one leaves no heap behind.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial" if alone else f".{uuid4().hex}.tmp")
    try:
        yield partial
        _replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_READERS
    while True:
        try:
            partial.replace(path)
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.05)
