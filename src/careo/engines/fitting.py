"""Fitting one estimator on one split as scikit-learn would, and reading its predictions."""

import json
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context

from careo.core.arrays import Array, Floats, Ints
from careo.core.candidate import library_of, parts_of, steps_of
from careo.core.dataset import take_rows
from careo.core.predictions import Predictions, invalid_probabilities
from careo.core.privacy import is_secret_name, value_text
from careo.core.seeding import global_seed
from careo.core.target import Target
from careo.engines.early_stopping import needs_stopping_rows, stopping_rows, watching
from careo.engines.fit_inputs import as_given, group_arguments, takes_labels, weight_arguments, weight_requests
from careo.engines.fit_params import fit_keywords, fit_params, routed
from careo.engines.fit_threads import fit_interruptibly, on_spare_cores
from careo.engines.inner_splits import bind_inner_splits
from careo.engines.protocol import Answer, Request
from careo.models.tuned import Tuning

_LIKELIEST = (
    ("sklearn", "RandomForestClassifier"),
    ("sklearn", "ExtraTreesClassifier"),
    ("lightgbm", "LGBMClassifier"),
)


@contextmanager
def guarded(answer: Answer, models: Sequence[int], split: int, seed: int) -> Iterator[None]:
    """Run users' code. What it raises or warns becomes a remark on these models, and the run goes on."""
    started = time.perf_counter()
    with global_seed(seed), _recording_warnings() as caught:
        try:
            yield
        except Exception as error:
            answer.engines[list(models), split] = ""
            answer.remarks += [(model, split, "failure", _first_line(error)) for model in models]
    for model in models:
        answer.seconds[model] += (time.perf_counter() - started) / len(models)
    shown = (message for message in caught if not isinstance(message, DeprecationWarning | ResourceWarning))
    for text in dict.fromkeys(_first_line(message) for message in shown):
        answer.remarks += [(model, split, "warning", text) for model in models]


@contextmanager
def _recording_warnings() -> Iterator[list[Warning | str]]:
    """Those of threads that were running before are not the fit's, and are shown as usual."""
    caught: list[Warning | str] = []
    others, show = set(threading.enumerate()) - {threading.current_thread()}, warnings.showwarning

    def record(message: Warning | str, *details: Any) -> None:
        if threading.current_thread() in others:
            show(message, *details)
        else:
            caught.append(message)

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = record  # type: ignore[assignment]
        yield caught


@dataclass(frozen=True, eq=False)
class Fitted:
    estimator: Any
    target: Target
    labels: Array | None
    """The sorted labels that the estimator was shown."""
    codes: Ints | None
    """The position of each of them among the target's classes."""
    unweighted: bool

    def predict(self, X: Any, request: Request) -> Predictions:
        if request.extras:
            with suppress(Exception):  # A model that fails at what nobody asked for has not failed.
                return self._predict(X, request)
        return self._predict(X, request.without_extras)

    def _predict(self, X: Any, request: Request) -> Predictions:
        estimator = _OnOneThread(self.estimator) if library_of(self.estimator) == "catboost" else self.estimator
        if self.labels is None:
            return Predictions(_one_a_row(estimator.predict(X), np.float64))
        probability = decision = None
        has_probability = hasattr(estimator, "predict_proba")
        if request.wants_probability and has_probability:
            probability = self._by_class(estimator.predict_proba(X), absent=0.0)
            for _, fault in invalid_probabilities(probability):
                raise ValueError(f"the model gives probabilities {fault}")
        wants_decision = request.wants_decision(self.target, has_probability=has_probability)
        if wants_decision and hasattr(estimator, "decision_function") and self._decides_by_class():
            values = np.asarray(estimator.decision_function(X))
            values = np.column_stack([-values, values]) if values.size == len(values) else values
            decision = self._by_class(values, absent=float(np.finfo(np.float64).min))
        if probability is not None and _predicts_the_likeliest(estimator):
            return Predictions(probability.argmax(axis=1), probability, decision)
        return Predictions(self.encode(_one_a_row(estimator.predict(X))), probability, decision)

    def encode(self, predicted: Array) -> Ints:
        """Positions among the target's classes."""
        assert self.labels is not None and self.codes is not None
        at = np.searchsorted(self.labels, predicted).clip(max=len(self.labels) - 1)
        if (unknown := self.labels[at] != predicted).any():
            raise ValueError(f"the model predicted {predicted[unknown].tolist()[0]!r}, which is not a class")
        return self.codes[at]

    def report(self, answer: Answer, model: int, split: int) -> None:
        """Add what the user should know about this fit."""
        if self.unweighted:
            answer.remarks.append((model, split, "unweighted", ""))
        last = steps_of(self.estimator)[-1]
        if chosen := getattr(last, "best_params_", None):
            text = describe_choice(last, chosen, getattr(last, "best_index_", 0))
            answer.remarks.append((model, split, "choice", text))

    def _decides_by_class(self) -> bool:
        """An SVM may give a value for each pair of classes. It is told not to, where we can reach it."""
        if self.labels is None or len(self.labels) < 3:
            return True
        last = steps_of(self.estimator)[-1]
        while hasattr(last, "best_estimator_"):
            last = steps_of(last.best_estimator_)[-1]
        if type(last).__name__ != "FrozenEstimator" and getattr(last, "decision_function_shape", None) == "ovo":
            last.decision_function_shape = "ovr"
        return all(getattr(part, "decision_function_shape", None) != "ovo" for part in parts_of(last))

    def _by_class(self, values: Any, absent: float) -> Floats:
        """Columns placed by the one list of classes, whichever of them the training rows had."""
        assert self.labels is not None
        if not np.isfinite(values).all():
            raise ValueError("the model's probabilities or decision values are not all finite")
        columns = self.encode(np.asarray(getattr(self.estimator, "classes_", self.labels)))
        placed = np.full((len(values), self.target.n_classes), absent)
        placed[:, columns] = values
        return placed


