import re
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo
from careo.core.candidate import steps_of
from careo.data.intake import make_dataset
from careo.models.built_in import BUILT_IN
from careo.models.candidates import make_candidates

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 4))
NUMBERS = 2 * X[:, 0] - X[:, 1] + RNG.normal(size=80) / 4
CLASSES = np.array(["low", "mid", "high"])[np.digitize(NUMBERS, [-1, 1])]
EVERY_MODEL = [{"forest": "forest:trees=10", "boosting": "boosting:rounds=20"}.get(kind, kind) for kind in BUILT_IN]


def built(models, X=X, y=NUMBERS, **rest):
    return {each.name: each.estimator for each in make_candidates(models, make_dataset(X, y), **rest)}


def classes_of(estimator):
    return [type(step).__name__ for step in steps_of(estimator)]


def means(models, X, y, **rest):
    result = careo.compare(models, X, y, cv=3, n_jobs=1, findings=False, **rest)
    assert not result.failures
    return result.summary()["mean"]


def suited(*flags):
    return [spec for spec in EVERY_MODEL if not any(getattr(BUILT_IN[spec.split(":")[0]], flag) for flag in flags)]


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("knn:k=1,3,3", ["knn(k=1)", "knn(k=3)"]),
        (" KNN : K = 1 .. 2 , 7.0,", ["knn(k=1)", "knn(k=2)", "knn(k=7)"]),
        ("forest:trees=20..60/20", ["forest(trees=20)", "forest(trees=40)", "forest(trees=60)"]),
        ("tree:depth=2,none,leaf=3", ["tree(depth=2, leaf=3)", "tree(depth=None, leaf=3)"]),
        ("svm:c=1e-2:kernel=Linear", ["svm(C=0.01, kernel=linear)"]),
        ("ridge:alpha=0,1,0.5", ["ridge(alpha=0)", "ridge(alpha=1)", "ridge(alpha=0.5)"]),
        ("linear, Random_Forest", ["linear", "forest"]),
        ("auto", ["baseline", "linear", "ridge", "lasso", "knn", "tree", "forest", "boosting"]),
        (["linear", "linear"], ["linear", "linear #2"]),
        ({"mine": "knn:k=3"}, ["mine"]),
        ({"mine": "knn:k=1,3"}, ["mine: knn(k=1)", "mine: knn(k=3)"]),
        (["linear", "linear", {"linear #2": "ridge"}], ["linear", "linear #3", "linear #2"]),
    ],
)
def test_names(spec, names):
    assert list(built(spec)) == names


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rigde", 'Did you mean "ridge"'),
        ("", "Choose from"),
        ("knn k=3", "needs a colon"),
        ("knn:3", "like knn:k="),
        ("knn:n=3", 'no parameter "n"'),
        ("knn:k=", "whole number"),
        ("knn:k=0", "whole number"),
        ("knn:k=1.5", "whole number"),
        ("knn:k=80", "smaller k"),
        ("knn:k=5..1", "is empty"),
        ("knn:k=1:k=2", "twice"),
        ("knn:k=1..999999999", "limit is 1,000"),
        ("tree:depth=1..100:leaf=1..100", "limit is 1,000"),
        ("ridge:alpha=-1", "0 or more"),
        ("ridge:alpha=nan", "0 or more"),
        ("lasso:alpha=inf", "above 0"),
        ("linear:alpha=1", "takes no parameters"),
        ("auto:k=1", "takes no parameters"),
        ("poly:degree=40", "lower degree"),
        ("pcr:components=5", "at most 4"),
        ("logistic", "model for classes"),
        ([], "no models"),
        ([Ridge], "Pass an instance"),
        ([3], "not a spec"),
    ],
)
def test_bad_specs_are_refused_with_their_cause(spec, message):
    with pytest.raises(careo.InputError, match=re.escape(message)):
        built(spec)


def test_complete_numbers_get_a_scaler_and_nothing_else():
    assert classes_of(built("linear")["linear"]) == ["StandardScaler", "LeastSquaresRegressor"]
    assert classes_of(built("knn", scale=False)["knn"]) == ["KNeighborsRegressor"]
    assert classes_of(built("poly")["poly"]) == ["PolynomialTerms", "LeastSquaresRegressor"]


def test_the_line_up_suits_the_task_and_the_size():
    assert {"logistic", "linear"} & set(built("auto", y=CLASSES)) == {"logistic"}
    large = RNG.normal(size=(20_001, 2))
    assert "knn" not in built("auto", large, large[:, 0] + large[:, 1])
    means("auto", X[:8], NUMBERS[:8])


def test_every_model_learns_classes_with_weights():
    errors = means(EVERY_MODEL, X, CLASSES, sample_weight=np.arange(80) % 3 + 1)
    assert (errors.drop("baseline") < errors["baseline"] - 0.05).all()


