"""Findings in words."""

from collections.abc import Sequence

from careo.findings.finding import Finding
from careo.report.document import Paragraph
from careo.report.voice import Voice
from careo.store.run import Run


def finding_message(run: Run, finding: Finding, say: Voice) -> str:
    return say(f"findings.{finding.code}", models=finding.models, columns=finding.columns, **finding.values)


def finding_paragraphs(run: Run, findings: Sequence[Finding], say: Voice) -> list[Paragraph]:
    return [Paragraph(finding_message(run, each, say), each.severity, each.code) for each in findings]


def headline_paragraphs(run: Run, findings: Sequence[Finding], say: Voice) -> list[Paragraph]:
    """What must stand in the verdict's first lines, because it changes the answer."""
    return finding_paragraphs(run, [each for each in findings if each.severity == "critical"], say)
