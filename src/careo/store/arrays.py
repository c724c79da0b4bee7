"""Predictions as raw bytes in a file that only grows, and what can go wrong with a run's files."""

import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from careo.core.errors import InputError
from careo.core.predictions import Predictions

Location: TypeAlias = dict[str, dict[str, Any]]
"""For each array of a `Predictions`: its `offset`, `dtype`, `shape` and `crc32`."""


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


class Damaged(Exception):
    """The bytes are not those that were written."""


def append_predictions(file: IO[bytes], predictions: Predictions) -> Location:
    location = {}
    offset = file.seek(0, os.SEEK_END)
    for name, given in vars(predictions).items():
        if given is not None:
            array = np.ascontiguousarray(given)
            checksum = zlib.crc32(array.data)
            location[name] = {"offset": offset, "dtype": array.dtype.str, "shape": array.shape, "crc32": checksum}
            offset += file.write(array.data)
    return location


def read_predictions(file: IO[bytes], location: Location) -> Predictions:
    arrays = {}
    for name, where in location.items():
        file.seek(where["offset"])
        data = file.read(_size(where))
        if zlib.crc32(data) != where["crc32"]:
            raise Damaged
        arrays[name] = np.frombuffer(data, where["dtype"]).reshape(where["shape"])
    return Predictions(**arrays)


def end_of(location: Location) -> int:
    return max(where["offset"] + _size(where) for where in location.values())


def _size(where: dict[str, Any]) -> int:
    return math.prod(where["shape"]) * np.dtype(where["dtype"]).itemsize
