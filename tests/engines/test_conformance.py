import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from careo.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor
from tests.engines.conformance import FEATURES, PLANS, check, check_no_leak, make_data


def neighbours(n_classes):
    kind = KNeighborsClassifier if n_classes else KNeighborsRegressor
    return [kind(4), kind(1), kind(7, weights="distance")]


def least_squares(n_classes):
    if n_classes:
        return [LeastSquaresClassifier(), RidgeClassifier(1e-6), RidgeClassifier(10)]
    return [LeastSquaresRegressor(), LinearRegression(), Ridge(1e-6), Ridge(10)]


def scaled(family):
    def behind_scaler(n_classes):
        return [make_pipeline(StandardScaler(), estimator) for estimator in family(n_classes)]

    behind_scaler.__name__ = f"scaled_{family.__name__}"
    return behind_scaler


FAMILIES = [neighbours, scaled(neighbours), least_squares, scaled(least_squares)]


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("family", FAMILIES)
def test_engines_give_scikit_learns_answer_or_decline(family, features):
    rng = np.random.default_rng([FAMILIES.index(family), list(FEATURES).index(features)])
    for plan in PLANS:
        n_classes, columns = rng.choice([0, 0, 2, 3]), rng.choice([4, 17])
        weighted, scores, with_train = rng.random(3) < [0.3, 0.5, 0.8]
        data = make_data(features, n_classes=n_classes, columns=columns, weighted=weighted)
        check(family(n_classes), data, plan, scores=scores, with_train=bool(with_train))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_engines_take_benign_data_and_never_see_test_targets(family, n_classes):
    data = make_data("benign", n_classes=n_classes)
    for plan in PLANS:
        assert check(family(n_classes), data, plan, scores=True) == 1, plan
    check_no_leak(family(n_classes), data)
