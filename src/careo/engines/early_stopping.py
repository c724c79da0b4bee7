"""A booster that stops early watches a part of its own training rows, never the test rows."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from careo.core.arrays import Ints
from careo.core.target import Target
from careo.engines.fit_inputs import comes_from, is_search
from careo.engines.inner_splits import last_fold

_FOLDS = 5
"""The stopping rows are one of so many parts."""
_ASKING = {
    "catboost": ("early_stopping_rounds", "od_wait", "od_pval", "use_best_model"),
    "lightgbm": ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
    "xgboost": ("early_stopping_rounds",),
}
_CALLBACKS = ("EarlyStopping", "_EarlyStoppingCallback")
_OWN_ROWS = ("eval_set", "eval_X", "X_val")
# For each argument with a value for each row, the keyword that takes those of the stopping rows, in a list.
_BESIDE = {
    "lightgbm": {"sample_weight": "eval_sample_weight", "init_score": "eval_init_score"},
    "xgboost": {"sample_weight": "sample_weight_eval_set", "base_margin": "base_margin_eval_set"},
}


def needs_stopping_rows(estimator: Any, arguments: dict[str, Any], target: Target) -> bool:
    """Whether it is told to stop early, and `arguments`, which are those for its `fit`, name no rows to watch."""
    booster = _booster(estimator)
    given = {keyword.rpartition("__")[2]: value for keyword, value in arguments.items()}
    if any(given.get(name) is not None for name in _OWN_ROWS):
        return False
    if _is_histogram_booster(booster):
        # It takes rows of its own, but at random.
        is_dependent = target.groups is not None or target.time is not None
        return is_dependent and booster.early_stopping is True and isinstance(booster.validation_fraction, float)
    if (library := _library(booster)) is None:
        return False
    settings = booster.get_params() | given
    has_callback = any(type(each).__name__ in _CALLBACKS for each in settings.get("callbacks") or ())
    return has_callback or any((settings.get(name) or 0) > 0 for name in _ASKING[library])


def stopping_rows(estimator: Any, target: Target) -> tuple[Ints, Ints]:
    """Positions of the rows to learn from and of those to watch: the latest, whole groups, or a random part."""
    booster = _booster(estimator)
    folds = max(2, round(1 / booster.validation_fraction)) if _is_histogram_booster(booster) else _FOLDS
    learn, watch = last_fold(target, folds)
    if target.classes is None:
        return learn, watch
    # A booster cannot score a class that it has not seen.
    is_seen = np.isin(target.y, target.y[learn])
    return np.union1d(learn, np.flatnonzero(~is_seen)), watch[is_seen[watch]]


@contextmanager
def watching(estimator: Any, X: Any, y: Any, beside: dict[str, Any]) -> Iterator[Any]:
    """Gives what to fit in the estimator's place. `beside` has the stopping rows' weights and the like."""
    pipelines = _pipelines(estimator)
    last = pipelines[-1].steps[-1][1] if pipelines else estimator
    beside = {keyword.rpartition("__")[2]: values for keyword, values in beside.items()}

    def arguments() -> dict[str, Any]:
        # Asked for when the last step's turn has come, and so the others are fitted.
        leading = (step for pipeline in pipelines for _, step in pipeline.steps[:-1] if hasattr(step, "transform"))
        prepared = X
        for step in leading:
            prepared = step.transform(prepared)
        return _arguments(_booster(last), prepared, y, beside)

    if not pipelines:
        yield _Watching(last, arguments)
        return
    steps, name = pipelines[-1].steps, pipelines[-1].steps[-1][0]
    pipelines[-1].steps = [*steps[:-1], (name, _Watching(last, arguments))]
    try:
        yield estimator
    finally:
        pipelines[-1].steps[-1] = (name, last)


class _Watching(BaseEstimator):  # type: ignore[misc]
    """Stands in for the last step while it is fitted."""

    def __init__(self, model: Any, arguments: Callable[[], dict[str, Any]]) -> None:
        self.model, self.arguments = model, arguments

    def fit(self, X: Any, y: Any, **given: Any) -> "_Watching":
        with warnings.catch_warnings():
            # LightGBM 4.7 would rather have eval_y, but does not encode its labels as it does those of y.
            warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
            self.model.fit(X, y, **(self.arguments() | given))
        return self


def _arguments(booster: Any, X: Any, y: Any, beside: dict[str, Any]) -> dict[str, Any]:
    library = _library(booster)
    if library is None:
        return {"X_val": X, "y_val": y, "sample_weight_val": beside.get("sample_weight")}
    if library == "catboost":
        return {"eval_set": [(X, y)]}
    listed = {keyword: [beside[name]] for name, keyword in _BESIDE[library].items() if name in beside}
    return {"eval_set": [(X, y)], **listed, **({"verbose": False} if library == "xgboost" else {})}


def _pipelines(estimator: Any) -> list[Any]:
    """Each is the last step of the one before."""
    return [estimator, *_pipelines(estimator.steps[-1][1])] if isinstance(estimator, Pipeline) else []


def _booster(estimator: Any) -> Any:
    last = pipelines[-1].steps[-1][1] if (pipelines := _pipelines(estimator)) else estimator
    return last.estimator if is_search(last) else last


def _library(booster: Any) -> str | None:
    return next((library for library in _ASKING if comes_from(booster, library)), None)


def _is_histogram_booster(booster: Any) -> bool:
    return type(booster).__module__.startswith("sklearn.ensemble._hist_gradient_boosting")
