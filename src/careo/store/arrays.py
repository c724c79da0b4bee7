"""Predictions as raw bytes in a file that only grows."""

import math
import os
import zlib
from typing import IO, Any, TypeAlias

import numpy as np

from careo.core.predictions import Predictions

Location: TypeAlias = dict[str, dict[str, Any]]
"""For each array of a `Predictions`: its `offset`, `dtype`, `shape` and `crc32`."""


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
