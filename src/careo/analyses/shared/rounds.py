"""Rounds of an analysis on real data: each holds some rows out, and may fit several times on the others."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from careo.analyses.shared.estimate import Estimate
from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.data.plans.choose import make_plan
from careo.data.plans.random_splits import count_units, shuffled_folds
from careo.inference.units import independent_units

_FOLDS = 10
# Losses are skewed, so a sample with a low mean tends to have a low spread too. See benchmarks/analysis_errors.py.
_ALLOWANCE = 1.1

# A part that expects fewer rows than this of some class is too likely to have none.
_FEWEST_OF_A_CLASS = 8


def make_rounds(cv: Any, data: Dataset, at_least: int, seed: int, gap: int | None) -> SplitPlan:
    """Repeated 10-fold; else the splits that `compare` would use, gone through as often as needed."""
    folds = min(_FOLDS, count_units(data.target))
    if cv is None and gap is None and data.target.time is None and folds > 1:
        rng = np.random.default_rng(seed)
        repeats = range(math.ceil(at_least / folds))
        return SplitPlan(tuple(split for _ in repeats for split in shuffled_folds(data.target, folds, rng)), "k-fold")
    plan = make_plan(cv, data, seed=seed, gap=gap)
    n_passes = math.ceil(at_least / len(plan))
    return SplitPlan(plan.splits * n_passes, plan.kind)


def first_round(rounds: SplitPlan) -> SplitPlan:
    """The splits up to where they begin again."""
    if rounds.repeats is not None:
        return rounds.take(np.flatnonzero(rounds.repeats == 0))
    return rounds.take(range(len(set(rounds.splits))))


@dataclass(frozen=True, eq=False)
class RoundAverager:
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
        is_retested = times > 1
        sum_in_other_rounds = np.bincount(rows, values)[rows] - values
        usual = np.where(is_retested, sum_in_other_rounds / np.maximum(times - 1, 1), mean)
        # That mean of other rounds is noisy too, which this takes out.
        shrinkage = np.sqrt(np.where(is_retested, 1 - 1 / np.maximum(times, 1), 1))
        deviations = self._shares * (values - usual) * shrinkage
        # A round of one row that no other round tests is wholly counted with that row.
        is_alone_in_round = np.repeat(self.rounds.test_sizes == 1, self.rounds.test_sizes)
        deviations[is_alone_in_round & (times == 1)] = 0
        by_round = np.add.reduceat(deviations, self.rounds.offsets[:-1])
        return Estimate(mean, np.concatenate([by_unit, by_round]))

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


@dataclass(frozen=True, eq=False)
class Partitioner:
    """Cuts each round's training rows into parts that share no row. Sizes count units: groups, else rows."""

    target: Target
    rounds: SplitPlan
    seed: int

    @property
    def noun(self) -> str:
        return "rows" if self.target.groups is None else "groups"

    @property
    def rows_in_a_unit(self) -> float:
        return self.target.n_rows / count_units(self.target)

    @cached_property
    def largest(self) -> int:
        """The most that every round can train on."""
        return min(len(self._units_of(split)) for split in self.rounds.splits)

    def size_for(self, n_rows: int) -> int:
        return max(1, round(n_rows / self.rows_in_a_unit))

    def keeps_class_mix(self, size: int) -> bool:
        """The class mix varies between real samples, so it is held fixed only where a class could go missing."""
        if self.target.classes is None or self.target.groups is not None:
            return False
        return bool(np.bincount(self.target.y).min() * size < _FEWEST_OF_A_CLASS * self.target.n_rows)

    def cut(self, size: int, parts: int) -> SplitPlan:
        """For each round, `parts` splits in a row that test on its test rows."""
        # Seeded alike for every size, so that the training sets along a learning curve are nested.
        rng, groups = np.random.default_rng([self.seed, 1]), self.target.groups
        in_proportion, splits = self.keeps_class_mix(size), []
        for split in self.rounds.splits:
            train, order = split.train, rng.permutation(self._units_of(split))
            if in_proportion:
                order = _in_proportion(order, self.target.y[order])
            part_of = np.full(count_units(self.target), -1)
            part_of[order[: size * parts]] = np.arange(size * parts) // size
            part_of_row = part_of[train if groups is None else groups[train]]
            splits += [Split(split.n_rows, split.test, train[part_of_row == i].astype(np.int32)) for i in range(parts)]
        return SplitPlan(tuple(splits))

    def _units_of(self, split: Split) -> Ints:
        train = split.train
        return np.flatnonzero(np.bincount(train if self.target.groups is None else self.target.groups[train]))


def _in_proportion(rows: Ints, labels: Ints) -> Ints:
    """The rows reordered so that every stretch has the classes in about their proportions."""
    by_class, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    quantile_in_class = (rank + 0.5) / np.repeat(counts, counts)
    return rows[by_class[np.argsort(quantile_in_class, kind="stable")]]
