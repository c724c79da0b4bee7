import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import careo
from careo.models.estimators.forest import TreeClassifier, TreeRegressor


def table(rows, n_classes, seed=0):
    """A column for each way of searching: continuous, a few values, mostly zeros, an indicator and a constant."""
    rng = np.random.default_rng(seed)
    real = rng.normal(size=(rows, 3)).astype(np.float32).astype(float)
    few = np.column_stack([rng.integers(5, size=rows), rng.random(rows) < 0.3, np.ones(rows)])
    X = np.column_stack([real[:, :2], np.maximum(real[:, 2], 0), few])
    y = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3] / 2 - X[:, 4] + rng.normal(size=rows)
    return X, np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y) if n_classes else y


def forest_for(n_classes):
    return careo.ForestClassifier if n_classes else careo.ForestRegressor


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


# As in scikit-learn's forests: drawing by weight is not the same draw as among repeated rows.
@parametrize_with_checks(
    [careo.ForestClassifier(5), careo.ForestRegressor(5)],
    expected_failed_checks=lambda _: dict.fromkeys(
        ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"], "bootstrap"
    ),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize(("rows", "depth", "leaf"), [(40, 2, 1), (150, 3, 4), (3000, 4, 20), (70_000, 2, 1)])
def test_a_tree_is_scikit_learns(n_classes, rows, depth, leaf):
    """Unequal weights keep splits from tying."""
    X, y = table(rows, n_classes)
    weights = np.random.default_rng(1).uniform(0.5, 2, rows)
    kinds = (TreeClassifier, DecisionTreeClassifier) if n_classes else (TreeRegressor, DecisionTreeRegressor)
    ours, theirs = (kind(max_depth=depth, min_samples_leaf=leaf).fit(X, y, weights) for kind in kinds)
    np.testing.assert_allclose(outputs(ours, X), outputs(theirs, X), atol=1e-3 if rows > 3000 else 1e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_an_unpruned_tree_gives_its_training_rows_back(n_classes):
    X, y = table(500, n_classes)
    np.testing.assert_array_equal((TreeClassifier if n_classes else TreeRegressor)().fit(X, y).predict(X), y)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_forest_is_as_near_to_scikit_learns_as_that_is_under_another_seed(n_classes, weighted):
    (X, y), (new, _) = table(250, n_classes), table(500, n_classes, seed=1)
    weights = np.where(y > np.median(y), 5.0, 1.0) if weighted else None
    theirs = RandomForestClassifier if n_classes else RandomForestRegressor
    models = theirs(100, random_state=0), theirs(100, random_state=1), forest_for(n_classes)(100, random_state=0)
    first, second, ours = (outputs(model.fit(X, y, weights), new) for model in models)
    assert np.abs(ours - first).mean() < 1.15 * np.abs(second - first).mean()


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_threads_pickling_and_sparse_input_change_nothing(n_classes):
    X, y = table(400, n_classes)
    many = np.tile(X, (150, 1))
    plain = forest_for(n_classes)(9, random_state=3).fit(X, y)
    threaded = forest_for(n_classes)(9, random_state=3, n_jobs=4).fit(sparse.csr_array(X), y)
    np.testing.assert_array_equal(outputs(pickle.loads(pickle.dumps(threaded)), many), outputs(plain, many))
    np.testing.assert_array_equal(outputs(plain, sparse.csr_array(X)), outputs(plain, X))


@pytest.mark.parametrize(("scale", "offset"), [(1e-25, 0), (1e25, 0), (1, 1e9)])
def test_the_targets_units_do_not_matter(scale, offset):
    X, y = table(200, 0)
    plain, moved = (
        careo.ForestRegressor(5, max_depth=3, random_state=0).fit(X, each) for each in (y, y * scale + offset)
    )
    np.testing.assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=1e-5)


def test_neighbouring_doubles_and_missing_values_are_told_apart():
    X = np.array([[1.0], [np.nextafter(1, 2)], [np.nextafter(np.nextafter(1, 2), 2)], [np.nan]])
    assert TreeRegressor().fit(X, [1, 2, 3, 4]).predict([*X, [1e300]]).tolist() == [1, 2, 3, 4, 3]


def test_rows_without_weight_are_never_drawn():
    X, y = table(100, 0)
    forest = careo.ForestRegressor(20, random_state=0).fit(X, y, sample_weight=y > 0)
    assert forest.predict(X).min() > 0


def test_memory_does_not_grow_with_the_classes():
    few, many = (len(pickle.dumps(careo.ForestClassifier(3).fit(*table(3000, count)))) for count in (10, 300))
    assert many < 2 * few


@pytest.mark.parametrize(
    "bad",
    [{"n_estimators": 0}, {"max_features": "half"}, {"max_features": 1.5}, {"max_depth": 0}, {"min_samples_leaf": 0}],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(careo.InputError, match=next(iter(bad))):
        careo.ForestRegressor(**bad).fit(*table(20, 0))
