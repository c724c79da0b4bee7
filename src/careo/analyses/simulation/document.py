"""The document of a simulation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from careo.analyses.shared.charts import LOOKS, NOISE_COLOUR, Floor, Line, draw_lines, draw_stack, reach_of
from careo.analyses.shared.document import (
    Figures,
    figures_for,
    flexibility_charts,
    flexibility_paragraphs,
    methods_of,
    notes_section,
    share,
)
from careo.analyses.shared.losses import rounding_in
from careo.analyses.shared.u_curve import UCurve
from careo.analyses.simulation.compute import Simulated
from careo.core.metrics import BUILT_IN
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.translator import Translator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MSE = BUILT_IN["mse"]
_TERMS = ("bias2", "variance", "noise")
_MOST_CURVES = 4


def simulation_document(simulated: Simulated, curves: Sequence[UCurve], say: Translator) -> Document:
    overall, log = simulated.overall, simulated.log
    totals = overall["total"].value
    rounding = rounding_in(simulated.points.truth)
    best, figures = int(np.nanargmin(totals)), figures_for(totals, _MSE, say, rounding)
    shares = {term: share(overall[term].value[best], totals[best], say) for term in _TERMS}
    reading = say("simulation.reading", model=log.names[best], total=figures(totals[best]), **shares)
    largest = max(_TERMS[::-1], key=lambda term: overall[term].value[best])
    is_exact = totals[best] <= rounding
    inputs = say("simulation.fixed" if simulated.is_fixed else "simulation.random")
    scope = say(
        "simulation.scope",
        samples=simulated.replicates,
        rows=simulated.n,
        inputs=inputs,
        points=len(simulated.points.X),
    )
    answer = [
        Paragraph(reading, "lead"),
        Paragraph(say("analysis.no_error" if is_exact else f"simulation.advice.{largest}")),
        *flexibility_paragraphs(curves, say),
        Paragraph(scope, "aside"),
    ]
    sections = [
        Section(say("analysis.reading"), answer),
        Section(say("simulation.terms"), [_table(simulated, best, figures, say)]),
        Section(say("common.figures"), _charts(simulated, curves, say)),
        notes_section(log, totals, overall["train"].value, say),
    ]

    def details() -> list[Section]:
        finer = replace(figures, precision=figures.precision / 10)
        errors = Section(say("simulation.errors"), [_standard_errors(simulated, finer, say)])
        return [errors, *methods_of(log, [scope, say("simulation.methods")], ["geman"], say)]

    return Document(say("simulation.title"), say.lang, sections, details)


def _table(simulated: Simulated, best: int, figures: Figures, say: Translator) -> Table:
    overall = simulated.overall
    header = [say(f"analysis.{name}") for name in ("model", *_TERMS, "total", "test", "train")]
    rows = [
        [
            name,
            *(figures(overall[term].value[i]) for term in (*_TERMS, "total")),
            figures.with_se(overall["test"][i]),
            figures(overall["train"].value[i]),
        ]
        for i, name in enumerate(simulated.log.names)
    ]
    notes = [say("simulation.footnote")]
    notes += [say("simulation.negative")] if any(row[1].startswith("-") for row in rows) else []
    return Table(header, rows, [best], notes, say("analysis.lowest"))


def _standard_errors(simulated: Simulated, figures: Figures, say: Translator) -> Table:
    overall = simulated.overall
    rows = [[name, *(figures(each.se[i]) for each in overall.values())] for i, name in enumerate(simulated.log.names)]
    return Table([say(f"analysis.{name}") for name in ("model", *overall)], rows)


def _charts(simulated: Simulated, curves: Sequence[UCurve], say: Translator) -> list[Chart]:
    overall = simulated.overall

    def line(name: str, look: str, banded: bool = False) -> Line:
        each = overall[name]
        return Line(say(f"analysis.{name}"), each.value, LOOKS[look], (each.low, each.high) if banded else None)

    bias, variance = line("bias2", "bias"), line("variance", "variance")
    noise = Line(say("analysis.noise"), overall["noise"].value, {"color": NOISE_COLOUR})
    floor = Floor(say("analysis.floor"), float(np.nanmax(noise.values)))
    test = line("test", "test", banded=True)
    stack = Chart(
        "decomposition",
        say("simulation.terms"),
        say("simulation.chart"),
        lambda figure: draw_stack(figure, simulated.log.names, [noise, bias, variance], test, floor, _MSE, say),
    )
    lines = [line("total", "test", banded=True), line("train", "train"), bias, variance]
    charts = [stack, *flexibility_charts(curves, lines, floor, _MSE, say)]
    count, width = simulated.points.X.shape
    return [*charts, _by_point(simulated, say)] if width == 1 and count > 1 else charts


def _by_point(simulated: Simulated, say: Translator) -> Chart:
    names, totals, x = simulated.log.names, simulated.at_points["total"], simulated.points.X[:, 0]
    wins = np.bincount(np.nanargmin(totals, axis=0), minlength=len(names))
    best, order = int(np.nanargmin(totals.mean(axis=1))), np.argsort(x)
    rivals = [i for i in np.argsort(-wins, kind="stable").tolist() if i != best and np.isfinite(totals[i, 0])]
    shown = [best, *rivals[: _MOST_CURVES - 1]]

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(style.WIDTH, style.HEIGHT + 0.4)
        axes = figure.add_subplot()
        lines = [Line(names[model], totals[model, order], style.series(i)) for i, model in enumerate(shown)]
        draw_lines(axes, x[order], lines, _MSE, say, reach_of(totals[shown].ravel()))
        floor = simulated.points.noise_sd[order] ** 2
        axes.plot(x[order], floor, color=style.GREY, linestyle=":", label=say("analysis.floor"))
        axes.set_xlabel("x")
        style.legend(figure)

    reading = say("simulation.by_point.reading", model=names[best], share=share(wins[best], len(x), say))
    return Chart("by-point", say("simulation.by_point.title"), reading, draw)
