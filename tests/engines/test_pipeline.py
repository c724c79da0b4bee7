from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.feature_selection import RFECV, SelectKBest, f_classif, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import careo
from careo.engines import ensembles as kinds
from careo.engines import ensembles as staging
from careo.engines.matching import likeness
from careo.engines.pipeline import columns as pipeline_columns
from tests.engines.conformance import FEATURES, PLANS, check, check_no_leak, make_data

CV = KFold(3, shuffle=True, random_state=0)


def pipelines(n_classes):
    ridge, knn, tree, score = (
        (RidgeClassifier, KNeighborsClassifier, DecisionTreeClassifier, f_classif)
        if n_classes
        else (Ridge, KNeighborsRegressor, DecisionTreeRegressor, f_regression)
    )
    return [
        make_pipeline(MinMaxScaler(), knn(3)),
        make_pipeline(MinMaxScaler(), tree(random_state=0)),
        make_pipeline(MinMaxScaler(), SelectKBest(score, k=2), ridge()),
        *(make_pipeline(MinMaxScaler(), PCA(rank), ridge()) for rank in (1, 3)),
    ]


def compare(models, X, y, **rest):
    return careo.compare(models, X, y, **{"cv": CV, "n_jobs": 1, "findings": False, **rest})


def assert_as_cross_validate(models, X, y):
    result = compare(models, X, y, metrics="mse")
    for name, model in models.items():
        expected = cross_validate(model, X, y, cv=CV, scoring="neg_mean_squared_error", return_train_score=True)
        for side in ("test", "train"):
            np.testing.assert_allclose(result.scores(on=side)[name], -expected[f"{side}_score"], 1e-7, 1e-12)
    return result.summary()["engine"]


@pytest.mark.parametrize("features", FEATURES)
def test_pipelines_give_scikit_learns_answer(features):
    rng = np.random.default_rng(list(FEATURES).index(features))
    for plan in rng.choice(list(PLANS), 2, replace=False):
        n_classes = rng.choice([0, 2, 3])
        weighted, scores, with_train = rng.random(3) < [0.3, 0.5, 0.8]
        data = make_data(features, n_classes=n_classes, weighted=weighted)
        assert check(pipelines(n_classes), data, plan, scores=scores, with_train=bool(with_train)) == 1


@pytest.mark.parametrize("n_classes", [0, 3])
def test_no_step_sees_test_targets(n_classes):
    check_no_leak(pipelines(n_classes), make_data("benign", n_classes=n_classes))


class Counted(TransformerMixin, BaseEstimator):
    fits = 0

    def __init__(self, shift=0, fails=False):
        self.shift, self.fails = shift, fails

    def fit(self, X, y):
        Counted.fits += 1
        if self.fails:
            raise ValueError("no good")
        self.fitted_ = True
        return self

    def transform(self, X):
        X += self.shift
        return X


def test_equal_steps_are_fitted_once_and_cannot_spoil_each_others_input():
    data = make_data("benign", n_classes=0)
    models = {
        "ridge": make_pipeline(Counted(1), Ridge(fit_intercept=False)),
        "deeper": make_pipeline(make_pipeline(Counted(1), "passthrough", Counted(2)), Ridge(fit_intercept=False)),
        "knn": make_pipeline(Counted(1), KNeighborsRegressor()),
    }
    Counted.fits = 0
    compare(models, data.X, data.target.y)
    assert Counted.fits == 2 * 3
    shared, alone = (compare(models, data.X, data.target.y, engine=engine) for engine in ("auto", "refit"))
    np.testing.assert_allclose(shared.scores(on="train"), alone.scores(on="train"))
    assert shared.summary()["engine"].to_dict() == {
        "ridge": "pipeline",
        "deeper": "pipeline",
        "knn": "pipeline+neighbours",
    }


def test_a_failing_step_fails_only_the_models_behind_it():
    data = make_data("benign", n_classes=0)
    models = {name: make_pipeline(MinMaxScaler(), Counted(fails=name == "bad"), Ridge()) for name in ("good", "bad")}
    (failure,) = compare(models, data.X, data.target.y).failures
    assert failure.model == "bad" and "no good" in failure.message


def test_training_rows_are_fitted_from_fit_transform_and_predicted_from_transform():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"shop": rng.integers(25, size=90).astype(str)}), rng.normal(size=90)
    encoder = TargetEncoder(cv=KFold(3))
    models = {
        "ridge": make_pipeline(encoder, Ridge()),
        "tree": make_pipeline(encoder, StandardScaler(), DecisionTreeRegressor(max_depth=2)),
        "inside": make_pipeline(make_column_transformer((encoder, ["shop"])), Ridge()),
    }
    assert assert_as_cross_validate(models, X, y)["ridge"] == "pipeline+least-squares"


