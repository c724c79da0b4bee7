"""A model, or a step of one, learned from targets beforehand and is not fitted anew on each split."""

from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding


def check(context: RuleContext) -> Finding | None:
    names = [model.name for model in context.run.models if model.already_fitted]
    return Finding("already-fitted", "critical", names) if names else None


RULE = Rule("already-fitted", "scores", check, spoils_analyses=True)
