"""The neutral document. Every string in it is plain text, already in the reader's language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone: TypeAlias = Literal["plain", "lead", "aside", "info", "warning", "critical"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"
    label: str = ""
    """A short tag before the text, such as a finding's code."""


@dataclass(frozen=True)
class Table:
    """The first column names the rows; the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: Sequence[int] = ()
    """Rows to stress."""
    footnotes: Sequence[str] = ()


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


@dataclass(frozen=True)
class Document:
    title: str
    lang: str
    sections: Sequence[Section]
    """The answer comes first. Terminals and notebooks show these, without the charts."""
    details: Callable[[], Sequence[Section]] = tuple
    """What only a full report adds, computed when one is written."""
