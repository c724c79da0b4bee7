"""One class is so common that counting wrong rows hardly tells models apart."""

import numpy as np

from careo.core.metrics import BUILT_IN
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording
from careo.inference.standings import standings


def check(context: RuleContext) -> Finding | None:
    run, target = context.run, context.run.target
    if context.metric not in (BUILT_IN["error"], BUILT_IN["accuracy"]) or not target.is_imbalanced:
        return None
    if not context.learners:
        return None
    # AUC needs no threshold. Balanced accuracy needs only the labels, which every run has.
    columns = [run.index(row.name) for row in context.learners]
    has_auc = np.isfinite(run.scores(BUILT_IN["auc"])[:, columns]).any(axis=0).all()
    suited = BUILT_IN["auc" if has_auc else "balanced_accuracy"]
    ranking = [row for row in standings(run, suited) if np.isfinite(row.mean)]
    if not ranking:
        return None
    sizes = np.bincount(target.y, target.weights)
    values = {
        "label": target.decode(np.asarray(sizes.argmax())),
        "share": sizes.max() / sizes.sum(),
        "suited": suited.name,
        "ranking": {row.name: row.mean for row in ranking},
        "best": [row.name for row in ranking if row.best],
    }
    return Finding("imbalanced-classes", "warning", values=values)


def _sentences(words: Wording) -> list[str]:
    values, say = words.values, words.say
    suited = BUILT_IN[values["suited"]]
    scores = [f"{name} ({say.score(mean, suited)})" for name, mean in values["ranking"].items()]
    ranking = words("ranking", suited=say.metric(suited), ranking=words.few(scores))
    return [words("found", share=say.percent(values["share"], 1), label=str(values["label"])), ranking]


RULE = Rule("imbalanced-classes", "predictions", check, _sentences)
