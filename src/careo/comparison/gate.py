"""Whether a new model may replace an old one, in a document short enough for a pull request."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from careo.comparison.report.details import method_references, method_sentences
from careo.comparison.report.verdict import scope_of
from careo.comparison.result import Comparison, run_of
from careo.comparison.units import beyond_rounding, gap_text, score_text
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.findings.document import finding_fields, headline_paragraphs
from careo.findings.finding import Finding
from careo.inference.difference import Difference, check_margin
from careo.inference.evidence import shared_splits
from careo.inference.fixed.intervals import is_fixed
from careo.inference.standings import standings
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Part, Section, Table
from careo.render.methods import methods_sections
from careo.render.result import Result
from careo.render.translator import MISSING, Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}

Outcome: TypeAlias = Literal["pass", "fail", "undecided"]


class Gate(Result):
    """Whether a new model may replace an old one.

    Made by `gate`. It is true only for a pass, so `assert careo.gate(...)` works in a test.

    Attributes
    ----------
    outcome : {"pass", "fail", "undecided"}
        The decision.
    exit_code : int
        What `careo gate` exits with: 0 for a pass, 1 for a fail, 3 if undecided.
    difference : Difference or None
        New minus old. None if either model failed or lacks scores.
    """

    def __init__(self, result: Comparison, new: str, old: str, metric: Metric, margin: float | None) -> None:
        self._result, self._metric, self._margin, self._new, self._old = result, metric, margin, new, old
        self._command = result._run.origin.command
        self.difference: Difference | None = None
        decision = obstacle(result._run, new, old, metric)
        if decision is None:
            self.difference = result.difference(new, old, metric)
            decision = without_head_start(decide(self.difference, metric, margin), result._run, new, old)
        self._decision = decision
        self.outcome = self._decision.outcome
        self.exit_code = _EXIT_CODES[self.outcome]

    def __bool__(self) -> bool:
        return self.outcome == "pass"

    def _sentence(self, say: Translator) -> str:
        return gate_sentence(self._decision, self._new, self._old, self._metric, self._margin, say)

    def _document(self, say: Translator) -> Document:
        run, findings = self._result._run, self._result.findings
        return gate_document(run, self._sentence(say), self.difference, self._metric, self._margin, findings, say)

    def _fields(self, say: Translator) -> dict[str, Any]:
        critical = [each for each in self._result.findings if each.severity == "critical"]
        return {
            "outcome": self.outcome,
            "exit_code": self.exit_code,
            "verdict": self._sentence(say),
            "new": self._new,
            "old": self._old,
            "metric": self._metric.name,
            "margin": self._margin,
            "difference": self.difference,
            "findings": finding_fields(self._result._run, critical, say),
        }


def gate(
    result: Comparison | str | PathLike[str],
    *,
    new: str,
    old: str,
    margin: float | None = None,
    metric: str | Metric | None = None,
) -> Gate:
    """Decide whether a new model may replace an old one.

    The new model carries the burden of proof: the whole 95% interval of the difference must clear the margin.

    Parameters
    ----------
    result : Comparison, str or path
        A comparison that holds both models, or the folder that stores one.
    new, old : str
        The names of the two models.
    margin : float, optional
        The new model passes if it is shown to be less than this much worse, in the metric's units: 0.01 is one
        point of accuracy. Without a margin it must be shown to be better.
    metric : str or Metric, optional
        By default the one that decides the comparison.

    Returns
    -------
    Gate
        True only for a pass.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10)
    >>> careo.gate(result, new="linear", old="baseline").outcome
    'pass'
    """
    run = run_of(result)
    # In an unfinished run a model may not have started.
    for name in (new, old) if run.is_finished else ():
        run.index(name)
    if new == old:
        raise InputError(f'the new and the old model are both "{new}". Name two models.')
    chosen = run.metric(metric)
    check_margin(margin)
    if margin is not None and margin >= 1 and chosen.traits.is_rate:
        raise InputError(
            f"a margin of {margin:g} would pass any model, since {chosen.name} lies between 0 and 1. "
            f"For {margin:g}%, give {margin / 100:g}."
        )
    return Gate(result if isinstance(result, Comparison) else Comparison(run), new, old, chosen, margin or None)


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str
    """A code for the report."""
    model: str = ""
    """The model that failed or lacks scores."""
    message: str = ""


def obstacle(run: Run, new: str, old: str, metric: Metric) -> Decision | None:
    """What keeps a model from passing, whatever its scores on the other splits."""
    if not run.is_finished:
        return Decision("undecided", "unfinished")
    failures = {each.model: each.message for each in reversed(run.incidents("failure"))}
    if new in failures:
        return Decision("fail", "failed", new, failures[new])
    if old in failures:
        return Decision("undecided", "failed", old, failures[old])
    for model in (new, old):
        scored = np.isfinite(run.scores(metric)[:, run.index(model)])
        # On one test set the splits are seeds, of which a model may have fewer.
        expected = run.completed[:, run.index(model)] if is_fixed(run) else run.is_defined(metric)
        if not scored.any() or (expected & ~scored).any():
            return Decision("undecided", "unscored", model)
    return None


def without_head_start(decision: Decision, run: Run, new: str, old: str) -> Decision:
    """A model that was fitted beforehand may have seen its test rows, so its winning shows nothing."""
    winner = {"pass": new, "fail": old}.get(decision.outcome)
    if winner and run.models[run.index(winner)].already_fitted:
        return Decision("undecided", "already_fitted", winner)
    return decision


def decide(gap: Difference, metric: Metric, margin: float | None) -> Decision:
    """`gap` is new minus old. To pass, its whole 95% interval must clear the margin: not losing is not enough."""
    if margin is None and gap.outcome == "identical":
        return Decision("fail", "identical")
    if not gap.low <= gap.high:
        return Decision("undecided", "no_interval")
    least_loss, most_loss = sorted((metric.sign * gap.low, metric.sign * gap.high))
    if most_loss < (margin or 0):
        return Decision("pass", "better" if most_loss < 0 else "within")
    if least_loss > (margin or 0):
        return Decision("fail", "beyond" if margin else "worse")
    return Decision("undecided", "may_be_beyond" if margin else "may_be_worse")


def gate_sentence(decision: Decision, new: str, old: str, metric: Metric, margin: float | None, say: Translator) -> str:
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
    say: Translator,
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
        return [
            figures,
            *methods_sections(say, sentences, references, seed=run.origin.seed, versions=run.origin.versions),
        ]

    return Document(say("gate.title"), say.lang, [Section(say("comparison.verdict"), parts)], details)


def _margin(margin: float, metric: Metric, say: Translator) -> str:
    if metric.traits.is_percent:
        return say("gate.points", value=say.decimal(f"{100 * margin:g}"), count=100 * margin)
    return say.decimal(f"{margin:g}")


def _figures(run: Run, gap: Difference, metric: Metric, say: Translator) -> Table:
    by_name, precision = {row.name: row for row in standings(run, metric)}, (gap.high - gap.low) / 2

    def interval(word: Callable[[float], str], low: float, high: float) -> str:
        return say("common.range", low=word(low), high=word(high)) if math.isfinite(low) else MISSING

    score = partial(score_text, run=run, metric=metric, precision=precision, say=say)
    rows = [
        [say(f"gate.{role}", model=row.name), score(row.mean), interval(score, row.low, row.high)]
        for role, row in (("new", by_name[gap.a]), ("old", by_name[gap.b]))
    ]
    estimate, low, high = (beyond_rounding(each, run, metric) for each in (gap.estimate, gap.low, gap.high))
    points = partial(gap_text, metric=metric, precision=precision, say=say)
    rows.append([say("gate.gap"), points(estimate), interval(partial(points, unit=False), low, high)])
    spelled = (
        []
        if say.metric_in_full(metric) == say.metric(metric)
        else [say("gate.metric", metric=say.metric_in_full(metric))]
    )
    return Table([say("comparison.model"), say.metric(metric), say("comparison.interval")], rows, footnotes=spelled)


def _draw(gap: Difference, metric: Metric, margin: float | None, say: Translator, figure: "Figure") -> None:
    axes = style.row_axes(figure, [say("gate.gap")], extra=0.3)
    scale = 100 if metric.traits.is_percent else 1
    axes.plot([scale * gap.low, scale * gap.high], [0, 0], color=style.BLUE, label=say("comparison.interval"))
    axes.plot([scale * gap.estimate], [0], "o", color=style.BLUE)
    axes.axvline(scale * metric.sign * (margin or 0), color=style.RED, linestyle="--", label=say("gate.limit"))
    axes.set_xlabel(say.metric(metric) if scale == 1 else say("gate.in_points", metric=say.metric(metric)))
    style.legend(figure)
