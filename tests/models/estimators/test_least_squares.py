import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from careo.models.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor
from careo.models.estimators.polynomial import PolynomialTerms


@parametrize_with_checks([LeastSquaresClassifier(), LeastSquaresRegressor()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_the_classifier_is_regression_on_indicators():
    X, y = load_iris(return_X_y=True)
    expected = LinearRegression().fit(X, np.eye(3)[y]).predict(X)
    model = LeastSquaresClassifier().fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), expected.argmax(axis=1))


@pytest.mark.parametrize("shape", [(40, 6), (10, 25)])
def test_of_equally_good_solutions_it_takes_the_shortest(shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape) * rng.uniform(0.1, 10, shape[1]), rng.normal(size=shape[0])
    X[:, 0], X[:, 1] = 3 * X[:, 2] - X[:, 3], 0.1
    np.testing.assert_allclose(LeastSquaresRegressor().fit(X, y).coef_, LinearRegression().fit(X, y).coef_, atol=1e-10)


def test_a_dummy_survives_beside_a_huge_column():
    rng = np.random.default_rng(0)
    X = np.c_[1e9 * rng.normal(size=50), rng.integers(2, size=50)]
    assert LeastSquaresRegressor().fit(X, 5 * X[:, 1]).coef_[1] == pytest.approx(5)


def test_degree_15_is_right_far_from_the_origin():
    x = np.linspace(1990, 2020, 80)
    y = np.sin(x / 2)
    terms = PolynomialTerms(15).fit_transform(x[:, None])
    expected = np.polynomial.Legendre.fit(x, y, 15)(x)
    np.testing.assert_allclose(LeastSquaresRegressor().fit(terms, y).predict(terms), expected, atol=1e-10)
