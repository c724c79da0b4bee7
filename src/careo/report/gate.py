"""The document of a gate: short enough for a pull request."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.inference.difference import Difference
from careo.inference.evidence import shared_splits
from careo.inference.gate import Decision
from careo.inference.standings import standings
from careo.report import style
from careo.report.document import Chart, Document, Paragraph, Part, Section, Table
from careo.report.findings import headline_paragraphs
from careo.report.methods import methods_sections
from careo.report.outside import scope_of
from careo.report.verdict import gap_text
from careo.report.verdict_details import method_references, method_sentences
from careo.report.voice import MISSING, Voice
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def gate_sentence(decision: Decision, new: str, old: str, metric: Metric, margin: float | None, say: Voice) -> str:
    values = {"new": new, "old": old, "metric": say.metric(metric), "margin": _margin(margin or 0, metric, say)}
    reason = say(f"gate.reason.{decision.reason}", model=decision.model, message=decision.message, **values)
    return f"{say(f'gate.outcome.{decision.outcome}')}: {reason}"


def gate_document(
    run: Run,
    sentence: str,
    gap: Difference | None,
    metric: Metric,
    margin: float | None,
    findings: Sequence[Finding],
    say: Voice,
) -> Document:
    parts: list[Part] = [Paragraph(sentence, "lead"), *headline_paragraphs(run, findings, say)]
    if gap is None:
        return Document(say("gate.title"), say.lang, [Section(say("comparison.verdict"), parts)])
    rule = say("gate.rule_margin", margin=_margin(margin, metric, say)) if margin else say("gate.rule_better")
    shared = shared_splits(run, metric, [gap.a, gap.b]) or run
    scope = scope_of(run, metric, say) or [
        Paragraph(say("gate.scope", splits=len(shared.plan), rows=run.target.n_rows), "aside")
    ]
    parts += [_figures(run, gap, metric, say), Paragraph(rule, "aside"), *scope]

    def details() -> list[Section]:
        chart = Chart("gate", say("gate.chart"), rule, partial(_draw, gap, metric, margin, say))
        sentences, references = [*method_sentences(run, metric, say), rule], method_references(run, metric)
        figures = Section(say("common.figures"), [chart] if math.isfinite(gap.low) else [])
        return [figures, *methods_sections(say, sentences, run.origin, references)]

    return Document(say("gate.title"), say.lang, [Section(say("comparison.verdict"), parts)], details)


def _margin(margin: float, metric: Metric, say: Voice) -> str:
    return (
        say("gate.points", value=f"{100 * margin:g}", count=100 * margin) if metric.traits.is_percent else f"{margin:g}"
    )


def _figures(run: Run, gap: Difference, metric: Metric, say: Voice) -> Table:
    by_name, precision = {row.name: row for row in standings(run, metric)}, (gap.high - gap.low) / 2

    def interval(word: Callable[[float], str], low: float, high: float) -> str:
        return say("common.range", low=word(low), high=word(high)) if math.isfinite(low) else MISSING

    score = partial(say.score, metric=metric, precision=precision)
    rows = [
        [say(f"gate.{role}", model=row.name), score(row.mean), interval(score, row.low, row.high)]
        for role, row in (("new", by_name[gap.a]), ("old", by_name[gap.b]))
    ]
    points = partial(gap_text, metric=metric, precision=precision, say=say)
    rows.append([say("gate.gap"), points(gap.estimate), interval(partial(points, unit=False), gap.low, gap.high)])
    return Table([say("comparison.model"), say.metric(metric), say("comparison.interval")], rows)


def _draw(gap: Difference, metric: Metric, margin: float | None, say: Voice, figure: "Figure") -> None:
    axes = style.row_axes(figure, [say("gate.gap")], extra=0.3)
    scale = 100 if metric.traits.is_percent else 1
    axes.plot([scale * gap.low, scale * gap.high], [0, 0], color=style.BLUE, label=say("comparison.interval"))
    axes.plot([scale * gap.estimate], [0], "o", color=style.BLUE)
    axes.axvline(scale * metric.sign * (margin or 0), color=style.RED, linestyle="--", label=say("gate.limit"))
    axes.set_xlabel(say.metric(metric) if scale == 1 else say("gate.in_points", metric=say.metric(metric)))
    style.legend(figure)
