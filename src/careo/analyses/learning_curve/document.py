"""The document of a learning curve."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.analyses.bias_variance.document import centre_of, kept_apart
from careo.analyses.learning_curve.compute import Learned
from careo.analyses.shared.charts import LOOKS, Line, draw_lines, reach_of
from careo.analyses.shared.document import Figures, figures_for, methods_of, notes_section, share
from careo.analyses.shared.estimate import Estimate
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.translator import MISSING, Translator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 6


def learning_curve_document(own: Learned, say: Translator) -> Document:
    log, last, metric = own.log, own.steps[-1], own.loss.metric
    best, figures = int(np.nanargmin(last.loss.value)), figures_for(last.loss.value, metric, say, own.loss.rounding)
    reading = say(
        f"learning_curve.reading.{own.outlook(best)}",
        model=log.names[best],
        metric=say.metric(metric),
        before=figures(own.earlier.loss.value[best]),
        after=figures(last.loss.value[best]),
        share=share(own.gain.value[best], own.earlier.loss.value[best], say),
        fewer=own.earlier.n_train,
        rows=last.n_train,
    )
    scope = " ".join([say("learning_curve.scope", rounds=own.rounds), *kept_apart(own.loss, say)])
    sections = [
        Section(say("analysis.reading"), [Paragraph(reading, "lead"), Paragraph(scope, "aside")]),
        Section(say("learning_curve.last_step"), [_gains(own, best, figures, say)]),
        _steps(own, best, figures, say),
        Section(say("common.figures"), _charts(own, best, figures, say)),
        notes_section(log, last.loss.value, last.train, say),
    ]

    def details() -> list[Section]:
        others = [_steps(own, model, figures, say, noted=False) for model in range(len(log.names)) if model != best]
        methods = [scope, centre_of(own.loss, say), say("analysis.standard_errors")]
        return [*others, *methods_of(log, methods, ["geman", metric.name], say)]

    return Document(say("learning_curve.title"), say.lang, sections, details)


def _gains(own: Learned, best: int, figures: Figures, say: Translator) -> Table:
    steps = (own.earlier, own.steps[-1])
    header = [say("analysis.model"), *(say("learning_curve.at", rows=step.n_train) for step in steps)]
    rows = [
        [
            name,
            *(figures(step.loss.value[i]) for step in steps),
            figures.with_se(own.gain[i]),
            MISSING if np.isnan(own.gain.value[i]) else say(f"learning_curve.outlook.{own.outlook(i)}"),
        ]
        for i, name in enumerate(own.log.names)
    ]
    header += [say("learning_curve.gain"), say("learning_curve.more_rows")]
    return Table(header, rows, [best], [say("learning_curve.gain_footnote")], say("analysis.lowest"))


def _steps(own: Learned, model: int, figures: Figures, say: Translator, *, noted: bool = True) -> Section:
    header = [say("learning_curve.rows"), say.metric(own.loss.metric)]
    header += [say(f"analysis.{name}") for name in ("variance", "rest", "train")]
    rows = [
        [
            say.fixed(step.n_train),
            *(figures.with_se(each[model]) for each in (step.loss, step.variance, step.rest)),
            figures(step.train[model]),
        ]
        for step in own.steps
    ]
    notes = [say("learning_curve.steps_footnote", parts=own.loss.fewest_fits)] if noted else []
    return Section(say("learning_curve.of", model=own.log.names[model]), [Table(header, rows, footnotes=notes)])


def _charts(own: Learned, best: int, figures: Figures, say: Translator) -> list[Chart]:
    names, sizes = own.log.names, [step.n_train for step in own.steps]
    losses, variances, rests = (
        Estimate.stack([getattr(step, term) for step in own.steps]) for term in ("loss", "variance", "rest")
    )

    def line(label: str, along: Estimate, look: dict[str, Any]) -> Line:
        return Line(label, along.value, look, (along.low, along.high))

    def chart(kind: str, title: str, words: str, lines: Sequence[Line], top: float) -> Chart:
        def draw(figure: "Figure") -> None:
            figure.set_size_inches(style.WIDTH, style.HEIGHT + 0.1 * len(lines))
            axes = figure.add_subplot()
            draw_lines(axes, sizes, lines, own.loss.metric, say, top)
            axes.set_xscale("log")
            # Sizes that the user chose may be too close to label each.
            places = np.round(7 * np.log(np.array(sizes) / sizes[0]) / np.log(sizes[-1] / sizes[0]))
            ticks = [sizes[i] for i in np.unique(places, return_index=True)[1]]
            axes.set_xticks(ticks, [say.fixed(size) for size in ticks])
            axes.minorticks_off()
            axes.set_xlabel(say("learning_curve.axis"))
            style.legend(figure)

        return Chart(kind, title, words, draw)

    ranked = [i for i in np.argsort(losses.value[-1], kind="stable").tolist() if np.isfinite(losses.value[-1, i])]
    shown = ranked[:_MOST_CURVES]
    curves = [line(names[model], losses[:, model], style.series(i)) for i, model in enumerate(shown)]
    title = say("learning_curve.chart" + ("" if shown == ranked else "_of_best"), count=len(shown))
    charts = [
        chart(
            "learning-curve",
            title,
            say("learning_curve.chart_reading"),
            curves,
            reach_of(losses.value[:, shown].ravel()),
        )
    ]
    loss, variance = losses[:, best], variances[:, best]
    if len(known := np.flatnonzero(np.isfinite(variance.value))):
        terms = [
            line(say("analysis.test"), loss, LOOKS["test"]),
            Line(say("analysis.train"), np.array([step.train[best] for step in own.steps]), LOOKS["train"]),
            line(say("analysis.rest"), rests[:, best], LOOKS["bias"]),
            line(say("analysis.variance"), variance, LOOKS["variance"]),
        ]
        part = share(variance.value[known[-1]], loss.value[known[-1]], say)
        words = say("learning_curve.terms", model=names[best], rows=sizes[known[-1]], share=part)
        if len(known) > 1:
            first, last = known[0], known[-1]
            ends = {
                f"{name}_{end}": figures(term.value[step])
                for name, term in (("variance", variance), ("rest", rests[:, best]))
                for end, step in (("from", first), ("to", last))
            }
            words += " " + say("learning_curve.terms_moved", fewer=sizes[first], rows=sizes[last], **ends)
        words += " " + say("analysis.bands")
        title = say("learning_curve.of", model=names[best])
        charts.append(chart("decomposition", title, words, terms, reach_of(loss.value)))
    return charts
