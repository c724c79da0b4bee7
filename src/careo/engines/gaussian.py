"""LDA, QDA and naive Bayes: each class's moments are summed once, and each split takes its test rows out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit

from careo.core.arrays import Bools, Floats, Ints
from careo.core.dataset import Dataset
from careo.core.predictions import Predictions
from careo.core.splits import Split
from careo.engines.block import Block
from careo.engines.linear.moments import Gram, full_moments
from careo.engines.matching import behind_scaler, is_default, is_narrow_float
from careo.engines.protocol import Answer, Engine, Request
from careo.engines.scaling import scaler_is_unsure

_EPS = np.finfo(np.float64).eps

_MOST_COVARIANCE_CELLS = 10_000_000
# Naive Bayes needs no covariances, so on wider tables a refit is quicker than forming them.
_MOST_COLUMNS_FOR_NAIVE_BAYES = 100
_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """The axes are splits, classes, then columns. Everything is in the model's units: after its scaler, if any."""

    counts: Floats
    means: Floats
    """Measured from the mean of all training rows."""
    covariances: Floats
    centre: Floats
    """Splits by columns: that mean, in the table's own units."""
    scale: Floats
    """Splits by columns: what the scaler divides by, or 1."""
    shrinking: Floats
    """For each split, the most that subtraction shrank a sum of squares: its rounding errors grew by as much."""
    sound: Bools

    @property
    def priors(self) -> Floats:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariances, axis1=2, axis2=3)

    @property
    def total_variances(self) -> Floats:
        return np.einsum("sc,scp->sp", self.priors, self.variances + self.means**2)


class ClassSums:
    def __init__(self, X: Floats, y: Ints, n_classes: int) -> None:
        self._y, self._position = y, np.empty(len(y), dtype=np.intp)
        self.grams = []
        for label in range(n_classes):
            rows = np.flatnonzero(y == label)
            self._position[rows] = np.arange(len(rows))
            self.grams.append(Gram(X[rows], np.empty((len(rows), 0)), None))

    def moments(self, splits: tuple[Split, ...], *, scaled: bool) -> ClassMoments:
        each = [full_moments(gram, [self._within(s, label) for s in splits]) for label, gram in enumerate(self.grams)]
        counts, means, squares, magnitudes, scatter, sound = (
            np.stack([getattr(moments, name) for moments in each], axis=1)
            for name in ("weight", "mean", "squares", "magnitude", "matrix", "sound")
        )
        columns = np.arange(squares.shape[2])
        scatter[:, :, columns, columns] = squares
        means += np.array([gram.origin for gram in self.grams])
        priors = counts / counts.sum(axis=1, keepdims=True)
        centre = np.einsum("sc,scp->sp", priors, means)
        means -= centre[:, None]
        # A column that is constant in every class, at one value but for rounding, is constant.
        sizes = np.max([gram.size for gram in self.grams], axis=0)
        constant = ~squares.any(axis=1) & (np.abs(means).max(axis=1) <= 1e-14 * sizes)
        means = np.where(constant[:, None], 0, means)
        variance = np.einsum("sc,scp->sp", priors, squares / counts[..., None] + means**2)
        scale = np.sqrt(np.where(scaled & (variance > 0), variance, 1))
        return ClassMoments(
            counts,
            means / scale[:, None],
            scatter / (counts[..., None, None] * scale[:, None, :, None] * scale[:, None, None, :]),
            centre,
            scale,
            np.where(squares > 0, magnitudes / squares, 1).max(axis=(1, 2)),
            (sound & (counts > 1)).all(axis=1) & ~scaler_is_unsure(variance, centre, len(self._y)).any(axis=1),
        )

    def _within(self, split: Split, label: int) -> Split:
        test, train = (
            None if rows is None else self._position[rows[self._y[rows] == label]]
            for rows in (split.test, split.listed_train)
        )
        assert test is not None
        return Split(len(self.grams[label].table), test, train)


@dataclass(frozen=True, eq=False)
class ClassScores:
    values: Floats
    """Splits by classes by places: the log of each class's probability, but for a constant."""
    error: Floats
    """For each split, roughly the relative error of these or of scikit-learn's. Infinite declines."""


def _linear_scores(model: Any, moments: ClassMoments, X: Floats) -> ClassScores:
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
    return ClassScores(values, np.where(unsure, np.inf, error))


def _quadratic_scores(model: Any, moments: ClassMoments, X: Floats) -> ClassScores:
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
    return ClassScores(values, np.where(refused.any(axis=1), np.inf, error))


def _naive_scores(model: Any, moments: ClassMoments, X: Floats) -> ClassScores:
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
    return ClassScores(values, _error(moments, 1 + largest, np.sqrt(variances)))


def _products(vectors: Floats, X: Floats) -> Floats:
    """Splits by places. X has the same places for all splits, or its own for each."""
    return vectors @ X[0].T if len(X) == 1 else np.vecdot(X, vectors[:, None])


def _near(values: Floats, threshold: float) -> Bools:
    return (values > threshold / 10) & (values < threshold * 10)


def _error(moments: ClassMoments, condition: Floats, spreads: Floats) -> Floats:
    """Rounding grows with the condition number, and with the data's distance from the origin."""
    distance = np.abs(moments.centre / moments.scale)[:, None] + np.abs(moments.means)
    return 20 * _EPS * (condition * moments.shrinking + (distance / spreads).max(axis=(1, 2)))


