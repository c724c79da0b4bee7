"""Inference on a training procedure, from the predictions of many splits. docs/methods.md explains it."""

import math
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np
from scipy.special import stdtr

from careo.core.arrays import Floats
from careo.core.metrics import BuiltInMetric, Metric
from careo.inference.confidence import TAIL, Bounds, critical_t, fieller, logarithmic, positive_loss, wilson
from careo.inference.multiplicity import max_t
from careo.inference.repeated.spread import Spread
from careo.inference.repeated.variances import LEAST_FOR_A_GAP, Variances, gap_variances, share

_FEWEST_DEGREES_OF_FREEDOM = 3


class RepeatedSplits:
    """Models are known by their position in the spread."""

    def __init__(self, spread: Spread, metric: Metric) -> None:
        self._spread, self._metric = spread, metric
        self.variances = Variances(spread, metric)
        self._step = self.variances.step

    def score(self, model: int) -> Bounds:
        spread, metric = self._spread, self._metric
        variance, *critical = (float(each[model]) for each in self._own)
        mean = float(spread.means[model])
        if not variance and not isinstance(metric, BuiltInMetric):
            # Without knowing the metric's steps, no variance is no evidence of certainty.
            return Bounds(mean)
        centres = {mean, float(spread.pooled_across_fits[model])}
        losses = [metric.sign * end for centre in centres for end in self._around(centre, variance, *critical)]
        through_groups = positive_loss(metric, spread.means)[model] * (spread.group_factor[model] - 1)
        worst = max(*losses, metric.sign * mean + through_groups) + spread.unseen_loss[model]
        low, high = sorted((metric.sign * min(losses), metric.sign * float(worst)))
        return Bounds(mean, low, high)

    def difference(self, a: int, b: int) -> Bounds:
        variance, freedom = self.variances.of_gaps
        return self.difference_with(a, b, variance[a, b], freedom[a, b])

    def difference_with(self, a: int, b: int, variance: float, freedom: float) -> Bounds:
        spread = self._spread
        gap, pooled = float(spread.means[a] - spread.means[b]), float(spread.pooled[a] - spread.pooled[b])
        reach = float(critical_t(freedom)) * math.sqrt(variance)
        low, high = min(gap, pooled) - reach * self._for_skew[b, a], max(gap, pooled) + reach * self._for_skew[a, b]
        if self._step:
            least, most = self._metric.traits.bounds
            low, high = max(low, float(least - most)), min(high, float(most - least))
        for worse, better in ((a, b), (b, a)):
            if self._sure_ratios[worse, better] > 1:
                sure = float((self._sure_ratios[worse, better] - 1) * self._ceilings[better])
                low, high = (max(low, sure), high) if gap > 0 else (low, min(high, -sure))
        return Bounds(gap, float(low), float(high), float(self._p_values((a, b), variance, freedom)))

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        spread, (variance, freedom) = self._spread, self.variances.of_gaps
        own = self.variances.for_ratio(a, b)
        critical = float(critical_t(freedom[a, b]) * self._for_skew_towards_zero[a, b])
        ends = [
            end
            for means in (spread.means, spread.pooled)
            if means[b] > 0
            for end in fieller(means[a], means[b], own, variance[a, b], critical)
        ]
        above, below = self._sure_ratios[a, b], self._sure_ratios[b, a]
        return float(max(min(ends), above if above > 1 else 0)), float(
            min(max(ends), 1 / below if below > 1 else np.inf)
        )

    @cached_property
    def p_values(self) -> Floats:
        return self._p_values(..., *self.variances.of_gaps)

    def adjusted(self, p_values: Floats) -> Floats:
        """For all pairs, in the order of the upper triangle: p-values corrected for their number."""
        covariance, each = self._spread.by_units, np.eye(len(self._spread.means))
        a, b = np.triu_indices(len(each), 1)
        variance = self.variances.of_gaps[0][a, b]
        # Unseen disagreements are a guard, not noise: a pair whose variance is mostly guard rarely has a large t.
        noise = share(variance - self.variances.unseen_disagreements[a, b], variance)
        scale = np.sqrt(share(noise, gap_variances(covariance)[a, b]))
        return max_t(p_values, covariance, (each[a] - each[b]) * scale[:, None])

    def drift(self, a: int, b: int) -> int:
        """1 if the gap is shown to rise over time, -1 if to fall, else 0: a t-test of its slowest wave."""
        spread = self._spread
        if not spread.is_in_time:
            return 0
        slowest, waves = spread.trend[a] - spread.trend[b], spread.unit_freedom
        # The variance has all the waves in it, and the allowance for losses that persist.
        variance, by_units = self.variances.of_gaps[0][a, b], gap_variances(spread.by_units)[a, b]
        of_the_others = variance * (waves - slowest**2 / by_units) / (waves - 1) if by_units > 0 else np.inf
        return int(np.sign(slowest)) if slowest**2 > critical_t(waves - 1) ** 2 * of_the_others else 0

    @property
    def covariance(self) -> Floats:
        """Of the means, with the allowance that suits gaps between them."""
        return self._spread.by_units * LEAST_FOR_A_GAP

    def _p_values(self, pairs: tuple[int, int] | EllipsisType, variance: Any, freedom: Any) -> Floats:
        least = self._smaller_gaps[pairs] / self._for_skew_towards_zero[pairs]
        with np.errstate(divide="ignore", invalid="ignore"):
            by_t = np.where(least > 0, 2 * stdtr(freedom, -least / np.sqrt(variance)), 1.0)
            sure = np.maximum(self._sure_ratios[pairs], self._sure_ratios.T[pairs])
            return np.minimum(by_t, np.where(sure > 1, 2 * TAIL / sure, 1))

    @cached_property
    def _for_skew(self) -> Floats:
        """How much further each gap's upper end reaches. A sample that lacks the long tail has too low a variance too.

        This is the first term of the Edgeworth expansion of a t statistic. The short side is left as it is.
        """
        z = critical_t(np.inf)
        return 1 + np.maximum(self._spread.skewness_of_gaps, 0) * (2 * z**2 + 1) / (6 * z) * (not self._step)

    @cached_property
    def _for_skew_towards_zero(self) -> Floats:
        return np.where(np.less.outer(self._spread.means, self._spread.means), self._for_skew, self._for_skew.T)

    @cached_property
    def _smaller_gaps(self) -> Floats:
        """Of the two estimates of each gap, the size of the one nearer to zero. 0 if they differ in sign."""
        gaps, pooled = (means[:, None] - means for means in (self._spread.means, self._spread.pooled))
        return np.where(gaps * pooled > 0, np.minimum(np.abs(gaps), np.abs(pooled)), 0)

    @cached_property
    def _ceilings(self) -> Floats:
        """The most that each expected loss may be. Infinite where no rival's loss is large enough for it to matter."""
        ceilings, losses = (
            np.full(len(self._spread.means), np.inf),
            positive_loss(self._metric, self._spread.means),
        )
        for model in np.flatnonzero((losses > 0) & (losses < losses.max() * TAIL)).tolist():
            ceilings[model] = positive_loss(self._metric, np.array(self.score(model)[1:3])).max()
        return ceilings

    @cached_property
    def _sure_ratios(self) -> Floats:
        """The least that each loss may be, over the most that each other may be.

        A model that explodes on one row has so large a variance that no t-test can call it worse. But by Markov's
        inequality, a positive loss comes out at 40 times its expectation in at most one data set in 40.
        """
        losses = np.minimum(*(positive_loss(self._metric, each) for each in (self._spread.means, self._spread.pooled)))
        return losses[:, None] * TAIL / self._ceilings

    def _around(self, centre: float, variance: float, critical: float, tail_critical: float) -> tuple[float, float]:
        if self._step:
            return self._around_a_rate(centre, variance, critical)
        reach, tail_reach = critical * math.sqrt(variance), tail_critical * math.sqrt(variance)
        if not isinstance(self._metric, BuiltInMetric):
            return centre - tail_reach, centre + tail_reach
        if self._metric.higher_is_better:
            best = self._metric.traits.bounds[1]
            least, most = logarithmic(best - centre, reach, tail_reach)
            return best - most, best - least
        return logarithmic(centre, reach, tail_reach)

    def _around_a_rate(self, centre: float, variance: float, critical: float) -> tuple[float, float]:
        traits = self._metric.traits
        least, span = traits.bounds[0], traits.bounds[1] - traits.bounds[0]
        rate, step = (centre - least) / span, self._step / span
        if not 1e-12 < rate < 1 - 1e-12:
            # With no mistake in sight, nothing shows that mistakes do not come a whole group at a time.
            step = max(step, 1 / (self._spread.unit_freedom + 1))
        low, high = wilson(rate, variance / span**2, step, critical)
        # A model that finds next to no row of the rare class shows no variance. Two such rows stand for it.
        one_row = self._step if traits.ranks else float(self.variances.true_positive_step(centre))
        high = max(high, wilson(rate, 0, max(step, 2 * one_row / span), critical)[1])
        low, high = least + span * low, least + span * high
        if least < 0 <= centre:
            # Above chance, an agreement such as kappa grows with the true positives, as F1 does.
            high = max(high, wilson(centre, variance, self._step, critical)[1])
        return low, high

    @cached_property
    def _own(self) -> tuple[Floats, Floats, Floats]:
        """Each mean's variance, its critical value, and the one towards large losses."""
        variance, freedom = self.variances.of_scores
        # A variance that rests on a few large losses is itself uncertain (Satterthwaite).
        tail_freedom = 1 / (1 / freedom + np.maximum(self._spread.kurtosis, 0) / 2)
        tail_freedom = np.minimum(freedom, np.maximum(tail_freedom, _FEWEST_DEGREES_OF_FREEDOM))
        return variance, critical_t(freedom), critical_t(tail_freedom)
