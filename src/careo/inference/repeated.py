"""Inference on a training procedure, from the predictions of many splits. docs/methods.md derives it."""

import math
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from careo.core.arrays import Floats
from careo.core.metrics import BuiltInMetric, Metric
from careo.inference import shapes
from careo.inference.fixed_test import Bounds
from careo.inference.multiplicity import max_t
from careo.inference.spread import Spread

# A row also moves the mean as training data, which its own test losses do not show. Variances are multiplied by
# base + slope × instability. The constants were chosen on the calibration study's settling cells.
_FOR_A_SCORE = (1.2, 0.75)
_FOR_A_GAP = (1.35, 0.35)
_MOST_INSTABILITY = 2.0
# That of one nearest neighbour, assumed where the splits cannot measure it.
_UNKNOWN_INSTABILITY = 1.2
# The training set's class mix moves a classifier's threshold. Metrics that weigh a rare class feel that most.
_FOR_A_RARE_CLASS = 0.8
# Excess kurtosis of the square of a normal error: tails beyond this count as heavy.
_USUAL_KURTOSIS = 12
_TAIL = 1.0
_GAPRARE = 0.5
# Subtracting covariances leaves rounding noise of about this relative size.
_ROUNDING = 1e-14


class RepeatedSplits:
    """Models are known by their position in the spread."""

    def __init__(self, spread: Spread, metric: Metric) -> None:
        self.spread, self._metric = spread, metric
        self._step = shapes.step_of(metric, spread.n_rows, spread.rarest_share)

    def score(self, model: int) -> Bounds:
        spread = self.spread
        variance, critical = (float(each[model]) for each in self._own)
        mean = float(spread.means[model])
        ends = [self._around(centre, variance, critical) for centre in {mean, float(spread.pooled[model])}]
        return Bounds(mean, min(low for low, _ in ends), max(high for _, high in ends))

    def difference(self, a: int, b: int) -> Bounds:
        spread, (variance, freedom) = self.spread, self._gaps
        gap, pooled = float(spread.means[a] - spread.means[b]), float(spread.pooled[a] - spread.pooled[b])
        reach = float(stdtrit(freedom[a, b], 0.975)) * math.sqrt(variance[a, b])
        low, high = min(gap, pooled) - reach, max(gap, pooled) + reach
        if self._step:
            low, high = max(low, -1.0), min(high, 1.0)
        return Bounds(gap, low, high, float(self.p_values[a, b]))

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        spread, (variance, freedom) = self.spread, self._gaps
        own = self._own[0][[a, b]] + self._step**2
        critical = float(stdtrit(freedom[a, b], 0.975))
        ends = [
            shapes.fieller(means[a], means[b], (own[0], own[1]), variance[a, b], critical)
            for means in (spread.means, spread.pooled)
            if means[b] > 0
        ]
        return float(min(low for low, _ in ends)), float(max(high for _, high in ends))

    @cached_property
    def p_values(self) -> Floats:
        variance, freedom = self._gaps
        gaps, pooled = (means[:, None] - means for means in (self.spread.means, self.spread.pooled))
        least = np.where(gaps * pooled > 0, np.minimum(np.abs(gaps), np.abs(pooled)), 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(least > 0, 2 * stdtr(freedom, -least / np.sqrt(variance)), 1.0)

    @property
    def covariance(self) -> Floats:
        """Of the means, with the allowance that suits gaps between them."""
        return self.spread.by_units * float(np.median(self._allowance(_FOR_A_GAP)))

    def adjusted(self, p_values: Floats) -> Floats:
        """For all pairs, in the order of the upper triangle: p-values corrected for their number."""
        count = len(self.spread.means)
        (a, b), (variance, _) = np.triu_indices(count, 1), self._gaps
        noise = np.maximum(variance - 2 * self._step**2, 0)[a, b] / np.maximum(variance[a, b], np.finfo(float).tiny)
        scale = np.sqrt(noise / np.maximum(gap_variances(self.spread.by_units)[a, b], np.finfo(float).tiny))
        return max_t(p_values, self.spread.by_units, (np.eye(count)[a] - np.eye(count)[b]) * scale[:, None])

    @cached_property
    def _gap_allowance(self) -> Floats:
        """The steadier model's: what the other owes to its training rows is diluted in their gap."""
        return np.minimum.outer(*[self._allowance(_FOR_A_GAP)] * 2)

    def _allowance(self, constants: tuple[float, float]) -> Floats:
        (base, slope), spread = constants, self.spread
        instability = np.minimum(np.nan_to_num(spread.instability, nan=_UNKNOWN_INSTABILITY), _MOST_INSTABILITY)
        rarity = max(1 - spread.rarest_share, 0) if shapes.feels_class_mix(self._metric) else 0
        return (base + slope * instability) * (
            1 + _FOR_A_RARE_CLASS * rarity * (_GAPRARE if constants is _FOR_A_GAP else 1)
        )

    def _around(self, centre: float, variance: float, critical: float) -> tuple[float, float]:
        reach = critical * math.sqrt(variance)
        if self._step:
            # With no mistake in sight, nothing shows that mistakes do not come a whole group at a time.
            step = self._step if 1e-12 < centre < 1 - 1e-12 else max(self._step, 1 / (self.spread.unit_freedom + 1))
            return shapes.wilson(centre, variance, step, critical)
        if not isinstance(self._metric, BuiltInMetric):
            return centre - reach, centre + reach
        if self._metric.name == "r2":
            least, most = shapes.logarithmic(1 - centre, reach)
            return 1 - most, 1 - least
        return shapes.logarithmic(centre, reach)

    @cached_property
    def _own(self) -> tuple[Floats, Floats]:
        """Each mean's variance and critical value."""
        spread = self.spread
        freedom: Floats | float = spread.unit_freedom
        if not self._step:
            # A variance that rests on a few large losses is itself uncertain (Satterthwaite).
            heavy = np.maximum(spread.kurtosis - _USUAL_KURTOSIS / spread.unit_freedom, 0)
            doubt = np.minimum(np.maximum(spread.kurtosis, 0) / 2 + _TAIL * heavy, 1 / 3)
            freedom = 1 / (1 / spread.unit_freedom + doubt)
        variance, freedom = self._combined(
            spread.by_units.diagonal() * self._allowance(_FOR_A_SCORE), freedom, spread.by_splits.diagonal()
        )
        return variance, stdtrit(freedom, 0.975)

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        """Each gap's variance and degrees of freedom."""
        spread = self.spread
        # Two steps stand for the disagreements that so few rows happened to miss.
        by_units = gap_variances(spread.by_units) * self._gap_allowance + 2 * self._step**2
        return self._combined(by_units, spread.unit_freedom, gap_variances(spread.by_splits))

    def _combined(self, by_units: Floats, freedom: Floats | float, by_splits: Floats) -> tuple[Floats, Floats]:
        """Splits can vary by more than the units explain, as with groups that nobody declared. That excess counts."""
        excess = np.maximum(by_splits - by_units, 0)
        variance = by_units + excess
        share = excess / np.where(variance > 0, variance, 1)
        doubt = (1 - share) ** 2 / freedom + share**2 / self.spread.split_freedom
        return variance, np.minimum(1 / doubt, np.maximum(freedom, self.spread.split_freedom * share))


def gap_variances(covariance: Floats) -> Floats:
    """The variance of each model's mean minus each other's."""
    both = covariance.diagonal()[:, None] + covariance.diagonal()
    return np.maximum(both - 2 * covariance, _ROUNDING * both)
