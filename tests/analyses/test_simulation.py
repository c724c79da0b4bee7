import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.legendre import legvander
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import careo

GRID = np.linspace(-1, 1, 60)


def sine(X):
    return np.sin(np.pi * X[:, 0])


def uniform(rng, n):
    return rng.uniform(-1, 1, (n, 1))


def assert_within_error(table, name, expected):
    assert (abs(table[name] - expected) <= 4 * table[f"{name}_se"] + 1e-12).all()


@pytest.fixture(scope="module")
def polynomials():
    def smooth(X):
        return np.sin(2.5 * X[:, 0] + 0.8)

    return careo.simulate("poly:degree=1..9", truth=smooth, inputs=uniform, n=60, noise_sd=0.7, replicates=2000)


def test_the_terms_add_up_to_the_measured_error(polynomials):
    table = polynomials.summary()
    np.testing.assert_allclose(table.bias2 + table.variance + table.noise, table.total)
    assert_within_error(table, "test", table.total)
    # Both see the same fits, so only the fresh noise parts them.
    assert (abs(table.test / table.total - 1) < 0.01).all() and (table.test != table.total).all()


def test_bias_falls_variance_rises_and_the_total_is_a_u_above_the_noise(polynomials):
    table = polynomials.summary()
    assert (table.bias2.diff()[1:] < 4 * table.bias2_se[1:]).all() and table.bias2.iloc[0] > 0.1
    assert (table.variance.diff()[1:] > 0).all()
    steps = np.sign(table.total.diff()[1:]).tolist()
    assert steps == sorted(steps) and steps[0] == -1 and steps[-1] == 1
    assert (table.total > table.noise).all() and table.noise.to_numpy() == pytest.approx(0.49)
    assert (table.train.diff()[1:] < 0).all()


def test_the_flexibility_curve_marks_the_minimum_and_the_start_of_overfitting(polynomials):
    curve = polynomials.flexibility()
    assert curve.index.name == "degree" and curve.index[curve.minimum].tolist() == [curve.total.idxmin()] == [3]
    assert curve.index[curve.overfitting].tolist() == [4, 5, 6, 7, 8, 9]


def test_the_best_degree_is_lower_at_the_edges():
    result = careo.simulate("poly:degree=1..9", truth="bump", n=60, noise_sd=0.5, at=[-1, 0, 1])
    left, centre, right = result.by_point().pivot(index="point", columns="model", values="total").to_numpy().argmin(1)
    assert max(left, right) + 3 <= centre


def test_with_fixed_inputs_the_terms_equal_their_closed_forms():
    result = careo.simulate("poly:degree=1..9", truth=sine, inputs=GRID, noise_sd=0.3)
    bases = [np.linalg.qr(legvander(GRID, degree))[0] for degree in range(1, 10)]
    f = np.sin(np.pi * GRID)
    bias2 = np.array([(f - basis @ (basis.T @ f)) ** 2 for basis in bases])
    variance = np.array([0.09 * (basis**2).sum(axis=1) for basis in bases])
    table, points = result.summary(), result.by_point()
    assert_within_error(table, "bias2", bias2.mean(axis=1))
    assert_within_error(table, "variance", 0.09 * np.arange(2, 11) / 60)
    assert (table.variance.diff()[1:] > 0).all()
    assert_within_error(points, "variance", variance.ravel())
    assert (abs(points.bias2 - bias2.ravel()) < 4 * points.bias2_se + 4 * variance.ravel() / 2000).all()
    np.testing.assert_allclose(points.groupby("model", sort=False).total.mean(), table.total)


@pytest.mark.parametrize("truth", [lambda X: 0, lambda X: 3 - X, sine], ids=["nothing", "line", "wrong model"])
def test_the_gap_is_twice_the_noise_for_each_parameter(truth):
    table = careo.simulate("poly:degree=1..14", truth=truth, inputs=GRID, noise_sd=1).summary()
    share = np.arange(2, 16) / 60
    assert (abs(table.test - table.train - 2 * share) < 4 * np.hypot(table.test_se, table.train_se)).all()
    if truth is not sine:
        assert_within_error(table, "train", 1 - share)
        assert_within_error(table, "test", 1 + share)
        assert_within_error(table, "bias2", 0)
        assert table.train.iloc[[0, -1]].tolist() == pytest.approx([0.967, 0.75], abs=0.015)
        assert table.test.iloc[[0, -1]].tolist() == pytest.approx([1.033, 1.25], abs=0.015)


def test_random_inputs_give_the_variance_of_gaussian_least_squares():
    n, p = 40, 5
    table = careo.simulate(
        LinearRegression(), truth=lambda X: X.sum(1), inputs=lambda rng, n: rng.normal(size=(n, p)), n=n, noise_sd=1
    ).summary()
    assert_within_error(table, "total", (1 + 1 / n) * (n - 2) / (n - p - 2))
    assert table.total_se.item() < 0.01


def test_standard_errors_match_the_spread_between_seeds():
    tables = pd.concat(
        careo.simulate("linear", truth="sine", n=30, noise_sd=0.5, replicates=100, random_state=seed).summary()
        for seed in range(60)
    )
    for name in ("bias2", "variance", "total", "test", "train"):
        assert 0.75 < tables[f"{name}_se"].mean() / tables[name].std() < 1.6


def test_a_ridge_penalty_trades_bias_for_variance():
    X = np.random.default_rng(0).normal(size=(30, 12))
    models = careo.vary(Ridge(), alpha=[0.01, 3, 30, 300])
    result = careo.simulate(models, truth=lambda X: X.mean(1) * 4, inputs=X, noise_sd=1, replicates=500)
    table = result.summary()
    assert (table.bias2.diff()[1:] > 0).all() and (table.variance.diff()[1:] < 0).all()
    assert result.flexibility().minimum.tolist() == [False, False, True, False]