class _OnOneThread:
    """CatBoost predicts on every core, whatever it was fitted on, unless each call says otherwise."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __getattr__(self, method: str) -> Any:
        return partial(getattr(self._model, method), thread_count=1)


def fit(estimator: Any, X: Any, target: Target) -> Fitted:
    """Fit `estimator` itself on these training rows, with their weights, groups, times and fit parameters."""
    y, labels, codes = target.y.copy(), None, None
    if target.classes is not None:
        codes = np.flatnonzero(np.bincount(y))
        labels = target.classes[codes] if takes_labels(estimator, target.classes) else np.arange(len(codes))
        y = labels[np.searchsorted(codes, y)]
    y = as_given(y, estimator, X, target)
    fitting: AbstractContextManager[Any] = nullcontext(estimator)
    if needs_stopping_rows(estimator, fit_params(estimator, target), target):
        learn, watch = stopping_rows(estimator, target)
        beside = _arguments(estimator, target.take(watch))[0]
        fitting = watching(estimator, take_rows(X, watch), take_rows(y, watch), beside)
        X, y, target_of_fit = take_rows(X, learn), take_rows(y, learn), target.take(learn)
    else:
        target_of_fit = target
    bind_inner_splits(estimator, target_of_fit)
    arguments, unweighted = _arguments(estimator, target_of_fit)
    by_name = bool(arguments) and not routed(estimator, target.passed.params)
    routing = config_context(enable_metadata_routing=False) if by_name else nullcontext()
    with on_spare_cores(estimator), routing, fitting as fitted:
        fit_interruptibly(fitted, X, y, arguments)
    return Fitted(estimator, target, labels, codes, unweighted)


def is_fitted_alone(estimator: Any, target: Target, request: Request) -> bool:
    """Whether it asks for something that only a plain fit gives, and no engine may answer for it."""
    # Engines weigh a pipeline's last step, and no other.
    if target.weights is not None and weight_requests(estimator):
        return True
    if fit_keywords(estimator, target) or needs_stopping_rows(estimator, {}, target):
        return True
    # Of more than two classes, engines give decision values only in place of probabilities.
    has_both = hasattr(estimator, "decision_function") and hasattr(estimator, "predict_proba")
    return "decision" in request.needs and target.n_classes > 2 and has_both


def _arguments(estimator: Any, target: Target) -> tuple[dict[str, Any], bool]:
    """The keywords of `fit`, and whether there are weights that none of them takes."""
    if routed(estimator, target.passed.params):
        for_weights, for_groups = routed(estimator, ["sample_weight"]), routed(estimator, ["groups"])
    else:
        for_weights = [] if target.weights is None else weight_arguments(estimator)
        for_groups = [] if target.groups is None else group_arguments(estimator)
    arguments: dict[str, Any] = {}
    for keywords, values in ((for_weights, target.weights), (for_groups, target.groups)):
        if values is not None:
            arguments |= dict.fromkeys(keywords, values.copy())
    return arguments | fit_params(estimator, target), target.weights is not None and not for_weights


def describe_choice(search: Any, parameters: dict[str, Any], position: int) -> str:
    """A built-in model's choice is told in the words of its spec."""
    if isinstance(tuning := getattr(search, "scoring", None), Tuning):
        parameters = {name: "none" if value is None else value for name, value in tuning.settings[position].items()}

    def shown(name: str, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        value = float(f"{value:.6g}") if isinstance(value, float) else value
        is_number = isinstance(value, int | float | None) and not is_secret_name(name.rpartition("__")[2])
        return value if is_number else value_text(name, value)

    return json.dumps({name: shown(name, value) for name, value in parameters.items()}, sort_keys=True)


def _predicts_the_likeliest(estimator: Any) -> bool:
    """Whether `predict` would only work out the probabilities again, at a cost that matters."""
    kind = library_of(estimator), type(estimator).__name__
    return kind in _LIKELIEST or (kind == ("sklearn", "KNeighborsClassifier") and estimator.weights == "uniform")


def _one_a_row(predicted: Any, dtype: type | None = None) -> Array:
    values = np.asarray(predicted, dtype=dtype)
    if values.size != len(values):
        raise ValueError(f"the model must give one prediction a row; got shape {values.shape}")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError("the model's predictions are not all finite")
    return values.ravel()


def _first_line(problem: object) -> str:
    lines = str(problem).strip().splitlines()
    return type(problem).__name__ + (f": {lines[0][:400]}" if lines else "")
