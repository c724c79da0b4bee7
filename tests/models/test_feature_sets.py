import json
import pickle
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import careo

CV = KFold(4, shuffle=True, random_state=0)
QUICK = {"cv": CV, "findings": False, "n_jobs": 1}
SETS = {"base": ["b", "c"], "new": ["a", "b", "c"]}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc")).assign(colour=rng.choice(list("xyz"), 200))
    return X.assign(y=2 * X["a"] + X["b"] + (X["colour"] == "x") + rng.normal(size=200))


def mse(model, X, y, **rest):
    return -cross_val_score(model, X, y, cv=CV, scoring="neg_mean_squared_error", **rest)


def test_own_models_score_as_in_scikit_learn(table):
    models = {
        "ridge": Ridge(),
        "knn": KNeighborsRegressor(),
        "svr": SVR(),
        "search": GridSearchCV(Ridge(), {"alpha": [1, 99]}),
    }
    result = careo.compare(models, table, "y", features=SETS, **QUICK)
    assert len(result.summary()) == 8
    for name, model in models.items():
        for label, columns in SETS.items():
            np.testing.assert_allclose(result.scores()[f"{name}[{label}]"], mse(model, table[columns], table["y"]))
    assert result.summary().loc["ridge[new]", "engine"] == "least-squares"


def test_a_set_is_the_same_as_a_comparison_on_its_columns(table):
    sets = {"numbers": ["b", "a"], "mixed": ["colour", "a"]}
    models = ["linear,knn,forest:trees=5,tree:tuned", careo.prepared(SVR())]
    together = careo.compare(models, table, "y", features=sets, **QUICK).scores()
    for label, columns in sets.items():
        alone = careo.compare(models, table, "y", features=columns, **QUICK).scores()
        np.testing.assert_allclose(together[[f"{name}[{label}]" for name in alone]], alone)


def test_a_pipeline_may_name_columns_outside_the_set(table):
    model = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b", "c"])), Ridge())
    scores = careo.compare({"own": model}, table, "y", features=SETS, **QUICK).scores()
    expected = mse(make_pipeline(StandardScaler(), Ridge()), table[["b", "c"]], table["y"])
    np.testing.assert_allclose(scores["own[base]"], expected)


def test_arrays_weights_and_fit_parameters(table):
    X, y, weights = table[["a", "b", "c"]].to_numpy(), table["y"], np.arange(200) % 3 + 1
    options = {"features": {"last": [2, 1]}, "params": {"sample_weight": weights}}
    scores = careo.compare({"m": LinearRegression()}, X, y, **options, **QUICK).scores()
    np.testing.assert_allclose(scores["m[last]"], mse(LinearRegression(), X[:, 1:], y, params=options["params"]))


def test_the_gain_is_read_and_drawn_also_from_a_stored_run(table, tmp_path):
    careo.compare("linear,baseline", table, "y", features=SETS, store=tmp_path, **QUICK)
    loaded = careo.load(tmp_path)
    assert 'linear is better with the set "new" than with "base"' in " ".join(repr(loaded).split())
    (point,) = loaded.plot("feature-sets", lang="es").axes[0].lines[1].get_xdata()
    assert point == pytest.approx(loaded.difference("linear[base]", "linear[new]").estimate)
    with pytest.raises(careo.InputError, match="feature sets"):
        loaded.add("knn", table, "y")
    assert {"knn[base]", "knn[new]"} < set(loaded.add("knn", table, "y", features=SETS).scores())


def test_later_steps_keep_to_the_set(table):
    result = careo.compare("linear", table, "y", features=SETS, **QUICK)
    assert set(result.importance("linear[base]").summary().index) == {"b", "c"}
    with pytest.raises(careo.InputError, match='in the set "base"'):
        result.importance("linear[base]", ["a"])
    fitted = pickle.loads(pickle.dumps(result.fit("linear[base]")))
    expected = LinearRegression().fit(table[["b", "c"]], table["y"]).predict(table[["b", "c"]])
    np.testing.assert_allclose(fitted.predict(table), expected)
    assert "knn[base]" in result.add("knn").scores()


def test_a_repair_takes_the_leak_out_of_each_set(table):
    sets = {"base": ["b"], "new": ["leak", "a", "b"], "only": ["leak"]}
    scores = careo.compare("linear", table.assign(leak=2 * table["y"]), "y", features=sets, cv=CV).repaired.scores()
    np.testing.assert_allclose(scores["linear[new]"], mse(LinearRegression(), table[["a", "b"]], table["y"]))
    np.testing.assert_allclose(scores["linear[base]"], mse(LinearRegression(), table[["b"]], table["y"]))
    assert scores["linear[only]"].mean() > table["y"].var(ddof=0)


def test_only_a_model_that_has_both_collinear_columns_is_told_so(table):
    sets = {"one": ["a", "b"], "both": ["a", "twin"]}
    findings = careo.compare("linear", table.assign(twin=table["a"] + table["c"] / 1000), "y", features=sets).findings
    assert [each.models for each in findings if each.code == "collinear-features"] == [["linear[both]"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": {}}, "no set"),
        ({"features": {"base": []}}, '"base" is empty'),
        ({"features": {"base": ["aa"]}}, 'no column "aa"'),
        ({"features": {"base": ["a", "y"]}}, "cannot be a feature"),
        ({"features": {"base": ["a"], "new": ["b"]}, "drop": "a"}, "is dropped"),
    ],
)
def test_bad_sets_are_refused_before_any_fit(table, options, message):
    with pytest.raises(careo.InputError, match=message):
        careo.check("linear", table, "y", **options)


def test_the_command_and_the_one_that_it_suggests(cli, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("table.csv", index=False)
    table.to_csv("NEW", index=False)
    command = shlex.split("compare table.csv --target y --model linear --feature-set base=b,c --feature-set new=a,b,c")
    assert [row["name"] for row in json.loads(cli(*command, "--json").out)["models"]] == ["linear[new]", "linear[base]"]
    suggested = next(line for line in cli(*command).out.splitlines() if "careo predict" in line)
    assert cli(*shlex.split(suggested)[1:]).code == 0
    expected = LinearRegression().fit(table[SETS["new"]], table["y"]).predict(table[SETS["new"]])
    np.testing.assert_allclose(pd.read_csv("predictions.csv")["prediction"], expected)
    assert cli(*command, "--features", "a").code == 2
