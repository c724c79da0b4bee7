"""Built-in models that are tuned anew inside each training set. Each is a grid search over the spec's own settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold

from careo.core.arrays import Array, Floats
from careo.core.dataset import take_rows
from careo.core.metrics import Metric, Sample, resolve_metrics
from careo.core.metrics.of_costs import take_cheapest
from careo.core.predictions import Predictions
from careo.core.target import Target
from careo.models.features import Features

Space = Mapping[str, Sequence[Any]]

_FOLDS = 3
_ROWS_TO_GAUGE_DISTANCES = 2000


def _neighbours(features: Features) -> Space:
    # The search's training sets must hold k rows. In time order, its first is a small part of the table.
    most = features.n_rows // (4 if features.data.target.time is None else 16)
    sizes = [k for k in (1, 3, 7, 15, 31, 63) if k <= max(1, most)]
    return {"k": sizes[::-1], "weights": ("uniform", "distance")}


def _svm(features: Features) -> Space:
    """The kernel's width is in the columns' units, so its values are set around scikit-learn's "scale"."""
    rows = np.arange(0, features.n_rows, 1 + features.n_rows // _ROWS_TO_GAUGE_DISTANCES)
    X = take_rows(features.data.X, rows)
    for step in features.steps():
        # Any target will do, and the real one must play no part outside the training sets.
        X = step.fit_transform(X, np.arange(len(rows)) % 2)
    X = sparse.csr_array(X if sparse.issparse(X) else np.asarray(X), dtype=np.float64)
    variance = float((X.power(2).mean(axis=0) - X.mean(axis=0) ** 2).sum())
    usual = 1 / variance if variance > 0 else 1.0
    return {"C": (0.1, 1, 10, 100), "gamma": [float(f"{factor * usual:.2g}") for factor in (0.1, 0.5, 2.5)]}


# Twelve settings each, so that no model wins by effort. The more cautious come first, since a tie goes to the first.
SPACES: dict[str, Callable[[Features], Space]] = {
    "boosting": lambda _: {"depth": (2, 4, None), "rounds": (25, 75, 150, 300)},
    "forest": lambda _: {"leaf": (20, 8, 3, 1), "columns": (0.15, 0.4, 1.0)},
    "knn": _neighbours,
    "logistic": lambda _: {"C": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)},
    "svm": _svm,
    "tree": lambda _: {"depth": (2, 4, 7, None), "leaf": (25, 5, 1)},
}


@dataclass(frozen=True, eq=False)
class Tuning:
    """The scorer of such a search: the comparison's own metric. It also knows how the specs call its candidates."""

    metric: Metric
    outline: Target = field(repr=False)
    """The comparison's target without its rows: the classes, the positive one and the costs."""
    settings: tuple[dict[str, Any], ...] = field(repr=False)

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Floats | None = None) -> float:
        classes, y, predictions = self.outline.classes, np.asarray(y), Predictions(estimator.predict(X))
        if classes is not None:
            y = np.searchsorted(classes, y)
            predictions = Predictions(np.searchsorted(classes, predictions.value), *_by_class(estimator, X, classes))
            take_cheapest(predictions, self.outline.costs)
        sample = Sample(replace(self.outline, y=y, weights=sample_weight), np.arange(len(y)), np.ones(len(y)))
        return -self.metric.sign * float(self.metric.score(sample, predictions))


def _by_class(estimator: Any, X: Any, classes: Array) -> tuple[Floats | None, Floats | None]:
    """Probabilities or else decision values, with a column for each class."""
    has_probability = hasattr(estimator, "predict_proba")
    values = estimator.predict_proba(X) if has_probability else estimator.decision_function(X)
    if values.ndim == 1:
        values = np.column_stack([-values, values])
    placed = np.full((len(values), len(classes)), 0.0 if has_probability else np.finfo(float).min)
    placed[:, np.searchsorted(classes, estimator.classes_)] = values
    return (placed, None) if has_probability else (None, placed)


def tuned(kind: str, build: Callable[..., Any], features: Features, metric: Metric | None) -> GridSearchCV:
    """`build` makes the estimator for a spec's settings."""
    space, target = SPACES[kind](features), features.data.target
    settings = tuple(dict(zip(space, values, strict=True)) for values in product(*space.values()))
    estimators = [build(**each) for each in settings]
    parameters = [_plain_parameters(estimator) for estimator in estimators]
    varying = [
        name for name, first in parameters[0].items() if any(repr(each[name]) != repr(first) for each in parameters)
    ]
    grid = [{name: [each[name]] for name in varying} for each in parameters]
    if metric is None or not _can_be_tuned_for(metric, estimators[0]):
        [metric] = resolve_metrics(None, target)
    outline = Target(target.y[:0].copy(), target.classes, target.positive, costs=target.costs)
    scoring = Tuning(metric, outline, settings)
    return GridSearchCV(estimators[0], grid, scoring=scoring, cv=_folds(target))


def _plain_parameters(estimator: Any) -> dict[str, Any]:
    return {
        name: value for name, value in estimator.get_params().items() if isinstance(value, str | int | float | None)
    }


def _can_be_tuned_for(metric: Metric, estimator: Any) -> bool:
    lacks_probability = metric.needs == "probability" and not hasattr(estimator, "predict_proba")
    return not lacks_probability and not getattr(metric, "reads_features", False)


def _folds(target: Target) -> Any:
    if target.groups is not None or target.time is not None:
        return _FOLDS  # A plain number follows them.
    # Shuffled, since a table may be sorted. A class of a few rows can have too few in a training set to stratify.
    is_stratified = target.classes is not None and np.bincount(target.y).min() >= 2 * _FOLDS
    return (StratifiedKFold if is_stratified else KFold)(_FOLDS, shuffle=True, random_state=0)
