"""A user's estimator behind the preparation that the built-in models have."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from careo.core.candidate import parts_of
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.target import Target
from careo.data import features as containers
from careo.data.roles import infer_roles
from careo.models.copies import unfitted_copy
from careo.models.estimators.preparation import Preparation
from careo.models.features import Features


def prepared(estimator: Any) -> Pipeline:
    """Put an estimator behind the preparation that the built-in models use for mixed tables.

    Missing values are filled in and marked, categories become indicators, dates become numbers, and numbers are
    standardised. Identifiers and free text are left out. All of it is learned from the training rows alone.

    Parameters
    ----------
    estimator : estimator
        Any that takes a table of numbers. It may be a search or a pipeline.

    Returns
    -------
    sklearn.pipeline.Pipeline
        Its last step is named as by `make_pipeline`, so a parameter is written like ``lgbmclassifier__num_leaves``.
        In a comparison, `categorical`, `features` and `scale` apply to it as they do to built-in models.

    Examples
    --------
    >>> import careo
    >>> import pandas as pd
    >>> from sklearn.svm import SVC
    >>> X = pd.DataFrame({"city": ["Lima", "Quito"] * 20, "age": [30, None, 41, 52] * 10})
    >>> y = X["city"] == "Lima"
    >>> result = careo.compare(["baseline", careo.prepared(SVC())], X, y, cv=4, findings=False)
    >>> result.winner().model
    'SVC'
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(f"prepared takes an instance of an estimator, like SVC(); got {estimator!r}.")
    for_classes = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    return make_pipeline(TablePreparation(for_classes), estimator)


class TablePreparation(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Finds the columns' roles in the rows that it is fitted on. A comparison swaps it for steps that know them."""

    def __init__(self, for_classes: bool = False) -> None:
        self.for_classes = for_classes

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        X = containers.as_features(X)
        self.names_ = containers.names_of(X) or ()
        columns = infer_roles(X, self.names_, categorical=set(), wanted=False)[0] if containers.has_roles(X) else ()
        # The steps ask only how many rows there are, and whether the target is classes.
        target = Target(np.zeros(containers.count_rows(X)), np.arange(2) if self.for_classes else None)
        self.steps_ = preparing_steps(Features(Dataset(X, target, columns), scale=True))
        for step in self.steps_:
            X = step.fit_transform(X, y)
        return X

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "steps_")
        X = containers.as_features(X)
        if containers.is_frame(X) and not isinstance(self.names_, range):
            X = X[list(self.names_)]
        for step in self.steps_:
            X = step.transform(X)
        return X


def bind_preparation(estimator: Any, features: Features) -> None:
    """Gives each `prepared` part the steps of the built-in models, so that a split is prepared once for them all."""
    for part in parts_of(estimator):
        if isinstance(part, Pipeline) and type(part.steps[0][1]) is TablePreparation:
            steps = [(type(step).__name__.lower(), step) for step in preparing_steps(features)]
            part.steps = [*steps, *part.steps[1:]]


def unbound(estimator: Any) -> Any:
    """A copy whose `prepared` parts know no table, and so can be bound to other columns."""
    if not any(type(part) is Preparation for part in parts_of(estimator)):
        return estimator
    copy = unfitted_copy(estimator)
    for part in parts_of(copy):
        if isinstance(part, Pipeline) and type(first := part.steps[0][1]) is Preparation:
            part.steps = [("tablepreparation", TablePreparation(first.for_classes)), *part.steps[1:]]
    return copy


def preparing_steps(features: Features) -> list[Any]:
    return keeping_sparse(features.steps(), features)


def keeping_sparse(steps: list[Any], features: Features) -> list[Any]:
    """A global `transform_output="pandas"` would make these steps refuse a sparse matrix."""
    if features.is_sparse:
        for step in steps:
            if hasattr(step, "set_output"):
                step.set_output(transform="default")
    return steps
