"""What the tables and charts of a comparison share."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from careo.comparison.decision.recommendation import Recommendation
from careo.comparison.units import beyond_rounding, gap_text, is_perfect, score_text
from careo.core.arrays import Floats, Ints
from careo.core.metrics import Metric
from careo.findings.finding import Finding
from careo.findings.repair import Repair
from careo.inference.difference import Difference
from careo.inference.evidence import evidence
from careo.inference.like_splits import like_splits
from careo.inference.standings import Standing, against_leader, standings
from careo.render.translator import MISSING, Translator
from careo.store.run import Run

GUARANTEED = "†"
_FAR = 10


@dataclass(frozen=True, eq=False)
class Board:
    """A run's ranking on one metric, with the voice that tells it."""

    run: Run
    metric: Metric
    rows: Sequence[Standing]
    findings: Sequence[Finding]
    guaranteed: Collection[str]
    """The models whose training score is perfect by construction."""
    say: Translator
    margin: float | None = None
    command: str | None = None
    """The command line that gives this comparison."""
    repair: Repair | None = None
    """What was mended, if this is a repaired comparison."""
    has_repaired: bool = False
    """Whether this is the comparison as asked, beside a repaired one."""

    def titled(self, title: str) -> str:
        if self.has_repaired:
            return self.say("repair.asked", title=title)
        return self.say("repair.repaired", title=title) if self.repair else title

    @cached_property
    def recommendation(self) -> Recommendation:
        return Recommendation(self.run, self.metric, self.margin)

    @property
    def model(self) -> str:
        """The one to look at closely: the recommended model, else the leader."""
        return self.recommendation._closest or self.leader.name

    def mean(self, name: str, metric: Metric) -> float:
        """By any metric, without the cost of an interval."""
        scores = self.run.scores(metric)[:, self.run.index(name)]
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else math.nan

    def on(self, metric: Metric) -> Self:
        return replace(self, metric=metric, rows=standings(self.run, metric), margin=None)

    @cached_property
    def scored(self) -> list[Standing]:
        return [row for row in self.rows if math.isfinite(row.mean)]

    @cached_property
    def ranked(self) -> list[Standing]:
        """Those that can be in the best set."""
        return list(self.rows[: len(evidence(self.run, self.metric).names)])

    @property
    def leader(self) -> Standing:
        return self.rows[0]

    @cached_property
    def shared(self) -> Ints:
        return like_splits(self.run, self.metric)[1]

    @cached_property
    def differences(self) -> list[Difference]:
        """Each other ranked model minus the leader."""
        ranked = {row.name for row in self.ranked}
        return [each for each in against_leader(self.run, self.metric, self.margin) if each.a in ranked]

    @property
    def metric_name(self) -> str:
        return self.say.metric(self.metric)

    @cached_property
    def precision(self) -> float | None:
        """The leader's half-width: a hopeless model's wide interval or a trivial one's narrow must not set it."""
        widths = (row.high - row.low for row in self.scored if not is_perfect(row.mean, self.run, self.metric))
        return next((width / 2 for width in widths if 0 < width < math.inf), None)

    @cached_property
    def reach(self) -> float:
        """How far behind the leader charts go. A model that blows up would otherwise flatten all the others."""
        gaps = sorted(abs(row.mean - self.leader.mean) for row in self.ranked)
        modest = max(abs(self.leader.mean), gaps[:4][-1])
        return _FAR * max(2 * (self.precision or 0), min(float(np.median(gaps)), modest)) or math.inf

    def is_near(self, row: Standing) -> bool:
        return abs(row.mean - self.leader.mean) <= self.reach

    def is_best(self, row: Standing) -> bool:
        """Without intervals nothing is shown to be beaten, and marking every model would suggest a finding."""
        return row.best and self.decides

    @cached_property
    def decides(self) -> bool:
        return len(self.rows) > 1 and not evidence(self.run, self.metric).reason

    def score(self, value: float | None) -> str:
        # A model that is far behind needs none of the leader's decimals.
        distance = abs(value - self.leader.mean) if value is not None and math.isfinite(value) else 0
        precision = self.precision and max(self.precision, distance / 1000)
        return score_text(value, self.run, self.metric, precision, self.say)

    def gap(self, value: float) -> str:
        return gap_text(beyond_rounding(value, self.run, self.metric), self.metric, abs(value), self.say)

    def interval(self, low: float, high: float) -> str:
        if math.isnan(low) or math.isnan(high):
            return MISSING
        return self.say("common.range", low=self.score(low), high=self.score(high))

    def split_scores(self, name: str) -> Floats:
        """The model's scores on the shared splits; where scores are pooled, one for each pool."""
        scores = self.run.scores(self.metric)[self.shared, self.run.index(name)]
        pools = self.run.pools(self.metric)
        if pools is not None:
            scores = scores[np.unique(pools[self.shared], return_index=True)[1]]
        return scores[np.isfinite(scores)]
