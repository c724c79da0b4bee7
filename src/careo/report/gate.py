"""The document of a gate: short enough for a pull request."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.inference.difference import Difference
from careo.inference.gate import Decision
from careo.report import style
from careo.report.document import Chart, Document, Paragraph, Part, Section, Table
from careo.report.findings import headline_paragraphs
from careo.report.outside import scope_of
from careo.report.voice import MISSING, RATES, Voice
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
    means: Sequence[float],
    metric: Metric,
    margin: float | None,
    findings: Sequence[Finding],
    say: Voice,
) -> Document:
    parts: list[Part] = [Paragraph(sentence, "lead"), *headline_paragraphs(run, findings, say)]
    if gap is None:
        return Document(say("gate.title"), say.lang, [Section(say("comparison.verdict"), parts)])
    rule = say("gate.rule_margin", margin=_margin(margin, metric, say)) if margin else say("gate.rule_better")
    scope = scope_of(run, metric, say) or [
        Paragraph(say("gate.scope", splits=len(run.plan), rows=run.target.n_rows), "aside")
    ]
    parts += [_figures(gap, means, metric, say), Paragraph(rule, "aside"), *scope]
    chart = Chart("gate", say("gate.chart"), rule, partial(_draw, gap, metric, margin, say))
    details = [Section(say("gate.chart"), [chart])] if math.isfinite(gap.low) else []
    return Document(say("gate.title"), say.lang, [Section(say("comparison.verdict"), parts)], lambda: details)


def _margin(margin: float, metric: Metric, say: Voice) -> str:
    return say("gate.points", value=f"{100 * margin:g}", count=100 * margin) if metric.name in RATES else f"{margin:g}"


def _figures(gap: Difference, means: Sequence[float], metric: Metric, say: Voice) -> Table:
    precision = (gap.high - gap.low) / 2
    new, old, estimate, low, high = (say.score(v, metric, precision) for v in (*means, gap.estimate, gap.low, gap.high))
    interval = say("common.range", low=low, high=high) if math.isfinite(gap.low) else MISSING
    rows = [
        [say("gate.new", model=gap.a), new, ""],
        [say("gate.old", model=gap.b), old, ""],
        [say("gate.gap"), estimate, interval],
    ]
    return Table([say("comparison.model"), say.metric(metric), say("comparison.interval")], rows)


def _draw(gap: Difference, metric: Metric, margin: float | None, say: Voice, figure: "Figure") -> None:
    axes = style.row_axes(figure, [say("gate.gap")], extra=0.3)
    axes.plot([gap.low, gap.high], [0, 0], color=style.BLUE, label=say("comparison.interval"))
    axes.plot([gap.estimate], [0], "o", color=style.BLUE)
    axes.axvline(metric.sign * (margin or 0), color=style.RED, linestyle="--", label=say("gate.limit"))
    axes.set_xlabel(say.metric(metric))
    style.score_axis(axes, metric)
    style.legend(figure)