@pytest.mark.parametrize("kind", ["sparse", "pandas", "polars"])
def test_steps_may_hand_on_any_type(kind):
    data = make_data("integers", n_classes=0)
    X, step = sparse.csr_array(data.X), MaxAbsScaler()
    if kind != "sparse":
        X = pd.DataFrame(data.X // 10, columns=list("abcde"))
        X = X if kind == "pandas" else pl.from_pandas(X)
        step = OneHotEncoder(sparse_output=False, handle_unknown="ignore").set_output(transform=kind)
    models = {"ridge": make_pipeline(step, Ridge()), "tree": make_pipeline(step, DecisionTreeRegressor(random_state=0))}
    assert set(assert_as_cross_validate(models, X, data.target.y)) == {"pipeline"}


@pytest.mark.parametrize(("solver", "fits"), [("full", 1), ("covariance_eigh", 1), ("auto", 1), ("randomized", 3)])
def test_only_exact_components_share_a_factorisation(solver, fits, monkeypatch):
    data, calls, fit = make_data("benign", n_classes=0, columns=30), [], PCA._fit
    pca = PCA(svd_solver=solver, whiten=True, iterated_power=0, n_oversamples=1, random_state=0)
    models = careo.vary(make_pipeline(pca, Ridge()), pca__n_components=[1, 4, 9])
    assert_as_cross_validate(models, data.X, data.target.y)
    monkeypatch.setattr(PCA, "_fit", lambda self, X: calls.append(1) or fit(self, X))
    compare(models, data.X, data.target.y)
    assert len(calls) == 3 * fits


def test_a_step_that_splits_by_group_gets_the_groups():
    data = make_data("benign", n_classes=2)
    model = make_pipeline(RFECV(LogisticRegression(), step=4, cv=GroupKFold(2)), LogisticRegression())
    assert not compare([model], data.X, data.target.y, groups=np.arange(90) // 5, cv=GroupKFold(2)).failures


def test_likeness_tells_apart_what_would_act_differently():
    X = np.arange(6.0).reshape(3, 2)
    different = [
        PCA(1),
        PCA(1.0),
        PCA(1).set_output(transform="pandas"),
        FunctionTransformer(lambda X: X),
        FunctionTransformer(lambda X: -X),
        FrozenEstimator(StandardScaler().fit(X)),
        FrozenEstimator(StandardScaler().fit(2 * X)),
        OneHotEncoder(categories=[np.arange(3000)]),
        OneHotEncoder(categories=[np.where(np.arange(3000) == 1500, -1, np.arange(3000))]),
        Pipeline([("a", PCA(1))]),
    ]
    assert len(set(map(likeness, different))) == len(different)
    assert likeness(TargetEncoder(cv=KFold(3))) == likeness(TargetEncoder(cv=KFold(3)))


def test_frozen_steps_and_a_stack_with_its_default_last_estimator():
    data = make_data("benign", n_classes=0)
    stack = StackingRegressor([("ridge", Ridge()), ("knn", KNeighborsRegressor())], cv=2)
    models = {
        "frozen": make_pipeline(FrozenEstimator(PCA(2).fit(data.X)), Ridge()),
        "stack": stack,
        "behind": make_pipeline(MinMaxScaler(), stack),
    }
    assert assert_as_cross_validate(models, data.X, data.target.y)["frozen"] == "pipeline+least-squares"


def test_steps_that_draw_from_the_global_generator_give_the_scores_of_refits():
    data = make_data("benign", n_classes=0)
    noise = FunctionTransformer(lambda X: X + np.random.normal(size=X.shape))  # noqa: NPY002
    models = {"once": make_pipeline(noise, Ridge()), "twice": make_pipeline(noise, noise, Ridge())}
    shared, alone = (compare(models, data.X, data.target.y, engine=engine) for engine in ("auto", "refit"))
    for side in ("test", "train"):
        pd.testing.assert_frame_equal(shared.scores(on=side), alone.scores(on=side))


def test_without_scikit_learns_private_names_the_scores_stay(monkeypatch):
    data = make_data("benign", n_classes=0)
    frame = pd.DataFrame(data.X).add_prefix("x")
    columns = make_column_transformer((StandardScaler(), ["x0", "x1"]))
    models = {str(n): make_pipeline(columns, RandomForestRegressor(n, random_state=0)) for n in (2, 3)}
    expected = compare(models, frame, data.target.y)
    # Our code gets objects that lack them, while scikit-learn keeps its own.
    nameless = SimpleNamespace(fit_transform=clone(columns).fit_transform)
    nameless.set_params = lambda **_: nameless
    monkeypatch.setattr(pipeline_columns, "clone", lambda step: nameless)
    forest = replace(
        kinds._KINDS["sklearn", "RandomForest"], stager=lambda _, *rest: staging.of_forest(nameless, *rest)
    )
    monkeypatch.setitem(kinds._KINDS, ("sklearn", "RandomForest"), forest)
    result = compare(models, frame, data.target.y)
    pd.testing.assert_frame_equal(result.scores(), expected.scores())
    assert set(expected.summary()["engine"]) == {"pipeline+ensemble"}
    assert set(result.summary()["engine"]) == {"pipeline"} and not result.failures
