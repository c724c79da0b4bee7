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
    kept, digest = run.store.attached("findings"), _digest(run)
    if kept and kept["of"] == digest:
        return [Finding(**fields) for fields in kept["items"]]
    from careo.findings.rules import find

    findings = find(run, experiment)
    if experiment is not None:
        run.store.attach("findings", {"of": digest, "items": plain(findings)})
    return findings


def _digest(run: Run) -> str:
    """Changes with the models, the splits and the deciding metric. Single precision hides a machine's rounding."""
    metric = run.metric()
    digest = hashlib.sha256(repr((run.names, metric.name, metric.higher_is_better)).encode())
    for part in filter(None, (run, run.holdout)):
        digest.update(np.nan_to_num(np.arcsinh(part.scores(metric))).astype("<f4").tobytes())
    return digest.hexdigest()
