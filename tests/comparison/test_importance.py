import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import careo
from benchmarks import columns_and_segments as study
from careo.comparison.importance import fits

CV = KFold(4, shuffle=True, random_state=0)
QUICK = {"cv": CV, "findings": False, "n_jobs": 1}


def numbers(n=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)) * [1, 10, 0.1, 1] + [0, 100, 0, 5], columns=list("abcd"))
    return X, 2 * X["a"] + 0.1 * X["b"] + rng.normal(size=n)


def mixed(n=240):
    X, y = numbers(n)
    rng = np.random.default_rng(1)
    X["colour"], X["flag"] = rng.choice(["red", "green", "blue"], n), rng.choice(["yes", "no"], n)
    X["shape"] = ["unique", *rng.choice(["round", "flat", "long"], n - 1)]
    X.loc[::7, "d"] = np.nan
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(2000, size=n), "D")
    return X, y + (X["colour"] == "red")


def mse(model, X, y):
    return -cross_val_score(model, X, y, cv=CV, scoring="neg_mean_squared_error").mean()


@pytest.fixture
def refits(monkeypatch):
    """The models that were really trained again."""
    made, execute = [], fits.execute
    monkeypatch.setattr(
        fits, "execute", lambda experiment, **rest: made.append(experiment) or execute(experiment, **rest)
    )
    return made


@pytest.mark.parametrize(
    ("model", "is_shared"),
    [
        (LinearRegression(), True),
        (Ridge(30), True),
        (make_pipeline(StandardScaler(), Ridge(30)), True),
        (KNeighborsRegressor(), False),
        (RandomForestRegressor(3, random_state=0), False),
    ],
    ids=lambda each: type(each).__name__,
)
def test_losses_are_those_of_a_scikit_learn_loop(model, is_shared, refits):
    X, y = numbers()
    groups = {"a": ["a"], "b": ["b"], "b and d": ["b", "d"]}
    table = careo.compare(model, X, y, **QUICK).importance(columns=groups).summary()
    for name, columns in groups.items():
        assert table.loc[name, "loss"] == pytest.approx(
            mse(model, X.drop(columns=columns), y) - mse(model, X, y), abs=1e-8
        )
    assert bool(refits) != is_shared


@pytest.mark.parametrize("model", ["linear", "ridge", "ridge:alpha=5"])
@pytest.mark.parametrize("case", ["numbers", "mixed", "weights", "three classes", "exact copy", "time"])
def test_shared_work_equals_refitting(model, case, refits):
    X, y = mixed() if case in ("mixed", "three classes") else numbers()
    options = dict(QUICK)
    if case == "weights":
        options["sample_weight"] = np.random.default_rng(0).integers(4, size=len(y))
    elif case == "three classes":
        y, options["metrics"] = pd.qcut(y, 3, labels=False), "auc"
    elif case == "exact copy":
        X = X.assign(twin=X["a"], constant=1.0)
    elif case == "time":
        options |= {"cv": 3, "time": np.arange(len(y))}
    shared = careo.compare(model, X, y, **options).importance().summary()
    assert not refits or (model, case) == ("ridge", "time")
    refitted = careo.compare(model, X, y, engine="refit", **options).importance().summary().loc[shared.index]
    np.testing.assert_allclose(shared[["loss", "low", "high"]], refitted[["loss", "low", "high"]], atol=1e-6)


def test_tuned_ridge_chooses_as_a_refit_does_among_tiny_penalties():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    y = X @ [1, 1, 0.01, 0] + 0.05 * rng.normal(size=2000)
    shared, refitted = (careo.compare("ridge", X, y, engine=each, **QUICK).importance() for each in ("auto", "refit"))
    np.testing.assert_allclose(shared.summary()["loss"], refitted.summary()["loss"], rtol=1e-7, atol=1e-13)


