import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from careo.models.estimators.logistic import LassoLogistic, penalty_of


def table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.6)
    return X, 2 * X[:, 0] - X[:, 1] + rng.logistic(size=rows) > 0.5, rng.exponential(size=rows)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("rows", "columns", "alpha"), [(300, 8, 1), (300, 8, 12), (40, 90, 1), (60, 3, 0.05)])
def test_the_lasso_meets_the_conditions_for_a_minimum(rows, columns, alpha, container):
    X, y, weights = table(rows, columns)
    model = LassoLogistic(alpha).fit(container(X), y, sample_weight=weights)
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
