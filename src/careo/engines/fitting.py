"""Fitting one estimator on one split as scikit-learn would, and reading its predictions."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._split import GroupsConsumerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from careo.core.arrays import Array, Floats, Ints
from careo.core.candidate import steps_of
from careo.core.predictions import Predictions
from careo.core.seeding import global_seed
from careo.core.target import Target
from careo.engines.protocol import Answer, Request
from careo.engines.spare_cores import on_spare_cores

_OWN_THREAD_POOLS = ("lightgbm", "xgboost")
_TAKING_ARRAYS = ("sklearn", "careo", *_OWN_THREAD_POOLS)
_PASSING_KEYWORDS = ("TransformedTargetRegressor", "RFE")
_POOLING = ("VotingClassifier", "VotingRegressor", "StackingClassifier", "StackingRegressor")
_LIKELIEST = (
    ("sklearn", "RandomForestClassifier"),
    ("sklearn", "ExtraTreesClassifier"),
    ("lightgbm", "LGBMClassifier"),
)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A copy with every missing seed set, on one thread: the cores are divided among fits, not within them."""
    copy = clone(estimator)
    parameters = copy.get_params(deep=True)
    changes: dict[str, int] = {}
    for path, value in parameters.items():
        owner, _, name = path.rpartition("__")
        if name == "random_state" and value is None:
            changes[path] = seed
        elif name == "n_jobs" and (value is not None or _library(parameters.get(owner, copy)) in _OWN_THREAD_POOLS):
            changes[path] = 1
        elif name == "boosting_type" and _would_chatter(parameters.get(owner, copy)):
            changes[path.removesuffix(name) + "verbose"] = -1
    return copy.set_params(**changes) if changes else copy


@contextmanager
def guarded(answer: Answer, models: Sequence[int], split: int, seed: int) -> Iterator[None]:
    """Run users' code. What it raises or warns becomes a remark on these models, and the run goes on."""
    with warnings.catch_warnings(record=True) as caught, global_seed(seed):
        warnings.simplefilter("always")
        try:
            yield
        except Exception as error:
            answer.engines[list(models), split] = ""
            answer.remarks += [(model, split, "failure", _first_line(error)) for model in models]
    shown = (w.message for w in caught if not issubclass(w.category, DeprecationWarning | ResourceWarning))
    for text in dict.fromkeys(_first_line(message) for message in shown):
        answer.remarks += [(model, split, "warning", text) for model in models]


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
        estimator = self.estimator
        if self.labels is None:
            return Predictions(_one_a_row(estimator.predict(X), np.float64))
        probability = decision = None
        has_probability = hasattr(estimator, "predict_proba")
        if request.wants_probability and has_probability:
            probability = self._by_class(estimator.predict_proba(X), absent=0.0)
        wants_decision = request.wants_decision(self.target, has_probability=has_probability)
        if wants_decision and hasattr(estimator, "decision_function"):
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
        if chosen := getattr(steps_of(self.estimator)[-1], "best_params_", None):
            answer.remarks.append((model, split, "choice", describe_choice(chosen)))

    def _by_class(self, values: Any, absent: float) -> Floats:
        """Columns placed by the one list of classes, whichever of them the training rows had."""
        assert self.labels is not None
        if not np.isfinite(values).all():
            raise ValueError("the model's probabilities or decision values are not all finite")
        columns = self.encode(np.asarray(getattr(self.estimator, "classes_", self.labels)))
        placed = np.full((len(values), self.target.n_classes), absent)
        placed[:, columns] = values
        return placed


def fit(estimator: Any, X: Any, target: Target) -> Fitted:
    """Fit `estimator` itself on these training rows."""
    y, labels, codes = target.y.copy(), None, None
    if target.classes is not None:
        codes = np.flatnonzero(np.bincount(y))
        labels = target.classes[codes] if takes_labels(estimator, target.classes) else np.arange(len(codes))
        y = labels[np.searchsorted(codes, y)]
    arguments: dict[str, Array] = {}
    if target.weights is not None:
        arguments |= dict.fromkeys(_weight_arguments(estimator), target.weights.copy())
    unweighted = target.weights is not None and not arguments
    if target.groups is not None:
        _bind_group_splits(estimator, y, target.groups)
        arguments |= dict.fromkeys(_group_arguments(estimator), target.groups.copy())
    with on_spare_cores(estimator), config_context(enable_metadata_routing=False) if arguments else nullcontext():
        estimator.fit(X, as_given(y, estimator, X, target), **arguments)
    return Fitted(estimator, target, labels, codes, unweighted)


