"""The expected score of each model, from scikit-learn's own fits and metrics on fresh data."""

import numpy as np
from sklearn import metrics
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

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
    """Metrics by models: the mean over `fits` training sets, each with a large test set of its own."""
    scores = np.empty((fits, len(cell.metrics), len(cell.models)))
    for fit in range(fits):
        train, test = cell.world(rng, n_train), cell.world(rng, max(2000, 2 * cell.n))
        for column, model in enumerate(cell.models.values()):
            weighted = "sample_weight" in train and has_fit_parameter(model, "sample_weight")
            weights = {"sample_weight": train["sample_weight"]} if weighted else {}
            fitted = clone(model).fit(train["X"], train["y"], **weights)
            predicted = fitted.predict(test["X"])
            scores[fit, :, column] = [_score(metric, fitted, test, predicted) for metric in cell.metrics]
    return scores.mean(axis=0)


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
