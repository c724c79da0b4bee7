"""A progress bar with the time left, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.3


@contextmanager
def progress_bar(wanted: bool | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts finished fits.

    Unless asked for, the bar shows on a terminal or in a notebook only, and is wiped at the end.
    """
    watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not (watched if wanted is None else wanted):
        yield lambda _: None
        return
    bar, ended = _Bar(total), threading.Event()

    def redraw() -> None:
        while not ended.wait(_SECONDS_BETWEEN_DRAWINGS):
            bar.draw(bar.text(time.perf_counter()))

    thread = threading.Thread(target=redraw, daemon=True)
    thread.start()
    try:
        yield bar.advance
    finally:
        ended.set()
        thread.join()
        if wanted:
            bar.draw(f"{bar.done}/{total} fits", end="\n")
        elif bar.drawn:
            bar.draw("", end="\r")


class _Bar:
    def __init__(self, total: int) -> None:
        self.total, self.done, self.drawn = total, 0, 0
        self._history: list[tuple[float, int]] = []

    def advance(self, fits: int) -> None:
        self.done += fits

    def text(self, now: float) -> str:
        if not self._history or self._history[-1][1] != self.done:
            self._history.append((now, self.done))
        filled = _WIDTH * min(self.done, self.total) // max(self.total, 1)
        text = f"[{'#' * filled}{'.' * (_WIDTH - filled)}] {self.done}/{self.total} fits"
        if len(self._history) < 2:
            return text
        # The pace of the later half: stored and shared work is done at once, and says nothing about the rest.
        (then, done_then), (last, _) = self._history[(len(self._history) - 1) // 2], self._history[-1]
        left = (self.total - self.done) * (last - then) / (self.done - done_then) - (now - last)
        return f"{text}, {timedelta(seconds=round(max(left, 0)))} left"

    def draw(self, text: str, end: str = "") -> None:
        print(f"\r{text:{self.drawn}}", end=end, file=sys.stderr, flush=True)
        self.drawn = len(text)
