"""One interface for what a run shows about its models, and a class for each method behind it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from careo.core.arrays import Bools, Floats
from careo.core.metrics import Metric
from careo.inference.confidence import ALPHA, Bounds, critical_t, fieller, is_rounding, t_bounds
from careo.inference.fixed.intervals import FixedTest
from careo.inference.like_splits import has_score
from careo.inference.multiplicity import holm
from careo.inference.published.corrected_t import corrected_error
from careo.inference.repeated.intervals import RepeatedSplits
from careo.inference.repeated.spread import Spread, spread_of
from careo.inference.repeated.variances import gap_variances
from careo.inference.units import Dependence
from careo.store.run import RecordedMetric, Run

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

    def drift(self, a: int, b: int) -> int:
        """1 if `a` minus `b` is shown to rise over time, -1 if to fall, else 0."""
        return 0

    def of_pair(self, a: int, b: int) -> tuple["Evidence", int, int]:
        """The evidence on all the splits that these two completed, and their positions in it."""
        return self, a, b

    @property
    def on_common_splits(self) -> "Evidence":
        """For readings that set all the models side by side, split by split."""
        return self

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
        if kept := _kept_spread(self):
            order, self.spread = kept
            self.scores = self.scores[:, [self.names.index(name) for name in order]]
            self.names, self.means = order, self.spread.means
        else:
            self.spread = spread_of(run, metric, self.names, dependence)
        self.intervals = RepeatedSplits(replace(self.spread, means=self.means), metric)
        if 2 < len(names) <= _MOST_MODELS_FOR_MAX_T and np.isfinite(self.spread.by_units).all():
            self.correction = "max_t"

    def score(self, model: int) -> Bounds:
        return self.intervals.score(model)

    def difference(self, a: int, b: int) -> Bounds:
        return self.intervals.difference(a, b)

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        return self.intervals.ratio(a, b)

    def drift(self, a: int, b: int) -> int:
        return self.intervals.drift(a, b)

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
        return fieller(self.means[a], self.means[b], (own, other), gap, critical_t(len(first) - 1))

    @property
    def covariance(self) -> Floats:
        factor = 1 / len(self.scores) + self.run.plan.test_to_train_ratio
        return np.atleast_2d(np.cov(self.scores, rowvar=False)) * factor

    @property
    def _sign_test(self) -> float:
        return max(2.0 ** (1 - len(self.scores)), float(np.finfo(float).tiny))

    def _bounds(self, values: Floats) -> Bounds:
        return t_bounds(float(values.mean()), corrected_error(values, self.run.plan), len(values) - 1)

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


class UnevenSplits(Evidence):
    """Some models failed on some splits. Each keeps its own, and a pair is judged on all that both completed.

    Else a third model that fails on the hard splits would take them away from the other two.
    """

    def __init__(self, run: Run, metric: Metric, names: Sequence[str], weigh: Callable[[list[str]], Evidence]) -> None:
        super().__init__(run, metric, names)
        self._weigh, self._known = weigh, dict[frozenset[str], Evidence]()
        scored = has_score(run, metric)
        self._splits = {name: scored[:, run.index(name)] for name in names}

        # Means over other splits cannot be compared, so the order comes from each model's gap to one reference.
        reference = max(self.names, key=lambda name: self._splits[name].sum())
        gaps = {name: self._gap(name, reference) for name in self.names}
        order = sorted(range(len(names)), key=lambda i: metric.sign * float(f"{gaps[self.names[i]]:.12g}"))
        self.names = [self.names[i] for i in order]
        self.scores = np.where(
            np.column_stack([self._splits[name] for name in self.names]), self.scores[:, order], np.nan
        )
        self.means = np.array([self._mean(name, [name]) for name in self.names])
        self.method, self.reason = self.on_splits_of([reference]).method, self.on_splits_of([reference]).reason

    def of_all_pairs(self) -> list[Evidence]:
        for names in (*combinations(self.names, 2), self.names):
            self.on_splits_of(names)
        return list(self._known.values())

    def of_pair(self, a: int, b: int) -> tuple[Evidence, int, int]:
        first, second = self.names[a], self.names[b]
        found = self.on_splits_of([first, second])
        return found, found.names.index(first), found.names.index(second)

    @property
    def on_common_splits(self) -> Evidence:
        return self.on_splits_of(self.names)

    def score(self, model: int) -> Bounds:
        found, position, _ = self.of_pair(model, model)
        return found.score(position)

    def difference(self, a: int, b: int) -> Bounds:
        found, a, b = self.of_pair(a, b)
        return found.difference(a, b)

    def ratio(self, a: int, b: int) -> tuple[float, float]:
        found, a, b = self.of_pair(a, b)
        return found.ratio(a, b)

    def identical(self, a: int, b: int) -> bool:
        found, a, b = self.of_pair(a, b)
        return found.identical(a, b)

    @property
    def covariance(self) -> Floats | None:
        common = self.on_common_splits
        order = [common.names.index(name) for name in self.names]
        return None if common.covariance is None else common.covariance[np.ix_(order, order)]

    @cached_property
    def best(self) -> Bools:
        best = np.ones(len(self.names), dtype=bool)
        for a, b in np.argwhere(self.adjusted < ALPHA).tolist():
            best[a] &= self.metric.sign * self.difference(a, b).estimate < 0
        return best

    def _p_value(self, a: int, b: int) -> float:
        return np.nan if self.identical(a, b) else super()._p_value(a, b)

    def on_splits_of(self, names: Sequence[str]) -> Evidence:
        """Every model that has just the splits which these share comes along, so that one weighing serves them all."""
        shared = np.logical_and.reduce([self._splits[name] for name in names])
        members = frozenset([*names, *(name for name, own in self._splits.items() if np.array_equal(own, shared))])
        if members not in self._known:
            self._known[members] = self._weigh(sorted(members))
        return self._known[members]

    def _mean(self, name: str, shared_with: list[str]) -> float:
        found = self.on_splits_of(shared_with)
        return float(found.means[found.names.index(name)])

    def _gap(self, name: str, other: str) -> float:
        return self._mean(name, [name, other]) - self._mean(other, [name, other])


def _kept_spread(found: Evidence) -> tuple[list[str], Spread] | None:
    """A stored run lacks the function of a user's metric. It has what that showed, with the models' order."""
    stored = found.run.store.attached("spreads") if isinstance(found.metric, RecordedMetric) else None
    first = (stored or {}).get(found.metric.name)
    for kept in [first, *first.get("others", ())] if first else ():
        if set(kept["names"]) == set(found.names) and kept.get("splits", len(found.scores)) == len(found.scores):
            return kept["names"], Spread.from_stored(kept["spread"])
    return None
