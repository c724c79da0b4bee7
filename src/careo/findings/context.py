"""A rule, and what it looks at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from careo.core.arrays import Bools, Floats, Ints
from careo.core.metrics import BuiltInMetric, Metric
from careo.core.model_kinds import is_baseline
from careo.core.plain import plain
from careo.findings.finding import Finding
from careo.findings.sample import FeatureSample
from careo.findings.wording import Wording
from careo.inference.constant import constant_score
from careo.inference.difference import difference
from careo.inference.standings import Standing, standings
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

_PREDICTIONS_READ = 300_000
_ROUNDING = 1e-12

_FEWEST_SPLITS = 20

_MOST_SPLITS, _ENOUGH_ROWS = 200, 5000


@dataclass(frozen=True)
class Rule:
    """One kind of finding. Its messages stand under its code in findings.<language>.toml."""

    code: str
    needs: Literal["data", "predictions", "scores"]
    """With `data` it may look at the features and fit again, which a stored or imported run does not allow."""
    check: Callable[["RuleContext"], Finding | None]
    sentences: Callable[[Wording], list[str]] = lambda words: [words("found")]
    """What was noticed, from the finding's figures."""
    spoils_analyses: bool = False
    """Whether the flaw spoils any figure that is measured on these rows, so that the analyses look for it too."""


@dataclass(frozen=True, eq=False)
class RuleContext:
    run: Run
    given: "Experiment | None"
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """Those that are being applied, by code."""
    skipped: dict[str, Exception] = field(default_factory=dict)
    """The rules that raised an error, by code."""
    _found: dict[str, Finding | None] = field(default_factory=dict)

    @property
    def experiment(self) -> "Experiment":
        """For the rules that run only where there is data."""
        assert self.given is not None
        return self.given

    @property
    def metric(self) -> Metric:
        return self.run.metric()

    @cached_property
    def table(self) -> FeatureSample:
        return FeatureSample(self.experiment.data, self.experiment.seed)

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
        return constant_score(self.run, self.metric)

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

    def finding(self, code: str) -> Finding | None:
        """What that rule finds, worked out once, so that one rule may build on another."""
        if code in self.rules and code not in self._found:
            try:
                found = self.rules[code].check(self)
            except Exception as error:
                # The comparison is sound without this rule, and may have taken hours.
                found, self.skipped[code] = None, error
            self._found[code] = found and Finding(**plain(found))
        return self._found.get(code)


def own_split(run: Run) -> Run | None:
    """The holdout, or the only split there is."""
    return run.holdout or (run if len(run.plan) == 1 else None)


def comparable_scores(context: RuleContext, model: str) -> Floats | None:
    """The model's test scores, if there are enough splits of about the holdout's size to judge it by."""
    run = context.run
    if run.plan.holdout is None or run.pools(context.metric) is not None:
        return None
    if not 0.5 <= run.plan.test_sizes.mean() / len(run.plan.holdout.test) <= 2:
        return None
    scores = run.scores(context.metric)[:, run.index(model)]
    return scores if np.isfinite(scores).sum() >= _FEWEST_SPLITS else None


def share_seen_in_training(run: Run, rows: Ints, keys: Ints) -> float:
    """Of the test rows among `rows`, the share whose key is also in training. A key of -1 matches none."""
    key_of = np.full(run.target.n_rows, -2)
    key_of[rows] = keys
    seen = tested = 0
    for split in run.plan.splits[:_MOST_SPLITS]:
        trained, test = key_of[split.train], key_of[split.test]
        seen += int(np.isin(test[test >= 0], trained).sum())
        tested += int(np.sum(test > -2))
        if tested >= min(len(rows), _ENOUGH_ROWS):
            break
    return seen / max(tested, 1)
