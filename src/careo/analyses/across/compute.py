"""Models compared over several data sets, by ranks (Demšar, 2006)."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr

from careo.core.arrays import Floats
from careo.inference.confidence import ALPHA
from careo.inference.multiplicity import holm

_MOST_FOR_AN_EXACT_TEST = 100
# Subtraction leaves 0.771 - 0.768 and 0.771 - 0.774 different in size by rounding error alone.
_TIE = 1e-9


@dataclass(frozen=True)
class RankTest:
    """A test of whether models' ranks differ over data sets.

    Attributes
    ----------
    statistic : float
        The test statistic.
    p_value : float
        The chance of so large a statistic if all models were equally good.
    """

    statistic: float
    p_value: float


@dataclass(frozen=True)
class PairTest:
    """Wilcoxon's signed-rank test. Wins, losses and the outcome are those of `a`, which has the better mean rank."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    statistic: float
    p_value: float
    p_holm: float
    outcome: Literal["better", "worse", "identical", "undecided"]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Models are in the order of their mean ranks, best first."""

    names: list[str]
    ranks: Floats
    """Data sets by models."""
    pair_tests: list[PairTest]

    @property
    def mean_ranks(self) -> Floats:
        return self.ranks.mean(axis=0)

    @property
    def friedman(self) -> RankTest:
        """As Demšar gives it, with no correction for ties."""
        n, k = self.ranks.shape
        statistic = 12 * n / (k * (k + 1)) * np.sum((self.mean_ranks - (k + 1) / 2) ** 2)
        return RankTest(float(statistic), float(chdtrc(k - 1, statistic)))

    @property
    def iman_davenport(self) -> RankTest:
        (n, k), friedman = self.ranks.shape, self.friedman.statistic
        if math.isclose(friedman, n * (k - 1)):
            # Every data set gives the same order, and the chance of that is known exactly.
            return RankTest(math.inf, math.exp(-(n - 1) * math.lgamma(k + 1)))
        statistic = (n - 1) * friedman / (n * (k - 1) - friedman)
        return RankTest(statistic, float(fdtrc(k - 1, (k - 1) * (n - 1), statistic)))

    @property
    def critical_difference(self) -> float:
        """Nemenyi's, from the distribution of the range of k normal values."""
        n, k = self.ranks.shape
        largest, step = np.linspace(-7, 7, 141, retstep=True)
        widths = np.linspace(2.5, 9, 651)
        density = np.exp(-(largest**2) / 2) / math.sqrt(2 * math.pi)
        # The range is within a width if, for one of the k, all the others lie no further than that below it.
        one_within = ndtr(largest) - ndtr(largest - widths[:, None])
        range_within = k * one_within ** (k - 1) @ density * step
        width = np.interp(1 - ALPHA, range_within, widths)
        return float(width * math.sqrt(k * (k + 1) / (12 * n)))

    @property
    def best_set(self) -> list[str]:
        beaten = {pair.b if pair.outcome == "better" else pair.a for pair in self._decided}
        return [name for name in self.names if name not in beaten]

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """First and last position of each longest run of models in which no pair differs."""
        position = {name: i for i, name in enumerate(self.names)}
        ends = np.full(len(self.names), len(self.names) - 1)
        for pair in self._decided:
            up_to = slice(position[pair.a] + 1)
            ends[up_to] = np.minimum(ends[up_to], position[pair.b] - 1)
        reaches_further = np.diff(ends, prepend=-1) > 0
        return [(i, int(end)) for i, end in enumerate(ends) if end > i and reaches_further[i]]

    @property
    def fewest_datasets(self) -> int:
        """With fewer, even a model that always wins cannot pass the corrected test."""
        return math.floor(math.log2(2 * len(self.pair_tests) / ALPHA)) + 1

    @property
    def _decided(self) -> list[PairTest]:
        return [pair for pair in self.pair_tests if pair.outcome in ("better", "worse")]


def rank_models(names: list[str], losses: Floats) -> Ranking:
    """`losses` is data sets by models, lower being better."""
    ranks = np.array([_ranks(row, _TIE * 1e-3) for row in losses])
    order = sorted(range(len(names)), key=lambda i: (ranks[:, i].sum(), names[i]))
    pairs = list(combinations(order, 2))
    leads = [np.where(ranks[:, a] == ranks[:, b], 0, losses[:, b] - losses[:, a]) for a, b in pairs]
    tests = [_signed_rank(lead) for lead in leads]
    pair_tests = []
    for (a, b), lead, (ahead, test), p_holm in zip(
        pairs, leads, tests, holm(np.array([test.p_value for _, test in tests])), strict=True
    ):
        outcome: Literal["better", "worse", "identical", "undecided"] = "undecided" if lead.any() else "identical"
        if p_holm < ALPHA:
            outcome = "better" if ahead else "worse"
        won, tied, lost = (int(np.sum(np.sign(lead) == sign)) for sign in (1, 0, -1))
        pair_tests.append(
            PairTest(names[a], names[b], won, tied, lost, test.statistic, test.p_value, float(p_holm), outcome)
        )
    return Ranking([names[i] for i in order], ranks[:, order], pair_tests)


def _ranks(values: Floats, tolerance: float) -> Floats:
    """From 1; values equal within the relative tolerance share their mean rank."""
    order = np.argsort(values)
    ordered, ranks = values[order], np.empty(len(values))
    tie = np.concatenate([[0], np.cumsum(np.diff(ordered) > tolerance * np.abs(ordered[1:]))])
    sizes = np.bincount(tie)
    ranks[order] = (sizes.cumsum() - (sizes - 1) / 2)[tie]
    return ranks


def _signed_rank(lead: Floats) -> tuple[bool, RankTest]:
    """Whether the positive side is ahead, and the test. Zeros are ranked, and their ranks split between the sides."""
    ranks = _ranks(np.abs(lead), _TIE)
    won, lost, signed = ranks[lead > 0].sum(), ranks[lead < 0].sum(), np.sort(ranks[lead != 0])
    if len(signed) <= _MOST_FOR_AN_EXACT_TEST:
        tail = _chances_up_to(tuple((2 * signed).astype(int)))[int(2 * min(won, lost))]
    else:
        tail = ndtr(-abs(won - lost) / np.linalg.norm(signed))
    statistic = min(won, lost) + ranks[lead == 0].sum() / 2
    p_value = min(1.0, 2 * float(tail))
    return bool(won > lost), RankTest(float(statistic), p_value)


@lru_cache(maxsize=16)
def _chances_up_to(whole_ranks: tuple[int, ...]) -> Floats:
    """The distribution function of the sum of the ranks that a fair coin picks."""
    chances = np.zeros(sum(whole_ranks) + 1)
    chances[0] = 0.5 ** len(whole_ranks)
    for rank in whole_ranks:
        chances[rank:] += chances[:-rank].copy()
    return chances.cumsum()
