"""One file a rule. Each has a `RULE`, which joins its check and its sentences."""

from importlib import import_module

from careo.findings.context import Rule

_MOST_IMPORTANT_FIRST = (
    "leaking_column",
    "already_fitted",
    "hidden_groups",
    "time_order",
    "duplicate_rows",
    "identifier_column",
    "inner_splits",
    "no_better_than_baseline",
    "imbalanced_classes",
    "rank_loss",
    "exaggerated_gap",
    "atypical_holdout",
    "loses_in_segment",
    "few_errors",
    "heavy_tailed_loss",
    "overfitting",
    "collinear_features",
    "unstable_model",
    "misleading_training_rank",
    "below_train",
    "guaranteed_training_score",
)

SKIPPED = Rule("skipped-check", "scores", lambda _: None)
"""Stands in for a rule that raised an error."""

_RULES: list[Rule] = [import_module(f"{__name__}.{module}").RULE for module in _MOST_IMPORTANT_FIRST]
RULES = {rule.code: rule for rule in (*_RULES, SKIPPED)}
