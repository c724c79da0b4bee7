"""Learning how a user's metric behaves, by trying it on made-up predictions."""

import inspect
import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.special import softmax

from careo.core.arrays import Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics.metric import Metric, OwnMetric, Traits
from careo.core.metrics.sample import Sample
from careo.core.predictions import Predictions
from careo.core.target import Target

_ROWS = 100
# How far the log odds of a class stand out, in a fair prediction and in a perfect one.
_FAIR, _SURE = 1.0, 12.0

_Own = TypeVar("_Own", bound=OwnMetric)


def examined(metric: Metric, target: Target) -> OwnMetric:
    """The metric with its traits. One that cannot work on this target, or that points the wrong way, is refused."""
    _require_suited(metric, target)
    trial = Trial(target, with_decisions=metric.needs == "decision")
    as_written = OwnMetric(metric.name, metric.function, higher_is_better=metric.higher_is_better, needs=metric.needs)
    forms = [as_written]
    if target.n_classes == 2:
        # scikit-learn's functions take 1, or the label that sorts last, for the positive class.
        as_indicator = replace(as_written, takes_indicator=True)
        forms = [as_indicator] if _is_plain_scikit_learn(metric) else [as_written, as_indicator]

    working = [form for form in forms if math.isfinite(trial.score(form, trial.perfect))]
    sound = [form for form in working if not trial.prefers_wrong_predictions(form)]
    if working and sound[:1] != working[:1]:
        # A function that names its own labels sees none of them in an indicator, and gives one value throughout.
        sound = [form for form in sound if trial.tells_apart(form)]
        if not sound:
            raise _upside_down(metric, target)
    chosen = sound[0] if sound else forms[0]
    return replace(chosen, traits=trial.traits(chosen))


def as_observed(scorer: _Own, target: Target, *, keep_direction: bool = False) -> _Own:
    """A scorer with its traits. In `cross_validate` its sign does no harm, so it is often wrong: trials settle it."""
    trial = Trial(target, with_decisions=scorer.needs == "decision")
    trial.require_a_score(scorer)
    if not keep_direction and trial.prefers_wrong_predictions(scorer):
        scorer = replace(scorer, higher_is_better=not scorer.higher_is_better)
    return replace(scorer, traits=trial.traits(scorer))


