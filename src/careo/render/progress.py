"""What a run says on standard error while it works."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from careo.core.names import printable
from careo.core.plain import Note
from careo.render.literal import tell, write_to
from careo.render.translator import Translator, language_of_locale


@dataclass(frozen=True)
class Progress:
    wanted: bool | None = None
    """By default the bar shows on a terminal or in a notebook only, and is wiped at the end."""
    lang: str | None = None
    """By default the locale's."""
    show_result: Callable[[Any], None] | None = None
    """How a command prints a result. With it, a run speaks even where no bar is shown."""

    @classmethod
    def of(cls, progress: "bool | Self | None") -> Self:
        return progress if isinstance(progress, cls) else cls(None if progress is None else bool(progress))

    @property
    def say(self) -> Translator:
        return Translator(self.lang or language_of_locale())

    @property
    def is_shown(self) -> bool:
        watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
        return watched if self.wanted is None else self.wanted

    def tell(self, note: Note) -> None:
        if self.wanted is not False:
            tell(self.say.note(note))

    @property
    def is_heard(self) -> bool:
        return self.is_shown or (self.show_result is not None and self.wanted is None)

    def show_unfinished(self, result: Any) -> None:
        if self.show_result:
            self.show_result(result)
        elif self.is_shown:
            write_to(sys.stderr, f"{result!r}\n")

    @contextmanager
    def bar(self, total: int) -> Iterator["Bar"]:
        if not self.is_shown:
            yield Bar(self.say)
            return
        bar = _DrawnBar(self.say, total, transient=not self.wanted)
        with bar.live:
            try:
                yield bar
            finally:
                bar.clear_lines()


class Bar:
    """A progress bar that nobody sees."""

    is_shown = False

    def __init__(self, say: Translator) -> None:
        self.say = say

    def advance(self, fits: int) -> None:
        """For a caller that knows no more than that fits have finished."""

    def show(self, done: int, total: int, status: str, lines: Sequence[str]) -> None:
        """`status` stands beside the bar, and the `lines` under it."""


class _DrawnBar(Bar):
    is_shown = True

    def __init__(self, say: Translator, total: int, *, transient: bool) -> None:
        from rich import progress
        from rich.console import Console
        from rich.live import Live

        super().__init__(say)
        console = Console(stderr=True, force_terminal=True, force_jupyter=False)
        counted = (progress.BarColumn(20), progress.MofNCompleteColumn(), progress.TextColumn(say("common.fits")))
        self._status = progress.TextColumn("{task.description}", markup=False)
        self._bar = progress.Progress(*counted, progress.TimeRemainingColumn(), console=console)
        self._task = self._bar.add_task("", total=total)
        keeps_streams: dict[str, Any] = {"redirect_stdout": False, "redirect_stderr": False}
        self.live = Live(self._bar, console=console, transient=transient, refresh_per_second=3, **keeps_streams)

    def advance(self, fits: int) -> None:
        self._bar.advance(self._task, fits)

    def show(self, done: int, total: int, status: str, lines: Sequence[str]) -> None:
        from rich.console import Group
        from rich.text import Text

        self._bar.columns = (*self._bar.columns[:-1], self._status)
        self._bar.update(self._task, completed=done, total=total, description=status if done < total else "")
        if sys.stderr.isatty():  # A notebook or a log cannot take lines back.
            self.live.update(Group(self._bar, *(Text(printable(line), no_wrap=True) for line in lines)))

    def clear_lines(self) -> None:
        self.live.update(self._bar)
