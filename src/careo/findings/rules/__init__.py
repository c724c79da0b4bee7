"""One file a rule. Each has a `RULE`, which joins its check and its sentences."""

from careo.findings.context import Rule
from careo.findings.rules import (
    already_fitted,
    atypical_holdout,
    below_train,
    collinear_features,
    duplicate_rows,
    exaggerated_gap,
    few_errors,
    guaranteed_training_score,
    heavy_tailed_loss,
    hidden_groups,
    identifier_column,
    imbalanced_classes,
    inner_splits,
    leaking_column,
    misleading_training_rank,
    no_better_than_baseline,
    overfitting,
    rank_loss,
    time_order,
    unstable_model,
)

SKIPPED = Rule("skipped-check", "scores", lambda _: None)
"""Stands in for a rule that raised an error."""

_MOST_IMPORTANT_FIRST = (
    leaking_column.RULE,
    already_fitted.RULE,
    hidden_groups.RULE,
    time_order.RULE,
    duplicate_rows.RULE,
    identifier_column.RULE,
    inner_splits.RULE,
    no_better_than_baseline.RULE,
    imbalanced_classes.RULE,
    rank_loss.RULE,
    exaggerated_gap.RULE,
    atypical_holdout.RULE,
    few_errors.RULE,
    heavy_tailed_loss.RULE,
    overfitting.RULE,
    collinear_features.RULE,
    unstable_model.RULE,
    misleading_training_rank.RULE,
    below_train.RULE,
    guaranteed_training_score.RULE,
    SKIPPED,
)
RULES = {rule.code: rule for rule in _MOST_IMPORTANT_FIRST}
