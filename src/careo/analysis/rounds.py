"""Rounds of an analysis on real data: each holds some rows out, and may fit several times on the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from careo.analysis.estimate import Estimate
from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.core.splits import SplitPlan
from careo.core.target import Target
from careo.planning.plans import make_plan
from careo.planning.random_splits import count_units, shuffled_folds

_FOLDS = 10
_STRETCHES_OF_TIME = 20
# Losses are skewed, so a sample with a low mean tends to have a low spread too. See benchmarks/analysis_errors.py.
_ALLOWANCE = 1.1


def make_rounds(cv: Any, data: Dataset, at_least: int, seed: int, gap: int | None) -> SplitPlan:
    """Repeated 10-fold; else the splits that `compare` would use, gone through as often as needed."""
    folds = min(_FOLDS, count_units(data.target))
    if cv is None and gap is None and data.target.time is None and folds > 1:
        rng = np.random.default_rng(seed)
        repeats = range(-(-at_least // folds))
        return SplitPlan(tuple(split for _ in repeats for split in shuffled_folds(data.target, folds, rng)), "k-fold")
    plan = make_plan(cv, data, seed=seed, gap=gap)
    return SplitPlan(plan.splits * -(-at_least // len(plan)), plan.kind)


def first_round(rounds: SplitPlan) -> SplitPlan:
    """The splits up to where they begin again."""
    if rounds.repeats is not None:
        return rounds.take(np.flatnonzero(rounds.repeats == 0))
    return rounds.take(range(len(set(rounds.splits))))


def independent_units(target: Target) -> Ints:
    """For each row, the code of what may be taken as one independent draw: its group, stretch of time, or itself."""
    if target.groups is not None:
        return target.groups
    if target.time is not None:
        return target.time.astype(np.int64) * _STRETCHES_OF_TIME // (int(target.time.max()) + 1)
    return np.arange(target.n_rows)


@dataclass(frozen=True, eq=False)
class Tally:
    """Turns a value for each test row of each round into a mean with its standard error."""

    target: Target
    rounds: SplitPlan
    kept: Bools
    """The rounds that count."""

    def mean(self, values: Floats) -> Estimate:
        """`values` is aligned with `rounds.test_rows`. Chance enters through the rows drawn and the rounds made."""
        values = np.where(self._shares > 0, values, 0)
        mean = np.vecdot(values, self._shares)
        rows, times = self.rounds.test_rows, self._times_tested
        by_unit = _by_unit(self._units, rows, self._shares * (values - mean))
        # What a round adds shows against the same rows in other rounds, where there are any.
        usual = np.where(times > 1, (np.bincount(rows, values)[rows] - values) / np.maximum(times - 1, 1), mean)
        of_round = self._shares * (values - usual) * np.sqrt(np.where(times > 1, 1 - 1 / np.maximum(times, 1), 1))
        # A round of one row that no other round tests is wholly counted with that row.
        of_round[(times == 1) & np.repeat(self.rounds.test_sizes == 1, self.rounds.test_sizes)] = 0
        return Estimate(mean, np.concatenate([by_unit, np.add.reduceat(of_round, self.rounds.offsets[:-1])]))

    def with_training(self, estimate: Estimate, loss: Estimate, variance: Floats) -> Estimate:
        """Adds the rows' influence as training data, which their values as test rows do not show.

        A model's variance comes from noise in its training rows, so a row moves it in the proportion in which it
        moves the loss as a test row.
        """
        of_units = np.arange(len(loss.deviations)) < len(loss.deviations) - len(self.rounds)
        share = np.clip(variance / loss.value, 0, 1) if loss.value > 0 else 0
        return Estimate(estimate.value, estimate.deviations + share * loss.deviations * of_units)

    def as_loss(self, loss: Estimate, train: float) -> Estimate:
        """The same for a test loss, given the training loss: about half of the gap between them is variance."""
        return self.with_training(loss, loss, (loss.value - train) / 2)

    def mean_of_all_rows(self, values: Floats) -> Estimate:
        """For one value a row, which no round affects. It can be paired with `mean`."""
        shares = _weights(self.target) / _weights(self.target).sum()
        mean = np.vecdot(values, shares)
        by_unit = _by_unit(self._units, np.arange(len(values)), shares * (values - mean))
        return Estimate(mean, np.concatenate([by_unit, np.zeros(len(self.rounds))]))

    @cached_property
    def unknown(self) -> Estimate:
        return Estimate(np.array(np.nan), np.full(self._units.max() + 1 + len(self.rounds), np.nan))

    @cached_property
    def _units(self) -> Ints:
        return independent_units(self.target)

    @cached_property
    def _times_tested(self) -> Array:
        return np.bincount(self.rounds.test_rows, self._shares > 0)[self.rounds.test_rows]

    @cached_property
    def _shares(self) -> Floats:
        weights = _weights(self.target)[self.rounds.test_rows] * np.repeat(self.kept, self.rounds.test_sizes)
        return weights / weights.sum()


def _weights(target: Target) -> Floats:
    return np.ones(target.n_rows) if target.weights is None else target.weights


def _by_unit(units: Ints, rows: Ints, pull: Floats) -> Floats:
    seen = np.count_nonzero(np.bincount(units[rows]))
    widening = _ALLOWANCE * np.sqrt(seen / (seen - 1)) if seen > 1 else np.nan
    return np.bincount(units[rows], pull, minlength=units.max() + 1) * widening
