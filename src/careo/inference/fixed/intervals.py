"""Paired inference over the rows of one fixed test set: it concerns the fitted models, not their training."""

from functools import cached_property

import numpy as np
from scipy.special import stdtr

from careo.core.arrays import Array, Floats
from careo.core.metrics import Metric
from careo.inference.confidence import ALPHA, Bounds, critical_t
from careo.inference.fixed.bootstrap_t import critical_values
from careo.inference.fixed.exact_rates import paired_rate_interval, rate_interval, sign_test
from careo.inference.fixed.scored_rows import ScoredRows, Spreads
from careo.store.run import Run

_ROUNDING = 1e-12


def is_fixed(run: Run) -> bool:
    """Whether there is one test set. Several splits of it then stand for several training seeds."""
    first, *others = run.plan.splits
    return all(np.array_equal(first.test, split.test) for split in others) and run.has_predictions


class FixedTest:
    """Intervals for one metric. Each model's score is the mean over its own training seeds."""

    def __init__(self, run: Run, metric: Metric) -> None:
        self._run, self._metric, self._rows = run, metric, ScoredRows(run, metric)
        self._by_seed = {name: own[np.isfinite(own)] for name, own in zip(run.names, run.scores(metric).T, strict=True)}
        self.scored = [name for name, own in self._by_seed.items() if len(own)]
        self._successes: dict[str, Array | None] = {}
        self._differences: dict[tuple[str, str], Bounds] = {}

    @property
    def n_units(self) -> int:
        return self._rows.n_units

    def seeds(self, model: str) -> int:
        return len(self._by_seed[model])

    def is_exact(self, model: str) -> bool:
        return self._zero_one(model) is not None

    def score(self, model: str) -> Bounds:
        estimate = self._estimate(model)
        if (successes := self._zero_one(model)) is not None:
            return Bounds(estimate, *rate_interval(_count(successes), self.n_units))
        bounds, (least, most) = self._combine(estimate, {model: 1.0}), self._metric.traits.bounds
        return Bounds(estimate, max(bounds.low, least), min(bounds.high, most))

    def difference(self, a: str, b: str) -> Bounds:
        if (a, b) not in self._differences:
            estimate = self._estimate(a) - self._estimate(b)
            if alone := self._disagreements(a, b):
                bounds = Bounds(estimate, *paired_rate_interval(*alone, self.n_units), sign_test(*alone))
            else:
                bounds = self._combine(estimate, {a: 1.0, b: -1.0} if a != b else {a: 0.0})
                least, most = self._metric.traits.bounds
                bounds = bounds._replace(low=max(bounds.low, least - most), high=min(bounds.high, most - least))
            self._differences[a, b] = bounds
        return self._differences[a, b]

    def p_value(self, a: str, b: str) -> float:
        """That of `difference`, without the cost of an exact interval."""
        alone = self._disagreements(a, b)
        return sign_test(*alone) if alone else self.difference(a, b).p_value

    def ratio(self, a: str, b: str) -> Bounds | None:
        """Worked out on the log scale. None unless both scores are above zero."""
        first, second = self._estimate(a), self._estimate(b)
        if not (first > 0 and second > 0):
            return None
        logged = self._combine(np.log(first / second), {a: 1 / first, b: -1 / second} if a != b else {a: 0.0})
        low, high = np.exp(np.clip([logged.low, logged.high], -700, 700))
        # The ratio must not claim more than the difference does.
        gap = self.difference(a, b)
        low, high = low if gap.low > 0 else min(low, 1.0), high if gap.high < 0 else max(high, 1.0)
        return Bounds(first / second, low, high, gap.p_value)

    def identical(self, a: str, b: str) -> bool:
        """Whether the two have the same score, and the same on every unit."""
        if not self.seeds(a) or not np.array_equal(self._by_seed[a], self._by_seed[b]):
            return False
        return np.array_equal(*(self._spreads.influence[self.scored.index(name)] for name in (a, b)))

    def covariance(self, models: list[str]) -> Floats:
        """Of the scores, over fresh test sets and fresh seeds."""
        influence = self._spreads.influence[[self.scored.index(name) for name in models]]
        by_seed = [self._seed_variance({name: 1.0})[0] for name in models]
        return influence @ influence.T * (1 + 1 / (influence.shape[1] - 1)) + np.diag(by_seed)

    def keep(self) -> None:
        """A stored run lacks the function of a user's metric, so it keeps what that showed."""
        if self.n_units > 1 and self._run.origin.source != "item-scores":
            self._rows.keep(self.scored, self._spreads)

    def _estimate(self, model: str) -> float:
        self._run.index(model)
        return float(self._by_seed[model].mean()) if self.seeds(model) else np.nan

    def _zero_one(self, model: str) -> Array | None:
        """As bits, which makes a table of all pairs quick."""
        if model not in self._successes:
            scores = self._rows.zero_one(model) if self.seeds(model) == 1 else None
            self._successes[model] = None if scores is None else np.packbits(scores, axis=0)
        return self._successes[model]

    def _disagreements(self, a: str, b: str) -> tuple[int, int] | None:
        """On how many rows only a, and only b, scores 1. None where no exact method applies."""
        first, second = self._zero_one(a), self._zero_one(b)
        if first is None or second is None:
            return None
        return _count(first & ~second), _count(second & ~first)

    @cached_property
    def _spreads(self) -> Spreads:
        return self._rows.spreads(self.scored)

    def _combine(self, estimate: float, slopes: dict[str, float]) -> Bounds:
        """The interval for a figure that moves with the models' scores at these slopes."""
        if not np.isfinite(estimate) or self.n_units < 2:
            return Bounds(estimate)
        spreads, at, slope = self._spreads, [self.scored.index(name) for name in slopes], np.array([*slopes.values()])
        # Two steps' worth of variance stands for the kinds of row that a small test set happened to miss.
        unseen = 2 * np.max(np.abs(slope) * spreads.steps[at]) ** 2
        influence = (slope[:, None] * spreads.influence[at]).sum(axis=0)
        n = len(influence)
        variance = np.square(influence).sum() * n / (n - 1) + unseen
        if not np.isfinite(variance):
            return Bounds(estimate)
        critical = critical_values(
            influence, open_tails=not unseen or self._rows.is_clustered, one_tail=not unseen and len(slopes) == 1
        )
        seed_variance, seed_freedom = self._seed_variance(slopes)
        # Each source keeps its own critical value, so that two or three seeds are not taken for many.
        below, above = np.sqrt(np.square(critical) * variance + critical_t(seed_freedom) ** 2 * seed_variance)
        reach = below if estimate > 0 else above
        if reach <= _ROUNDING * abs(estimate):
            # A figure that is the same on every unit shows no more than the sign test does.
            p_value = sign_test(n, 0) if estimate else 1.0
            end = estimate if p_value < ALPHA or not estimate else np.nan
            return Bounds(estimate, end, end, p_value)
        share = seed_variance / (variance + seed_variance)
        freedom = 1 / ((1 - share) ** 2 / (n - 1) + share**2 / seed_freedom)
        p_value = 2 * stdtr(freedom, -abs(estimate) / reach * critical_t(freedom))
        return Bounds(estimate, estimate - below, estimate + above, float(p_value))

    def _seed_variance(self, slopes: dict[str, float]) -> tuple[float, float]:
        """With Welch's degrees of freedom. One model's seeds are independent of another's."""
        counts = np.array([self.seeds(name) for name in slopes if self.seeds(name) > 1])
        parts = [s**2 * self._by_seed[name].var(ddof=1) for name, s in slopes.items() if self.seeds(name) > 1] / counts
        if not parts.sum():
            return 0.0, 1.0
        return parts.sum(), 1 / np.sum((parts / parts.sum()) ** 2 / (counts - 1))


def _count(bits: Array) -> int:
    return int(np.bitwise_count(bits).sum(dtype=np.uint32))
