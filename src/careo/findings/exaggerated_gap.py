"""The user's own split inflates, hides or reverses the gap between two models."""

import numpy as np

from careo.core.metrics import BuiltInMetric
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding

_TIMES = 2
_NOTABLE = 0.2
"""A gap counts when it is this share of the better model's loss."""
_MOST_PAIRS_TESTED = 10


def check(evidence: Evidence) -> Finding | None:
    holdout = evidence.run.holdout
    if holdout is None:
        return None
    own = dict(zip(holdout.names, holdout.scores(evidence.metric)[0], strict=True))
    mean = {row.name: row.mean for row in evidence.learners if np.isfinite(own[row.name])}
    if len(mean) < 2:
        return None

    def gap(scores: dict[str, float], pair: tuple[str, str]) -> float:
        return evidence.loss(scores[pair[0]]) - evidence.loss(scores[pair[1]])

    # Each pair has its worse model, on average, first. Only gaps to a winner affect anyone's choice.
    place = {name: i for i, name in enumerate(mean)}
    winners = {next(iter(mean)), min(mean, key=lambda name: evidence.loss(own[name]))}
    pairs = [(a, b) for b in mean for a in mean if place[a] > place[b] and (a in winners or b in winners)]
    pairs.sort(key=lambda pair: -abs(gap(own, pair) - gap(mean, pair)))
    for pair in pairs[:_MOST_PAIRS_TESTED]:
        single, repeated = gap(own, pair), gap(mean, pair)
        if evidence.is_perfect(mean[pair[0]]):
            continue
        if case := _distortion(evidence, pair, single, repeated, abs(evidence.loss(mean[pair[1]]))):
            values = {
                "case": case,
                "holdout": [own[name] for name in pair],
                "repeated": [mean[name] for name in pair],
                "holdout_ratio": _ratio(evidence, own, pair),
                "repeated_ratio": _ratio(evidence, mean, pair),
            }
            return Finding("exaggerated-gap", "warning", list(pair), values=values)
    return None


def _distortion(evidence: Evidence, pair: tuple[str, str], single: float, repeated: float, loss: float) -> str | None:
    if single >= _TIMES * repeated and single - repeated > _NOTABLE * loss:
        return "inflated"
    if single < -_NOTABLE * loss or (single < 0 and evidence.is_worse(*pair)):
        return "reversed"
    if 0 <= single <= repeated / _TIMES and repeated > _NOTABLE * loss and evidence.is_worse(*pair):
        return "hidden"
    return None


def _ratio(evidence: Evidence, scores: dict[str, float], pair: tuple[str, str]) -> float:
    worse, better = (evidence.loss(scores[name]) for name in pair)
    return worse / better if isinstance(evidence.metric, BuiltInMetric) and better > 0 else np.nan