@pytest.mark.parametrize(("factor", "offset"), [(1e-10, 0), (1e20, 0), (1, 1e9)])
def test_default_settings_do_not_depend_on_the_targets_units(factor, offset):
    models = suited("classes_only")
    plain, moved = (means(models, X, y, metrics="r2") for y in (NUMBERS, NUMBERS * factor + offset))
    assert (plain.drop("baseline") > 0.5).all()
    # Rounding breaks ties between a tree's equally good splits.
    np.testing.assert_allclose(moved[plain.index], plain, atol=0.03)


def test_sparse_stays_sparse():
    wide = sparse.hstack([sparse.csr_array(X), sparse.random_array((80, 200), density=0.01, rng=0)]).tocsr()
    assert sparse.issparse(built("ridge", wide)["ridge"][:-1].fit_transform(wide))
    assert means(suited("dense_only"), wide, CLASSES).min() < 0.3
    assert means(suited("dense_only", "classes_only"), wide, NUMBERS, metrics="r2").max() > 0.8
    with pytest.raises(careo.InputError, match="sparse"):
        built("lda", wide, CLASSES)


def test_boosting_does_without_lightgbm(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert classes_of(built("boosting")["boosting"])[-1] == "HistGradientBoostingRegressor"
    assert classes_of(built("boosting", sparse.csr_array(X))["boosting"])[-1] == "GradientBoostingRegressor"


def test_vary_names_every_combination_and_leaves_the_original():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    family = careo.vary(pipeline, ridge__alpha=np.array([0.1, 10]), ridge__solver="svd")
    assert list(family) == ["Ridge(alpha=0.1, solver=svd)", "Ridge(alpha=10.0, solver=svd)"]
    assert [each[-1].alpha for each in (*family.values(), pipeline)] == [0.1, 10, 1]
    swapped = careo.vary(pipeline, standardscaler=[StandardScaler(), "passthrough"], ridge=Ridge(3))
    assert len({id(each[-1]) for each in swapped.values()}) == 2
    assert len(careo.vary(pipeline, standardscaler=make_pipeline(StandardScaler(), StandardScaler()))) == 1
    for grid, message in (({"alpah": [1]}, 'Did you mean "alpha"'), ({"alpha": []}, "no values")):
        with pytest.raises(careo.InputError, match=message):
            careo.vary(Ridge(), **grid)
    with pytest.raises(careo.InputError, match="instance"):
        careo.vary(Ridge, alpha=[1])


def test_vary_takes_the_keywords_that_boosters_pass_on():
    lightgbm = pytest.importorskip("lightgbm")
    assert [each.max_bin for each in careo.vary(lightgbm.LGBMRegressor(), max_bin=[15, 63]).values()] == [15, 63]


def test_a_name_paired_with_an_estimator_is_not_a_spec():
    X = np.random.default_rng(0).normal(size=(30, 2))
    result = careo.compare([("ridge", Ridge(5)), ("mine", Ridge()), "linear"], X, X[:, 0], cv=3, findings=False)
    assert list(result.scores()) == ["ridge", "mine", "linear"]


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("logistic,knn:k=1", ["logistic", "knn(k=1)"]),
        ("knn:k=1,3,tree:depth=2, lda", ["knn(k=1)", "knn(k=3)", "tree(depth=2)", "lda"]),
        ("svm:kernel=rbf,linear", ["svm(kernel=rbf)", "svm(kernel=linear)"]),
        ("svm:C=2,linear", ["svm(C=2)", "linear"]),
        ("svm:kernel=rbf,poly:degree=2", ["svm(kernel=rbf)", "poly(degree=2)"]),
    ],
)
def test_a_comma_parts_models_or_values(spec, names):
    X = np.random.default_rng(0).normal(size=(30, 2))
    assert careo.check(spec, X, X[:, 0] > 0).to_dict()["models"] == names


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_no_built_in_model_rests_on_anything_deprecated(n_classes):
    """A comparison would record such a warning in its notes, or drop it, so the estimators are fitted directly."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=90), "b": rng.normal(size=90), "kind": rng.choice(list("pqr"), 90)})
    y = rng.integers(n_classes, size=90) if n_classes else rng.normal(size=90)
    specs = [spec for spec in EVERY_MODEL if n_classes or not BUILT_IN[spec.partition(":")[0]].classes_only]
    data = make_dataset(frame, y)
    for candidate in make_candidates([*specs, *(["logistic:C=3"] if n_classes else [])], data):
        with warnings.catch_warnings(action="error"):
            assert len(candidate.estimator.fit(frame, y).predict(frame)) == 90
