"""One interface for what a run shows about its models, and a class for each method behind it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import stdtr, stdtrit

from careo.core.arrays import Bools, Floats
from careo.core.metrics import BuiltInMetric, Metric
from careo.inference.corrected_t import corrected_error, t_bounds
from careo.inference.dependence import Dependence
from careo.inference.fixed_test import Bounds, FixedTest
from careo.inference.multiplicity import holm
from careo.inference.repeated import RepeatedSplits, gap_variances
from careo.inference.shapes import fieller, is_rounding
from careo.inference.spread import Spread, spread_of
from careo.store.run import Run

ALPHA = 0.05
# Two routes to the same model agree to about this many digits.
_SAME = 1e-9
_MOST_MODELS_FOR_MAX_T = 30


class Evidence(ABC):
    """Some models on splits that they share. Arrays are in the order of `names`, which is best first."""

    method: str
    """`rows`, `groups`, `time`, `groups_and_time`, `corrected_t` or `fixed_test`."""
    reason = ""
    """Why there are no intervals: `cuts_groups`, `trains_on_future`, `too_few` or `no_variance`."""
    correction = "holm"
    """For the number of pairs: `holm` or `max_t`."""

    def __init__(self, run: Run, metric: Metric, names: Sequence[str]) -> None:
        self.run, self.metric = run, metric
        scores = run.scores(metric)[:, [run.index(name) for name in names]]
        means = scores.mean(axis=0) if np.isfinite(scores).all() else np.nanmean(scores, axis=0)
        # Rounded, so that equal means are ordered by name and not by the order in which they were summed.
        order = sorted(range(len(names)), key=lambda i: (metric.sign * float(f"{means[i]:.12g}"), names[i]))
        self.names, self.scores, self.means = [names[i] for i in order], scores[:, order], means[order]

    @abstractmethod
    def score(self, model: int) -> Bounds: ...

    @abstractmethod
    def difference(self, a: int, b: int) -> Bounds: ...

    @abstractmethod
    def ratio(self, a: int, b: int) -> tuple[float, float]:
        """The ends of the interval, for means above zero."""

    def identical(self, a: int, b: int) -> bool:
        if a == b or (self.perfect[a] and self.perfect[b]):
            return True
        return math.isclose(self.means[a], self.means[b], rel_tol=_SAME) and self._alike(a, b)

    @cached_property
    def perfect(self) -> Bools:
        """The models whose error on numbers is only rounding."""
        if not self.run.has_predictions:
            return np.zeros(len(self.names), dtype=bool)
        return is_rounding(self.metric, self.means, self.run.target.y)

    @property
    def covariance(self) -> Floats | None:
        """Of the means over fresh data sets, where it is known."""
        return None

    @cached_property
    def adjusted(self) -> Floats:
        """Models by models: p-values corrected for the number of pairs. Identical models are no test."""
        upper = np.triu_indices(len(self.names), 1)
        adjusted = np.full((len(self.names),) * 2, np.nan)
        p_values = self._p_values()[upper]
        tied = np.abs(self.means[:, None] - self.means) <= _SAME * np.abs(self.means)
        for tie in np.flatnonzero((tied | np.outer(self.perfect, self.perfect))[upper]):
            if self.identical(upper[0][tie], upper[1][tie]):
                p_values[tie] = np.nan
        adjusted[upper] = adjusted[upper[::-1]] = self._adjust(p_values)
        return adjusted

    @cached_property
    def best(self) -> Bools:
        """The models that no other is shown to beat."""
        return np.triu(self.adjusted < ALPHA).sum(axis=0) == 0

    def _p_values(self) -> Floats:
        p_values = np.full((len(self.names),) * 2, np.nan)
        for a, b in combinations(range(len(self.names)), 2):
            p_values[a, b] = self._p_value(a, b)
        return p_values

    def _adjust(self, p_values: Floats) -> Floats:
        return holm(p_values)

    def _p_value(self, a: int, b: int) -> float:
        return self.difference(a, b).p_value

    def _alike(self, a: int, b: int) -> bool:
        return bool(np.all(np.abs(self.scores[:, a] - self.scores[:, b]) <= _SAME * np.abs(self.scores[:, a])))


class Withheld(Evidence):
    """Means without intervals."""

    def __init__(self, run: Run, metric: Metric, names: Sequence[str], method: str, reason: str) -> None:
        super().__init__(run, metric, names)
        self.method, self.reason = method, reason

    def score(self, model: int) -> Bounds:
        return Bounds(float(self.means[model]))

    def difference(self, a: int, b: int) -> Bounds:
        return Bounds(float(self.means[a] - self.means[b]))

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        return np.nan, np.nan


class FromPredictions(Evidence):
    """The default for more than one test set."""

    def __init__(self, run: Run, metric: Metric, names: Sequence[str], dependence: Dependence) -> None:
        super().__init__(run, metric, names)
        self.method = dependence.kind
        self.spread = _kept_spread(self) or spread_of(run, metric, self.names, dependence)
        self.intervals = RepeatedSplits(replace(self.spread, means=self.means), metric)
        if 2 < len(names) <= _MOST_MODELS_FOR_MAX_T and np.isfinite(self.spread.by_units).all():
            self.correction = "max_t"

    def score(self, model: int) -> Bounds:
        return self.intervals.score(model)

    def difference(self, a: int, b: int) -> Bounds:
        return self.intervals.difference(a, b)

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        return self.intervals.ratio(a, b)

    def _alike(self, a: int, b: int) -> bool:
        (first, shared), (_, second) = self.spread.by_units[np.ix_([a, b], [a, b])]
        return super()._alike(a, b) and bool(first + second - 2 * shared <= _SAME * (first + second))

    @property
    def covariance(self) -> Floats:
        return self.intervals.covariance

    def _p_values(self) -> Floats:
        return self.intervals.p_values

    def _adjust(self, p_values: Floats) -> Floats:
        return self.intervals.adjusted(p_values) if self.correction == "max_t" else holm(p_values)


class FromScores(Evidence):
    """The textbook corrected t: all that scores without predictions allow."""

    method = "corrected_t"

    def score(self, model: int) -> Bounds:
        return self._bounds(self.scores[:, model])

    def difference(self, a: int, b: int) -> Bounds:
        gaps = self.scores[:, a] - self.scores[:, b]
        if self.identical(a, b):
            return Bounds(0.0, 0.0, 0.0, 1.0)
        bounds = self._bounds(gaps)
        if np.ptp(gaps) > _SAME * abs(bounds.estimate):
            return bounds
        # A constant gap has no variance to divide by: all that it shows is the same sign on every split.
        p_value = self._sign_test
        return bounds._replace(p_value=p_value) if p_value < ALPHA else Bounds(bounds.estimate, p_value=p_value)

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        first, second = self.scores[:, a], self.scores[:, b]
        own, other, gap = (corrected_error(each, self.run.plan) ** 2 for each in (first, second, first - second))
        return fieller(self.means[a], self.means[b], (own, other), gap, stdtrit(len(first) - 1, 0.975))

    @property
    def covariance(self) -> Floats:
        factor = 1 / len(self.scores) + self.run.plan.test_to_train_ratio
        return np.atleast_2d(np.cov(self.scores, rowvar=False)) * factor

    @property
    def _sign_test(self) -> float:
        return max(2.0 ** (1 - len(self.scores)), float(np.finfo(float).tiny))

    def _bounds(self, values: Floats) -> Bounds:
        return t_bounds(values.mean(), corrected_error(values, self.run.plan), len(values) - 1)

    def _p_values(self) -> Floats:
        gaps, errors = np.abs(self.means[:, None] - self.means), np.sqrt(gap_variances(self.covariance))
        with np.errstate(divide="ignore", invalid="ignore"):
            p_values = 2 * stdtr(len(self.scores) - 1, -gaps / errors)
        for a, b in np.argwhere(np.triu(errors <= 1e-5 * gaps, 1)):
            p_values[a, b] = self.difference(a, b).p_value
        return p_values


class OnFixedTest(Evidence):
    """One test set. Each model is the mean of its own training seeds, however many it has."""

    method = "fixed_test"

    def __init__(self, run: Run, metric: Metric, names: Sequence[str]) -> None:
        super().__init__(run, metric, names)
        self.fixed = FixedTest(run, metric)
        self.reason = "too_few" if self.fixed.n_units < 2 else ""

    def score(self, model: int) -> Bounds:
        return self.fixed.score(self.names[model])

    def difference(self, a: int, b: int) -> Bounds:
        return self.fixed.difference(self.names[a], self.names[b])

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        bounds = self.fixed.ratio(self.names[a], self.names[b])
        if bounds is None:
            return np.nan, np.nan
        # The test of the gap can be sharper than that of the log ratio. The ratio is 1 + gap / b, so it gains too.
        gap, ceiling = self.difference(a, b), self.score(b).high
        low = max(bounds.low, 1 + gap.low / ceiling) if gap.low > 0 else bounds.low
        return low, min(bounds.high, 1 + gap.high / ceiling) if gap.high < 0 else bounds.high

    def _alike(self, a: int, b: int) -> bool:
        return self.fixed.identical(self.names[a], self.names[b])

    def _p_value(self, a: int, b: int) -> float:
        return self.fixed.p_value(self.names[b], self.names[a])

    @property
    def covariance(self) -> Floats | None:
        return None if self.reason else self.fixed.covariance(self.names)


def _kept_spread(found: Evidence) -> Spread | None:
    if isinstance(found.metric, BuiltInMetric):
        return None
    kept = (found.run.store.attached("spreads") or {}).get(found.metric.name)
    if kept is None or kept["names"] != found.names or kept["spread"]["means"] != found.means.tolist():
        return None
    return Spread(*(np.array(kept["spread"][field.name], dtype=float)[()] for field in fields(Spread)))  # type: ignore[arg-type]
