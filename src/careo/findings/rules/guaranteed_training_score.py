"""Models that fit their training rows by construction."""

from careo.core.candidate import ModelInfo
from careo.core.model_kinds import LEAST_SQUARES, final_step, setting
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording
from careo.inference.standings import Standing

_TREES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "TreeClassifier",
    "TreeRegressor",
)
_FORESTS = (
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ForestClassifier",
    "ForestRegressor",
)
_UNPRUNED = {
    "max_depth": None,
    "max_leaf_nodes": None,
    "min_samples_leaf": 1,
    "min_samples_split": 2,
    "min_weight_fraction_leaf": 0,
    "min_impurity_decrease": 0,
    "ccp_alpha": 0,
}


def check(context: RuleContext) -> Finding | None:
    rows = {row.name: row for row in context.ranked}
    reasons = {}
    for model in context.run.models:
        if model.name in rows and (reason := _reason(model) or _interpolates(context, model, rows[model.name])):
            reasons[model.name] = reason
    if not reasons:
        return None
    values = {"reasons": reasons, "train": {name: rows[name].train for name in reasons}}
    return Finding("guaranteed-training-score", "info", list(reasons), values=values)


def _reason(model: ModelInfo) -> str | None:
    kind = final_step(model)
    if kind.startswith("KNeighbors") and setting(model, "n_neighbors") == 1:
        return "own-neighbour"
    if kind.startswith(("KNeighbors", "RadiusNeighbors")) and setting(model, "weights") == "distance":
        return "distance-weights"
    sees_all_rows = kind in _TREES or (kind in _FORESTS and setting(model, "bootstrap") is False)
    if sees_all_rows and all(setting(model, name) in (value, None) for name, value in _UNPRUNED.items()):
        return "unpruned"
    return None


def _interpolates(context: RuleContext, model: ModelInfo, row: Standing) -> str | None:
    if final_step(model) not in LEAST_SQUARES or not context.is_perfect(row.train):
        return None
    if context.given is None:
        # The columns cannot be counted. But with rows to spare, an exact fit of numbers would hold on test rows too.
        return "no-spare-rows" if context.run.target.classes is None and not context.is_perfect(row.mean) else None
    from careo.findings.follow_up import design_of

    design = design_of(context, model.name)
    # The intercept is one more parameter.
    return "no-spare-rows" if design is not None and design.shape[1] + 1 >= context.run.plan.train_sizes.max() else None


def _sentences(words: Wording) -> list[str]:
    reasons = [words(reason) for reason in dict.fromkeys(words.values["reasons"].values())]
    return [words("found", reasons="; ".join(reasons))]


RULE = Rule("guaranteed-training-score", "scores", check, _sentences)
