"""A chart of gaps around zero, each with its interval."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.core.metrics import Metric
from careo.inference.confidence import Bounds
from careo.render import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN: dict[str, Any] = {"color": style.BLUE, "marker": "o"}
_NOT_SHOWN: dict[str, Any] = {"color": style.GREY, "marker": "s", "markerfacecolor": "white"}


def gap_chart(
    rows: Sequence[tuple[str, Bounds, bool]], metric: Metric, axis: str, legend: tuple[str, str]
) -> Callable[["Figure"], None]:
    """Each row has a name, a gap, and whether that is shown to be real. `legend` names those that are, and the rest."""

    def draw(figure: "Figure") -> None:
        names, gaps, is_shown = zip(*rows, strict=True)
        axes = style.row_axes(figure, names, stressed=np.flatnonzero(is_shown).tolist(), extra=0.3)
        axes.axvline(0, color=style.INK, linewidth=1)
        estimates, lows, highs, _ = np.array(gaps).T
        for shown, look, text in zip((True, False), (_SHOWN, _NOT_SHOWN), legend, strict=True):
            if len(at := np.flatnonzero(np.equal(is_shown, shown))):
                axes.hlines(at, lows[at], highs[at], color=look["color"], linewidth=1.4)
                axes.plot(estimates[at], at, linestyle="none", label=text, **look)
        if metric.traits.is_percent:
            axes.xaxis.set_major_formatter(lambda value, _: f"{round(100 * value, 8):zg}")
        axes.set_xlabel(style.label(axis, 40))
        style.legend(figure)

    return draw
