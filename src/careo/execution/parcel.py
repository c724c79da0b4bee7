"""A job packed for other processes."""

import mmap
import os
import pickle
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from careo.core.arrays import Array
from careo.execution.own_code import own_modules
from careo.execution.worker import Job

_BYTES_WORTH_SHARING = 64_000
_ALIGNMENT = 64
_registry_lock = threading.Lock()


class CannotSend(Exception):
    """The job cannot be pickled here, or unpickled there."""


@dataclass(frozen=True, eq=False)
class Parcel:
    pickled: bytes
    buffers: list[Array]
    """The bytes of the job's large arrays: views, not copies."""

    def unpack(self) -> Job:
        return pickle.loads(self.pickled, buffers=self.buffers)


def pack(job: Job, without: Collection[int] = ()) -> Parcel:
    """`without` has the positions of candidates whose estimators stay behind."""
    candidates = tuple(replace(c, estimator=None) if i in without else c for i, c in enumerate(job.candidates))
    # A new dataset, without what this one has cached.
    return _packed(replace(job, data=replace(job.data), candidates=candidates))


def can_travel(estimator: Any) -> bool:
    try:
        _packed(estimator)
    except CannotSend:
        return False
    return True


def _packed(thing: Any) -> Parcel:
    """The user's own code goes by value, so that workers run what is in memory here and not what is on their disk."""
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in own_modules() if module.__name__ not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(CannotSend):
                return _pickled(thing)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        # A module that holds a lock or an open file can still be imported by name.
        return _pickled(thing)


def _pickled(thing: Any) -> Parcel:
    buffers: list[Array] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if small := buffer.raw().nbytes < _BYTES_WORTH_SHARING:
            return small
        buffers.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    try:
        return Parcel(cloudpickle.dumps(thing, protocol=5, buffer_callback=stays_inside), buffers)
    except Exception as error:
        raise CannotSend(f"{type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Ticket:
    """All that a process on this machine needs to get a shared job."""

    pickled: bytes
    path: str
    spans: list[tuple[int, int]]

    def unpack(self) -> Job:
        if not self.spans:
            return pickle.loads(self.pickled)
        with Path(self.path).open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return pickle.loads(self.pickled, buffers=[whole[start:stop] for start, stop in self.spans])


class SharedParcel:
    """One copy of a parcel's arrays, which every worker process on this machine maps."""

    def __init__(self, parcel: Parcel) -> None:
        self._file: Any
        if hasattr(os, "memfd_create"):
            # It has no name, so the data does not outlive a killed run.
            self._file = os.fdopen(os.memfd_create("careo"), "wb")
            path = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"
        else:
            self._file = tempfile.NamedTemporaryFile(prefix="careo-", delete=False)  # noqa: SIM115
            path = self._file.name
        spans = []
        for buffer in parcel.buffers:
            start = self._file.seek(-self._file.tell() % _ALIGNMENT, os.SEEK_CUR)
            spans.append((start, start + self._file.write(buffer.data)))
        self._file.flush()
        self.ticket = Ticket(parcel.pickled, path, spans)

    def close(self) -> None:
        self._file.close()
        if isinstance(self._file.name, str):
            with suppress(OSError):
                Path(self._file.name).unlink()
