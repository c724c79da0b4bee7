"""One class is so common that counting wrong rows hardly tells models apart."""

import numpy as np

from careo.core.metrics import BUILT_IN
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding
from careo.inference.standings import standings


def check(evidence: Evidence) -> Finding | None:
    run, target = evidence.run, evidence.run.target
    if evidence.metric not in (BUILT_IN["error"], BUILT_IN["accuracy"]) or not target.is_imbalanced:
        return None
    if not evidence.learners:
        return None
    # AUC needs no threshold. Balanced accuracy needs only the labels, which every run has.
    columns = [run.index(row.name) for row in evidence.learners]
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
