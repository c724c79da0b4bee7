"""Scores by segment as a sentence, two tables and a chart."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from careo.comparison.explained import model_to_explain
from careo.comparison.segments.compute import ModelInSegment, SegmentScores
from careo.comparison.units import gap_text, range_text
from careo.core.metrics import Metric
from careo.core.model_kinds import is_baseline
from careo.findings.document import headline_paragraphs
from careo.findings.finding import Finding
from careo.inference.evidence import evidence
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.translator import MISSING, Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MODELS_DRAWN = 4
_MOST_LINES_IN_BRIEF = 16


@dataclass(frozen=True, eq=False)
class SegmentsView:
    run: Run
    metric: Metric
    column: Hashable | None
    segments: Sequence[SegmentScores]
    is_anonymous: bool
    say: Translator

    @cached_property
    def model(self) -> str:
        return model_to_explain(self.run, self.metric)

    def document(self, findings: Sequence[Finding]) -> Document:
        say = self.say
        title = say("by.title") if self.column is None else say("by.title_for", column=str(self.column))
        answer = [Paragraph(self.reading(), "lead"), *headline_paragraphs(self.run, findings, say)]
        every_model = Section(say("by.every_model"), [self._every_model()])
        chart = Section(say("common.figures"), [self._chart()])
        if len(self.segments) * len(self.segments[0].models) <= _MOST_LINES_IN_BRIEF:
            return Document(title, say.lang, [Section(title, [*answer, *every_model.parts])], lambda: [chart])
        return Document(title, say.lang, [Section(title, [*answer, self._one_model()])], lambda: [chart, every_model])

    def reading(self) -> str:
        say, judged = self.say, [segment for segment in self.segments if not segment.reason]
        if not judged:
            return say("by.unsure", why=say(f"by.reason.{self.segments[0].reason}"))
        lost = [segment for segment in judged if not segment.of(self.model).best]
        if lost:
            worst = max(lost, key=lambda segment: abs(segment.of(self.model).gap.estimate))
            gap = worst.of(self.model).gap
            low, high = sorted((abs(gap.low), abs(gap.high)))
            return say(
                "by.beaten",
                count=len(lost),
                total=len(self.segments),
                model=self.model,
                rival=worst.models[0].name,
                segment=say.note(worst.label),
                metric=say.metric(self.metric),
                gap=gap_text(abs(gap.estimate), self.metric, (high - low) / 2, say),
                interval=range_text(low, high, self.metric, say, as_gap=True),
            )
        ordered = sorted(judged, key=lambda segment: self.metric.sign * segment.of(self.model).score.estimate)
        best, worst = ordered[0], ordered[-1]
        return say(
            "by.unbeaten" if len(best.models) > 1 else "by.alone",
            count=len(judged),
            model=self.model,
            metric=say.metric(self.metric),
            best=self._score(best.of(self.model)),
            best_segment=say.note(best.label),
            worst=self._score(worst.of(self.model)),
            worst_segment=say.note(worst.label),
        )

    def _one_model(self) -> Table:
        say, rows = self.say, []
        for segment in self.segments:
            own, leader = segment.of(self.model), segment.models[0]
            led_by = leader.name if math.isfinite(leader.score.estimate) else MISSING
            cells = [self._score(own), self._interval(own), led_by, self._gap(segment, own)]
            rows.append([say.note(segment.label), say.fixed(segment.n_rows), *cells])
        header = [self._heading, say("by.rows"), self.model, say("by.interval"), say("by.leader"), say("by.gap")]
        lost = [i for i, segment in enumerate(self.segments) if not segment.of(self.model).best]
        notes = [say("by.scores_are", metric=say.metric(self.metric), model=self.model), *self._footnotes()]
        if lost:
            labels = [say.note(self.segments[i].label) for i in lost]
            notes.insert(0, say("by.lost", model=self.model, segments=say.listing(labels)))
        return Table(header, rows, lost, notes)

    def _every_model(self) -> Table:
        say, has_rivals = self.say, len(self.segments[0].models) > 1
        rows: list[list[str]] = []
        best = []
        for segment in self.segments:
            opening = [say.note(segment.label), say.fixed(segment.n_rows)]
            for model in segment.models:
                if model.best and has_rivals and not segment.reason:
                    best.append(len(rows))
                gap = [self._gap(segment, model)] if has_rivals else []
                rows.append([*opening, model.name, self._score(model), self._interval(model), *gap])
                opening = ["", ""]
        figures = [say.metric(self.metric), say("by.interval"), *([say("by.gap")] if has_rivals else [])]
        header = [self._heading, say("by.rows"), say("by.model"), *figures]
        return Table(header, rows, best, self._footnotes(), say("by.best_there"))

    @property
    def _heading(self) -> str:
        return self.say("by.segment") if self.column is None else str(self.column)

    def _footnotes(self) -> list[str]:
        say, notes = self.say, []
        for reason in dict.fromkeys(segment.reason for segment in self.segments if segment.reason):
            labels = [say.note(segment.label) for segment in self.segments if segment.reason == reason]
            notes.append(say("by.no_interval", segments=say.listing(labels, 5), why=say(f"by.reason.{reason}")))
        return [*notes, *([say("by.anonymous")] if self.is_anonymous else [])]

    def _score(self, model: ModelInSegment) -> str:
        return self.say.score(model.score.estimate, self.metric, (model.score.high - model.score.low) / 2)

    def _interval(self, model: ModelInSegment) -> str:
        return range_text(model.score.low, model.score.high, self.metric, self.say)

    def _gap(self, segment: SegmentScores, model: ModelInSegment) -> str:
        gap = model.gap
        if model is segment.models[0] or math.isnan(gap.estimate):
            return MISSING
        text = gap_text(gap.estimate, self.metric, (gap.high - gap.low) / 2, self.say, unit=False)
        if not gap.low < gap.high:
            return text
        return f"{text} ({range_text(gap.low, gap.high, self.metric, self.say, as_gap=True)})"

    def _drawn(self) -> list[str]:
        """The model, those that beat it somewhere, then the best of the others."""
        winners = [segment.models[0].name for segment in self.segments if not segment.of(self.model).best]
        present = {model.name for model in self.segments[0].models}
        ranked = [name for name in evidence(self.run, self.metric).names if name in present]
        learners = [name for name in ranked if not is_baseline(self.run.models[self.run.index(name)])]
        others = learners if len(learners) > 1 else ranked
        return list(dict.fromkeys([self.model, *winners, *others]))[:_MOST_MODELS_DRAWN]

    def _chart(self) -> Chart:
        say = self.say

        def draw(figure: "Figure") -> None:
            names, rows = self._drawn(), np.arange(len(self.segments))
            lost = [i for i, segment in enumerate(self.segments) if not segment.of(self.model).best]
            labels = [say.note(segment.label) for segment in self.segments]
            axes = style.row_axes(figure, labels, stressed=lost, extra=0.4 + 0.06 * len(rows) * len(names))
            for position, name in enumerate(names):
                means, lows, highs = np.array([segment.of(name).score[:3] for segment in self.segments]).T
                heights = rows + (position - (len(names) - 1) / 2) * 0.7 / len(names)
                look: dict[str, Any] = style.series(position) | {"linestyle": "none"}
                axes.hlines(heights, lows, highs, color=look["color"], linewidth=1.2)
                axes.plot(means, heights, label=name, **look)
            style.score_axis(axes, self.metric)
            axes.set_xlabel(style.label(say.metric(self.metric), 36))
            style.legend(figure)

        title = say("by.chart", metric=say.metric(self.metric), column=self._heading)
        return Chart("segments", title, self.reading(), draw)
