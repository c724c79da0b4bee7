"""What charts have in common. Importing this does not import matplotlib."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from careo.core.metrics import Metric
from careo.core.names import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, LIGHT = "#1c2430", "#6b7380", "#e3e6ea"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK)

WIDTH, HEIGHT = 4.8, 3.3
"""Inches. At this width two charts stand side by side on a desktop, and one is still legible on a phone."""

_MARKERS = "osD^vPX"
_DASHES = ("-", "--", "-.", ":")
_LINE_HEIGHT = 0.16
_BREAKS = (r"(?<=[ (])(?=[^ )])", r"(?<=[_/=-])", r"(?<=[a-z])(?=[A-Z])", "")


def series(position: int) -> dict[str, Any]:
    """Keywords for `plot` that tell one line from the others, also without colour."""
    return {
        "color": PALETTE[position % len(PALETTE)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def label(name: object, width: int = 24, lines: int = 3) -> str:
    """A name wrapped to fit a chart. One that is too long loses its middle, since families differ at the end."""
    text = printable(str(name))
    wrapped = [""]
    for piece in _pieces(text, width, _BREAKS):
        if wrapped[-1] and len(wrapped[-1] + piece.rstrip()) > width:
            wrapped.append("")
        wrapped[-1] += piece
    if len(wrapped) > lines:
        wrapped = [*wrapped[: lines - 1], f"…{text[1 - width :]}"]
    return "\n".join(line.rstrip() for line in wrapped)


def rows_that_fit(names: Sequence[object], lines: int) -> int:
    """How many of the first names a chart can hold in so many lines of text."""
    heights = accumulate((label(name).count("\n") + 1 for name in names), max)
    return sum(count * height <= lines for count, height in enumerate(heights, 1))


def row_axes(figure: "Figure", names: Sequence[object], *, stressed: Sequence[int] = (), extra: float = 0.0) -> "Axes":
    """Axes with a row for each name, the first on top at y = 0. The figure grows to fit, plus `extra` inches."""
    labels = [label(name) for name in names]
    lines = max(text.count("\n") + 1 for text in labels)
    row = _LINE_HEIGHT * lines + (0.01 if len(labels) > 25 and lines == 1 else 0.1)
    figure.set_size_inches(WIDTH, 0.95 + extra + max(row * len(labels), 0.8))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=5)
    for position in stressed:
        axes.yaxis.majorTicks[position].label1.set_fontweight("bold")
    return axes


def legend(figure: "Figure", entries: Sequence[tuple[Any, str]] | None = None, *, columns: int = 2) -> None:
    """Under the chart, where it hides nothing. `entries` are artists with their texts; by default, those labelled."""
    if entries is None:
        artists: list[Any] = [
            artist
            for axes in figure.axes
            for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.containers)
        ]
        by_text = {str(artist.get_label()): artist for artist in artists if artist.get_label()}
        entries = [(artist, text) for text, artist in by_text.items() if not _is_automatic(text)]
    if entries:
        texts, planned = [label(text, 48, 2) for _, text in entries], math.ceil(len(entries) / columns)
        while columns > 1 and _legend_width(texts, columns) > 58:
            columns -= 1
        lines = math.ceil(sum(text.count("\n") + 1 for text in texts) / columns)
        figure.set_figheight(figure.get_figheight() + 0.19 * (lines - planned))
        handles: list[Any] = [artist for artist, _ in entries]
        figure.legend(handles, texts, loc="outside lower center", ncols=columns)


def score_axis(axes: "Axes", metric: Metric, which: Literal["x", "y"] = "x") -> None:
    """Rates are shown as percentages, as in the tables."""
    if metric.traits.is_percent:
        getattr(axes, f"{which}axis").set_major_formatter(lambda value, _: f"{round(100 * value, 8):zg}%")


def _legend_width(texts: Sequence[str], columns: int) -> int:
    """In characters, of which a column's marker takes about six."""
    return sum(6 + longest for longest in sorted(map(len, texts))[-columns:])


def _pieces(text: str, width: int, breaks: Sequence[str]) -> list[str]:
    """Split at the most natural places, and at less natural ones only where a piece is still too wide."""
    if len(text.rstrip()) <= width:
        return [text]
    return [piece for part in re.split(breaks[0], text) for piece in _pieces(part, width, breaks[1:])]


def _is_automatic(text: str) -> bool:
    """matplotlib skips every label with a leading underscore, but a model's name may have one."""
    return text == "_nolegend_" or text.rstrip("0123456789") in ("_child", "_container")
