"""Effective parameters of models whose fitted values are a fixed matrix H times y."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from careo.core.arrays import Floats
from careo.core.candidate import steps_of
from careo.core.dataset import Dataset, take_rows
from careo.engines.fit_params import fit_keywords
from careo.engines.scaling import centred
from careo.engines.seeding import seeded_clone
from careo.models.estimators.least_squares import RANK_TOLERANCE, LeastSquaresRegressor
from careo.models.estimators.neighbours import KNeighborsMean

_MOST_CELLS_TO_DENSIFY = 20_000_000


@dataclass(frozen=True)
class Hat:
    trace: float
    """The effective number of parameters."""
    squares: float
    """The trace of H'H: the variances of the fitted values add up to σ² times this."""

    def residual_freedom(self, n_rows: int) -> float:
        return n_rows - 2 * self.trace + self.squares


def hat_of(estimator: Any, data: Dataset, seed: int) -> Hat | None:
    """None unless the estimator is least squares, ridge or k-NN regression, behind steps that ignore y."""
    *leading, last = steps_of(seeded_clone(estimator, seed))
    reader = _READERS.get(type(last))
    if reader is None or data.target.weights is not None or getattr(last, "positive", False):
        return None
    if fit_keywords(estimator, data.target):
        return None
    X = take_rows(data.X, np.arange(data.n_rows))
    if leading:
        try:
            X = make_pipeline(*leading).fit_transform(X)
        except Exception:
            # A step that needs y, such as a selection of features, makes the fit nonlinear in y.
            return None
    if sparse.issparse(X) and reader is not _of_neighbours and X.shape[0] * X.shape[1] > _MOST_CELLS_TO_DENSIFY:
        return None
    return reader(last, X, data.target.y)


def _centred(X: Any) -> Floats:
    return centred(_dense(X))[0]


def _dense(X: Any) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def _of_built_in(_: Any, X: Any, y: Floats) -> Hat:
    design = _centred(X)
    design = design[:, design.any(axis=0)]
    singular = linalg.svdvals(design / np.linalg.norm(design, axis=0))
    rank = 1 + int(np.count_nonzero(singular > RANK_TOLERANCE * singular.max(initial=0)))
    return Hat(rank, rank)


def _of_least_squares(model: Any, X: Any, y: Floats) -> Hat:
    # Its own rank, since it drops small directions by a rule of its own.
    rank = int(model.fit(_dense(X) if sparse.issparse(X) else X, y).rank_) + bool(model.fit_intercept)
    return Hat(rank, rank)


def _of_ridge(model: Any, X: Any, y: Floats) -> Hat:
    design = _centred(X) if model.fit_intercept else _dense(X)
    singular = linalg.svdvals(design)
    squared = singular[singular > RANK_TOLERANCE * singular.max(initial=0)] ** 2
    shrinkage = squared / (squared + np.ravel(model.alpha)[0])
    return Hat(shrinkage.sum() + model.fit_intercept, shrinkage @ shrinkage + model.fit_intercept)


def _of_neighbours(model: Any, X: Any, y: Floats) -> Hat | None:
    if callable(model.weights):
        return None
    searcher = KNeighborsRegressor(model.n_neighbors) if isinstance(model, KNeighborsMean) else model
    distances, neighbours = searcher.fit(X, y).kneighbors(X)
    weights = np.ones(distances.shape)
    if model.weights == "distance":
        # A row is at no distance from itself, so it shares all of the weight with its copies.
        weights = (distances == distances[:, :1]).astype(np.float64)
    weights /= weights.sum(axis=1, keepdims=True)
    is_the_row_itself = neighbours == np.arange(len(y))[:, None]
    return Hat(weights[is_the_row_itself].sum(), np.square(weights).sum())


_READERS = {
    LeastSquaresRegressor: _of_built_in,
    LinearRegression: _of_least_squares,
    Ridge: _of_ridge,
    KNeighborsRegressor: _of_neighbours,
    KNeighborsMean: _of_neighbours,
}
