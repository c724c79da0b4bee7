"""The list of rules, and the order of what they find."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, get_args

import numpy as np

from careo.core.plain import plain
from careo.findings.evidence import Evidence
from careo.findings.finding import CODES, Finding, Severity
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

# Each module has `check(evidence) -> Finding | None`. They run in this order: a rule may build on an earlier one.
_OF_ANY_MEASUREMENT = (
    "leaking_column",
    "hidden_groups",
    "duplicate_rows",
    "time_order",
    "identifier_column",
    "inner_splits",
)
_ON_DATA = (*_OF_ANY_MEASUREMENT, "rank_loss", "collinear_features")
_ON_PREDICTIONS = ("imbalanced_classes", "no_better_than_baseline", "few_errors", "heavy_tailed_loss", "unstable_model")
_ON_SCORES = (
    "already_fitted",
    "guaranteed_training_score",
    "below_train",
    "atypical_holdout",
    "exaggerated_gap",
    "misleading_training_rank",
    "overfitting",
)
# Such a run has no real targets: only its sizes are known.
_SOURCES_OF_SCORES = ("scores", "search", "item-scores")


def find(run: Run, experiment: "Experiment | None", earlier: Sequence[Finding] = ()) -> list[Finding]:
    """Most important first. With no experiment, the rules that look at features or refit are not even imported.

    `earlier` are the findings from before models were added. Those on the data stand if they cannot be priced anew.
    """
    evidence = Evidence(run, experiment)
    has_rows = run.has_predictions and run.origin.get("source") not in _SOURCES_OF_SCORES
    rules = (*(_ON_DATA if experiment else ()), *(_ON_PREDICTIONS if has_rows else ()), *_ON_SCORES)
    findings = _apply(evidence, rules)
    if experiment is None or len(experiment.candidates) < len(run.models):
        for finding in earlier:
            renewed = finding.code in findings and findings[finding.code].values.get("price")
            if finding.code.replace("-", "_") in _ON_DATA and not renewed:
                findings[finding.code] = finding
    return _by_importance(findings.values())


def find_in_data(run: Run, experiment: "Experiment") -> list[Finding]:
    """Only the flaws that would spoil any figure measured on these rows and splits."""
    evidence = Evidence(run, experiment)
    return _by_importance(_apply(evidence, (*_OF_ANY_MEASUREMENT, "already_fitted")).values())


def _apply(evidence: Evidence, rules: Sequence[str]) -> dict[str, Finding]:
    with np.errstate(all="ignore"), _one_thread(evidence.given):
        for rule in rules:
            if finding := _checked(rule, evidence):
                evidence.found.append(Finding(**plain(finding)))
    return {finding.code: finding for finding in evidence.found}


def _by_importance(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (-get_args(Severity).index(each.severity), CODES.index(each.code)))


def _checked(rule: str, evidence: Evidence) -> Finding | None:
    try:
        return import_module(f"careo.findings.{rule}").check(evidence)
    except Exception as error:
        # The comparison is sound without this rule, and may have taken hours.
        warnings.warn(f"careo skipped its {rule} check: {error!r}. Please report it.", RuntimeWarning, stacklevel=2)
        return Finding(
            "skipped-check", "warning", values={"check": rule.replace("_", "-"), "error": type(error).__name__}
        )


def _one_thread(experiment: "Experiment | None") -> AbstractContextManager[None]:
    """The rules' matrices are small: BLAS threads would only wait for each other."""
    if experiment is None:
        return nullcontext()
    from careo.core.threads import one_native_thread

    return one_native_thread()
