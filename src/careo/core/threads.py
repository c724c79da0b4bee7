"""Our own threads, and those inside BLAS and OpenMP."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from types import TracebackType
from typing import Any, Self, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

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


_LIMITS, _WARNINGS = _Borrowed(), _Borrowed()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Sums and distance ties depend on how many threads share them; on one, results are the same anywhere.

    Also a decorator. On a busy machine, waking a second thread for a short sum costs a hundred times the sum.
    """
    with leaving_no_trace(), _LIMITS.holding(_libraries(), _one_thread_in_the_process), one_thread_for_this_thread():
        yield


def one_thread_for_this_thread() -> AbstractContextManager[Any]:
    """For the libraries that keep a limit for each thread, as OpenMP mostly does."""
    return _libraries().limit(limits=1)


@contextmanager
def _one_thread_in_the_process() -> Iterator[None]:
    """For the libraries that have one limit for all threads. It may be left by another thread than entered it."""
    libraries = _libraries() if sys.platform == "win32" else _libraries().select(user_api="blas")
    with _whichever_thread_came_first():
        limiter = libraries.limit(limits=1)
    try:
        yield
    finally:
        with _whichever_thread_came_first():
            limiter.restore_original_limits()


@contextmanager
def _whichever_thread_came_first() -> Iterator[None]:
    """Newer releases of threadpoolctl ignore all threads but the first that set OpenBLAS's limit."""
    release = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    release(force=True)
    yield
    release(force=True)


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Libraries change the warnings filters and put them back, which goes wrong when two threads do so at once."""
    with _WARNINGS.holding(warnings, warnings.catch_warnings):
        yield


def _libraries() -> Any:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return _controller(len(sys.modules))


@lru_cache(maxsize=1)
def _controller(_modules_loaded: int) -> Any:
    return ThreadpoolController()


class ThreadGroup:
    """Leaving the block waits for the threads. The first error, in any of them or in the block, is raised there."""

    def __init__(self, on_failure: Callable[[], None] = lambda: None, *, waits_after_interrupt: bool = True) -> None:
        self._on_failure, self._waits_after_interrupt = on_failure, waits_after_interrupt
        self._threads: list[threading.Thread] = []
        self._errors: list[BaseException] = []

    @property
    def has_failed(self) -> bool:
        return bool(self._errors)

    def start(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._fail(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        self._threads.append(thread)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is not None:
            self._fail(error)
        try:
            self._join()
        except KeyboardInterrupt as interrupt:
            self._fail(interrupt)
            self._join()
        if self._errors and error is None:
            raise self._errors[0]

    def _fail(self, error: BaseException) -> None:
        self._errors.append(error)
        self._on_failure()

    def _join(self) -> None:
        if not self._waits_after_interrupt and any(isinstance(each, KeyboardInterrupt) for each in self._errors):
            return
        for thread in self._threads:
            while thread.is_alive():
                # On Windows, Ctrl-C does not interrupt a wait without end.
                thread.join(0.5)
