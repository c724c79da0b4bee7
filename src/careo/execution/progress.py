"""A progress bar with the time left, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(wanted: bool | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts finished fits. Unless asked, it shows on a terminal or in a notebook only."""
    if wanted is None:
        wanted = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not wanted:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Fitting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda fits: bar.advance(task, fits)
