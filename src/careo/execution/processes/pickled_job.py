"""A job packed for other processes."""

import mmap
import os
import pickle
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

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
class PickledJob:
    pickled: bytes
    buffers: list[Array]
    """The bytes of the job's large arrays: views, not copies."""

    def unpack(self) -> Job:
        return pickle.loads(self.pickled, buffers=self.buffers)


def pack(job: Job, without: Collection[int] = ()) -> PickledJob:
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


def _packed(thing: Any) -> PickledJob:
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


def _pickled(thing: Any) -> PickledJob:
    buffers: list[Array] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if small := buffer.raw().nbytes < _BYTES_WORTH_SHARING:
            return small
        buffers.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    try:
        return PickledJob(cloudpickle.dumps(thing, protocol=5, buffer_callback=stays_inside), buffers)
    except Exception as error:
        raise CannotSend(f"{type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class JobHandle:
    """All that a process on this machine needs to get a shared job."""

    pickled_job: PickledJob
    """Without its arrays, where those are shared."""
    memory: str = ""
    spans: Sequence[tuple[int, int]] = ()

    def unpack(self) -> Job:
        if not self.spans:
            return self.pickled_job.unpack()
        if sys.platform == "win32":
            shared = mmap.mmap(-1, self.spans[-1][1], tagname=self.memory, access=mmap.ACCESS_COPY)
        else:
            with Path(self.memory).open("rb") as file:
                shared = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        whole = memoryview(shared)
        return pickle.loads(self.pickled_job.pickled, buffers=[whole[start:stop] for start, stop in self.spans])


class SharedJob:
    """One copy of a pickled job's arrays, which every worker process on this machine maps.

    It is in no folder, so the data does not outlive a killed run. Where the system has no such memory, each process
    is sent a copy.
    """

    def __init__(self, pickled_job: PickledJob) -> None:
        self._memory: Any = None
        self.handle = JobHandle(pickled_job)
        spans, size = [], 0
        for buffer in pickled_job.buffers:
            start = size + -size % _ALIGNMENT
            size = start + buffer.nbytes
            spans.append((start, size))
        if spans and sys.platform == "win32":
            name = f"careo-{uuid4().hex}"
            self._memory = mmap.mmap(-1, size, tagname=name)
        elif spans and hasattr(os, "memfd_create"):
            self._memory = os.fdopen(os.memfd_create("careo"), "wb")
            name = f"/proc/{os.getpid()}/fd/{self._memory.fileno()}"
        else:
            return
        for buffer, (start, _) in zip(pickled_job.buffers, spans, strict=True):
            self._memory.seek(start)
            self._memory.write(buffer.data)
        self._memory.flush()
        self.handle = JobHandle(replace(pickled_job, buffers=[]), name, spans)

    def close(self) -> None:
        if self._memory is not None:
            self._memory.close()
