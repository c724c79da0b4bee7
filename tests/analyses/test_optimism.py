import tracemalloc

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import careo
from careo.analyses.optimism.resampling import blend, bootstrap_plan
from careo.analyses.optimism.smoothers import hat_of
from careo.analyses.shared.losses import resolve_loss
from careo.core.dataset import Dataset
from careo.core.target import Target
from careo.models.estimators.least_squares import LeastSquaresRegressor


def sample(n, p=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X[:, 0] + rng.normal(size=n)


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        LinearRegression(fit_intercept=False),
        LeastSquaresRegressor(),
        Ridge(7),
        Ridge(7, fit_intercept=False),
        make_pipeline(PolynomialFeatures(2), StandardScaler(), Ridge(3)),
        KNeighborsRegressor(2),
        KNeighborsRegressor(5, weights="distance"),
    ],
)
def test_effective_parameters_are_the_trace_of_the_hat_matrix(model):
    X, y = sample(20, 3)
    X = np.column_stack([X, X[:, 0], np.ones(20)])
    X[:3] = X[0]
    matrix = np.column_stack([clone(model).fit(X, unit).predict(X) for unit in np.eye(20)])
    hat = hat_of(model, Dataset(X, Target(y)), 0)
    assert (hat.trace, hat.squares) == pytest.approx((np.trace(matrix), np.square(matrix).sum()))


@pytest.mark.parametrize(
    "model",
    [make_pipeline(SelectKBest(f_regression, k=2), Ridge()), LinearRegression(positive=True), DecisionTreeRegressor()],
)
def test_a_fit_that_is_not_linear_in_y_has_no_closed_form(model):
    X, y = sample(20)
    assert hat_of(model, Dataset(X, Target(y)), 0) is None


def test_least_squares_gets_the_textbook_figures():
    X, y = sample(200)
    row = careo.optimism(LinearRegression(), X, y, cv=KFold(5)).summary().iloc[0]
    scores = cross_validate(LinearRegression(), X, y, scoring="neg_mean_squared_error", return_train_score=True)
    assert row.gap == pytest.approx(scores["train_score"].mean() - scores["test_score"].mean())
    squares = np.square(LinearRegression().fit(X, y).predict(X) - y).sum()
    noise = squares / (200 - 5)
    assert [row.parameters, row.closed_form_gap] == pytest.approx([5, 2 * noise * 5 / 200])
    assert row.cp == pytest.approx((squares + 2 * 5 * noise) / 200)


def test_the_simulated_penalty_agrees_with_the_closed_form_and_sees_a_search():
    models = ["linear", "ridge:alpha=50", "knn:k=1,5", make_pipeline(SelectKBest(f_regression, k=1), Ridge(1e-9))]
    X, y = sample(60, 12)
    table = careo.optimism(models, X, y - X[:, 0], noise_sd=2, n_jobs=1).summary()
    assert table.closed_form_gap.iloc[[0, 2, 3]].tolist() == pytest.approx([8 * 13 / 60, 8, 8 / 5])
    assert (abs(table.covariance_penalty - table.closed_form_gap) < 4 * table.covariance_penalty_se)[:4].all()
    # Two coefficients, but the choice of the column costs more.
    assert table.covariance_penalty.iloc[4] > 8 * 2 / 60 + 4 * table.covariance_penalty_se.iloc[4]


@pytest.mark.parametrize("loss", ["error", "brier", "log_loss"])
def test_the_penalty_of_a_class_share_is_known_exactly(loss):
    n, ones = 41, np.arange(1, 41)
    share = ones / n
    gap = {
        "error": abs(share - 0.5),
        "brier": 2 * (share - 0.5) ** 2,
        "log_loss": (share - 0.5) * np.log(share / (1 - share)),
    }[loss]
    X, y = sample(n)[0], np.arange(n) % 2
    # Each of the two folds keeps the class mix, so the simulated labels are fair coins.
    result = careo.optimism(DummyClassifier(), X, y, loss=loss, cv=2, replicates=300, n_jobs=1)
    row = result.summary().iloc[0]
    assert abs(row.covariance_penalty - binom.pmf(ones, n, 0.5) @ gap) < 4 * row.covariance_penalty_se


