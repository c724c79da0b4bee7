"""Whether a new model may replace an old one."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from careo.core.metrics import Metric
from careo.inference.difference import Difference
from careo.inference.fixed_test import is_fixed
from careo.store.run import Run

Outcome: TypeAlias = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str
    """A code for the report."""
    model: str = ""
    """The model that failed or lacks scores."""
    message: str = ""


def obstacle(run: Run, new: str, old: str, metric: Metric) -> Decision | None:
    """What keeps a model from passing, whatever its scores on the other splits."""
    if not run.is_finished:
        return Decision("undecided", "unfinished")
    failures = {each.model: each.message for each in reversed(run.incidents("failure"))}
    if new in failures:
        return Decision("fail", "failed", new, failures[new])
    if old in failures:
        return Decision("undecided", "failed", old, failures[old])
    for model in (new, old):
        scored = np.isfinite(run.scores(metric)[:, run.index(model)])
        # On one test set the splits are seeds, of which a model may have fewer.
        expected = run.completed[:, run.index(model)] if is_fixed(run) else run.is_defined(metric)
        if not scored.any() or (expected & ~scored).any():
            return Decision("undecided", "unscored", model)
    return None


def without_head_start(decision: Decision, run: Run, new: str, old: str) -> Decision:
    """A model that was fitted beforehand may have seen its test rows, so its winning shows nothing."""
    winner = {"pass": new, "fail": old}.get(decision.outcome)
    if winner and run.models[run.index(winner)].already_fitted:
        return Decision("undecided", "already_fitted", winner)
    return decision


def decide(gap: Difference, metric: Metric, margin: float | None) -> Decision:
    """`gap` is new minus old. To pass, its whole 95% interval must clear the margin: not losing is not enough."""
    if margin is None and gap.outcome == "identical":
        return Decision("fail", "identical")
    if not gap.low <= gap.high:
        return Decision("undecided", "no_interval")
    least_loss, most_loss = sorted((metric.sign * gap.low, metric.sign * gap.high))
    if most_loss < (margin or 0):
        return Decision("pass", "better" if most_loss < 0 else "within")
    if least_loss > (margin or 0):
        return Decision("fail", "beyond" if margin else "worse")
    return Decision("undecided", "may_be_beyond" if margin else "may_be_worse")
