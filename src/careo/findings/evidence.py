"""What the rules look at."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.findings.finding import Finding
from careo.findings.guessing import guess
from careo.findings.model_kinds import is_baseline
from careo.findings.table import Table
from careo.inference.difference import difference
from careo.inference.standings import Standing, standings
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

_PREDICTIONS_READ = 300_000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Evidence:
    run: Run
    given: "Experiment | None"
    found: list[Finding] = field(default_factory=list)
    """What earlier rules have reported."""

    @property
    def experiment(self) -> "Experiment":
        """For the rules that run only where there is data."""
        assert self.given is not None
        return self.given

    @property
    def metric(self) -> Metric:
        return self.run.metric()

    @cached_property
    def table(self) -> Table:
        return Table(self.experiment.data, self.experiment.seed)

    @cached_property
    def ranked(self) -> list[Standing]:
        """The models that have a score, best first."""
        return [row for row in standings(self.run, self.metric) if np.isfinite(row.mean)]

    @cached_property
    def learners(self) -> list[Standing]:
        """The same without baselines, which ignore the features."""
        return [row for row in self.ranked if not is_baseline(self.run.models[self.run.index(row.name)])]

    @cached_property
    def opening(self) -> Run:
        """The first splits: enough to look at single rows, and few enough to stay quick on a large run."""
        enough = int(np.searchsorted(self.run.plan.offsets, _PREDICTIONS_READ))
        return self.run.on_splits(range(min(enough, len(self.run.plan))))

    @cached_property
    def no_skill(self) -> float:
        """The score of one constant guess for all rows; NaN if the metric has none."""
        target = self.run.target
        if not self.run.has_predictions:
            return np.nan
        rows = np.arange(0, target.n_rows, 1 + target.n_rows // 100_000)
        guessed = guess(target, rows, self.metric).at(np.zeros(len(rows), dtype=int))
        try:
            return self.metric.score_at_size(
                Sample(target, rows, np.ones(len(rows))), guessed, self.run.scored_weight(self.metric)
            )
        except InputError:
            return np.nan

    def loss(self, score: float) -> float:
        """Lower is better. For built-in metrics it is the distance from a perfect score, so ratios have meaning."""
        if isinstance(self.metric, BuiltInMetric) and self.metric.higher_is_better:
            return 1 - float(score)
        return self.metric.sign * float(score)

    def is_perfect(self, score: float) -> bool:
        """Whether only rounding keeps a built-in metric from its best value."""
        return isinstance(self.metric, BuiltInMetric) and self.loss(score) <= _ROUNDING * self.loss(self.no_skill)

    def tidy(self, score: float) -> float:
        """Without the rounding error that would show a perfect fit as 9e-24."""
        return float(round(score)) if self.is_perfect(score) else score

    def is_worse(self, model: str, rival: str) -> bool:
        return difference(self.run, model, rival, self.metric).outcome == "worse"

    def row_means(self, model: str, values: Floats) -> tuple[Floats, Bools]:
        """Each row's mean of values that are aligned with the opening's predictions, and which rows have one."""
        run = self.opening
        done = np.repeat(run.completed[:, run.index(model)], run.plan.test_sizes)
        rows = run.plan.test_rows[done]
        counts = np.bincount(rows, minlength=run.target.n_rows)
        return np.bincount(rows, values[done], run.target.n_rows) / np.maximum(counts, 1), counts > 0

    def earlier(self, code: str) -> Finding | None:
        return next((finding for finding in self.found if finding.code == code), None)
