"""Training sets cut into parts that share no row. Fits on overlapping sets agree too well, which hides variance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Ints
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.planning.random_splits import count_units

# A part that expects fewer rows than this of some class is too likely to have none.
_FEWEST_OF_A_CLASS = 8


@dataclass(frozen=True, eq=False)
class Cutter:
    """Sizes count units: groups, else rows."""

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
    return rows[by_class[np.argsort((rank + 0.5) / np.repeat(counts, counts), kind="stable")]]
