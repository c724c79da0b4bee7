"""Inference on a training procedure, from the predictions of many splits. docs/methods.md explains it."""

import math
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from careo.core.arrays import Bools, Floats
from careo.core.metrics import BuiltInMetric, Metric
from careo.inference.confidence import (
    TAIL,
    Bounds,
    critical_t,
    fieller,
    logarithmic,
    positive_loss,
    step_of,
    wilson,
)
from careo.inference.multiplicity import max_t
from careo.inference.repeated.spread import Spread

# A row also moves the mean as training data, which its own test losses do not show. Variances are multiplied by an
# allowance for that. These constants were chosen on the settling cells of the calibration study.
_FOR_A_STABLE_MODEL = 1.2
_FOR_INSTABILITY = 0.75
_FOR_A_RARE_CLASS = 0.5
_FOR_TIMIDITY = 1.8
_LEAST_FOR_A_GAP = 1.45
_MOST_INSTABILITY = 2.0
# Excess kurtosis of the square of a normal error: tails beyond this count as heavy.
_USUAL_KURTOSIS = 12
# Subtracting covariances leaves rounding noise of about this relative size.
_ROUNDING = 1e-14


class RepeatedSplits:
    """Models are known by their position in the spread."""

    def __init__(self, spread: Spread, metric: Metric) -> None:
        self._spread, self._metric = spread, metric
        self._step = step_of(metric, spread.n_rows, spread.rarest_share)

    def score(self, model: int) -> Bounds:
        variance, *critical = (float(each[model]) for each in self._own)
        mean, pooled = float(self._spread.means[model]), float(self._spread.pooled[model])
        if not variance and not isinstance(self._metric, BuiltInMetric):
            # Without knowing the metric's steps, no variance is no evidence of certainty.
            return Bounds(mean)
        ends = [end for centre in {mean, pooled} for end in self._around(centre, variance, *critical)]
        return Bounds(mean, min(ends), max(ends))

    def difference(self, a: int, b: int) -> Bounds:
        spread, (variance, freedom) = self._spread, self._gaps
        gap, pooled = float(spread.means[a] - spread.means[b]), float(spread.pooled[a] - spread.pooled[b])
        reach = float(critical_t(freedom[a, b])) * math.sqrt(variance[a, b])
        low, high = min(gap, pooled) - reach, max(gap, pooled) + reach
        if self._step:
            low, high = max(low, -1.0), min(high, 1.0)
        for worse, better in ((a, b), (b, a)):
            if self._sure_ratios[worse, better] > 1:
                sure = float((self._sure_ratios[worse, better] - 1) * self._ceilings[better])
                low, high = (max(low, sure), high) if gap > 0 else (low, min(high, -sure))
        return Bounds(gap, low, high, float(self.p_values[a, b]))

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        spread, (variance, freedom) = self._spread, self._gaps
        first, second = np.maximum(self._own[0] + self._step**2, self._hit(spread.means) ** 2)[[a, b]]
        critical = float(critical_t(freedom[a, b]))
        ends = [
            end
            for means in (spread.means, spread.pooled)
            if means[b] > 0
            for end in fieller(means[a], means[b], (first, second), variance[a, b], critical)
        ]
        above, below = self._sure_ratios[a, b], self._sure_ratios[b, a]
        return float(max(min(ends), above if above > 1 else 0)), float(
            min(max(ends), 1 / below if below > 1 else np.inf)
        )

    @cached_property
    def p_values(self) -> Floats:
        variance, freedom = self._gaps
        gaps, pooled = (means[:, None] - means for means in (self._spread.means, self._spread.pooled))
        least = np.where(gaps * pooled > 0, np.minimum(np.abs(gaps), np.abs(pooled)), 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_t = np.where(least > 0, 2 * stdtr(freedom, -least / np.sqrt(variance)), 1.0)
            sure = np.maximum(self._sure_ratios, self._sure_ratios.T)
            return np.minimum(by_t, np.where(sure > 1, 2 * TAIL / sure, 1))

    def adjusted(self, p_values: Floats) -> Floats:
        """For all pairs, in the order of the upper triangle: p-values corrected for their number."""
        covariance, each = self._spread.by_units, np.eye(len(self._spread.means))
        a, b = np.triu_indices(len(each), 1)
        variance = self._gaps[0][a, b]
        # The steps in a denominator are a guard, not noise: a pair that is mostly guard rarely has a large t.
        scale = np.sqrt(_share(_share(variance - 2 * self._step**2, variance), gap_variances(covariance)[a, b]))
        return max_t(p_values, covariance, (each[a] - each[b]) * scale[:, None])

    @property
    def covariance(self) -> Floats:
        """Of the means, with the allowance that suits gaps between them."""
        return self._spread.by_units * _LEAST_FOR_A_GAP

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
            # With no mistake in sight, nothing shows that mistakes do not come a whole group at a time.
            step = self._step if 1e-12 < centre < 1 - 1e-12 else max(self._step, 1 / (self._spread.unit_freedom + 1))
            low, high = wilson(centre, variance, step, critical)
            return low, max(high, wilson(centre, 0, max(step, float(self._hit(centre))), critical)[1])
        reach, tail_reach = critical * math.sqrt(variance), tail_critical * math.sqrt(variance)
        if not isinstance(self._metric, BuiltInMetric):
            return centre - tail_reach, centre + tail_reach
        if self._metric.higher_is_better:
            best = self._metric.traits.bounds[1]
            least, most = logarithmic(best - centre, reach, tail_reach)
            return best - most, best - least
        return logarithmic(centre, reach, tail_reach)

    @cached_property
    def _for_training(self) -> Floats:
        return _FOR_A_STABLE_MODEL + _FOR_INSTABILITY * np.minimum(self._spread.instability, _MOST_INSTABILITY)

    @cached_property
    def _for_class_mix(self) -> Floats:
        """The training set's class mix moves a classifier's threshold, which stratified splits never show.

        That matters most where the threshold lies deep inside the rare class.
        """
        return 1 + self._rarity * (_FOR_A_RARE_CLASS + _FOR_TIMIDITY * self._spread.timidity)

    @property
    def _rarity(self) -> float:
        return max(1 - self._spread.rarest_share, 0) if self._metric.traits.feels_class_mix else 0

    def _hit(self, score: Floats | float) -> Floats:
        """How far one more hit on the rare class lifts a score. A model with next to none shows no variance."""
        return np.square(2 - score) * self._step * (1 + self._rarity) * self._metric.traits.feels_class_mix

    @cached_property
    def _own(self) -> tuple[Floats, Floats, Floats]:
        """Each mean's variance, its critical value, and the one towards large losses."""
        spread = self._spread
        by_units = spread.by_units.diagonal() * self._for_training * self._for_class_mix
        variance, freedom = self._combined(by_units, spread.by_splits.diagonal(), spread.by_splits_alone > 0)
        # A variance that rests on a few large losses is itself uncertain (Satterthwaite), and heavy tails promise more.
        doubt = np.maximum(spread.kurtosis, 0) / 2 + np.maximum(
            spread.kurtosis - _USUAL_KURTOSIS / spread.unit_freedom, 0
        )
        tail_freedom = np.minimum(freedom, 1 / np.minimum(1 / freedom + doubt, 1 / 3))
        return variance, critical_t(freedom), critical_t(tail_freedom)

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        """Each gap's variance and degrees of freedom."""
        spread = self._spread
        by_splits_alone = np.logical_or.outer(spread.by_splits_alone, spread.by_splits_alone)
        own, gaps_by_splits = spread.by_units.diagonal(), gap_variances(spread.by_splits)
        gaps = np.where(by_splits_alone, gaps_by_splits, gap_variances(spread.by_units))
        both = own[:, None] + own
        training, class_mix = (
            _share((own * each)[:, None] + own * each, both) for each in (self._for_training, self._for_class_mix)
        )
        # As far as two models err on the same rows, what they owe to their training rows cancels too.
        allowance = np.maximum(1 + (training - 1) * np.minimum(_share(gaps, both), 1), _LEAST_FOR_A_GAP) * class_mix
        # Two steps stand for the disagreements that so few rows happened to miss.
        by_units = gaps * allowance + 2 * self._step**2
        one_hit = self._hit(np.maximum.outer(spread.means, spread.means))
        return self._combined(np.maximum(by_units, one_hit**2), gaps_by_splits, by_splits_alone)

    def _combined(self, by_units: Floats, by_splits: Floats, by_splits_alone: Bools) -> tuple[Floats, Floats]:
        """Splits can vary by more than the units explain, as with groups that nobody declared. That excess counts."""
        splits = self._spread.split_freedom
        units = np.where(by_splits_alone, splits, self._spread.unit_freedom)
        variance = np.maximum(by_units, by_splits)
        excess = _share(variance - by_units, variance)
        return variance, np.minimum(1 / ((1 - excess) ** 2 / units + excess**2 / splits), units)


def gap_variances(covariance: Floats) -> Floats:
    """The variance of each model's mean minus each other's."""
    both = covariance.diagonal()[:, None] + covariance.diagonal()
    return np.maximum(both - 2 * covariance, _ROUNDING * both)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.maximum(part, 0) / np.where(whole > 0, whole, 1)
