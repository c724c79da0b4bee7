"""A model, or a step of one, learned from targets beforehand and is not fitted anew on each split."""

from careo.findings.evidence import Evidence
from careo.findings.finding import Finding


def check(evidence: Evidence) -> Finding | None:
    names = [model.name for model in evidence.run.models if model.already_fitted]
    return Finding("already-fitted", "critical", names) if names else None
