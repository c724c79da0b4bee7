"""Methods chosen by name. Most prescribe their own splits, and so fit the models again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from careo.core.arrays import Floats
from careo.core.errors import InputError, unknown
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric, Sample
from careo.core.splits import SplitPlan
from careo.core.target import Target
from careo.data.plans import published as plans
from careo.inference.confidence import Bounds
from careo.inference.difference import Difference, between, judged, textbook
from careo.inference.evidence import evidence_on
from careo.inference.evidence_kinds import FromPredictions
from careo.inference.half_samples import half_sample_test
from careo.inference.like_splits import has_score
from careo.inference.published import tests
from careo.inference.published.corrected_t import corrected_error
from careo.store.run import Run

if TYPE_CHECKING:
    from careo.execution.experiment import Experiment

FOR_ONE_MODEL = ("auto", "corrected_t", "5x2cv_t", "conservative_z", "nested_cv")
FOR_A_PAIR = (*FOR_ONE_MODEL, "5x2cv_f", "mcnemar", "mcnemar_chi2", "half_samples")


class PublishedMethods:
    """Each works on one model's scores, or on the first model's minus the second's."""

    def __init__(self, run: Run, experiment: "Experiment | None", metric: Metric, names: Sequence[str]) -> None:
        self._run, self._experiment, self._metric = run, experiment, metric
        self._names = [run.names[run.index(name)] for name in names]

    def interval(self, method: str) -> Bounds:
        if method not in FOR_ONE_MODEL:
            raise unknown("method", method, FOR_ONE_MODEL)
        if method == "corrected_t":
            return textbook(self._run, self._metric, self._names).score(0)
        return self._test(method)[0]

    def difference(self, method: str, margin: float | None) -> Difference:
        if method not in FOR_A_PAIR:
            raise unknown("method", method, FOR_A_PAIR)
        a, b = self._names
        if method == "corrected_t":
            found = textbook(self._run, self._metric, self._names)
            result = between(found, found.names.index(a), found.names.index(b), margin)
            error = corrected_error(self._scores(found.run), found.run.plan)
            return replace(result, statistic=result.estimate / error if error else None)
        bounds, statistic = self._test(method)
        reason = "test_only" if math.isnan(bounds.low) else ""
        result = judged(a, b, bounds, self._metric, method, margin=margin, reason=reason, statistic=statistic)
        return replace(result, outcome="identical") if a == b or bounds.low == bounds.high == 0 else result

    def _test(self, method: str) -> tuple[Bounds, float]:
        if method.startswith("mcnemar"):
            return self._mcnemar(exact=method == "mcnemar")
        if method == "nested_cv":
            return self._nested_cv()
        if method == "half_samples":
            return self._half_samples()
        if method == "conservative_z":
            scores, size = self._scores(self._refit(plans.halvings)), plans.SPLITS_OF_A_HALF
            return tests.conservative_z(scores[:size], scores[size:].reshape(-1, 2, size))
        run = self._run if plans.is_five_by_two(self._run.plan) else self._refit(plans.five_by_two)
        return (tests.five_by_two_t if method == "5x2cv_t" else tests.five_by_two_f)(self._scores(run))

    def _mcnemar(self, *, exact: bool) -> tuple[Bounds, float]:
        run = self._run if len(self._run.plan) == 1 else self._run.holdout
        if run is None or not run.has_predictions:
            raise InputError("McNemar's test needs predictions on one test set: a single split, or a holdout.")
        target = run.target
        if self._metric not in (BUILT_IN["error"], BUILT_IN["accuracy"]):
            raise InputError(f'McNemar\'s test is for error or accuracy; got "{self._metric.name}".')
        if any(each is not None for each in (target.weights, target.groups, target.time)):
            raise InputError("McNemar's test assumes independent rows of equal weight. Use the default method.")
        self._scores(run)
        first, second = (self._row_scores(run, name).astype(bool) for name in self._names)
        return tests.mcnemar(first, second, exact=exact)

    def _half_samples(self) -> tuple[Bounds, float]:
        run, metric = self._refit(plans.half_samples), self._metric
        self._require(run, run.completed.all() and has_score(run, metric)[run.is_defined(metric)].all())
        first_of_halves = plans.ROUNDS_OF_ALL_ROWS * plans.FOLDS
        rounds = np.arange(first_of_halves, len(run.plan)).reshape(-1, plans.FOLDS)
        if run.pools(metric) is None:
            scores = run.scores(metric)[rounds]
        else:
            scores = np.array([run.on_splits(each).scores(metric) for each in rounds])
        first, second = (run.index(name) for name in self._names)
        gaps = np.ma.masked_invalid(scores[..., first] - scores[..., second]).mean(axis=1).filled(np.nan)
        whole = evidence_on(run.on_splits(np.arange(first_of_halves)), metric, self._names)
        if not isinstance(whole, FromPredictions) or np.isnan(gaps).any():
            raise InputError(f'half of these rows are too few to score by "{metric.name}". Use the default method.')
        a, b = (whole.names.index(name) for name in self._names)
        if whole.identical(a, b):
            return Bounds(0.0, 0.0, 0.0, 1.0), 0.0
        return half_sample_test(whole, a, b, gaps.reshape(plans.HALF_SAMPLES, 2, plans.ROUNDS_OF_A_HALF), plans.FOLDS)

    def _nested_cv(self) -> tuple[Bounds, float]:
        metric = self._metric
        if not (isinstance(metric, BuiltInMetric) and metric.is_mean) or self._run.target.weights is not None:
            raise InputError("nested cross-validation needs an unweighted mean of row losses, such as error or mse.")
        run = self._refit(plans.nested_folds)
        self._scores(run)
        first, *second = (self._row_scores(run, name) for name in self._names)
        losses = np.split(first - sum(second), run.plan.offsets[1:-1])
        return tests.nested_cv(tests.nested_rounds(losses, plans.NESTED_FOLDS))

    def _row_scores(self, run: Run, name: str) -> Floats:
        sample = Sample(run.target, run.plan.test_rows, np.ones(1))
        return self._metric.function(sample, run.predictions(name).get(self._metric.needs)).astype(float)

    def _scores(self, run: Run) -> Floats:
        """Refuses where any is missing: a published test on some of its splits is no longer that test."""
        if run.pools(self._metric) is not None:
            raise InputError(f'the test sets of this method are too small for "{self._metric.name}". Use the default.')
        first, *second = (run.scores(self._metric)[:, run.index(name)] for name in self._names)
        values = first - sum(second)
        self._require(run, np.isfinite(values).all())
        return values

    def _require(self, run: Run, is_complete: bool | np.bool_) -> None:
        if not is_complete:
            causes = "".join(f" {each.model}: {each.message}" for each in run.incidents("failure")[:1])
            raise InputError(f"this method needs a score on each of its splits, and some are missing.{causes}")

    def _refit(self, draw: Callable[[Target, np.random.Generator], SplitPlan]) -> Run:
        experiment = self._experiment
        fitted = {} if experiment is None else {each.name: each for each in experiment.candidates}
        if experiment is None or not set(self._names) <= set(fitted):
            raise InputError("this method fits the models again on splits of its own, so it needs careo.compare.")
        from careo.execution.schedule import execute

        plan = draw(experiment.data.target, np.random.default_rng(experiment.seed))
        candidates = tuple(fitted[name] for name in dict.fromkeys(self._names))
        return execute(replace(experiment, candidates=candidates, plan=plan, metrics=(self._metric,), with_train=False))
