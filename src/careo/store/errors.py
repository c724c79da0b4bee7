"""What can go wrong with a run's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from careo.core.errors import InputError


class StorageError(InputError, OSError):
    """A run's files cannot be written."""


def damaged(file: Path) -> InputError:
    return InputError(
        f"{file} is missing, cut short or damaged. Run the same comparison again with this folder: "
        "it redoes only what was lost."
    )


@contextmanager
def writing_to(
    folder: Path | str, remedy: str = "Finished work is kept: make room or allow writing there, then run again."
) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        raise StorageError(f"cannot write to {folder}: {error.strerror or error}. {remedy}") from error