def test_bagging_lowers_variance_and_boosting_lowers_bias():
    models = {
        "tree": DecisionTreeRegressor(),
        "bagged": BaggingRegressor(DecisionTreeRegressor(), n_estimators=8),
        "stump": DecisionTreeRegressor(max_depth=1),
        "boosted": GradientBoostingRegressor(max_depth=1, n_estimators=15, learning_rate=0.7),
    }
    table = careo.simulate(models, truth="sine", n=60, noise_sd=0.3, replicates=40, n_jobs=1).summary()
    for term, lower, higher in (("variance", "bagged", "tree"), ("bias2", "boosted", "stump")):
        assert table[term][higher] - table[term][lower] > 4 * np.hypot(*table[f"{term}_se"][[lower, higher]])


def test_variance_falls_as_one_over_n_and_bias_stays():
    sizes = np.array([100, 400, 1600])
    table = pd.concat(
        careo.simulate("poly:degree=1", truth="sine", n=n, noise_sd=0.3, replicates=600).summary() for n in sizes
    )
    assert_within_error(table, "bias2", 1 / 2 - 3 / np.pi**2)
    # The sandwich formula: the misfit acts as noise that differs from point to point.
    x = np.linspace(-1, 1, 10_001)
    constant = np.mean((1 + 3 * x**2) * (0.09 + (np.sin(np.pi * x) - 3 * x / np.pi) ** 2))
    assert_within_error(table, "variance", constant / sizes)


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 1e-6), (1990, 2020), (1e9, 1e9 + 1e3)])
def test_degree_15_is_right_on_any_range(low, high):
    def truth(X):
        return np.cos(15 * np.arccos(np.clip((2 * X - low - high) / (high - low), -1, 1)))

    inputs = np.linspace(low, high, 60)
    table = careo.simulate("poly:degree=14,15", truth=truth, inputs=inputs, noise_sd=0, replicates=3).summary()
    assert table.total.iloc[0] > 0.1 and table.total.iloc[1] < 1e-14


def test_noise_may_depend_on_the_input():
    result = careo.simulate(
        KNeighborsRegressor(1), truth=sine, inputs=GRID[:9], noise_sd=lambda X: abs(X), replicates=300, n_jobs=1
    )
    points = result.by_point()
    np.testing.assert_allclose(points.noise, points.x**2)
    assert_within_error(points, "variance", points.noise)


class Guess(RegressorMixin, BaseEstimator):
    def __init__(self, random_state=None, fails_above=np.inf):
        self.random_state, self.fails_above = random_state, fails_above

    def fit(self, X, y):
        if y[0] > self.fails_above:
            raise RuntimeError("no luck")
        self.value_ = np.random.default_rng(self.random_state).normal()
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)


def test_each_batch_has_its_own_seeds(monkeypatch):
    monkeypatch.setattr("careo.analyses.shared.runner._LARGEST_BATCH", 2)
    table = careo.simulate(Guess(), truth="flat", inputs=[0, 1], noise_sd=1, replicates=100, n_jobs=1).summary()
    assert table.bias2.item() < 0.1 and 0.6 < table.variance.item() < 1.5


def test_models_are_measured_on_like_samples_and_failures_are_shown_once():
    models = {"sound": Guess(), "shaky": Guess(fails_above=1.5), "broken": Guess(fails_above=-np.inf)}
    result = careo.simulate(models, truth="flat", inputs=[0, 1], noise_sd=1, replicates=60, n_jobs=1)
    table, (shaky, broken) = result.summary(), result.failures
    assert table.loc["sound"].equals(table.loc["shaky"]) and table.loc["broken"].isna().all()
    assert result.to_dict()["replicates"] == 60 - shaky.fits < 60 and broken.fits == 60
    with pytest.raises(careo.InputError, match="no luck"):
        careo.simulate(models["broken"], truth="flat", inputs=[0, 1], noise_sd=1, replicates=3)


def test_shared_work_changes_nothing():
    shared, refitted = (
        careo.simulate(["poly:degree=2,5", "knn:k=3"], truth="step", n=25, noise_sd=1, replicates=12, engine=engine)
        for engine in ("auto", "refit")
    )
    pd.testing.assert_frame_equal(shared.summary(), refitted.summary(), rtol=1e-7)


def test_memory_does_not_grow_with_the_samples(polynomials):
    def peak(replicates):
        tracemalloc.start()
        careo.simulate("poly:degree=1..3", truth="sine", n=60, noise_sd=1, replicates=replicates, n_jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(6000) < 1.1 * peak(1000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"truth": "sin"}, 'Did you mean "sine"'),
        ({"truth": lambda X: X[:3]}, "one number for each"),
        ({"truth": lambda X: X["a"]}, "NumPy array"),
        ({"truth": lambda X: np.where(X > 0, X, np.nan)}, "finite"),
        ({"truth": lambda X: X + np.random.default_rng().normal(size=X.shape)}, "add no noise"),
        ({"n": None}, "rows in each sample"),
        ({"inputs": None}, "inputs is missing"),
        ({"inputs": GRID}, "60 rows, but n is 20"),
        ({"inputs": lambda rng, n: rng.random(7)}, "must give 20 rows"),
        ({"at": np.zeros((4, 2))}, "columns"),
        ({"noise_sd": -1}, "noise_sd"),
        ({"replicates": 1}, "replicates"),
        ({"models": LogisticRegression()}, "classification"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(careo.InputError, match=message):
        careo.simulate(**{"models": "linear", "truth": sine, "inputs": uniform, "n": 20, "noise_sd": 1} | changes)
