"""The comparison with its critical flaws mended: running it, and finding it again in a run's folder."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from careo.core.errors import InputError
from careo.core.plain import plain
from careo.findings.finding import Finding
from careo.findings.repair import Repair, mendable, mended
from careo.store.disk import DiskStore
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.comparison.result import Comparison
    from careo.execution.experiment import Experiment

Again: TypeAlias = Callable[["Experiment", "Experiment", Run, Path | None], "Comparison"]
"""Compares as the first call did. It gets the new experiment, the first one, the first run, and a folder."""


def run_repaired(
    run: Run, experiment: "Experiment", findings: Sequence[Finding], again: Again
) -> tuple["Comparison", Repair] | None:
    """None if nothing is to be mended, or if the data does not allow it. A stored run keeps it in a folder inside."""
    run.store.attachments.pop("repair", None)
    if not (flaws := mendable(findings)):
        return None
    try:
        changed, repair = mended(experiment, flaws, scale=run.origin.scale)
        folder = _folder_of(run, repair)
        result = again(changed, experiment, run, folder)
    except InputError:
        # The findings still tell what the flaws cost.
        return None
    run.store.attach("repair", plain({"models": run.names, "findings": repair.findings, "is_exact": repair.is_exact}))
    return result, repair


def stored_repair(run: Run) -> tuple[Path, Repair] | None:
    """None too if models were added that the repaired comparison lacks, or if its folder was left behind."""
    kept = run.store.attached("repair")
    if not kept or kept["models"] != run.names:
        return None
    repair = Repair([Finding(**fields) for fields in kept["findings"]], kept["is_exact"])
    folder = _folder_of(run, repair)
    return (folder, repair) if folder and folder.is_dir() else None


def _folder_of(run: Run, repair: Repair) -> Path | None:
    """Named after the repair, since a folder holds runs on one set of data only."""
    if not isinstance(run.store, DiskStore):
        return None
    options = json.dumps([finding.values["option"] for finding in repair.findings])
    return run.store.folder / f"repaired-{hashlib.sha256(options.encode()).hexdigest()[:8]}"
