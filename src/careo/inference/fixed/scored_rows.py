"""The rows of one fixed test set, and what each model's score owes to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.metrics import BuiltInMetric, Metric, Sample
from careo.core.plain import plain
from careo.core.predictions import Predictions
from careo.core.threads import in_threads, threads_for
from careo.inference.units import bundled, units_of_test_set
from careo.store.run import RecordedMetric, Run

# So many random bundles give the standard error of all their rows to about 1%.
_MOST_UNITS = 4000
_JACKKNIFE_UNITS = 100
_KEPT = "test-set-spreads"


@dataclass(frozen=True, eq=False)
class Spreads:
    """How the scores would vary with another test set. Models are on the first axis."""

    influence: Floats
    """That of each unit or, among very many, of each bundle of units."""
    steps: Floats
    """How far one row can move a score that takes steps; 0 for a smooth one."""


class ScoredRows:
    def __init__(self, run: Run, metric: Metric) -> None:
        self._run, self._metric = run, metric
        self._of_items = run.origin.source == "item-scores"
        self._is_built_in = isinstance(metric, BuiltInMetric)
        self._is_rate = self._is_built_in and metric.traits.is_rate
        rows = run.plan.splits[0].test
        self._units = units_of_test_set(run.target, rows)
        self._sample = Sample(run.target, rows, np.ones(len(rows)))

    @cached_property
    def n_units(self) -> int:
        """How many independent units there are: groups, stretches of time, or rows."""
        return len(self._sample.rows) if self._units is None else int(self._units.max()) + 1

    @property
    def is_clustered(self) -> bool:
        return self._units is not None

    def zero_one(self, model: str) -> Bools | None:
        """Each row's score, where those are 0 or 1, count equally, and are independent."""
        if self._units is not None or self._run.target.weights is not None:
            return None
        if self._is_rate and not self._metric.traits.by_class:
            return self._metric.function(self._sample, self._by_seed(model)[0].value)
        if not self._of_items:
            return None
        scores = self._by_seed(model)[0].value
        return scores == 1 if ((scores == 0) | (scores == 1)).all() else None

    def spreads(self, models: list[str]) -> Spreads:
        if isinstance(self._metric, RecordedMetric) and not self._of_items:
            kept = (self._run.store.attached(_KEPT) or {}).get(self._metric.name, {})
            unknown = [None] * len(self._bundle_weights)
            return Spreads(np.array([kept.get(name, unknown) for name in models], float), np.zeros(len(models)))

        def read(model: str) -> tuple[Floats, float]:
            by_seed = self._by_seed(model)
            return np.mean([self._influence(each) for each in by_seed], axis=0), self._step(by_seed)

        threads = threads_for(len(self._sample.rows)) if self._is_built_in else 1
        influence, steps = zip(*in_threads(read, models, threads), strict=True)
        return Spreads(np.array(influence), np.array(steps))

    def keep(self, models: list[str], spreads: Spreads) -> None:
        kept = {self._metric.name: plain(dict(zip(models, spreads.influence, strict=True)))}
        self._run.store.attach(_KEPT, (self._run.store.attached(_KEPT) or {}) | kept)

    def _by_seed(self, model: str) -> list[Predictions]:
        run, predictions = self._run, self._run.predictions(model)
        scored = np.flatnonzero(np.isfinite(run.scores(self._metric)[:, run.index(model)]))
        return [predictions.at(slice(run.plan.offsets[i], run.plan.offsets[i + 1])) for i in scored]

    def _influence(self, predictions: Predictions) -> Array:
        metric, sample = self._metric, self._sample
        if self._of_items:
            return self._on_mean(predictions.value)
        if not isinstance(metric, BuiltInMetric):
            return self._jackknife(predictions)
        if metric.is_mean:
            return self._on_mean(metric.function(sample, predictions.get(metric.needs)))
        return np.bincount(self._bundles, metric.influence(sample, predictions))

    def _on_mean(self, values: Array) -> Floats:
        """As a metric's `influence`, but centred after bundling, which spares several passes over a million rows."""
        if self._run.target.weights is not None:
            values = values * self._sample.weights
        sums: Array
        if values.dtype == bool:
            sums = np.bincount(self._bundles[np.flatnonzero(values)], minlength=len(self._bundle_weights))
        else:
            sums = np.bincount(self._bundles, values)
        total = self._bundle_weights.sum()
        return (sums - self._bundle_weights * (sums.sum() / total)) / total

    def _jackknife(self, predictions: Predictions) -> Floats:
        """For a user's metric, which has no formula to differentiate."""
        bundles = self._bundles
        outs = range(len(self._bundle_weights))
        samples = (Sample(self._run.target, self._sample.rows, bundles != out) for out in outs)
        size = float(self._sample.total)
        without = np.array([self._metric.score_at_size(sample, predictions, size) for sample in samples])
        return (without.mean() - without) * (1 - 1 / len(without))

    @cached_property
    def _bundles(self) -> Ints:
        """Each row's."""
        most = _MOST_UNITS if self._of_items or self._is_built_in else _JACKKNIFE_UNITS
        return bundled(np.arange(self.n_units) if self._units is None else self._units, most)

    @cached_property
    def _bundle_weights(self) -> Array:
        return np.bincount(self._bundles, self._sample.weights)

    def _step(self, by_seed: list[Predictions]) -> float:
        traits = self._metric.traits
        if self._is_rate and traits.by_class:
            by_class = np.bincount(self._sample.y, self._sample.weights)
            shares = by_class[by_class > 0] / by_class.sum()
            # Half the score rests on each of two classes, but all of average precision on the positives.
            portion = max(len(shares), 2) / (2 if traits.ranks and traits.of_positives else 1)
            return self._row_share / (shares.min() * portion)
        if self._is_rate:
            return self._row_share
        if self._of_items and all((each.value == each.value.round()).all() for each in by_seed):
            return self._row_share * max(np.ptp(by_seed[0].value), 1)
        return 0.0

    @cached_property
    def _row_share(self) -> float:
        """One over the effective number of rows."""
        weights = self._sample.weights
        return float(weights @ weights / weights.sum() ** 2)
