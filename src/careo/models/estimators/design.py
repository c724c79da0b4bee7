"""Training rows as our estimators take them, with the work on those rows that several estimators can share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from careo.core.arrays import Array, Floats

_Work = TypeVar("_Work")


class Centred(NamedTuple):
    """Rows are multiplied by the roots of their weights, so plain products are weighted ones."""

    X: Floats
    mean: Floats
    root_weights: Floats
    gram: Floats


@dataclass(frozen=True, eq=False)
class Design:
    X: Any
    """Doubles, dense unless the estimator takes sparse ones."""
    y: Array
    """Numbers, or positions among the classes, all of which occur."""
    n_classes: int
    """0 for numbers."""
    given_weights: Floats | None = None
    _shared: dict[Any, Any] = field(default_factory=dict)

    def shared(self, work: Callable[[Self], _Work]) -> _Work:
        """The work on these rows, done for the first estimator that asks."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return self._shared[work]

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.y)) if self.given_weights is None else self.given_weights

    @cached_property
    def targets(self) -> Floats:
        """For least squares, rows by outputs: the numbers, each class's indicator, or -1 and 1 for two classes."""
        if self.n_classes == 2:
            return 2.0 * self.y[:, None] - 1
        return (self.y[:, None] == np.arange(self.n_classes) if self.n_classes else self.y[:, None]).astype(np.float64)

    @cached_property
    def centred(self) -> Centred:
        return centred(self.X, self.weights)


def centred(X: Floats, weights: Floats) -> Centred:
    mean, root_weights = weights @ X / weights.sum(), np.sqrt(weights)
    X = X - mean
    X *= root_weights[:, None]
    return Centred(X, mean, root_weights, X.T @ X)


def checked_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """One weight from 0 up for each row."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


class DesignEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator in two layers: scikit-learn's, which checks its input, over `_learn` and `_outputs`, which do not.

    An engine calls the lower layer from several threads, if it neither warns nor touches global state.
    """

    _is_thread_safe: ClassVar[bool] = True
    _takes_sparse: ClassVar[bool] = False
    _takes_missing: ClassVar[bool] = False

    def _learn(self, design: Design) -> Floats | None:
        """Returns the outputs for the training rows, if they came for free."""
        raise NotImplementedError

    def _outputs(self, X: Any) -> Floats:
        """One number a row; or rows by classes, where the largest wins."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            From 0 up. By default all rows count the same.

        Returns
        -------
        self
        """
        X, y = validate_data(self, X, y, y_numeric=not is_classifier(self), order="F", **self._checks("csc"))
        if is_classifier(self):
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            self._learn(Design(X, codes, len(self.classes_), checked_weights(sample_weight, len(y))))
        else:
            self._learn(Design(X, y.astype(np.float64), 0, checked_weights(sample_weight, len(y))))
        return self

    def _checked_outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._outputs(validate_data(self, X, reset=False, **self._checks("csr")))

    def _checks(self, sparse_format: str) -> dict[str, Any]:
        return {
            "dtype": np.float64,
            "accept_sparse": self._takes_sparse and sparse_format,
            "ensure_all_finite": "allow-nan" if self._takes_missing else True,
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.allow_nan = self._takes_sparse, self._takes_missing
        return tags


class LinearOutputs(DesignEstimator):
    """For a linear fit to a design's `targets`."""

    def _keep(self, coefficients: Floats, intercepts: Floats, design: Design) -> None:
        self._n_classes = design.n_classes
        if design.n_classes:
            self.coef_, self.intercept_ = coefficients.T, intercepts
        else:
            self.coef_, self.intercept_ = coefficients[:, 0], intercepts[0]

    def _outputs(self, X: Any) -> Floats:
        fitted = X @ self.coef_.T + self.intercept_
        return np.hstack([-fitted, fitted]) if self._n_classes == 2 else fitted


class Regressor(RegressorMixin, DesignEstimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        """Predict a number for each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._checked_outputs(X)


class Classifier(ClassifierMixin, DesignEstimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Array:
        """Predict a class for each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        chosen = self._checked_outputs(X).argmax(axis=1)
        return self.classes_[chosen]


class ProbabilityClassifier(Classifier):
    """Its outputs are probabilities."""

    def predict_proba(self, X: Any) -> Floats:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        return self._checked_outputs(X)


class DecisionClassifier(Classifier):
    """Its outputs are decision values. With two classes, one is minus the other."""

    def decision_function(self, X: Any) -> Floats:
        """Give each row's decision values.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
            The largest wins. With two classes, a value above 0 stands for the second.
        """
        outputs = self._checked_outputs(X)
        return outputs[:, 1] if outputs.shape[1] == 2 else outputs
