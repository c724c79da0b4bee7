"""A step that passes on some columns of a table, in the table's own type."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from careo.data.features import take_columns

MODEL_STEP = "model"


class ChosenColumns(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    def __init__(self, positions: tuple[int, ...]) -> None:
        self.positions = positions

    def fit(self, X: Any, y: Any = None) -> Self:
        self.is_fitted_ = True
        return self

    def transform(self, X: Any) -> Any:
        return take_columns(X, self.positions)


def on_columns(estimator: Any, positions: Sequence[int]) -> Pipeline:
    return Pipeline([("columns", ChosenColumns(tuple(positions))), (MODEL_STEP, estimator)])


def choice_of(estimator: Any) -> tuple[tuple[int, ...], Any] | None:
    """The positions and the estimator that `on_columns` was given, if that made this one."""
    if type(estimator) is not Pipeline or type(estimator.steps[0][1]) is not ChosenColumns:
        return None
    return (estimator.steps[0][1].positions, estimator.steps[1][1]) if len(estimator.steps) == 2 else None
