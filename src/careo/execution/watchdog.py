"""Stopping fits that run too long."""

import math
import threading
import time

from careo.engines.registry import Family
from careo.execution.pool import Process

# With no timeout, a fit hangs if it has taken this long, and this many times the same model's slowest other fit.
_SECONDS_BEFORE_A_HANG = 300.0
_TIMES_THE_SLOWEST = 100
_FITS_TO_KNOW_THE_SLOWEST = 2
_SECONDS_BETWEEN_LOOKS = 0.05


class Watchdog:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._running: dict[Process, tuple[Family, float]] = {}
        self._causes: dict[Process, str] = {}
        self._slowest: dict[Family, tuple[float, int]] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def begin(self, process: Process, family: Family) -> None:
        with self._lock:
            self._running[process] = family, time.monotonic()

    def end(self, process: Process, *, completed: bool) -> str | None:
        """Why the process was ended, if it was for taking too long."""
        with self._lock:
            if (running := self._running.pop(process, None)) and completed:
                family, began = running
                slowest, count = self._slowest.get(family, (0.0, 0))
                self._slowest[family] = max(slowest, time.monotonic() - began), count + 1
            return self._causes.pop(process, None)

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock:
                for process, (family, began) in list(self._running.items()):
                    if time.monotonic() - began > self._limit(family):
                        del self._running[process]
                        self._causes[process] = self._cause()
                        process.end()

    def _limit(self, family: Family) -> float:
        if self._timeout is not None:
            return self._timeout
        slowest, count = self._slowest.get(family, (0.0, 0))
        if count < _FITS_TO_KNOW_THE_SLOWEST:
            return math.inf
        return max(_SECONDS_BEFORE_A_HANG, _TIMES_THE_SLOWEST * slowest)

    def _cause(self) -> str:
        if self._timeout is not None:
            return f"Timeout: the fit was stopped after {self._timeout:g} s"
        return (
            f"Timeout: the fit seemed to hang, and was stopped after {_TIMES_THE_SLOWEST} times as long as the "
            "model's other fits. Set a timeout to allow more"
        )
