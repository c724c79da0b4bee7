import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import entr, expit
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import careo
from careo.analyses.shared.losses import resolve_loss
from careo.analyses.shared.rounds import Partitioner, make_rounds
from careo.core.target import Target
from careo.data.intake import make_dataset


def truth(X):
    return np.sin(2 * X[:, 0]) + X[:, 1]


def inputs(rng, n):
    return rng.uniform(-1, 1, (n, 3))


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    X = inputs(rng, n)
    return X, truth(X) + rng.normal(0, 0.5, n)


def test_the_variance_of_a_simulation_is_recovered():
    models = {"least squares": LinearRegression(), "1-NN": KNeighborsRegressor(1), "tree": DecisionTreeRegressor()}
    tables = [careo.bias_variance(models, *sample(200, seed), n_jobs=1).summary() for seed in range(12)]
    n_train = tables[0].n_train.iloc[0]
    known = careo.simulate(models, truth=truth, inputs=inputs, n=n_train, noise_sd=0.5, replicates=400, n_jobs=1)
    mean, known = sum(tables) / len(tables), known.summary()
    assert n_train == 90
    np.testing.assert_allclose(mean.variance, known.variance, rtol=0.1)
    np.testing.assert_allclose(mean.bias2_plus_noise, known.bias2 + known.noise, rtol=0.1)


def test_standard_errors_match_the_spread_between_samples():
    tables = pd.concat(careo.bias_variance(LinearRegression(), *sample(100, seed)).summary() for seed in range(40))
    for name in ("loss", "variance", "bias2_plus_noise"):
        assert 0.75 < tables[f"{name}_se"].mean() / tables[name].std() < 1.6


@pytest.mark.parametrize("loss", [None, "brier", "log_loss"])
@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]], ids=["two classes", "three"])
def test_every_loss_adds_up(loss, cuts):
    X, y = sample(200)
    labels = np.array(["no", "yes", "maybe"])[np.digitize(y, cuts)]
    models = careo.vary(KNeighborsClassifier(), n_neighbors=[1, 15])
    table = careo.bias_variance(models, X, labels, loss=loss, cv=5).summary()
    np.testing.assert_allclose(table.variance + table.bias2_plus_noise, table.loss, rtol=1e-14)
    assert (table > 0).drop(columns="train").all(axis=None)
    # The 0-1 term is signed, so it need not grow with flexibility.
    assert loss is None or table.variance.is_monotonic_decreasing


