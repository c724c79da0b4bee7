"""What a run says on standard error while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from careo.core.plain import Note
from careo.render.literal import tell
from careo.render.translator import Translator, language_of_locale


@dataclass(frozen=True)
class Progress:
    wanted: bool | None = None
    """By default the bar shows on a terminal or in a notebook only, and is wiped at the end."""
    lang: str | None = None
    """By default the locale's."""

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

    @contextmanager
    def bar(self, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function that counts finished fits."""
        if not self.is_shown:
            yield lambda _: None
            return
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(30),
            progress.MofNCompleteColumn(),
            progress.TextColumn(self.say("common.fits")),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, force_terminal=True, force_jupyter=False),
            transient=not self.wanted,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=3,
        )
        task = bar.add_task("", total=total)
        with bar:
            yield lambda fits: bar.advance(task, fits)
