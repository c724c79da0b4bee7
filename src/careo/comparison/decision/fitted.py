"""A model of a comparison, fitted on all rows."""

import math
import warnings
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from careo.core.arrays import Array, Floats
from careo.core.candidate import Candidate
from careo.core.dataset import Dataset, take_rows
from careo.core.errors import InputError
from careo.core.metrics.of_costs import take_cheapest
from careo.core.passed import Passed
from careo.core.predictions import Need, Predictions
from careo.core.seeding import global_seed
from careo.core.target import Target
from careo.data.features import is_frame
from careo.data.new_rows import Form
from careo.data.target import make_target
from careo.engines.fit_inputs import takes_pairs
from careo.engines.fitting import fit
from careo.engines.protocol import Request
from careo.engines.seeding import seeded_clone
from careo.execution.experiment import Experiment


def _has(method: str) -> Any:
    return available_if(lambda model: hasattr(getattr(model, "estimator_", model.estimator), method))


class FittedModel(BaseEstimator):  # type: ignore[misc]
    """A model with all that it needs to predict new rows. Made by `Comparison.fit`.

    It takes rows in the form of the comparison's `X`, with or without the target and the dropped columns, and in a
    frame in any order. It answers in the original labels. It can be pickled, and loading it needs careo.

    Parameters
    ----------
    estimator : estimator
        The model, unfitted.
    form : object
        The names and types of the features.
    target : object
        The classes, the positive one and the costs.
    threshold : float, optional
        The positive class is answered from this probability up. None leaves the decision to the costs, if there
        are any, else to the model.
    random_state : int, default=0
        The seed of the model's unseeded parts.

    Attributes
    ----------
    estimator_ : estimator
        The fitted model itself, as for its coefficients.
    classes_ : numpy.ndarray
        For classes: the labels, in the order of the columns of `predict_proba`.
    """

    def __init__(
        self, estimator: Any, form: Form, target: Target, threshold: float | None = None, random_state: int = 0
    ) -> None:
        self.estimator, self.form, self.target = estimator, form, target
        self.threshold, self.random_state = threshold, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit it again, on other rows of the same form. Weights, groups and times do not carry over.

        Parameters
        ----------
        X : table
            Rows in the form of the comparison's `X`.
        y : array-like
            Their targets, with the same classes.

        Returns
        -------
        FittedModel
            This one.
        """
        target = make_target(y, task=self.target.task)
        if target.classes is not None and self.target.classes is not None:
            if target.classes.tolist() != self.target.classes.tolist():
                raise InputError("these rows do not have the model's classes. Compare anew, on them.")
            target = replace(target, positive=self.target.positive)
        return self._fit(self.form.fitted_to(X), target)

    def predict(self, X: Any) -> Array:
        """Give a label or a number for each row.

        Parameters
        ----------
        X : table
            Rows in the form of the comparison's `X`.

        Returns
        -------
        numpy.ndarray
            By the threshold or the costs, if there are any.
        """
        return self._decided(self._predictions(X, self._need_to_decide))

    @_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Give each row's probability of each of `classes_`."""
        return np.asarray(self._predictions(X, "probability").probability)

    @_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """Give the model's own decision values."""
        check_is_fitted(self)
        return self.estimator_.decision_function(self.form.fitted_to(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy, or R², as scikit-learn's estimators do.

        Parameters
        ----------
        X : table
            Rows in the form of the comparison's `X`.
        y : array-like
            Their targets.
        sample_weight : array-like, optional
            Their weights.

        Returns
        -------
        float
            Higher is better.
        """
        metric = r2_score if self.target.classes is None else accuracy_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.target.classes is None:
            return replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())
        return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        threshold = "" if self.threshold is None else f", threshold={self.threshold:.4g}"
        return f"FittedModel({self.estimator!r}{threshold})"

    def _fit(self, X: Any, target: Target) -> Self:
        with global_seed(self.random_state):
            fitted = fit(seeded_clone(self.estimator, self.random_state), X, target)
        # Without the training rows' targets, which a saved model should not carry.
        self._fitted, self.estimator_ = replace(fitted, target=self.target), fitted.estimator
        if self.target.classes is not None:
            self.classes_ = self.target.classes
        if is_frame(self.form.empty):
            self.feature_names_in_ = np.array(self.form.names, dtype=object)
        if fitted.unweighted:
            warnings.warn("the model takes no weights, so it was fitted without them.", stacklevel=4)
        return self

    @property
    def _need_to_decide(self) -> Need:
        if self.threshold is not None:
            return "score"
        return "prediction" if self.target.costs is None else "probability"

    def _predictions(self, X: Any, need: Need, where: str = "X") -> Predictions:
        check_is_fitted(self)
        return self._fitted.predict(self.form.fitted_to(X, where), Request(frozenset({need})))

    def _decided(self, predictions: Predictions) -> Array:
        target = self.target
        if self.threshold is None:
            take_cheapest(predictions, target.costs)
            return target.decode(predictions.value)
        by_class = np.asarray(predictions.get("score" if predictions.probability is None else "probability"))
        is_positive = by_class[:, target.positive] >= self.threshold
        return target.decode(np.where(is_positive, target.positive, 1 - target.positive))


def fit_named(model: str, experiment: Experiment | None, threshold: float | None) -> FittedModel:
    for candidate in experiment.candidates if experiment else ():
        if experiment and candidate.name == model:
            return fit_on_all_rows(candidate, experiment.data, experiment.seed, threshold)
    raise InputError(
        f'a stored or imported run has the predictions of "{model}", but neither the model nor the data. Use careo '
        "predict; or call careo.compare again with the run's folder as its store, which refits no split, and fit that."
    )


def fit_on_all_rows(candidate: Candidate, data: Dataset, seed: int, threshold: float | None = None) -> FittedModel:
    """As a split is fitted, so with the weights, the fit parameters, and inner splits by group or time."""
    if threshold is not None:
        check_threshold(threshold, data.target)
        _require_values_to_cut(candidate, threshold)
    # Forward splits train in order of time too, for estimators that cut their own validation set from the end.
    in_order = data.target.time is not None and not takes_pairs(candidate.estimator)
    rows = np.argsort(np.asarray(data.target.time), kind="stable") if in_order else np.arange(data.n_rows)
    no_rows = replace(data.target.take(rows[:0]), passed=Passed())
    model = FittedModel(candidate.estimator, Form.of(data, built_in=candidate.built_in), no_rows, threshold, seed)
    try:
        return model._fit(take_rows(data.X, rows), data.target.take(rows))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f'"{candidate.name}" could not be fitted: {type(error).__name__}: {error}') from error


def check_threshold(threshold: object, target: Target) -> None:
    if target.n_classes != 2:
        raise InputError("a threshold lies between two classes. Leave it out, or choose two with --classes.")
    if not isinstance(threshold, Real) or not math.isfinite(threshold):
        raise InputError(f"the threshold is a number, such as result.threshold().value; got {threshold!r}.")


def _require_values_to_cut(candidate: Candidate, threshold: float) -> None:
    if hasattr(candidate.estimator, "predict_proba"):
        if not 0 <= threshold <= np.nextafter(1, 2):
            raise InputError(f"a threshold on probabilities lies from 0 to 1; got {threshold}.")
    elif not hasattr(candidate.estimator, "decision_function"):
        raise InputError(f'"{candidate.name}" gives only labels, so it takes no threshold. Choose another model.')
