"""The expected score of each model, from scikit-learn's own fits and metrics on fresh data."""

import math

import numpy as np
from sklearn import metrics
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from benchmarks.calibration.worlds import Surface, task_of
from careo.data.intake import make_dataset
from careo.models.candidates import make_candidates

_FROM_PREDICTIONS = {
    "error": metrics.zero_one_loss,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "r2": metrics.r2_score,
    "mcc": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
}
_OF_POSITIVES = {"f1": metrics.f1_score, "precision": metrics.precision_score, "recall": metrics.recall_score}


def name_of(metric):
    return getattr(metric, "name", metric)


def expected_scores(cell, n_train, rng, fits):
    """Metrics by models: the mean over at least `fits` training sets, each with a large test set of other rows.

    A few training sets at a time serve as each other's test sets. A row's effects in the two roles then cancel as they
    do in cross-validation, without which the truth for two close models would be less sure than their interval.
    """
    together = 1 + math.ceil(max(2000, 2 * cell.n) / n_train)
    scores = []
    for _ in range(math.ceil(fits / together)):
        sets = [cell.world(rng, n_train) for _ in range(together)]
        for train in sets:
            test = {key: np.concatenate([each[key] for each in sets if each is not train]) for key in train}
            found = np.array([_scores(model, cell.metrics, train, test) for model in cell.models.values()])
            if isinstance(cell.world, Surface):
                # Even a million rows would mostly understate the MSE of t noise.
                found[:, [metric == "mse" for metric in cell.metrics]] -= cell.world.luck_of_the_noise(test)
            scores.append(found)
    return np.mean(scores, axis=0).T


def _scores(model, wanted, train, test):
    if isinstance(model, str):
        model = make_candidates(model, make_dataset(train["X"], train["y"], task=task_of(train)))[0].estimator
    weighted = "sample_weight" in train and has_fit_parameter(model, "sample_weight")
    weights = {"sample_weight": train["sample_weight"]} if weighted else {}
    fitted = clone(model).fit(train["X"], train["y"], **weights)
    predicted = fitted.predict(test["X"])
    return [_score(metric, fitted, test, predicted) for metric in wanted]


def _score(metric, fitted, test, predicted):
    X, y = test["X"], test["y"]
    if not isinstance(metric, str):
        return metric.function(y, predicted)
    if metric in _FROM_PREDICTIONS:
        return _FROM_PREDICTIONS[metric](y, predicted, sample_weight=test.get("sample_weight"))
    if metric in _OF_POSITIVES:
        return _OF_POSITIVES[metric](y, predicted, average="binary" if y.max() == 1 else "macro", zero_division=0)
    if metric == "specificity":
        negatives = metrics.multilabel_confusion_matrix(y, predicted, labels=[1] if y.max() == 1 else None)[:, 0]
        return np.mean(negatives[:, 0] / negatives.sum(axis=1))
    if metric in ("log_loss", "brier"):
        return (metrics.log_loss if metric == "log_loss" else metrics.brier_score_loss)(y, fitted.predict_proba(X))
    ranks = fitted.decision_function(X) if hasattr(fitted, "decision_function") else fitted.predict_proba(X)[:, 1]
    return (metrics.roc_auc_score if metric == "auc" else metrics.average_precision_score)(y, ranks)
