"""Which model to use, and the most that this choice could cost."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import ndtri

from careo.core.metrics import BuiltInMetric, Metric
from careo.core.model_kinds import is_baseline
from careo.core.plain import plain
from careo.core.simplicity import Simplicity
from careo.core.threads import one_native_thread
from careo.inference.confidence import ALPHA, TAIL, Bounds
from careo.inference.constant import GUESS, MODEL, beside_guess, constant_score, metric_for_the_bar
from careo.inference.difference import Difference, difference
from careo.inference.evidence import evidence
from careo.inference.evidence_kinds import Evidence
from careo.store.run import RecordedMetric, Run

Reason: TypeAlias = Literal[
    "best",
    "simplest",
    "leader",
    "within_margin",
    "only",
    "unsure",
    "no_better_than_constant",
    "no_scores",
    "already_fitted",
]

_MOST_TRIED = 5
"""If none of so many leading models beats the constant, one further down would owe that to luck."""
_CLEAR_WIDTHS = 3
"""A model that is so many widths of its interval ahead of the constant needs no paired test."""
_CLEAR_SHARE = 0.75
"""Without an interval, a model counts if it wins every split and has at most this share of the constant's loss."""


@dataclass(frozen=True)
class Choice:
    model: str | None
    reason: Reason
    regret: float = math.nan
    among: tuple[str, ...] = ()
    """The models that would have done too, and this one, best first. With no model, the one that came closest."""


@one_native_thread()
def recommend(run: Run, metric: Metric, margin: float | None = None) -> Choice:
    return run.remembered(("choice", metric, margin), lambda _: _choose(run, metric, margin))


def _choose(run: Run, metric: Metric, margin: float | None) -> Choice:
    found = evidence(run, metric)
    if not found.names:
        return Choice(None, "no_scores")
    if all(run.models[run.index(name)].already_fitted for name in found.names):
        return Choice(None, "already_fitted")
    constant = constant_of(run, metric)
    leader = next(filter(constant.is_beaten_by, constant.learners[:_MOST_TRIED]), None)
    if leader is None:
        return Choice(None, "no_better_than_constant", among=tuple(constant.learners[:1]))
    if len(found.names) == 1:
        return Choice(leader, "only", 0.0, (leader,))
    if found.reason:
        return Choice(leader, "unsure", among=(leader,))

    if margin is None:
        good = [name for name in constant.learners if name == leader or _is_tied(found, name, leader)]
    else:
        good = [name for name in constant.learners if regret_of(found, name) <= margin]
    best = [name for name in constant.learners if found.best[found.names.index(name)]]
    simplicity = Simplicity([run.models[run.index(name)] for name in dict.fromkeys([*good, *best])])
    chosen = leader
    for name in good:
        # Best first, so of equally simple models the better one stays.
        if (chosen not in good or simplicity.is_simpler(name, chosen)) and constant.is_beaten_by(name):
            chosen = name
    regret = regret_of(found, chosen)

    reason: Reason = "leader"
    if math.isnan(regret):
        reason = "unsure"
    elif margin is not None and chosen in good:
        reason = "within_margin"
    elif regret == 0:
        reason = "best"
    elif any(simplicity.is_simpler(chosen, other) for other in good):
        # Where it is true, the sentence counts the whole best set, as the table's stars do.
        among = good if any(simplicity.is_simpler(other, chosen) for other in best) else best
        reason, good = "simplest", [name for name in among if simplicity.is_known(name)]
    return Choice(chosen, reason, regret, tuple(good))


def _is_tied(found: Evidence, name: str, leader: str) -> bool:
    model, first = found.names.index(name), found.names.index(leader)
    # A model with a few huge losses cannot be told from any other, but its mean is far outside the leader's interval.
    is_far = found.metric.sign * found.means[model] > _as_loss(found.score(first), found.metric)[1]
    return found.identical(model, first) or bool(found.best[model] and not is_far)


def regret_of(found: Evidence, name: str) -> float:
    """The most by which any rival could be better. NaN if some gap has no interval.

    Only the gaps to the truly best model matter, so bounds that hold for so many gaps together (Bonferroni) hold for
    whichever model is chosen afterwards, as in Hsu's comparisons with the best.
    """
    model, bounds = found.names.index(name), [0.0]
    rivals = [rival for rival in range(len(found.names)) if not found.identical(model, rival)]
    # The whole of ALPHA would do in theory. Half leaves room for gaps between nested models, whose intervals run short.
    tail = TAIL / max(len(rivals), 1)
    for rival in rivals:
        gap = found.difference(model, rival)
        is_beaten = found.adjusted[model, rival] < ALPHA and found.metric.sign * gap.estimate < 0
        bounds.append(0.0 if is_beaten else _upper_bound(gap, found.metric, tail))
    # A rival with a few huge losses has a huge interval, but it cannot be better than perfect.
    perfect = found.metric.sign * found.metric.traits.bounds[found.metric.higher_is_better]
    room = _upper_bound(found.score(model), found.metric, tail) - perfect
    regret = float(np.max(bounds))
    return max(room, 0.0) if room < regret else regret