class Gaussians(Engine):
    name = "class-moments"
    batched = True

    @classmethod
    def share_key(cls, estimator: Any, data: Dataset, request: Request) -> Hashable | None:
        model, scaled = behind_scaler(estimator)
        if not data.target.n_classes or not _is_known(model) or data.matrix is None or is_narrow_float(data.matrix):
            return None
        p = data.matrix.shape[1]
        if _scorer(model) is _naive_scores and (data.target.weights is not None or p > _MOST_COLUMNS_FOR_NAIVE_BAYES):
            return None
        fits = p < request.train_share * data.n_rows and data.target.n_classes * p * p <= _MOST_COVARIANCE_CELLS
        return (scaled,) if fits and np.bincount(data.target.y, minlength=data.target.n_classes).all() else None

    @classmethod
    def cells_per_split(cls, estimators: Sequence[Any], n_places: int, data: Dataset) -> int:
        return data.target.n_classes * (len(estimators) * n_places + data.X.shape[1] ** 2) // 2

    def __init__(self, estimators: Sequence[Any], data: Dataset, request: Request) -> None:
        super().__init__(estimators, data, request)
        assert data.matrix is not None
        self._models, self._scaled = [behind_scaler(each)[0] for each in estimators], behind_scaler(estimators[0])[1]
        self._matrix = data.matrix.astype(np.float64, copy=False)
        self._sums = ClassSums(self._matrix, data.target.y, data.target.n_classes)

    def predict(self, block: Block) -> Answer:
        predictions = self.blank_answer(block).predictions
        served = np.zeros((len(self._models), len(block)), dtype=bool)
        X = self._matrix[None] if block.is_dense else self._matrix[block.rows]
        with np.errstate(all="ignore"):
            moments = self._sums.moments(block.splits, scaled=self._scaled)
            # A split that is declined anyway must not stop the factorisation of the others.
            moments = replace(
                moments,
                **{
                    k: np.nan_to_num(getattr(moments, k), posinf=0, neginf=0)
                    for k in ("means", "covariances", "centre")
                },
            )
            for i, model in enumerate(self._models):
                try:
                    scored = _scorer(model)(model, moments, X)
                except np.linalg.LinAlgError:
                    continue
                served[i] = moments.sound & self._fill(model, scored, predictions.at(i))
        answer = self.answer(predictions, served)
        if self.data.target.weights is not None:
            answer.remarks += [(model, split, "unweighted", "") for model, split in np.argwhere(served).tolist()]
        return answer

    def _fill(self, model: Any, scored: ClassScores, predictions: Predictions) -> Bools:
        """Returns the splits in which rounding cannot have changed a label, nor a probability by much."""
        values = scored.values
        first, second = values[:, 0].copy(), np.full(predictions.value.shape, -np.inf)
        for label in range(1, values.shape[1]):
            np.putmask(predictions.value, values[:, label] > first, label)
            np.maximum(second, np.minimum(first, values[:, label]), out=second)
            np.maximum(first, values[:, label], out=first)
        margin = first - second
        slack = scored.error[:, None] * (1 + np.abs(first) + margin)
        sure = slack < margin
        if predictions.probability is not None:
            sure &= slack < _TOLERANCE * np.maximum(margin, 1)
            predictions.probability[:] = _probabilities(model, values, first).mT
        if predictions.decision is not None and values.shape[1] == 2 and _scorer(model) is not _naive_scores:
            predictions.decision[..., 1] = values[:, 1] - values[:, 0]
            predictions.decision[..., 0] = -predictions.decision[..., 1]
        return sure.all(axis=1)


def _probabilities(model: Any, values: Floats, largest: Floats) -> Floats:
    """Each in scikit-learn's order of steps: that decides which probabilities round to 0 or 1, and so tie."""
    if _scorer(model) is _linear_scores and values.shape[1] == 2:
        second = expit(values[:, 1] - values[:, 0])
        return np.stack([1 - second, second], axis=1)
    below = values - largest[:, None]
    if _scorer(model) is _naive_scores:
        others = np.where(below < 0, np.exp(below), 0).sum(axis=1)
        return np.exp(values - (np.log1p(others) + largest)[:, None])
    return np.exp(below - np.log(np.exp(below).sum(axis=1, keepdims=True)))


def _scorer(model: Any) -> Any:
    return _SCORERS.get(type(model).__name__) if type(model).__module__.startswith("sklearn.") else None


def _is_known(model: Any) -> bool:
    scorer = _scorer(model)
    if scorer is _naive_scores:
        return is_default(model, but=["var_smoothing"]) and _is_share(model.var_smoothing)
    if scorer is _quadratic_scores:
        own = {"svd": "reg_param", "eigen": "shrinkage"}.get(model.solver, "")
        known = own and is_default(model, but=["solver", own, "tol", "store_covariance"])
        return bool(known) and _is_share(getattr(model, own) or 0) and _is_share(model.tol)
    return scorer is _linear_scores and is_default(model, but=["store_covariance"])


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1


_SCORERS = {
    "LinearDiscriminantAnalysis": _linear_scores,
    "QuadraticDiscriminantAnalysis": _quadratic_scores,
    "GaussianNB": _naive_scores,
}
