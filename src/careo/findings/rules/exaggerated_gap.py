"""The user's own split inflates, hides or reverses the gap between two models."""

import numpy as np

from careo.core.metrics import BuiltInMetric
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding
from careo.findings.wording import Wording

_TIMES = 2
_NOTABLE = 0.2
"""A gap counts when it is this share of the better model's loss."""
_MOST_PAIRS_TESTED = 10


def check(context: RuleContext) -> Finding | None:
    holdout = context.run.holdout
    if holdout is None:
        return None
    own = dict(zip(holdout.names, holdout.scores(context.metric)[0], strict=True))
    mean = {row.name: row.mean for row in context.learners if np.isfinite(own[row.name])}
    if len(mean) < 2:
        return None

    def gap(scores: dict[str, float], pair: tuple[str, str]) -> float:
        return context.loss(scores[pair[0]]) - context.loss(scores[pair[1]])

    # Each pair has its worse model, on average, first. Only gaps to a winner affect anyone's choice.
    place = {name: i for i, name in enumerate(mean)}
    winners = {next(iter(mean)), min(mean, key=lambda name: context.loss(own[name]))}
    pairs = [(a, b) for b in mean for a in mean if place[a] > place[b] and (a in winners or b in winners)]
    pairs.sort(key=lambda pair: -abs(gap(own, pair) - gap(mean, pair)))
    for pair in pairs[:_MOST_PAIRS_TESTED]:
        single, repeated = gap(own, pair), gap(mean, pair)
        if context.is_perfect(mean[pair[0]]):
            continue
        if case := _distortion(context, pair, single, repeated, abs(context.loss(mean[pair[1]]))):
            values = {
                "case": case,
                "holdout": [own[name] for name in pair],
                "repeated": [mean[name] for name in pair],
                "holdout_ratio": _ratio(context, own, pair),
                "repeated_ratio": _ratio(context, mean, pair),
            }
            return Finding("exaggerated-gap", "warning", list(pair), values=values)
    return None


def _distortion(context: RuleContext, pair: tuple[str, str], single: float, repeated: float, loss: float) -> str | None:
    if single >= _TIMES * repeated and single - repeated > _NOTABLE * loss:
        return "inflated"
    if single < -_NOTABLE * loss or (single < 0 and context.is_worse(*pair)):
        return "reversed"
    if 0 <= single <= repeated / _TIMES and repeated > _NOTABLE * loss and context.is_worse(*pair):
        return "hidden"
    return None


def _ratio(context: RuleContext, scores: dict[str, float], pair: tuple[str, str]) -> float:
    worse, better = (context.loss(scores[name]) for name in pair)
    return worse / better if isinstance(context.metric, BuiltInMetric) and better > 0 else np.nan


def _sentences(words: Wording) -> list[str]:
    values, (worse, better) = words.values, words.finding.models

    def shown(side: str) -> str:
        first, second = map(words.score, values[side])
        ratio = values[f"{side}_ratio"]
        # For a metric such as accuracy the ratio is that of the shortfalls, which the two scores do not show.
        if ratio is None or ratio < 1 or words.metric.higher_is_better:
            return words("against", first=first, second=second)
        return words("times", ratio=words.say.number(ratio, 2), first=first, second=second)

    return [words("found", worse=worse, better=better, single=shown("holdout"), repeated=shown("repeated"))]


RULE = Rule("exaggerated-gap", "scores", check, _sentences)
