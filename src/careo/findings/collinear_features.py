"""A linear model was given columns that nearly repeat each other."""

from typing import Any

import numpy as np

from careo.findings.evidence import Evidence
from careo.findings.finding import Finding, Severity
from careo.findings.model_kinds import is_lightly_penalised, is_unpenalised

_REDUCTIONS = ("PCA", "TruncatedSVD", "PLS")
_INFLATED = 10
_EXACT = 1e-10
_MOST_COLUMNS_NAMED = 20
_WORTHWHILE = 0.05


def check(evidence: Evidence) -> Finding | None:
    models = [evidence.run.models[evidence.run.index(row.name)] for row in evidence.learners]
    models = [model for model in models if not any(step.startswith(_REDUCTIONS) for step in model.steps)]
    unpenalised = [model.name for model in models if is_unpenalised(model)]
    linear = unpenalised or [model.name for model in models if is_lightly_penalised(model)]
    if not linear:
        return None
    table = evidence.table
    rows, width = table.numbers.shape
    # With few rows to a column, any columns look collinear.
    if width < 2 or rows < width + 10:
        return None
    spectrum, directions = np.linalg.eigh(table.standardised.T @ table.standardised / rows)
    exact = spectrum[0] < _EXACT * spectrum[-1]
    inflation = np.square(directions) @ (1 / np.maximum(spectrum, _EXACT * spectrum[-1]))
    # The factor takes off what the other columns explain by chance, as adjusted R² does.
    involved = np.flatnonzero(inflation * (rows - width) / (rows - 1) > _INFLATED)
    if not len(involved):
        return None
    named = involved[np.argsort(-inflation[involved], kind="stable")][:_MOST_COLUMNS_NAMED]
    names = table.names([table.numeric[i] for i in named])
    from careo.findings.remedies import tried_remedies  # Loads parts of scikit-learn that most runs never need.

    tried = tried_remedies(evidence, linear[0])
    values = {
        "case": "exact" if exact else "near",
        "condition_number": np.inf if exact else np.sqrt(spectrum[-1] / spectrum[0]),
        "inflation": {
            name: inflation[i] if inflation[i] < 1e6 or not exact else np.inf
            for name, i in zip(names, named, strict=True)
        },
        "count": len(involved),
        "penalised": not unpenalised,
        **tried,
    }
    return Finding("collinear-features", _severity(evidence, linear[0], tried), linear, names, values)


def _severity(evidence: Evidence, model: str, tried: dict[str, Any]) -> Severity:
    """A warning only if a remedy could change the user's choice: it gains, and takes the model near the leader."""
    gain = max((remedy["gain"] for remedy in tried["remedies"].values()), default=0)
    if not gain > _WORTHWHILE * abs(evidence.loss(tried["score"])):
        return "info"
    leader, own = evidence.learners[0], next(row for row in evidence.learners if row.name == model)
    behind = evidence.loss(own.mean) - gain - evidence.loss(leader.mean)
    return "info" if behind > (leader.high - leader.low) / 2 else "warning"