def test_zero_one_variance_is_signed():
    loss = resolve_loss("0-1", Target(np.array([0, 0, 0, 0]), np.array(["a", "b", "c"])))
    fits = np.array([[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [1, 1, 1, 2, 2], [0, 0, 1, 1, 2]]).T
    # The vote is right; wrong; wrong whatever the others say; and tied between right and wrong.
    np.testing.assert_allclose(loss.variance(np.arange(4), fits), [0.4, -0.4, 0, 0.1])


def test_log_loss_variance_is_the_divergence_from_the_geometric_mean():
    rng = np.random.default_rng(0)
    fits = rng.dirichlet(np.ones(3), (5, 8))
    centre = fits.prod(axis=0) ** (1 / 5)
    centre /= centre.sum(axis=1, keepdims=True)
    divergence = (centre * np.log(centre / fits)).sum(axis=-1).mean(axis=0)
    loss = resolve_loss("log", Target(rng.integers(3, size=8), np.arange(3)))
    np.testing.assert_allclose(loss.variance(np.arange(8), fits), divergence * 5 / 4)


@pytest.mark.parametrize(("loss", "times_n"), [("brier", 0.3 * 0.7), ("log_loss", 0.5)])
def test_the_class_mix_counts_as_variance(loss, times_n):
    y = np.arange(1000) < 300
    row = careo.bias_variance(DummyClassifier(), y[:, None] * 1.0, y, loss=loss, n_jobs=1).summary().iloc[0]
    assert abs(row.variance - times_n / row.n_train) < 3 * row.variance_se < 0.75 * row.variance


def test_a_rare_class_is_in_every_training_set():
    X, y = sample(200)
    result = careo.bias_variance(LogisticRegression(), X, y > np.sort(y)[-7], loss="brier", cv=5, n_jobs=1)
    assert not result.failures and "class is rare" in " ".join(result.to_dict()["notes"])


@pytest.mark.parametrize("column", ["groups", "time"])
def test_parts_share_no_rows_groups_or_future(column):
    X, y = sample(120)
    codes = np.random.default_rng(0).integers(30, size=120)
    data = make_dataset(X, y, **{column: codes})
    partitioner = Partitioner(data.target, make_rounds(None, data, 20, 0, None), 0)
    splits = partitioner.cut(partitioner.largest // 2, 2).splits
    for first, second in zip(splits[::2], splits[1::2], strict=True):
        parts = [first.train, second.train, first.test]
        if column == "groups":
            parts = [np.unique(codes[rows]) for rows in parts]
        else:
            assert codes[np.concatenate(parts[:2])].max() < codes[first.test].min()
        assert len(np.unique(np.concatenate(parts))) == sum(map(len, parts))


def test_groups_hide_neither_variance_nor_noise():
    X, y = sample(100)
    groups = np.repeat(np.arange(100), 4)
    model = KNeighborsRegressor(1)
    copied = careo.bias_variance(model, X[groups], y[groups], groups=groups, n_jobs=1)
    single = careo.bias_variance(model, X, y).summary()
    for name in ("variance", "loss", "loss_se"):
        assert copied.summary()[name].item() == pytest.approx(single[name].item(), rel=0.15)
    assert "repeated_inputs" not in copied.noise_floor().index


def test_weights_reach_the_loss():
    y = np.tile([0, 0, 0, 1], 10)
    always_zero = DummyRegressor(strategy="constant", constant=0)
    table = careo.bias_variance(always_zero, sample(40)[0], y, sample_weight=1 + 8 * y, n_jobs=1).summary()
    assert table[["loss", "variance"]].iloc[0].tolist() == pytest.approx([0.75, 0])


@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_the_noise_floor_is_found_where_the_model_cannot_find_it(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(-200, 200, (800, 1)) / 200
    y = 1e6 + np.cos(6 * X[:, 0]) + rng.normal(0, 0.5, 800)
    result = careo.bias_variance(DummyRegressor(), kind(X), y, n_jobs=1)
    floor = result.noise_floor()
    for method in ("repeated_inputs", "nearest_neighbours"):
        assert abs(floor.high[method] - 0.25) < 3 * floor.se[method] < 0.08
    assert floor.high["best_model"] > 0.6 and "more flexible" in result.to_dict()["reading"]


@pytest.mark.parametrize("loss", ["error", "brier", "log_loss"])
def test_bounds_for_classes_hold_the_true_floor(loss):
    rng = np.random.default_rng(0)
    X = rng.integers(-300, 300, (2000, 1)) / 100
    p = expit(2 * X[:, 0])
    true = {"error": np.minimum(p, 1 - p), "brier": p * (1 - p), "log_loss": entr(p) + entr(1 - p)}[loss].mean()
    floor = careo.bias_variance(GaussianNB(), X, rng.random(2000) < p, loss=loss, n_jobs=1).noise_floor()
    assert len(floor) == 3 and (floor.high + 3 * floor.se > true).all() and (floor.high < 1.8 * true).all()
    assert 0.6 * true < floor.low["repeated_inputs"] < true + 3 * floor.se["repeated_inputs"]


def test_copied_rows_are_not_taken_for_absence_of_noise():
    X, y = sample(150)
    result = careo.bias_variance(LinearRegression(), np.tile(X, (2, 1)), np.tile(y, 2))
    assert (result.noise_floor().high > 0.2).all() and "copies" in " ".join(result.to_dict()["notes"])


def test_a_model_without_probabilities_is_left_out_with_the_reason():
    X, y = sample(100)
    result = careo.bias_variance(["linear", "knn"], X, y > 0, loss="brier")
    assert result.summary().loss.isna().tolist() == [True, False] and "probabilities" in repr(result)
    with pytest.raises(careo.InputError, match="probabilities"):
        careo.bias_variance("linear", X, y > 0, loss="brier")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (100, {"loss": "brier", "task": "regression"}, "does not suit regression"),
        (100, {"loss": "mae"}, 'loss "mae"'),
        (100, {"n_train": 46}, "at most 45"),
        (3, {}, "too few"),
    ],
)
def test_bad_input_is_named(rows, options, message):
    with pytest.raises(careo.InputError, match=message):
        careo.bias_variance("linear", *sample(rows), **options)


def test_more_rows_help_a_model_with_variance_and_not_one_with_bias():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 60))
    y = X.sum(axis=1) + rng.normal(0, 1, 300)
    result = careo.learning_curve({"wide": LinearRegression(), "mean": DummyRegressor()}, X, y, n_jobs=1)
    assert result.more_rows().outlook.tolist() == ["helps", "little"]
    assert result.summary().loc["wide"].index.tolist() == [13, 27, 54, 135, 270]


def test_a_learning_curve_follows_gaussian_least_squares():
    rng, p, sizes = np.random.default_rng(0), 4, np.array([25, 100, 400, 1500])
    X = rng.normal(size=(2000, p))
    table = careo.learning_curve(LinearRegression(), X, X.sum(axis=1) + rng.normal(size=2000), sizes=sizes).summary()
    expected = (1 + 1 / sizes) * (sizes - 2) / (sizes - p - 2)
    assert ((table.low < expected) & (expected < table.high)).all()
    assert (abs(table.variance - (expected - 1)) < 3 * table.variance_se)[:3].all() and np.isnan(table.variance.iloc[3])
    assert (abs(table.bias2_plus_noise - 1) < 3 * table.bias2_plus_noise_se)[:3].all()


def test_a_model_that_fails_on_few_rows_keeps_its_larger_sizes():
    result = careo.learning_curve([KNeighborsRegressor(15), LinearRegression()], *sample(120), n_jobs=1)
    assert result.summary().loss.isna().tolist() == [True, False, False, False] + [False] * 4
    assert [failure.model for failure in result.failures] == ["KNeighborsRegressor"]


@pytest.mark.parametrize(("sizes", "message"), [([10, 91], "largest size is 90"), ([10], "two"), ([0.5, 1], "whole")])
def test_bad_sizes_are_named(sizes, message):
    with pytest.raises(careo.InputError, match=message):
        careo.learning_curve("linear", *sample(100), sizes=sizes)


@pytest.mark.parametrize("analysis", [careo.bias_variance, careo.optimism, careo.learning_curve])
@pytest.mark.parametrize("keyword", ["group", "metrics"])
def test_a_mistyped_keyword_is_refused_by_the_function_that_was_called(analysis, keyword):
    with pytest.raises(TypeError, match=f"{analysis.__name__}.*{keyword}"):
        analysis("linear", np.eye(20), np.linspace(0, 1, 20), **{keyword: "a"})


def test_a_variance_that_the_data_cannot_bound_is_not_called_small():
    X = np.random.default_rng(1).normal(size=(30, 50))
    result = careo.bias_variance("knn:k=3", X, np.arange(30) % 2, n_jobs=1)
    row = result.summary().iloc[0]
    assert row["variance"] < 0.1 * row["loss"] < row["variance"] + 2 * row["variance_se"]
    assert "small variance" not in result.to_dict()["reading"]
