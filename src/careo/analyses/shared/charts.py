"""Drawing for the analyses: terms stacked in bars, and curves with bands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.analyses.shared.u_curve import UCurve
from careo.core.arrays import Floats
from careo.core.metrics import Metric
from careo.render import style
from careo.render.translator import Translator

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LOOKS: dict[str, dict[str, Any]] = {
    "test": {"color": style.INK, "marker": "o", "linewidth": 2},
    "train": {"color": style.GREEN, "marker": "s", "linestyle": "--"},
    "bias": {"color": style.BLUE, "marker": "v", "linestyle": "-.", "linewidth": 1},
    "variance": {"color": style.ORANGE, "marker": "^", "linestyle": "-.", "linewidth": 1},
}
NOISE_COLOUR = "#b8bec8"
# A loss this many times the next smaller one, or the typical one, would flatten all that matters.
_FAR_OFF = 5
_MOST_TICKS, _MOST_MARKERS = 10, 25


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    values: Floats
    look: Mapping[str, Any]
    band: tuple[Floats, Floats] | None = None

    def at(self, index: Any) -> "Line":
        return replace(self, values=self.values[index], band=self.band and (self.band[0][index], self.band[1][index]))


@dataclass(frozen=True)
class Floor:
    label: str
    value: float


def reach_of(losses: Floats) -> float:
    """How far an axis of losses goes: to the largest that is not far off."""
    known = losses[np.isfinite(losses) & (losses > 0)]
    return float(known[known <= _FAR_OFF * np.median(known)].max()) if len(known) else 1.0


def draw_lines(axes: "Axes", x: Any, lines: Sequence[Line], metric: Metric, say: Translator, top: float) -> None:
    for line in lines:
        look: dict[str, Any] = {**line.look, "markersize": 4} | ({"marker": ""} if len(x) > _MOST_MARKERS else {})
        axes.plot(x, line.values, label=line.label, **look)
        if line.band:
            axes.fill_between(x, *line.band, color=look["color"], alpha=0.15, linewidth=0)
    lowest = float(np.nanmin([np.nanmin(line.values, initial=0) for line in lines]))
    axes.set_ylim(max(lowest, -top / 4) - top / 40, top * 1.25)
    axes.set_ylabel(say.metric(metric))
    style.score_axis(axes, metric, "y")


def draw_u_curve(
    figure: "Figure", curve: UCurve, lines: Sequence[Line], floor: Floor | None, metric: Metric, say: Translator
) -> None:
    figure.set_size_inches(style.WIDTH, style.HEIGHT + 0.6)
    axes, rungs, test = figure.add_subplot(), np.arange(len(curve.models)), lines[0].values
    # The rigid end is half of the U, so it stays in view.
    draw_lines(axes, rungs, lines, metric, say, max(reach_of(test), float(test[: curve.best + 1].max())))
    if floor:
        axes.axhline(floor.value, color=style.GREY, linestyle=":", label=floor.label)
    ring: dict[str, Any] = {"markersize": 11, "markerfacecolor": "none", "markeredgewidth": 1.5, "color": style.RED}
    axes.plot(curve.best, test[curve.best], "o", label=say("analysis.flexibility.minimum"), **ring)
    if curve.overfits:
        shade: dict[str, Any] = {"color": style.RED, "alpha": 0.08, "linewidth": 0}
        axes.axvspan(curve.overfits - 0.5, len(rungs), label=say("analysis.flexibility.overfitting"), **shade)
    labels = [say.decimal(text) for text in curve.ladder.labels]
    step = max(-(-len(rungs) // _MOST_TICKS), -(-sum(len(text) + 2 for text in labels) // 56))
    axes.set_xticks(rungs[::step], labels[::step])
    axes.set_xlim(-0.4, len(rungs) - 0.6)
    axes.set_xlabel(say("analysis.flexibility.axis", parameter=curve.ladder.parameter))
    style.legend(figure, columns=2)


def draw_stack(
    figure: "Figure",
    names: Sequence[str],
    terms: Sequence[Line],
    measured: Line,
    floor: Floor,
    metric: Metric,
    say: Translator,
) -> None:
    """A bar of the terms end to end for each model, with the measured loss as a dot."""
    totals = np.sum([term.values for term in terms], axis=0)
    axes = style.row_axes(figure, names, stressed=[int(np.nanargmin(totals))], extra=0.6)
    rows, left, reach = np.arange(len(names)), np.zeros(len(names)), reach_of(totals) * 1.15
    for term in terms:
        axes.barh(rows, term.values, 0.62, left, label=term.label, color=term.look["color"])
        left = left + term.values
    if measured.band:
        axes.hlines(rows, *measured.band, color=style.INK, linewidth=1)
    axes.plot(measured.values, rows, "o", color=style.INK, markersize=4, label=measured.label)
    axes.axvline(floor.value, color=style.INK, linestyle=":", linewidth=1.2, label=floor.label)
    finish_rows(axes, totals, reach, metric, say)
    style.legend(figure, columns=2)


def finish_rows(axes: "Axes", losses: Floats, reach: float, metric: Metric, say: Translator) -> None:
    """Sets the axis of losses, and writes out those that run past its end."""
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row in np.flatnonzero(losses > reach).tolist():
        axes.text(reach, row, f"{say.score(losses[row], metric)} →", ha="right", va="center", size="small", bbox=box)
    axes.set_xlim(-reach / 60, reach)
    axes.set_xlabel(say.metric(metric))
    style.score_axis(axes, metric, "x")
