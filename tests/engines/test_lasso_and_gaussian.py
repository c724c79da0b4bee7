import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo
from careo.engines import lasso
from tests.engines.conformance import FEATURES, PLANS, check, check_no_leak, make_data

LASSOS = [Lasso(0.01), Lasso(0.3, positive=True), ElasticNet(0.05, l1_ratio=0.2, tol=1e-7)]
GAUSSIANS = [
    LinearDiscriminantAnalysis(),
    GaussianNB(),
    QuadraticDiscriminantAnalysis(reg_param=0.01),
    QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.05, tol=0),
]

# The least share of fits that each engine must answer, as in test_conformance.py.
LASSOS_ANSWERED = {"offset": 0.45, "outlier": 0.5, "wide": 0.55, "float32": 0.55}
GAUSSIANS_ANSWERED = {
    "benign": 0.95, "duplicates": 0.85, "offset": 0.75, "mixed scales": 0.7, "outlier": 0.35, "collinear": 0.95,
    "constant": 0.75, "constant in training": 0.7, "collinear in training": 0.95, "wide": 0.4, "absent class": 0,
    "float32": 0.55, "integers": 0.9,
}  # fmt: skip


def family(n_classes, scaled):
    return [make_pipeline(StandardScaler(), m) if scaled else m for m in (GAUSSIANS if n_classes else LASSOS)]


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("for_classes", [False, True])
def test_scikit_learns_answer_or_none(features, for_classes):
    rng = np.random.default_rng(list(FEATURES).index(features))
    shares = []
    for plan in PLANS:
        n_classes = for_classes * rng.choice([2, 3])
        weighted, scores, with_train, scaled = rng.random(4) < [0.3, 0.5, 0.8, 0.5]
        data = make_data(features, n_classes=n_classes, weighted=weighted)
        shares.append(check(family(n_classes, scaled), data, plan, scores=scores, with_train=bool(with_train)))
    answered = GAUSSIANS_ANSWERED if for_classes else LASSOS_ANSWERED
    assert round(np.mean(shares), 6) >= answered.get(features, 1)


@pytest.mark.parametrize(("n_classes", "scaled"), [(0, False), (0, True), (2, True), (3, False)])
def test_benign_data_is_taken_and_test_targets_are_not_seen(n_classes, scaled):
    data = make_data("benign", n_classes=n_classes, columns=4)
    for plan in PLANS:
        assert check(family(n_classes, scaled), data, plan, scores=True) == 1, plan
    check_no_leak(family(n_classes, scaled), data)


def both_ways(models, X, y, **rest):
    settings = {"cv": KFold(4, shuffle=True, random_state=0), "n_jobs": 1, "findings": False, **rest}
    return (careo.compare(models, X, y, engine=engine, **settings) for engine in ("auto", "refit"))


@pytest.mark.parametrize("table", ["certain", "repeated rows", "blank pixels"])
def test_metrics_that_turn_on_ties_and_tiny_probabilities(table):
    X, y = (load_digits if table == "blank pixels" else load_breast_cancer)(return_X_y=True)
    if table == "repeated rows":
        X = (X[:, :6] > np.median(X[:, :6], axis=0)).astype(float)
    shared, alone = both_ways(family(2, True), X, y, metrics=["error", "auc", "log_loss"])
    # A pixel that no training row of a class has gives naive Bayes scores too large to match.
    assert sum("class-moments" in engine for engine in shared.summary()["engine"]) >= 4 - (table == "blank pixels")
    for metric in ("error", "auc", "log_loss"):
        np.testing.assert_allclose(shared.scores(metric), alone.scores(metric), rtol=1e-6)


def test_a_singular_class_still_fails_and_a_slow_lasso_still_warns():
    data = make_data("collinear", n_classes=2)
    shared, alone = both_ways([QuadraticDiscriminantAnalysis(), GaussianNB()], data.X, data.target.y)
    assert shared.failures == alone.failures != []
    data = make_data("nearly collinear", n_classes=0)
    shared, _ = both_ways({"slow": Lasso(1e-4, max_iter=2), "quick": Lasso()}, data.X, data.target.y)
    assert shared.summary()["engine"].to_dict() == {"slow": "refit", "quick": "lasso"}


@pytest.mark.parametrize("solver", ["sklearn.linear_model._gone:solver", "math:hypot"])
def test_without_scikit_learns_private_solver_a_lasso_is_refitted(solver, monkeypatch):
    monkeypatch.setattr(lasso, "_SOLVER", solver)
    monkeypatch.setattr(lasso, "_solver_works", lasso._solver_works.__wrapped__)
    data = make_data("benign", n_classes=0)
    result = careo.compare(LASSOS, data.X, data.target.y, cv=3, n_jobs=1, findings=False)
    assert set(result.summary()["engine"]) == {"refit"} and not result.failures