class Trial:
    """Some of the real targets, with perfect, fair and wrong predictions of them."""

    def __init__(self, target: Target, *, with_decisions: bool) -> None:
        self._target, self._rng, self._with_decisions = target, np.random.default_rng(0), with_decisions
        self._known: dict[tuple[Metric, Predictions, int], float] = {}
        self.rows = self._rng.choice(target.n_rows, min(_ROWS, target.n_rows), replace=False)
        if target.classes is not None:
            one_of_each_class = np.unique(target.y, return_index=True)[1]
            self.rows = np.concatenate([self.rows, one_of_each_class, one_of_each_class])
        y = target.y[self.rows]
        shuffled = self._rng.permutation(y)
        if target.classes is None:
            self.perfect, self.fair = Predictions(y), Predictions(0.7 * y + 0.3 * shuffled)
            mirrored, extremes = y.max() + y.min() - y, (np.full(len(y), end) for end in (y.min(), y.max()))
            self.wrong = [Predictions(values) for values in (mirrored, shuffled, *extremes)]
        else:
            self.perfect, self.fair = self._favouring(y, _SURE), self._favouring(y, _FAIR)
            self.wrong = [self._favouring((y + 1) % target.n_classes, _SURE), self._favouring(shuffled, _SURE)]

    def score(self, metric: Metric, predictions: Predictions, copies: int = 1) -> float:
        """NaN if the function refuses. Real predictions may suit it better, so that is no fault."""
        try:
            return self._score(metric, predictions, copies)
        except InputError:
            return math.nan

    def require_a_score(self, metric: Metric) -> None:
        """Raises if the function refuses even the safest predictions: it is then the target that it cannot score."""
        if not math.isnan(self.score(metric, self.fair)):
            return
        if self._target.classes is not None:
            self._score(metric, self.perfect)
        else:
            self._score(metric, Predictions(np.full(len(self.rows), self._target.y.mean())))

    def traits(self, metric: Metric) -> Traits:
        of_labels = metric.needs == "prediction"
        return Traits(ranks=self.ranks(metric), is_total=self.is_total(metric), feels_class_mix=of_labels)

    def prefers_wrong_predictions(self, metric: Metric) -> bool:
        """All of them: a metric such as the mean prediction is beyond the perfect one's on one side only."""
        perfect = self.score(metric, self.perfect)
        scored = False
        for predictions in self.wrong:
            if not math.isnan(score := self.score(metric, predictions)):
                if not metric.sign * (perfect - score) > 0 or _is_same(perfect, score):
                    return False
                scored = True
        return scored

    def tells_apart(self, metric: Metric) -> bool:
        return metric.sign * (self.score(metric, self.wrong[0]) - self.score(metric, self.perfect)) > 0

    def is_total(self, metric: Metric) -> bool:
        once = self.score(metric, self.fair)
        return once != 0 and _is_same(self.score(metric, self.fair, copies=2), 2 * once)

    def ranks(self, metric: Metric) -> bool:
        """Whether squeezing all probabilities towards one class, which keeps the rows' order, changes nothing."""
        if metric.needs == "prediction" or self.fair.probability is None:
            return False
        first_class = np.arange(self._target.n_classes) == 0
        squeezed = replace(self.fair, probability=0.3 * self.fair.probability + 0.7 * first_class)
        if self.fair.decision is not None:
            squeezed = replace(squeezed, decision=0.3 * self.fair.decision + 0.7 * (2 * first_class - 1))
        return _is_same(self.score(metric, squeezed), self.score(metric, self.fair)) and self.tells_apart(metric)

    def _score(self, metric: Metric, predictions: Predictions, copies: int = 1) -> float:
        if (metric, predictions, copies) not in self._known:
            sample = Sample(self._target, self.rows, np.full(len(self.rows), copies))
            with warnings.catch_warnings(action="ignore"):
                self._known[metric, predictions, copies] = float(metric.score(sample, predictions))
        return self._known[metric, predictions, copies]

    def _favouring(self, classes: Ints, log_odds: float) -> Predictions:
        noise = self._rng.normal(size=(len(classes), self._target.n_classes))
        favoured = classes[:, None] == np.arange(self._target.n_classes)
        probability: Floats = softmax(log_odds * favoured + noise, axis=1)
        decision = np.log(probability) - np.log(probability).mean(axis=1, keepdims=True)
        return Predictions(probability.argmax(axis=1), probability, decision if self._with_decisions else None)


def _is_same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-9)


def _is_plain_scikit_learn(metric: Metric) -> bool:
    """Whether the function is scikit-learn's, and has not been told of any label."""
    function = metric.function
    if isinstance(function, partial):
        if not function.keywords.keys().isdisjoint({"pos_label", "labels"}):
            return False
        function = function.func
    return is_scikit_learns(function)


def is_scikit_learns(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("sklearn.")


def _require_suited(metric: Metric, target: Target) -> None:
    if metric.needs != "prediction" and target.classes is None:
        raise InputError(f'the metric "{metric.name}" needs a {metric.needs}, which only classifiers give.')
    require_weights_taken(metric.name, partial(metric.function, None, None), target)


def require_weights_taken(name: str, call: Callable[..., Any], target: Target) -> None:
    """`call` has all its positional arguments."""
    if target.weights is None:
        return
    try:
        inspect.signature(call).bind_partial(sample_weight=None)
    except (TypeError, ValueError):
        raise InputError(
            f'the rows have weights, but the metric "{name}" takes none. Give its function a sample_weight argument.'
        ) from None


def _upside_down(metric: Metric, target: Target) -> InputError:
    remedy = f"Set higher_is_better={not metric.higher_is_better}."
    if target.classes is not None and target.n_classes == 2 and metric.needs != "prediction":
        labels = target.classes.tolist()
        positive, other = labels[target.positive], labels[1 - target.positive]
        remedy = (
            f"It gets the {metric.needs} of the positive class, {positive!r}. If it expects that of {other!r}, pass "
            f"positive={other!r}; else set higher_is_better={not metric.higher_is_better}."
        )
    return InputError(f'the metric "{metric.name}" scores perfect predictions worse than wrong ones. {remedy}')
