"""The rows of one fixed test set, and what each model's score owes to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from careo.core.arrays import Array, Bools, Floats, Ints
from careo.core.formulas import Sample
from careo.core.metrics import BuiltInMetric, Metric
from careo.core.predictions import Predictions
from careo.inference.bootstrap_t import bundles_of
from careo.inference.row_influence import on_mean, row_influence
from careo.store.run import Run

_RATES = ("error", "accuracy")
_RATES_BY_CLASS = ("balanced_accuracy", "auc", "average_precision", "f1")
_JACKKNIFE_UNITS = 100
_FEWEST_STRETCHES = 8


@dataclass(frozen=True, eq=False)
class Spreads:
    """How the scores would vary with another test set. Models are on the first axis."""

    covariance: Floats
    freedom: int
    bundled: Array
    """The influence of each bundle of units, for the bootstrap."""
    steps: Floats
    """How far one row can move a score that takes steps; 0 for a smooth one."""


class ScoredRows:
    def __init__(self, run: Run, metric: Metric) -> None:
        self._run, self._metric = run, metric
        self._of_items = run.origin.get("source") == "item-scores"
        self._formula = metric.name if isinstance(metric, BuiltInMetric) else None
        rows = run.plan.splits[0].test
        self._sample = Sample(run.target, rows, np.ones(len(rows)))

    @cached_property
    def n_units(self) -> int:
        """How many independent units there are: groups, stretches of time, or rows."""
        return len(self._sample.rows) if self._units is None else int(self._units.max()) + 1

    @property
    def score_range(self) -> tuple[float, float]:
        if self._formula is None:
            return -np.inf, np.inf
        if self._formula == "r2":
            return -np.inf, 1.0
        return 0.0, 1.0 if self._formula in _RATES + _RATES_BY_CLASS else np.inf

    def zero_one(self, model: str) -> Bools | None:
        """Each row's score, where those are 0 or 1, count equally, and are independent."""
        if self._units is not None or self._run.target.weights is not None:
            return None
        if self._formula in _RATES:
            return self._metric.function(self._sample, self._by_seed(model)[0].value)
        if not self._of_items:
            return None
        scores = self._by_seed(model)[0].value
        return scores == 1 if ((scores == 0) | (scores == 1)).all() else None

    def spreads(self, models: list[str]) -> Spreads:
        n = self.n_units if self._of_items or self._formula else min(self.n_units, _JACKKNIFE_UNITS)
        influence, steps, bundles = np.empty((len(models), n)), [], bundles_of(n)
        for own, name in zip(influence, models, strict=True):
            by_seed = self._by_seed(name)
            own[:] = self._influence(by_seed[0])
            if len(by_seed) > 1:
                own[:] = sum(map(self._influence, by_seed[1:]), own) / len(by_seed)
            steps.append(self._step(by_seed))
        bundled = np.array([np.bincount(bundles, own) for own in influence])
        return Spreads(influence @ influence.T * (n / max(n - 1, 1)), n - 1, bundled, np.array(steps))

    def _by_seed(self, model: str) -> list[Predictions]:
        run, predictions = self._run, self._run.predictions(model)
        scored = np.flatnonzero(np.isfinite(run.scores(self._metric)[:, run.index(model)]))
        return [predictions.at(slice(run.plan.offsets[i], run.plan.offsets[i + 1])) for i in scored]

    def _influence(self, predictions: Predictions) -> Array:
        if self._of_items:
            by_row = on_mean(self._sample, predictions.value)
        elif isinstance(self._metric, BuiltInMetric):
            by_row = row_influence(self._metric, self._sample, predictions)
        else:
            return self._jackknife(predictions)
        return by_row if self._units is None else np.bincount(self._units, by_row)

    def _jackknife(self, predictions: Predictions) -> Floats:
        """For a user's metric, which has no formula to differentiate."""
        bundle = np.random.default_rng(0).permutation(self.n_units) % _JACKKNIFE_UNITS
        if self.n_units <= _JACKKNIFE_UNITS:
            bundle.sort()
        bundle = bundle if self._units is None else bundle[self._units]
        samples = (Sample(self._run.target, self._sample.rows, bundle != out) for out in range(bundle.max() + 1))
        without = np.array([self._metric.score(sample, predictions) for sample in samples])
        return (without.mean() - without) * (1 - 1 / len(without))

    def _step(self, by_seed: list[Predictions]) -> float:
        if self._formula in _RATES_BY_CLASS:
            by_class = np.bincount(self._sample.y, self._sample.weights)
            shares = by_class[by_class > 0] / by_class.sum()
            return self._row_share / (shares.min() * max(len(shares), 2) / 2)
        if self._formula in _RATES:
            return self._row_share
        if self._of_items and all((each.value == each.value.round()).all() for each in by_seed):
            return self._row_share * max(np.ptp(by_seed[0].value), 1)
        return 0.0

    @cached_property
    def _row_share(self) -> float:
        """One over the effective number of rows."""
        weights = self._sample.weights
        return float(weights @ weights / weights.sum() ** 2)

    @cached_property
    def _units(self) -> Ints | None:
        """Each row's unit, or None where every row is its own."""
        target, rows = self._run.target, self._sample.rows
        if target.groups is not None:
            distinct, group = np.unique(target.groups[rows], return_inverse=True)
            return group if len(distinct) < len(rows) else None
        if target.time is None:
            return None
        # Errors close in time go together; a few long stretches are nearly independent.
        distinct, moment = np.unique(target.time[rows], return_inverse=True)
        stretches = min(len(distinct), max(_FEWEST_STRETCHES, round(len(distinct) ** (1 / 3))))
        return moment * stretches // len(distinct)
