"""The document of a loss taken apart on real data."""

import math
from collections.abc import Sequence

import numpy as np

from careo.analyses.bias_variance.compute import Decomposed
from careo.analyses.bias_variance.noise_floor import Bound
from careo.analyses.shared.charts import LOOKS, Floor, Line, draw_stack
from careo.analyses.shared.document import (
    Figures,
    figures_for,
    flexibility_charts,
    flexibility_paragraphs,
    methods_of,
    notes_section,
    share,
)
from careo.analyses.shared.losses import Loss
from careo.analyses.shared.u_curve import UCurve
from careo.inference.confidence import BAND
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.translator import Translator

_NOTABLE_SHARE = 0.1


def bias_variance_document(own: Decomposed, curves: Sequence[UCurve], say: Translator) -> Document:
    terms, log, metric = own.terms, own.log, own.loss.metric
    losses = terms.loss.value
    best, figures = int(np.nanargmin(losses)), figures_for(losses, metric, say, own.loss.rounding)
    reading = say(
        "bias_variance.reading",
        model=log.names[best],
        metric=say.metric(metric),
        loss=figures(losses[best]),
        rows=terms.n_train,
        variance=share(terms.variance.value[best], losses[best], say),
        rest=share(terms.rest.value[best], losses[best], say),
    )
    scope = say("bias_variance.scope", rounds=own.rounds, parts=terms.parts, size=terms.n_train)
    scope = " ".join([scope, *kept_apart(own.loss, say)])
    answer = [
        Paragraph(reading, "lead"),
        Paragraph(_advice(own, best, curves, figures, say)),
        *flexibility_paragraphs(curves, say),
        Paragraph(scope, "aside"),
    ]
    sections = [
        Section(say("analysis.reading"), answer),
        Section(say("bias_variance.terms"), [_table(own, best, figures, say)]),
        Section(say("bias_variance.floor.title"), [_bounds(own, figures, say)]),
        Section(say("common.figures"), _charts(own, curves, say)),
        notes_section(log, losses, terms.train, say),
    ]
    methods = [scope, centre_of(own.loss, say), say("analysis.standard_errors")]
    return Document(
        say("bias_variance.title"), say.lang, sections, lambda: methods_of(log, methods, ["geman", metric.name], say)
    )


def next_step(own: Decomposed) -> tuple[str, str]:
    best = int(np.nanargmin(own.terms.loss.value))
    if own.terms.variance.value[best] > max(_NOTABLE_SHARE * own.terms.loss.value[best], own.loss.rounding):
        return "analysis.next.rows", "learning-curve"
    return "analysis.next.choose", "compare"


def kept_apart(loss: Loss, say: Translator) -> list[str]:
    return [say(f"analysis.{name}") for name in ("groups", "time") if getattr(loss.target, name) is not None]


def centre_of(loss: Loss, say: Translator) -> str:
    return say(f"bias_variance.centre.{'mean' if loss.is_quadratic else loss.metric.name}")


def _advice(own: Decomposed, best: int, curves: Sequence[UCurve], figures: Figures, say: Translator) -> str:
    loss, variance, rest = own.terms.loss.value[best], own.terms.variance.value[best], own.terms.rest[best]
    if loss <= own.loss.rounding:
        return say("analysis.no_error")
    flexibility_was_tried = any(best in curve.models[:-1] for curve in curves)
    ceiling = own.ceiling
    bias = float(rest.value - ceiling.high)
    if bias > max(variance, BAND * math.hypot(rest.se, ceiling.se)):
        key = "other_kind" if flexibility_was_tried else "bias"
        return say(f"bias_variance.advice.{key}", bias=figures(bias), floor=figures(ceiling.high))

    shown_small = own.terms.variance.high[best] <= _NOTABLE_SHARE * loss
    on_variance = say(f"bias_variance.advice.{'small_variance' if shown_small else 'variance'}")
    if own.floor >= (1 - _NOTABLE_SHARE) * rest.value:
        on_the_rest = say("bias_variance.advice.features", floor=figures(own.floor))
    else:
        on_the_rest = say(f"bias_variance.advice.{'tried' if flexibility_was_tried else 'open'}")
    return f"{on_variance} {on_the_rest}"


def _table(own: Decomposed, best: int, figures: Figures, say: Translator) -> Table:
    terms = own.terms
    header = [say("analysis.model"), say.metric(own.loss.metric)]
    header += [say(f"analysis.{name}") for name in ("variance", "rest", "train")]
    rows = [
        [
            name,
            *(figures.with_se(each[i]) for each in (terms.loss, terms.variance, terms.rest)),
            figures(terms.train[i]),
        ]
        for i, name in enumerate(own.log.names)
    ]
    notes = [say("bias_variance.footnote"), *([] if own.loss.is_quadratic else [centre_of(own.loss, say)])]
    return Table(header, rows, [best], notes, say("analysis.lowest"))


def _bounds(own: Decomposed, figures: Figures, say: Translator) -> Table:
    def words(bound: Bound, form: str) -> str:
        return say(f"bias_variance.floor.{bound.method}.{form}", model=bound.model, rows=bound.rows)

    header = [say(f"bias_variance.floor.{name}") for name in ("method", "low", "high")]
    rows = [
        [words(bound, "name"), figures(bound.low), f"{figures(bound.high)} ±{figures(bound.se)}"]
        for bound in own.bounds
    ]
    return Table(header, rows, footnotes=[words(bound, "assumes") for bound in own.bounds])


def _charts(own: Decomposed, curves: Sequence[UCurve], say: Translator) -> list[Chart]:
    terms, metric = own.terms, own.loss.metric
    loss = Line(say("analysis.test"), terms.loss.value, LOOKS["test"], (terms.loss.low, terms.loss.high))
    rest = Line(say("analysis.rest"), terms.rest.value, LOOKS["bias"])
    variance = Line(say("analysis.variance"), terms.variance.value, LOOKS["variance"])
    floor = Floor(say("bias_variance.floor.at_most"), own.ceiling.high)
    stack = Chart(
        "decomposition",
        say("bias_variance.terms"),
        say("bias_variance.chart"),
        lambda figure: draw_stack(figure, own.log.names, [rest, variance], loss, floor, metric, say),
    )
    train = Line(say("analysis.train"), terms.train, LOOKS["train"])
    return [stack, *flexibility_charts(curves, [loss, train, rest, variance], floor, metric, say)]
