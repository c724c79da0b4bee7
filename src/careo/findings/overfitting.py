"""Along a family, training error keeps falling after test error has begun to rise."""

from typing import Any

from careo.analysis.flexibility import ladders
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding


def check(evidence: Evidence) -> Finding | None:
    rows, loss = {row.name: row for row in evidence.learners}, evidence.loss
    families: list[dict[str, Any]] = []
    for ladder in ladders([model for model in evidence.run.models if model.name in rows], fewest=2):
        rungs = [rows[name] for name in ladder.names]
        turn = min(range(len(rungs)), key=lambda i: loss(rungs[i].mean))
        best = rungs[turn]
        beyond = [row for row in rungs[turn + 1 :] if loss(row.train) < loss(best.train)]
        # Test error need not rise at every step; the family overfits from the first rung that is shown worse.
        start = next((i for i, row in enumerate(beyond) if evidence.is_worse(row.name, best.name)), None)
        if start is not None and not evidence.is_perfect(best.train):
            last = beyond[-1] if loss(beyond[-1].mean) >= loss(beyond[start].mean) else beyond[start]
            families.append(
                {
                    "parameter": ladder.parameter,
                    "best": best.name,
                    "last": last.name,
                    "train": [best.train, last.train],
                    "test": [best.mean, last.mean],
                    "overfit": [row.name for row in beyond[start:]],
                }
            )
    if not families:
        return None
    models = list(dict.fromkeys(name for family in families for name in family["overfit"]))
    return Finding("overfitting", "warning", models, values={**families[0], "families": families})