def _upper_bound(bounds: Bounds | Difference, metric: Metric, tail: float) -> float:
    """The interval's end towards large losses, moved out until only `tail` lies beyond it."""
    estimate, high = _as_loss(bounds, metric)
    widening = ndtri(tail) / ndtri(TAIL)
    return float(estimate + widening * (high - estimate))


def _as_loss(bounds: Bounds | Difference, metric: Metric) -> tuple[float, float]:
    """The estimate, and the worse end of the interval."""
    return metric.sign * bounds.estimate, -bounds.low if metric.higher_is_better else bounds.high


def constant_of(run: Run, metric: Metric) -> "Constant":
    found = evidence(run, metric)
    return run.remembered(("constant", metric), lambda same: Constant(same, found))


class Constant:
    """The constant guess, as a rival of the ranked models."""

    def __init__(self, run: Run, found: Evidence) -> None:
        self._run, self._found, self._metric = run, found, found.metric
        self._bar = metric_for_the_bar(run, found.metric)
        self._baselines = [name for name in found.names if is_baseline(run.models[run.index(name)])]
        self.learners = [name for name in found.names if name not in self._baselines]
        # A stored run lacks the function of a user's metric, and has what that showed.
        kept = run.store.attached("constant") if isinstance(self._metric, RecordedMetric) else None
        self._kept: dict[str, Any] = (kept or {}).get(self._metric.name, {})
        self._beaten_by: dict[str, bool] = dict(self._kept.get("beaten_by", {}))

    @cached_property
    def _can_be_scored(self) -> bool:
        return self._run.origin.has_target and not math.isnan(self._on_all_rows)

    @cached_property
    def _on_all_rows(self) -> float:
        return constant_score(self._run, self._metric)

    @cached_property
    def score(self) -> float:
        """NaN where the run can neither score a constant nor has one among its models."""
        if self._bar != self._metric:
            return math.nan
        if self._can_be_scored:
            if self.learners and not self._is_far_ahead(self.learners[0]):
                pair = beside_guess(self._run, self.learners[0], self._metric)
                return float(np.nanmean(pair.scores(self._metric)[:, pair.index(GUESS)]))
            return self._on_all_rows
        if self._kept.get("score") is not None:
            return self._kept["score"]
        return float(self._found.means[self._found.names.index(self._baselines[0])]) if self._baselines else math.nan

    def is_beaten_by(self, name: str) -> bool:
        """Allowing for the number of models that had a try. True where nothing is known of the constant."""
        if name not in self._beaten_by:
            self._beaten_by[name] = self._test(name)
        return self._beaten_by[name]

    def as_json(self) -> dict[str, Any]:
        return plain({"score": self.score, "beaten_by": self._beaten_by})

    def _test(self, name: str) -> bool:
        if self._bar != self._metric:
            return constant_of(self._run, self._bar).is_beaten_by(name)
        if self._can_be_scored:
            pair = beside_guess(self._run, name, self._metric) if not self._is_far_ahead(name) else None
            return pair is None or self._wins(pair, MODEL, GUESS)
        if self._baselines:
            return self._wins(self._run, name, self._baselines[0])
        mean = self._found.means[self._found.names.index(name)]
        return not self._metric.sign * (mean - self.score) >= 0

    def _is_far_ahead(self, name: str) -> bool:
        # In time, a guess from the past may be far from the one that suits all rows.
        if "time" in self._found.method:
            return False
        own = self._found.score(self._found.names.index(name))
        return self._metric.sign * (self._on_all_rows - own.estimate) > _CLEAR_WIDTHS * (own.high - own.low)

    def _wins(self, run: Run, model: str, constant: str) -> bool:
        metric = self._metric
        losses = metric.sign * run.scores(metric)[:, [run.index(model), run.index(constant)]]
        losses = losses[np.isfinite(losses).all(axis=1)]
        if not len(losses) or losses[:, 0].mean() >= losses[:, 1].mean():
            return False
        gap = difference(run, model, constant, metric)
        if not math.isnan(gap.low):
            return _upper_bound(gap, metric, min(TAIL, ALPHA / len(self.learners))) < 0
        perfect = metric.sign * metric.traits.bounds[metric.higher_is_better]
        own, guessed = losses.mean(axis=0) - perfect
        is_clear = math.isinf(perfect) or own <= _CLEAR_SHARE * guessed
        return bool(is_clear and (losses[:, 0] < losses[:, 1]).all())


def keep_recommendation(run: Run) -> None:
    """A stored run cannot score a constant by a user's metric, so it keeps how the models did against one."""
    kept = {}
    for metric in run.metrics:
        if not isinstance(metric, BuiltInMetric):
            recommend(run, metric)
            kept[metric.name] = constant_of(run, metric).as_json()
    if kept:
        run.store.attach("constant", kept)
