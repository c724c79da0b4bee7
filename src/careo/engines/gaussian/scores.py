"""From class moments to the score of each class at each row, by scikit-learn's formulas."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from careo.core.arrays import Bools, Floats
from careo.engines.gaussian.moments import ClassMoments

_EPS = np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Scores:
    values: Floats
    """Splits by classes by places: the log of each class's probability, but for a constant."""
    error: Floats
    """For each split, roughly the relative error of these or of scikit-learn's. Infinite declines."""


def linear(model: Any, moments: ClassMoments, X: Floats) -> Scores:
    """LDA whitens the rows within classes, then keeps the directions in which the class means differ."""
    within = np.einsum("sc,scpq->spq", moments.priors, moments.covariances)
    variance = np.diagonal(within, axis1=1, axis2=2)
    spread = np.sqrt(np.where(variance > 0, variance, 1))
    eigenvalues, axes = np.linalg.eigh(within / (spread[:, :, None] * spread[:, None, :]))
    kept = eigenvalues > model.tol**2
    eigenvalues_kept = np.where(kept, eigenvalues, np.inf)
    whitening = axes / spread[:, :, None] / np.sqrt(eigenvalues_kept)[:, None, :]
    means = moments.means @ whitening
    _, lengths, directions = np.linalg.svd(means * np.sqrt(moments.priors)[..., None], full_matrices=False)
    shares = lengths / lengths[:, :1]
    directions *= (shares > model.tol)[..., None]
    means = means @ directions.mT
    coefficients = means @ directions @ whitening.mT / moments.scale[:, None]
    intercepts = np.log(moments.priors) - (means**2).sum(axis=2) / 2
    origin = moments.centre[0]
    intercepts -= np.vecdot(coefficients, (moments.centre - origin)[:, None])
    values = coefficients @ (X - origin).mT + intercepts[..., None]
    # Where a class has a constant other than 0, scikit-learn scales the rounding error of its mean up to a signal.
    unsure = ((variance == 0) & ((np.abs(moments.centre) > 1e-12) | moments.means.any(axis=1))).any(axis=1)
    unsure |= _near(eigenvalues, model.tol**2).any(axis=1) | _near(shares, model.tol).any(axis=1) | ~kept.any(axis=1)
    error = _error(moments, eigenvalues[:, -1] / eigenvalues_kept.min(axis=1), spread[:, None])
    return Scores(values, np.where(unsure, np.inf, error))


def quadratic(model: Any, moments: ClassMoments, X: Floats) -> Scores:
    eigenvalues, axes = np.linalg.eigh(moments.covariances)
    if model.solver == "svd":
        eigenvalues = (1 - model.reg_param) * eigenvalues + model.reg_param
    elif model.shrinkage:
        eigenvalues = (1 - model.shrinkage) * eigenvalues + model.shrinkage * eigenvalues.mean(axis=2, keepdims=True)
    least = eigenvalues[..., 0]
    whitening = axes / np.sqrt(eigenvalues)[:, :, None, :]
    origin = moments.centre[0]
    shifts = np.vecdot((moments.means + ((moments.centre - origin) / moments.scale)[:, None])[:, :, None], whitening.mT)
    whitening /= moments.scale[:, None, :, None]
    X = X - origin
    values = np.empty((*least.shape, X.shape[1]))
    for split, label in np.ndindex(least.shape):
        whitened = X[split if len(X) > 1 else 0] @ whitening[split, label]
        whitened -= shifts[split, label]
        values[split, label] = np.einsum("np,np->n", whitened, whitened)
    values = np.log(moments.priors)[..., None] - (values + np.log(eigenvalues).sum(axis=2, keepdims=True)) / 2
    # These are errors in scikit-learn, which the user must see.
    refused = (least <= 2 * model.tol) | ((moments.counts <= X.shape[2]) & (model.solver == "svd"))
    error = _error(
        moments, (eigenvalues[..., -1] / least).max(axis=1), np.sqrt(np.maximum(moments.variances, least[..., None]))
    )
    return Scores(values, np.where(refused.any(axis=1), np.inf, error))


def naive(model: Any, moments: ClassMoments, X: Floats) -> Scores:
    variances = moments.variances + model.var_smoothing * moments.total_variances.max(axis=1)[:, None, None]
    means = moments.means * moments.scale[:, None] + moments.centre[:, None]
    precisions = 1 / (variances * moments.scale[:, None] ** 2)
    values = np.empty((*moments.counts.shape, X.shape[1]))
    largest = np.zeros(len(values))
    for label in range(values.shape[1]):
        # Measured from the class's own mean in one split, the square can be multiplied out for all splits at once.
        away, shift = X - means[0, label], means[:, label] - means[0, label]
        pull = shift * precisions[:, label]
        constant = np.vecdot(shift, pull)
        values[:, label] = constant[:, None] - 2 * _products(pull, away)
        values[:, label] += _products(precisions[:, label], np.square(away, out=away))
        largest = np.maximum(largest, constant)
    values = np.log(moments.priors)[..., None] - (values + np.log(2 * np.pi * variances).sum(axis=2, keepdims=True)) / 2
    return Scores(values, _error(moments, 1 + largest, np.sqrt(variances)))


def _products(vectors: Floats, X: Floats) -> Floats:
    """Splits by places. X has the same places for all splits, or its own for each."""
    return vectors @ X[0].T if len(X) == 1 else np.vecdot(X, vectors[:, None])


def _near(values: Floats, threshold: float) -> Bools:
    return (values > threshold / 10) & (values < threshold * 10)


def _error(moments: ClassMoments, condition: Floats, spreads: Floats) -> Floats:
    """Rounding grows with the condition number, and with the data's distance from the origin."""
    distance = np.abs(moments.centre / moments.scale)[:, None] + np.abs(moments.means)
    return 20 * _EPS * (condition * moments.shrinking + (distance / spreads).max(axis=(1, 2)))
