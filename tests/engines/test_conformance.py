import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from careo.core.dataset import Dataset
from careo.engines.linear.outputs import LinearModels
from careo.engines.protocol import Request
from careo.models.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor
from careo.models.estimators.polynomial import PolynomialTerms
from tests.engines.conformance import FEATURES, PLANS, check, check_no_leak, make_data


def neighbours(n_classes):
    kind = KNeighborsClassifier if n_classes else KNeighborsRegressor
    return [kind(4), kind(1), kind(7, weights="distance")]


def least_squares(n_classes):
    if n_classes:
        return [LeastSquaresClassifier(), RidgeClassifier(1e-6), RidgeClassifier(10)]
    return [LeastSquaresRegressor(), LinearRegression(), Ridge(1e-6), Ridge(10)]


def polynomials(n_classes):
    own = [make_pipeline(PolynomialTerms(degree), least_squares(n_classes)[0]) for degree in (2, 1)]
    expansions = [
        (PolynomialFeatures(2),),
        (StandardScaler(), PolynomialFeatures(2, include_bias=False)),
        (PolynomialFeatures(2), StandardScaler()),
    ]
    models = [least_squares(n_classes)[i] for i in (1, -1, 1)]
    return own + [make_pipeline(*steps, model) for steps, model in zip(expansions, models, strict=True)]


def scaled(family):
    def behind_scaler(n_classes):
        return [make_pipeline(StandardScaler(), estimator) for estimator in family(n_classes)]

    behind_scaler.__name__ = f"scaled_{family.__name__}"
    return behind_scaler


FAMILIES = [neighbours, scaled(neighbours), least_squares, scaled(least_squares), polynomials]

# Declining is always right, so these floors keep an engine from passing by declining more. Each is the share of
# fits that it answers over all plans, rounded down to 0.05. Data that is not named must be answered in full.
ANSWERED = {
    "neighbours": {
        "ties": 0.5, "duplicates": 0.55, "offset": 0.55, "mixed scales": 0.95, "outlier": 0.75, "wide": 0.95,
        "integers": 0.85,
    },
    "scaled_neighbours": {
        "benign": 0.85, "duplicates": 0.3, "offset": 0.7, "nearly collinear": 0.9, "constant": 0.85,
        "constant in training": 0.85, "wide": 0.9, "integers": 0.85,
    },
    "least_squares": {
        "offset": 0.55, "mixed scales": 0.85, "outlier": 0.35, "collinear": 0.75, "nearly collinear": 0.75,
        "collinear in training": 0.8, "wide": 0.45, "absent class": 0.7, "float32": 0.25,
    },
    "scaled_least_squares": {
        "offset": 0, "outlier": 0.35, "collinear": 0.8, "nearly collinear": 0.65, "collinear in training": 0.85,
        "wide": 0.85, "absent class": 0.9,
    },
    "polynomials": {
        "ties": 0.95, "duplicates": 0.95, "offset": 0.7, "mixed scales": 0.95, "outlier": 0.6, "collinear": 0.6,
        "nearly collinear": 0.9, "constant": 0.65, "constant in training": 0.55, "collinear in training": 0.7,
        "wide": 0.8, "absent class": 0.65,
    },
}  # fmt: skip
ANSWERED_WHEN_WIDE = {
    "duplicates": 0.25, "offset": 0, "mixed scales": 0.5, "outlier": 0, "absent class": 0.5, "float32": 0.5,
}  # fmt: skip


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("family", FAMILIES)
def test_engines_give_scikit_learns_answer_or_decline(family, features):
    rng = np.random.default_rng([FAMILIES.index(family), list(FEATURES).index(features)])
    shares = []
    for plan in PLANS:
        n_classes, columns = rng.choice([0, 0, 2, 3]), rng.choice([4, 17])
        weighted, scores, with_train = rng.random(3) < [0.3, 0.5, 0.8]
        data = make_data(features, n_classes=n_classes, columns=columns, weighted=weighted)
        shares.append(check(family(n_classes), data, plan, scores=scores, with_train=bool(with_train)))
    assert round(np.mean(shares), 6) >= ANSWERED[family.__name__].get(features, 1)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_engines_take_benign_data_and_never_see_test_targets(family, n_classes):
    data = make_data("benign", n_classes=n_classes)
    for plan in PLANS:
        assert check(family(n_classes), data, plan, scores=True) == 1, plan
    check_no_leak(family(n_classes), data)


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 1), (46, 230), (1990, 2020)])
def test_nested_degrees_match_even_where_linear_regression_drops_directions(low, high):
    data = make_data("benign", n_classes=0)
    data = Dataset(np.interp(data.X[:, :1], (-3, 3), (low, high)), data.target)
    raw = [make_pipeline(PolynomialFeatures(degree), LinearRegression()) for degree in range(1, 10)]
    own = [make_pipeline(PolynomialTerms(degree), LeastSquaresRegressor()) for degree in (1, 4, 9)]
    assert check(raw + own, data, "k-fold") > 0.9


@pytest.mark.parametrize("plan", PLANS)
def test_a_grid_search_chooses_as_scikit_learn_does(plan):
    shuffled = KFold(3, shuffle=True, random_state=1)
    for_classes = [
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 1, 3]}, cv=2),
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, cv=2, scoring="neg_log_loss"),
    ]
    ridge = make_pipeline(StandardScaler(), Ridge())
    for_numbers = [GridSearchCV(ridge, {"ridge__alpha": [1, 10, 100]}, cv=shuffled)]
    assert check(for_classes, make_data("benign", n_classes=2), plan, scores=True) == 1
    assert check(for_numbers, make_data("benign", n_classes=0), plan) == 1


@pytest.mark.parametrize("features", FEATURES)
def test_more_columns_than_rows(features):
    shares = []
    for n_classes, family, plan in ((0, least_squares, "k-fold"), (3, scaled(least_squares), "small parts")):
        data = make_data(features, n_classes=n_classes, columns=200)
        shares.append(check(family(n_classes), data, plan, scores=True))
    assert np.mean(shares) >= ANSWERED_WHEN_WIDE.get(features, 1)


@pytest.mark.parametrize(("extras", "is_served"), [({"score"}, True), (set(), False)])
def test_rounding_in_decision_values_causes_a_refit_only_if_a_metric_uses_them(extras, is_served):
    request = Request(frozenset({"prediction", "score"}), extras=frozenset(extras))
    models = LinearModels([LeastSquaresClassifier()], make_data("benign", n_classes=2).target, request)
    predictions, served = models.predictions(np.array([[[[-0.5, 0.25]]]]), slack=np.array([[1e-4]]))
    assert served.item() == is_served
    assert predictions.decision[0, 0, :, 1].tolist() == [-0.5, 0.25]
