"""Where a comparison's findings come from."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np

from careo.core.plain import plain
from careo.findings.finding import Finding
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment


def findings_of(run: Run, experiment: "Experiment | None") -> list[Finding]:
    """Those kept with the run, if they are about these very scores; else fresh ones.

    Without an experiment there is no data to look at and nothing can be refitted, so fresh ones are fewer.
    """
    kept, digests = run.store.attached("findings") or {"of": {}, "items": []}, _digests(run)
    earlier = [Finding(**fields) for fields in kept["items"]]
    if kept["of"] == digests:
        return earlier
    from careo.findings.rules import find

    only_added = kept["of"].items() <= digests.items()
    findings = find(run, experiment, earlier if only_added else [])
    if experiment is not None:
        run.store.attach("findings", {"of": digests, "items": plain(findings)})
    return findings


def _digests(run: Run) -> dict[str, str]:
    """Of each model's scores on the deciding metric. Single precision hides another machine's rounding."""
    metric = run.metric()
    scores = np.vstack([part.scores(metric) for part in (run, run.holdout) if part])
    rounded = np.nan_to_num(np.arcsinh(scores.T), posinf=np.inf, neginf=-np.inf).astype("<f4")
    return {
        name: hashlib.sha256(metric.name.encode() + own.tobytes()).hexdigest()[:16]
        for name, own in zip(run.names, rounded, strict=True)
    }