def test_a_category_of_many_levels_goes_with_its_means():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=2400), "town": np.arange(2400) % 120})
    y = pd.qcut(X["a"] + X["town"] % 3, 3, labels=False)
    options = {"categorical": ["town"], "metrics": "auc", **QUICK}
    shared, refitted = (
        careo.compare("linear", X, y, engine=each, **options).importance() for each in ("auto", "refit")
    )
    np.testing.assert_allclose(shared.summary()["loss"], refitted.summary()["loss"], atol=1e-6)


def test_nearly_dependent_columns_are_refitted(refits):
    X, y = numbers()
    X["twin"] = X["a"] + 1e-8 * np.random.default_rng(5).normal(size=len(y))
    careo.compare("linear", X, y, **QUICK).importance(columns={"b": ["b"]})
    assert refits


def test_a_loss_is_positive_where_higher_is_better():
    X, y = numbers()
    labels, model = y > y.median(), RidgeClassifier()
    table = careo.compare(model, X, labels, **QUICK).importance(metric="auc").summary()
    whole, without = (
        cross_val_score(model, each, labels, cv=CV, scoring="roc_auc").mean() for each in (X, X.iloc[:, 1:])
    )
    assert table.loc["a", "loss"] == pytest.approx(whole - without)
    assert table.index[0] == "a"
    assert table.loc["a", "matters"]


@pytest.mark.parametrize("picks", [["a", "b", "d"], [0, 1, 3]])
def test_a_pipeline_that_picks_columns_never_gets_a_neighbour(picks):
    X, y = numbers()
    model = make_pipeline(make_column_transformer((StandardScaler(), picks)), Ridge())
    table = careo.compare(model, X, y, **QUICK).importance().summary()
    plain = make_pipeline(StandardScaler(), Ridge())
    assert table.loc["a", "loss"] == pytest.approx(mse(plain, X[["b", "d"]], y) - mse(plain, X[["a", "b", "d"]], y))
    assert (table.loc["c", "loss"], table.loc["c", "matters"]) == (0, False)


@pytest.mark.parametrize("form", ["array", "sparse", "polars", "prepared"])
def test_other_forms_of_table(form):
    X, y = numbers()
    model = KNeighborsRegressor()
    expected = mse(model, X.drop(columns="a"), y) - mse(model, X, y)
    if form == "prepared":
        X, y = mixed()
        model, expected = (
            careo.prepared(model),
            careo.compare("knn", X, y, **QUICK).importance(columns="a").summary()["loss"]["a"],
        )
    elif form == "polars":
        X = pytest.importorskip("polars").from_pandas(X)
    else:
        X = X.to_numpy() if form == "array" else sparse.csr_array(X)
    table = careo.compare(model, X, y.to_numpy(), **QUICK).importance().summary()
    assert table["loss"].loc[0 if form in ("array", "sparse") else "a"] == pytest.approx(expected)


@pytest.mark.parametrize("model", ["linear", "knn", LinearRegression()], ids=str)
def test_without_its_only_column_a_model_is_a_constant(model):
    X, y = numbers()
    result = careo.compare({"model": model, "baseline": "baseline"}, X[["a"]], y, **QUICK)
    loss = result.importance("model").summary().loc["a", "loss"]
    assert loss == pytest.approx(result.difference("baseline", "model").estimate)


