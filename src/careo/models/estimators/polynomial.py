"""Polynomial terms that stay well conditioned at high degree, on any range."""

from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from careo.core.arrays import Floats


def chebyshev_terms(X: Floats, low: Floats, high: Floats, degree: int) -> Floats:
    """Products of Chebyshev polynomials of total degree 1 to `degree`, lowest first. Leading axes broadcast."""
    half_range = np.where(high > low, (high - low) / 2, np.inf)
    return graded_products(chebvander((X - (low + high) / 2) / half_range, degree))


def graded_products(by_degree: Floats) -> Floats:
    """From each feature's polynomials of degree 0 and up, on the last axis, to their products by total degree."""
    n_features, degrees = by_degree.shape[-2:]
    if n_features == 1:
        return by_degree[..., 0, 1:]
    terms = []
    for total in range(1, degrees):
        for factors in combinations_with_replacement(range(n_features), total):
            columns, powers = np.unique(factors, return_counts=True)
            terms.append(by_degree[..., columns, powers].prod(axis=-1))
    return np.stack(terms, axis=-1)


class PolynomialTerms(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Spans the same functions as all powers and products up to `degree`, without the constant."""

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return chebyshev_terms(X, self.low_, self.high_, self.degree)
