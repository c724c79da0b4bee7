"""Where a comparison's findings come from."""

from typing import TYPE_CHECKING

from careo.findings.finding import Finding
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment


def findings_of(run: Run, experiment: "Experiment | None") -> list[Finding]:
    """Those kept with the run. Without an experiment there is no data to look at and nothing can be refitted."""
    return [Finding(**fields) for fields in run.store.attached("findings") or ()]
