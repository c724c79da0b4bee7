import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LassoCV, LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold

from careo.models.estimators.penalised import (
    RIDGE_PENALTIES,
    LassoLogistic,
    LassoLogisticOnWideTables,
    LassoTuned,
    LogisticRegressionByNewton,
    RidgeTunedClassifier,
    RidgeTunedRegressor,
    penalty_of,
)


def table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.6)
    return X, 2 * X[:, 0] - X[:, 1] + rng.logistic(size=rows) > 0.5, rng.exponential(size=rows)


@pytest.mark.parametrize(
    ("kind", "container"),
    [
        (LassoLogistic, np.asarray),
        (LassoLogisticOnWideTables, np.asarray),
        (LassoLogisticOnWideTables, sparse.csr_matrix),
    ],
)
@pytest.mark.parametrize(("rows", "columns", "alpha"), [(300, 8, 1), (300, 8, 12), (40, 90, 1), (60, 3, 0.05)])
def test_the_lasso_meets_the_conditions_for_a_minimum(rows, columns, alpha, kind, container):
    X, y, weights = table(rows, columns)
    model = kind(alpha).fit(container(X), y, sample_weight=weights)
    (coefficients,) = model.coef_
    residuals = weights * (y - expit(X @ coefficients + model.intercept_))
    slopes, used = residuals @ X / alpha, coefficients != 0
    assert abs(residuals.sum()) < 0.01
    np.testing.assert_allclose(slopes[used], np.sign(coefficients[used]), atol=0.02)
    assert (np.abs(slopes[~used]) < 1.02).all()


def test_c_keeps_its_meaning():
    X, y, _ = table(200, 3)
    model = LogisticRegression(**penalty_of(0.05), tol=1e-10).fit(X, y)
    residuals = y - model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(model.coef_[0], 0.05 * residuals @ X, atol=1e-5)


def with_indicators(seed, weighted):
    """Indicators that add up to one, a constant, and a column in large units."""
    X, _, weights = table(150, 4, seed)
    rng = np.random.default_rng(seed)
    X = np.column_stack([X * [1, 1, 1, 50], np.eye(3)[rng.integers(3, size=150)], np.ones(150)])
    return X, X[:, 0] + X[:, 4] + rng.normal(size=150), weights if weighted else None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_logistic_regression_reaches_scikit_learns_optimum(C, weighted):
    X, y, weights = with_indicators(1, weighted)
    exact = LogisticRegression(**penalty_of(C), solver="newton-cholesky", tol=1e-12).fit(X, y > 0, weights)
    ours = LogisticRegressionByNewton(C).fit(X, y > 0, weights)
    np.testing.assert_allclose(ours.predict_proba(X), exact.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("cuts", [None, [0], [-0.5, 1]])
@pytest.mark.parametrize("seed", range(3))
def test_tuned_ridge_is_scikit_learns(seed, cuts, weighted):
    X, y, weights = with_indicators(seed, weighted)
    if cuts is None:
        ours, theirs, method = RidgeTunedRegressor(), RidgeCV(RIDGE_PENALTIES), "predict"
    else:
        ours, theirs, method = RidgeTunedClassifier(), RidgeClassifierCV(RIDGE_PENALTIES), "decision_function"
        y = np.searchsorted(cuts, y)
    ours, theirs = (getattr(model.fit(X, y, weights), method)(X) for model in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_tuned_lasso_is_scikit_learns(seed, weighted):
    X, y, weights = with_indicators(seed, weighted)
    theirs = LassoCV(alphas=20, cv=KFold(5, shuffle=True, random_state=0), tol=1e-10, max_iter=10**5).fit(X, y, weights)
    ours = LassoTuned().fit(X, y, weights)
    assert ours.alpha_ == pytest.approx(theirs.alpha_)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)