@pytest.mark.parametrize("kind", ["near copy", "logarithm", "category", "total"])
def test_columns_that_stand_in_for_each_other_matter_together(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
    X["a"] = rng.integers(4, size=400) if kind == "category" else X["a"]
    y = X["a"] + rng.normal(size=400)
    copies = {
        "near copy": X["a"] + 0.03 * rng.normal(size=400),
        "logarithm": np.exp(3 * X["a"]),
        "category": X["a"].map("level {}".format),
        "total": X["a"] + X["b"],
    }
    result = careo.compare("tree" if kind == "logarithm" else "linear", X.assign(other=copies[kind]), y, **QUICK)
    importance, members = result.importance(), ("a", "b", "other") if kind == "total" else ("a", "other")
    table = importance.summary()
    assert table.loc[table["matters"], "columns"].tolist() == [members]
    assert (table["kind"] == "cluster").sum() == 1
    assert "together they matter" in " ".join(repr(importance).split())


def test_error_rates_in_a_small_simulation():
    rates = study.columns_cell(60, n=200)
    assert rates["a useless column matters"] <= 0.05
    assert rates["lowest coverage"] >= 0.9


def test_a_stored_run_keeps_the_fits(tmp_path, refits):
    X, y = numbers()
    first = careo.compare("knn", X, y, store=tmp_path, **QUICK).importance().summary()
    assert len(refits) == 4
    again = careo.compare("knn", X, y, store=tmp_path, **QUICK)
    assert again.importance(columns=["c", "a"]).summary()["loss"].tolist() == first["loss"][["a", "c"]].tolist()
    assert len(refits) == 4
    careo.compare({"knn": "knn:k=2"}, X, y, store=tmp_path, **QUICK).importance(columns="a")
    assert len(refits) == 5
    with pytest.raises(careo.InputError, match="neither the model nor the data"):
        careo.load(tmp_path).importance()


class NeedsSpread(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        if X["b"].nunique() == 1:
            raise ValueError("b is flat")
        self.model_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_a_failed_fit_costs_only_its_own_line():
    importance = careo.compare(NeedsSpread(), *numbers(), **QUICK).importance()
    table = importance.summary()
    assert table["matters"].to_dict() == {"a": True, "b": False, "c": False, "d": False}
    assert table.loc["b", "reason"] == "failed"
    assert "b is flat" in repr(importance)


def test_splits_that_cut_groups_give_no_verdict():
    importance = careo.compare(
        "linear", *numbers(), groups=np.arange(200) // 5, **QUICK | {"cv": list(CV.split(range(200)))}
    ).importance()
    assert set(importance.summary()["reason"]) == {"cuts_groups"}
    assert not importance.summary()["matters"].any()
    assert "cut the groups" in importance.to_dict()["verdict"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["aa"], 'no column "aa"'),
        ([], "empty"),
        ({}, "no set"),
        ({"g": []}, '"g" is empty'),
        ({"g": ["a", "z"]}, '"z"'),
    ],
)
def test_bad_columns_are_refused_before_any_fit(columns, message, refits):
    with pytest.raises(careo.InputError, match=message):
        careo.compare("knn", *numbers(), **QUICK).importance(columns=columns)
    assert not refits


def test_every_format_and_language(tmp_path, awkward_names):
    X, y = numbers()
    importance = careo.compare("linear", X.set_axis(awkward_names[:4], axis=1), y, **QUICK).importance()
    importance = pickle.loads(pickle.dumps(importance))
    for ending in ("html", "md", "tex", "csv", "json", "svg"):
        importance.report(tmp_path / f"report.{ending}", lang="es")
    assert "&lt;script&gt;" in (tmp_path / "report.html").read_text("utf-8")
    assert "not shown to matter" in repr(importance)
    assert "does not matter" not in repr(importance)


def test_the_command(cli, tmp_path, monkeypatch):
    X, y = numbers()
    X.assign(y=y).to_csv(file := tmp_path / "table.csv", index=False)
    command = ("importance", file, "--target", "y", "--model", "linear,baseline", "--folds", 4)
    shown = json.loads(cli(*command, "--columns", "a", "--together", "rest=c,d", "--json").out)
    assert (shown["model"], {row["column"]: row["matters"] for row in shown["columns"]}) == (
        "linear",
        {"a": True, "rest": False},
    )
    monkeypatch.setattr("careo.comparison.compare.execute", None)
    for bad in (("--columns", "nope"), ("--together", "rest="), ("--together", "c,d"), ("--use", "forest")):
        assert cli(*command, *bad).code == 2
