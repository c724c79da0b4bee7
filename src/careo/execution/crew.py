"""Threads that work beside the calling one, and stop together."""

import threading
from collections.abc import Callable
from types import TracebackType
from typing import Self


class Crew:
    """Leaving the block waits for the threads. The first error, in any of them or in the block, is raised there."""

    def __init__(self, on_failure: Callable[[], None] = lambda: None) -> None:
        self._on_failure = on_failure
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
        for thread in self._threads:
            while thread.is_alive():
                # On Windows, Ctrl-C does not interrupt a wait without end.
                thread.join(0.5)
