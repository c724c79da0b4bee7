"""Our own threads, and those inside BLAS and OpenMP."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def threads_for(n_rows: int) -> int:
    """For passes over so many rows. They are bound by memory, so more than two gain little."""
    return 2 if n_rows > 200_000 else 1


def in_threads(function: Callable[[Item], Outcome], items: Sequence[Item], threads: int) -> Iterator[Outcome]:
    """Like `map`, in order, for a function that releases the GIL."""
    if threads == 1 or len(items) < 3:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


class _Borrowed:
    """A setting of the whole process. The last thread to leave puts it back, however the threads overlap."""

    def __init__(self) -> None:
        self._lock, self._inside, self._undo = threading.Lock(), 0, ExitStack()
        self._subject: object = None

    @contextmanager
    def holding(self, subject: object, setting: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
        """The setting is entered by the first thread, and again for a new subject."""
        with self._lock:
            if self._subject is not subject:
                self._undo.enter_context(setting())
                self._subject = subject
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._subject = None
                    self._undo.close()


_BLAS, _WARNINGS = _Borrowed(), _Borrowed()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Sums and distance ties depend on how many threads share them; on one, results are the same anywhere.

    Also a decorator. On a busy machine, waking a second thread for a short sum costs a hundred times the sum.
    """
    blas, _ = _controllers(len(sys.modules))
    with leaving_no_trace(), _BLAS.holding(blas, lambda: blas.limit(limits=1)), one_openmp_thread():
        yield


def one_openmp_thread() -> AbstractContextManager[Any]:
    """BLAS has one limit for the process, but OpenMP one for each thread."""
    _, openmp = _controllers(len(sys.modules))
    return openmp.limit(limits=1)


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Libraries change the warnings filters and put them back, which goes wrong when two threads do so at once."""
    with _WARNINGS.holding(warnings, warnings.catch_warnings):
        yield


@lru_cache(maxsize=1)
def _controllers(_modules_loaded: int) -> tuple[Any, Any]:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    found = ThreadpoolController()
    return found.select(user_api="blas"), found.select(user_api="openmp")
