"""The neutral document. Every string in it is plain text, already in the reader's language."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone: TypeAlias = Literal["plain", "lead", "aside", "info", "warning", "critical"]
STAR = "*"
_FIGURE = re.compile(r"\W{0,2}\d")


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"
    label: str = ""
    """A short tag before the text, such as a finding's code."""

    @property
    def labelled(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def is_notice(self) -> bool:
        """Renderers name its tone in words, since colour may be missing."""
        return self.tone in ("info", "warning", "critical")


@dataclass(frozen=True)
class Table:
    """The first column names the rows; the others hold figures or words."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: Sequence[int] = ()
    """Rows to stress."""
    footnotes: Sequence[str] = ()
    legend: str = ""
    """What the stressed rows have in common. With it they also get a star, which needs no colour."""

    @property
    def starred(self) -> Sequence[int]:
        return self.marked if self.legend else ()

    @property
    def notes(self) -> list[str]:
        return [*([f"{STAR} {self.legend}"] if self.starred else []), *self.footnotes]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, which align to the right, rather than words."""
        filled = (
            [cell for cell in cells if cell.strip("–")] for _, *cells in zip(self.header, *self.rows, strict=True)
        )
        figures = [not cells or any(_FIGURE.match(cell) for cell in cells) for cells in filled]
        return [False, *figures[1:]]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Chart:
    kind: str
    """Its name in `plot(kind)`."""
    title: str
    reading: str
    """One sentence on what it shows; also its text alternative."""
    draw: Callable[["Figure"], None]
    """Draws on an empty figure, and may resize it. Called only when the chart is shown."""


Part: TypeAlias = Paragraph | Table | Code | Chart


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]
    brief: bool = False
    """Left out of the full report, whose details give the same in another order."""


@dataclass(frozen=True)
class Document:
    title: str
    lang: str
    sections: Sequence[Section]
    """The answer comes first. Terminals and notebooks show these, without the charts."""
    details: Callable[[], Iterable[Section]] = tuple
    """What only a full report adds, computed when one is written."""
    more_charts: Callable[[], Iterable[Chart]] = tuple
    """Those that no report shows, but that can be asked for by their kind."""

    def full(self) -> list[Section]:
        return [section for section in chain(self.sections, self.details()) if section.parts and not section.brief]

    def charts(self) -> Iterator[Chart]:
        """One at a time, so that finding the first does not compute all the details."""
        for sections in (lambda: self.sections, self.details):
            yield from (part for section in sections() for part in section.parts if isinstance(part, Chart))
