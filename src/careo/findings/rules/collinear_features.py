"""A linear model was given columns that nearly repeat each other."""

from typing import Any

import numpy as np

from careo.core.model_kinds import is_lightly_penalised, is_unpenalised
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding, Severity
from careo.findings.wording import MOST_NAMES, Wording

_REDUCTIONS = ("PCA", "TruncatedSVD", "PLS")
_INFLATED = 10
_EXACT = 1e-10
_MOST_COLUMNS_NAMED = 20
_WORTHWHILE = 0.05


def check(context: RuleContext) -> Finding | None:
    models = [context.run.models[context.run.index(row.name)] for row in context.learners]
    models = [model for model in models if not any(step.startswith(_REDUCTIONS) for step in model.steps)]
    unpenalised = [model.name for model in models if is_unpenalised(model)]
    linear = unpenalised or [model.name for model in models if is_lightly_penalised(model)]
    if not linear:
        return None
    table = context.table
    rows, width = table.numbers.shape
    # With few rows to a column, any columns look collinear.
    if width < 2 or rows < width + 10:
        return None
    spectrum, directions = np.linalg.eigh(table.standardised.T @ table.standardised / rows)
    exact = spectrum[0] < _EXACT * spectrum[-1]
    inflation = np.square(directions) @ (1 / np.maximum(spectrum, _EXACT * spectrum[-1]))
    # The factor takes off what the other columns explain by chance, as adjusted R² does.
    involved = np.flatnonzero(inflation * (rows - width) / (rows - 1) > _INFLATED)
    if not len(involved):
        return None
    named = involved[np.argsort(-inflation[involved], kind="stable")][:_MOST_COLUMNS_NAMED]
    names = table.names([table.numeric[i] for i in named])
    # With feature sets, a model may have only one of these columns.
    sets, run = context.experiment.data.feature_sets, context.run
    own_columns = {model: sets.get(run.models[run.index(model)].feature_set, names) for model in linear}
    linear = [model for model in linear if len({*names} & {*own_columns[model]}) >= min(len(names), 2)]
    if not linear:
        return None
    from careo.findings.remedies import tried_remedies  # Loads parts of scikit-learn that most runs never need.

    tried = tried_remedies(context, linear[0])
    values = {
        "case": "exact" if exact else "near",
        "condition_number": np.inf if exact else np.sqrt(spectrum[-1] / spectrum[0]),
        "inflation": {
            name: inflation[i] if inflation[i] < 1e6 or not exact else np.inf
            for name, i in zip(names, named, strict=True)
        },
        "count": len(involved),
        "penalised": not unpenalised,
        **tried,
    }
    return Finding("collinear-features", _severity(context, linear[0], tried), linear, names, values)


def _severity(context: RuleContext, model: str, tried: dict[str, Any]) -> Severity:
    """A warning only if a remedy could change the user's choice: it gains, and takes the model near the leader."""
    gain = max((remedy["gain"] for remedy in tried["remedies"].values()), default=0)
    if not gain > _WORTHWHILE * abs(context.loss(tried["score"])):
        return "info"
    leader, own = context.learners[0], next(row for row in context.learners if row.name == model)
    behind = context.loss(own.mean) - gain - context.loss(leader.mean)
    return "info" if behind > (leader.high - leader.low) / 2 else "warning"


def _sentences(words: Wording) -> list[str]:
    values, say = words.values, words.say
    inflation = say.number(next(iter(values["inflation"].values())), 2)
    worst = words.columns(words.finding.columns[:MOST_NAMES])
    condition = say.number(values["condition_number"], 2)
    prefix = "penalised-" if values.get("penalised") else ""
    opening = f"{prefix}found" if values["case"] == "exact" else "found"
    sentences = [words(opening, columns=worst, count=values["count"], inflation=inflation, condition=condition)]
    remedies = {prefix + name if name == "ridge" else name: remedy for name, remedy in values["remedies"].items()}
    if tried := [words(name, score=words.score(remedy["score"])) for name, remedy in remedies.items()]:
        sentences.append(words("tried", count=values["splits"], score=words.score(values["score"]), tried=tried))
    return sentences


RULE = Rule("collinear-features", "data", check, _sentences)