def as_given(y: Array, estimator: Any, X: Any, target: Target) -> Any:
    """A user's own step may need the Series that the user gave. Libraries are quicker with an array."""
    if not target.is_series:
        return y
    parts = (estimator, *estimator.get_params(deep=True).values())
    if all(_library(part) in _TAKING_ARRAYS for part in parts if hasattr(part, "fit")):
        return y
    return pd.Series(y, X.index if hasattr(X, "iloc") else None, name=target.name)


def takes_pairs(estimator: Any) -> bool:
    """Whether its features are a precomputed kernel or distances."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except Exception:  # A user's class need not have tags.
        return False


def describe_choice(parameters: dict[str, Any]) -> str:
    return json.dumps(parameters, sort_keys=True, default=lambda v: v.item() if np.isscalar(v) else repr(v))  # type: ignore[union-attr]


def _weight_arguments(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return [f"{name}__{argument}" for argument in _weight_arguments(last)]
    if isinstance(estimator, BaseSearchCV):
        return _weight_arguments(estimator.estimator)
    if has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    name = type(estimator).__name__ if _library(estimator) == "sklearn" else ""
    if name in _POOLING:
        members = [*dict(estimator.estimators).values(), getattr(estimator, "final_estimator", None)]
        weighted = (_weight_arguments(each) == ["sample_weight"] for each in members if hasattr(each, "fit"))
        return ["sample_weight"] if all(weighted) else []
    # Other wrappers pass keywords on only under metadata routing.
    inner = getattr(estimator, "regressor", None) or getattr(estimator, "estimator", None)
    return _weight_arguments(inner) if inner is not None and name in _PASSING_KEYWORDS else []


def wants_groups(estimator: Any) -> bool:
    return bool(_group_arguments(estimator) or _grouped_parts(estimator))


def _grouped_parts(estimator: Any) -> list[Any]:
    """The parts with a grouped splitter that see the rows as they are."""
    steps = steps_of(estimator)
    wrapped = [step.regressor for step in steps if type(step).__name__ == "TransformedTargetRegressor"]
    inner = [part for regressor in wrapped for part in _grouped_parts(regressor)]
    return [step for step in steps if isinstance(getattr(step, "cv", None), GroupsConsumerMixin)] + inner


def _bind_group_splits(estimator: Any, y: Array, groups: Ints) -> None:
    """Most estimators with a `cv` take no groups, but all take the splits themselves."""
    for part in _grouped_parts(estimator):
        if _library(part) == "sklearn":
            part.cv = list(part.cv.split(groups, y, groups))


def _group_arguments(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        return [f"{name}__{argument}" for name, step in estimator.steps for argument in _group_arguments(step)]
    return ["groups"] if splits_by_group(estimator) or has_fit_parameter(estimator, "groups") else []


def splits_by_group(estimator: Any) -> bool:
    """Whether the estimator has a splitter of its own that wants the groups."""
    cv = getattr(estimator, "cv", None)
    own_splitter = hasattr(cv, "split") and not isinstance(cv, str) and _library(cv) != "sklearn"
    return isinstance(cv, GroupsConsumerMixin) or (own_splitter and isinstance(estimator, BaseSearchCV))


def takes_labels(estimator: Any, classes: Array) -> bool:
    """Labels as written keep `class_weight` working. XGBoost wants 0, 1, ...; scikit-learn refuses fractions."""
    if classes.dtype.kind == "f" and (classes % 1).any():
        return False
    parts = (estimator, *estimator.get_params(deep=True).values())
    return all(_library(part) != "xgboost" for part in parts)


def _predicts_the_likeliest(estimator: Any) -> bool:
    """Whether `predict` would only work out the probabilities again, at a cost that matters."""
    kind = _library(estimator), type(estimator).__name__
    return kind in _LIKELIEST or (kind == ("sklearn", "KNeighborsClassifier") and estimator.weights == "uniform")


def _would_chatter(estimator: Any) -> bool:
    """Unless told otherwise, LightGBM writes several lines a fit to standard output, where results go."""
    return _library(estimator) == "lightgbm" and not {"verbose", "verbosity"} & set(estimator.get_params())


def _library(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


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
