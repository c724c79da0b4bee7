"""The document of the gap between training and test error."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from careo.analyses.bias_variance.document import kept_apart
from careo.analyses.optimism.compute import Measured
from careo.analyses.shared.charts import LOOKS, Floor, Line, finish_rows, reach_of
from careo.analyses.shared.document import (
    Figures,
    figures_for,
    flexibility_charts,
    flexibility_paragraphs,
    methods_of,
    notes_section,
)
from careo.analyses.shared.u_curve import UCurve
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.translator import MISSING, Translator

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def optimism_document(own: Measured, curves: Sequence[UCurve], say: Translator) -> Document:
    log, tests = own.log, own.test.value
    best, widest = int(np.nanargmin(tests)), int(np.nanargmax(own.gap.value))
    figures = figures_for(tests, own.loss.metric, say, own.loss.rounding)

    def about(key: str, model: int) -> str:
        test, train, gap = figures(tests[model]), figures(own.train.value[model]), figures.with_se(own.gap[model])
        return say(key, model=log.names[model], metric=say.metric(own.loss.metric), test=test, train=train, gap=gap)

    reading = about("optimism.reading", best)
    scope = " ".join([say("optimism.scope", rounds=own.rounds, size=own.n_train), *kept_apart(own.loss, say)])
    answer = [
        Paragraph(reading, "lead"),
        *([Paragraph(about("optimism.widest", widest))] if widest != best else []),
        *flexibility_paragraphs(curves, say),
        Paragraph(scope, "aside"),
    ]
    sections = [
        Section(say("analysis.reading"), answer),
        Section(say("optimism.new_inputs"), [_at_new_inputs(own, best, figures, say)]),
        Section(say("optimism.same_inputs"), _at_same_inputs(own, figures, say)),
        Section(say("common.figures"), _charts(own, curves, best, say)),
        notes_section(log, tests, own.train.value, say),
    ]
    methods, cited = [scope, say("analysis.standard_errors")], []
    if own.replicates:
        methods.append(say("optimism.methods", replicates=own.replicates))
        cited = ["covariance", *(["bootstrap"] if np.isfinite(own.point632_plus).any() else [])]
    return Document(say("optimism.title"), say.lang, sections, lambda: methods_of(log, methods, cited, say))


def _table(names: Sequence[str], columns: dict[str, list[str]], say: Translator) -> tuple[list[str], list[list[str]]]:
    """Header and rows, without the columns that apply to no model."""
    shown = {key: cells for key, cells in columns.items() if set(cells) != {MISSING}}
    return [say("analysis.model"), *map(say, shown)], [list(row) for row in zip(names, *shown.values(), strict=True)]


def _at_new_inputs(own: Measured, best: int, figures: Figures, say: Translator) -> Table:
    models = range(len(own.log.names))
    columns = {
        "analysis.train": [figures(value) for value in own.train.value],
        "analysis.test": [figures.with_se(own.test[i]) for i in models],
        "optimism.gap": [figures.with_se(own.gap[i]) for i in models],
        "optimism.point632": [figures(value) for value in own.point632_plus],
    }
    notes = [say("optimism.new_footnote")]
    notes += [say("optimism.point632_footnote")] if np.isfinite(own.point632_plus).any() else []
    return Table(*_table(own.log.names, columns, say), [best], notes, say("analysis.lowest"))


def _at_same_inputs(own: Measured, figures: Figures, say: Translator) -> list[Table]:
    has_closed_form = np.isfinite(own.parameters).any()
    if not has_closed_form and not own.replicates:
        return []
    columns = {
        "analysis.train": [figures(value) for value in own.apparent],
        "optimism.parameters": [MISSING if np.isnan(p) else say.fixed(p, 1) for p in own.parameters],
        "optimism.closed_form": [figures(value) for value in own.closed_form_gap],
        "optimism.simulated": [figures.with_se(own.covariance_penalty[i]) for i in range(len(own.apparent))],
        "optimism.cp": [figures(value) for value in own.cp],
    }
    notes = [say("optimism.same_footnote", rows=own.loss.target.n_rows)]
    notes += [say("optimism.closed_footnote")] if has_closed_form else []
    return [Table(*_table(own.log.names, columns, say), footnotes=notes)]


def _charts(own: Measured, curves: Sequence[UCurve], best: int, say: Translator) -> list[Chart]:
    metric = own.loss.metric
    test = Line(say("analysis.test"), own.test.value, LOOKS["test"], (own.test.low, own.test.high))
    train = Line(say("analysis.train"), own.train.value, LOOKS["train"])

    def draw(figure: "Figure") -> None:
        axes = style.row_axes(figure, own.log.names, stressed=[best], extra=0.4)
        rows = np.arange(len(test.values))
        axes.hlines(rows, train.values, test.values, color=style.ORANGE, linewidth=4, label=say("optimism.gap"))
        for line in (train, test):
            axes.plot(line.values, rows, line.look["marker"], color=line.look["color"], label=line.label)
        finish_rows(axes, test.values, reach_of(test.values) * 1.15, metric, say)
        style.legend(figure, columns=3)

    floor = Floor(say("optimism.noise"), own.noise) if np.isfinite(own.noise) else None
    gap = Chart("gap", say("optimism.chart"), say("optimism.chart_reading"), draw)
    return [gap, *flexibility_charts(curves, [test, train], floor, metric, say)]
