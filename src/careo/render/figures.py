"""Charts as matplotlib figures and as picture files. pyplot is never used, so no window or global state is touched."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from unicodedata import east_asian_width

from cycler import cycler
from matplotlib import style as matplotlib_style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, Formatter, LogFormatter, LogLocator, NullFormatter, ScalarFormatter

from careo.core.names import printable
from careo.render import style
from careo.render.document import Chart
from careo.render.translator import Translator

_SETTINGS: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": style.GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": style.INK,
    "axes.prop_cycle": cycler(color=style.PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9.5,
    "font.size": 9.5,
    "grid.color": style.LIGHT,
    "legend.columnspacing": 1.2,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "lines.markersize": 5,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "careo",
    "text.color": style.INK,
    "text.parse_math": False,
    "xtick.color": style.GREY,
    "xtick.labelcolor": style.INK,
    "ytick.color": style.GREY,
    "ytick.labelcolor": style.INK,
}
# matplotlib's own font lacks Chinese, Japanese and Korean.
_WIDE_SCRIPT_FONTS = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


class ChartFigure(Figure):
    """A figure that shows itself in a notebook even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def figure_of(chart: Chart, lang: str = "en", *, titled: bool = True) -> Figure:
    with _styled():
        figure = ChartFigure((style.WIDTH, style.HEIGHT), layout="constrained")
        chart.draw(figure)
        if titled:
            title = textwrap.fill(chart.title, int(figure.get_figwidth() * 10))
            figure.set_figheight(figure.get_figheight() + 0.1 + 0.2 * (title.count("\n") + 1))
            figure.suptitle(title, fontweight="bold", fontsize=10.5)
        _write_ticks_in_full(figure, Translator(lang))
        _keep_text_literal(figure)
    return figure


def picture(figure: Figure, kind: str, description: str) -> bytes:
    """`kind` is png or svg. Neither holds a date, so that equal results give equal files."""
    file = io.BytesIO()
    metadata = {"Description": printable(description), **({"Date": None} if kind == "svg" else {})}
    with _styled(), warnings.catch_warnings():
        if kind == "svg":
            # The viewer draws the text with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, metadata=metadata)
    return file.getvalue()


def pdf_pages(charts: Sequence[Chart], lang: str) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages

    file = io.BytesIO()
    with _styled(), PdfPages(file, metadata={"CreationDate": None}) as pages:
        for chart in charts:
            pages.savefig(figure_of(chart, lang))
    return file.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    """Starts from matplotlib's defaults: a user's dark theme or TeX setting must not reach a report."""
    with matplotlib_style.context(["default", _SETTINGS]):
        yield


def _write_ticks_in_full(figure: Figure, say: Translator) -> None:
    """matplotlib would put a small 1e6 in a corner, write powers as mathematics, and know only the decimal point."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        formatter, (low, high) = axis.get_major_formatter(), sorted(axis.get_view_interval())
        if isinstance(formatter, LogFormatter):
            axis.set_major_formatter(partial(_tick, say, None))
            axis.set_minor_formatter(NullFormatter())
            if isinstance(axis.get_major_locator(), LogLocator) and high < 200 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        elif isinstance(formatter, ScalarFormatter):
            axis.set_major_formatter(partial(_tick, say, (low, high)))
        elif not isinstance(axis.get_major_locator(), FixedLocator):  # Fixed ticks bear names.
            axis.set_major_formatter(partial(_with_decimal_mark, say, formatter))


def _with_decimal_mark(say: Translator, formatter: Formatter, value: float, position: int) -> str:
    return say.decimal(formatter(value, position))


def _tick(say: Translator, view: tuple[float, float] | None, value: float, _: int) -> str:
    size = abs(value) if view is None else max(map(abs, view))
    if view is not None and abs(value) < 1e-9 * size:
        return "0"
    if not 1e-4 <= size < 1e12:
        return say.decimal(f"{value:.6g}")
    unit, mark = (1e6, "\N{NO-BREAK SPACE}M") if size >= 1e6 else (1, "")
    decimals = len(f"{value / unit:.10f}".rstrip("0").partition(".")[2])
    return say.fixed(value / unit, min(decimals, 8)) + mark


def _keep_text_literal(figure: Figure) -> None:
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        text.set_text(printable(text.get_text(), lines=True))
        if any(east_asian_width(character) == "W" for character in text.get_text()):
            installed = set(fontManager.get_font_names())
            # Several of these fonts have no bold, and matplotlib would complain.
            text.set(fontfamily=["sans-serif", *filter(installed.__contains__, _WIDE_SCRIPT_FONTS)], weight="normal")
