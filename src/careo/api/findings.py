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
    was_skipped = experiment is not None and any(finding.code == "skipped-check" for finding in earlier)
    if kept["of"] == digests and not was_skipped:
        return earlier
    from careo.findings.rules import find

    # A later release may read other scores from the same predictions. What was found in the data still holds.
    is_reread = experiment is None and run.selected is None and kept["of"].keys() == digests.keys()
    still_apply = is_reread or kept["of"].items() <= digests.items()
    findings = find(run, experiment, earlier if still_apply else [])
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