def test_point632_plus_is_not_fooled_by_a_model_that_memorises():
    X = sample(400)[0]
    row = careo.optimism(KNeighborsClassifier(1), X, np.arange(400) % 2, replicates=20, n_jobs=1).summary().iloc[0]
    assert row.apparent == 0 and row.point632_plus == pytest.approx(0.5, abs=0.06)


def test_point632_plus_equals_a_plain_computation():
    (X, y), model = sample(50), KNeighborsRegressor(3)
    losses = np.full((10, 50), np.nan)
    for i, split in enumerate(bootstrap_plan(Target(y), 10, 0).splits):
        assert split.n_train == 50 and set(split.test) == set(range(50)) - set(split.train)
        losses[i, split.test] = (model.fit(X[split.train], y[split.train]).predict(X[split.test]) - y[split.test]) ** 2
    left_out = np.nanmean(losses[:, np.isfinite(losses).any(axis=0)], axis=0).mean()
    pairs = (model.fit(X, y).predict(X)[:, None] - y) ** 2
    apparent = np.diag(pairs).mean()
    weight = 0.632 / (1 - 0.368 * (left_out - apparent) / (pairs.mean() - apparent))
    found = careo.optimism(model, X, y, replicates=10, n_jobs=1).summary().point632_plus.item()
    assert found == pytest.approx((1 - weight) * apparent + weight * left_out)
    assert blend(0.2, 0.1, 0.5) == pytest.approx(0.368 * 0.2 + 0.632 * 0.1)


@pytest.mark.parametrize("name", ["error", "brier", "log_loss"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_no_information_rate_is_the_mean_over_all_pairs(name, n_classes):
    rng = np.random.default_rng(0)
    weights = rng.random(30)
    loss = resolve_loss(name, Target(rng.integers(n_classes, size=30), np.arange(n_classes), weights=weights))
    probability = rng.dirichlet(np.ones(n_classes), 30)
    predicted = probability.argmax(axis=1) if name == "error" else probability
    pairs = loss.of_rows(np.arange(30), predicted[:, None])
    assert loss.without_information(predicted) == pytest.approx(weights @ pairs @ weights / weights.sum() ** 2)


def test_memory_is_linear_in_the_rows():
    X, y = sample(20_000, 2)
    careo.optimism("linear", X[:50], y[:50], replicates=2)
    tracemalloc.start()
    careo.optimism("linear", X, y, replicates=2, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 8


def test_a_bootstrap_keeps_groups_whole_and_is_skipped_for_time():
    X, y = sample(60)
    groups = np.arange(60) // 3
    for split in bootstrap_plan(Target(y, groups=groups), 5, 0).splits:
        assert not set(groups[split.train]) & set(groups[split.test])
    row = careo.optimism("linear", X, y, time=groups, replicates=5).summary().iloc[0]
    assert np.isnan(row.point632_plus) and row.drop("point632_plus").notna().all()


def test_the_exact_curves():
    table = careo.optimism_curve(60).summary()
    np.testing.assert_allclose(table.loc[[2, 15], ["train", "test"]], [[0.967, 1.033], [0.75, 1.25]], atol=5e-4)
    assert careo.optimism_curve(60, noise_sd=2).summary().gap[15] == pytest.approx(2)
    assert careo.optimism_curve(10**12).summary().index[-1] == 10**12


@pytest.mark.parametrize(
    ("n", "noise_sd", "gap", "parameters"),
    [(500, 1, 0.1, 25), (500, 3, 0.9, 25), (200, 1, 0.29, 29), (499, 1, 0.1, 24), (10, 1, 5, 10), (10, 0, 0, 10)],
)
def test_affordable_parameters(n, noise_sd, gap, parameters):
    assert careo.optimism_curve(n, noise_sd=noise_sd).affordable(gap) == parameters


@pytest.mark.parametrize(
    "call",
    [
        lambda: careo.optimism_curve(0),
        lambda: careo.optimism_curve(10, noise_sd=np.nan),
        lambda: careo.optimism_curve(10).affordable(-1),
        lambda: careo.optimism("linear", sample(20)[0], np.arange(20) % 2, noise_sd=1),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(careo.InputError):
        call()
