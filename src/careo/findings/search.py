"""Applying the rules to a run, and the order of what they find."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, get_args

import numpy as np

from careo.core.plain import plain
from careo.core.threads import one_native_thread
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding, Severity
from careo.findings.rules import RULES, SKIPPED
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment


def find(run: Run, experiment: "Experiment | None", earlier: Sequence[Finding] = ()) -> list[Finding]:
    """Most important first.

    `earlier` are the findings from before models were added. Those on the data stand if they cannot be priced anew.
    """
    has = {"data": experiment is not None, "predictions": run.has_predictions and run.origin.has_target, "scores": True}
    found = apply_rules([rule for rule in RULES.values() if has[rule.needs]], run, experiment)
    findings = {finding.code: finding for finding in found}
    if experiment is None or len(experiment.candidates) < len(run.models):
        for finding in earlier:
            renewed = finding.code in findings and findings[finding.code].values.get("price")
            if RULES[finding.code].needs == "data" and not renewed:
                findings[finding.code] = finding
    return _by_importance(findings.values())


def find_in_data(run: Run, experiment: "Experiment") -> list[Finding]:
    """Only the flaws that would spoil any figure measured on these rows and splits."""
    return apply_rules([rule for rule in RULES.values() if rule.spoils_analyses], run, experiment)


def apply_rules(rules: Sequence[Rule], run: Run, experiment: "Experiment | None" = None) -> list[Finding]:
    context = RuleContext(run, experiment, {rule.code: rule for rule in rules})
    # The matrices of the rules on data are small: BLAS threads would only wait for each other.
    with np.errstate(all="ignore"), one_native_thread() if experiment else nullcontext():
        findings = [finding for rule in rules if (finding := context.finding(rule.code))]
    for code, error in context.skipped.items():
        warnings.warn(f"careo skipped its {code} check: {error!r}. Please report it.", RuntimeWarning, stacklevel=2)
        findings.append(Finding(SKIPPED.code, "warning", values={"check": code, "error": type(error).__name__}))
    return _by_importance(findings)


def _by_importance(findings: Iterable[Finding]) -> list[Finding]:
    severities, codes = get_args(Severity), list(RULES)
    return sorted(findings, key=lambda each: (-severities.index(each.severity), codes.index(each.code)))


def findings_of(run: Run, experiment: "Experiment | None") -> list[Finding]:
    """Those kept with the run, if they are about these very scores; else fresh ones.

    Without an experiment there is no data to look at and nothing can be refitted, so fresh ones are fewer.
    """
    kept, digests = run.store.attached("findings") or {"of": {}, "items": []}, _digests(run)
    earlier = [Finding(**fields) for fields in kept["items"]]
    was_skipped = experiment is not None and any(finding.code == "skipped-check" for finding in earlier)
    if kept["of"] == digests and not was_skipped:
        return earlier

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
