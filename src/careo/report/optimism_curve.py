"""The document of least squares' exact errors."""

from typing import TYPE_CHECKING

import numpy as np

from careo.analysis.optimism_curve import ExactCurves
from careo.core.metrics import BUILT_IN
from careo.report import style
from careo.report.analysis import figures_for
from careo.report.analysis_charts import LOOKS, Line, draw_lines
from careo.report.document import Chart, Document, Paragraph, Section, Table
from careo.report.methods import methods_sections
from careo.report.voice import Voice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MSE = BUILT_IN["mse"]


def curve_reading(curves: ExactCurves, gap: float, say: Voice) -> str:
    return say("optimism.curve.reading", rows=curves.n, count=curves.affordable(gap), gap=gap, noise=curves.noise)


def curve_document(curves: ExactCurves, gap: float, say: Voice) -> Document:
    reading, affordable = curve_reading(curves, gap, say), curves.affordable(gap)
    figures = figures_for(np.array([curves.noise]), _MSE, say)
    round_numbers = [step * 10**power for power in range(len(str(curves.n))) for step in (1, 2, 5)]
    shown = sorted({*[p for p in round_numbers if p < curves.n][-9:], affordable, curves.n})
    errors = curves.errors(np.array(shown))
    table = Table(
        [say(key) for key in ("optimism.curve.parameters", "analysis.train", "analysis.test", "optimism.gap")],
        [[say.fixed(p), *(figures(values[i]) for values in errors.values())] for i, p in enumerate(shown)],
        [shown.index(affordable)],
        legend=say("optimism.curve.affordable"),
    )

    def draw(figure: "Figure") -> None:
        axes, ends = figure.add_subplot(), np.array([0, curves.n])
        at_ends = curves.errors(ends)
        lines = [
            Line(say(f"analysis.{side}"), at_ends[side], LOOKS[side] | {"marker": ""}) for side in ("test", "train")
        ]
        draw_lines(axes, ends, lines, _MSE, say, 2 * curves.noise or 1)
        axes.axhline(curves.noise, color=style.GREY, linestyle=":", label=say("analysis.floor"))
        axes.axvline(affordable, color=style.ORANGE, label=say("optimism.curve.affordable"))
        axes.set_xlabel(say("optimism.curve.parameters"))
        axes.locator_params(axis="x", nbins=5, integer=True)
        style.legend(figure)

    title = say("optimism.curve.title")
    sections = [
        Section(say("analysis.reading"), [Paragraph(reading, "lead"), Paragraph(say("optimism.curve.scope"), "aside")]),
        Section(say("optimism.chart"), [table, Chart("optimism-curve", say("optimism.chart"), reading, draw)]),
    ]
    return Document(title, say.lang, sections, lambda: methods_sections(say, [say("optimism.curve.scope")], {}))
