"""Scorers of the form `scorer(estimator, X, y)`.

A run keeps predictions, not fitted estimators. So the scorer gets a stand-in that answers with those predictions, and
can be called again on other rows, as an interval needs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from careo.core.arrays import Array, Ints
from careo.core.dataset import take_rows
from careo.core.errors import InputError
from careo.core.metrics.metric import OwnMetric
from careo.core.metrics.own import Trial, as_observed, require_weights_taken
from careo.core.predictions import Need, Predictions
from careo.core.target import Target


@dataclass(frozen=True, kw_only=True)
class CallableScorer(OwnMetric):
    entry: str | None = None
    """Its key, where the function returns a dict of scores."""
    reads_features: bool = False
    methods_used: set[str] = field(default_factory=set, compare=False, repr=False)

    @property
    def definition(self) -> tuple[Any, ...]:
        return (*super().definition, self.entry)

    def result(self, target: Target, rows: Ints, predictions: Predictions) -> Any:
        passed = target.passed
        X = take_rows(passed.features, passed.positions(rows)) if self.reads_features else _Unread(len(rows))
        if self.traits.ranks:  # Pooled ranks stand for both kinds of score.
            predictions = replace(predictions, decision=predictions.get("decision"))
        estimator = _StandIn(target, X, predictions, self.methods_used)
        weights = {} if target.weights is None else {"sample_weight": target.weights[rows]}
        return self.function(estimator, X, target.decode(target.y[rows]), **weights)

    def _call(self, target: Target, rows: Ints, predictions: Predictions) -> float:
        result = self.result(target, rows, predictions)
        return result if self.entry is None else result[self.entry]


def from_callable(name: str, scorer: Callable[..., Any], target: Target) -> list[OwnMetric]:
    """One metric, or one for each entry of the dict that the scorer returns."""
    require_weights_taken(name, partial(scorer, None, None, None), target)
    metric, trial = CallableScorer(name, scorer, higher_is_better=True), Trial(target, with_decisions=True)
    try:
        result = metric.result(target, trial.rows, trial.fair)
    except Exception as first_error:
        metric = replace(metric, reads_features=True)
        try:
            if target.passed.features is None:
                raise first_error
            result = metric.result(target, trial.rows, trial.fair)
        except Exception as error:
            raise InputError(
                f'the scorer "{name}" raised {type(error).__name__}: {error}. It must score the predictions for the '
                "rows that it is given, as scorer(estimator, X, y)."
            ) from error
    metric = replace(metric, needs=_need(metric.methods_used))
    if not isinstance(result, Mapping):
        return [as_observed(metric, target)]
    return [as_observed(replace(metric, name=str(key), entry=key), target) for key in result]


def _need(methods: set[str]) -> Need:
    if "decision_function" in methods:
        return "decision"
    return "probability" if "predict_proba" in methods else "prediction"


class _Unread:
    """In place of the features, which most scorers only hand on to the estimator. Any other use raises."""

    def __init__(self, n_rows: int) -> None:
        self._n_rows = n_rows

    def __len__(self) -> int:
        return self._n_rows

    def __array__(self, *arguments: Any, **keywords: Any) -> Array:
        raise TypeError("the features are kept only for a scorer that is among the comparison's metrics")


class _StandIn:
    """In place of the fitted estimator. It has only the methods whose answers the model gave."""

    def __init__(self, target: Target, X: Any, predictions: Predictions, methods_used: set[str]) -> None:
        self._target, self._X, self._methods_used = target, X, methods_used
        decision = predictions.decision
        self._answers = {
            "predict": target.decode(predictions.value),
            "predict_proba": predictions.probability,
            "decision_function": decision[:, 1] if decision is not None and target.n_classes == 2 else decision,
        }
        if target.classes is not None:
            self.classes_ = target.classes

    def __getattr__(self, name: str) -> Callable[[Any], Array]:
        values = self._answers.get(name)
        if values is None or (name != "predict" and np.isnan(values).any()):
            raise AttributeError(f"the predictions that a run keeps give no {name}")

        def method(X: Any) -> Array:
            if X is not self._X:
                raise ValueError("a run keeps only the predictions for X as it was passed")
            self._methods_used.add(name)
            return values.copy()

        method.__name__ = name  # scikit-learn's own scorers go by it.
        return method

    def __sklearn_tags__(self) -> Any:
        from sklearn.dummy import DummyClassifier, DummyRegressor

        return (DummyRegressor() if self._target.classes is None else DummyClassifier()).__sklearn_tags__()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        from sklearn.metrics import accuracy_score, r2_score

        function = r2_score if self._target.classes is None else accuracy_score
        return function(y, self.predict(X), sample_weight=sample_weight)
