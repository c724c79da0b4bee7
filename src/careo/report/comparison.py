"""The document of a comparison."""

import math
from collections.abc import Sequence

from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.inference.standings import Standing
from careo.report.document import Document, Paragraph, Section, Table
from careo.report.findings import finding_paragraphs, headline_paragraphs
from careo.report.verdict import verdict_paragraphs
from careo.report.voice import MISSING, Voice
from careo.store.run import Run


def comparison_document(run: Run, standings: list[Standing], findings: Sequence[Finding], say: Voice) -> Document:
    metric = run.metric()
    lead, *rest = verdict_paragraphs(run, metric, standings, say)
    sections = [
        Section(say("comparison.verdict"), [lead, *headline_paragraphs(run, findings, say), *rest]),
        Section(say("comparison.ranking"), [_ranking(run, metric, standings, say)]),
        Section(say("comparison.findings"), finding_paragraphs(run, findings, say)),
        Section(say("comparison.notes"), _notes(run, say)),
    ]
    return Document(say("comparison.title"), say.lang, sections)


def _ranking(run: Run, metric: Metric, standings: list[Standing], say: Voice) -> Table:
    precision = min((row.high - row.low for row in standings if row.high > row.low), default=0) / 2
    header = [
        say("comparison.model"),
        say.metric(metric),
        say("comparison.interval"),
        say("comparison.train"),
    ]
    rows = []
    for row in standings:
        mean, low, high, train, holdout = (
            say.score(value, metric, precision) for value in (row.mean, row.low, row.high, row.train, row.holdout)
        )
        interval = MISSING if math.isnan(row.low) else say("common.range", low=low, high=high)
        rows.append([row.name, mean, interval, train, *([holdout] if run.holdout else [])])
    header += [say("comparison.holdout")] if run.holdout else []
    return Table(header, rows, [i for i, row in enumerate(standings) if row.best])


def _notes(run: Run, say: Voice) -> list[Paragraph]:
    failures = [
        Paragraph(say("comparison.failed", model=f.model, count=len(f.splits), message=f.message), "warning")
        for f in run.incidents("failure")
    ]
    return [*failures, *(Paragraph(say.note(note), "aside") for note in run.notes)]
