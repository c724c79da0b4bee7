import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

import careo

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 4))
Y = X @ [2, 0, 1, -1] + RNG.normal(size=120)


@pytest.fixture
def table():
    city = np.array(["Lima", "Quito", "Cali"])[np.arange(120) % 3]
    frame = pd.DataFrame({"id": [f"c{i}" for i in range(120)], "x": X[:, 0], "city": city, "extra": X[:, 1]})
    return frame.assign(kind=np.where(Y + (city == "Lima") > 0, "high", "low"))


def compare(models, X, y, **options):
    return careo.compare(models, X, y, **{"cv": 5, "findings": False, "n_jobs": 1} | options)


def test_it_is_the_model_fitted_on_all_rows_with_their_weights_the_holdouts_too():
    weights = 1 + np.arange(120) % 5
    result = compare({"ridge": Ridge(3)}, X[:90], Y[:90], holdout=(X[90:], Y[90:]), sample_weight=weights)
    model = result.fit()
    assert is_regressor(model)
    assert model.predict(X) == pytest.approx(Ridge(3).fit(X, Y, weights).predict(X))


def test_a_search_is_tuned_by_group():
    groups, grid = np.arange(120) // 10, {"alpha": [0.1, 10, 1000]}
    model = compare({"search": GridSearchCV(Ridge(), grid, cv=GroupKFold(3))}, X, Y, groups=groups).fit()
    expected = GridSearchCV(Ridge(), grid, cv=GroupKFold(3)).fit(X, Y, groups=groups)
    assert model.estimator_.cv_results_["mean_test_score"] == pytest.approx(expected.cv_results_["mean_test_score"])


@pytest.mark.parametrize("spec", ["logistic", "forest", "boosting", "knn", "lasso", "ridge", "logistic:tuned"])
def test_new_rows_may_have_other_columns_in_another_order_and_unseen_levels(table, spec):
    result = compare(spec, table, "kind", drop=["extra"])
    model = pickle.loads(pickle.dumps(result.fit(result.summary().index[0])))
    answers = model.predict(table)
    assert is_classifier(model) and model.classes_.tolist() == ["high", "low"]
    assert np.mean(answers == table["kind"]) > 0.7
    assert (model.predict(table[["city", "x"]]) == answers).all()
    assert (model.predict(pl.from_pandas(table)) == answers).all()
    assert model.predict(pd.DataFrame({"x": [9.0, -9.0, None], "city": ["Oslo", None, "Lima"]}))[0] == "high"


def test_what_is_wrong_with_new_rows_is_named(table):
    model = compare("logistic", table, "kind").fit()
    with pytest.raises(careo.InputError, match='lacks the columns "x", "extra"'):
        model.predict(table[["city"]])
    with pytest.raises(careo.InputError, match='"x" held numbers in training, but row 2 of X has "many"'):
        model.predict(table.head(2).assign(x=["1.5", "many"]))
    with pytest.raises(careo.InputError, match="no rows"):
        model.predict(table.head(0))


def test_numbers_and_dates_that_are_text_are_read_though_training_never_saw_them():
    days = pd.date_range("2020-01-01", periods=120, freq="5D")
    typed = pd.DataFrame({"amount": X[:, 0].round(3), "day": days, "y": 3 * X[:, 0] + np.arange(120) / 10})
    text = typed.assign(amount=typed["amount"].astype(str), day=days.strftime("%d/%m/%Y"))
    new = pd.DataFrame({"amount": ["7.25"], "day": ["03/04/2021"]})
    expected = compare("linear", typed, "y").fit().predict(new.assign(amount=7.25, day=pd.Timestamp("2021-04-03")))
    assert compare("linear", text, "y").fit().predict(new) == pytest.approx(expected)


def test_the_users_own_codes_for_missing_are_missing_in_new_rows():
    frame = pd.DataFrame({"x": np.where(np.arange(120) % 9, X[:, 0], -200), "y": Y})
    model = compare("linear", frame, "y", na=-200).fit()
    coded, empty = model.predict(pd.DataFrame({"x": [-200, np.nan]}))
    assert coded == empty


def test_categories_keep_the_codes_that_they_had_in_training(table):
    frame = table[["x", "city"]].astype({"city": "category"})
    model = compare({"boost": HistGradientBoostingRegressor(max_iter=20)}, frame, Y + 5 * (frame.city == "Quito")).fit()
    quito = table[table.city == "Quito"]
    assert model.predict(quito.astype({"city": "category"})) == pytest.approx(model.predict(frame)[quito.index])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_matrix_may_come_whole_or_without_the_dropped_columns(container):
    model = compare({"line": LinearRegression()}, container(X), Y, drop=[1]).fit()
    expected = LinearRegression().fit(X[:, [0, 2, 3]], Y).predict(X[:, [0, 2, 3]])
    for rows in (X, X[:, [0, 2, 3]]):
        assert model.predict(container(rows)) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(careo.InputError, match="has 2 columns"):
        model.predict(container(X[:, :2]))


def test_scikit_learn_refits_it_and_does_not_score_a_fit_that_saw_the_rows():
    model = compare({"ridge": Ridge()}, X, Y).fit()
    assert cross_val_score(clone(model), X, Y) == pytest.approx(cross_val_score(Ridge(), X, Y))


def test_without_a_recommendation_or_the_data_it_says_what_to_do(tmp_path):
    result = compare("linear", X, RNG.normal(size=120), store=tmp_path / "run")
    with pytest.raises(careo.InputError, match="no model is recommended, so name one"):
        result.fit()
    assert len(result.fit("linear").predict(X)) == 120
    with pytest.raises(careo.InputError, match="neither the model nor the data"):
        careo.load(tmp_path / "run").fit("linear")
