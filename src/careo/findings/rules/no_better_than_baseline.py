"""A model does no better than a guess that ignores the features."""

from typing import Any

import numpy as np

from careo.core.metrics import BUILT_IN
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding, Severity
from careo.findings.wording import Wording
from careo.inference.constant import GUESS, MODEL, beside_guess, metric_for_the_bar
from careo.inference.difference import difference
from careo.inference.standings import Standing

_TIE = 1e-9
_RARE = 0.2

_CLEAR_LEAD = 0.75
"""A share of the loss of guessing."""


def check(context: RuleContext) -> Finding | None:
    if not context.learners or np.isnan(context.no_skill):
        return None
    if metric_for_the_bar(context.run, context.metric) != context.metric:
        return None  # Its figures would be of another metric. The recommendation makes that test.
    leader, baseline = context.learners[0], context.no_skill
    in_doubt, wins = False, None
    if _is_near(context, leader):
        baseline, in_doubt, wins = _against_guessing(context, leader.name)
    floor = context.loss(baseline) - _TIE * abs(context.loss(baseline))
    behind = [row for row in context.learners if in_doubt or context.loss(row.mean) >= floor]
    if not behind:
        return None
    case = "some" if behind[0] is not leader else "unproven" if context.loss(leader.mean) < floor else "none"
    if case == "some" and context.finding("imbalanced-classes"):
        return None  # By that finding's ranking, such a model may be among the best.
    severities: dict[str, Severity] = {"none": "critical", "unproven": "warning", "some": "info"}
    values: dict[str, Any] = {"case": case, "baseline": baseline, "score": behind[0].mean}
    if case == "unproven" and context.loss(leader.mean) < _CLEAR_LEAD * context.loss(baseline):
        # The features plainly help. What is lacking is independent evidence.
        target = context.run.target
        unit = "windows" if target.time is not None else "groups" if target.groups is not None else "rows"
        values |= {"advice": f"more-{unit}"} | ({"wins": wins[0], "splits": wins[1]} if wins else {})
    return Finding("no-better-than-baseline", severities[case], [row.name for row in behind], values=values)


def _is_near(context: RuleContext, leader: Standing) -> bool:
    """A leader that is three widths of its interval ahead needs no paired test."""
    lead = context.loss(context.no_skill) - context.loss(leader.mean)
    if np.isnan(leader.high - leader.low):
        return lead < abs(context.loss(context.no_skill)) / 2
    # In time, the loss of a guess from the past may be far less sure than the leader's.
    return context.run.target.time is not None or lead < 3 * (leader.high - leader.low)


def _against_guessing(context: RuleContext, model: str) -> tuple[float, bool, tuple[int, int] | None]:
    """The score of guesses from each split's training rows, and whether the model is not shown to beat them.

    Last, where each split has a score of its own: on how many the model wins, and of how many.
    """
    run, metric = context.run, context.metric
    pair = beside_guess(run, model, metric)
    gap = difference(pair, MODEL, GUESS, metric)
    # Where no interval is valid, only the means can speak.
    in_doubt = gap.outcome != "better" and not np.isnan(gap.low)
    scores = pair.scores(metric)[pair.is_defined(metric)]
    won = metric.sign * (scores[:, 0] - scores[:, 1]) < 0
    wins = (int(won.sum()), len(won)) if pair.pools(metric) is None and pair.plan.test_sizes.min() > 1 else None
    return float(scores[:, 1].mean()), in_doubt, wins


def _sentences(words: Wording) -> list[str]:
    sentences = [words("found", **words.scores("score", "baseline"))]
    if "wins" in words.values:
        sentences.append(words("won-windows" if words.values["advice"] == "more-windows" else "won"))
    if words.metric in (BUILT_IN["error"], BUILT_IN["accuracy"]):
        error = 1 - words.values["baseline"] if words.metric.higher_is_better else words.values["baseline"]
        sentences += [words("rare")] if error < _RARE else []
    return sentences


RULE = Rule("no-better-than-baseline", "predictions", check, _sentences)
